"""GC-MC (van den Berg et al., 2017), as the NGCF paper uses it: with one kind of edge."""

import flax.linen as nn
from jax import Array
from jax.experimental.sparse import BCOO

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.models.graph import Graph, mean_laplacian
from ngcf_jax.models.propagation import SLOPE, Layer, PropagationModel
from ngcf_jax.ops.sparse import SparseMatrix


class GCMC(PropagationModel):
    """A node's vector is the last layer's output, so it is made of its neighbours alone."""

    @nn.nowrap
    def laplacian(self, pairs: Pairs) -> BCOO:
        return mean_laplacian(pairs)

    @nn.compact
    def node_vectors(self, graph: Graph, nodes: Array | None) -> Array:
        return self.propagate(GCMCLayer, graph, nodes)[-1]


class GCMCLayer(Layer):
    """E' = LeakyReLU(D^-1 A E W1 + b1) W2 + b2."""

    @nn.compact
    def __call__(self, laplacian: SparseMatrix, embeddings: Array, nodes: Array | None) -> Array:
        w1, w2 = self.main_transform("w1"), self.main_transform("w2")
        laplacian, _ = self.dropout(laplacian, embeddings, nodes)
        return w2(nn.leaky_relu(w1(laplacian.rows_times(nodes, embeddings)), SLOPE))
