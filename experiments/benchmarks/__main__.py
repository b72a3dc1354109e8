"""Times ngcf-jax and its peers on whatever device JAX finds, and prints the ratios."""

import os
from pathlib import Path

from absl import app, flags

from experiments.benchmarks import ours, peer_runner, protocol, report
from ngcf_jax import InputError, files, progress
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.named import load_named
from ngcf_jax.ops import runtime

_PARTS = ["run", "peers", "steps", "accuracy"]
DATASETS = flags.DEFINE_list("datasets", ["gowalla", "yelp2018"], "Named data sets.")
DATA_DIR = flags.DEFINE_string("data_dir", None, "Where named data sets are, or go.")
PARTS = flags.DEFINE_list("parts", _PARTS, "What to measure.")
PEERS_PYTHON = flags.DEFINE_string("peers_python", None, "A Python that has the peers already.")
JSON = flags.DEFINE_string("json", None, "A file for the raw measurements.")
flags.register_validator(PARTS, lambda parts: set(parts) <= set(_PARTS), f"Choose from {_PARTS}.")

PUBLISHED_RECALL = {"gowalla": 0.1569, "yelp2018": 0.0579, "amazon-book": 0.0337}


def main(_: list[str]) -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The peers share the GPU.
    try:
        datasets = [(name, load_named(name, DATA_DIR.value)) for name in DATASETS.value]
    except InputError as error:
        raise app.UsageError(str(error), exitcode=2) from None
    # Whole runs go first: a child's peak memory counts what its parent held when it started.
    runs = {name: _default_run(name) for name, _ in datasets if "run" in PARTS.value}
    results: dict[str, dict] = {}
    for name, data in datasets:
        results[name] = {"train_pairs": data.train.nnz, "peers": _peers(data), "ours": _ours(data)}
        if name in runs:
            results[name]["default_run"] = runs[name]
            results[name]["ours"]["default_run"] = runs[name]["seconds"]
        print(report.table(name, results[name]), end="\n\n", flush=True)
        if JSON.value:
            machine = {"device": runtime.device(), "versions": runtime.versions()}
            files.write_json(Path(JSON.value), machine | results)


def _default_run(name: str) -> dict:
    return ours.default_run([f"--dataset={name}", f"--data_dir={DATA_DIR.value or ''}"])


def _peers(data: Dataset) -> dict:
    if "peers" not in PARTS.value:
        return {}
    python = Path(PEERS_PYTHON.value or peer_runner.ensure_venv()).absolute()
    device = "cuda" if runtime.device()["platform"] == "gpu" else "cpu"
    return peer_runner.measure(python, data, device)


def _ours(data: Dataset) -> dict:
    progress.note(f"Timing ngcf-jax on {data.label}.")
    seconds: dict[str, float | None] = {}
    if "steps" in PARTS.value:
        seconds |= {
            "ngcf_paper_step": ours.step_seconds(data, "ngcf", "paper"),
            "ngcf_authors_step": ours.step_seconds(data, "ngcf", "authors"),
            "ngcf_bcoo_step": ours.step_seconds(data, "ngcf", "paper", sparse="bcoo"),
            "lightgcn_step": ours.step_seconds(data, "lightgcn", "paper", layers=protocol.LAYERS),
            "evaluation": ours.evaluation_seconds(data),
        }
    if "accuracy" in PARTS.value and data.label in PUBLISHED_RECALL:
        seconds["to_published_recall"] = ours.seconds_to_recall(data, PUBLISHED_RECALL[data.label])
    return seconds


if __name__ == "__main__":
    app.run(main)
