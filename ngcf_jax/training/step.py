"""The train step: one pure function for every model and objective."""

import contextlib
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from ngcf_jax.models.base import Model, Params, is_table
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops import sharding
from ngcf_jax.ops.runtime import BFLOAT16, IN_PLACE_UPDATES
from ngcf_jax.training.objectives import Objective
from ngcf_jax.training.optimizer import Optimizer


class TrainState(NamedTuple):
    step: Array
    params: Params
    optimizer: optax.OptState
    average: Params | None

    @property
    def trained_params(self) -> Params:
        """The weights to evaluate and keep."""
        return self.params if self.average is None else self.average


@functools.partial(jax.jit, static_argnames=("model", "optimizer"))
def initial_state(
    model: Model,
    optimizer: Optimizer | None,
    graph: Graph,
    key: Array,
    pretrained: dict[str, Params],
) -> TrainState:
    params = model.initial_params(key, graph)
    if pretrained:
        params = model.start_from(params, sharding.whole(pretrained))
    moments = optimizer.transformation().init(params) if optimizer else ()
    average = params if optimizer and optimizer.config.averaging else None
    return sharding.spread(TrainState(jnp.int32(0), params, moments, average), is_table)


def keys_of_step(key: Array, step: Array | int) -> Array:
    """For the batch and for dropout. They depend on nothing else, so a run can be resumed."""
    return jax.random.split(jax.random.fold_in(key, step))


def train_step(
    model: Model,
    optimizer: Optimizer | None,
    objective: Objective | None,
    graph: Graph,
    key: Array,
    state: TrainState,
) -> tuple[TrainState, Array]:
    """The next state, and the loss. A solved model has neither optimizer nor objective."""
    if optimizer is None or objective is None:
        solved, loss = model.sweep(state.params, graph)
        return state._replace(step=state.step + 1, params=solved), loss
    batch_key, dropout_key = keys_of_step(key, state.step)
    batch = sharding.split_batch(sharding.copied(objective).draw(batch_key, graph))
    lowered = optimizer.config.precision == "bfloat16"
    with jax.default_matmul_precision(BFLOAT16) if lowered else contextlib.nullcontext():
        loss, gradients = jax.value_and_grad(objective.loss, argnums=1)(
            model, state.params, graph, batch, dropout_key
        )
    updates, moments = optimizer.transformation().update(gradients, state.optimizer, state.params)
    params, average = optax.apply_updates(state.params, updates), None
    if optimizer.config.averaging:
        newest_share = 1 / (1 + optimizer.config.averaging * state.step)
        average = optax.incremental_update(params, state.average, newest_share)
    return TrainState(state.step + 1, params, moments, average), loss


@functools.partial(
    jax.jit,
    static_argnames=("model", "optimizer"),
    donate_argnames="state",
    compiler_options=IN_PLACE_UPDATES,
)
def train_steps(
    model: Model,
    optimizer: Optimizer | None,
    objective: Objective | None,
    graph: Graph,
    key: Array,
    state: TrainState,
    count: int,
) -> tuple[TrainState, Array]:
    """`count` steps in one dispatch, and the last one's loss, or NaN if the state is not finite.

    One program serves every `count`. `state` is donated: do not use it afterwards.
    """

    def step(_: Array, carry: tuple[TrainState, Array]) -> tuple[TrainState, Array]:
        state, loss = train_step(model, optimizer, objective, graph, key, sharding.whole(carry[0]))
        return sharding.spread(state, is_table), loss

    state, loss = lax.fori_loop(0, count, step, (state, jnp.float32(0)))
    finite = jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(state)]).all()
    return state, jnp.where(finite, loss, jnp.nan)
