"""Statistics of trained models: significance, groups of users, and the shape of the embeddings."""

from typing import NamedTuple

import numpy as np
import scipy.stats

from ngcf_jax.data.pairs import Pairs, user_degrees
from ngcf_jax.models.base import Encoded

_SETS, _USERS_IN_A_SET, _FEWEST_ITEMS = 200, 6, 10


def paired_p(first: np.ndarray, second: np.ndarray) -> float:
    """Two-sided, from the t-test on each user's difference."""
    differences = first.astype(np.float64) - second
    if not np.ptp(differences):
        return 0.0 if differences.any() and len(differences) > 1 else 1.0
    return float(scipy.stats.ttest_1samp(differences, 0).pvalue)


def activity_groups(degrees: np.ndarray, count: int) -> list[np.ndarray]:
    """Masks of the users, least active first, with about equal total degrees.

    Users of one degree stay together, so there can be fewer than `count`.
    """
    totals = np.cumsum(np.bincount(degrees, weights=degrees))
    highest = np.searchsorted(totals, totals[-1] * np.arange(1, count) / count)
    groups = np.searchsorted(highest, degrees)
    return [groups == group for group in np.unique(groups)]


def user_sets(test: Pairs) -> list[np.ndarray]:
    """Random sets of users who have enough test items to show a cluster."""
    degrees, random = user_degrees(test), np.random.default_rng(0)
    enough = min(_FEWEST_ITEMS, np.sort(degrees)[-_USERS_IN_A_SET])
    candidates = np.flatnonzero(degrees >= enough)
    return [random.choice(candidates, _USERS_IN_A_SET, replace=False) for _ in range(_SETS)]


class Picture(NamedTuple):
    users: np.ndarray  # [users, 2]
    items: np.ndarray  # [items, 2]
    owners: np.ndarray  # [items]: rows of `users`.


def t_sne(state: Encoded, test: Pairs, users: np.ndarray) -> Picture:
    from sklearn.manifold import TSNE

    owners, items = test[users].nonzero()
    vectors = np.concatenate([state.users[users], state.items[items]])
    perplexity = min(30, len(vectors) / 4)
    points = TSNE(perplexity=perplexity, metric="cosine", random_state=0).fit_transform(vectors)
    return Picture(points[: len(users)], points[len(users) :], owners)


def silhouette(state: Encoded, test: Pairs, users: np.ndarray) -> float:
    from sklearn.metrics import silhouette_score

    owners, items = test[users].nonzero()
    return float(silhouette_score(state.items[items], owners, metric="cosine"))
