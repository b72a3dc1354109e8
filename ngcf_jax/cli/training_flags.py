"""The flags that say what to train, on which data and how."""

import dataclasses
import itertools
import typing
from collections.abc import Iterable
from typing import Any

from absl import flags

from ngcf_jax.data.configs import DataConfig
from ngcf_jax.data.sources import NAMES
from ngcf_jax.errors import InputError
from ngcf_jax.models.table import MODELS
from ngcf_jax.ops.configs import DeviceConfig
from ngcf_jax.settings import Settings
from ngcf_jax.training.configs import setting_groups, setting_names
from ngcf_jax.training.recipe import BUILT_IN


def define(values: flags.FlagValues) -> None:
    for name, default, about in [
        (
            "data",
            None,
            "Events as CSV, TSV, Parquet or JSON Lines, or a folder with a fixed split.",
        ),
        ("test_data", None, "A second file of events, to test on."),
        ("dataset", None, f"In place of --data, one of {', '.join(NAMES)}."),
        ("data_dir", None, "Where named data sets are, or go. The default is a per-user cache."),
        ("model", "ngcf", f"One of {', '.join(MODELS)}."),
        ("recipe", "fast", f"Gives the training settings: {', '.join(BUILT_IN)} or a .toml file."),
    ]:
        flags.DEFINE_string(name, default, about, values)
    define_settings(values, [DataConfig, *setting_groups()])
    flags.DEFINE_multi_string(
        "pretrain_settings", [], "NAME=VALUE for the pre-training stage. Repeat for more.", values
    )


def define_settings(values: flags.FlagValues, groups: Iterable[type[Settings]]) -> None:
    for field in itertools.chain(*map(dataclasses.fields, groups)):
        if field.name not in values:
            about = field.metadata["about"]
            if typing.get_origin(field.type) is typing.Literal:
                about += f" One of {', '.join(typing.get_args(field.type))}."
            define_flag = flags.DEFINE_boolean if field.type is bool else flags.DEFINE_string
            define_flag(field.name, None, about, values)


def settings(values: flags.FlagValues) -> dict[str, Any]:
    """Those that were given."""
    names = sorted({*setting_names(), *DataConfig.names(), *DeviceConfig.names()} & set(values))
    return {name: values[name].value for name in names if values[name].present}


def assignments(texts: list[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"Give a setting as NAME=VALUE, not {text!r}.")
    return dict(text.split("=", 1) for text in texts)
