"""Rebuild the papers' tables and figures. Stop it at any time: it goes on where it was."""

import dataclasses
import functools
from pathlib import Path

from absl import flags

from experiments import dncf_studies, ngcf_studies
from experiments.runs import Runs
from experiments.studies import Findings, Measured, Study
from ngcf_jax import files
from ngcf_jax.cli import program
from ngcf_jax.errors import InputError, unknown
from ngcf_jax.ops import runtime

PAPERS = {"ngcf": ngcf_studies.STUDIES, "dncf": dncf_studies.STUDIES}
STUDIES = PAPERS["ngcf"] | PAPERS["dncf"]


def define(values: flags.FlagValues) -> None:
    about = f"A paper's name for all of its studies, or some of {', '.join(STUDIES)}."
    flags.DEFINE_list("studies", list(PAPERS), about, values)
    flags.DEFINE_list("datasets", None, "Replaces those of the studies that have several.", values)
    flags.DEFINE_list("study_datasets", None, "Replaces that of the other studies.", values)
    flags.DEFINE_integer("seeds", None, "Replaces each study's own number.", 1, flag_values=values)
    flags.DEFINE_string("recipe", "fast", "A recipe's name or file.", values)
    flags.DEFINE_string("data_dir", None, "Where named data sets are, or go.", values)
    flags.DEFINE_string("work_dir", "runs/reproduce", "Where runs are remembered.", values)
    flags.DEFINE_string("out", None, "The default is experiments/results/RECIPE.", values)


def reproduce(name: str, datasets: list[str], seeds: int, runs: Runs, out: Path) -> str:
    """Writes the study's page and any figure. Returns the page."""
    study, training = STUDIES[name], f"Recipe `{Path(runs.recipe).stem}`"
    if name in PAPERS["ngcf"]:
        runs = dataclasses.replace(runs, protocol="full", wholes=(), keep_models=True)
        training += " with `--objective=bpr`"
    rows = {dataset: _measure(study, dataset, seeds, runs) for dataset in datasets}
    count = f"the mean ± standard deviation of {seeds} seeds" if seeds > 1 else "one seed"
    with files.writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
    parts = study.present(Findings(study, rows, runs, out / f"{name}.png"))
    page = "\n\n".join([f"# {study.title}", f"{training}, test data, {count}.", *parts]) + "\n"
    files.replace_text(out / f"{name}.md", page)
    return page


def _measure(study: Study, dataset: str, seeds: int, runs: Runs) -> list[Measured]:
    cases = study.cases(functools.partial(runs.settings, dataset))
    return [Measured.of(case, dataset, seeds, runs) for case in cases]


def run(values: flags.FlagValues) -> None:
    names = [name for asked in values.studies for name in PAPERS.get(asked, [asked])]
    for name in set(names) - STUDIES.keys():
        raise unknown("study", name, [*PAPERS, *STUDIES])
    runtime.use_compilation_cache()
    runs = Runs(Path(values.work_dir), values.recipe, values.data_dir)
    out = Path(values.out or Path(__file__).with_name("results") / Path(values.recipe).stem)
    if PAPERS["dncf"].keys() & names and runs.settings("demo", "dnmf")["objective"] != "bce":
        raise InputError(
            f"The DNCF studies train with BCE, and the recipe {values.recipe} does not. Choose "
            f"another, or --studies=ngcf."
        )
    for name in names:
        study = STUDIES[name]
        asked = values.datasets if len(study.datasets) > 1 else values.study_datasets
        page = reproduce(
            name, asked or list(study.datasets), values.seeds or study.seeds, runs, out
        )
        print(page, flush=True)


if __name__ == "__main__":
    program.run_as_script("experiments.reproduce")
