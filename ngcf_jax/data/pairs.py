"""Who interacted with what: a binary users × items CSR matrix on the host."""

from typing import TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

Pairs: TypeAlias = scipy.sparse.csr_array


def pairs_of(users: ArrayLike, items: ArrayLike, shape: tuple[int, int]) -> Pairs:
    """The distinct (user, item) pairs, with each user's items in order."""
    coordinates = np.asarray(users, np.int32), np.asarray(items, np.int32)
    pairs = Pairs((np.ones(len(coordinates[0]), np.float32), coordinates), shape)
    pairs.data[:] = 1  # SciPy has summed the repeats.
    return pairs


def user_degrees(pairs: Pairs) -> np.ndarray:
    return np.diff(pairs.indptr)


def item_degrees(pairs: Pairs) -> np.ndarray:
    return np.bincount(pairs.indices, minlength=pairs.shape[1])


def without(pairs: Pairs, others: Pairs) -> Pairs:
    return (pairs > others).astype(np.float32)
