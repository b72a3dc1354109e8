"""A sparse matrix stored as padded blocks of rows, and the ways to walk through it."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

import jax.numpy as jnp
import numpy as np
import scipy.sparse
from flax import struct
from jax import Array, lax

from ngcf_jax.errors import InputError
from ngcf_jax.ops import sharding

Carry = TypeVar("Carry")


class Entries(NamedTuple):
    """Nonzeros in row order, then zero-valued padding that `indptr` leaves out."""

    indptr: Array  # [height + 1]
    rows: Array  # [capacity]
    columns: Array  # [capacity]
    values: Array  # [capacity]


@struct.dataclass
class RowBlocks:
    """Blocks of equal height and capacity, stacked on a first axis: one for each device.

    Rows are dealt out in turn, so row r is row r // n of block r % n. That balances the entries
    even where ids are sorted by popularity. Columns are sorted within a row.
    """

    entries: Entries
    sizes: Array  # [blocks, height]: the rows' lengths.
    shape: tuple[int, int] = struct.field(pytree_node=False)
    # Zero-valued copies of a row's last entry fill it to a multiple of this.
    piece: int = struct.field(pytree_node=False)

    @classmethod
    def of(cls, matrix: scipy.sparse.sparray, capacity: int = 0, piece: int = 1) -> Self:
        """Matrices of one shape that are padded to one `capacity` share compiled programs."""
        return sharding.put(cls.on_host(matrix.tocsr(), capacity, sharding.count(), piece))

    @classmethod
    def on_host(
        cls, matrix: scipy.sparse.csr_array, capacity: int = 0, blocks: int = 1, piece: int = 1
    ) -> Self:
        """For a matrix that is used once: jit moves it faster than `device_put` does."""
        matrix.sum_duplicates()
        height = -(-matrix.shape[0] // blocks**2) * blocks  # So that blocks can swap equal runs.
        sizes = np.zeros(height * blocks, np.int32)
        sizes[: matrix.shape[0]] = np.diff(matrix.indptr)
        sizes = sizes.reshape(height, blocks).T
        stored = sizes + -sizes % piece
        size = (blocks, -(-max(capacity, int(stored.sum(axis=1).max()), 1) // piece) * piece)
        if size[0] * size[1] >= 2**31:
            raise InputError(f"The graph has {matrix.nnz:,} entries, and JAX counts below 2^31.")
        indptr, rows = np.zeros((blocks, height + 1), np.int32), np.full(size, height - 1, np.int32)
        columns, values = np.zeros(size, np.int32), np.zeros(size, np.float32)
        stored.cumsum(axis=1, out=indptr[:, 1:])
        for block in range(blocks):
            part, real = matrix if blocks == 1 else matrix[block::blocks], slice(indptr[block, -1])
            rows[block, real] = np.arange(height, dtype=np.int32).repeat(stored[block])
            columns[block, real], values[block, real] = _filled(part, piece)
        return cls(Entries(indptr, rows, columns, values), sizes, matrix.shape, piece)  # type: ignore[arg-type]

    @property
    def count(self) -> int:
        return len(self.entries.indptr)

    @property
    def capacity(self) -> int:
        return self.entries.values.shape[1]

    def coordinates(self) -> tuple[Array, Array]:
        """Each entry's row and column in the whole matrix, [blocks, capacity] each."""
        rows = self.entries.rows * self.count + jnp.arange(self.count)[:, None]
        return jnp.minimum(rows, self.shape[0] - 1), self.entries.columns

    def with_values(self, values: Array) -> Self:
        return dataclasses.replace(self, entries=self.entries._replace(values=values))

    def spans(self, rows: Array) -> tuple[Array, Array]:
        """Where each of `rows` starts, as a position for `column_at`, and its length."""
        block = rows % self.count
        row = block * self.sizes.shape[1] + rows // self.count
        start = sharding.take(self.entries.indptr, row + block)
        return block * self.capacity + start, sharding.take(self.sizes, row)

    def lengths(self) -> Array:
        """Of every row."""
        return self.sizes.T.ravel()[: self.shape[0]]

    def dense_columns(self, rows: Array) -> Array:
        """`matrix[rows].T`."""

        def add(dense: Array, chunk: Entries) -> Array:
            return dense.at[chunk.columns, chunk.rows].add(chunk.values)

        return self.fold_rows(rows, add, jnp.zeros((self.shape[1], len(rows))))

    def column_at(self, positions: Array) -> Array:
        return sharding.take(self.entries.columns, positions)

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
            values = sharding.take(self.entries.values, positions)
            values = jnp.where(jnp.arange(size) < local[-1], values, 0)
            return visit(carry, Entries(local, owners, self.column_at(positions), values))

        return lax.fori_loop(0, -(-indptr[-1] // size), visit_chunk, carry)


def _filled(matrix: scipy.sparse.csr_array, piece: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and the values of rows that are filled to whole pieces."""
    if piece == 1:
        return matrix.indices, matrix.data
    missing = -np.diff(matrix.indptr) % piece
    ends = matrix.indptr[1:].repeat(missing)
    columns = np.insert(matrix.indices, ends, matrix.indices[ends - 1])
    return columns, np.insert(matrix.data, ends, 0)


def capacity_for(matrix: scipy.sparse.csr_array) -> int:
    """That of `RowBlocks.of(matrix)`."""
    lengths, blocks = np.diff(matrix.indptr), sharding.count()
    return max(int(lengths[block::blocks].sum()) for block in range(blocks))
