"""A data set: its ids, and its training and test pairs."""

import dataclasses
import hashlib
import json
from typing import Any, Self

import numpy as np

from ngcf_jax.data.ids import Vocabulary
from ngcf_jax.data.pairs import Pairs

SIZES = "{:,} users, {:,} items, {:,} training and {:,} test pairs"


@dataclasses.dataclass(frozen=True)
class Dataset:
    label: str
    users: Vocabulary
    items: Vocabulary
    train: Pairs
    test: Pairs
    notes: tuple[str, ...] = ()  # What reading merged or left out.
    times: np.ndarray | None = None  # [training pairs], in the matrix's order.
    negatives: np.ndarray | None = None  # [test pairs, n]: what each is ranked against.
    split: str = "given"  # How `test` was held out. Validation is held out in the same way.

    def __str__(self) -> str:
        sizes = SIZES if self.test.nnz else "{:,} users, {:,} items, {:,} pairs"
        return sizes.format(*self.counts)

    @property
    def counts(self) -> tuple[int, int, int, int]:
        return len(self.users), len(self.items), self.train.nnz, self.test.nnz

    def without_test(self) -> Self:
        return dataclasses.replace(self, test=Pairs(self.test.shape, dtype=np.float32))

    def fingerprint(self) -> str:
        """A hash of the ids and pairs, whatever their order or format in the files."""
        digest = hashlib.sha256(json.dumps([self.users.ids, self.items.ids]).encode())
        for pairs in (self.train, self.test):
            digest.update(np.concatenate([pairs.indptr, pairs.indices], dtype="<i8").tobytes())
        for extra in (self.times, self.negatives):
            digest.update(b"" if extra is None else extra.tobytes())
        return digest.hexdigest()[:16]

    def summary(self) -> dict:
        return {
            "name": self.label,
            "users": len(self.users),
            "items": len(self.items),
            "interactions": self.train.nnz + self.test.nnz,
            "train": self.train.nnz,
            "test": self.test.nnz,
            "split": self.split,
            "fingerprint": self.fingerprint(),
            "notes": list(self.notes),
        }


def count_notes(counts: dict[str, Any]) -> tuple[str, ...]:
    return tuple(f"{what}: {count:,}." for what, count in counts.items() if count)
