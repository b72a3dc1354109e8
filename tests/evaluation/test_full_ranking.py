import numpy as np
import pytest

from ngcf_jax import InputError
from ngcf_jax.evaluation import metrics
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.ops.blocks import RowBlocks
from tests.helpers import from_dense, lookup_scorer


def evaluate(scores, seen, relevant, ks):
    protocol = FullRanking.of(RowBlocks.of(from_dense(seen)), from_dense(relevant), ks)
    return protocol(lookup_scorer(scores))


@pytest.mark.parametrize(
    ("hits", "relevant", "expected"),
    [
        ([1, 0, 0], 2, [0.5, 0.6131, 1 / 3, 1, 0.5, 1]),
        ([1, 0, 1], 2, [1, 0.9197, 2 / 3, 1, 5 / 6, 1]),
        ([0, 1, 1], 9, [2 / 9, 0.5307, 2 / 3, 1, 7 / 18, 0.5]),
        ([0, 0, 0], 1, [0, 0, 0, 0, 0, 0]),
    ],
)
def test_hand_worked_metrics(hits, relevant, expected):
    names = ["recall", "ndcg", "precision", "hr", "map", "mrr"]
    found = [metrics.PER_USER[name](np.array([hits]), np.array([relevant]))[0] for name in names]
    np.testing.assert_allclose(found, expected, atol=5e-5)


def by_sorting(scores, seen, relevant, k):
    per_user, shown = [], set()
    for user in np.flatnonzero(relevant.any(1)):
        order = np.lexsort((relevant[user], -scores[user]))
        top = order[~seen[user][order]][:k]
        shown.update(top)
        ranks, n = 1 + np.flatnonzero(relevant[user][top]), relevant[user].sum()
        ideal = sum(1 / np.log2(rank + 1) for rank in range(1, min(k, n) + 1))
        per_user.append(
            {
                "recall": len(ranks) / n,
                "precision": len(ranks) / k,
                "hr": len(ranks) > 0,
                "ndcg": sum(1 / np.log2(ranks + 1)) / ideal,
                "map": sum(found / rank for found, rank in enumerate(ranks, 1)) / min(k, n),
                "mrr": 1 / ranks[0] if len(ranks) else 0,
            }
        )
    means = {f"{name}@{k}": np.mean([one[name] for one in per_user]) for name in per_user[0]}
    return means | {f"coverage@{k}": len(shown) / scores.shape[1]}


@pytest.mark.parametrize("levels", [5, 10**6], ids=["ties", "no ties"])
@pytest.mark.parametrize("shape", [(70, 1500), (9000, 12)], ids=str)
def test_equals_sorting_each_user(shape, levels):
    random = np.random.default_rng(0)
    scores = random.integers(-levels, levels, shape) / 4
    draws = random.random(shape)
    seen, relevant = draws < 0.3, draws > 0.8
    relevant[::7] = False
    expected = by_sorting(scores, seen, relevant, 3) | by_sorting(scores, seen, relevant, 20)
    assert evaluate(scores, seen, relevant, (3, 20)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("constant", [0.0, 1.0, -3e30, 1e-37])
def test_a_constant_scorer_gets_no_hit_among_100_candidates(constant):
    found = evaluate(np.full((100, 100), constant), np.zeros((100, 100)), np.eye(100), (10,))
    assert found["hr@10"] == 0


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("item", [1, 777, 1999])
def test_scores_that_are_not_finite_are_an_error(bad, item):
    scores = np.ones((2, 2000))
    scores[1, item] = bad
    with pytest.raises(InputError, match="not finite"):
        evaluate(scores, np.zeros((2, 2000)), np.eye(2, 2000), (10,))


def test_a_list_ends_where_the_unseen_items_do():
    seen = [[1, 0, 1, 1, 0], [1, 1, 1, 1, 1]]
    scorer = lookup_scorer([[9, 1, 8, 7, 2], [1, 2, 3, 4, 5]])
    (lists,) = scorer.lists(np.array([1, 0]), 10, RowBlocks.of(from_dense(seen)))
    assert lists.items.tolist() == [[-1] * 5, [4, 1, -1, -1, -1]]
