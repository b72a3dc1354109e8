"""PinSage (Ying et al., KDD 2018), as the NGCF paper uses it: on the whole user-item graph."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jax.experimental.sparse import BCOO

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.models.graph import Graph, mean_laplacian
from ngcf_jax.models.propagation import Layer, PropagationModel
from ngcf_jax.models.vectors import unit
from ngcf_jax.ops.sparse import SparseMatrix


class PinSage(PropagationModel):
    """A node's vector is the last layer's output. Scores are cosines, from 0 to 1."""

    @nn.nowrap
    def laplacian(self, pairs: Pairs) -> BCOO:
        return mean_laplacian(pairs)

    @nn.compact
    def node_vectors(self, graph: Graph, nodes: Array | None) -> Array:
        return self.propagate(PinSageLayer, graph, nodes)[-1]


class PinSageLayer(Layer):
    """h' = unit(ReLU(W [h ; the mean of ReLU(Q h_v + q) over the neighbours v] + w))."""

    @nn.compact
    def __call__(self, laplacian: SparseMatrix, embeddings: Array, nodes: Array | None) -> Array:
        q, w = self.main_transform("q"), self.main_transform("w")
        laplacian, own = self.dropout(laplacian, embeddings, nodes)
        pooled = laplacian.rows_times(nodes, nn.relu(q(embeddings)))
        return unit(nn.relu(w(jnp.concatenate([own, pooled], axis=1))))
