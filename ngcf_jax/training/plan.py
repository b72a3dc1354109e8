"""Resolves a recipe and the user's settings into the stages of a run. Nothing here imports JAX."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ngcf_jax.errors import InputError, unknown
from ngcf_jax.models import table
from ngcf_jax.settings import Settings
from ngcf_jax.training.configs import (
    OBJECTIVES,
    OptimizerConfig,
    RunConfig,
    StageConfig,
    setting_names,
)
from ngcf_jax.training.recipe import PRETRAINED, Recipe

_LIMITS = ("max_steps", "max_epochs")


@dataclasses.dataclass(frozen=True)
class Stage:
    """The training of one model."""

    name: str
    model: Settings
    objective: Settings
    config: StageConfig
    optimizer: OptimizerConfig | None = None  # A solved model has none.

    def settings(self) -> dict[str, Any]:
        groups = filter(None, (self.model, self.config, self.objective, self.optimizer))
        return {name: value for group in groups for name, value in vars(group).items()}


@dataclasses.dataclass(frozen=True)
class Plan:
    """The pre-training stages, if any, then the model's own."""

    recipe: str
    run: RunConfig
    stages: tuple[Stage, ...]

    def settings(self) -> dict[str, Any]:
        *earlier, last = self.stages
        own = {"model": last.name, "recipe": self.recipe} | vars(self.run) | last.settings()
        return own | {"pretrain_settings": {stage.name: stage.settings() for stage in earlier}}

    def identity(self) -> dict[str, Any]:
        """The settings that a resumed run must keep: all but the step limits."""
        *earlier, last = self.stages
        values = {"model": last.name} | vars(self.run) | last.settings()
        for stage in earlier:
            values |= {f"{stage.name}'s {name}": value for name, value in stage.settings().items()}
        return {name: value for name, value in values.items() if not name.endswith(_LIMITS)}


def resolve(
    model: str,
    recipe: str = "fast",
    dataset: str | None = None,
    settings: Mapping[str, Any] = {},
    pretrain_settings: Mapping[str, Any] = {},
) -> Plan:
    """`settings` override the recipe in every stage that they apply to.

    `pretrain_settings` override both, in the pre-training stages.
    """
    source = Recipe.read(recipe)
    of_run = {name: value for name, value in settings.items() if name in RunConfig.names()}
    of_stages = {name: value for name, value in settings.items() if name not in of_run}
    last = _stage(source, model, dataset, {}, of_stages)
    facts = (model, table.entry(model).family, last.config.objective, dataset)
    run = _pick(RunConfig, source.settings(*facts) | of_run)

    if len({model, *last.config.pretrain}) <= len(last.config.pretrain):
        raise InputError("pretrain must name other models, each once.")
    if pretrain_settings and not last.config.pretrain:
        raise InputError("pretrain_settings has no effect, because pretrain names no model.")
    # The weights must fit, so the models agree on all but how they start.
    shape = {name: value for name, value in vars(last.model).items() if name != "embedding_std"}
    if fixed := pretrain_settings.keys() & {"pretrain", *shape, *RunConfig.names()}:
        raise InputError(f"{min(fixed)} is set for the whole run, not in pretrain_settings.")
    earlier = [
        _stage(source, name, dataset, of_stages | shape | {"pretrain": ()}, dict(pretrain_settings))
        for name in last.config.pretrain
    ]
    return Plan(recipe, run, (*earlier, last))


def _stage(
    recipe: Recipe, model: str, dataset: str | None, inherited: dict[str, Any], own: dict[str, Any]
) -> Stage:
    """`inherited` settings are used where they apply. Its `own` must all apply."""
    _, model_config, family = table.entry(model)
    fitting, overrides = table.FAMILIES[family], inherited | own
    objective = (recipe.settings(model, family, dataset) | overrides).get("objective", fitting[0])
    if objective not in fitting:
        raise InputError(
            f"The objective of {model} must be {' or '.join(fitting)}, not {objective!r}."
        )
    groups: list[type[Settings]] = [model_config, OBJECTIVES[objective], StageConfig]
    groups += [] if family == "solved" else [OptimizerConfig]
    applicable = [name for group in groups for name in group.names()]
    for name in own:
        if name not in setting_names():
            raise unknown("setting", name, [*applicable, *RunConfig.names()])
        if name not in applicable:
            raise unknown(f"setting for {model} with the {objective} objective:", name, applicable)
    facts = (model, family, objective, dataset)
    start = PRETRAINED if (recipe.settings(*facts) | overrides).get("pretrain") else None
    values = recipe.settings(*facts, start) | {"objective": objective}
    for layer in (inherited, own):
        if any(str(layer.get(name, 0)) != "0" for name in _LIMITS):
            values |= dict.fromkeys(_LIMITS, 0)  # A limit replaces earlier ones, in either unit.
        values |= layer
    return Stage(model, *(_pick(group, values) for group in groups))


def _pick(group: type[Settings], values: Mapping[str, Any]) -> Any:
    return group(**{name: values[name] for name in group.names() if name in values})
