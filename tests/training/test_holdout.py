import dataclasses

import numpy as np
import pytest

import ngcf_jax
from ngcf_jax import InputError
from ngcf_jax.training.configs import RunConfig
from ngcf_jax.training.holdout import Holdout
from tests.helpers import SMALL, WIDE, from_dense


def sampled(data=WIDE, **settings):
    return Holdout.of(data, RunConfig(protocol="sampled", **settings))


def test_negatives_are_99_distinct_unseen_items_and_the_same_for_every_seed():
    holdout = sampled()
    for ranking, known in [
        (holdout.test, WIDE.train + WIDE.test),
        (holdout.validation, WIDE.train),
    ]:
        for user, (item, *negatives) in zip(ranking.users, ranking.candidates, strict=True):
            row = known.toarray()[user]
            assert (row[item], len(set(negatives)), row[negatives].sum()) == (1, 99, 0)
    assert len(np.unique(holdout.test.candidates[:, 1:])) == WIDE.train.shape[1]
    np.testing.assert_array_equal(sampled(seed=3).test.candidates, holdout.test.candidates)


def test_validation_does_not_depend_on_test_pairs_even_if_they_leave_no_negatives():
    other = dataclasses.replace(WIDE, test=from_dense(WIDE.train.toarray() == 0))
    np.testing.assert_array_equal(
        sampled(other).validation.candidates, sampled().validation.candidates
    )


def test_supplied_negatives_choose_the_protocol_and_are_used_as_they_are():
    data = dataclasses.replace(WIDE, negatives=np.full((WIDE.test.nnz, 99), 7))
    holdout = Holdout.of(data, RunConfig())
    assert (holdout.name, holdout.run.select_on) == ("99 supplied negatives", "ndcg@10")
    assert holdout.run.ks == tuple(range(1, 11))
    assert (holdout.test.candidates[:, 1:] == 7).all()
    assert Holdout.of(data, RunConfig(protocol="full")).name == "full ranking"


def test_too_few_negatives_means_full_ranking_so_labelled():
    assert sampled(SMALL).name == "full ranking (too few items to sample negatives)"


@pytest.mark.parametrize("metric", ["recall@10", "hr", "hr@0"])
def test_a_selection_metric_that_the_protocol_lacks_is_refused(metric):
    with pytest.raises(InputError, match="as in ndcg@10"):
        sampled(select_on=metric)


def test_popularity_on_atoy_is_the_published_figure_and_finds_no_unseen_item(data_dir):
    result = ngcf_jax.fit(model="itempop", dataset="atoy", data_dir=data_dir).result
    assert result["test"]["hr@10"] == pytest.approx(0.2840, abs=0.002)
    seen, unseen = result["test_seen_items"], result["test_unseen_items"]
    assert (seen["cases"] + unseen["cases"], unseen["hr@10"]) == (3137, 0)
    assert seen["hr@10"] * seen["cases"] / 3137 == pytest.approx(result["test"]["hr@10"])
