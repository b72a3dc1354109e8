"""Rebuild the DNCF paper's tables and figures. Stop it at any time: it goes on where it was."""

import collections
import functools
from pathlib import Path

from absl import flags

from experiments import figures, tables
from experiments.dncf_studies import STUDIES, Study
from experiments.runs import Runs
from experiments.tables import Measured
from ngcf_jax import files
from ngcf_jax.cli import program
from ngcf_jax.errors import InputError, unknown
from ngcf_jax.ops import runtime


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_list("studies", list(STUDIES), "What to run.", values)
    flags.DEFINE_list("datasets", "amusic,atoy,lastfm", "For the comparison and top_k.", values)
    flags.DEFINE_list("study_datasets", "amusic", "For the other studies.", values)
    flags.DEFINE_integer("seeds", None, "Replaces each study's own number.", 1, flag_values=values)
    flags.DEFINE_string("recipe", "fast", "A recipe's name or file.", values)
    flags.DEFINE_string("data_dir", None, "Where named data sets are, or go.", values)
    flags.DEFINE_string("work_dir", "runs/reproduce", "Where runs are remembered.", values)
    flags.DEFINE_string("out", None, "The default is experiments/results/RECIPE.", values)


def reproduce(name: str, datasets: list[str], seeds: int, runs: Runs, out: Path) -> str:
    """Writes the study's page, and its figure if it varies a number. Returns the page."""
    study = STUDIES[name]
    results = {dataset: _measure(study, dataset, seeds, runs) for dataset in datasets}
    count = f"the mean ± standard deviation of {seeds} seeds" if seeds > 1 else "one seed"
    parts = [f"# {study.title}", f"Recipe `{Path(runs.recipe).stem}`, test data, {count}."]
    if lines := _lines(name, results):
        out.mkdir(parents=True, exist_ok=True)
        figures.draw(lines, study.title, study.varies, out / f"{name}.png")
        parts.append(f"![{study.title}]({name}.png)")
    if name != "top_k":  # Its numbers at K = 10 are in the comparison.
        for dataset, rows in results.items():
            parts += [f"## {dataset}", tables.table(dataset, study.varies, rows)]
    page = "\n\n".join(parts) + "\n"
    with files.replacing(out / f"{name}.md") as file:
        file.write(page.encode())
    return page


def _measure(study: Study, dataset: str, seeds: int, runs: Runs) -> list[Measured]:
    return [
        Measured(
            case, [runs.report(dataset, case.model, seed, case.changes) for seed in range(seeds)]
        )
        for case in study.cases(functools.partial(runs.settings, dataset))
    ]


def _lines(name: str, results: dict[str, list[Measured]]) -> figures.Lines:
    lines: figures.Lines = {}
    for dataset, rows in results.items():
        for metric in ("hr", "ndcg"):
            models: dict[str, dict[int, float]] = collections.defaultdict(dict)
            for row in rows:
                if name == "top_k":
                    models[row.case.model] = {k: row.mean(f"{metric}@{k}") for k in range(1, 11)}
                elif isinstance(row.case.value, int):
                    models[row.case.model][row.case.value] = row.mean(f"{metric}@10")
            if models:
                label = f"{metric.upper()}@{'K' if name == 'top_k' else 10}"
                lines.setdefault(dataset, {})[label] = models
    return lines


def run(values: flags.FlagValues) -> None:
    for name in values.studies:
        if name not in STUDIES:
            raise unknown("study", name, STUDIES)
    runtime.use_compilation_cache()
    runs = Runs(Path(values.work_dir), values.recipe, values.data_dir)
    out = Path(values.out or Path(__file__).with_name("results") / Path(values.recipe).stem)
    if runs.settings("demo", "dnmf")["objective"] != "bce":
        raise InputError(f"These studies train with BCE, and the recipe {values.recipe} does not.")
    for name in values.studies:
        datasets = values.datasets if name in ("comparison", "top_k") else values.study_datasets
        print(reproduce(name, datasets, values.seeds or STUDIES[name].seeds, runs, out), flush=True)


if __name__ == "__main__":
    program.run_as_script("experiments.reproduce")
