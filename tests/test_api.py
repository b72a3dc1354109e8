import dataclasses
import json

import chex
import jax
import numpy as np
import pytest

import ngcf_jax
from ngcf_jax import InputError
from ngcf_jax.evaluation import ranking
from ngcf_jax.training import loop, objectives
from ngcf_jax.training.configs import RunConfig
from ngcf_jax.training.holdout import Holdout
from tests.helpers import SMALL, WIDE, from_dense, only_cpu

QUICK = {"layer_sizes": (8,), "embedding_size": 8, "max_steps": 40, "select_on": "recall@5"}


def fit(data=SMALL, **settings):
    return ngcf_jax.fit(data, **QUICK | settings)


@pytest.fixture(scope="module")
def model():
    return fit()


def test_the_result_is_complete_and_is_what_is_saved(tmp_path):
    result = fit(out=tmp_path).result
    assert json.loads((tmp_path / "result.json").read_text()) == json.loads(json.dumps(result))
    assert result["data"]["interactions"] == SMALL.train.nnz + SMALL.test.nnz
    assert result["protocol"]["test_users"] == np.count_nonzero(SMALL.test.sum(1))
    assert result["validation"]["recall@5"] == max(point["recall@5"] for point in result["curve"])
    assert result["config"].items() >= {"recipe": "fast", **QUICK}.items()
    assert result["seconds"].keys() >= {"read", "compile", "train", "validate", "test", "total"}
    assert result["versions"]["jax"] == jax.__version__
    assert result["device"]["platform"] == jax.default_backend()


def test_the_test_recall_is_that_of_the_recommended_lists(model):
    test, recalls = SMALL.test.toarray(), []
    for user, rows in model.recommend(k=5).groupby("user"):
        if (relevant := test[int(user)]).any():
            recalls.append(relevant[rows["item"].astype(int)].sum() / relevant.sum())
    assert model.result["test"]["recall@5"] == pytest.approx(np.mean(recalls))


@only_cpu
def test_test_pairs_change_neither_the_weights_nor_the_step(model):
    unseen = SMALL.train.toarray() == 0
    other_test = from_dense(unseen & (np.random.default_rng(0).random(unseen.shape) < 0.2))
    other = fit(dataclasses.replace(SMALL, test=other_test))
    chex.assert_trees_all_equal(other.trained.params, model.trained.params)
    assert other.result["steps"] == model.result["steps"]
    assert other.result["validation"] == model.result["validation"]
    assert other.result["test"] != model.result["test"]


@only_cpu
def test_the_label_of_the_data_changes_nothing_and_the_seed_does(model):
    renamed = fit(dataclasses.replace(SMALL, label="gowalla"))
    assert renamed.result["test"] == model.result["test"] != fit(seed=1).result["test"]


def test_selection_never_sees_validation_pairs_and_the_refit_has_them_all(monkeypatch):
    passes, train = [], loop.train

    def spy(task, max_steps, *arguments):
        edges = np.asarray(task.graph.history @ np.eye(48, dtype=np.float32))
        passes.append((edges, max_steps))
        return train(task, max_steps, *arguments)

    monkeypatch.setattr(loop, "train", spy)
    steps = fit().result["steps"]
    kept = Holdout.of(SMALL, RunConfig()).kept
    assert kept.nnz < SMALL.train.nnz
    chex.assert_trees_all_equal(passes, [(kept.toarray(), 40), (SMALL.train.toarray(), steps)])


@only_cpu
def test_without_a_refit_the_best_step_is_kept_and_validation_items_stay_masked():
    model = fit(refit=False, max_steps=1000, validate_every=4, patience=2)
    steps = model.result["steps"]
    assert model.result["curve"][-1]["step"] == steps + 8
    stopped_there = fit(refit=False, max_steps=steps, validate_every=1000)
    chex.assert_trees_all_equal(model.trained.params, stopped_there.trained.params)
    assert model.trained.graph_pairs.nnz < SMALL.train.nnz
    lists = model.recommend(k=48)
    assert len(lists) == 60 * 48 - SMALL.train.nnz
    assert not SMALL.train[lists["user"].astype(int), lists["item"].astype(int)].any()


def test_nothing_compiles_twice_across_selection_refit_and_test(monkeypatch):
    jax.clear_caches()
    chex.clear_trace_counter()
    for owner, name in [(objectives.Softmax, "loss"), (ranking, "top_k")]:
        monkeypatch.setattr(owner, name, chex.assert_max_traces(getattr(owner, name), n=1))
    assert len(fit(max_steps=23, validate_every=5, patience=9).result["curve"]) == 5
    assert ranking.encode._cache_size() == 1


def test_dropout_is_off_in_evaluation():
    trained = fit(message_dropout=0.5, node_dropout=0.5).trained
    config = dataclasses.replace(trained.config, message_dropout=0, node_dropout=0)
    plain = ngcf_jax.models.table.build("ngcf", config)
    state = ranking.encode(plain, trained.params, plain.build_graph(SMALL.train))
    chex.assert_trees_all_close(state[:2], trained.state[:2], atol=1e-5)


def test_ngcf_starts_from_the_trained_mf_embeddings():
    shared = {"recipe": "paper", "embedding_size": 8, "max_steps": 20}
    mf = ngcf_jax.fit(SMALL, "mf", learning_rate=0.05, **shared)
    ngcf = ngcf_jax.fit(
        SMALL, learning_rate=1e-9, pretrain_settings={"learning_rate": 0.05}, **shared
    )
    assert ngcf.result["pretraining"]["mf"]["steps"] == mf.result["steps"]
    tables = (model.trained.params["embeddings"] for model in (ngcf, mf))
    chex.assert_trees_all_close(*tables, atol=1e-4)


@only_cpu
def test_dnmf_pretrains_in_one_command_and_its_parts_equal_their_own_runs():
    settings = {"embedding_size": 4, "batch_size": 64, "max_steps": 20, "protocol": "sampled"}
    fused = ngcf_jax.fit(
        WIDE,
        "dnmf",
        layer_sizes=4,
        test_pretrained=True,
        **settings,
    ).result
    assert list(fused["pretraining"]) == ["dgmf", "dmlp"]
    assert fused["curve"][0]["step"] == 0
    assert fused["protocol"]["name"] == "99 sampled negatives"
    assert (
        fused["pretraining"]["dgmf"]["test"]
        == ngcf_jax.fit(WIDE, "dgmf", **settings).result["test"]
    )


def test_users_who_have_every_item_are_counted():
    train = SMALL.train.toarray()
    train[0] = 1
    test = from_dense(SMALL.test.toarray() > train)
    model = fit(dataclasses.replace(SMALL, train=from_dense(train), test=test))
    assert "skipped in training: 1." in model.result["data"]["notes"][-1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "either --data"),
        ("absent", "Cannot read absent"),
        (dataclasses.replace(SMALL, train=from_dense(np.eye(60, 48))), "No user has two"),
    ],
)
def test_unusable_data_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        fit(data)
