"""From a user's own file to lists, with the defaults."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

import ngcf_jax
from ngcf_jax.cli.main import main
from ngcf_jax.training import report


def two_clusters(users=10, each=5, items=8, seed=0):
    """Even users have teas and odd users have tools."""
    random = np.random.default_rng(seed)
    rows = [
        (f"u{user}", f"{('tea', 'tool')[user % 2]}{item}", 1700000000 + random.integers(10**6))
        for user in range(users)
        for item in random.choice(items, each, replace=False)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "timestamp"])


@pytest.mark.parametrize("name", ["ngcf", "lightgcn", "dnmf", "blend"])
def test_fifty_rows_are_enough_and_none_is_lost(name):
    events = two_clusters()
    model = ngcf_jax.fit(events, name)
    assert model.result["test"] is None
    assert model.trained.graph_pairs.nnz == model.trained.seen.nnz == len(events) == 50
    assert model.result["protocol"]["validation_users"] == 10
    first = model.recommend(k=1)
    odd = first["user"].str[1:].astype(int) % 2 == 1
    assert np.mean(first["item"].str.startswith("tool") == odd) >= 0.9
    new = model.recommend(history=["tea0", "tea1", "tea2"], k=2)
    assert set(new["item"]) <= {"tea3", "tea4", "tea5", "tea6", "tea7"}


def test_when_most_users_have_one_event_only_the_others_are_scored(capsys):
    events = pd.concat([two_clusters(), pd.DataFrame({"user": range(90), "item": "tea0"})])
    protocol = ngcf_jax.fit(events, "itempop", protocol="sampled", time_col="").result["protocol"]
    assert protocol["name"] == "full ranking (too few items to sample negatives)"
    assert "ties with popularity" in capsys.readouterr().err
    assert protocol["validation_users"] == 10


@pytest.mark.parametrize(
    ("own", "verb"), [((0.5, 0), "beats"), ((0.3, 0.9), "loses to"), ((0.4, 0.1), "loses to")]
)
def test_the_verdict_says_when_the_model_loses(own, verb):
    def scores(recall, ndcg):
        return {"test": None, "validation": {"recall@20": recall, "ndcg@20": ndcg}}

    result = scores(*own) | {"popularity": scores(0.4, 0.2), "config": {"select_on": "recall@20"}}
    assert f"model {verb} popularity" in report.verdict(
        result | {"protocol": {"validation_users": 9}}
    )


def test_every_command_on_one_file(tmp_path, capsys):
    def run(command, *flags):
        assert main([command, *flags]) == 0
        return capsys.readouterr()

    def table(command, *flags):
        return list(csv.DictReader(run(command, f"--model_dir={out}", *flags).out.splitlines()))

    data, later, out = tmp_path / "events.csv", tmp_path / "later.csv", tmp_path / "model"
    events = two_clusters(40).rename(columns={"user": "wer"})
    events[::2].to_csv(data)
    events[1::2].to_csv(later)
    flags = [f"--data={data}", f"--test_data={later}", "--user_col=wer", "--model=graph_filter"]
    trained = run("train", *flags, f"--out={out}")
    assert "user = 'wer', item = 'item'" in trained.err
    assert "The most popular items" in trained.out
    result = json.loads((out / "result.json").read_text())
    assert (
        json.loads(run("evaluate", f"--model_dir={out}", f"--data={later}").out) == result["test"]
    )

    assert len(table("recommend", "--k=2")) == 80
    assert table("recommend", "--users=u0", "--allow=") == []
    rows = table("recommend", "--history=tea0,tea1", "--block=tea2", "--k=2")
    assert {(row["source"], row["item"][:3]) for row in rows} == {("history", "tea")}
    assert table("similar", "--items=tool0", "--k=1")[0]["similar"].startswith("tool")
    assert table("explain", "--history=tea0,tool0", "--item=tea1")[0]["because"] == "tea0"
    table("export", f"--out={tmp_path / 'lists.csv'}", "--k=2")
    assert len(pd.read_csv(tmp_path / "lists.csv")) == 80


@pytest.mark.parametrize("split", ["random", "last", "time"])
def test_each_split_gives_a_test_beside_popularity(split):
    result = ngcf_jax.fit(two_clusters(60), "graph_filter", split=split, ks=3, rank=0).result
    assert result["data"]["split"] == split
    assert result["test"]["recall@3"] > result["popularity"]["test"]["recall@3"]
