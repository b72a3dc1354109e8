"""Adds models and objectives from outside the package."""

from ngcf_jax.errors import InputError, unknown
from ngcf_jax.models import table
from ngcf_jax.settings import Settings
from ngcf_jax.training import configs

_BUILT_IN = {*table.MODELS, *configs.OBJECTIVES, *table.FAMILIES}


def register_model(name: str, model: type, config: type[Settings], family: str = "vectors") -> None:
    """Lets `fit` train, and `load` open, a subclass of `models.base.Model` under this name.

    `family` is vectors, towers or solved, and decides its objectives and its recipe's settings.
    """
    _check(name, [family])
    table.MODELS[name] = table.Entry(model, config, family)


def register_objective(
    name: str,
    objective: type,
    config: type[configs.ObjectiveConfig],
    families: tuple[str, ...] = ("vectors", "towers"),
) -> None:
    """Lets `fit(objective=name)` use a subclass of `training.objectives.Objective`."""
    _check(name, list(families))
    configs.OBJECTIVES[name] = configs.ObjectiveEntry(objective, config)
    for family in families:
        table.FAMILIES[family] = tuple(dict.fromkeys((*table.FAMILIES[family], name)))


def _check(name: str, families: list[str]) -> None:
    if name in _BUILT_IN or not name.isidentifier():
        raise InputError(f"{name!r} must be a new name, of letters, digits and underscores.")
    for family in set(families) - table.FAMILIES.keys():
        raise unknown("family", family, table.FAMILIES)
