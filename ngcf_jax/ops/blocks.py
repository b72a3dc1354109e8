"""A sparse matrix stored as padded blocks of rows, and the ways to walk through it."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from flax import struct
from jax import Array, lax

Carry = TypeVar("Carry")


class Entries(NamedTuple):
    """Nonzeros in row order, then zero-valued padding that `indptr` leaves out."""

    indptr: Array  # [height + 1]
    rows: Array  # [capacity]
    columns: Array  # [capacity]
    values: Array  # [capacity]


@struct.dataclass
class RowBlocks:
    """Blocks of equal height and capacity, stacked on a first axis that devices can share out.

    Rows count from the start of their block. Columns are sorted within a row.
    """

    entries: Entries
    shape: tuple[int, int] = struct.field(pytree_node=False)

    @classmethod
    def of(cls, matrix: scipy.sparse.sparray, blocks: int = 1, capacity: int = 0) -> Self:
        """Matrices of one shape that are padded to one `capacity` share compiled programs."""
        return jax.device_put(cls.on_host(matrix.tocsr(), blocks, capacity))

    @classmethod
    def on_host(cls, matrix: scipy.sparse.csr_array, blocks: int = 1, capacity: int = 0) -> Self:
        """For a matrix that is used once: jit moves it faster than `device_put` does."""
        matrix.sum_duplicates()
        height = -(-matrix.shape[0] // blocks)
        bounds = np.arange(blocks)[:, None] * height + np.arange(height + 1)
        offsets = matrix.indptr[np.minimum(bounds, matrix.shape[0])]
        indptr = (offsets - offsets[:, :1]).astype(np.int32)
        size = (blocks, max(capacity, indptr.max(), 1))
        rows = np.full(size, height - 1, np.int32)
        columns, values = np.zeros(size, np.int32), np.zeros(size, np.float32)
        for block, (start, stop) in enumerate(offsets[:, [0, -1]]):
            rows[block, : stop - start] = np.arange(height).repeat(np.diff(indptr[block]))
            columns[block, : stop - start] = matrix.indices[start:stop]
            values[block, : stop - start] = matrix.data[start:stop]
        return cls(Entries(indptr, rows, columns, values), matrix.shape)  # type: ignore[arg-type]

    @property
    def height(self) -> int:
        return self.entries.indptr.shape[1] - 1

    @property
    def capacity(self) -> int:
        return self.entries.values.shape[1]

    def coordinates(self) -> tuple[Array, Array]:
        """Each entry's row and column in the whole matrix, [blocks, capacity] each."""
        first_rows = jnp.arange(len(self.entries.rows))[:, None] * self.height
        rows = jnp.minimum(first_rows + self.entries.rows, self.shape[0] - 1)
        return rows, self.entries.columns

    def with_values(self, values: Array) -> Self:
        return type(self)(self.entries._replace(values=values), self.shape)

    def spans(self, rows: Array) -> tuple[Array, Array]:
        """Where each of `rows` starts, as a position for `column_at`, and its length."""
        block, row = jnp.divmod(rows, self.height)
        start = self.entries.indptr[block, row]
        return block * self.capacity + start, self.entries.indptr[block, row + 1] - start

    def lengths(self) -> Array:
        """Of every row."""
        return jnp.diff(self.entries.indptr).ravel()[: self.shape[0]]

    def dense_columns(self, rows: Array) -> Array:
        """`matrix[rows].T`."""

        def add(dense: Array, chunk: Entries) -> Array:
            return dense.at[chunk.columns, chunk.rows].add(chunk.values)

        return self.fold_rows(rows, add, jnp.zeros((self.shape[1], len(rows))))

    def column_at(self, positions: Array) -> Array:
        return self.entries.columns.ravel().take(positions, mode="clip")

    def count_while(self, rows: Array, holds: Callable[[Array, Array], Array]) -> Array:
        """How many leading entries of each row pass `holds(place in the row, column)`.

        A binary search: once false, `holds` must stay false along the row.
        """
        starts, lengths = self.spans(rows)
        bits = self.shape[1].bit_length()

        def try_bit(index: Array, count: Array) -> Array:
            longer = count + (1 << (bits - 1 - index))
            passes = (longer <= lengths) & holds(longer - 1, self.column_at(starts + longer - 1))
            return jnp.where(passes, longer, count)

        return lax.fori_loop(0, bits, try_bit, jnp.zeros_like(lengths))

    def contains(self, rows: Array, columns: Array) -> Array:
        """Whether each of the broadcast (row, column) pairs is an entry."""
        rows, columns = jnp.broadcast_arrays(rows, columns)
        starts, lengths = self.spans(rows)
        place = self.count_while(rows, lambda _, column: column < columns)
        return (place < lengths) & (self.column_at(starts + place) == columns)

    def fold_rows(
        self, rows: Array, visit: Callable[[Carry, Entries], Carry], carry: Carry
    ) -> Carry:
        """Folds `visit` over the entries of `rows` [n], renumbered 0 to n - 1.

        Entries come in chunks of a fixed size, as many as these rows need. The cost follows their
        true lengths, and the result is exact even when every row is a hub.
        """
        typical = len(rows) * self.entries.values.size // self.shape[0]
        size = min(max(typical // 2, 256), 1 << 15)
        starts, lengths = self.spans(rows)
        indptr = jnp.cumulative_sum(lengths, include_initial=True)

        def visit_chunk(chunk: Array, carry: Carry) -> Carry:
            local = jnp.clip(indptr - chunk * size, 0, size)
            row_ends = jnp.zeros(size, jnp.int32).at[local[1:-1]].add(1, mode="drop")
            owners = jnp.cumsum(row_ends)
            positions = (starts - indptr[:-1])[owners] + chunk * size + jnp.arange(size)
            values = self.entries.values.ravel().take(positions, mode="clip")
            values = jnp.where(jnp.arange(size) < local[-1], values, 0)
            return visit(carry, Entries(local, owners, self.column_at(positions), values))

        return lax.fori_loop(0, -(-indptr[-1] // size), visit_chunk, carry)
