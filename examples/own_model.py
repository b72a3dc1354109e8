"""A model of your own: LightGCN with a learned weight for each layer."""

import dataclasses

import flax.linen as nn
import jax.numpy as jnp

import ngcf_jax
from ngcf_jax.models.configs import VectorConfig
from ngcf_jax.models.embeddings import select
from ngcf_jax.models.graph import symmetric_laplacian
from ngcf_jax.models.vectors import VectorModel
from ngcf_jax.settings import POSITIVE, setting


@dataclasses.dataclass(frozen=True)
class WeightedHopsConfig(VectorConfig):
    hops: int = setting(2, "Number of propagation layers.", POSITIVE)


class WeightedHops(VectorModel):
    @nn.nowrap
    def laplacian(self, pairs):
        return symmetric_laplacian(pairs)

    @nn.compact
    def node_vectors(self, graph, nodes):
        layers = [self.id_embeddings(graph)]
        for _ in range(self.config.hops):
            layers.append(graph.laplacian @ layers[-1])
        weights = nn.softmax(self.param("weights", nn.initializers.zeros, (len(layers),)))
        return select(jnp.tensordot(weights, jnp.stack(layers), 1), nodes)


ngcf_jax.register_model("weighted_hops", WeightedHops, WeightedHopsConfig, family="vectors")

if __name__ == "__main__":
    model = ngcf_jax.fit(dataset="demo", model="weighted_hops", hops=3, max_steps=30)
    print(model.recommend(history=["1", "21", "41"], k=5))
