"""Who interacted with what: a binary users × items CSR matrix on the host."""

from typing import TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

Pairs: TypeAlias = scipy.sparse.csr_array


def pairs_of(users: ArrayLike, items: ArrayLike, shape: tuple[int, int]) -> Pairs:
    """The distinct (user, item) pairs, with each user's items in order."""
    keys = _keys(users, items)
    keys.sort()  # NumPy's vectorised sort is faster than SciPy's conversion.
    indptr = keys.searchsorted(np.arange(shape[0] + 1, dtype=np.int64) << 32)
    repeats = np.flatnonzero(keys[1:] == keys[:-1]) + 1
    indices = np.delete(keys.astype(np.int32), repeats)
    return from_rows(indptr - repeats.searchsorted(indptr), indices, shape)


def from_rows(indptr: np.ndarray, indices: np.ndarray, shape: tuple[int, int]) -> Pairs:
    return Pairs((np.ones(len(indices), np.float32), indices, indptr.astype(np.int32)), shape)


def first_times(users: np.ndarray, items: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The earliest time of each distinct pair, in the order of the pairs' matrix."""
    keys = _keys(users, items)
    order = np.argsort(keys)
    return np.minimum.reduceat(times[order], np.flatnonzero(np.diff(keys[order], prepend=-1)))


def _keys(users: ArrayLike, items: ArrayLike) -> np.ndarray:
    keys = np.array(users, np.int64)
    keys <<= 32
    return np.add(keys, items, out=keys, casting="unsafe")


def subset(pairs: Pairs, chosen: np.ndarray) -> Pairs:
    """The pairs that a mask in the matrix's order chooses."""
    places = np.flatnonzero(chosen)
    return from_rows(places.searchsorted(pairs.indptr), pairs.indices[places], pairs.shape)


def user_degrees(pairs: Pairs) -> np.ndarray:
    return np.diff(pairs.indptr)


def item_degrees(pairs: Pairs) -> np.ndarray:
    return np.bincount(pairs.indices, minlength=pairs.shape[1])


def without(pairs: Pairs, others: Pairs) -> Pairs:
    return (pairs > others).astype(np.float32)
