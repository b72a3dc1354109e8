"""Each model's settings. They live apart from the models so that flags can be read without JAX."""

import dataclasses
from typing import Literal

from ngcf_jax.errors import InputError
from ngcf_jax.settings import FRACTION, NON_NEGATIVE, POSITIVE, RATE, Settings, setting, up_to

Combination = Literal["sum", "mean", "concat", "attention"]
_LEAVE_OUT = "In training, leave the predicted pair out of both histories."
HOPS = "Times that CMN reads its memory, or items on HOP-Rec's walk."
_LAYER_SIZES = "Width of each propagation or hidden layer, such as 64,64,64."


@dataclasses.dataclass(frozen=True)
class EmbeddingConfig(Settings):
    embedding_size: int = setting(64, "Width of the embeddings: the number of factors.", POSITIVE)
    embedding_std: float = setting(
        0.0, "Standard deviation of the initial embeddings; 0 is Xavier's rule.", NON_NEGATIVE
    )


@dataclasses.dataclass(frozen=True)
class VectorConfig(EmbeddingConfig):
    popularity_weight: float = setting(
        0.0,
        "Score by the cosine plus this times the item's log degree; 0 is the inner product.",
        NON_NEGATIVE,
    )


@dataclasses.dataclass(frozen=True)
class LightGCNConfig(VectorConfig):
    layers: int = setting(3, "Number of propagation layers.", POSITIVE)


@dataclasses.dataclass(frozen=True)
class PropagationConfig(VectorConfig):
    layer_sizes: tuple[int, ...] = setting((64, 64, 64), _LAYER_SIZES, POSITIVE)
    message_dropout: float = setting(0.0, "Share of messages dropped in training.", RATE)
    node_dropout: float = setting(0.0, "Share of nodes silenced in training.", RATE)
    weight_init: Literal["xavier", "identity"] = setting(
        "xavier", "How a propagation layer's main weights start."
    )
    weight_gain: float = setting(1.0, "Those weights start at this times that.", POSITIVE)


@dataclasses.dataclass(frozen=True)
class NGCFConfig(PropagationConfig):
    variant: Literal["paper", "authors", "svdpp", "gcmc", "pinsage"] = setting(
        "paper", "NGCF's layer: that of its equations, of its authors' code, or of another model."
    )
    normalize_layers: bool = setting(
        False, "Scale each layer's output to unit length before joining them."
    )
    aggregation: Literal["concat", "sum"] = setting(
        "concat", "How NGCF joins a node's embedding and its layers' outputs."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        one_width = self.variant == "svdpp" or self.aggregation == "sum"
        if one_width and set(self.layer_sizes) - {self.embedding_size}:
            raise InputError(
                f"With variant svdpp or aggregation sum, each of layer_sizes must be the "
                f"embedding_size, {self.embedding_size}."
            )


@dataclasses.dataclass(frozen=True)
class GCMCConfig(PropagationConfig):
    layer_sizes: tuple[int, ...] = setting((64,), _LAYER_SIZES, POSITIVE)


@dataclasses.dataclass(frozen=True)
class PinSageConfig(PropagationConfig):
    layer_sizes: tuple[int, ...] = setting((64, 64), _LAYER_SIZES, POSITIVE)


@dataclasses.dataclass(frozen=True)
class EALSConfig(EmbeddingConfig):
    missing_weight: float = setting(
        512.0, "c0: the summed weight of a user's entries, if missing.", POSITIVE
    )
    popularity_exponent: float = setting(
        0.4, "α: a missing entry weighs its item's popularity to this power.", FRACTION
    )
    ridge: float = setting(0.01, "λ: the weight of the squared norm of the factors.", POSITIVE)


@dataclasses.dataclass(frozen=True)
class GraphFilterConfig(Settings):
    polynomial: tuple[float, ...] = setting(
        (1.0,), "The filter's coefficients of P, P² and so on. 1 alone is one hop."
    )
    degree_exponent: float = setting(
        0.3,
        "β: how far rare items of a history count more, and popular items score higher.",
        FRACTION,
    )
    rank: int = setting(0, "Eigenvectors in the filter's low-rank term.", NON_NEGATIVE)
    rank_share: float = setting(
        1.0, "A recipe's rank is at most this share of the users, and of the items.", FRACTION
    )
    rank_weight: float = setting(0.2, "α: the weight of the low-rank term.", NON_NEGATIVE)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.polynomial:
            raise InputError("polynomial must give at least one coefficient, such as 1.")


@dataclasses.dataclass(frozen=True)
class GMFConfig(EmbeddingConfig):
    start_at_one: bool = setting(False, "Start the output weights so that they add up the product.")


@dataclasses.dataclass(frozen=True)
class CMNConfig(GMFConfig):
    hops: int = setting(2, HOPS, up_to(16))
    neighbours: int = setting(8, "The most users of an item that CMN attends to.", up_to(256))


@dataclasses.dataclass(frozen=True)
class MLPConfig(EmbeddingConfig):
    layer_sizes: tuple[int, ...] = setting((256, 128, 64), _LAYER_SIZES, POSITIVE)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.layer_sizes:
            raise InputError("layer_sizes must give at least one hidden layer.")


@dataclasses.dataclass(frozen=True)
class FusedConfig(Settings):
    product_share: float = setting(
        0.5,
        "α: the product branch's share of the logit, when starting from pre-trained branches.",
        FRACTION,
    )


@dataclasses.dataclass(frozen=True)
class NeuMFConfig(FusedConfig, GMFConfig, MLPConfig):
    pass


@dataclasses.dataclass(frozen=True)
class HistoryConfig(EmbeddingConfig):
    leave_out: bool = setting(False, _LEAVE_OUT)


@dataclasses.dataclass(frozen=True)
class FISMConfig(HistoryConfig):
    leave_out: bool = setting(True, _LEAVE_OUT)
    history_exponent: float = setting(
        0.5, "α: a history's sum is divided by its length to this power.", FRACTION
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.leave_out:
            raise InputError("FISM is defined with leave_out. Without it, the model is nsvd.")


@dataclasses.dataclass(frozen=True)
class DGMFConfig(HistoryConfig, GMFConfig):
    combination: Combination = setting("sum", "How DGMF joins the ID and history embeddings.")


@dataclasses.dataclass(frozen=True)
class DMLPConfig(HistoryConfig, MLPConfig):
    pass


@dataclasses.dataclass(frozen=True)
class DNMFConfig(FusedConfig, DGMFConfig, DMLPConfig):
    pass


@dataclasses.dataclass(frozen=True)
class CFNetRLConfig(HistoryConfig, GMFConfig):
    representation_sizes: tuple[int, ...] = setting(
        (512, 1024), "CFNet-rl's two linear layers. The wider takes the longer input.", POSITIVE
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.representation_sizes) != 2:
            raise InputError("representation_sizes must give two widths, such as 512,1024.")


@dataclasses.dataclass(frozen=True)
class CFNetMLConfig(DMLPConfig):
    matching_size: int = setting(256, "Width of CFNet-ml's linear layers.", POSITIVE)


@dataclasses.dataclass(frozen=True)
class CFNetConfig(FusedConfig, CFNetRLConfig, CFNetMLConfig):
    pass


@dataclasses.dataclass(frozen=True)
class JNCFConfig(DMLPConfig):
    feature_sizes: tuple[int, ...] = setting(
        (256, 128), "J-NCF's layers between a binary row and its embedding.", POSITIVE
    )
    layer_sizes: tuple[int, ...] = setting((128, 64), _LAYER_SIZES, POSITIVE)
