"""The product of a sparse matrix and a dense one, with a gradient as fast as the product."""

from collections.abc import Callable
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from flax import struct
from jax import Array, lax
from jax.experimental.sparse import BCOO

from ngcf_jax.ops import kernels, sharding
from ngcf_jax.ops.blocks import Entries, RowBlocks
from ngcf_jax.ops.runtime import BFLOAT16
from ngcf_jax.ops.sharding import COPIED, SHARED_OUT

# Above this share of the rows, the whole product is faster than a walk through the rows asked for.
_FEW_ROWS = 1 / 8
_WIDEST_GATHER = 128  # For `auto`. Wider rows gain little, and their pieces take much memory.
_VISIT_COST = 128  # Of one scattered entry, in the multiplications of a whole product.


@struct.dataclass
class SparseMatrix:
    """A rectangular sparse matrix that carries its transpose.

    JAX differentiates a sparse product by gather and scatter. A product with a prebuilt transpose
    gives the same gradient and uses the backend's fast kernel.
    """

    blocks: RowBlocks
    transposed: RowBlocks
    form: str = struct.field(pytree_node=False)

    @classmethod
    def of(
        cls,
        matrix: BCOO | scipy.sparse.sparray,
        form: str = "auto",
        like: Self | None = None,
    ) -> Self:
        """`form` is in `kernels.FORMS`. Padded `like` a fuller matrix, it shares its programs."""
        if isinstance(matrix, BCOO):
            values, coordinates = np.asarray(matrix.data), np.asarray(matrix.indices).T
            matrix = scipy.sparse.csr_array((values, tuple(coordinates)), matrix.shape)

        def stored(matrix: scipy.sparse.sparray, fuller: RowBlocks | None) -> RowBlocks:
            if fuller:
                return RowBlocks.of(matrix, fuller.capacity, fuller.piece)
            return RowBlocks.of(matrix, piece=kernels.piece_for(form, matrix))

        forward, transposed = stored(matrix, like.blocks if like else None), matrix.T.tocsr()
        if matrix.shape == transposed.shape and not (matrix != transposed).nnz:
            return cls(forward, forward, form)
        return cls(forward, stored(transposed, like.transposed if like else None), form)

    @classmethod
    def forward_only(cls, matrix: scipy.sparse.csr_array, capacity: int) -> Self:
        """Quick to build, for products that need neither the transpose nor a gradient."""
        return cls(RowBlocks.on_host(matrix, capacity=capacity), None, "auto")  # type: ignore[arg-type]

    @property
    def shape(self) -> tuple[int, int]:
        return self.blocks.shape

    @property
    def T(self) -> Self:
        return type(self)(self.transposed, self.blocks, self.form)

    def scaled(self, factor: Callable[[Array, Array], Array]) -> Self:
        """Each entry times `factor(row, column)`, here and in the transpose."""
        forward = self.blocks.entries.values * factor(*self.blocks.coordinates())
        backward = self.transposed.entries.values * factor(*self.transposed.coordinates()[::-1])
        return type(self)(
            self.blocks.with_values(forward), self.transposed.with_values(backward), self.form
        )

    def __matmul__(self, x: Array) -> Array:
        return _product(self, x, None)

    def rows_times(self, rows: Array | None, x: Array) -> Array:
        """`(self @ x)[rows]`, at the cost of those rows alone when they are few. None is all."""
        if rows is None:
            return self @ x
        if len(rows) > _FEW_ROWS * self.shape[0] or self.blocks.count > 1:
            return (self @ x)[rows]
        return _product(self, x, rows)

    def overlaps(self, rows: Array, weights: Array) -> Array:
        """`self @ (weights * self[rows]).T`, for `weights` [columns]: [all rows, n].

        Where few rows share a column with `rows`, only those are visited.
        """

        def visit(total: Array, own: Entries) -> Array:
            scales = own.values * weights[own.columns]

            def add(total: Array, others: Entries) -> Array:
                places = others.columns, own.rows[others.rows]
                return total.at[places].add(others.values * scales[others.rows])

            return self.transposed.fold_rows(own.columns, add, total)

        def count(total: Array, own: Entries) -> Array:
            return total + jnp.sum(
                jnp.where(own.values != 0, self.transposed.spans(own.columns)[1], 0.0)
            )

        visits = self.blocks.fold_rows(rows, count, jnp.float32(0))
        return lax.cond(
            visits * _VISIT_COST < self.blocks.entries.values.size * (len(rows) + 8.0),
            lambda: self.blocks.fold_rows(rows, visit, jnp.zeros((self.shape[0], len(rows)))),
            lambda: self @ (weights[:, None] * self.blocks.dense_columns(rows)),
        )


def to_bcoo(matrix: scipy.sparse.sparray) -> BCOO:
    """Its arrays stay on the host, as they may be too large for any one device."""
    entries = scipy.sparse.csr_array(matrix).sorted_indices().tocoo()
    arrays = entries.data.astype(np.float32), np.stack(entries.coords, 1, dtype=np.int32)
    info = {"shape": matrix.shape, "indices_sorted": True, "unique_indices": False}
    return BCOO.tree_unflatten(info, arrays)


def as_operand(x: Array) -> Array:
    """`x` as a product reads it. Like a dense one, it follows JAX's default matmul precision."""
    if jax.config.values["jax_default_matmul_precision"] != BFLOAT16:
        return x
    return lax.reduce_precision(x, 8, 7).astype(jnp.bfloat16)  # XLA may skip a cast alone.


def _multiply(matrix: SparseMatrix, x: Array, rows: Array | None) -> Array:
    kernel, x = kernels.FORMS[matrix.form], as_operand(x)
    if rows is not None:
        kernel = kernels.auto if matrix.form == "gather" else kernel  # A walk has no pieces.
        return matrix.blocks.fold_rows(
            rows, lambda total, chunk: total + kernel(chunk, x), jnp.zeros((len(rows), x.shape[1]))
        )
    if matrix.blocks.piece > 1 and x.shape[1] <= _WIDEST_GATHER:
        kernel = kernels.gather

    def of_block(block: Entries, x: Array) -> Array:
        return kernel(Entries(*(part[0] for part in block)), x)[None]

    # Each device gathers all of x. It then swaps the rows that it was dealt for its run of rows.
    dealt = sharding.on_each(of_block, SHARED_OUT, COPIED)(matrix.blocks.entries, x)
    in_order = sharding.split(dealt, axis=1).swapaxes(0, 1).reshape(-1, x.shape[1])
    return sharding.split(in_order[: matrix.shape[0]])


def _gradients(
    inputs: tuple[SparseMatrix, Array, Array | None], cotangent: Array
) -> tuple[SparseMatrix, Array, None]:
    matrix, x, rows = inputs
    if rows is None:
        of_x = matrix.T @ cotangent
    else:

        def scatter(total: Array, chunk: Entries) -> Array:
            messages = chunk.values[:, None] * cotangent[chunk.rows]
            return total.at[chunk.columns].add(messages, mode="promise_in_bounds")

        of_x = matrix.blocks.fold_rows(rows, scatter, jnp.zeros_like(x))
        cotangent = jnp.zeros((matrix.shape[0], x.shape[1]), x.dtype).at[rows].add(cotangent)

    # Only a model that learns edge weights, through `scaled`, needs this. Else jit removes it.
    entry_rows, entry_columns = matrix.blocks.coordinates()
    of_values = jnp.sum(cotangent[entry_rows] * x[entry_columns], axis=-1)
    zero = jax.tree.map(jax.custom_derivatives.zero_from_primal, matrix)
    return zero.replace(blocks=zero.blocks.with_values(of_values)), of_x, None


_product = jax.custom_vjp(_multiply)
_product.defvjp(lambda *inputs: (_multiply(*inputs), inputs), _gradients)
