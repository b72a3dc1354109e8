"""Seeded negatives for sampled evaluation."""

import numpy as np

from ngcf_jax.data.pairs import Pairs, user_degrees

COUNT = 99


def are_enough(known: Pairs) -> bool:
    return bool(user_degrees(known).max() + COUNT <= known.shape[1])


def draw(users: np.ndarray, known: Pairs, seed: int) -> np.ndarray:
    """For each of `users`, which may repeat, COUNT distinct items that it lacks in `known`."""
    random = np.random.default_rng(seed)
    negatives = np.empty((len(users), COUNT), np.int32)
    for row, user in enumerate(users):
        own = known.indices[known.indptr[user] : known.indptr[user + 1]]
        nth = random.choice(known.shape[1] - len(own), COUNT, replace=False)
        # The user's item at some place has `item - place` unseen items below it.
        negatives[row] = nth + np.searchsorted(own - np.arange(len(own)), nth, side="right")
    return negatives
