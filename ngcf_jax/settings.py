"""Frozen, validated groups of settings. Flags, recipe files and keywords all end up here."""

import dataclasses
import math
import numbers
import typing
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from ngcf_jax.errors import InputError


class Range(NamedTuple):
    """The values that a number may take."""

    words: str
    holds: Callable[[Any], bool]


POSITIVE = Range("above 0", lambda value: value > 0)
NON_NEGATIVE = Range("0 or more", lambda value: value >= 0)
FRACTION = Range("from 0 to 1", lambda value: 0 <= value <= 1)
RATE = Range("from 0 to below 1", lambda value: 0 <= value < 1)


def up_to(limit: int) -> Range:
    return Range(f"from 1 to {limit:,}", lambda value: 1 <= value <= limit)


def setting(default: Any, about: str, within: Range | None = None) -> Any:
    """A field of `Settings`. `about` is its help text."""
    return dataclasses.field(default=default, metadata={"about": about, "within": within})


@dataclasses.dataclass(frozen=True)
class Settings:
    """Converts each field to its annotated type, from text if need be, and checks its range."""

    def __post_init__(self) -> None:
        types = typing.get_type_hints(type(self))
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            try:
                converted = _convert(value, types[field.name], field.metadata.get("within"))
            except ValueError as expected:
                raise InputError(f"{field.name} must be {expected}, not {value!r}.") from None
            object.__setattr__(self, field.name, converted)

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]


def _convert(value: Any, kind: Any, within: Range | None) -> Any:
    """`value` as a `kind`, or a ValueError that describes what was expected."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if type(None) in arguments:
        return None if value in (None, "auto") else _convert(value, arguments[0], within)
    if origin is tuple:
        if isinstance(value, str):
            value = [part.strip() for part in value.split(",") if part.strip()]
        parts = value if isinstance(value, Iterable) else [value]
        return tuple(_convert(part, arguments[0], within) for part in parts)
    if origin is Literal:
        if value not in arguments:
            raise ValueError(f"one of {', '.join(arguments)}")
        return value
    if kind is bool:
        if str(value).lower() not in ("true", "false"):
            raise ValueError("true or false")
        return str(value).lower() == "true"
    if kind in (int, float):
        return _number(value, kind, within)
    return "" if value is None else str(value)


def _number(value: Any, kind: type, within: Range | None) -> Any:
    expected = "a whole number" if kind is int else "a number"
    expected += f", {within.words}" if within else ""
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        raise ValueError(expected)
    try:
        number = float(value)
    except ValueError:
        raise ValueError(expected) from None
    if not math.isfinite(number) or kind(number) != number or (within and not within.holds(number)):
        raise ValueError(expected)
    if kind is int and number >= 2**31:  # JAX's integers have 32 bits.
        raise ValueError(f"below {2**31:,}")
    return kind(number)
