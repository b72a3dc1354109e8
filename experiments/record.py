"""Set the default recipes against the best published accuracy, and draw accuracy against time."""

import json
import statistics
from pathlib import Path
from typing import NamedTuple

from absl import flags

from experiments import figures, published, tables
from experiments.runs import Runs
from ngcf_jax import files
from ngcf_jax.cli import program
from ngcf_jax.errors import unknown
from ngcf_jax.ops import runtime

_METRICS = ("recall@20", "ndcg@20")
_AUTHORS_EPOCHS = 400
# A label, and its model and settings. The filter is not trained, so one seed is enough.
_CASES: dict[str, tuple[str, dict]] = {
    "blend": ("blend", {}),
    "lightgcn": ("lightgcn", {}),
    "ngcf": ("ngcf", {}),
    "graph_filter": ("graph_filter", {}),
    "graph_filter, one hop": ("graph_filter", {"polynomial": 1, "rank": 0}),
}


class Row(NamedTuple):
    label: str
    reports: list[dict]  # One for each seed.

    def values(self, metric: str) -> list[float]:
        return [report["test"][metric] for report in self.reports]

    @property
    def seconds(self) -> float:
        return statistics.median(report["seconds"]["total"] for report in self.reports)


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_list("datasets", "gowalla,yelp2018", "Named data sets.", values)
    flags.DEFINE_list("models", "blend,lightgcn,ngcf,graph_filter", "What to run.", values)
    flags.DEFINE_integer("seeds", 3, "For the trained models.", 1, flag_values=values)
    flags.DEFINE_string("benchmark", None, "The benchmark's --json file, for the peers.", values)
    flags.DEFINE_string("data_dir", None, "Where named data sets are, or go.", values)
    flags.DEFINE_string("work_dir", "runs/record", "Where runs are remembered.", values)
    flags.DEFINE_string("out", None, "The default is experiments/results/fast.", values)


def run(values: flags.FlagValues) -> None:
    for name in set(values.models) - _CASES.keys():
        raise unknown("model", name, _CASES)
    peers = json.loads(files.read_text(Path(values.benchmark))) if values.benchmark else {}
    runtime.use_compilation_cache()
    runs = Runs(Path(values.work_dir), "fast", values.data_dir, "full", ("blend",))
    results = {
        dataset: [
            Row(label, [runs.report(dataset, model, seed, changes) for seed in range(seeds)])
            for label, (model, changes) in _CASES.items()
            if model in values.models and (seeds := 1 if model == "graph_filter" else values.seeds)
        ]
        for dataset in values.datasets
    }
    out = Path(values.out or Path(__file__).with_name("results") / "fast")
    parts = [
        "# Accuracy on the NGCF paper's data",
        f"Recipe `fast`, test data. Trained models give the mean ± standard deviation of "
        f"{values.seeds} seeds, and the median time of a whole run.",
        "![Recall against time](record.png)",
    ]
    for dataset, rows in results.items():
        parts += [f"## {dataset}", _table(dataset, rows)]
    print(page := "\n\n".join(parts))
    with files.replacing(out / "record.md") as file:
        file.write(f"{page}\n".encode())
    panels = {name: _panel(name, rows, peers.get(name, {})) for name, rows in results.items()}
    figures.draw_accuracy_against_time(panels, out / "record.png")


def _table(dataset: str, rows: list[Row]) -> str:
    columns = {"model": [row.label for row in rows]}
    columns |= {name: [tables.with_spread(row.values(name)) for row in rows] for name in _METRICS}
    if best := published.BEST.get(dataset):
        columns["against the best published"] = [
            tables.gap([statistics.fmean(row.values(name)) for name in _METRICS], best)
            for row in rows
        ]
    columns["whole run"] = [f"{row.seconds:.0f} s" for row in rows]
    return tables.markdown(columns)


def _panel(dataset: str, rows: list[Row], benchmark: dict) -> figures.Panel:
    ours = {row.label: (row.seconds, statistics.fmean(row.values("recall@20"))) for row in rows}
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
