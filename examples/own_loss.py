"""A loss of your own: a hinge on the gap between a user's item and a sampled one."""

import dataclasses

import jax.numpy as jnp
from flax import struct

import ngcf_jax
from ngcf_jax.settings import POSITIVE, setting
from ngcf_jax.training.configs import ObjectiveConfig
from ngcf_jax.training.objectives import Sampled


@dataclasses.dataclass(frozen=True)
class HingeConfig(ObjectiveConfig):
    margin: float = setting(1.0, "The gap beyond which a pair teaches nothing.", POSITIVE)


@struct.dataclass
class Hinge(Sampled):
    @property
    def shape(self):
        return self.config.batch_size, 1  # Positives, and negatives for each.

    def loss(self, model, params, graph, batch, key):
        scores, _ = model.run("__call__", params, graph, *batch, key=key)
        return jnp.maximum(self.config.margin - (scores[:, 0] - scores[:, 1]), 0).mean()


ngcf_jax.register_objective("hinge", Hinge, HingeConfig)

if __name__ == "__main__":
    settings = {"margin": 0.5, "batch_size": 4096, "learning_rate": 0.02, "max_steps": 60}
    model = ngcf_jax.fit(dataset="demo", model="lightgcn", objective="hinge", **settings)
    print(model.result["test"])
