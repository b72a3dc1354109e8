"""Random draws on the device. None rejects and retries, so none can hang.

Most take `bits`, one random uint32 for each draw, so that a step calls the generator only once.
"""

from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from ngcf_jax.ops.blocks import RowBlocks


@struct.dataclass
class Weighted:
    """Draws ids in proportion to fixed weights. An id of weight 0 is never drawn."""

    # Id n owns the 32-bit numbers below ends[n] that earlier ids do not. float32 would lose the
    # rare ids among millions.
    ends: Array

    @classmethod
    def by_degree(cls, degrees: np.ndarray, exponent: float) -> Self:
        totals = np.cumsum(np.where(degrees > 0, degrees**exponent, 0), dtype=np.float64)
        return cls(jax.device_put((totals / totals[-1] * (2**32 - 1)).astype(np.uint32)))

    def draw(self, bits: Array) -> Array:
        return jnp.searchsorted(self.ends, jnp.minimum(bits, self.ends[-1] - 1), side="right")

    def draw_evenly(self, key: Array, shape: tuple[int, ...]) -> Array:
        """Along the last axis, one draw from each equal slice of the total weight.

        The expected counts are those of `draw`, with far fewer repeats and gaps.
        """
        width = jnp.uint32((2**32 - 1) // shape[-1])
        bits = jax.random.bits(key, (*shape[:-1], shape[-1] + 1), jnp.uint32)
        # The slices leave a remainder. Starting anywhere, and wrapping round, spreads it evenly.
        starts = bits[..., :1] + jnp.arange(shape[-1], dtype=jnp.uint32) * width
        return self.draw(starts + bits[..., 1:] % width)


def seen_items(bits: Array, history: RowBlocks, users: Array) -> Array:
    """One of each user's own items, uniformly."""
    starts, degrees = history.spans(users)
    return history.column_at(starts + _below(bits, degrees))


def spread_seen_items(key: Array, history: RowBlocks, users: Array, count: int) -> Array:
    """`count` of each user's own items, evenly spaced along the row from a random start."""
    starts, degrees = (part[..., None] for part in history.spans(users))
    first = _below(jax.random.bits(key, degrees.shape, jnp.uint32), degrees)
    return history.column_at(starts + (first + jnp.arange(count) * degrees // count) % degrees)


def unseen_items(bits: Array, history: RowBlocks, users: Array) -> Array:
    """One item that each user lacks, uniformly. Every user must lack one.

    The n-th unseen item is n plus the number of seen items below it, and the seen item at some
    place in the row has `item - place` unseen ones below it.
    """
    _, degrees = history.spans(users)
    n = _below(bits, history.shape[1] - degrees)
    return n + history.count_while(users, lambda place, item: item - place <= n)


def _below(bits: Array, limits: Array) -> Array:
    """Uniform to within limit / 2^32."""
    return (bits % limits.astype(jnp.uint32)).astype(jnp.int32)
