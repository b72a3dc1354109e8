"""The forms of one block's sparse product. Each gives `entries @ x` in float32."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.experimental import sparse

from ngcf_jax.ops.blocks import Entries

_PIECE = 8


def bcoo(entries: Entries, x: Array) -> Array:
    """Gather and scatter. Padding is sent out of bounds, so that it does not queue for one row."""
    height, _ = shape = _shape(entries, x)
    rows = jnp.where(jnp.arange(len(entries.rows)) < entries.indptr[-1], entries.rows, height)
    indices = jnp.stack([rows, entries.columns], axis=1)
    return sparse.BCOO((entries.values, indices), shape=shape) @ x.astype(jnp.float32)


def bcsr(entries: Entries, x: Array) -> Array:
    """jaxlib's threaded kernel on a CPU. Elsewhere it gathers and scatters."""
    arrays = entries.values, entries.columns, entries.indptr
    return sparse.BCSR(arrays, shape=_shape(entries, x)) @ x.astype(jnp.float32)


def csr(entries: Entries, x: Array) -> Array:
    """cuSPARSE on a GPU. It wants every stored entry in a row, so the last takes the padding."""
    arrays = entries.values, entries.columns, entries.indptr.at[-1].set(len(entries.values))
    return sparse.csr_matmat(sparse.CSR(arrays, shape=_shape(entries, x)), x.astype(jnp.float32))


def coo(entries: Entries, x: Array) -> Array:
    """cuSPARSE on a GPU."""
    arrays = entries.values, entries.rows, entries.columns
    matrix = sparse.COO(arrays, shape=_shape(entries, x), rows_sorted=True)
    return sparse.coo_matmat(matrix, x.astype(jnp.float32))


def gather(entries: Entries, x: Array) -> Array:
    """Cuts rows into equal pieces, and sums each as it is gathered: few rows are left to scatter.

    This is bucketing by degree with one bucket, which needs no layout of its own.
    """
    indptr, height = entries.indptr, len(entries.indptr) - 1
    firsts = jnp.cumulative_sum(-(-jnp.diff(indptr) // _PIECE), include_initial=True)
    most = len(entries.values) // _PIECE + height
    owners = jnp.cumsum(jnp.zeros(most, jnp.int32).at[firsts[1:]].add(1, mode="drop"))
    starts = indptr[owners] + (jnp.arange(most) - firsts[owners]) * _PIECE
    places = starts[:, None] + jnp.arange(_PIECE)
    real = places < indptr.take(owners + 1, mode="clip")[:, None]
    values = jnp.where(real, entries.values.take(places, mode="clip"), 0)
    rows = x.take(entries.columns.take(places, mode="clip"), axis=0, mode="clip")
    pieces = jnp.sum(values[..., None] * rows, axis=1)
    return jax.ops.segment_sum(pieces, owners, height, indices_are_sorted=True)


def auto(entries: Entries, x: Array) -> Array:
    """What needs no timing: one program that is sound on every platform."""
    return lax.platform_dependent(entries, x, cpu=bcsr, default=bcoo)


def _shape(entries: Entries, x: Array) -> tuple[int, int]:
    return len(entries.indptr) - 1, len(x)


FORMS: dict[str, Callable[[Entries, Array], Array]] = {
    form.__name__: form for form in (auto, bcoo, bcsr, csr, coo, gather)
}
