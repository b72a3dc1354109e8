import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.sparse

from ngcf_jax.ops import autotune, kernels, runtime
from ngcf_jax.ops.blocks import RowBlocks
from ngcf_jax.ops.sparse import SparseMatrix, to_bcoo

RANDOM = np.random.default_rng(0)
DENSE = (RANDOM.normal(size=(101, 150)) * (RANDOM.random((101, 150)) < 0.03)).astype(np.float32)
DENSE[7], DENSE[8], DENSE[-1] = RANDOM.normal(size=150), 0, 0  # A hub and two empty rows.
X = jnp.asarray(RANDOM.normal(size=(150, 5)), jnp.float32)
ROWS = {
    "all": None,
    "few": np.array([8, 3, 100, 3, 0, 99]),
    "hubs that fill several chunks": np.array([7] * 11 + [8]),
    "only empty": np.array([8, 100]),
    "many": np.arange(0, 101, 2),
}


def matrix_of(dense, *arguments, **options):
    return SparseMatrix.of(scipy.sparse.csr_array(dense), *arguments, **options)


@pytest.mark.parametrize("rows", ROWS.values(), ids=ROWS)
@pytest.mark.parametrize("form", ["auto", "bcoo", "csr", "coo", "gather"])
def test_product_and_gradient_equal_the_dense_ones(form, rows):
    padding = matrix_of(np.ones_like(DENSE), form)
    dense = DENSE if rows is None else DENSE[rows]
    cotangent = np.random.default_rng(1).normal(size=(len(dense), 5)).astype(np.float32)

    @jax.jit
    def both(matrix):
        product, backward = jax.vjp(lambda x: matrix.rows_times(rows, x), X)
        return product, backward(jnp.asarray(cotangent))[0]

    found = both(matrix_of(DENSE, form, like=padding))
    chex.assert_trees_all_close(found, (dense @ X, dense.T @ cotangent), atol=1e-4)


@pytest.mark.parametrize("rows", [None, ROWS["few"]])
def test_scaling_reaches_the_transpose_and_can_be_learnt(rows):
    matrix, picked = matrix_of(DENSE), slice(None) if rows is None else rows
    weights = np.random.default_rng(2).random(DENSE.shape, np.float32)

    def sparse(weights, x):
        return jnp.sin(matrix.scaled(lambda r, c: weights[r, c]).rows_times(rows, x)).sum()

    def dense(weights, x):
        return jnp.sin(((DENSE * weights) @ x)[picked]).sum()

    found, expected = (jax.jit(jax.value_and_grad(f, (0, 1)))(weights, X) for f in (sparse, dense))
    chex.assert_trees_all_close(found, expected, atol=1e-4)


def test_a_bcoo_goes_in_and_out_unchanged():
    bcoo = to_bcoo(scipy.sparse.csc_array(DENSE))
    np.testing.assert_array_equal(bcoo.todense(), DENSE)
    np.testing.assert_allclose(SparseMatrix.of(bcoo).T @ np.eye(101, dtype="f"), DENSE.T)


def test_a_matrix_without_entries_gives_zeros():
    np.testing.assert_array_equal(matrix_of(np.zeros((3, 150))) @ X, np.zeros((3, 5)))


def test_auto_uses_the_csr_kernel_both_ways_on_a_cpu():
    gradient = jax.jit(jax.grad(lambda x, matrix: jnp.sin(matrix @ x).sum()))
    program = gradient.trace(X, matrix_of(DENSE)).lower(lowering_platforms=("cpu",)).as_text()
    assert program.count("cpu_csr_sparse_dense") == 2


@pytest.mark.parametrize("blocks", [1, 3])
@pytest.mark.parametrize("piece", [1, kernels.PIECE])
def test_a_walk_meets_exactly_the_entries(blocks, piece):
    matrix = RowBlocks.on_host(scipy.sparse.csr_array(DENSE), 999, blocks, piece)
    np.testing.assert_array_equal(jax.jit(RowBlocks.dense_columns)(matrix, np.arange(101)), DENSE.T)
    np.testing.assert_array_equal(matrix.lengths(), np.count_nonzero(DENSE, axis=1))


@pytest.mark.parametrize(("degree", "gathers"), [(2, False), (20, True), (200, False)])
def test_auto_gathers_from_a_large_operand_if_rows_are_of_middling_length(degree, gathers):
    matrix = scipy.sparse.random_array((50, 70_000), density=degree / 70_000, rng=0, dtype="f")
    x, fuller = RANDOM.standard_normal((70_000, 3), np.float32), SparseMatrix.of(matrix)
    part = SparseMatrix.of(scipy.sparse.triu(matrix, 60_000), like=fuller)
    assert (fuller.blocks.piece > 1, fuller.transposed.piece) == (gathers, 1)
    chex.assert_trees_all_equal_shapes(part, fuller)
    np.testing.assert_allclose(jax.jit(SparseMatrix.__matmul__)(fuller, x), matrix @ x, atol=1e-4)


@pytest.mark.parametrize("density", [0.001, 0.3])  # By scattering, and by the whole product.
def test_overlaps_are_the_weighted_product_with_some_rows(density):
    matrix = scipy.sparse.random_array((2000, 1500), density=density, rng=0, format="csr")
    rows, weights = np.array([5, 1999, 5, 70]), np.linspace(1, 2, 1500, dtype=np.float32)
    found = jax.jit(SparseMatrix.overlaps)(SparseMatrix.of(matrix), rows, weights)
    expected = matrix @ (weights * matrix[rows].toarray()).T
    np.testing.assert_allclose(found, expected, rtol=1e-4)
    assert expected.any()


@pytest.mark.parametrize("form", ["auto", "gather"])
def test_in_bfloat16_the_operand_is_rounded_and_the_sums_are_float32(form):
    with jax.default_matmul_precision(runtime.BFLOAT16):
        found = jax.jit(SparseMatrix.__matmul__)(matrix_of(DENSE, form), X)
    assert found.dtype == jnp.float32
    np.testing.assert_allclose(found, DENSE @ np.float32(X.astype(jnp.bfloat16)), atol=1e-4)
    assert np.abs(found - DENSE @ X).max() > 1e-3


def test_dealing_rows_out_balances_ids_that_are_sorted_by_popularity():
    degrees = (2000 / np.arange(1, 4001) ** 0.6).astype(int)
    matrix = scipy.sparse.csr_array(np.arange(2000) < degrees[:, None])
    assert matrix[:1000].nnz > 2 * matrix.nnz / 4
    assert RowBlocks.on_host(matrix, blocks=4).capacity < 1.05 * matrix.nnz / 4


def test_on_an_accelerator_auto_is_the_fastest_form_that_runs_and_is_right(monkeypatch):
    def unsupported(entries, x):
        raise NotImplementedError

    def wrong(entries, x):
        return jnp.zeros((len(entries.indptr) - 1, x.shape[1]))

    matrix = scipy.sparse.random_array((400, 500), density=0.6, rng=0, format="csr", dtype="f")
    if jax.default_backend() == "cpu":
        assert autotune.settled("auto", matrix) == "auto"
    monkeypatch.setitem(autotune.CANDIDATES, jax.default_backend(), ("csr", "coo", "gather"))
    monkeypatch.setitem(kernels.FORMS, "csr", unsupported)
    monkeypatch.setitem(kernels.FORMS, "coo", wrong)
    assert autotune.settled("auto", matrix) == "gather"
    assert autotune.settled("bcoo", matrix) == "bcoo"
    monkeypatch.setattr(autotune, "seconds", lambda *_: {"csr": 2e-4, "coo": 1e-4, "gather": 1})
    assert autotune.settled("auto", matrix) == "coo"
