"""What every model in the name table must do."""

import re

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import ngcf_jax
from ngcf_jax.evaluation import ranking, sampled_ranking
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.evaluation.sampled_ranking import SampledRanking
from ngcf_jax.models import table
from ngcf_jax.training import plan, stages, step
from tests.helpers import SMALL, only_cpu

NARROW = {
    "embedding_size": 8,
    "layer_sizes": (32, 16),
    "representation_sizes": (8, 16),
    "matching_size": 8,
    "feature_sizes": (16,),
}


# NGCF-1's other layers, and NGCF-SVD, by the names that they have in these tests.
VARIANTS = {
    f"ngcf_{name}": {"layer_sizes": (8,), "variant": name} for name in ("svdpp", "gcmc", "pinsage")
} | {"ngcf_svd": {"layer_sizes": (8,), "variant": "svdpp", "aggregation": "sum"}}


@pytest.fixture(scope="module", params=[*table.MODELS, *VARIANTS])
def case(request):
    return request.param


@pytest.fixture(scope="module")
def name(case):
    return "ngcf" if case in VARIANTS else case


@pytest.fixture(scope="module")
def settings(name, case):
    _, config, family = table.entry(name)
    settings = {key: value for key, value in NARROW.items() if key in config.names()}
    settings |= VARIANTS.get(case, {})
    if family == "towers":
        settings |= {
            "batch_size": 512,
            "learning_rate": 0.02,
            "weight_decay": 0.02,
            "weight_rate_ratio": 1,
            "validate_every": 100,  # Hidden layers start slowly.
            "embedding_std": 0.1,
        }
    if name == "eals":
        settings |= {"missing_weight": 10, "ridge": 1}
    settings |= {"embedding_size": 8} if name == "blend" else {"pretrain": ()}
    if name == "graph_filter":
        settings |= {"rank": 4}
    return settings | {"select_on": "recall@5", "ks": 5}


@pytest.fixture(scope="module")
def fitted(name, settings):
    return ngcf_jax.fit(SMALL, name, max_steps=200, **settings)


def test_learns_the_communities(name, fitted):
    # Chance is about 0.12, and popularity cannot know a user's community.
    assert fitted.result["test"]["recall@5"] > (0.12 if name == "itempop" else 0.25)


def test_pairs_and_blocks_give_one_score_and_both_protocols_one_result(name, fitted):
    trained = fitted.trained
    model = table.build(name, trained.config)
    scorer = Scorer(model, trained.params, model.build_graph(SMALL.train), trained.state)
    lists = fitted.recommend(k=4)
    items = lists["item"].astype(np.int32).to_numpy().reshape(60, 4)
    pairs = jax.jit(model.run, static_argnums=0)("score_pairs", *scorer[1:], jnp.arange(60), items)
    chex.assert_shape(pairs, (60, 4))
    own = (lists["source"] == "model").to_numpy()
    np.testing.assert_allclose(pairs.ravel()[own], lists["score"][own], rtol=1e-4, atol=1e-5)
    users = np.flatnonzero(own[::4])
    first = np.mean(1 / np.sum(pairs == pairs[:, :1], axis=1)[users])  # Ties share the rank.
    found = SampledRanking(users, items[users], (1,))(scorer)["hr@1"]
    assert found == pytest.approx(float(first), abs=0.05)


def test_survives_saving(fitted, tmp_path):
    fitted.save(tmp_path)
    assert ngcf_jax.load(tmp_path).recommend().equals(fitted.recommend())


def test_a_new_history_gets_unseen_items_of_its_community(name, fitted):
    random = np.random.default_rng(0)
    histories = {n: random.choice(12, 3, replace=False) * 4 + n % 4 for n in range(64)}
    lists = fitted.recommend(history=histories, k=2).astype({"user": int, "item": int})
    assert set(lists["source"]) == {"history"}
    assert not any(row.item in histories[row.user] for row in lists.itertuples())
    if name != "itempop":
        assert np.mean(lists["item"] % 4 == lists["user"] % 4) > 0.35  # Chance is 0.2.


def test_a_model_without_user_ids_gives_a_users_history_that_users_list(name, fitted):
    own = fitted.recommend("0", k=3)
    new = fitted.recommend(history=SMALL.train[[0]].indices, k=3)
    exact = name in ("cfnet", "cfnet_rl", "cfnet_ml", "jncf", "graph_filter", "itempop")
    assert np.allclose(new["score"], own["score"], rtol=1e-4) == exact


@only_cpu
def test_resumes_exactly(name, settings, fitted, tmp_path):
    ngcf_jax.fit(SMALL, name, max_steps=7, out=tmp_path, **settings)
    resumed = ngcf_jax.fit(SMALL, name, max_steps=200, out=tmp_path, resume=True, **settings)
    chex.assert_trees_all_equal(resumed.trained.params, fitted.trained.params)


def test_training_and_evaluation_export_for_accelerators(name, case):
    """jax.export refuses host callbacks, and custom calls that it does not know to be stable."""
    other = {"embedding_size": 8, "sparse": "gather", "precision": "bfloat16"}
    resolved = plan.resolve(name, "fast", None, VARIANTS[case] | other if case in VARIANTS else {})
    prepared = stages.prepare(resolved, SMALL.train, SMALL.train)
    task, state = prepared[-1].refit, stages.state_shapes(prepared)[-1]
    params, graph, seen = state.params, task.graph, task.graph.history.blocks
    encoded = ranking.encode.eval_shape(task.model, params, graph)
    scorer, users = (task.model, params, graph, encoded), np.zeros((2, 32), np.int32)
    for program, *arguments in [
        (step.train_steps, *task, state, 1),
        (ranking.encode, *scorer[:3]),
        (ranking._rank, *scorer, users, 2, 5, seen, seen, None),
        (sampled_ranking._score, *scorer, users[0], users.T),
    ]:
        text = jax.export.export(program, platforms=["tpu", "cuda"])(*arguments).mlir_module()
        assert not re.search(r"cpu_|lapack|callback|tensor<[^>]*\?", text)
