"""Runs a plan's stages: once to choose their lengths on validation data, and once to refit."""

import functools
import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jax

from ngcf_jax.data.pairs import Pairs
from ngcf_jax.models import table
from ngcf_jax.models.base import INNER_PRODUCT_COST, Model, Params, is_table
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops import autotune, sharding
from ngcf_jax.training import loop, objectives
from ngcf_jax.training.checkpoints import Checkpoints
from ngcf_jax.training.holdout import Holdout, Ranking
from ngcf_jax.training.optimizer import Optimizer
from ngcf_jax.training.plan import Plan, Stage
from ngcf_jax.training.step import TrainState, initial_state

_VALIDATION_SHARE_OF_TIME = 0.15
_MIN_STEPS_BETWEEN_VALIDATIONS = 10
_VALIDATION_COST = 5 * 10**11  # Multiplications: some seconds of a small CPU.
_MIN_VALIDATION_USERS = 512


class Prepared(NamedTuple):
    """A stage with all that it needs on the device."""

    stage: Stage
    selection: loop.Task  # On train without the validation pairs.
    refit: loop.Task  # On all of train. The shapes are the same, and so is the program.
    max_steps: int
    steps_per_epoch: int
    pairs: int


def prepare(plan: Plan, train: Pairs, kept: Pairs) -> list[Prepared]:
    """`kept` is `train` without the validation pairs."""
    plan, form = plan.fitted_to(train), autotune.settled(plan.run.sparse, train)
    *earlier, last = (_prepare(stage, plan.run.seed, form, train, kept) for stage in plan.stages)
    if earlier:  # Finds out before any training whether the last model can start from the others.
        state_shapes([*earlier, last])
    return [*earlier, last]


def state_shapes(stages: list[Prepared]) -> list[TrainState]:
    """Of each stage's state, with no array made."""

    def of(task: loop.Task, pretrained: dict[str, Params]) -> TrainState:
        return initial_state.eval_shape(
            task.model, task.optimizer, task.graph, task.key, pretrained
        )

    *earlier, last = stages
    states = [of(each.refit, {}) for each in earlier]
    borrowed = {
        each.stage.name: _borrow.eval_shape(
            last.refit.model, each.refit.model, state.params, each.refit.graph
        )
        for each, state in zip(earlier, states, strict=True)
    }
    return sharding.placed([*states, of(last.refit, borrowed)])


@functools.partial(jax.jit, static_argnums=(0, 1))
def _borrow(model: Model, source: Model, params: Params, graph: Graph) -> Params:
    return sharding.spread(model.borrow(source, sharding.whole(params), graph), is_table)


def _prepare(stage: Stage, seed: int, form: str, train: Pairs, kept: Pairs) -> Prepared:
    model = table.build(stage.name, stage.model)
    # By name, so that a model trains the same on its own as when it pre-trains another.
    key = jax.random.fold_in(jax.random.key(seed), zlib.crc32(stage.name.encode()))

    graph = model.build_graph(train, form)
    refit, epoch = loop.Task(model, None, None, graph, key), 1
    selection = refit._replace(graph=model.build_graph(kept, form, like=graph))
    if stage.optimizer:
        objective = objectives.build(stage.config.objective, stage.objective, train)
        epoch = objective.steps_per_epoch(train)
        optimizer = Optimizer(stage.optimizer, epoch)
        refit = refit._replace(optimizer=optimizer, objective=objective)
        selection = selection._replace(
            optimizer=optimizer,
            objective=objectives.build(stage.config.objective, stage.objective, kept),
        )
    limits = (stage.config.max_steps, stage.config.max_epochs * epoch, int(model.solved_at_once))
    return Prepared(stage, selection, refit, min(filter(None, limits)), epoch, train.nnz)


def validation_sample(stages: list[Prepared], holdout: Holdout) -> Ranking:
    """The users that all stages validate on: fewer where one user's ranking is dear."""
    per_user = holdout.validation.items_per_user * stages[-1].refit.model.pair_cost()
    affordable = max(_VALIDATION_COST // per_user, _MIN_VALIDATION_USERS)
    return holdout.validation.sample(
        min(holdout.run.validation_users, affordable), holdout.run.seed
    )


def select(
    stages: list[Prepared],
    validation: Ranking,
    metric: str,
    folder: Path | None,
    known: Sequence[loop.Outcome] = (),
) -> list[loop.Outcome]:
    """The first stages are not run again if their outcomes are `known`."""
    outcomes = list(known)
    for prepared in stages[len(known) :]:
        every, patience = interval(prepared, validation), prepared.stage.config.patience
        rule = loop.Validation(validation, metric, every, patience)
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
    tasks = {each.stage.name: each.selection if validation else each.refit for each in stages}
    pretrained = {
        name: _borrow(task.model, tasks[name].model, done[name].params, tasks[name].graph)
        for name in sources
    }
    label = f"{purpose} {prepared.stage.name}"
    return loop.train(task, max_steps, label, pretrained, validation, checkpoints)


def interval(prepared: Prepared, validation: Ranking) -> int:
    """Steps between validations. Costs are counted, not timed, so that a run can be repeated.

    A trained score costs three times an evaluated one, and a step's passes over the graph and the
    parameters cost about thirty inner products for each node and edge.
    """
    if given := prepared.stage.config.validate_every:
        return given
    model, _, objective, graph, _ = prepared.refit
    graph_size = sum(graph.history.shape) + prepared.pairs
    scores = objective.pairs_per_step if objective else 0
    step_cost = 3 * scores * model.pair_cost() + 30 * graph_size * INNER_PRODUCT_COST
    validation_cost = len(validation.users) * validation.items_per_user * model.pair_cost()
    affordable = math.ceil(validation_cost / step_cost / _VALIDATION_SHARE_OF_TIME)
    return max(affordable, prepared.steps_per_epoch, _MIN_STEPS_BETWEEN_VALIDATIONS)
