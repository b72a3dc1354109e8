"""Users' top-k lists over the whole catalogue: exact, and in bounded memory."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ngcf_jax.errors import InputError
from ngcf_jax.models.base import INNER_PRODUCT_COST, Encoded, Model, Params
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops import sharding
from ngcf_jax.ops.blocks import Entries, RowBlocks
from ngcf_jax.ops.topk import top_k

_SCORES_PER_BLOCK = 1 << 25  # 128 MB.
# From this cost, blocks are small: a large one gains little, and pads a short request dearly.
# The graph filter's columns then also stay in the cache.
_DEAR_PAIR = 4 * INNER_PRODUCT_COST
_COST_PER_CALL = 10**11  # Multiplications. Ctrl-C and the bar wait for a call's end.
_RESULTS_PER_CALL = 1 << 20


class NonFiniteScores(InputError):
    def __init__(self) -> None:
        super().__init__("The model's scores are not finite, so it cannot rank items.")


class Lists(NamedTuple):
    """Where a user has fewer than k unseen items, the rest are -1 with a score of -inf."""

    users: np.ndarray  # [n]
    items: np.ndarray  # [n, k]
    scores: np.ndarray  # [n, k]


@functools.partial(jax.jit, static_argnums=0)
def encode(model: Model, params: Params, graph: Graph) -> Encoded:
    with jax.default_matmul_precision("highest"):
        return sharding.spread(model.run("encode", sharding.whole(params), graph))


@functools.partial(jax.jit, static_argnums=0)
def _fit_id_map(model: Model, params: Params, graph: Graph, state: Encoded) -> Array | None:
    with jax.default_matmul_precision("highest"):
        return sharding.copied(model.run("fit_id_map", *sharding.whole((params, graph, state))))


class Scorer(NamedTuple):
    """A model that is ready to score."""

    model: Model
    params: Params
    graph: Graph
    state: Encoded

    @classmethod
    def of(cls, model: Model, params: Params, graph: Graph) -> "Scorer":
        return cls(model, params, graph, encode(model, params, graph))

    def with_id_map(self) -> "Scorer":
        """Ready for `fold_in` too."""
        return self._replace(state=self.state._replace(id_map=_fit_id_map(*self)))

    def lists(
        self,
        users: np.ndarray,
        k: int,
        seen: RowBlocks | None,
        losing_ties: RowBlocks | None = None,
        allowed: np.ndarray | None = None,
    ) -> Iterator[Lists]:
        """The k best items that are `allowed` [items] and not `seen`, for some `users` at a time.

        A tie goes against the pairs in `losing_ties`, and otherwise to the lower item number.
        """
        n_users, n_items = self.graph.history.shape
        devices = sharding.count()  # Each ranks its share of a block's users.
        affordable = 1 << max((_SCORES_PER_BLOCK // n_items).bit_length() - 1, 0)
        cheap = self.model.pair_cost() < _DEAR_PAIR
        block = min(affordable, 256 if cheap else 32, -(-n_users // devices)) * devices
        k, cost = min(k, n_items), block * n_items * self.model.pair_cost() // devices
        blocks = math.ceil(
            min(n_users / block, _RESULTS_PER_CALL / (block * k), _COST_PER_CALL / cost)
        )
        per_call = block * blocks
        for start in range(0, len(users), per_call):
            some = users[start : start + per_call]
            padded = np.resize(some.astype(np.int32), per_call).reshape(-1, block)
            ranked = _rank(*self, padded, -(-len(some) // block), k, seen, losing_ties, allowed)
            scores, items = (np.asarray(part).reshape(per_call, -1)[: len(some)] for part in ranked)
            if np.isnan(scores).any():
                raise NonFiniteScores
            yield Lists(some, np.where(scores > -np.inf, items, -1), scores)


@functools.partial(jax.jit, static_argnames=("model", "k"))
def _rank(
    model: Model,
    params: Params,
    graph: Graph,
    state: Encoded,
    users: Array,
    blocks: Array,
    k: int,
    seen: RowBlocks | None,
    losing_ties: RowBlocks | None,
    allowed: Array | None,
) -> tuple[Array, Array]:
    """Ranks for the first `blocks` rows of `users`, a count that can change without a compile."""
    params, state = sharding.whole((params, state))
    state, users = state._replace(items=sharding.copied(state.items)), sharding.copied(users)

    def rank_block(block: Array, ranked: tuple[Array, Array]) -> tuple[Array, Array]:
        with jax.default_matmul_precision("highest"):
            own = sharding.split(users[block])
            scores = sharding.split(model.run("score_block", params, graph, state, own))
        finite = jnp.isfinite(scores.sum(axis=1, keepdims=True))
        if losing_ties is not None:
            scores = losing_ties.fold_rows(users[block], _lower_slightly, scores)
        if allowed is not None:
            scores = jnp.where(allowed, scores, -jnp.inf)
        if seen is not None:
            scores = seen.fold_rows(users[block], _exclude, scores)
        best, items = sharding.on_each(functools.partial(top_k, k=k), sharding.SHARED_OUT)(scores)
        best = jnp.where(finite, best, jnp.nan)
        return ranked[0].at[block].set(best), ranked[1].at[block].set(items)

    shape = (*users.shape, k)
    empty = jnp.zeros(shape), jnp.zeros(shape, jnp.int32)
    return sharding.copied(lax.fori_loop(0, blocks, rank_block, empty))


def _exclude(scores: Array, pairs: Entries) -> Array:
    return scores.at[pairs.rows, pairs.columns].add(jnp.where(pairs.values > 0, -jnp.inf, 0))


def _lower_slightly(scores: Array, pairs: Entries) -> Array:
    """By one unit in the last place. Near zero it takes more, as devices flush denormals."""
    own = scores[pairs.rows, pairs.columns]
    gap = jnp.maximum(own - jnp.nextafter(own, -jnp.inf), jnp.finfo(jnp.float32).tiny)
    return scores.at[pairs.rows, pairs.columns].add(-gap * pairs.values)
