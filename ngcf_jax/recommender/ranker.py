"""A trained model's lists, in row numbers.

Many trained users are ranked on the device. For anything else the device only scores, and the host
filters and sorts: then no list length or filter needs a program of its own.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ngcf_jax.data.pairs import Pairs, from_rows, item_degrees
from ngcf_jax.evaluation.ranking import NonFiniteScores, Scorer
from ngcf_jax.models import table
from ngcf_jax.models.base import Encoded, Model, Params
from ngcf_jax.models.graph import Graph
from ngcf_jax.models.vectors import VectorModel
from ngcf_jax.ops.blocks import RowBlocks
from ngcf_jax.ops.sparse import SparseMatrix
from ngcf_jax.ops.topk import top_k_of_row
from ngcf_jax.recommender.trained import Trained

# Every single history up to this length runs one program.
HISTORY_CAPACITY = 1024
_ONE_BY_ONE, _BLOCK = 16, 64
_NOTHING = np.zeros(0, np.int32)


class Filter(NamedTuple):
    k: int  # At most the number of items.
    allowed: np.ndarray | None = None  # [items] booleans, or None for all.
    include_seen: bool = False


class Ranked(NamedTuple):
    """Where fewer than k items pass the filter, the other scores are -inf."""

    items: np.ndarray  # [n, k]
    scores: np.ndarray  # [n, k]


class Ranker:
    def __init__(self, trained: Trained) -> None:
        self.trained = trained
        self.model = table.build(trained.name, trained.config)

    def seen_by(self, user: int) -> np.ndarray:
        seen = self.trained.seen
        return seen.indices[seen.indptr[user] : seen.indptr[user + 1]]

    def for_users(self, users: np.ndarray, rule: Filter) -> Ranked:
        if len(users) <= _ONE_BY_ONE:
            return _best(map(self._scores_of, users), [self.seen_by(user) for user in users], rule)
        seen = None if rule.include_seen else self.seen
        parts = self.scorer.lists(users, rule.k, seen, allowed=rule.allowed)
        _, items, scores = map(np.concatenate, zip(*parts, strict=True))
        return Ranked(items, scores)

    def for_histories(self, histories: Sequence[np.ndarray], rule: Filter) -> Ranked:
        """Each history is sorted and has no repeats."""
        return _best(self._in_blocks(_of_histories, histories, self._matrix), histories, rule)

    def popular(self, rule: Filter) -> Ranked:
        return _best(iter([self._popularity]), [_NOTHING], rule)

    def similar(self, items: np.ndarray, rule: Filter) -> Ranked:
        return _best(self._in_blocks(_of_items, items, np.array), items[:, None], rule)

    def contributions(self, history: np.ndarray, item: int) -> np.ndarray:
        """How far the item's score falls when each item of the history is taken out."""

        def without(places: list[int]) -> SparseMatrix:
            return self._matrix([history[np.arange(len(history)) != place] for place in places])

        scores = self._in_blocks(_of_pairs, range(-1, len(history)), without, np.int32(item))
        whole, *shortened = scores
        return whole - np.array(shortened)

    @functools.cached_property
    def scorer(self) -> Scorer:
        trained = self.trained
        pairs = trained.graph_pairs if self.model.scores_read_history else Pairs(trained.seen.shape)
        params, state = jax.device_put((trained.params, trained.state))
        return Scorer(self.model, params, Graph(SparseMatrix.of(pairs), None), state)

    @functools.cached_property
    def seen(self) -> RowBlocks:
        return RowBlocks.of(self.trained.seen)

    @functools.cached_property
    def _popularity(self) -> np.ndarray:
        return item_degrees(self.trained.seen).astype(np.float32)

    @functools.cached_property
    def _item_columns(self) -> Array:
        return jax.device_put(self.trained.state.items).T

    def _scores_of(self, user: int) -> np.ndarray:
        if type(self.model).score_block is VectorModel.score_block:
            # For one user, a product with the transposed table takes half the time.
            return _finite(_times(self.trained.state.users[user], self._item_columns))
        return _finite(_of_users(*self.scorer, np.array([user])))[0]

    def _in_blocks(
        self, score: Callable, queries: Any, pack: Callable[[list], Any], *more: Any
    ) -> Iterator[np.ndarray]:
        """Each query's scores. A last block is filled up by repeating its queries."""
        size = 1 if len(queries) <= _ONE_BY_ONE else _BLOCK
        for start in range(0, len(queries), size):
            some = queries[start : start + size]
            block = pack([some[place % len(some)] for place in range(size)])
            yield from _finite(score(*self.scorer, block, *more))[: len(some)]

    def _matrix(self, histories: Sequence[np.ndarray]) -> SparseMatrix:
        indptr, capacity = np.cumsum([0, *map(len, histories)]), HISTORY_CAPACITY
        while capacity < indptr[-1]:
            capacity *= 8
        shape = (len(histories), len(self.trained.items))
        return SparseMatrix.forward_only(
            from_rows(indptr, np.concatenate(histories), shape), capacity
        )


def _finite(scores: Array) -> np.ndarray:
    if not np.isfinite((found := np.asarray(scores)).sum()):
        raise NonFiniteScores
    return found


def _best(
    rows: Iterator[np.ndarray], seen: Sequence[np.ndarray] | np.ndarray, rule: Filter
) -> Ranked:
    shape = (len(seen), rule.k)
    ranked = Ranked(np.empty(shape, np.int32), np.empty(shape, np.float32))
    for place, (row, own) in enumerate(zip(rows, seen, strict=True)):
        scores = row.copy() if rule.allowed is None else np.where(rule.allowed, row, -np.inf)
        scores[_NOTHING if rule.include_seen else own] = -np.inf
        ranked.scores[place], ranked.items[place] = top_k_of_row(scores, rule.k)
    return ranked


_times = jax.jit(functools.partial(jnp.matmul, precision="highest"))


def _program(function: Callable) -> Callable:
    return jax.jit(jax.default_matmul_precision("highest")(function), static_argnums=0)


@_program
def _of_users(model: Model, params: Params, graph: Graph, state: Encoded, users: Array) -> Array:
    return model.run("score_block", params, graph, state, users)


@_program
def _of_items(model: Model, params: Params, graph: Graph, state: Encoded, items: Array) -> Array:
    return model.run("score_similar", params, graph, state, items)


@_program
def _of_histories(
    model: Model, params: Params, graph: Graph, state: Encoded, histories: SparseMatrix
) -> Array:
    new = model.run("fold_in", params, graph, state, histories)
    return model.run("score_block", params, graph, new, jnp.arange(histories.shape[0]))


@_program
def _of_pairs(
    model: Model, params: Params, graph: Graph, state: Encoded, histories: SparseMatrix, item: Array
) -> Array:
    new = model.run("fold_in", params, graph, state, histories)
    users = jnp.arange(histories.shape[0])
    items = jnp.full((len(users), 1), item)
    return model.run("score_pairs", params, graph, new, users, items)[:, 0]
