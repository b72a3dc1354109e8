"""Shares arrays out among devices. On one device, every function here does nothing.

Inside `using`, programs are written for whole arrays and XLA partitions them. These functions tell
it where the large arrays belong.
"""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from jax.experimental import multihost_utils
from jax.sharding import AxisType, NamedSharding, PartitionSpec

Tree = TypeVar("Tree")
Chooser = Callable[[tuple], bool]  # Of the leaves of a pytree, by their paths.

_AXIS = "ngcf_jax"
SHARED_OUT, COPIED = PartitionSpec(_AXIS), PartitionSpec()


def using(devices: int) -> contextlib.AbstractContextManager:
    if devices == 1:
        return contextlib.nullcontext()
    chosen = np.reshape(jax.devices()[:devices], devices)
    return jax.set_mesh(jax.sharding.Mesh(chosen, (_AXIS,), axis_types=(AxisType.Auto,)))


def count() -> int:
    """The devices in use."""
    mesh = jax.sharding.get_abstract_mesh()
    return mesh.shape[_AXIS] if _AXIS in mesh.auto_axes else 1


def split(tree: Tree, axis: int = 0) -> Tree:
    """Under jit: each device holds a run of every array along `axis`."""
    return _constrained(tree, PartitionSpec(*[None] * axis, _AXIS))


def copied(tree: Tree) -> Tree:
    """Under jit: each device holds all of every array."""
    return _constrained(tree, COPIED)


def split_batch(batch: Tree) -> Tree:
    """Every device draws the whole batch, and keeps a run of each array that they divide evenly.

    When an uneven array is flattened, XLA shares it among a part of the devices, and can then
    slice it wrongly.
    """
    if count() == 1:
        return batch
    drawn = jax.lax.optimization_barrier(copied(batch))  # Or else the split would replace the copy.
    return jax.tree.map(lambda x: split(x) if x.ndim and len(x) % count() == 0 else x, drawn)


def _constrained(tree: Tree, spec: PartitionSpec) -> Tree:
    def constrain(leaf: Array) -> Array:
        return jax.lax.with_sharding_constraint(leaf, spec) if jnp.ndim(leaf) >= len(spec) else leaf

    return tree if count() == 1 else jax.tree.map(constrain, tree)


def on_each(function: Callable, *specs: PartitionSpec) -> Callable:
    """`function` on each device's own arguments, for work that XLA cannot partition.

    Its results are joined on their first axis.
    """
    if count() == 1:
        return function
    return jax.shard_map(function, in_specs=specs, out_specs=SHARED_OUT, check_vma=False)


def take(blocks: Array, positions: Array) -> Array:
    """From the flattened `blocks`, a row for each device. None fetches another's whole row."""
    if count() == 1:
        return blocks.ravel().take(positions, mode="clip")

    def own(block: Array, positions: Array) -> Array:
        owners, places = jnp.divmod(positions, block.size)
        return jax.lax.psum(block[0, places] * (owners == jax.lax.axis_index(_AXIS)), _AXIS)

    inside = jnp.clip(positions, 0, blocks.size - 1)
    return jax.shard_map(own, in_specs=(SHARED_OUT, COPIED), out_specs=COPIED)(blocks, inside)


@struct.dataclass
class Spread:
    """An array between programs. Those exchange only equal shares, so its rows are padded."""

    padded: Array
    rows: int = struct.field(pytree_node=False)


def spread(tree: Tree, chosen: Chooser = lambda _: True) -> Tree:
    """Shares out the rows of the `chosen` leaves: results under jit, or else host arrays."""

    def of_leaf(path: tuple, leaf: Any) -> Any:
        traced = isinstance(leaf, jax.core.Tracer)
        if not chosen(path):
            return copied(leaf) if traced else put(leaf, COPIED)
        padding = [(0, -len(leaf) % count())] + [(0, 0)] * (leaf.ndim - 1)
        padded: Any = split(jnp.pad(leaf, padding)) if traced else put(np.pad(leaf, padding))
        return Spread(padded, len(leaf))

    return tree if count() == 1 else jax.tree.map_with_path(of_leaf, tree)


def placed(shapes: Tree) -> Tree:
    """The shapes of what `spread` gave, with their shardings, to compile ahead of the arrays."""

    def of_leaf(leaf: Any, spec: PartitionSpec = COPIED) -> Any:
        if _is_spread(leaf):
            return leaf.replace(padded=of_leaf(leaf.padded, SHARED_OUT))
        return leaf.update(sharding=NamedSharding(jax.sharding.get_mesh(), spec))

    return shapes if count() == 1 else jax.tree.map(of_leaf, shapes, is_leaf=_is_spread)


def whole(tree: Tree) -> Tree:
    """Under jit: undoes `spread`. The rows stay on their devices."""

    def of_leaf(leaf: Any) -> Any:
        return split(leaf.padded[: leaf.rows]) if _is_spread(leaf) else leaf

    return jax.tree.map(of_leaf, tree, is_leaf=_is_spread)


def put(tree: Tree, spec: PartitionSpec = SHARED_OUT) -> Tree:
    """`device_put` of host arrays that every process has. Each device gets only its own part."""
    if count() == 1:
        return jax.device_put(tree)
    where = NamedSharding(jax.sharding.get_mesh(), spec)
    return jax.tree.map(
        lambda leaf: jax.make_array_from_callback(leaf.shape, where, leaf.__getitem__), tree
    )


def from_host(tree: Tree, chosen: Chooser) -> Tree:
    """Copies of host arrays, laid out as `spread` gives them."""
    return spread(tree, chosen) if count() > 1 else jax.tree.map(jnp.array, tree)


def to_host(tree: Tree) -> Tree:
    """Whole NumPy arrays, which may be views of a CPU's own. Every process must call it."""

    def of_leaf(leaf: Any) -> np.ndarray:
        if _is_spread(leaf):
            return of_leaf(leaf.padded)[: leaf.rows]
        if isinstance(leaf, Array) and not (leaf.is_fully_addressable or leaf.is_fully_replicated):
            return multihost_utils.process_allgather(leaf, tiled=True)
        return np.asarray(leaf)

    return jax.tree.map(of_leaf, tree, is_leaf=_is_spread)


def _is_spread(leaf: Any) -> bool:
    return isinstance(leaf, Spread)
