"""Time ngcf-jax and its peers on whatever device JAX finds, and print the ratios."""

import os
from pathlib import Path

from absl import flags

from experiments import published
from experiments.benchmarks import ours, peer_runner, report
from ngcf_jax import files, progress
from ngcf_jax.cli import program
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.named import load_named
from ngcf_jax.errors import unknown
from ngcf_jax.ops import runtime

_PARTS = ["run", "peers", "steps", "accuracy"]
_SUITES = ["graph", "pairs"]


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_list("datasets", "gowalla,yelp2018,lastfm", "Named data sets.", values)
    flags.DEFINE_string("data_dir", "", "Where named data sets are, or go.", values)
    flags.DEFINE_list("parts", _PARTS, "What to measure.", values)
    flags.DEFINE_list("suites", _SUITES, "NGCF and LightGCN (graph), MF and NeuMF (pairs).", values)
    flags.DEFINE_string("peers_python", None, "A Python that has the peers already.", values)
    flags.DEFINE_string("json", None, "A file for the raw measurements.", values)


def run(values: flags.FlagValues) -> None:
    for kind, known in {"part": _PARTS, "suite": _SUITES}.items():
        if strangers := set(getattr(values, f"{kind}s")) - set(known):
            raise unknown(kind, min(strangers), known)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The peers share the GPU.
    datasets = {name: load_named(name, values.data_dir) for name in values.datasets}
    results: dict[str, dict] = {name: {"ours": {}, "peers": {}} for name in datasets}
    # Whole runs go first: a child's peak memory counts what its parent held when it started.
    for name, data in datasets.items() if "run" in values.parts else ():
        model = "ngcf" if data.negatives is None else "dnmf"
        whole = ours.default_run(model, name, values.data_dir)
        results[name] |= {"default_run": whole, "ours": {f"{model}_run": whole["seconds"]}}
    for name, data in datasets.items():
        # The graph models are timed only on the NGCF paper's kind of data.
        suites = set(values.suites) - (set() if data.negatives is None else {"graph"})
        if "peers" in values.parts:
            python = Path(values.peers_python or peer_runner.ensure_venv()).absolute()
            device = "cuda" if runtime.device()["platform"] == "gpu" else "cpu"
            results[name]["peers"] = peer_runner.measure(python, data, device, suites)
        results[name]["ours"] |= _ours(name, data, values.parts, suites)
        print(report.table(name, results[name]), end="\n\n", flush=True)
        if values.json:
            machine = {"device": runtime.device(), "versions": runtime.versions()}
            files.write_json(Path(values.json), machine | results)


def _ours(name: str, data: Dataset, parts: list[str], suites: set[str]) -> dict[str, float | None]:
    progress.note(f"Timing ngcf-jax on {name}.")
    seconds: dict[str, float | None] = {}
    if "steps" in parts and "pairs" in suites:
        seconds |= ours.pair_model_seconds(data)
    if "steps" in parts and "graph" in suites:
        seconds |= ours.graph_model_seconds(data)
    if "accuracy" in parts and name in published.NGCF_RECALL:
        seconds["to_published_recall"] = ours.seconds_to_recall(data, published.NGCF_RECALL[name])
    return seconds


if __name__ == "__main__":
    program.run_as_script("experiments.benchmarks")
