"""The map between a user's own ids, which are text, and the rows of our arrays."""

import dataclasses
import functools
import numbers
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from ngcf_jax.errors import InputError

# What a spreadsheet or a data frame makes of a whole number: 17850.0, 9.78E+12.
ALTERED_NUMBER = re.compile(r"\d+\.0+|\d(?:[.,]\d+)?[Ee]\+\d+")
_NAMED_IN_A_NOTE = 5


def as_id(value: object) -> str:
    """The id that a Python value stands for. 17850, 17850.0 and "17850" are one id."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float | np.floating):
        if not abs(value) < 2 ** (np.finfo(type(value)).nmant + 1):
            raise InputError(f"The float {value} is not an exact id. Give ids as text or integers.")
        return str(int(value) if value.is_integer() else value)
    if value is None or (isinstance(value, Iterable) and not isinstance(value, numbers.Number)):
        raise InputError(f"An id must be text or a number, not {value!r:.60}.")
    return str(value)


def as_ids(values: object) -> list[str]:
    """Several ids, or one."""
    if hasattr(values, "columns"):  # Iterating over a frame would give its column names.
        raise InputError(
            "Give ids as a list or one column, such as frame['user'], and histories as a dict of "
            "lists. A whole frame is ambiguous."
        )
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        return [as_id(values)]
    return list(map(as_id, values))


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    ids: tuple[str, ...]

    @classmethod
    def of(cls, ids: Iterable[str]) -> Self:
        """Distinct ids in an order that the input's order cannot change. Numbers sort by value."""
        return cls(tuple(sorted(sorted(dict.fromkeys(ids)), key=len)))

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, ids: Iterable[str]) -> np.ndarray:
        """The row of each id, or -1 if it is unknown."""
        row_of = self._row_of
        return np.fromiter((row_of.get(text, -1) for text in ids), np.int32)

    def at(self, rows: np.ndarray) -> np.ndarray:
        """The ids of `rows`, as an array of objects."""
        return self._array[rows]

    def describe_unknown(self, ids: Sequence[str]) -> str:
        """Lists the first few of these unknown ids, each with a known one that looks like it."""
        distinct = list(dict.fromkeys(ids))
        named = [
            f"{text!r:.80}" + (f" (did you mean {near!r}?)" if (near := self.near(text)) else "")
            for text in distinct[:_NAMED_IN_A_NOTE]
        ]
        rest = len(distinct) - len(named)
        return ", ".join(named) + (f" and {rest:,} more" if rest else "")

    def near(self, text: str) -> str | None:
        """A known id that is `text` but for case, spaces, zeros or a spreadsheet's rounding."""
        spellings = [text]
        if text.isascii() and text.isdigit() and 11 < len(text) < 40:
            spellings += [f"{int(text):.{digits}E}" for digits in range(14, 0, -1)]
        return next(filter(None, (self._by_gist.get(_gist(each)) for each in spellings)), None)

    @functools.cached_property
    def _row_of(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    @functools.cached_property
    def _array(self) -> np.ndarray:
        return np.array(self.ids, object)

    @functools.cached_property
    def _by_gist(self) -> dict[str, str]:
        return {_gist(text): text for text in self.ids}


def _gist(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).strip().casefold()
    if not text.isalnum() and ALTERED_NUMBER.fullmatch(text):
        text = f"{float(text.replace(',', '.')):.0f}"
    return text.lstrip("0")
