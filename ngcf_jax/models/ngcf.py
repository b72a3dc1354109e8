"""Neural Graph Collaborative Filtering (Wang et al., SIGIR 2019, arXiv 1905.08108)."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jax.experimental.sparse import BCOO

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.models.configs import NGCFConfig
from ngcf_jax.models.embeddings import select
from ngcf_jax.models.graph import Graph, mean_laplacian, symmetric_laplacian
from ngcf_jax.models.vectors import VectorModel, unit
from ngcf_jax.ops.dropout import drop_elements, scaled_mask
from ngcf_jax.ops.sparse import SparseMatrix

SLOPE = 0.2


class NGCF(VectorModel):
    """A node's vector is its embedding followed by each layer's output (equation 9)."""

    config: NGCFConfig

    @nn.nowrap
    def laplacian(self, pairs: Pairs) -> BCOO:
        authors = self.config.variant == "authors"
        return mean_laplacian(pairs) if authors else symmetric_laplacian(pairs)

    @nn.compact
    def node_vectors(self, graph: Graph, nodes: Array | None) -> Array:
        config, laplacian = self.config, graph.laplacian
        assert laplacian is not None
        layer_class = AuthorsLayer if config.variant == "authors" else PaperLayer
        if config.variant == "authors" and config.node_dropout and self.has_rng("dropout"):
            # Their "node dropout" drops edges, the same ones in every layer.
            key = self.make_rng("dropout")
            laplacian = laplacian.scaled(lambda *edge: scaled_mask(key, config.node_dropout, *edge))

        embeddings = self.id_embeddings(graph)
        outputs = [select(embeddings, nodes)]
        for depth, width in enumerate(config.layer_sizes, start=1):
            layer = layer_class(config, width, name=f"layer_{depth}")
            if depth < len(config.layer_sizes):
                embeddings = layer(laplacian, embeddings, None)
                output = select(embeddings, nodes)
            else:  # Nothing reads the last layer's other rows.
                output = layer(laplacian, embeddings, nodes)
            outputs.append(unit(output) if config.normalize_layers else output)
        return jnp.concatenate(outputs, axis=1)


class _Layer(nn.Module):
    """Maps embeddings [all nodes, in] to the next ones [n, width], for `nodes` [n] or for all."""

    config: NGCFConfig
    width: int

    def transforms(self, use_bias: bool) -> tuple[nn.Dense, nn.Dense]:
        xavier = nn.initializers.xavier_uniform()
        first = xavier if self.config.weight_init == "xavier" else _identity
        return (
            nn.Dense(self.width, use_bias, kernel_init=first, bias_init=_xavier_row, name="w1"),
            nn.Dense(self.width, use_bias, kernel_init=xavier, bias_init=_xavier_row, name="w2"),
        )


class PaperLayer(_Layer):
    """E' = LeakyReLU((L E + E) W1 + (L E ⊙ E) W2): the sum of equation 6's messages.

    Message dropout drops single messages, a node's own included. Node dropout drops all that a
    node sends to its neighbours. Each layer draws its own.
    """

    @nn.compact
    def __call__(self, laplacian: SparseMatrix, embeddings: Array, nodes: Array | None) -> Array:
        own = self_message = select(embeddings, nodes)
        if (p1 := self.config.message_dropout) and self.has_rng("dropout"):
            message_key, ids = self.make_rng("dropout"), select(jnp.arange(len(embeddings)), nodes)
            laplacian = laplacian.scaled(lambda *edge: scaled_mask(message_key, p1, *edge))
            self_message = own * scaled_mask(message_key, p1, ids, ids)[:, None]
        if (p2 := self.config.node_dropout) and self.has_rng("dropout"):
            node_key = self.make_rng("dropout")
            laplacian = laplacian.scaled(lambda _, sender: scaled_mask(node_key, p2, sender))

        w1, w2 = self.transforms(use_bias=False)
        neighbours = laplacian.rows_times(nodes, embeddings)
        return nn.leaky_relu(w1(neighbours + self_message) + w2(neighbours * own), SLOPE)


class AuthorsLayer(_Layer):
    """E' = LeakyReLU(M E W1 + b1) + LeakyReLU((M E ⊙ E) W2 + b2), with M = D^-1 (A + I).

    This is the layer of the authors' code. Its message dropout drops elements of E'.
    """

    @nn.compact
    def __call__(self, laplacian: SparseMatrix, embeddings: Array, nodes: Array | None) -> Array:
        w1, w2 = self.transforms(use_bias=True)
        own, mean = select(embeddings, nodes), laplacian.rows_times(nodes, embeddings)
        output = nn.leaky_relu(w1(mean), SLOPE) + nn.leaky_relu(w2(mean * own), SLOPE)
        if (rate := self.config.message_dropout) and self.has_rng("dropout"):
            ids = select(jnp.arange(len(embeddings)), nodes)
            output = drop_elements(self.make_rng("dropout"), rate, output, ids)
        return output


def _identity(key: Array, shape: tuple[int, int], dtype: type) -> Array:
    return jnp.eye(*shape, dtype=dtype)


def _xavier_row(key: Array, shape: tuple[int], dtype: type) -> Array:
    """The authors draw a bias as a Xavier matrix of one row."""
    return nn.initializers.xavier_uniform()(key, (1, *shape), dtype)[0]
