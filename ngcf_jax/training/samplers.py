"""Random draws on the device. None rejects and retries, so none can hang."""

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

    def draw(self, key: Array, shape: tuple[int, ...]) -> Array:
        """Independent draws."""
        return self._owners(jax.random.bits(key, shape, jnp.uint32))

    def draw_evenly(self, key: Array, shape: tuple[int, ...]) -> Array:
        """Along the last axis, one draw from each equal slice of the total weight.

        The expected counts are those of `draw`, with far fewer repeats and gaps.
        """
        width = jnp.uint32((2**32 - 1) // shape[-1])
        bits = jax.random.bits(key, (*shape[:-1], shape[-1] + 1), jnp.uint32)
        # The slices leave a remainder. Starting anywhere, and wrapping round, spreads it evenly.
        starts = bits[..., :1] + jnp.arange(shape[-1], dtype=jnp.uint32) * width
        return self._owners(starts + bits[..., 1:] % width)

    def _owners(self, numbers: Array) -> Array:
        return jnp.searchsorted(self.ends, jnp.minimum(numbers, self.ends[-1] - 1), side="right")


def seen_items(key: Array, history: RowBlocks, users: Array) -> Array:
    """One of each user's own items, uniformly."""
    starts, degrees = history.spans(users)
    return history.column_at(starts + jax.random.randint(key, users.shape, 0, degrees))


def unseen_items(key: Array, history: RowBlocks, users: Array) -> Array:
    """One item that each user lacks, uniformly. Every user must lack one.

    The n-th unseen item is n plus the number of seen items below it, and the seen item at some
    place in the row has `item - place` unseen ones below it.
    """
    _, degrees = history.spans(users)
    n = jax.random.randint(key, users.shape, 0, history.shape[1] - degrees)
    return n + history.count_while(users, lambda place, item: item - place <= n)
