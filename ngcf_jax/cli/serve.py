"""Answer HTTP requests, and switch to a new model when one is saved in the folder."""

import importlib.util
from pathlib import Path

from absl import flags

from ngcf_jax.cli import model_flags
from ngcf_jax.errors import InputError


def define(values: flags.FlagValues) -> None:
    model_flags.define(values)
    flags.DEFINE_string("host", "127.0.0.1", "The address to listen on.", values)
    flags.DEFINE_integer("port", 8000, "0 takes a free one.", 0, 65535, flag_values=values)
    flags.DEFINE_list(
        "allowed_hosts", [], "Other names that a proxy may send as Host to a local server.", values
    )


def run(values: flags.FlagValues) -> None:
    folder = Path(model_flags.folder(values)).expanduser()
    if not all(map(importlib.util.find_spec, ("fastapi", "uvicorn"))):
        raise InputError("Serving needs the serve extra: pip install fastapi uvicorn httptools")
    from ngcf_jax.ops import runtime
    from ngcf_jax.serving import server

    runtime.use_compilation_cache()
    server.serve(folder, values.host, values.port, values.allowed_hosts)
