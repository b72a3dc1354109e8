"""Runs a plan's stages: once to choose their lengths on validation data, and once to refit."""

import math
from pathlib import Path
from typing import NamedTuple

import jax

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.models import table
from ngcf_jax.models.graph import Graph
from ngcf_jax.training import loop, objectives
from ngcf_jax.training.checkpoints import Checkpoints
from ngcf_jax.training.plan import Plan, Stage

_VALIDATION_SHARE_OF_TIME = 0.1
_MIN_STEPS_BETWEEN_VALIDATIONS = 10


class Prepared(NamedTuple):
    """A stage with all that it needs on the device."""

    stage: Stage
    selection: loop.Task  # On train without the validation pairs.
    refit: loop.Task  # On all of train. The shapes are the same, and so is the program.
    max_steps: int
    steps_per_epoch: int


def prepare(plan: Plan, train: Pairs, kept: Pairs) -> list[Prepared]:
    """`kept` is `train` without the validation pairs."""
    key = jax.random.key(plan.run.seed)
    return [
        _prepare(stage, jax.random.fold_in(key, index), train, kept, plan.run.sparse)
        for index, stage in enumerate(plan.stages)
    ]


def _prepare(stage: Stage, key: jax.Array, train: Pairs, kept: Pairs, sparse: str) -> Prepared:
    model = table.build(stage.name, stage.model)

    def task(pairs: Pairs, like: Graph | None) -> loop.Task:
        objective = objectives.build(stage.objective, model, pairs)
        graph = model.build_graph(pairs, sparse, like)
        return loop.Task(model, stage.optimizer, objective, graph, key)

    refit = task(train, None)
    epoch = refit.objective.steps_per_epoch(train)
    limits = (stage.config.max_steps, stage.config.max_epochs * epoch)
    return Prepared(stage, task(kept, refit.graph), refit, min(filter(None, limits)), epoch)


def select(
    stages: list[Prepared], validation: FullRanking, metric: str, folder: Path | None
) -> list[loop.Outcome]:
    outcomes: list[loop.Outcome] = []
    for prepared in stages:
        config = prepared.stage.config
        every = config.validate_every or _affordable_interval(prepared, len(validation.users))
        rule = loop.Validation(validation, metric, every, config.patience)
        outcomes.append(_run(stages, outcomes, prepared.max_steps, rule, folder))
    return outcomes


def refit(
    stages: list[Prepared], selected: list[loop.Outcome], folder: Path | None
) -> list[loop.Outcome]:
    outcomes: list[loop.Outcome] = []
    for chosen in selected:
        outcomes.append(_run(stages, outcomes, chosen.steps, None, folder))
    return outcomes


def _run(
    stages: list[Prepared],
    earlier: list[loop.Outcome],
    max_steps: int,
    validation: loop.Validation | None,
    folder: Path | None,
) -> loop.Outcome:
    """Runs the stage that follows the `earlier` ones."""
    prepared = stages[len(earlier)]
    task, purpose = (prepared.selection, "select") if validation else (prepared.refit, "refit")
    done = {other.stage.name: outcome for other, outcome in zip(stages, earlier, strict=False)}
    sources = prepared.stage.config.pretrain
    # A higher step limit can change the pre-trained weights, and with them all that follows.
    origin = "".join(f"-from-{name}-{done[name].steps}" for name in sources)
    checkpoints = (
        Checkpoints(folder, f"{purpose}-{prepared.stage.name}{origin}") if folder else None
    )
    pretrained = {name: done[name].params for name in sources}
    label = f"{purpose} {prepared.stage.name}"
    return loop.train(task, max_steps, label, pretrained, validation, checkpoints)


def _affordable_interval(prepared: Prepared, users: int) -> int:
    """Steps between validations. Costs are counted, not timed, so that a run can be repeated.

    The unit is one score. A trained score costs three, and a step's passes over the graph and the
    parameters cost about thirty for each node and edge.
    """
    history = prepared.refit.graph.history
    graph_size = sum(history.shape) + history.blocks.entries.values.size
    step_cost = 3 * prepared.refit.objective.pairs_per_step + 30 * graph_size
    affordable = math.ceil(users * history.shape[1] / step_cost / _VALIDATION_SHARE_OF_TIME)
    return max(affordable, prepared.steps_per_epoch, _MIN_STEPS_BETWEEN_VALIDATIONS)
