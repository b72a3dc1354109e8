"""The flags of the commands that use a trained model."""

import io
import sys
from typing import TYPE_CHECKING, Any

from absl import flags

from ngcf_jax.errors import InputError

if TYPE_CHECKING:
    from ngcf_jax.recommender.answers import Answer
    from ngcf_jax.recommender.recommender import Recommender

_FLAGS: dict[str, tuple[Any, Any, str]] = {
    "users": (flags.DEFINE_list, None, "Ids with commas between them. The default is all."),
    "history": (flags.DEFINE_list, None, "A new user's items, with commas between them."),
    "k": (flags.DEFINE_integer, 10, "The length of a list."),
    "allow": (flags.DEFINE_list, None, "Only these items."),
    "block": (flags.DEFINE_list, None, "None of these items."),
    "include_seen": (flags.DEFINE_boolean, False, "Also list items that the user has."),
    "raw_ids": (flags.DEFINE_boolean, False, "Write an id such as =1+1 without a ' in front."),
}


def define(values: flags.FlagValues, *names: str) -> None:
    flags.DEFINE_string("model_dir", None, "The --out folder of a finished run.", values)
    for name in names:
        define_flag, default, about = _FLAGS[name]
        define_flag(name, default, about, flag_values=values)


def folder(values: flags.FlagValues) -> str:
    if not values.model_dir:
        raise InputError("Give --model_dir, the --out folder of a finished run.")
    return values.model_dir


def load(values: flags.FlagValues) -> "Recommender":
    path = folder(values)
    from ngcf_jax.ops import runtime
    from ngcf_jax.recommender import recommender

    runtime.use_compilation_cache()
    return recommender.load(path)


def print_csv(answer: "Answer", values: flags.FlagValues) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Ids keep their letters in any locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    answer.write_csv(sys.stdout, values.raw_ids)
