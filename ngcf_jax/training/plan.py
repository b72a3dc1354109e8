"""Resolves a recipe and the user's settings into the stages of a run. Nothing here imports JAX."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from ngcf_jax.data.configs import DataConfig
from ngcf_jax.errors import InputError, unknown
from ngcf_jax.models import table
from ngcf_jax.ops.configs import DeviceConfig
from ngcf_jax.settings import Settings
from ngcf_jax.training.configs import (
    ObjectiveConfig,
    OptimizerConfig,
    RunConfig,
    StageConfig,
    objective_config,
    setting_names,
)
from ngcf_jax.training.recipe import PRETRAINED, Recipe

if TYPE_CHECKING:
    from ngcf_jax.data.pairs import Pairs

_LIMITS = ("max_steps", "max_epochs")
_OWN = ("embedding_std", "popularity_weight")  # A model's settings that shape no weight.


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
    data: DataConfig

    def fitted_to(self, pairs: "Pairs") -> Self:
        """With the settings that follow the size of the training pairs."""
        users, items = pairs.shape
        stages = tuple(
            dataclasses.replace(each, objective=each.objective.fitted_to(users, items, pairs.nnz))
            if isinstance(each.objective, ObjectiveConfig)
            else each
            for each in self.stages
        )
        return dataclasses.replace(self, stages=stages)

    def settings(self) -> dict[str, Any]:
        *earlier, last = self.stages
        own = {"model": last.name, "recipe": self.recipe} | vars(self.run) | last.settings()
        return own | {
            "pretrain_settings": {stage.name: stage.settings() for stage in earlier},
            "data": vars(self.data),
        }

    def identity(self) -> dict[str, Any]:
        """The settings that a resumed run must keep: all but step limits and the sparse form."""
        *earlier, last = self.stages
        values = {"model": last.name} | vars(self.run) | last.settings()
        for stage in earlier:
            values |= {f"{stage.name}'s {name}": value for name, value in stage.settings().items()}
        del values["sparse"]
        return {name: value for name, value in values.items() if not name.endswith(_LIMITS)}


def resolve(
    model: str,
    recipe: str = "fast",
    dataset: str | None = None,
    settings: Mapping[str, Any] = {},
    pretrain_settings: Mapping[str, Any] = {},
) -> Plan:
    """`settings` override the recipe in every stage that they apply to, and must apply to one.

    `pretrain_settings` override both, in the pre-training stages.
    """
    settings = dict(settings)
    source, family = Recipe.read(recipe), table.entry(model).family
    shared = {*RunConfig.names(), *DataConfig.names()}
    of_stages = {name: value for name, value in settings.items() if name not in shared}
    own = of_stages
    if family == "solved" and (source.settings(model, family, dataset) | settings).get("pretrain"):
        # Limits and the objective are meant for the model that is trained.
        passed_on = set(StageConfig.names()) - {"pretrain"}
        own = {name: value for name, value in own.items() if name not in passed_on}
    last = _stage(source, model, dataset, own)
    given = source.settings(model, family, last.config.objective, dataset)
    run = _pick(RunConfig, given | settings)

    meant = source.models()
    if meant and meant.isdisjoint({model, *last.config.pretrain}) and given.keys() <= shared:
        raise InputError(
            f"The recipe {recipe} has settings for {', '.join(sorted(meant))}, and none for "
            f"{model}. Choose one of those with --model."
        )
    if len({model, *last.config.pretrain}) <= len(last.config.pretrain):
        raise InputError("pretrain must name other models, each once.")
    if pretrain_settings and not last.config.pretrain:
        raise InputError("pretrain_settings has no effect, because pretrain names no model.")
    # The weights must fit, so the models agree on their shapes.
    shape = {name: value for name, value in vars(last.model).items() if name not in _OWN}
    if fixed := pretrain_settings.keys() & {"pretrain", *shape, *shared}:
        raise InputError(f"{min(fixed)} is set for the whole run, not in pretrain_settings.")
    earlier = []
    for name in last.config.pretrain:
        inherited = of_stages | shape | {"pretrain": ()}
        if last.config.objective in table.FAMILIES[table.entry(name).family]:
            inherited["objective"] = last.config.objective
        earlier.append(_stage(source, name, dataset, inherited, pretrain_settings))
    _refuse_unused(of_stages, [*earlier, last])
    for stage in earlier:
        _refuse_unused(pretrain_settings, [stage])
    return Plan(recipe, run, (*earlier, last), _pick(DataConfig, settings))


def _stage(recipe: Recipe, model: str, dataset: str | None, *layers: Mapping[str, Any]) -> Stage:
    """Each of `layers` overrides the recipe and those before it."""
    _, model_config, family = table.entry(model)
    fitting = table.FAMILIES[family]
    overrides = {name: value for layer in layers for name, value in layer.items()}
    objective = (recipe.settings(model, family, dataset) | overrides).get("objective", fitting[0])
    if objective not in fitting:
        raise InputError(
            f"The objective of {model} must be {' or '.join(fitting)}, not {objective!r}."
        )
    groups: list[type[Settings]] = [model_config, objective_config(family, objective), StageConfig]
    groups += [] if family == "solved" else [OptimizerConfig]
    facts = (model, family, objective, dataset)
    start = PRETRAINED if (recipe.settings(*facts) | overrides).get("pretrain") else None
    values = recipe.settings(*facts, start) | {"objective": objective}
    for layer in layers:
        values |= as_asked(layer)
    return Stage(model, *(_pick(group, values) for group in groups))


def as_asked(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings`, and an end to a recipe's other limits and to its bounds on the same sizes."""
    lifted: dict[str, Any] = {}
    if any(str(settings.get(name, 0)) != "0" for name in _LIMITS):
        lifted |= dict.fromkeys(_LIMITS, 0)
    if "batch_size" in settings:
        lifted["epoch_steps"] = ()
    if "rank" in settings:
        lifted["rank_share"] = 1
    return lifted | dict(settings)


def _refuse_unused(settings: Mapping[str, Any], stages: list[Stage]) -> None:
    applicable, last = {name for stage in stages for name in stage.settings()}, stages[-1]
    for name in settings:
        if name not in setting_names():
            shared = [*RunConfig.names(), *DataConfig.names(), *DeviceConfig.names()]
            raise unknown("setting", name, [*applicable, *shared])
        if name not in applicable:
            what = f"setting for {last.name} with the {last.config.objective} objective:"
            raise unknown(what, name, applicable)


def _pick(group: type[Settings], values: Mapping[str, Any]) -> Any:
    return group(**{name: values[name] for name in group.names() if name in values})
