"""The DNCF paper's protocol: each held-out item competes with 99 sampled ones."""

import dataclasses
import functools
from typing import Self

import jax
import numpy as np
from jax import Array

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.evaluation.ranking import NonFiniteScores, Scorer
from ngcf_jax.models.base import Encoded, Model, Params
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops import sharding

_CASES_PER_CALL = 2048
_CASES_PER_CHUNK = 32


@dataclasses.dataclass(frozen=True)
class SampledRanking:
    users: np.ndarray  # [cases]
    candidates: np.ndarray  # [cases, 1 + negatives], the held-out item first.
    ks: tuple[int, ...]

    @classmethod
    def of(cls, relevant: Pairs, negatives: np.ndarray, ks: tuple[int, ...]) -> Self:
        """`negatives` has a row for each `relevant` pair."""
        users, items = relevant.nonzero()
        return cls(users.astype(np.int32), np.column_stack([items, negatives]).astype(np.int32), ks)

    def only(self, cases: np.ndarray) -> Self:
        return type(self)(self.users[cases], self.candidates[cases], self.ks)

    def sample(self, size: int, seed: int) -> Self:
        return self.only(np.sort(np.random.default_rng(seed).permutation(len(self.users))[:size]))

    @property
    def items_per_user(self) -> int:
        return self.candidates.shape[1]

    def __call__(self, scorer: Scorer) -> dict[str, float]:
        return self.metrics(self.scores(scorer))

    def metrics(self, scores: np.ndarray) -> dict[str, float]:
        """HR, NDCG and MRR. Tied items share their ranks equally, as if shuffled.

        A copy of the held-out item among its own negatives does not count against it.
        """
        rivals = self.candidates != self.candidates[:, :1]
        above = np.sum(rivals & (scores > scores[:, :1]), axis=1, keepdims=True)
        tied = np.sum(rivals & (scores == scores[:, :1]), axis=1, keepdims=True)
        ranks = np.arange(1, max(self.ks) + 1)
        chances = np.mean(((above < ranks) & (ranks <= above + tied + 1)) / (tied + 1), axis=0)
        gains = {"hr": 1, "ndcg": 1 / np.log2(ranks + 1), "mrr": 1 / ranks}
        return {
            f"{name}@{k}": float(np.sum((gain * chances)[:k]))
            for name, gain in gains.items()
            for k in self.ks
        }

    def scores(self, scorer: Scorer) -> np.ndarray:
        size = min(_CASES_PER_CALL, -(-scorer.graph.n_users // _CASES_PER_CHUNK) * _CASES_PER_CHUNK)
        calls = np.resize(np.arange(len(self.users)), (-(-len(self.users) // size), size))
        parts = [_score(*scorer, self.users[rows], self.candidates[rows]) for rows in calls]
        scores = np.concatenate(parts)[: len(self.users)]
        if not np.isfinite(scores).all():
            raise NonFiniteScores
        return scores


@functools.partial(jax.jit, static_argnames="model")
def _score(
    model: Model, params: Params, graph: Graph, state: Encoded, users: Array, items: Array
) -> Array:
    users, items = sharding.copied((users, items))
    chunks = (
        users.reshape(-1, _CASES_PER_CHUNK),
        items.reshape(-1, _CASES_PER_CHUNK, items.shape[1]),
    )
    (params, state), chunks = sharding.whole((params, state)), sharding.split(chunks, axis=1)
    with jax.default_matmul_precision("highest"):
        scores = jax.lax.map(
            lambda chunk: model.run("score_pairs", params, graph, state, *chunk), chunks
        )
    return sharding.copied(scores.reshape(items.shape))
