"""LightGCN (He et al., SIGIR 2020): the mean of E, L E, ..., L^layers E."""

import flax.linen as nn
from jax import Array
from jax.experimental.sparse import BCOO

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.models.configs import LightGCNConfig
from ngcf_jax.models.embeddings import select
from ngcf_jax.models.graph import Graph, symmetric_laplacian
from ngcf_jax.models.vectors import VectorModel


class LightGCN(VectorModel):
    config: LightGCNConfig

    @nn.nowrap
    def laplacian(self, pairs: Pairs) -> BCOO:
        return symmetric_laplacian(pairs)

    @nn.compact
    def node_vectors(self, graph: Graph, nodes: Array | None) -> Array:
        assert graph.laplacian is not None
        layer = self.id_embeddings(graph)
        total = select(layer, nodes)
        for _ in range(self.config.layers - 1):
            layer = graph.laplacian @ layer
            total += select(layer, nodes)
        total += graph.laplacian.rows_times(nodes, layer)
        return total / (self.config.layers + 1)
