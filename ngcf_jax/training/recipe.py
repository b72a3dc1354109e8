"""Recipes: TOML files of settings.

A table is named after a model, a family of models, an objective or a named data set, and applies
when the run has that one. A table named `pretrained` applies to a model that starts from others.
Tables nest. Deeper settings win, then those whose outermost name first appears later.
"""

import dataclasses
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from ngcf_jax import files
from ngcf_jax.data.sources import NAMES
from ngcf_jax.errors import InputError, unknown
from ngcf_jax.models.table import FAMILIES, MODELS
from ngcf_jax.training.configs import OBJECTIVES, setting_names

PRETRAINED = "pretrained"
BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.toml"))}


@dataclasses.dataclass(frozen=True)
class Recipe:
    rules: list[tuple[tuple[str, ...], str, Any]]  # Conditions, setting, value.

    @classmethod
    def read(cls, name: str) -> Self:
        """`name` is a built-in recipe or the path of a .toml file."""
        path = BUILT_IN.get(name, Path(name).expanduser())
        if path.suffix != ".toml":
            raise unknown("recipe", name, BUILT_IN)
        try:
            content = tomllib.loads(files.read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"Cannot read the recipe {path}: {error}.") from None
        return cls(sorted(_rules(content, (), path), key=lambda rule: len(rule[0])))

    def settings(self, *facts: str | None) -> dict[str, Any]:
        """The settings for a run of which these facts hold."""
        return {name: value for needs, name, value in self.rules if set(needs) <= set(facts)}

    def models(self) -> set[str]:
        """Those that have a table."""
        return {name for needs, _, _ in self.rules for name in needs if name in MODELS}


def _rules(
    table: dict, conditions: tuple[str, ...], path: Path
) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            if name not in (known := {*MODELS, *FAMILIES, *OBJECTIVES, *NAMES, PRETRAINED}):
                raise unknown(f"table in {path}:", name, known)
            yield from _rules(value, (*conditions, name), path)
        elif name in setting_names():
            yield conditions, name, value
        else:
            raise unknown(f"setting in {path}:", name, setting_names())
