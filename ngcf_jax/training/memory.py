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


def check(prepared: list[stages.Prepared]) -> None:
    """Counts the graphs, which are on the devices by now, the state, and the work on it."""
    limit, graphs = runtime.memory_per_device(), _bytes(jax.live_arrays())
    for each, state in zip(prepared, stages.state_shapes(prepared), strict=True):
        need, task = graphs + _bytes(state), each.selection
        if need <= limit:  # XLA cannot even compile for a size that is far out of reach.
            users, items, _ = sharding.placed(
                encode.eval_shape(task.model, state.params, task.graph)
            )
            validating = _bytes(users) + _bytes(items) * sharding.count()
            need += max(step_bytes(task, state).get("working", 0), validating)
        if need > limit:
            raise InputError(
                f"Training {each.stage.name} needs at least {need / 1e9:,.1f} GB on each device, "
                f"and there is {limit / 1e9:,.1f} GB. Lower embedding_size or batch_size, use "
                f"fewer layers, or share the run among more accelerators with --devices."
            )


def _bytes(tree: Any) -> int:
    """On one device."""
    return sum(
        math.prod(leaf.sharding.shard_shape(leaf.shape) if leaf.sharding else leaf.shape)
        * leaf.dtype.itemsize
        for leaf in jax.tree.leaves(tree)
    )
