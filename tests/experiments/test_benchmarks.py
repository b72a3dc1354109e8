from experiments.benchmarks import (
    accelerator,
    every_model,
    new_users,
    ours,
    peer_runner,
    protocol,
    reading,
    report,
    scale,
)
from ngcf_jax.cli import program
from ngcf_jax.data.demo import synthetic
from tests.helpers import SMALL


def test_the_table_gives_each_peers_time_over_ours():
    measured = {
        "ours": {"ngcf_paper_step": 0.25, "ngcf_run": 4.0, "to_published_recall": None},
        "peers": {"recbole": {"ngcf_step": 2.0, "ngcf_epoch": 22}, "pytorch": {"ngcf_step": 0.5}},
    }
    assert report.table("x", measured).splitlines()[2:] == [
        "| NGCF step, `paper` | 250 ms | RecBole 2.0 s, **8.0x**; tuned PyTorch 500 ms, **2.0x** |",
        "| Training to the paper's recall@20, against one NGCF epoch | not reached | |",
        "| Whole default NGCF run, against one NGCF epoch | 4.0 s | RecBole 22.0 s, **5.5x** |",
    ]


def test_a_peer_that_fails_is_reported_and_has_no_figures(tmp_path, capsys):
    python = tmp_path / "python"
    python.write_text(
        '#!/bin/sh\n[ "$3" = pyg ] || { echo no torch >&2; exit 1; }\n'
        'echo \'{"lightgcn_step": 1}\' > "$5/seconds.json"\n'
    )
    python.chmod(0o755)
    assert peer_runner.measure(python, SMALL, ["graph"]) == {"pyg": {"lightgcn_step": 1}}
    assert "recbole failed, so it has no figures:\nno torch" in capsys.readouterr().err


def test_a_recall_out_of_reach_has_no_time():
    assert ours.seconds_to_recall(SMALL, 0.1, max_steps=5) > 0
    assert ours.seconds_to_recall(SMALL, 1.1, max_steps=5) is None


def test_new_users_get_most_of_the_recall_that_training_gives():
    recall = new_users.recalls(
        synthetic(), "lightgcn", embedding_size=32, max_steps=30, refit=False
    )
    assert recall["new"] > 0.9 * recall["trained"] > 0.15


def test_reading_is_timed_against_pandas():
    rows = report.table("x", reading.measure(1000)).splitlines()[2:]
    assert ["pandas with ids as text" in row for row in rows] == [True, False, False, False]


def test_the_accelerator_check_reports_a_disagreement_after_all_of_its_figures(monkeypatch, capsys):
    assert accelerator.difference_from_cpu(SMALL, "mf", "fast") < 1e-3
    monkeypatch.setattr(
        accelerator, "difference_from_cpu", lambda _, name, *__, **___: name == "dnmf"
    )
    monkeypatch.setattr(ours, "paper_step_seconds", lambda *_, **__: 0.5)
    monkeypatch.setattr(protocol, "median_seconds", lambda *_, **__: 0.25)
    flags = ["--dataset=demo", "--peers_python=/missing"]
    assert program.exit_code(lambda: program.execute("check", accelerator, flags)) == 2
    out, err = capsys.readouterr()
    for row in (
        "| gather | 500 ms |",
        "| two stages | 250 ms |",
        "| NGCF epoch, `paper` | 16.0 s |",
    ):
        assert row in out
    assert "The peers have no figures" in err
    assert "disagrees with the CPU on dnmf." in err


def test_the_power_law_graph_has_hubs_and_tests_the_users_asked_for():
    data = scale.power_law(3000, 4000, 80_000, test_users=100)
    degrees = data.train.sum(axis=1)
    assert degrees[0] > 20 * degrees.mean()
    assert (data.test.sum(axis=1) > 0).sum() == 100


def test_a_model_is_timed_through_both_interfaces(tmp_path):
    every_model.write_events(tmp_path, 60, 48, 700)
    found = every_model.seconds("itempop", tmp_path)
    assert len(found) == 6
    assert min(found.values()) > 0
