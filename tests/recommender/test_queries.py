"""Filters, histories, similar items, explanations and exports, against NumPy."""

import csv

import duckdb
import numpy as np
import pandas as pd
import pytest

import ngcf_jax
from ngcf_jax import InputError
from ngcf_jax.data import inputs
from ngcf_jax.evaluation import ranking
from ngcf_jax.recommender import queries
from tests.helpers import SMALL

TRAIN = SMALL.train.toarray()
ITEMS = ["=1+1", "007", *(f"item {n}" for n in range(2, 48))]
USERS = [f"@{n}" for n in range(60)]


def events(pairs):
    users, items = pairs.nonzero()
    return pd.DataFrame({"user": np.array(USERS)[users], "item": np.array(ITEMS)[items]})


@pytest.fixture(scope="module")
def model():
    return ngcf_jax.fit(events(SMALL.train), "lightgcn", embedding_size=8, max_steps=20)


@pytest.fixture(scope="module")
def scores(model):
    return model.embeddings("users") @ model.embeddings("items").T


def has(user):
    return [ITEMS[item] for item in np.flatnonzero(TRAIN[USERS.index(user)])]


@pytest.mark.parametrize("count", [3, 60])  # One by one on the host, and together on the device.
@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"include_seen": True},
        {"allow": ITEMS[:7], "block": ITEMS[2]},
        {"block": set(ITEMS[::2])},
        {"allow": []},
    ],
)
def test_a_list_is_the_best_of_what_passes_the_filters(model, scores, count, rule):
    users = [user for user in USERS[:count][::-1] if has(user)]
    expected = []
    for user in users:
        row = scores.loc[user, rule.get("allow", list(scores))]
        row = row.drop(rule.get("block", []), errors="ignore")
        row = row if rule.get("include_seen") else row.drop(has(user), errors="ignore")
        expected += [(user, n + 1, item) for n, item in enumerate(row.nlargest(6).index)]
    found = model.recommend(users, 6, **rule)
    assert list(zip(found["user"], found["rank"], found["item"], strict=True)) == expected


def test_five_items_with_three_seen_and_one_blocked_leave_one():
    frame = pd.DataFrame({"user": list("aaabbb"), "item": [1, 2, 3, 3, 4, 5]})
    model = ngcf_jax.fit(frame, "itempop")
    assert model.recommend("a", block=[4])["item"].tolist() == ["5"]
    assert model.recommend("stranger", block=[3], allow=[3, 4.0])["item"].tolist() == ["4"]


def test_batches_keep_known_and_unknown_users_in_order(model, monkeypatch):
    users = ["x", USERS[1], "y", "z", USERS[0]]
    whole = model.recommend(users, 2)
    monkeypatch.setattr(queries, "_ROWS_PER_BATCH", 4)
    assert model.recommend(users, 2).equals(whole)
    assert whole["source"][::2].tolist() == ["popular", "model", "popular", "popular", "model"]


def test_unknown_ids_are_skipped_and_reported(model, capsys):
    found = model.recommend(history=[ITEMS[4], 7, ITEMS[4]], block=["gone"])
    assert found.equals(model.recommend(history=ITEMS[4]))
    assert found.attrs["notes"] == [
        "Unknown items in block, skipped: 'gone'.",
        "Unknown items in the history, skipped: '7' (did you mean '007'?).",
    ]
    assert "'gone'" in capsys.readouterr().err
    assert set(model.recommend(history=["gone"])["source"]) == {"popular"}


def test_many_histories_get_what_each_gets_alone(model):
    histories = {user: has(user) for user in USERS[:20]} | {"nothing": []}
    together = model.recommend(history=histories, k=3)
    alone = pd.concat([model.recommend(history=each, k=3) for each in histories.values()])
    assert together["item"].tolist() == alone["item"].tolist()
    assert together["user"][::3].tolist() == list(histories)


def test_similar_items_are_the_nearest_by_cosine(model):
    vectors = model.embeddings()
    vectors = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    for item, rows in model.similar(k=3, block=ITEMS[5]).groupby("item"):
        expected = (vectors @ vectors.loc[item]).drop([item, ITEMS[5]]).nlargest(3)
        assert rows["similar"].tolist() == expected.index.tolist()
        np.testing.assert_allclose(rows["score"], expected, atol=1e-5)


def test_a_contribution_is_what_the_score_loses_without_that_item(model):
    history = has(user := max(USERS, key=lambda user: len(has(user))))
    found = model.explain(user, k=100)
    [item] = set(found["item"])
    assert item == model.recommend(user, 1)["item"][0]
    assert sorted(found["because"]) == sorted(history)
    assert found["contribution"].is_monotonic_decreasing

    def score(items):
        return model.recommend(history=items, allow=item)["score"][0]

    losses = [score(history) - score(set(history) - {each}) for each in found["because"]]
    np.testing.assert_allclose(found["contribution"], losses, atol=1e-5)
    assert model.explain(history=history, item=item, k=100).equals(found)


def test_evaluation_skips_cold_users_and_counts_new_items_as_misses(model, tmp_path):
    best = model.recommend(USERS[0], 1)["item"][0]
    rows = [(USERS[0], best), (USERS[0], "new"), (USERS[0], has(USERS[0])[0]), ("cold", best)]
    metrics = model.evaluate(pd.DataFrame(rows, columns=["a", "b"]), 48, user_col="a", item_col="b")
    assert (metrics["recall@48"], metrics["mrr@48"]) == (0.5, 1)
    assert all(name.endswith("@48") for name in metrics)
    assert model.evaluate() == model.result["validation"]


def test_later_events_are_filtered_as_the_training_events_were_unless_told_otherwise(model):
    earlier, known = {"min_rating": 4}, (model.trained.users, model.trained.items)
    later = events(SMALL.test).assign(rating=[5] + [1] * (SMALL.test.nnz - 1))
    for reading, count in [({}, 1), ({"rating_col": "none"}, SMALL.test.nnz)]:
        assert (
            inputs.test_pairs(later, reading, earlier, *known, model.trained.seen)[0].nnz == count
        )


def test_files_of_other_sizes_are_evaluated_by_one_program(model):
    model.evaluate(events(SMALL.test))
    compiled = ranking._rank._cache_size()
    model.evaluate(events(SMALL.test)[:9])
    assert ranking._rank._cache_size() == compiled


def test_exports_hold_the_lists_and_embeddings_and_formulas_stay_text(model, tmp_path):
    model.export(tmp_path / "lists.parquet", k=48)
    assert duckdb.read_parquet(str(tmp_path / "lists.parquet")).df().equals(model.recommend(k=48))
    model.export(path := tmp_path / "items.csv", "items")
    header, *rows = csv.reader(path.read_text().splitlines())
    assert header[:2] == ["item", "e0"]
    assert [row[0] for row in rows[:2]] == ["007", "'=1+1"]
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float), model.embeddings(), rtol=1e-6)
    with pytest.raises(InputError, match="--overwrite"):
        model.export(path)
    model.export(path, overwrite=True, allow=[])
    assert path.read_text() == "user,rank,item,score,source\n"


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.recommend("a", history=["b"]), "not both"),
        (lambda model: model.recommend(k=2.5), "k must be"),
        (lambda model: model.recommend(events(SMALL.train)), "whole frame"),
        (lambda model: model.export("x.csv", blok=[1]), "'block'"),
        (lambda model: model.similar("7"), "did you mean '007'"),
        (lambda model: model.explain("nobody"), "Unknown user"),
        (lambda model: model.explain(USERS[0], "nothing"), "Unknown item"),
        (lambda model: model.explain(history=["nothing"]), "no known item"),
        (lambda model: model.export("lists.xlsx"), ".csv or .parquet"),
        (lambda model: model.evaluate(events(SMALL.train)), "no new pair"),
        (lambda model: model.evaluate("x.csv", user_column="a"), "user_col"),
        (lambda model: model.evaluate(SMALL, user_col="a"), "split already"),
        (lambda model: model.export("x.csv", "items", k=3), "k applies to lists"),
    ],
)
def test_a_question_without_an_answer_is_refused(model, ask, message):
    with pytest.raises(InputError, match=message):
        ask(model)
