import jax
import numpy as np
import pytest

from ngcf_jax.ops.topk import top_k

top_k = jax.jit(top_k, static_argnums=1)


@pytest.mark.parametrize(("n", "k"), [(5, 5), (300, 20), (1024, 3), (3001, 20)])
@pytest.mark.parametrize("levels", [2, 50, 10**6])
def test_equals_a_stable_sort(n, k, levels):
    scores = np.random.default_rng(n).integers(levels, size=(8, n)).astype(np.float32) - levels
    scores[0, 2:] = -np.inf
    scores[1, -1] = 1
    expected = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    best, places = top_k(scores, k)
    np.testing.assert_array_equal(places, expected)
    np.testing.assert_array_equal(best, np.take_along_axis(scores, expected, 1))
