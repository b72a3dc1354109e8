"""J-NCF (Chen et al., TOIS 2019) as the DNCF paper runs it: on binary rows, with BCE."""

from ngcf_jax.models.configs import JNCFConfig
from ngcf_jax.models.embeddings import RowNetwork
from ngcf_jax.models.heads import Perceptron
from ngcf_jax.models.towers import Branch, TowerModel


class JNCF(TowerModel):
    """A ReLU tower on the row and one on the column, then a ReLU tower on both outputs."""

    @staticmethod
    def branches(config: JNCFConfig) -> dict[str, Branch]:
        sizes = (*config.feature_sizes, config.embedding_size)
        users, items = (RowNetwork(config, sizes, relu_first=True) for _ in range(2))
        return {"jncf": Branch(users, items, Perceptron(config.layer_sizes))}
