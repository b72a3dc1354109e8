"""SpectralCF (Zheng et al., RecSys 2018)."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jax.experimental.sparse import BCOO

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.models.graph import Graph, symmetric_laplacian
from ngcf_jax.models.propagation import Layer, PropagationModel
from ngcf_jax.ops.sparse import SparseMatrix


class SpectralCF(PropagationModel):
    """A node's vector is its embedding followed by each layer's output."""

    @nn.nowrap
    def laplacian(self, pairs: Pairs) -> BCOO:
        return symmetric_laplacian(pairs)

    @nn.compact
    def node_vectors(self, graph: Graph, nodes: Array | None) -> Array:
        return jnp.concatenate(self.propagate(SpectralLayer, graph, nodes), axis=1)


class SpectralLayer(Layer):
    """X' = σ((U Uᵀ + U Λ Uᵀ) X Θ), where U Λ Uᵀ = I - L.

    L is symmetric, so U Uᵀ = I. The operator is then 2I - L, and needs no eigenvectors.
    """

    @nn.compact
    def __call__(self, laplacian: SparseMatrix, embeddings: Array, nodes: Array | None) -> Array:
        theta = self.main_transform("theta", use_bias=False)
        laplacian, own = self.dropout(laplacian, embeddings, nodes)
        return nn.sigmoid(theta(2 * own - laplacian.rows_times(nodes, embeddings)))
