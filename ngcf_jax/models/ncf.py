"""Neural Collaborative Filtering (He et al., WWW 2017): DNCF's models with ID embeddings alone."""

import flax.linen as nn

from ngcf_jax.models.base import Params
from ngcf_jax.models.configs import GMFConfig, MLPConfig, NeuMFConfig
from ngcf_jax.models.embeddings import IdEmbedding, mf_tables
from ngcf_jax.models.heads import Perceptron, WeightedProduct
from ngcf_jax.models.towers import Branch, FusedModel, TowerModel


class GMF(TowerModel):
    """h · (p_u ⊙ q_i) + b."""

    @staticmethod
    def branches(config: GMFConfig) -> dict[str, Branch]:
        return {"gmf": _gmf(config)}


class MLP(TowerModel):
    """A ReLU tower on [p_u, q_i]."""

    @staticmethod
    def branches(config: MLPConfig) -> dict[str, Branch]:
        return {"mlp": _mlp(config)}


class NeuMF(FusedModel):
    """GMF and MLP, each with its own tables, under one output unit."""

    @staticmethod
    def branches(config: NeuMFConfig) -> dict[str, Branch]:
        return {"gmf": _gmf(config), "mlp": _mlp(config)}

    @nn.nowrap
    def start_from(self, params: Params, pretrained: dict[str, Params]) -> Params:
        """From its trained branches or, as in the NGCF paper, with MF's embeddings in both."""
        n_users = len(params["branch_gmf"]["users"]["embeddings"])
        if tables := mf_tables(pretrained, n_users):
            return params | {name: params[name] | tables for name in ("branch_gmf", "branch_mlp")}
        return super().start_from(params, pretrained)


def _gmf(config: GMFConfig) -> Branch:
    return Branch(IdEmbedding(config), IdEmbedding(config), WeightedProduct(config.start_at_one))


def _mlp(config: MLPConfig) -> Branch:
    return Branch(IdEmbedding(config), IdEmbedding(config), Perceptron(config.layer_sizes))
