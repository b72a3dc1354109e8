"""Collaborative Memory Network (Ebesu et al., SIGIR 2018).

    z = m_u + e_i
    each hop:  o = Σ_v softmax(z · m_v) c_v over item i's users v,   z ← ReLU(W z + b + o)
    score = w · ReLU(U [m_u ⊙ e_i ; o] + b)

An item with more than `neighbours` users is read through that many, evenly spaced in its column.
"""

from typing import ClassVar

import flax.linen as nn
import jax.numpy as jnp
from jax import Array, lax

from ngcf_jax.models.base import INNER_PRODUCT_COST, Encoded, Model, Params
from ngcf_jax.models.configs import CMNConfig
from ngcf_jax.models.embeddings import (
    IdEmbedding,
    Side,
    left_out_users,
    mf_tables,
)
from ngcf_jax.models.graph import Graph
from ngcf_jax.models.heads import PAIRS_PER_CHUNK


class CMN(Model):
    config: CMNConfig
    scores_read_history: ClassVar[bool] = True

    def setup(self) -> None:
        self.users, self.items = IdEmbedding(self.config), IdEmbedding(self.config)  # m and e
        self.outputs = IdEmbedding(self.config)  # c
        self.reader = _Reader(self.config)

    def encode(
        self, graph: Graph, users: Array | None = None, items: Array | None = None
    ) -> Encoded:
        sides = Side(graph.history, users), Side(graph.history.T, items)
        return Encoded(self.users(sides[0]), self.items(sides[1]))

    def score_pairs(self, graph: Graph, state: Encoded, users: Array, items: Array) -> Array:
        own = state.users[users].repeat(items.shape[1], axis=0)[:, None]
        flat = items.ravel()
        return self._read(graph, own, state.items[flat], flat).reshape(items.shape)

    def score_block(self, graph: Graph, state: Encoded, users: Array) -> Array:
        """Some items at a time, so that memory does not grow with the catalogue."""
        own = state.users[users][None]

        def of_item(item: Array) -> Array:
            return self._read(graph, own, state.items[item][None], item[None])[0]

        size = max(PAIRS_PER_CHUNK // len(users), 1)
        return lax.map(of_item, jnp.arange(graph.n_items), batch_size=size).T

    def __call__(self, graph: Graph, users: Array, items: Array) -> tuple[Array, Encoded]:
        """A user who met itself among an item's users would be given the label."""
        flat, left_out = items.ravel(), left_out_users(graph.history, users, items).ravel()
        state = self.encode(graph, users, flat)
        own = state.users.repeat(items.shape[1], axis=0)[:, None]
        return self._read(graph, own, state.items, flat, left_out).reshape(items.shape), state

    def _read(
        self, graph: Graph, m: Array, e: Array, items: Array, left_out: Array | None = None
    ) -> Array:
        """Scores [n, b] of users `m` [n or 1, b, width] for `items` [n], embedded as `e`."""
        columns, cap = graph.history.transposed, self.config.neighbours
        starts, lengths = (part[:, None] for part in columns.spans(items))
        if left_out is not None:
            lengths -= left_out[:, None] >= 0
        places = starts + jnp.arange(cap) * jnp.maximum(lengths, cap) // cap
        if left_out is not None:  # Steps over that user.
            places += (left_out[:, None] >= 0) & (columns.column_at(places) >= left_out[:, None])
        neighbours = Side(graph.history, columns.column_at(places))
        real = jnp.arange(cap) < lengths
        return self.reader(m, e[:, None], self.users(neighbours), self.outputs(neighbours), real)

    @nn.nowrap
    def pair_cost(self) -> int:
        width, hops = self.config.embedding_size, self.config.hops
        return INNER_PRODUCT_COST + hops * width * (width + 2 * self.config.neighbours)

    @nn.nowrap
    def start_from(self, params: Params, pretrained: dict[str, Params]) -> Params:
        tables = mf_tables(pretrained, len(params["users"]["embeddings"]))
        return params | tables if tables else super().start_from(params, pretrained)


class _Reader(nn.Module):
    config: CMNConfig

    @nn.compact
    def __call__(self, m: Array, e: Array, keys: Array, values: Array, real: Array) -> Array:
        """`keys` and `values` [n, cap, width] are the `real` neighbours' m and c."""
        width, xavier = self.config.embedding_size, nn.initializers.xavier_uniform()

        def attend(parts: list[Array]) -> Array:  # An item that nobody has gets no weights.
            return nn.softmax(sum(parts) @ keys.mT, where=real[:, None])

        parts = [m, e]  # z is their sum. Apart, each is transformed once and not once a pair.
        for hop in range(1, self.config.hops):
            w = self.param(f"w_{hop}", xavier, (width, width))
            b = self.param(f"b_{hop}", nn.initializers.zeros, (width,))
            parts = [nn.relu(sum(part @ w for part in parts) + b + attend(parts) @ values)]

        # With ones, the first unit passes m · e and the second its negative: MF is the start.
        signs = jnp.zeros(width).at[:2].set(jnp.array([1, -1])[:width])
        at_one = self.config.start_at_one

        def first_u(key: Array) -> Array:
            drawn = xavier(key, (2 * width, width))
            product = jnp.outer(jnp.arange(2 * width) < width, signs)
            return jnp.where(signs != 0, product, drawn) if at_one else drawn

        u = self.param("u", first_u)
        b = self.param("b", nn.initializers.zeros, (width,))
        w = self.param("w", lambda key: signs if at_one else xavier(key, (width, 1))[:, 0])
        read = jnp.einsum("nbk,nkd,de->nbe", attend(parts), values, u[width:])
        return nn.relu((m * e) @ u[:width] + read + b) @ w
