"""Dropout whose mask is a hash of each entry's coordinates.

An entry's fate depends on the key and its own row and column alone. So a sparse matrix and its
transpose drop the same edges, a subset of rows gets the mask that it has in the whole, and the
backward pass recomputes the mask instead of storing it.
"""

import jax
import jax.numpy as jnp
from jax import Array


def scaled_mask(key: Array, rate: float, rows: Array, columns: Array | int = 0) -> Array:
    """0 with probability `rate`, else 1 / (1 - rate), for the broadcast `rows` and `columns`."""
    row_seed, column_seed = jax.random.bits(key, (2,), jnp.uint32)
    row_bits = _mix(rows.astype(jnp.uint32) ^ row_seed)
    bits = _mix(row_bits + (jnp.asarray(columns, jnp.uint32) ^ column_seed))
    return jnp.where(bits >= jnp.uint32(int(rate * 2**32)), jnp.float32(1 / (1 - rate)), 0)


def drop_elements(key: Array, rate: float, x: Array, rows: Array) -> Array:
    """Dropout on `x` [n, width], which holds the given `rows` [n] of a larger array."""
    return x * scaled_mask(key, rate, rows[:, None], jnp.arange(x.shape[1]))


def _mix(bits: Array) -> Array:
    """MurmurHash3's 32-bit finaliser: every input bit flips about half of the output bits."""
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return bits ^ (bits >> 16)
