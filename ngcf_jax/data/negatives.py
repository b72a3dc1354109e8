"""Seeded negatives for sampled evaluation."""

import numpy as np

from ngcf_jax.data.pairs import Pairs, user_degrees

COUNT = 99


def draw(relevant: Pairs, seen: Pairs, seed: int) -> np.ndarray | None:
    """For each `relevant` pair, COUNT distinct items that its user has in neither matrix.

    None if some user lacks fewer than that.
    """
    users, known = relevant.nonzero()[0], relevant + seen
    if user_degrees(known)[users].max() + COUNT > known.shape[1]:
        return None
    random = np.random.default_rng(seed)
    negatives = np.empty((len(users), COUNT), np.int32)
    for row, user in enumerate(users):
        own = known.indices[known.indptr[user] : known.indptr[user + 1]]
        nth = random.choice(known.shape[1] - len(own), COUNT, replace=False)
        # The user's item at some place has `item - place` unseen items below it.
        negatives[row] = nth + np.searchsorted(own - np.arange(len(own)), nth, side="right")
    return negatives
