"""CFNet (Deng et al., "DeepCF", AAAI 2019): networks on the binary row and column."""

import flax.linen as nn
from jax import Array

from ngcf_jax.models.configs import CFNetConfig, CFNetMLConfig, CFNetRLConfig
from ngcf_jax.models.embeddings import RowNetwork, Side
from ngcf_jax.models.heads import Perceptron, WeightedProduct
from ngcf_jax.models.towers import Branch, FusedModel, TowerModel


class CFNetRL(TowerModel):
    """Representation learning: a linear and a ReLU layer on each side, then their product."""

    @staticmethod
    def branches(config: CFNetRLConfig) -> dict[str, Branch]:
        return {"rl": _representation(config)}


class CFNetML(TowerModel):
    """Matching-function learning: a linear layer on each side, then a ReLU tower on both."""

    @staticmethod
    def branches(config: CFNetMLConfig) -> dict[str, Branch]:
        return {"ml": _matching(config)}


class CFNet(FusedModel):
    """Both, under one output unit."""

    @staticmethod
    def branches(config: CFNetConfig) -> dict[str, Branch]:
        return {"rl": _representation(config), "ml": _matching(config)}


class _Representation(nn.Module):
    config: CFNetRLConfig

    @nn.compact
    def __call__(self, side: Side) -> Array:
        count, input_length = side.trained or side.history.shape[0], side.history.shape[1]
        linear = (max if input_length > count else min)(self.config.representation_sizes)
        return RowNetwork(self.config, (linear, self.config.embedding_size), name="network")(side)


def _representation(config: CFNetRLConfig) -> Branch:
    head = WeightedProduct(config.start_at_one)
    return Branch(_Representation(config), _Representation(config), head)


def _matching(config: CFNetMLConfig) -> Branch:
    users, items = (RowNetwork(config, (config.matching_size,)) for _ in range(2))
    return Branch(users, items, Perceptron(config.layer_sizes))
