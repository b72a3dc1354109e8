"""Carves validation pairs out of the training pairs."""

import numpy as np

from ngcf_jax.data.pairs import Pairs, pairs_of, user_degrees, without


def hold_out(pairs: Pairs, share: float, seed: int) -> tuple[Pairs, Pairs]:
    """(kept, held): about `share` of each user's items are held, and never a user's only one."""
    random = np.random.default_rng(seed)
    degrees = user_degrees(pairs)
    # Rounding at random gives users with short histories their share too.
    quotas = np.minimum((share * degrees + random.random(len(degrees))).astype(int), degrees - 1)
    users = np.arange(len(degrees)).repeat(degrees)
    shuffled = np.argsort(users + random.random(pairs.nnz) / 2)
    chosen = shuffled[np.arange(pairs.nnz) - pairs.indptr[users] < quotas[users]]
    held = pairs_of(users[chosen], pairs.indices[chosen], pairs.shape)
    return without(pairs, held), held
