"""The baseline of every run. It is `itempop`, without scoring the whole catalogue."""

from collections.abc import Iterator

import numpy as np

from ngcf_jax.data.pairs import Pairs, user_degrees
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.evaluation.ranking import Lists
from ngcf_jax.evaluation.sampled_ranking import SampledRanking

_SCORES_AT_ONCE = 1 << 22


def metrics(
    ranking: FullRanking | SampledRanking, counts: np.ndarray, seen: Pairs
) -> dict[str, float]:
    """Of ranking by each item's `counts`. `seen` is what the ranking leaves out."""
    if isinstance(ranking, SampledRanking):
        return ranking.metrics(counts[ranking.candidates])
    k = min(max(ranking.ks), len(counts))
    return ranking.of_lists(_lists(ranking.users, k, counts, seen, ranking.relevant))[0]


def _lists(
    users: np.ndarray, k: int, counts: np.ndarray, seen: Pairs, relevant: Pairs
) -> Iterator[Lists]:
    """A list lies among the most popular items: k, and one more for each of the user's own."""
    popular = np.argsort(-counts, kind="stable")
    depths = np.ceil(np.log2(k + (user_degrees(seen) + user_degrees(relevant))[users])).astype(int)
    for depth in np.unique(depths):
        items, alike = popular[: 1 << depth], users[depths == depth]
        for some in np.array_split(
            alike, min(len(alike), 1 + (len(alike) << depth) // _SCORES_AT_ONCE)
        ):
            scores = counts[items] - relevant[some][:, items].toarray() / 2  # They lose ties.
            scores[seen[some][:, items].nonzero()] = -np.inf
            places = np.argsort(-scores, axis=1, kind="stable")[:, :k]
            best = np.take_along_axis(scores, places, axis=1)
            yield Lists(some, np.where(best > -np.inf, items[places], -1), best)
