"""Refuses a run that cannot fit, before any of it is trained."""

import math

import jax

from ngcf_jax.errors import InputError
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
    limit = runtime.memory_per_device()
    for each, state in zip(prepared, stages.state_shapes(prepared), strict=True):
        # First the state alone, as XLA cannot even compile for a size that is far out of reach.
        sizes = (math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in jax.tree.leaves(state))
        need = sum(sizes) // sharding.count()
        if need <= limit:
            need = sum(step_bytes(each.selection, state).values())
        if need > limit:
            raise InputError(
                f"Training {each.stage.name} needs at least {need / 1e9:,.1f} GB on each device, "
                f"and there is {limit / 1e9:,.1f} GB. Lower embedding_size or batch_size, use "
                f"fewer layers, or share the run among more accelerators with --devices."
            )
