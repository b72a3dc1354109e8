"""The device and the libraries that a run uses."""

import importlib.metadata
import os
import platform

import jax
import platformdirs

import ngcf_jax


def use_compilation_cache() -> None:
    """Keeps compiled programs in a per-user folder, unless JAX has been given one already."""
    folder = platformdirs.user_cache_path("ngcf-jax") / "compiled"
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))  # noqa: PTH110
    if jax.config.values["jax_compilation_cache_dir"] is None and os.access(nearest, os.W_OK):
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


def device() -> dict:
    first = jax.devices()[0]
    return {"platform": first.platform, "kind": first.device_kind, "host_cores": os.cpu_count()}


def versions() -> dict[str, str]:
    libraries = ("jax", "jaxlib", "flax", "optax", "numpy")
    own = {"ngcf-jax": ngcf_jax.__version__, "python": platform.python_version()}
    return own | {name: importlib.metadata.version(name) for name in libraries}
