"""The settings of training. Nothing here imports JAX."""

import dataclasses
import math
from typing import Literal, NamedTuple, Self

from ngcf_jax.errors import InputError
from ngcf_jax.models.configs import HOPS
from ngcf_jax.models.table import MODELS
from ngcf_jax.settings import FRACTION, NON_NEGATIVE, POSITIVE, RATE, Settings, setting, up_to

_BATCH_SIZE = "Positives (bpr), labelled pairs (bce) or users (softmax) in a step."
_LARGEST_FITTED_BATCH = 1 << 18  # About 2 GB of a tower's activations.
_L2 = "Weight of the L2 penalty."
_GROUP_SIZE = "Users who share one set of negatives."
_NEGATIVES = "Sampled items for each positive (bce) or user (softmax, bpr)."
_TEMPERATURE = "The loss divides scores by this. With softmax, auto follows the density."


@dataclasses.dataclass(frozen=True)
class ObjectiveConfig(Settings):
    batch_size: int = setting(1024, _BATCH_SIZE, up_to(10**7))
    user_exponent: float = setting(
        1.0,
        "Users are drawn by degree to this power: 0 is uniform over users, 1 over pairs.",
        FRACTION,
    )
    epoch_steps: tuple[int, ...] = setting(
        (), "The fewest and most steps in an epoch: a recipe's batch_size yields to them.", POSITIVE
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.epoch_steps) not in (0, 2) or list(self.epoch_steps) != sorted(
            self.epoch_steps
        ):
            raise InputError("epoch_steps must give the fewest and the most, such as 24,200.")

    def epoch_size(self, users: int, pairs: int) -> int:
        """In the unit of `batch_size`."""
        return pairs

    def fitted_to(self, users: int, items: int, pairs: int) -> Self:
        """With the settings that follow the data's size."""
        if not self.epoch_steps:
            return self
        largest, smallest = (-(-self.epoch_size(users, pairs) // n) for n in self.epoch_steps)
        batch_size = min(max(self.batch_size, min(smallest, _LARGEST_FITTED_BATCH)), largest)
        return dataclasses.replace(self, batch_size=batch_size)


@dataclasses.dataclass(frozen=True)
class BCEConfig(ObjectiveConfig):
    negatives: int = setting(4, _NEGATIVES, up_to(10**5))
    l2: float = setting(1e-6, _L2, NON_NEGATIVE)

    def epoch_size(self, users: int, pairs: int) -> int:
        return pairs * (1 + self.negatives)


@dataclasses.dataclass(frozen=True)
class BPRConfig(ObjectiveConfig):
    l2: float = setting(1e-5, _L2, NON_NEGATIVE)
    l2_on: Literal["parameters", "batch"] = setting(
        "parameters", "Penalise all parameters, or the batch's final vectors."
    )
    temperature: float = setting(1.0, _TEMPERATURE, POSITIVE)


@dataclasses.dataclass(frozen=True)
class VectorBPRConfig(BPRConfig):
    negatives: int = setting(1, _NEGATIVES, up_to(10**5))
    positives: int = setting(1, "A user's items that meet the same negatives, in bpr.", up_to(1024))
    group_size: int = setting(64, _GROUP_SIZE, POSITIVE)

    @property
    def kind(self) -> str | None:
        shared = self.negatives > 1 or self.positives > 1
        return "ngcf_jax.training.shared_bpr:SharedBPR" if shared else None


@dataclasses.dataclass(frozen=True)
class WalkBPRConfig(VectorBPRConfig):
    hops: int = setting(3, HOPS, up_to(16))
    kind = "ngcf_jax.training.walk_bpr:WalkBPR"


@dataclasses.dataclass(frozen=True)
class SoftmaxConfig(ObjectiveConfig):
    negatives: int = setting(1024, _NEGATIVES, up_to(10**5))
    group_size: int = setting(1024, _GROUP_SIZE, POSITIVE)
    negative_exponent: float | None = setting(
        0.0, "Negatives are drawn by popularity to this power; auto follows the density.", FRACTION
    )
    temperature: float | None = setting(0.12, _TEMPERATURE, POSITIVE)
    negative_weight: float = setting(1.0, "Weight of the negatives' term, as in BSL.", POSITIVE)

    def epoch_size(self, users: int, pairs: int) -> int:
        return users

    def fitted_to(self, users: int, items: int, pairs: int) -> Self:
        """The logits' range, 1 / τ, is the log-odds against a pair. Dense data needs softer logits,
        and leans more on popularity.
        """
        natural = 1 / min(max(math.log(users * items / pairs), 2), 8)
        auto = {"temperature": natural, "negative_exponent": max(1.05 - 2.8 * natural, 0.2)}
        chosen = {name: round(value, 3) for name, value in auto.items() if vars(self)[name] is None}
        return dataclasses.replace(super().fitted_to(users, items, pairs), **chosen)  # type: ignore[arg-type]


class ObjectiveEntry(NamedTuple):
    kind: str | type  # A class, or `package.file:Class` to import when training starts.
    config: type[Settings]


OBJECTIVES = {
    "bpr": ObjectiveEntry("ngcf_jax.training.objectives:BPR", BPRConfig),
    "bce": ObjectiveEntry("ngcf_jax.training.objectives:BCE", BCEConfig),
    "softmax": ObjectiveEntry("ngcf_jax.training.objectives:Softmax", SoftmaxConfig),
    "solve": ObjectiveEntry("", Settings),
}
# A family's own form of an objective. Its config's `kind`, if any, is the class to use.
_FORMS: dict[tuple[str, str], type[Settings]] = {
    ("vectors", "bpr"): VectorBPRConfig,
    ("walks", "bpr"): WalkBPRConfig,
}


def objective_config(family: str, objective: str) -> type[Settings]:
    return _FORMS.get((family, objective), OBJECTIVES[objective].config)


@dataclasses.dataclass(frozen=True)
class OptimizerConfig(Settings):
    optimizer: Literal["adam", "sgd"] = setting("adam", "The update rule.")
    learning_rate: float = setting(1e-3, "The learning rate for embeddings.", POSITIVE)
    beta2: float = setting(0.999, "Adam's memory of squared gradients. Short runs like 0.9.", RATE)
    weight_rate_ratio: float = setting(
        1.0, "The other weights' learning rate, as a multiple of the embeddings'.", NON_NEGATIVE
    )
    weight_decay: float = setting(0.0, "Embeddings shrink by about this share in an epoch.", RATE)
    averaging: float = setting(
        0.0, "Use the weights' running mean over about this share of the steps so far.", RATE
    )
    half_life: int = setting(
        0, "Steps in which the learning rate halves; 0 keeps it constant.", NON_NEGATIVE
    )
    precision: Literal["float32", "bfloat16"] = setting(
        "float32", "Of the operands of training's products. Parameters and ranking stay float32."
    )


@dataclasses.dataclass(frozen=True)
class StageConfig(Settings):
    objective: str = setting("bpr", "The training loss: softmax, bpr or bce.")
    pretrain: tuple[str, ...] = setting((), "Models to train first and start from, such as mf.")
    max_steps: int = setting(
        0, "The most steps in a stage; 0 leaves it to max_epochs.", NON_NEGATIVE
    )
    max_epochs: int = setting(
        400, "The most epochs in a stage; 0 leaves it to max_steps.", NON_NEGATIVE
    )
    validate_every: int = setting(
        0,
        "Steps between validations; 0 chooses by their cost, and at most one an epoch.",
        NON_NEGATIVE,
    )
    patience: int = setting(5, "Stop after this many validations without a gain.", POSITIVE)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.max_steps and not self.max_epochs:
            raise InputError("max_steps or max_epochs must be above 0.")


@dataclasses.dataclass(frozen=True)
class RunConfig(Settings):
    """The settings that all stages share."""

    seed: int = setting(0, "Seeds the split, the weights, the batches and dropout.", NON_NEGATIVE)
    refit: bool = setting(True, "Train again on all of train, for the steps that were chosen.")
    validation_share: float = setting(0.1, "Share of train held out under full ranking.", RATE)
    validation_users: int = setting(6144, "The most users that validation scores.", POSITIVE)
    protocol: Literal["auto", "full", "sampled"] = setting(
        "auto", "Rank against all items or 99 negatives; auto samples if the data has negatives."
    )
    ks: tuple[int, ...] = setting(
        (),
        "List lengths to report. The default is 5,10,20, or 1 to 10 when sampled.",
        up_to(1000),
    )
    select_on: str = setting(
        "", "The validation metric that chooses the step: recall@20, or ndcg@10 when sampled."
    )
    test_pretrained: bool = setting(False, "Also report the pre-trained models' test metrics.")
    sparse: Literal["auto", "bcoo", "bcsr", "csr", "coo", "gather"] = setting(
        "auto", "Form of the sparse product; on an accelerator, auto times them."
    )

    def settled(self, protocol: Literal["full", "sampled"]) -> Self:
        """With the protocol's own list lengths and selection metric where none were given."""
        default_ks, default_metric, choices = _PROTOCOLS[protocol]
        metric = self.select_on or default_metric
        name, _, k = metric.partition("@")
        if name not in choices or k not in map(str, range(1, 1001)):
            raise InputError(
                f"With {protocol} ranking, select_on must be one of {', '.join(choices)}, then @ "
                f"and a list length up to 1000, as in {default_metric}, not {metric!r}."
            )
        if protocol == "sampled" and self.validation_share != RunConfig.validation_share:
            raise InputError("Sampled ranking holds out one item a user: drop validation_share.")
        ks = tuple(sorted({*(self.ks or default_ks), int(k)}))
        return dataclasses.replace(self, protocol=protocol, ks=ks, select_on=metric)


_PROTOCOLS = {
    "full": ((5, 10, 20), "recall@20", ("recall", "ndcg", "precision", "hr", "map", "mrr")),
    "sampled": (tuple(range(1, 11)), "ndcg@10", ("hr", "ndcg", "mrr")),
}


def setting_groups() -> list[type[Settings]]:
    objectives = [entry.config for entry in OBJECTIVES.values()]
    models = [entry.config for entry in MODELS.values()]
    return [RunConfig, StageConfig, OptimizerConfig, *objectives, *_FORMS.values(), *models]


def setting_names() -> set[str]:
    return {name for group in setting_groups() for name in group.names()}
