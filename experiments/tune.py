"""Search a model's settings on validation data, and write the best as a recipe. It resumes."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import filelock
import jax
import optuna
from absl import flags
from optuna.trial import TrialState

from experiments import search_space
from ngcf_jax import files, progress
from ngcf_jax.cli import program, training_flags
from ngcf_jax.data import inputs
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.errors import InputError, unknown
from ngcf_jax.ops import runtime
from ngcf_jax.training import loop, report, stages
from ngcf_jax.training.holdout import Holdout
from ngcf_jax.training.plan import Plan, as_asked, resolve

_HEADING = "# Written by experiments.tune."


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("out", None, "The .toml file to write. Trials are kept beside it.", values)
    flags.DEFINE_integer(
        "trials", 20, "Stop at this many, with earlier ones.", 1, flag_values=values
    )
    flags.DEFINE_list(
        "search", None, "The settings to vary. The default is the usual ones.", values
    )
    flags.DEFINE_multi_string(
        "candidate",
        [],
        "'NAME=VALUE NAME=VALUE' to try before the search. Repeat for more.",
        values,
    )
    training_flags.define(values)


def recipe_text(plan: Plan, changes: Mapping[str, Any] = {}) -> str:
    """Every setting of the plan, with `changes` to its last stage."""
    *earlier, last = plan.stages
    tables = {"": vars(plan.run)} | {f"\n[{stage.name}]\n": stage.settings() for stage in earlier}
    tables[f"\n[{last.name}]\n"] = last.settings() | as_asked(changes)
    text = ""
    for heading, settings in tables.items():
        text += heading
        for name, value in settings.items():
            text += f"{name} = {json.dumps('auto' if value is None else value)}\n"
    return text


class Search:
    """Trials of the last stage's settings. Pre-training runs once. No test pair is ever at hand."""

    def __init__(self, start: Plan, data: Dataset) -> None:
        self.start = start
        self.holdout = Holdout.of(data.without_test(), start.run)
        self._pretrained: dict[tuple, list[loop.Outcome]] = {}

    def plan(self, changes: Mapping[str, Any]) -> Plan:
        """Through a recipe file, so that what is tried is what is written."""
        last = self.start.stages[-1]
        for name in changes.keys() - last.settings().keys():
            raise unknown(f"setting for {last.name}:", name, last.settings())
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "trial.toml")
            path.write_text(recipe_text(self.start, changes))
            return resolve(last.name, str(path))

    def measure(self, changes: Mapping[str, Any]) -> dict:
        holdout = self.holdout
        plan = self.plan(changes)
        prepared = stages.prepare(plan, holdout.data.train, holdout.kept)
        validation, earlier = stages.validation_sample(prepared, holdout), plan.stages[:-1]
        known = self._pretrained.get(earlier, ())
        *done, outcome = stages.select(prepared, validation, holdout.run.select_on, None, known)
        self._pretrained = {earlier: done}
        return report.of_selection(outcome) | {"seconds": outcome.seconds.get("train", 0)}


def run(values: flags.FlagValues) -> None:
    out = Path(values.out or "").expanduser()
    if out.suffix != ".toml":
        raise InputError("Give --out, the .toml file to write the best recipe to.")
    if out.exists() and not files.read_text(out).startswith(_HEADING):
        raise InputError(f"{out} exists, and no search wrote it. Choose another --out.")
    runtime.use_compilation_cache()
    fixed = training_flags.settings(values)
    pretrain = training_flags.assignments(values.pretrain_settings)
    start = resolve(values.model, values.recipe, values.dataset, fixed, pretrain)
    source = (values.data, values.test_data, values.dataset, values.data_dir)
    data = inputs.load(*source, start.data, start.run.seed, start.run.protocol == "sampled")
    start = start.fitted_to(data.train)
    search = Search(start, data)
    space = search_space.distributions(start.stages[-1].settings())
    for name in set(values.search or ()) - space.keys():
        raise unknown(f"setting to search for {values.model}:", name, space)
    space = {name: space[name] for name in values.search or sorted(space.keys() - fixed.keys())}
    candidates = [training_flags.assignments(each.split()) for each in values.candidate]

    with files.writing_to(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(out.with_suffix(".lock"), blocking=False):
            study = _open(out.with_suffix(".db"), f"{data.fingerprint()}\n{recipe_text(start)}")
            for changes in [{}, *candidates]:
                _enqueue(study, search, space, changes)
            _search(study, search, space, values.trials if space else 0, out)
    except filelock.Timeout:
        raise InputError(f"Another search is writing {out}. Wait for it.") from None
    print(f"Use the best settings with --model={values.model} --recipe={out}")


def _open(path: Path, identity: str) -> optuna.Study:
    """A trial that was cut short is tried again."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        storage=f"sqlite:///{path}", study_name="tune", direction="maximize", load_if_exists=True
    )
    if study.user_attrs.get("identity", identity) != identity:
        raise InputError(f"{path} holds trials of other data or settings. Choose another --out.")
    study.set_user_attr("identity", identity)
    for trial in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(trial.number, state=TrialState.FAIL)
        study.enqueue_trial(trial.params, trial.user_attrs)
    # A seed of its own for each start, or a resumed search would repeat its first draws.
    study.sampler = optuna.samplers.TPESampler(seed=len(study.trials), n_startup_trials=6)
    return study


def _enqueue(study: optuna.Study, search: Search, space: dict, changes: dict) -> None:
    if all(trial.user_attrs.get("changes") != changes for trial in study.trials):
        params = search_space.within(search.plan(changes).stages[-1].settings(), space)
        study.enqueue_trial(params, {"changes": changes, "searched": list(params)})


def _search(study: optuna.Study, search: Search, space: dict, trials: int, out: Path) -> None:
    metric = search.holdout.run.select_on
    while (waiting := study.get_trials(states=[TrialState.WAITING])) or trials > len(
        study.get_trials(states=[TrialState.COMPLETE, TrialState.PRUNED])
    ):
        names = waiting[0].user_attrs.get("searched", space) if waiting else space
        trial = study.ask({name: space[name] for name in names if name in space})
        drawn = {name: _rounded(value) for name, value in trial.params.items()}
        changes = trial.user_attrs.get("changes", drawn)
        trial.set_user_attr("changes", changes)
        described = " ".join(f"{name}={value}" for name, value in changes.items()) or "the recipe"
        try:
            found = search.measure(changes)
        except loop.Diverged:
            progress.note(f"Trial {trial.number} diverged: {described}")
            study.tell(trial, state=TrialState.PRUNED)
            continue
        trial.set_user_attr("found", found)
        study.tell(trial, value := found["validation"][metric])
        cost = f"step {found['steps']:,}, {found['seconds']:.0f} s"
        print(f"Trial {trial.number}: {metric} {value:.4f} ({cost}): {described}", flush=True)
        _write_best(study, search, out)
        jax.clear_caches()  # Each trial compiles programs of its own.
    if not study.get_trials(states=[TrialState.COMPLETE]):
        raise InputError("Every trial diverged. Start from a lower --learning_rate.")
    _write_best(study, search, out)


def _rounded(value: Any) -> Any:
    return float(f"{value:.3g}") if isinstance(value, float) else value


def _write_best(study: optuna.Study, search: Search, out: Path) -> None:
    best, metric = study.best_trial, search.holdout.run.select_on
    heading = f"{_HEADING} Trial {best.number}: validation {metric} {best.value:.4f}.\n"
    files.replace_text(out, heading + recipe_text(search.plan(best.user_attrs["changes"])))


if __name__ == "__main__":
    program.run_as_script("experiments.tune")
