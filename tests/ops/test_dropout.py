import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ngcf_jax.ops.dropout import drop_elements, scaled_mask


def mask(seed, rate, size=500):
    ids = jnp.arange(size)
    return np.asarray(scaled_mask(jax.random.key(seed), rate, ids[:, None], ids))


@pytest.mark.parametrize("rate", [0.0, 0.1, 0.5, 0.8])
def test_drops_at_the_rate_and_keeps_the_mean(rate):
    assert np.mean(mask(0, rate) == 0) == pytest.approx(rate, abs=0.004)
    assert mask(0, rate).mean() == pytest.approx(1, abs=0.015)


def test_entries_are_independent_of_neighbours_mirror_images_and_other_keys():
    own = mask(1, 0.5)
    for other in (np.roll(own, 1, 0), np.roll(own, 1, 1), own.T, mask(2, 0.5)):
        assert abs(np.corrcoef(own.ravel(), other.ravel())[0, 1]) < 0.012
    for axis in (0, 1):  # The spread of 500 fair coins' mean, times 2.
        assert own.mean(axis).std() == pytest.approx(500**-0.5, rel=0.15)


def test_some_rows_get_the_mask_that_they_have_in_the_whole():
    key, rows, x = jax.random.key(0), jnp.array([5, 1, 5]), jnp.ones((9, 16))
    whole = drop_elements(key, 0.5, x, jnp.arange(9))
    np.testing.assert_array_equal(drop_elements(key, 0.5, x[rows], rows), whole[rows])
