"""A polynomial filter on the item graph, which needs no training.

    scores = r Di^-β (c1 P + c2 P² + ... + α V Vᵀ) Di^β        P = Rnᵀ Rn,  Rn = Du^-1/2 R Di^-1/2

r is a binary history and V holds P's top eigenvectors. The form is that of GF-CF (Shen et al.,
CIKM 2021) and ChebyCF. P is never built: it is applied as two sparse products.
"""

from typing import ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax

from ngcf_jax.errors import InputError
from ngcf_jax.models.base import INNER_PRODUCT_COST, Encoded, Model, Params
from ngcf_jax.models.configs import GraphFilterConfig
from ngcf_jax.models.embeddings import select
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops.sparse import SparseMatrix

_ROUNDS, _PRODUCTS_PER_ROUND = 5, 3
_COLUMNS_AT_ONCE = 64  # A product's operand then stays near the cache, and its pieces small.
_TIE_BREAK = 1e-14  # Items that the filter does not reach are listed by popularity.


class GraphFilter(Model):
    """A trained user's state is a row number of the graph. A new user's is the binary row."""

    config: GraphFilterConfig
    scores_read_history: ClassVar[bool] = True
    solved_at_once: ClassVar[bool] = True

    def encode(
        self, graph: Graph, users: Array | None = None, items: Array | None = None
    ) -> Encoded:
        return Encoded({"rows": select(jnp.arange(graph.n_users), users)}, {})

    def score_block(self, graph: Graph, state: Encoded, users: Array) -> Array:
        scores = self.filtered(graph, *self.histories(graph, state, users))
        return (scores + _TIE_BREAK * _degrees(graph.history.T)).T

    def score_pairs(self, graph: Graph, state: Encoded, users: Array, items: Array) -> Array:
        return jnp.take_along_axis(self.score_block(graph, state, users), items, axis=1)

    def fit_id_map(self, graph: Graph, state: Encoded) -> Array | None:
        return None

    def fold_in(self, graph: Graph, state: Encoded, histories: SparseMatrix) -> Encoded:
        columns = histories.blocks.dense_columns(jnp.arange(histories.shape[0]))
        return state._replace(users={"histories": columns.T})

    def score_similar(self, graph: Graph, state: Encoded, items: Array) -> Array:
        """The scores for a history of that one item."""
        return self.filtered(graph, jax.nn.one_hot(items, graph.n_items, axis=0)).T

    def histories(self, graph: Graph, state: Encoded, users: Array) -> tuple[Array, Array | None]:
        """Binary columns [items, b], and their rows in the graph if they have any."""
        if "histories" in state.users:
            return state.users["histories"][users].T, None
        rows = state.users["rows"][users]
        return graph.history.blocks.dense_columns(rows), rows

    def filtered(self, graph: Graph, histories: Array, rows: Array | None = None) -> Array:
        """Scores [items, b]. With y = Di^-1/2 x, P x is Di^1/2 times `_walk(y)`."""
        config, degrees = self.config, _degrees(graph.history.T)
        weights = degrees ** -(config.degree_exponent + 0.5)
        signal, (*lower, highest) = histories * weights, config.polynomial
        if rows is None:
            total = _walk(graph.history, highest * signal)
        else:  # The same, but the first product has a sparse input.
            total = _back(graph.history, graph.history.overlaps(rows, highest * weights[:, 0]))
        for coefficient in reversed(lower):  # Horner's rule.
            total = _walk(graph.history, total + coefficient * signal)
        if config.rank:
            basis, root = self.variables["params"]["basis"], jnp.sqrt(degrees)
            # Without the barrier, XLA transposes the whole basis for every block.
            coordinates = lax.optimization_barrier((signal * root).T @ basis)
            total += config.rank_weight * (basis @ coordinates.T) / root
        return total * degrees ** (config.degree_exponent + 0.5)

    @nn.nowrap
    def vectors(self, state: Encoded) -> tuple[Array, Array]:
        raise InputError("graph_filter has no embeddings. Train another model, such as blend.")

    @nn.nowrap
    def initial_params(self, key: Array, graph: Graph) -> Params:
        most = max(int(self.config.rank_share * min(graph.history.shape)), 1)
        rank = min(self.config.rank, most)
        return {"basis": jax.random.normal(key, (graph.n_items, rank))} if rank else {}

    @nn.nowrap
    def sweep(self, params: Params, graph: Graph) -> tuple[Params, Array]:
        if self.config.rank:
            params = params | {"basis": _top_eigenvectors(graph.history, params["basis"])}
        return params, jnp.float32(0)

    @nn.nowrap
    def pair_cost(self) -> int:
        return 7 * INNER_PRODUCT_COST


def _degrees(rows: SparseMatrix) -> Array:
    return jnp.maximum(rows.blocks.lengths(), 1).astype(jnp.float32)[:, None]


def _walk(history: SparseMatrix, y: Array) -> Array:
    """Di^-1 Rᵀ Du^-1 R y: each item's mean over its users of their mean over their items."""
    return _back(history, history @ y)


def _back(history: SparseMatrix, sums: Array) -> Array:
    return (history.T @ (sums / _degrees(history))) / _degrees(history.T)


def _top_eigenvectors(history: SparseMatrix, start: Array) -> Array:
    """Subspace iteration on P from `start` [items, rank], with an eighth more columns.

    Every connected component has the top eigenvalue, 1. Sparse data has thousands of tiny ones,
    which would use up the rank and be mixed with each other, so they are left out.
    """
    (n_items, rank), root = start.shape, jnp.sqrt(_degrees(history.T))
    large = (_component_sizes(history) > max(n_items // (2 * rank), 1))[:, None]

    def times_p(x: Array, power: int) -> Array:
        width = min(x.shape[1], _COLUMNS_AT_ONCE)

        def of_block(block: Array, result: Array) -> Array:  # The last may overlap the one before.
            y = lax.dynamic_slice_in_dim(x, block * width, width, 1) / root
            y = lax.fori_loop(0, power, lambda _, y: large * _walk(history, y), y)
            return lax.dynamic_update_slice_in_dim(result, y * root, block * width, 1)

        return lax.fori_loop(0, -(-x.shape[1] // width), of_block, x)

    def refine(_: Array, basis: Array) -> Array:
        return jnp.linalg.qr(times_p(basis, _PRODUCTS_PER_ROUND)).Q

    spare = jax.random.normal(jax.random.key(0), (n_items, min(max(rank // 8, 8), n_items - rank)))
    with jax.default_matmul_precision("highest"):
        basis = lax.fori_loop(0, _ROUNDS, refine, jnp.concatenate([start, spare], axis=1))
        values, vectors = jnp.linalg.eigh(basis.T @ times_p(basis, 1))
        # Past P's own rank, the directions are arbitrary.
        return large * basis @ (vectors * (values > 1e-5))[:, -rank:]


def _component_sizes(history: SparseMatrix) -> Array:
    """How many items each item is connected to. The lowest item number spreads through each."""
    (n_users, n_items), real = history.shape, history.blocks.entries.values.ravel() > 0
    users, items = (part.ravel() for part in history.blocks.coordinates())

    def spread(labels: Array) -> Array:
        lowest = jax.ops.segment_min(jnp.where(real, labels[items], n_items), users, n_users)
        return labels.at[items].min(jnp.where(real, lowest[users], n_items))

    _, labels = lax.while_loop(
        lambda pair: jnp.any(pair[0] != pair[1]),
        lambda pair: (pair[1], spread(pair[1])),
        (jnp.full(n_items, -1), jnp.arange(n_items)),
    )
    return jnp.bincount(labels, length=n_items)[labels]
