"""Models that give every node one vector and score a pair by the inner product."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ngcf_jax.models.base import Encoded, Model, Params
from ngcf_jax.models.embeddings import initializer, select
from ngcf_jax.models.graph import Graph


class VectorModel(Model):
    """A subclass gives `node_vectors`."""

    def node_vectors(self, graph: Graph, nodes: Array | None) -> Array:
        """The final vectors [n, width] of `nodes` [n], or of all nodes."""
        raise NotImplementedError

    def encode(
        self, graph: Graph, users: Array | None = None, items: Array | None = None
    ) -> Encoded:
        """With a `popularity_weight`, unit vectors with one more column, which adds that term.

        A model trained on cosines leaves its vectors' lengths to chance, and its negatives, being
        drawn by popularity, take popularity out of the cosines.
        """
        nodes = None if users is None or items is None else jnp.append(users, graph.n_users + items)
        if nodes is not None and len(nodes) > sum(graph.history.shape):
            vectors = self.node_vectors(graph, None)[nodes]  # Each node once.
        else:
            vectors = self.node_vectors(graph, nodes)
        if weight := getattr(self.config, "popularity_weight", 0):
            logs = jnp.log1p(graph.history.transposed.lengths())
            last = jnp.append(jnp.ones(graph.n_users), weight * (logs - logs.mean()))
            vectors = jnp.column_stack([unit(vectors), select(last, nodes)])
        return Encoded(*jnp.split(vectors, [graph.n_users if users is None else len(users)]))

    def score_pairs(self, graph: Graph, state: Encoded, users: Array, items: Array) -> Array:
        return jnp.sum(state.users[users][:, None] * state.items[items], axis=-1)

    def score_block(self, graph: Graph, state: Encoded, users: Array) -> Array:
        return state.users[users] @ state.items.T

    def id_embeddings(self, graph: Graph) -> Array:
        """The trained table [nodes, embedding_size]. Call it from a compact method."""
        draw, width = initializer(self.config), self.config.embedding_size

        def initial(key: Array) -> Array:
            sides = zip(jax.random.split(key), graph.history.shape, strict=True)
            return jnp.concatenate([draw(key, (count, width)) for key, count in sides])

        return self.param("embeddings", initial)

    @nn.nowrap
    def start_from(self, params: Params, pretrained: dict[str, Params]) -> Params:
        source, *others = pretrained.values()
        if others or "embeddings" not in source:
            return super().start_from(params, pretrained)
        return params | {"embeddings": source["embeddings"]}


def unit(vectors: Array) -> Array:
    """Rows scaled to length 1. A zero row stays zero and has a finite gradient."""
    return vectors * jax.lax.rsqrt(jnp.maximum(jnp.sum(vectors**2, -1, keepdims=True), 1e-12))
