"""Inner products with user and item biases: b + b_u + b_i + v_u · q_i. They differ in v_u."""

import flax.linen as nn

from ngcf_jax.models.configs import EmbeddingConfig, FISMConfig, HistoryConfig
from ngcf_jax.models.embeddings import Bias, DualEmbedding, HistoryEmbedding, IdEmbedding
from ngcf_jax.models.heads import InnerProduct, Sum
from ngcf_jax.models.towers import Branch, TowerModel


class BiasedMF(TowerModel):
    """v_u = p_u (Rendle et al., RecSys 2020)."""

    @staticmethod
    def branches(config: EmbeddingConfig) -> dict[str, Branch]:
        return _with_biases(IdEmbedding(config), config)


class SVDPlusPlus(TowerModel):
    """v_u = p_u + |R_u|^-1/2 Σ y_j (Koren, KDD 2008)."""

    @staticmethod
    def branches(config: HistoryConfig) -> dict[str, Branch]:
        return _with_biases(DualEmbedding(config, "sum"), config)


class NSVD(TowerModel):
    """v_u = |R_u|^-1/2 Σ y_j (Paterek, KDD Cup 2007)."""

    @staticmethod
    def branches(config: HistoryConfig) -> dict[str, Branch]:
        return _with_biases(HistoryEmbedding(config), config)


class FISM(TowerModel):
    """v_u = |R_u \\ {i}|^-α Σ y_j over R_u \\ {i} (Kabbur et al., KDD 2013)."""

    @staticmethod
    def branches(config: FISMConfig) -> dict[str, Branch]:
        users = HistoryEmbedding(config, config.history_exponent)
        return _with_biases(users, config)


def _with_biases(users: nn.Module, config: EmbeddingConfig) -> dict[str, Branch]:
    return {
        "factors": Branch(users, IdEmbedding(config), InnerProduct()),
        "biases": Branch(Bias(), Bias(), Sum()),
    }
