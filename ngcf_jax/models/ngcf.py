"""Neural Graph Collaborative Filtering (Wang et al., SIGIR 2019, arXiv 1905.08108)."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jax.experimental.sparse import BCOO

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.models.configs import NGCFConfig
from ngcf_jax.models.embeddings import dense, select
from ngcf_jax.models.gcmc import GCMCLayer
from ngcf_jax.models.graph import Graph, looped_mean_laplacian, mean_laplacian, symmetric_laplacian
from ngcf_jax.models.pinsage import PinSageLayer
from ngcf_jax.models.propagation import SLOPE, Layer, PropagationModel
from ngcf_jax.models.vectors import unit
from ngcf_jax.ops.dropout import drop_elements, scaled_mask
from ngcf_jax.ops.sparse import SparseMatrix


class NGCF(PropagationModel):
    """A node's vector is its embedding followed by each layer's output (equation 9)."""

    config: NGCFConfig

    @nn.nowrap
    def laplacian(self, pairs: Pairs) -> BCOO:
        _, laplacian_of = _VARIANTS[self.config.variant]
        return laplacian_of(pairs)

    @nn.compact
    def node_vectors(self, graph: Graph, nodes: Array | None) -> Array:
        config = self.config
        if config.variant == "authors" and config.node_dropout and self.has_rng("dropout"):
            # Their "node dropout" drops edges, the same ones in every layer.
            assert graph.laplacian is not None
            key, rate = self.make_rng("dropout"), config.node_dropout
            laplacian = graph.laplacian.scaled(lambda *edge: scaled_mask(key, rate, *edge))
            graph = Graph(graph.history, laplacian)

        layer_class, _ = _VARIANTS[config.variant]
        embeddings, *outputs = self.propagate(layer_class, graph, nodes)
        if config.normalize_layers:
            outputs = list(map(unit, outputs))
        if config.aggregation == "sum":
            return sum(outputs, embeddings)
        return jnp.concatenate([embeddings, *outputs], axis=1)


class PaperLayer(Layer):
    """E' = LeakyReLU((L E + E) W1 + (L E ⊙ E) W2): the sum of equation 6's messages."""

    @nn.compact
    def __call__(self, laplacian: SparseMatrix, embeddings: Array, nodes: Array | None) -> Array:
        w1, w2 = self.main_transform("w1", use_bias=False), dense(self.width, "w2", use_bias=False)
        laplacian, self_message = self.dropout(laplacian, embeddings, nodes)
        own, neighbours = select(embeddings, nodes), laplacian.rows_times(nodes, embeddings)
        return nn.leaky_relu(w1(neighbours + self_message) + w2(neighbours * own), SLOPE)


class AuthorsLayer(Layer):
    """E' = LeakyReLU(M E W1 + b1) + LeakyReLU((M E ⊙ E) W2 + b2), with M = D^-1 (A + I).

    This is the layer of the authors' code. Its message dropout drops elements of E'.
    """

    @nn.compact
    def __call__(self, laplacian: SparseMatrix, embeddings: Array, nodes: Array | None) -> Array:
        w1 = self.main_transform("w1", bias_init=_xavier_row)
        w2 = nn.Dense(self.width, kernel_init=_xavier, bias_init=_xavier_row, name="w2")
        own, mean = select(embeddings, nodes), laplacian.rows_times(nodes, embeddings)
        output = nn.leaky_relu(w1(mean), SLOPE) + nn.leaky_relu(w2(mean * own), SLOPE)
        if (rate := self.config.message_dropout) and self.has_rng("dropout"):
            ids = select(jnp.arange(len(embeddings)), nodes)
            output = drop_elements(self.make_rng("dropout"), rate, output, ids)
        return output


class SVDLayer(Layer):
    """E' = L E, with no weights. One such layer, added to E, is NGCF-SVD (equation 12)."""

    def __call__(self, laplacian: SparseMatrix, embeddings: Array, nodes: Array | None) -> Array:
        laplacian, _ = self.dropout(laplacian, embeddings, nodes)
        return laplacian.rows_times(nodes, embeddings)


_VARIANTS = {
    "paper": (PaperLayer, symmetric_laplacian),
    "authors": (AuthorsLayer, looped_mean_laplacian),
    "svdpp": (SVDLayer, symmetric_laplacian),
    "gcmc": (GCMCLayer, mean_laplacian),
    "pinsage": (PinSageLayer, mean_laplacian),
}

_xavier = nn.initializers.xavier_uniform()


def _xavier_row(key: Array, shape: tuple[int], dtype: type) -> Array:
    """The authors draw a bias as a Xavier matrix of one row."""
    return _xavier(key, (1, *shape), dtype)[0]
