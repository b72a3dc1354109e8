"""Set the default recipes against the best published accuracy, and draw accuracy against time."""

import json
import statistics
from pathlib import Path

from absl import flags

from experiments import figures, published, tables
from experiments.ngcf_pages import METRICS
from experiments.runs import Runs
from experiments.studies import Case, Measured
from ngcf_jax import files
from ngcf_jax.cli import program
from ngcf_jax.errors import unknown
from ngcf_jax.ops import runtime

_RESULTS = Path(__file__).with_name("results")
_AUTHORS_EPOCHS = 400
_MODELS = ["blend", "lightgcn", "ngcf", "graph_filter"]
_CASES = [
    *(Case(model, model) for model in _MODELS),
    Case("graph_filter", "graph_filter, one hop", {"polynomial": 1, "rank": 0}),
]


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_list("datasets", "gowalla,yelp2018", "Named data sets.", values)
    flags.DEFINE_list("models", _MODELS, "What to run.", values)
    flags.DEFINE_integer("seeds", 3, "For the trained models.", 1, flag_values=values)
    flags.DEFINE_string(
        "benchmark",
        None,
        "For the peers: a benchmark's --json file, or else the committed one.",
        values,
    )
    flags.DEFINE_string("data_dir", None, "Where named data sets are, or go.", values)
    flags.DEFINE_string("work_dir", "runs/record", "Where runs are remembered.", values)
    flags.DEFINE_string("out", None, "The default is experiments/results/fast.", values)


def run(values: flags.FlagValues) -> None:
    for name in set(values.models) - set(_MODELS):
        raise unknown("model", name, _MODELS)
    peers = json.loads(files.read_text(Path(values.benchmark or _RESULTS / "benchmark.json")))
    runtime.use_compilation_cache()
    runs = Runs(Path(values.work_dir), "fast", values.data_dir, "full", ("blend",))
    results = {
        dataset: [
            # The filter is not trained, so one seed is enough.
            Measured.of(case, dataset, 1 if case.model == "graph_filter" else values.seeds, runs)
            for case in _CASES
            if case.model in values.models
        ]
        for dataset in values.datasets
    }
    out = Path(values.out or _RESULTS / "fast")
    parts = [
        "# Accuracy on the NGCF paper's data",
        f"Recipe `fast`, test data. Trained models give the mean ± standard deviation of "
        f"{values.seeds} seeds, and the median time of a whole run.",
        "![Recall against time](record.png)",
    ]
    for dataset, rows in results.items():
        parts += [f"## {dataset}", _table(dataset, rows)]
    print(page := "\n\n".join(parts))
    files.replace_text(out / "record.md", f"{page}\n")
    panels = {name: _panel(name, rows, peers.get(name, {})) for name, rows in results.items()}
    figures.draw_accuracy_against_time(panels, out / "record.png")


def _seconds(row: Measured) -> float:
    return statistics.median(report["seconds"]["total"] for report in row.reports)


def _table(dataset: str, rows: list[Measured]) -> str:
    columns = {"model": [row.case.value for row in rows]}
    columns |= {name: [tables.with_spread(row.values(name)) for row in rows] for name in METRICS}
    if best := published.BEST.get(dataset):
        columns["against the best published"] = [
            tables.gap(list(map(row.mean, METRICS)), best) for row in rows
        ]
    columns["whole run"] = [f"{_seconds(row):.0f} s" for row in rows]
    return tables.markdown(columns)


def _panel(dataset: str, rows: list[Measured], benchmark: dict) -> figures.Panel:
    ours = {row.case.value: (_seconds(row), row.mean("recall@20")) for row in rows}
    peers, others = benchmark.get("peers", {}), {}
    if als := peers.get("implicit"):
        others["implicit ALS"] = als["fit_and_lists"], als["recall"]
    if (epoch := peers.get("recbole", {}).get("ngcf_epoch")) and dataset in published.NGCF_RECALL:
        label = f"NGCF as published, at\n{_AUTHORS_EPOCHS} RecBole epochs (projected)"
        others[label] = _AUTHORS_EPOCHS * epoch, published.NGCF_RECALL[dataset]
    best = published.BEST.get(dataset)
    return figures.Panel(ours, others, best[0] if best else None, epoch)


if __name__ == "__main__":
    program.run_as_script("experiments.record")
