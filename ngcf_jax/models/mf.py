"""Matrix factorisation (Rendle et al., UAI 2009): the vectors are the ID embeddings."""

import flax.linen as nn
from jax import Array

from ngcf_jax.models.embeddings import select
from ngcf_jax.models.graph import Graph
from ngcf_jax.models.vectors import VectorModel


class MF(VectorModel):
    @nn.compact
    def node_vectors(self, graph: Graph, nodes: Array | None) -> Array:
        return select(self.id_embeddings(graph), nodes)
