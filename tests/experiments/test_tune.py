import dataclasses

import pytest

import ngcf_jax
from experiments import tune
from ngcf_jax.cli import program
from ngcf_jax.training import plan
from tests.helpers import SMALL, from_dense, write_folder


def run(folder, out, *flags):
    flags = [f"--data={folder}", f"--out={out}", "--model=graph_filter", "--rank=0", *flags]
    return program.exit_code(lambda: program.execute("tune", tune, flags))


def test_a_search_resumes_ignores_test_data_and_writes_a_recipe_of_its_best(
    tmp_path, capsys, monkeypatch
):
    data, out = write_folder(tmp_path / "data"), tmp_path / "best.toml"
    flags = ["--select_on=recall@5", "--candidate=polynomial=1,-0.3"]
    measure, calls = tune.Search.measure, []

    def interrupted(search, changes):
        calls.append(changes)
        assert search.holdout.test is None
        assert search.holdout.data.test.nnz == 0
        if len(calls) == 3:
            raise KeyboardInterrupt
        return measure(search, changes)

    monkeypatch.setattr(tune.Search, "measure", interrupted)
    assert run(data, out, "--trials=4", *flags) == 130
    assert run(data, out, "--trials=4", *flags) == 0
    assert calls[:2] == [{}, {"polynomial": "1,-0.3"}]
    assert (len(calls), calls[2]) == (5, calls[3])
    trials = [line.split()[3] for line in capsys.readouterr().out.splitlines() if "Trial" in line]
    found = ngcf_jax.fit(data, "graph_filter", recipe=out).result["validation"]["recall@5"]
    assert found == pytest.approx(max(map(float, trials)), abs=1e-4)

    other = dataclasses.replace(SMALL, train=from_dense(SMALL.train.toarray()[::-1]))
    assert run(write_folder(tmp_path / "other", other), out, *flags) == 2
    assert "other data or settings" in capsys.readouterr().err


def test_a_recipe_written_by_hand_is_not_replaced(tmp_path):
    (out := tmp_path / "mine.toml").write_text("seed = 1\n")
    assert run(write_folder(tmp_path / "data"), out) == 2
    assert out.read_text() == "seed = 1\n"


@pytest.mark.parametrize("model", ["ngcf", "dnmf", "blend", "eals"])
def test_a_written_recipe_gives_the_same_plan(model, tmp_path):
    start = plan.resolve(model, "fast", "lastfm", {"seed": 3})
    (path := tmp_path / "same.toml").write_text(tune.recipe_text(start))
    assert dataclasses.replace(plan.resolve(model, str(path)), recipe="fast") == start
