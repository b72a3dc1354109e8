import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ngcf_jax import InputError
from ngcf_jax.data.pairs import pairs_of
from ngcf_jax.models.configs import EmbeddingConfig
from ngcf_jax.models.mf import MF
from ngcf_jax.training.configs import BCEConfig, BPRConfig
from ngcf_jax.training.objectives import BCE, BPR
from ngcf_jax.training.samplers import Weighted
from tests.helpers import from_dense, random_pairs

KEY = jax.random.key(0)


def triples(pairs, **settings):
    model = MF(EmbeddingConfig())
    objective = BPR.of(BPRConfig(**settings), pairs)
    users, items = jax.device_get(jax.jit(BPR.draw)(objective, KEY, model.build_graph(pairs)))
    return users, *items.T


def shares(users, items, shape):
    counts = np.zeros(shape)
    np.add.at(counts, (users, items), 1)
    return counts / counts.sum()


@pytest.mark.parametrize("exponent", [0, 1])
def test_triples_follow_their_exact_distribution(exponent):
    pairs = random_pairs(6, 9, density=0.5)
    dense = pairs.toarray()
    degrees = dense.sum(1, keepdims=True)
    weights = (degrees > 0) * degrees**exponent
    weights /= weights.sum()
    users, positives, negatives = triples(pairs, batch_size=200_000, user_exponent=exponent)
    for items, allowed in [(positives, dense), (negatives, 1 - dense)]:
        expected = weights * allowed / np.maximum(allowed.sum(1, keepdims=True), 1)
        np.testing.assert_allclose(shares(users, items, dense.shape), expected, rtol=0.08)


@pytest.mark.parametrize("free", [0, 4, 9])
def test_a_user_with_every_item_is_skipped_and_one_with_all_but_one_gets_it(free):
    users, _, negatives = triples(from_dense([[1] * 10, np.arange(10) != free]))
    assert set(users) == {1}
    assert set(negatives) == {free}


def test_bce_batches_hold_one_positive_then_independent_negatives():
    pairs, config = random_pairs(6, 40), BCEConfig(batch_size=5003, negatives=4)
    users, items = BCE.of(config, pairs).draw(KEY, MF(EmbeddingConfig()).build_graph(pairs))
    np.testing.assert_array_equal(pairs.toarray()[users[:, None], items], [[1, 0, 0, 0, 0]] * 1000)
    assert np.mean(items[:, 1] == items[:, 2]) < 0.07


def test_no_negatives_at_all_is_an_error():
    with pytest.raises(InputError, match="Every user has every item"):
        triples(from_dense(np.ones((2, 3))))


def test_more_than_2_to_the_31_possible_pairs():
    # The last user lacks only the last item.
    pairs = pairs_of(np.full(91_598, 52_642), np.arange(91_598), (52_643, 91_599))
    users, positives, negatives = triples(pairs)
    assert (set(users), set(negatives)) == ({52_642}, {91_598})
    assert 80_000 < positives.max() < 91_598


def test_even_draws_stay_within_one_of_their_expected_counts():
    degrees = np.array([0, 10, 0, 1, 39, 50, 0])
    draws = Weighted.by_degree(degrees, 1).draw_evenly(KEY, (50, 200))
    counts = np.array([np.bincount(row, minlength=7) for row in np.asarray(draws)])
    assert np.abs(counts - 2 * degrees).max() <= 1
    assert not counts[:, degrees == 0].any()


def test_even_draws_reach_the_last_of_many_ids():
    draws = Weighted.by_degree(np.ones(300_000), 1).draw_evenly(KEY, (100, 32_768))
    assert np.bincount(np.ravel(draws), minlength=300_000)[-2:].min() > 0


def test_the_extreme_random_numbers_go_to_ids_with_weight():
    extremes = jnp.array([0, 2**32 - 1], jnp.uint32)
    assert Weighted.by_degree(np.array([0, 3, 4, 0]), 0).draw(extremes).tolist() == [1, 2]
