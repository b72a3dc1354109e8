"""Runs that are shared among devices and processes."""

import os
import signal
import socket
import subprocess
import sys

import chex
import jax
import pytest

import ngcf_jax
from ngcf_jax import InputError
from ngcf_jax.data.demo import synthetic
from ngcf_jax.ops import runtime, sharding
from ngcf_jax.training import memory, plan, stages, step
from tests.helpers import SMALL, only_cpu, write_folder

pytestmark = only_cpu
ODD = synthetic(users=61, items=163, events=900, communities=4)  # No size divides by four.
SHORT = {"max_steps": 6, "validate_every": 3, "ks": 10, "embedding_size": 4}


def assert_same_run(first, second):
    def numbers(result):
        curve = [point | {"seconds": 0, "loss": point["loss"] or 0} for point in result["curve"]]
        return result["test"], curve

    chex.assert_trees_all_close(numbers(first.result), numbers(second.result), atol=1e-4)
    chex.assert_trees_all_close(first.trained.params, second.trained.params, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ngcf", {"layer_sizes": (4, 4), "message_dropout": 0.2, "node_dropout": 0.2}),
        ("dgmf", {"protocol": "sampled"}),
    ],
)
def test_four_devices_give_the_result_of_one_and_a_model_that_loads_on_one(
    name, settings, tmp_path, caplog
):
    one = ngcf_jax.fit(ODD, name, **SHORT, **settings)
    with jax.log_compiles():
        four = ngcf_jax.fit(ODD, name, **SHORT, **settings, devices=4, out=tmp_path)
    assert caplog.text.count("Finished XLA compilation of jit(train_steps)") == 1
    assert (one.result["device"]["count"], four.result["device"]["count"]) == (1, 4)
    assert_same_run(one, four)
    assert ngcf_jax.load(tmp_path).recommend()["item"].equals(one.recommend()["item"])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("hoprec", {"batch_size": 760, "optimizer": "sgd"}),  # Six groups on four devices.
        ("cmn", {"batch_size": 64, "optimizer": "sgd"}),
        ("graph_filter", {}),
    ],
)
def test_steps_that_read_the_graph_in_other_ways_agree_too(name, settings):
    def stepped(devices):
        resolved = plan.resolve(name, "fast", None, {"pretrain": (), **settings})
        with sharding.using(devices):
            task = stages.prepare(resolved, ODD.train, ODD.train)[0].refit
            state = step.initial_state(task.model, task.optimizer, task.graph, task.key, {})
            state, loss = step.train_steps(*task, state, 2)
            return float(loss), sharding.to_host(state.params)

    (one, first), (four, second) = stepped(1), stepped(4)
    assert four == pytest.approx(one, rel=1e-4)
    # An eigenvector's sign is arbitrary.
    chex.assert_trees_all_close(*jax.tree.map(abs, (first, second)), atol=1e-3)


def test_each_devices_share_of_memory_falls_as_devices_are_added():
    pairs, shares = synthetic(users=4000, items=6000, events=100_000).train, {}
    resolved = plan.resolve("ngcf")
    for devices in (1, 4):
        with sharding.using(devices):
            prepared = stages.prepare(resolved, pairs, pairs)
            shares[devices] = memory.step_bytes(prepared[0].refit, *stages.state_shapes(prepared))
    assert shares[4]["held"] < 1.1 * shares[1]["held"] / 4
    assert shares[4]["working"] < 0.6 * shares[1]["working"]


def test_a_run_that_cannot_fit_is_refused_before_it_trains(monkeypatch, tmp_path):
    with pytest.raises(InputError, match=r"needs at least [\d,]+\.\d GB on each device"):
        ngcf_jax.fit(SMALL, "mf", embedding_size=2**30, out=tmp_path)
    assert not (tmp_path / "checkpoints").exists()
    monkeypatch.setattr(runtime, "memory_per_device", lambda: 1e9)  # Enough for the state alone.
    with pytest.raises(InputError, match="Lower embedding_size or batch_size"):
        ngcf_jax.fit(SMALL, "mf", embedding_size=4, objective="bpr", batch_size=10**7)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"devices": 64}, f"devices is 64, but JAX finds {jax.device_count()}"),
        ({"device": 2}, "devices"),
        ({"processes": 2}, "need a coordinator"),
        ({"coordinator": "localhost", "processes": 2}, "HOST:PORT"),
        ({"coordinator": "127.0.0.1:1", "processes": 2, "process_id": 2}, "below processes"),
        ({"coordinator": "127.0.0.1:1", "processes": 2, "devices": 3}, "a multiple"),
    ],
)
def test_impossible_devices_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        ngcf_jax.fit(SMALL, **settings)


def test_two_processes_resume_after_one_is_killed(tmp_path, monkeypatch):
    flags, _, _ = os.environ["XLA_FLAGS"].partition("--xla_force_host")  # --devices decides.
    monkeypatch.setenv("XLA_FLAGS", flags)
    data, out = write_folder(tmp_path / "data", ODD), tmp_path / "run"
    settings = {"max_steps": 60, "validate_every": 30, "ks": 10, "embedding_size": 4, "layers": 1}
    settings |= {"model": "lightgcn", "refit": False}
    # A checkpoint after every step, and process 1 dies after its tenth.
    program = """
import os, sys
from ngcf_jax.cli.main import main
from ngcf_jax.training import loop
loop.CHECKPOINT_SECONDS, loop.DISPATCH_SECONDS, advance = 0, 1e-9, loop._Run.advance
if "--process_id=1" in sys.argv and "--resume" not in sys.argv:
    loop._Run.advance = lambda run: os.kill(os.getpid(), 9) if run.step == 10 else advance(run)
sys.exit(main(sys.argv[1:]))
"""

    def run_both(*more):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            flags = [f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--processes=2", *more]
        flags += [f"--{name}={value}" for name, value in settings.items()]
        command = [sys.executable, "-c", program, "train", f"--data={data}", f"--out={out}", *flags]
        options = {"stderr": subprocess.PIPE, "text": True}
        both = [subprocess.Popen([*command, f"--process_id={n}"], **options) for n in (0, 1)]
        try:
            return [(each.communicate(timeout=60)[1], each.returncode) for each in both]
        finally:
            for each in both:
                each.kill()

    (message, survivor), (_, killed) = run_both("--devices=2")
    assert (survivor, killed) == (2, -signal.SIGKILL), message
    assert "--resume" in message
    assert list(out.glob("checkpoints/select-lightgcn.10.*"))

    for message, code in run_both("--devices=4", "--resume"):
        assert code == 0, message
        assert "10/60" in message
    shared = ngcf_jax.load(out)
    assert shared.result["device"]["processes"] == 2
    assert_same_run(shared, ngcf_jax.fit(data, **settings))
