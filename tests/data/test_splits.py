import numpy as np
import pytest

from ngcf_jax.data.demo import synthetic
from ngcf_jax.data.pairs import user_degrees
from ngcf_jax.data.splits import divide, last_of_each, share_of_each
from tests.helpers import from_dense, random_pairs


def hold_out(pairs, share, seed):
    return divide(pairs, share_of_each(pairs, share, seed))


def hold_out_one(pairs, times, seed):
    return divide(pairs, last_of_each(pairs, times, seed))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("share", [0.1, 0.9])
def test_the_parts_are_disjoint_and_every_user_keeps_an_item(share, seed):
    pairs = random_pairs(200, 31, density=0.05, seed=seed)
    kept, held = hold_out(pairs, share, seed)
    np.testing.assert_array_equal((kept + held).toarray(), pairs.toarray())
    np.testing.assert_array_equal(user_degrees(kept) > 0, user_degrees(pairs) > 0)


def test_the_share_is_met_evenly_over_items_and_the_seed_decides():
    pairs = random_pairs(4000, 21, density=0.4)
    held = hold_out(pairs, 0.1, 0)[1]
    np.testing.assert_allclose(held.sum(0)[:-1] / pairs.sum(0)[:-1], 0.1, atol=0.025)
    assert (held != hold_out(pairs, 0.1, 0)[1]).nnz == 0
    assert (held != hold_out(pairs, 0.1, 1)[1]).nnz > 0


def test_the_demo_is_seeded_and_says_that_it_is_synthetic():
    assert synthetic().fingerprint() == synthetic().fingerprint() != synthetic(seed=1).fingerprint()
    assert "synthetic" in synthetic().label


def test_one_item_is_held_the_latest_and_never_the_only_one():
    pairs = from_dense([[1, 1, 1], [0, 1, 0], [1, 0, 1]])
    times = np.array([978300760, 978300761, 5, 9, 2, 1])
    assert hold_out_one(pairs, times, 0)[1].toarray().tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize("times", [None, np.ones(9000)])
def test_equal_or_missing_times_favour_no_item(times):
    held = hold_out_one(from_dense(np.ones((3000, 3))), times, 0)[1]
    np.testing.assert_allclose(held.sum(0), 1000, rtol=0.1)
