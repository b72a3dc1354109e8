"""ngcf-jax's side of the benchmark."""

import functools
import json
import math
import tempfile
import time
from pathlib import Path

import jax
import optax

from experiments.benchmarks import processes, protocol
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.models.base import Params
from ngcf_jax.training import loop, plan, stages, step

_PAPER_SETTINGS: dict[str, object] = {
    "batch_size": protocol.BATCH_SIZE,
    "embedding_size": protocol.WIDTH,
    "learning_rate": protocol.LEARNING_RATE,
    "l2": protocol.L2,
    "pretrain": (),
}
_STEPS_BETWEEN_LOOKS = 5


def paper_step_seconds(data: Dataset, model: str, recipe: str, **settings: object) -> float:
    return step_seconds(*start(data, model, recipe, **_PAPER_SETTINGS, **settings))


def graph_model_seconds(data: Dataset) -> dict[str, float]:
    step_of = functools.partial(paper_step_seconds, data)
    task, state = start(data, "ngcf", "authors", **_PAPER_SETTINGS)
    test = FullRanking.of(task.graph.history.blocks, data.test, (protocol.K,))
    return {
        "ngcf_paper_step": (paper := step_of("ngcf", "paper")),
        "ngcf_epoch": paper * math.ceil(data.train.nnz / protocol.BATCH_SIZE),
        "ngcf_bfloat16_step": step_of("ngcf", "paper", precision="bfloat16"),
        "ngcf_authors_step": step_of("ngcf", "authors"),
        "ngcf_bcoo_step": step_of("ngcf", "paper", sparse="bcoo"),
        "lightgcn_step": step_of("lightgcn", "paper", layers=protocol.LAYERS),
        # Propagation, every test user's list, and all the metrics.
        "evaluation": protocol.median_seconds(
            lambda: test(Scorer.of(task.model, state.params, task.graph)), repeats=1
        ),
    }


def pair_model_seconds(data: Dataset) -> dict[str, float]:
    """An epoch of MF and of NeuMF, with RecBole's mathematics, and the floor that Adam sets."""
    neumf = {
        "batch_size": protocol.NEUMF_BATCH_SIZE,
        "layer_sizes": protocol.NEUMF_LAYERS,
        "negatives": protocol.NEGATIVES,
        "optimizer": "adam",
    }
    seconds = {}
    for model, own in {"mf": {}, "neumf": neumf}.items():
        task, state = start(data, model, "paper", **_PAPER_SETTINGS | {"l2": 0} | own)
        assert task.optimizer is not None
        steps = task.optimizer.steps_per_epoch
        seconds[f"{model}_adam"] = steps * _adam_seconds(state.params)
        seconds[f"{model}_epoch"] = steps * step_seconds(task, state)
    return seconds


def step_seconds(task: loop.Task, state: step.TrainState) -> float:
    """One step with its sampling, in dispatches as long as the training loop's."""

    def run(count: int) -> None:
        nonlocal state
        state, _ = jax.block_until_ready(step.train_steps(*task, state, count))

    count = math.ceil(loop.DISPATCH_SECONDS * 2 / protocol.median_seconds(lambda: run(2), 1))
    return protocol.median_seconds(lambda: run(count), repeats=3) / count


def _adam_seconds(params: Params, passes: int = 200) -> float:
    """One update of every parameter from a gradient that is already there."""
    adam = optax.adam(protocol.LEARNING_RATE)

    @jax.jit
    def run(params: Params, gradients: Params) -> Params:
        def update(_: int, carry: tuple) -> tuple:
            updates, moments = adam.update(gradients, carry[1])
            return optax.apply_updates(carry[0], updates), moments

        return jax.lax.fori_loop(0, passes, update, (params, adam.init(params)))[0]

    return protocol.median_seconds(lambda: jax.block_until_ready(run(params, params)), 3) / passes


def seconds_to_recall(data: Dataset, recall: float, max_steps: int = 200) -> float | None:
    """Training time of the default NGCF until its test recall is `recall`. It chooses nothing."""
    task, state = start(data, "ngcf", "fast")
    test = FullRanking.of(task.graph.history.blocks, data.test, (protocol.K,))
    state, _ = jax.block_until_ready(step.train_steps(*task, state, 0))
    seconds = 0.0
    while state.step < max_steps:
        began = time.perf_counter()
        state, _ = jax.block_until_ready(step.train_steps(*task, state, _STEPS_BETWEEN_LOOKS))
        seconds += time.perf_counter() - began
        if (
            test(Scorer.of(task.model, state.trained_params, task.graph))[f"recall@{protocol.K}"]
            >= recall
        ):
            return seconds
    return None


def default_run(model: str, dataset: str, data_dir: str) -> dict:
    """`ngcf-jax train` in a new process with nothing compiled: its time, memory and result."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--model={model}", f"--dataset={dataset}", f"--data_dir={data_dir}"]
        cache = {"JAX_COMPILATION_CACHE_DIR": f"{folder}/compiled"}
        command = ["-m", "ngcf_jax", "train", *flags, f"--out={folder}/run"]
        seconds, peak_gb, _ = processes.python(*command, environment=cache)
        result = json.loads(Path(folder, "run", "result.json").read_text())
    kept = {name: result[name] for name in ("test", "validation", "steps")}
    return {"seconds": seconds, "peak_gb": peak_gb, "phases": result["seconds"], **kept}


def start(
    data: Dataset, model: str, recipe: str, **settings: object
) -> tuple[loop.Task, step.TrainState]:
    resolved = plan.resolve(model, recipe, data.label, settings)
    task = stages.prepare(resolved, data.train, data.train)[-1].refit
    return task, step.initial_state(task.model, task.optimizer, task.graph, task.key, {})
