"""Refuses a run that cannot fit, before any of it is trained."""

import math
from typing import Any

import jax

from ngcf_jax.errors import InputError
from ngcf_jax.evaluation.ranking import encode
from ngcf_jax.ops import runtime, sharding
from ngcf_jax.training import stages
from ngcf_jax.training.loop import Task
from ngcf_jax.training.step import TrainState, train_steps


def step_bytes(task: Task, state: TrainState) -> dict[str, int]:
    """What the compiled step holds on each device. Training then uses the same program."""
    analysis = train_steps.lower(*task, state, 0).compile().memory_analysis()
    if analysis is None:  # Not every backend tells.
        return {}
    return {"held": analysis.argument_size_in_bytes, "working": analysis.temp_size_in_bytes}


def check_state(prepared: list[stages.Prepared]) -> None:
    """This comes first, as XLA cannot even compile for a size that is far out of reach."""
    for each, state in zip(prepared, stages.state_shapes(prepared), strict=True):
        _require(each.stage.name, _bytes(state))


def check_work(prepared: list[stages.Prepared]) -> None:
    """The state, and a compiled step's or a validation's work on it."""
    for each, state in zip(prepared, stages.state_shapes(prepared), strict=True):
        task = each.selection
        users, items, _ = sharding.placed(encode.eval_shape(task.model, state.params, task.graph))
        validating = _bytes(users) + _bytes(items) * sharding.count()
        training = step_bytes(task, state).get("working", 0)
        _require(each.stage.name, _bytes(state) + max(training, validating))


def _require(name: str, more: int) -> None:
    """The graphs are on the devices by now."""
    need, limit = _bytes(jax.live_arrays()) + more, runtime.memory_per_device()
    if need > limit:
        raise InputError(
            f"Training {name} needs at least {need / 1e9:,.1f} GB on each device, and there is "
            f"{limit / 1e9:,.1f} GB. Lower embedding_size or batch_size, use fewer layers, or "
            f"share the run among more accelerators with --devices."
        )


def _bytes(tree: Any) -> int:
    """On one device."""
    return sum(
        math.prod(leaf.sharding.shard_shape(leaf.shape) if leaf.sharding else leaf.shape)
        * leaf.dtype.itemsize
        for leaf in jax.tree.leaves(tree)
    )
