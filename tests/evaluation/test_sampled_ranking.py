import itertools

import numpy as np
import pytest

from ngcf_jax import InputError
from ngcf_jax.evaluation.sampled_ranking import SampledRanking
from tests.helpers import lookup_scorer


def evaluate(scores, candidates, ks=(10,)):
    scores = np.asarray(scores)
    users = np.arange(len(candidates), dtype=np.int32) % len(scores)
    return SampledRanking(users, np.array(candidates), ks)(lookup_scorer(scores))


def test_hand_worked_ranks():
    found = evaluate([[5, 9, 7, 1], [5, 1, 2, 3]], [[0, 1, 2, 3]] * 2, ks=(2, 3))
    expected = {"hr@2": 0.5, "hr@3": 1, "ndcg@2": 0.5, "ndcg@3": 0.75, "mrr@2": 0.5, "mrr@3": 2 / 3}
    assert found == pytest.approx(expected)


def test_a_constant_scorer_gets_chance():
    assert evaluate(np.ones((3, 100)), [np.arange(100)] * 3)["hr@10"] == pytest.approx(0.1)


def test_ties_give_the_mean_over_every_way_to_break_them():
    scores, candidates = np.array([2, 2, 3, 2, 1]), [np.arange(5)]
    broken = [
        evaluate([scores + np.array(order) / 10], candidates, (3,))
        for order in itertools.permutations(range(5))
    ]
    means = {name: np.mean([one[name] for one in broken]) for name in broken[0]}
    assert evaluate([scores], candidates, (3,)) == pytest.approx(means)


def test_a_copy_of_the_test_item_among_its_negatives_does_not_count():
    assert evaluate([[2, 1]], [[0, 0, 1]], (1,))["hr@1"] == 1


def test_more_cases_than_one_call_holds():
    candidates = [[0, 1]] * 70 + [[1, 0]] * 30
    assert evaluate([[2, 1]], candidates, (1,))["hr@1"] == pytest.approx(0.7)


def test_a_nan_is_an_error():
    with pytest.raises(InputError, match="not finite"):
        evaluate([[1, np.nan]], [[0, 1]])
