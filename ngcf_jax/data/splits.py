"""Ways to hold pairs out. Each gives a mask over the pairs in their matrix's order.

That order follows the ids alone, so the order of a file's rows changes no split.
"""

import numpy as np

from ngcf_jax.data.pairs import Pairs, subset, user_degrees


def divide(pairs: Pairs, held: np.ndarray) -> tuple[Pairs, Pairs]:
    """(kept, held)."""
    return subset(pairs, ~held), subset(pairs, held)


def share_of_each(pairs: Pairs, share: float, seed: int) -> np.ndarray:
    """About `share` of each user's items, and never a user's only one."""
    random = np.random.default_rng(seed)
    degrees = user_degrees(pairs)
    # Rounding at random gives users with short histories their share too.
    quotas = (share * degrees + random.random(len(degrees))).astype(int)
    return _first_of_each(pairs, quotas, random.random(pairs.nnz))


def last_of_each(pairs: Pairs, times: np.ndarray | None, seed: int) -> np.ndarray:
    """Each user's latest item, unless it is the only one.

    The seed decides between equal times, or among all items if there are no times.
    """
    order = np.random.default_rng(seed).random(pairs.nnz)
    if times is not None:
        order = np.argsort(np.lexsort((order, -times))) / pairs.nnz
    return _first_of_each(pairs, np.ones(pairs.shape[0], int), order)


def latest(times: np.ndarray, share: float) -> np.ndarray:
    """About the latest `share` of all pairs. Pairs at one time stay together."""
    last_kept = min(int((1 - share) * len(times)), len(times) - 1) - 1
    boundary = np.partition(times, max(last_kept, 0))[max(last_kept, 0)]
    return (
        times > boundary if boundary < times.max() else (times == boundary) & (times > times.min())
    )


def of_users_in(pairs: Pairs, others: Pairs) -> np.ndarray:
    """The pairs whose user has some pair in `others`."""
    return (user_degrees(others) > 0).repeat(user_degrees(pairs))


def _first_of_each(pairs: Pairs, quotas: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each user's quota of the pairs with the lowest `order`, which is from 0 to 1."""
    degrees = user_degrees(pairs)
    users = np.arange(len(degrees)).repeat(degrees)
    places = np.arange(pairs.nnz) - pairs.indptr[users]
    held = np.zeros(pairs.nnz, bool)
    held[np.argsort(users + order / 2)[places < np.minimum(quotas, degrees - 1)[users]]] = True
    return held
