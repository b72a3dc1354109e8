"""Models that pass embeddings along the graph through a stack of layers."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from ngcf_jax.models.configs import PropagationConfig
from ngcf_jax.models.embeddings import select
from ngcf_jax.models.graph import Graph
from ngcf_jax.models.vectors import VectorModel
from ngcf_jax.ops.dropout import scaled_mask
from ngcf_jax.ops.sparse import SparseMatrix

SLOPE = 0.2


class Layer(nn.Module):
    """Maps embeddings [all nodes, in] to the next ones [n, width], for `nodes` [n] or for all."""

    config: PropagationConfig
    width: int

    def main_transform(self, name: str, use_bias: bool = True, **more: object) -> nn.Dense:
        """A transform on the embeddings' main path, which `weight_init` applies to."""

        def init(key: Array, shape: tuple[int, int], dtype: type) -> Array:
            if self.config.weight_init == "identity":
                return self.config.weight_gain * jnp.eye(*shape, dtype=dtype)
            return self.config.weight_gain * nn.initializers.xavier_uniform()(key, shape, dtype)

        return nn.Dense(self.width, use_bias, kernel_init=init, name=name, **more)  # type: ignore[arg-type]

    def dropout(
        self, laplacian: SparseMatrix, embeddings: Array, nodes: Array | None
    ) -> tuple[SparseMatrix, Array]:
        """What is left of the edges, and of the `nodes`' messages to themselves.

        Message dropout drops single messages. Node dropout drops all that a node sends to its
        neighbours. Each layer draws its own.
        """
        own = select(embeddings, nodes)
        if (p1 := self.config.message_dropout) and self.has_rng("dropout"):
            message_key, ids = self.make_rng("dropout"), select(jnp.arange(len(embeddings)), nodes)
            laplacian = laplacian.scaled(lambda *edge: scaled_mask(message_key, p1, *edge))
            own *= scaled_mask(message_key, p1, ids, ids)[:, None]
        if (p2 := self.config.node_dropout) and self.has_rng("dropout"):
            node_key = self.make_rng("dropout")
            laplacian = laplacian.scaled(lambda _, sender: scaled_mask(node_key, p2, sender))
        return laplacian, own


class PropagationModel(VectorModel):
    """A subclass gives `laplacian`, and a `node_vectors` that joins the outputs of `propagate`."""

    def propagate(self, layer_class: type[Layer], graph: Graph, nodes: Array | None) -> list[Array]:
        """The `nodes`' embeddings, then each layer's output. Call it from a compact method."""
        embeddings, sizes = self.id_embeddings(graph), self.config.layer_sizes
        outputs = [select(embeddings, nodes)]
        for depth, width in enumerate(sizes, start=1):
            layer = layer_class(self.config, width, name=f"layer_{depth}")
            if depth < len(sizes):
                embeddings = layer(graph.laplacian, embeddings, None)
                outputs.append(select(embeddings, nodes))
            else:  # Nothing reads the last layer's other rows.
                outputs.append(layer(graph.laplacian, embeddings, nodes))
        return outputs
