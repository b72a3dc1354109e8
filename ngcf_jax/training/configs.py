"""The settings of training. Nothing here imports JAX."""

import dataclasses
from typing import Literal

from ngcf_jax.errors import InputError
from ngcf_jax.models.table import MODELS
from ngcf_jax.settings import NON_NEGATIVE, POSITIVE, RATE, Range, Settings, setting

_EXPONENT = Range("from 0 to 1", lambda value: 0 <= value <= 1)


@dataclasses.dataclass(frozen=True)
class ObjectiveConfig(Settings):
    batch_size: int = setting(1024, "Triples (bpr) or users (softmax) in a step.", POSITIVE)
    user_exponent: float = setting(
        1.0,
        "Users are drawn by degree to this power: 0 is uniform over users, 1 over pairs.",
        _EXPONENT,
    )


@dataclasses.dataclass(frozen=True)
class BPRConfig(ObjectiveConfig):
    l2: float = setting(1e-5, "Weight of the L2 penalty.", NON_NEGATIVE)
    l2_on: Literal["parameters", "batch"] = setting(
        "parameters", "Penalise all parameters, or the batch's final vectors."
    )


@dataclasses.dataclass(frozen=True)
class SoftmaxConfig(ObjectiveConfig):
    negatives: int = setting(1024, "Sampled items that each user is set against.", POSITIVE)
    group_size: int = setting(1024, "Users who share one set of negatives.", POSITIVE)
    negative_exponent: float = setting(
        0.0, "Negatives are drawn by popularity to this power.", _EXPONENT
    )
    temperature: float = setting(0.12, "Cosines are divided by this.", POSITIVE)


OBJECTIVES: dict[str, type[ObjectiveConfig]] = {"bpr": BPRConfig, "softmax": SoftmaxConfig}


@dataclasses.dataclass(frozen=True)
class OptimizerConfig(Settings):
    learning_rate: float = setting(1e-3, "Adam's learning rate for embeddings.", POSITIVE)
    weight_rate_ratio: float = setting(
        1.0, "The other weights' learning rate, as a multiple of the embeddings'.", NON_NEGATIVE
    )
    weight_decay: float = setting(0.0, "Decoupled weight decay of the embeddings.", NON_NEGATIVE)
    averaging: float = setting(
        0.0, "Use the weights' running mean over about this share of the steps so far.", RATE
    )
    half_life: int = setting(
        0, "Steps in which the learning rate halves; 0 keeps it constant.", NON_NEGATIVE
    )


@dataclasses.dataclass(frozen=True)
class StageConfig(Settings):
    objective: Literal["bpr", "softmax"] = setting("bpr", "The training loss.")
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
    validation_share: float = setting(0.1, "Share of train held out for validation.", RATE)
    validation_users: int = setting(6144, "The most users that validation scores.", POSITIVE)
    ks: tuple[int, ...] = setting(
        (5, 10, 20), "List lengths to report.", Range("from 1 to 1000", lambda k: 1 <= k <= 1000)
    )
    select_on: str = setting("recall@20", "The validation metric that chooses the step.")
    sparse: Literal["auto", "bcoo", "bcsr"] = setting(
        "auto", "Form of the sparse product; auto picks by backend."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        name, _, k = self.select_on.partition("@")
        choices = ("recall", "ndcg", "precision", "hr", "map", "mrr")
        if name not in choices or k not in map(str, range(1, 1001)):
            raise InputError(
                f"select_on must be one of {', '.join(choices)}, then @ and a list length up to "
                f"1000, as in recall@20, not {self.select_on!r}."
            )
        object.__setattr__(self, "ks", tuple(sorted({*self.ks, int(k)})))


def setting_groups() -> list[type[Settings]]:
    models = [entry.config for entry in MODELS.values()]
    return [RunConfig, StageConfig, OptimizerConfig, *OBJECTIVES.values(), *models]


def setting_names() -> set[str]:
    return {name for group in setting_groups() for name in group.names()}
