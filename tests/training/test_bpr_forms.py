"""BPR with shared negatives, and HOP-Rec's BPR on walks."""

import chex
import jax
import numpy as np
import pytest

from ngcf_jax.models.configs import VectorConfig
from ngcf_jax.models.mf import MF
from ngcf_jax.training import objectives
from ngcf_jax.training.configs import VectorBPRConfig, WalkBPRConfig
from tests import reference
from tests.helpers import random_pairs

PAIRS = random_pairs(8, 11, density=0.35)
HISTORY, MODEL = PAIRS.toarray(), MF(VectorConfig(embedding_size=3))
GRAPH = MODEL.build_graph(PAIRS)
PARAMS = {"embeddings": np.random.default_rng(0).normal(size=(19, 3))}


def loss_and_gradient(objective, key):
    batch = objective.draw(key, GRAPH)
    return jax.value_and_grad(objective.loss, 1)(MODEL, PARAMS, GRAPH, batch, key), batch


@pytest.mark.parametrize(("negatives", "l2_on"), [(4, "batch"), (50, "parameters")])
def test_shared_negatives_estimate_the_mean_over_all_triples(negatives, l2_on):
    config = VectorBPRConfig(
        batch_size=390, positives=3, negatives=negatives, l2=0.1, l2_on=l2_on, temperature=0.5
    )

    def exact(params):
        users, items = np.split(params["embeddings"], [8])
        total = 0
        for u, i in zip(*HISTORY.nonzero(), strict=True):
            unseen = items[HISTORY[u] == 0]
            total += np.log(1 + np.exp((unseen - items[i]) @ users[u] / 0.5)).mean()
            if l2_on == "batch":
                total += 0.05 * ((users[u] ** 2 + items[i] ** 2).sum() + (unseen**2).sum(1).mean())
        of_all = 0.1 * (params["embeddings"] ** 2).sum() / 390
        return total / PAIRS.nnz + (of_all if l2_on == "parameters" else 0)

    objective, keys = (
        objectives.build("bpr", config, PAIRS),
        jax.random.split(jax.random.key(0), 3000),
    )
    draws = jax.jit(lambda keys: jax.lax.map(lambda k: loss_and_gradient(objective, k)[0], keys))
    loss, gradient = jax.tree.map(lambda leaf: leaf.mean(axis=0), draws(keys))
    assert loss == pytest.approx(exact(PARAMS), rel=0.01)
    chex.assert_trees_all_close(gradient, reference.gradient(exact, PARAMS), atol=0.01)


def test_a_shared_negative_that_the_user_has_counts_for_nothing():
    objective = objectives.build("bpr", VectorBPRConfig(positives=2, negatives=11), PAIRS)
    users, positives, negatives, weights = jax.jit(objective.draw)(jax.random.key(0), GRAPH)
    assert HISTORY[users[..., None], positives].all()
    np.testing.assert_array_equal(weights == 0, HISTORY[users[..., None], negatives[:, None]])


def test_walks_reach_each_item_as_often_as_the_transition_matrix_says():
    objective = objectives.build("bpr", WalkBPRConfig(batch_size=60_000), PAIRS)
    batch = jax.jit(objective.draw)(jax.random.key(0), GRAPH)
    users, items = np.ravel(batch.users), np.reshape(batch.positives, (-1, 3))
    out, back = (side / np.maximum(side.sum(1, keepdims=True), 1) for side in (HISTORY, HISTORY.T))
    expected = HISTORY / PAIRS.nnz
    for hop in range(3):
        counts = np.bincount(users * 11 + items[:, hop], minlength=88).reshape(8, 11)
        np.testing.assert_allclose(counts / len(users), expected, atol=0.004)
        expected = expected @ back @ out


def test_the_kth_item_weighs_one_over_k_and_is_skipped_when_far_ahead():
    objective = objectives.build("bpr", WalkBPRConfig(batch_size=32, l2=0, group_size=1), PAIRS)
    found, batch = jax.jit(loss_and_gradient)(objective, jax.random.key(0))
    skipped = []

    def expected(params):
        users, items, total = *np.split(params["embeddings"], [8]), 0
        for [u], [walk], [j], [[weight]] in zip(*map(np.asarray, batch), strict=True):
            for k in (1, 2, 3):
                gap = users[u] @ (items[walk[k - 1]] - items[j])
                skipped.append(gap.real > 1 / k)
                total += 0 if skipped[-1] else weight * np.log(1 + np.exp(-gap)) / k
        return total / 32

    both = expected(PARAMS), reference.gradient(expected, PARAMS)
    chex.assert_trees_all_close(found, both, rtol=1e-4, atol=1e-6)
    assert 0.1 < np.mean(skipped) < 0.9
