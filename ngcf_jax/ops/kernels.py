"""The forms of one block's sparse product. Each gives `entries @ x` in float32."""

from collections.abc import Callable

import jax.numpy as jnp
import scipy.sparse
from jax import Array, lax
from jax.experimental import sparse

from ngcf_jax.ops.blocks import Entries

PIECE = 12
_CACHED_ROWS = 1 << 14  # 4 MB at width 64.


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
    """For rows that are stored in whole pieces: sums each piece as it is gathered, then the pieces.

    This is bucketing by degree with one bucket. A piece's rows of `x` are read in one fused loop,
    so a CPU waits for their cache misses together.
    """
    columns, values = (part.reshape(-1, PIECE) for part in (entries.columns, entries.values))

    def product(x: Array) -> Array:
        # Written out, because the CPU compiler fuses no gather into a reduction.
        first, *others = (
            values[:, n, None]
            * x.at[columns[:, n]].get(mode="promise_in_bounds", wrap_negative_indices=False)
            for n in range(PIECE)
        )
        each = jnp.arange(len(values)), jnp.ones(len(values))
        return auto(
            Entries(entries.indptr // PIECE, entries.rows[::PIECE], *each), sum(others, first)
        )

    def apart(x: Array) -> Array:
        """A branch stops the CPU compiler from computing `x` again for every read of a row."""
        zeros = (len(entries.indptr) - 1, x.shape[1])
        return lax.cond(entries.indptr[-1] > 0, product, lambda _: jnp.zeros(zeros), x)

    return lax.platform_dependent(x, cpu=apart, default=product)


def auto(entries: Entries, x: Array) -> Array:
    """What needs no timing: one program that is sound on every platform."""
    return lax.platform_dependent(entries, x, cpu=bcsr, default=bcoo)


def piece_for(form: str, matrix: scipy.sparse.sparray) -> int:
    """What to fill the rows to. `auto` gathers where the operand outgrows a CPU's cache, unless
    rows are so short that filling dominates, or so long that their pieces take much memory.
    """
    rows, columns = matrix.shape
    suits = columns >= _CACHED_ROWS and PIECE / 2 <= matrix.nnz / rows <= PIECE * 8
    return PIECE if form == "gather" or (form == "auto" and suits) else 1


def _shape(entries: Entries, x: Array) -> tuple[int, int]:
    return len(entries.indptr) - 1, len(x)


FORMS: dict[str, Callable[[Entries, Array], Array]] = {
    form.__name__: form for form in (auto, bcoo, bcsr, csr, coo, gather)
}
