"""Dual-embedding based Neural Collaborative Filtering (He, Zhao and Ding, arXiv 2102.02549).

The equations were rebuilt from the paper's prose: docs/models.md lists them.
"""

from ngcf_jax.models.configs import DGMFConfig, DMLPConfig, DNMFConfig
from ngcf_jax.models.embeddings import DualEmbedding
from ngcf_jax.models.heads import Perceptron, WeightedProduct
from ngcf_jax.models.towers import Branch, FusedModel, TowerModel


class DGMF(TowerModel):
    """h · (g(p_u, m_u) ⊙ g(q_i, n_i)) + b."""

    @staticmethod
    def branches(config: DGMFConfig) -> dict[str, Branch]:
        return {"dgmf": _dgmf(config)}


class DMLP(TowerModel):
    """A ReLU tower on [p_u, m_u, q_i, n_i]."""

    @staticmethod
    def branches(config: DMLPConfig) -> dict[str, Branch]:
        return {"dmlp": _dmlp(config)}


class DNMF(FusedModel):
    """DGMF and DMLP, each with its own tables, under one output unit."""

    @staticmethod
    def branches(config: DNMFConfig) -> dict[str, Branch]:
        return {"dgmf": _dgmf(config), "dmlp": _dmlp(config)}


def _dgmf(config: DGMFConfig) -> Branch:
    users, items = (DualEmbedding(config, config.combination) for _ in range(2))
    return Branch(users, items, WeightedProduct(config.start_at_one))


def _dmlp(config: DMLPConfig) -> Branch:
    users, items = (DualEmbedding(config, "concat") for _ in range(2))
    return Branch(users, items, Perceptron(config.layer_sizes))
