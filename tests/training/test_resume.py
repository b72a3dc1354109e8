"""Stopping, resuming and replacing runs."""

import dataclasses
import errno
import os
import signal

import chex
import pytest

import ngcf_jax
from ngcf_jax import InputError
from ngcf_jax.errors import Interrupted
from ngcf_jax.training import loop
from ngcf_jax.training.configs import OptimizerConfig
from ngcf_jax.training.optimizer import Optimizer
from ngcf_jax.training.run_folder import RunFolder
from tests.helpers import SMALL, only_cpu

# Four passes: MF and NGCF are each selected and refit.
SETTINGS = {
    "recipe": "paper",
    "embedding_size": 8,
    "layer_sizes": (8,),
    "batch_size": 64,
    "learning_rate": 0.01,
    "max_steps": 8,
    "validate_every": 3,
    "select_on": "ndcg@20",
}


def fit(out=None, data=SMALL, **settings):
    return ngcf_jax.fit(data, out=out, **SETTINGS | settings)


def assert_same_run(found, expected):
    def history(model):
        return [point | {"seconds": 0} for point in model.result["curve"]], model.result["test"]

    chex.assert_trees_all_equal(found.trained.params, expected.trained.params)
    assert history(found) == history(expected)


@pytest.fixture(scope="module")
def uninterrupted():
    return fit()


@pytest.fixture
def after_steps(monkeypatch):
    """Makes each dispatch one step with a checkpoint. Takes what to do after each, by number."""
    monkeypatch.setattr(loop, "DISPATCH_SECONDS", 1e-9)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    advance, calls = loop._Run.advance, []

    def watch(action):
        def advance_and_act(run):
            advance(run)
            calls.append(run.step)
            action(len(calls), run)

        monkeypatch.setattr(loop._Run, "advance", advance_and_act)
        return calls

    return watch


class Death(BaseException):
    pass


def die_at(fatal):
    def action(number, run):
        if number == fatal:
            raise Death

    return action


@only_cpu
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_after_every_step_loses_none(
    tmp_path, uninterrupted, after_steps, monkeypatch, number
):
    calls = after_steps(lambda *_: signal.raise_signal(number))
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 1e9)
    handler, result = signal.getsignal(number), uninterrupted.result
    steps = 16 + result["pretraining"]["mf"]["steps"] + result["steps"]
    for _ in range(steps):
        with pytest.raises(Interrupted):
            fit(tmp_path, resume=True)
    assert_same_run(fit(tmp_path, resume=True), uninterrupted)
    assert len(calls) == steps
    assert signal.getsignal(number) is handler


@only_cpu
@pytest.mark.parametrize("damage", [lambda data: data[:-99], lambda data: data[:-4] + b"oops"])
def test_after_a_sudden_death_a_damaged_checkpoint_gives_way_to_the_one_before(
    tmp_path, uninterrupted, after_steps, damage, capsys
):
    calls = after_steps(die_at(14))
    with pytest.raises(Death):
        fit(tmp_path)
    older, newest = sorted(tmp_path.glob("checkpoints/select-ngcf*"))
    newest.write_bytes(damage(newest.read_bytes()))
    assert_same_run(fit(tmp_path, resume=True), uninterrupted)
    assert (older.suffixes[0], calls[14]) == (".4", 5)
    assert f"{newest} is damaged" in capsys.readouterr().err


@only_cpu
@pytest.mark.parametrize("first_limit", [3, 5])
def test_a_finished_run_can_go_on_to_a_higher_limit(tmp_path, uninterrupted, first_limit):
    fit(tmp_path, max_steps=first_limit)
    assert_same_run(fit(tmp_path, resume=True), uninterrupted)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learning_rate": 0.5}, "learning_rate was 0.01 and is now 0.5"),
        ({"pretrain_settings": {"l2": 1}}, "mf's l2 was 1e-05 and is now 1.0"),
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"max_steps": 4}, "limit of ngcf was 8 and is now lower"),
        ({"data": dataclasses.replace(SMALL, test=SMALL.test[:, ::-1])}, "the data was 60 users"),
        ({"overwrite": True}, "not both"),
        ({"resume": False}, "already holds a run"),
    ],
)
def test_a_different_run_is_refused_and_harms_nothing(tmp_path, change, message):
    fit(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(InputError, match=message):
        fit(tmp_path, **{"resume": True} | change)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_second_run_on_one_folder_stops_at_once(tmp_path):
    with RunFolder(tmp_path).locked(), pytest.raises(InputError, match="Another run is using"):
        fit(tmp_path, overwrite=True)


@only_cpu
def test_overwriting_keeps_the_old_model_until_the_end_and_others_files_for_good(
    tmp_path, uninterrupted, after_steps
):
    old = fit(tmp_path, seed=5)
    foreign = tmp_path / "checkpoints" / "theirs.3.checkpoint"
    foreign.write_text("not ours")
    after_steps(die_at(3))
    with pytest.raises(Death):
        fit(tmp_path, overwrite=True)
    assert_same_run(ngcf_jax.load(tmp_path), old)
    fit(tmp_path, resume=True)
    assert_same_run(ngcf_jax.load(tmp_path), uninterrupted)
    assert foreign.read_text() == "not ours"


def test_saving_over_a_run_ends_it(tmp_path, uninterrupted):
    fit(tmp_path, seed=5)
    uninterrupted.save(tmp_path, overwrite=True)
    with pytest.raises(InputError, match="Cannot resume"):
        fit(tmp_path, seed=5, resume=True)


@pytest.mark.parametrize(
    ("model", "part"), [("svdpp", "biased_mf"), ("neumf", "gmf"), ("mf", "gmf")]
)
def test_a_start_that_cannot_work_is_refused_before_training(model, part, after_steps):
    calls = after_steps(lambda *_: None)
    with pytest.raises(InputError, match=f"cannot start from {part}"):
        ngcf_jax.fit(SMALL, model, pretrain=part)
    assert not calls


def test_a_rate_that_diverges_is_a_clear_error(tmp_path):
    with pytest.raises(InputError, match=r"diverged by step \d+.*learning_rate below 1e\+20"):
        fit(tmp_path, learning_rate=1e20)
    assert not (tmp_path / "model.safetensors").exists()


@only_cpu
def test_divergence_keeps_the_last_good_checkpoint(tmp_path, uninterrupted, after_steps):
    def poison(number, run):
        if number == 5:
            run.task = run.task._replace(
                optimizer=Optimizer(OptimizerConfig(learning_rate=1e38), 1)
            )

    after_steps(poison)
    with pytest.raises(InputError, match="diverged"):
        fit(tmp_path)
    assert_same_run(fit(tmp_path, resume=True), uninterrupted)


def test_a_full_disk_names_the_path_and_keeps_the_last_model(tmp_path, uninterrupted, monkeypatch):
    old = fit(tmp_path, seed=5)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=f"Cannot write {tmp_path}/model.safetensors: No space"):
        uninterrupted.save(tmp_path, overwrite=True)
    assert_same_run(ngcf_jax.load(tmp_path), old)
    assert not list(tmp_path.rglob("*partial"))


def test_an_unwritable_folder_is_found_before_training(tmp_path, after_steps):
    calls = after_steps(lambda *_: None)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=f"Cannot write {tmp_path}/file/out"):
        fit(tmp_path / "file" / "out")
    assert not calls
