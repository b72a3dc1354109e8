"""Carves validation pairs out of the training pairs."""

import numpy as np

from ngcf_jax.data.pairs import Pairs, pairs_of, user_degrees, without


def hold_out(pairs: Pairs, share: float, seed: int) -> tuple[Pairs, Pairs]:
    """(kept, held): about `share` of each user's items are held, and never a user's only one."""
    random = np.random.default_rng(seed)
    degrees = user_degrees(pairs)
    # Rounding at random gives users with short histories their share too.
    quotas = (share * degrees + random.random(len(degrees))).astype(int)
    return _hold_first(pairs, quotas, random.random(pairs.nnz))


def hold_out_one(pairs: Pairs, times: np.ndarray | None, seed: int) -> tuple[Pairs, Pairs]:
    """(kept, held): each user's latest item is held, unless it is the only one.

    The seed decides between equal times, or among all items if there are no times.
    """
    order = np.random.default_rng(seed).random(pairs.nnz)
    if times is not None:
        order = np.argsort(np.lexsort((order, -times))) / pairs.nnz
    return _hold_first(pairs, np.ones(pairs.shape[0], int), order)


def _hold_first(pairs: Pairs, quotas: np.ndarray, order: np.ndarray) -> tuple[Pairs, Pairs]:
    """Holds each user's quota of the pairs with the lowest `order`, which is from 0 to 1."""
    degrees = user_degrees(pairs)
    users = np.arange(len(degrees)).repeat(degrees)
    places = np.arange(pairs.nnz) - pairs.indptr[users]
    chosen = np.argsort(users + order / 2)[places < np.minimum(quotas, degrees - 1)[users]]
    held = pairs_of(users[chosen], pairs.indices[chosen], pairs.shape)
    return without(pairs, held), held
