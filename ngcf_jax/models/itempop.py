"""Popularity: every user gets the items that the most users have."""

from typing import ClassVar

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from ngcf_jax.models.embeddings import select
from ngcf_jax.models.graph import Graph
from ngcf_jax.models.vectors import VectorModel


class ItemPop(VectorModel):
    """A user's vector is 1, and an item's is its number of users."""

    solved_at_once: ClassVar[bool] = True

    @nn.compact
    def node_vectors(self, graph: Graph, nodes: Array | None) -> Array:
        counts = graph.history.transposed.lengths()
        return select(jnp.concatenate([jnp.ones(graph.n_users), counts])[:, None], nodes)
