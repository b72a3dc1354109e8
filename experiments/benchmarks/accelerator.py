"""Check a GPU or TPU against the CPU, time each sparse and top-k form, and compare the peers."""

import functools
import os
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from absl import flags

from experiments import tables
from experiments.benchmarks import ours, peer_runner, protocol, report
from ngcf_jax import progress
from ngcf_jax.cli import program
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.demo import synthetic
from ngcf_jax.data.named import load_named
from ngcf_jax.errors import InputError
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.models.graph import adjacency
from ngcf_jax.ops import autotune, runtime, topk
from ngcf_jax.training import step

_TOLERANCE = 1e-3


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("dataset", "gowalla", "A named data set.", values)
    flags.DEFINE_string("data_dir", "", "Where named data sets are, or go.", values)
    flags.DEFINE_boolean("peers", True, "Also time PyTorch's NGCF and PyG's LightGCN.", values)
    flags.DEFINE_string("peers_python", None, "A Python that has the peers already.", values)
    flags.DEFINE_string("json", None, "A file for the raw measurements.", values)


def difference_from_cpu(data: Dataset, model: str, recipe: str, **settings: object) -> float:
    """The largest relative difference in five steps' losses, and in the listed scores then."""
    found = []
    for device in (jax.devices("cpu")[0], jax.devices()[0]):
        with jax.default_device(device), jax.default_matmul_precision("highest"):
            task, state = ours.start(data, model, recipe, pretrain=(), **settings)
            losses = []
            for _ in range(5):
                state, loss = step.train_steps(*task, state, 1)
                losses.append(float(loss))
            scorer = Scorer.of(task.model, state.trained_params, task.graph)
            lists = next(scorer.lists(np.arange(32), protocol.K, task.graph.history.blocks))
        found.append((np.array(losses), lists.scores))
    return max(float(np.abs(a - b).max() / np.abs(a).max()) for a, b in zip(*found, strict=True))


def top_k_seconds(users: int, items: int) -> dict[str, float]:
    scores = jax.random.normal(jax.random.key(0), (users, items))
    forms: dict[str, Callable] = {"`lax.top_k`": jax.lax.top_k, "two stages": topk.top_k}
    return {
        name: _seconds(jax.jit(functools.partial(form, k=protocol.K)), scores)
        for name, form in forms.items()
    }


def floors(data: Dataset) -> dict[str, float]:
    """What this device's measured rates allow, in seconds.

    A step reads and writes a table of all nodes at least 27 times: 8 in the four whole sparse
    products, 12 in the two whole layers' dense work, forwards and backwards, and 7 in Adam.
    """
    block, square = jnp.ones(1 << 26), jnp.ones((2048, 2048))
    # Passes in place, as fresh memory would time the operating system.
    passes = jax.jit(lambda x, count: jax.lax.fori_loop(0, count, lambda _, x: -x, x))
    bandwidth = 2 * 50 * block.nbytes / _seconds(passes, block, 50)
    matmul = jax.jit(functools.partial(jnp.matmul, precision="highest"))
    flops = 2 * 2048**3 / _seconds(matmul, square, square)
    (users, items), pairs = data.train.shape, data.train.nnz
    step_bytes = 27 * (users + items) * protocol.WIDTH * 4 + 4 * 2 * pairs * 8
    return {
        "a step, by memory bandwidth": step_bytes / bandwidth,
        "an epoch, by memory bandwidth": step_bytes / bandwidth * pairs / protocol.BATCH_SIZE,
        "evaluation, by memory bandwidth": 2 * users * items * 4 / bandwidth,
        "evaluation, by float32 arithmetic": 2 * users * items * protocol.LIST_WIDTH / flops,
    }


def _seconds(function: jax.stages.Wrapped, *arguments: object) -> float:
    return protocol.median_seconds(lambda: jax.block_until_ready(function(*arguments)), 5)


def run(values: flags.FlagValues) -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The peers share the GPU.
    data = load_named(values.dataset, values.data_dir)
    results: dict[str, dict] = {}

    def show(title: str, found: dict[str, float], unit: str = "time") -> None:
        results[title] = found
        cells = [report.duration(x) if unit == "time" else f"{x:.0e}" for x in found.values()]
        print(tables.markdown({title: list(found), unit: cells}), end="\n\n", flush=True)
        report.save(values.json, results)

    print(f"On {runtime.device()['kind']}, with {values.dataset}.\n")
    forms = autotune.CANDIDATES.get(jax.default_backend(), ("bcoo", "bcsr", "gather"))
    small = synthetic()
    differences = {
        f"ngcf, `--sparse={form}`": difference_from_cpu(small, "ngcf", "authors", sparse=form)
        for form in forms
    } | {name: difference_from_cpu(small, name, "fast") for name in ("lightgcn", "dnmf")}
    show("against the CPU", differences, "relative difference")
    show("one sparse product", autotune.seconds(adjacency(data.train), forms))
    steps = {form: ours.paper_step_seconds(data, "ngcf", "paper", sparse=form) for form in forms}
    show("NGCF step, `paper`", steps)
    show("top 20 of 256 users", top_k_seconds(256, len(data.items)))
    show("the floor", floors(data))

    measured: dict = {"ours": ours.graph_model_seconds(data), "peers": {}}
    try:
        if values.peers:
            python = values.peers_python
            measured["peers"] = peer_runner.measure(python, data, ["graph"], without=["recbole"])
    except InputError as error:
        progress.note(f"The peers have no figures. {error}")
    print(report.table(values.dataset, measured))
    report.save(values.json, results | {values.dataset: measured})
    if wrong := [name for name, size in differences.items() if not size <= _TOLERANCE]:
        raise InputError(f"This device disagrees with the CPU on {'; '.join(wrong)}.")


if __name__ == "__main__":
    program.run_as_script("experiments.benchmarks.accelerator")
