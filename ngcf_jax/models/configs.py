"""Each model's settings. They live apart from the models so that flags can be read without JAX."""

import dataclasses
from typing import Literal

from ngcf_jax.settings import NON_NEGATIVE, POSITIVE, RATE, Settings, setting


@dataclasses.dataclass(frozen=True)
class EmbeddingConfig(Settings):
    embedding_size: int = setting(64, "Width of the ID embeddings.", POSITIVE)
    embedding_std: float = setting(
        0.0, "Standard deviation of the initial embeddings; 0 is Xavier's rule.", NON_NEGATIVE
    )


@dataclasses.dataclass(frozen=True)
class LightGCNConfig(EmbeddingConfig):
    layers: int = setting(3, "Number of propagation layers.", POSITIVE)


@dataclasses.dataclass(frozen=True)
class NGCFConfig(EmbeddingConfig):
    layer_sizes: tuple[int, ...] = setting(
        (64, 64, 64), "Width of each propagation layer, such as 64,64,64.", POSITIVE
    )
    variant: Literal["paper", "authors"] = setting(
        "paper", "The layer of the paper's equations, or that of the authors' code."
    )
    normalize_layers: bool = setting(
        False, "Scale each layer's output to unit length before concatenating."
    )
    message_dropout: float = setting(0.0, "Share of messages dropped in training.", RATE)
    node_dropout: float = setting(0.0, "Share of nodes silenced in training.", RATE)
    weight_init: Literal["xavier", "identity"] = setting("xavier", "How W1 starts.")
