"""The values that `experiments.tune` tries for each setting."""

from collections.abc import Callable, Mapping
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

Space = Callable[[Any], BaseDistribution]  # From the recipe's value.


def _around(factor: float, if_zero: float = 1.0) -> Space:
    return lambda value: FloatDistribution(
        (value or if_zero) / factor, (value or if_zero) * factor, log=True
    )


def _between(low: float, high: float) -> Space:
    return lambda _: FloatDistribution(low, high)


def _one_of(*choices: Any) -> Space:
    return lambda _: CategoricalDistribution(choices)


SPACES: dict[str, Space] = {
    "learning_rate": _around(3),
    "weight_rate_ratio": _around(3, 0.1),
    "weight_decay": lambda value: FloatDistribution(0, min(max(2 * value, 0.02), 0.9)),
    "averaging": _between(0, 0.5),
    "l2": _around(10, 1e-7),
    "temperature": _around(1.6),
    "negative_weight": _between(0.8, 1.3),
    "negative_exponent": _between(0, 1),
    "user_exponent": _between(0, 1),
    "layers": lambda _: IntDistribution(1, 4),
    "message_dropout": _between(0, 0.3),
    "polynomial": _one_of("1", "1,-0.5", "1,-0.8", "1,-0.95", "1,-1.5,0.8", "1,-1.9,1"),
    "degree_exponent": _between(0.1, 0.6),
    "rank": _one_of(0, 256, 512),
    "rank_weight": _around(4, 0.2),
    "missing_weight": _around(8),
    "popularity_exponent": _between(0, 0.8),
    "ridge": _around(10),
}


def distributions(settings: Mapping[str, Any]) -> dict[str, BaseDistribution]:
    """For those of a stage's settings that have a space."""
    return {name: SPACES[name](value) for name, value in settings.items() if name in SPACES}


def within(settings: Mapping[str, Any], space: Mapping[str, BaseDistribution]) -> dict[str, Any]:
    """The settings that lie in `space`, in its own spelling."""
    found: dict[str, Any] = {}
    for name, distribution in space.items():
        value = settings[name]
        value = ",".join(f"{part:g}" for part in value) if isinstance(value, tuple) else value
        if isinstance(distribution, CategoricalDistribution):
            found |= {name: value} if value in distribution.choices else {}
        elif distribution.low <= value <= distribution.high:  # type: ignore[attr-defined]
            found[name] = value
    return found
