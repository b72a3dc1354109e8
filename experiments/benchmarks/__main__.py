"""Time ngcf-jax and its peers on whatever device JAX finds, and print the ratios."""

import os

from absl import flags

from experiments import published
from experiments.benchmarks import new_users, ours, peer_runner, reading, report, serving
from ngcf_jax import progress
from ngcf_jax.cli import program
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.data.named import load_named
from ngcf_jax.errors import unknown

_PARTS = ["run", "peers", "steps", "accuracy", "new_users", "reading"]
_SUITES = ["graph", "pairs", "lists"]


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_list("datasets", "gowalla,yelp2018,lastfm", "Named data sets.", values)
    flags.DEFINE_string("data_dir", "", "Where named data sets are, or go.", values)
    flags.DEFINE_list("parts", _PARTS, "What to measure.", values)
    flags.DEFINE_list("suites", _SUITES, "NGCF and LightGCN, MF and NeuMF, or serving.", values)
    flags.DEFINE_list("new_user_models", "ngcf,lightgcn", "For the first data set.", values)
    flags.DEFINE_string("peers_python", None, "A Python that has the peers already.", values)
    flags.DEFINE_string("json", None, "A file for the raw measurements.", values)


def run(values: flags.FlagValues) -> None:
    for kind, known in {"part": _PARTS, "suite": _SUITES}.items():
        if strangers := set(getattr(values, f"{kind}s")) - set(known):
            raise unknown(kind, min(strangers), known)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The peers share the GPU.
    results: dict[str, dict] = {}
    # Memory is measured first: a child's peak counts what its parent held when it started.
    if "reading" in values.parts:
        results["reading"] = reading.measure()
        print(report.table(f"{reading.ROWS:,} rows", results["reading"]), end="\n\n", flush=True)
    datasets = {name: load_named(name, values.data_dir) for name in values.datasets}
    results |= {name: {"ours": {}, "peers": {}} for name in datasets}
    for name, data in datasets.items() if "run" in values.parts else ():
        model = "ngcf" if data.negatives is None else "dnmf"
        whole = ours.default_run(model, name, values.data_dir)
        results[name] |= {"default_run": whole, "ours": {f"{model}_run": whole["seconds"]}}
    for name, data in datasets.items():
        # The graph models and lists are timed only on the NGCF paper's kind of data.
        suites = set(values.suites) - (set() if data.negatives is None else {"graph", "lists"})
        if "peers" in values.parts:
            results[name]["peers"] = peer_runner.measure(values.peers_python, data, suites)
        results[name]["ours"] |= _ours(name, data, values.parts, suites)
        if "new_users" in values.parts and name in values.datasets[:1]:
            results[name]["new_users"] = {
                model: new_users.recalls(data, model, **new_users.SETTINGS)
                for model in values.new_user_models
            }
        print(report.table(name, results[name]), end="\n\n", flush=True)
        report.save(values.json, results)
    report.save(values.json, results)


def _ours(name: str, data: Dataset, parts: list[str], suites: set[str]) -> dict[str, float | None]:
    progress.note(f"Timing ngcf-jax on {name}.")
    seconds: dict[str, float | None] = {}
    if "steps" in parts and "pairs" in suites:
        seconds |= ours.pair_model_seconds(data)
    if "steps" in parts and "graph" in suites:
        seconds |= ours.graph_model_seconds(data)
    if "steps" in parts and "lists" in suites:
        seconds |= serving.seconds(data) | {"filter_fit_and_lists": serving.filter_seconds(data)}
    if "accuracy" in parts and name in published.NGCF_RECALL:
        seconds["to_published_recall"] = ours.seconds_to_recall(data, published.NGCF_RECALL[name])
    return seconds


if __name__ == "__main__":
    program.run_as_script("experiments.benchmarks")
