"""The map between a user's own ids, which are text, and the rows of our arrays."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Self

import numpy as np


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    ids: tuple[str, ...]

    @classmethod
    def of(cls, ids: Iterable[str]) -> Self:
        """Distinct ids in an order that the input's order cannot change. Numbers sort by value."""
        return cls(tuple(sorted(set(ids), key=lambda text: (len(text), text))))

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, ids: Iterable[str]) -> np.ndarray:
        """The row of each id, or -1 if it is unknown."""
        row_of = self._row_of
        return np.fromiter((row_of.get(text, -1) for text in ids), np.int32)

    @functools.cached_property
    def _row_of(self) -> dict[str, int]:
        return {text: row for row, text in enumerate(self.ids)}
