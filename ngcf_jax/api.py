"""`fit`: read, split, select, refit, test, save."""

import contextlib
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax

from ngcf_jax import progress
from ngcf_jax.data import folders, named
from ngcf_jax.data.dataset import Dataset, count_notes
from ngcf_jax.errors import InputError
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.ops import runtime
from ngcf_jax.recommender.recommender import Recommender
from ngcf_jax.recommender.trained import Trained
from ngcf_jax.stopwatch import Stopwatch
from ngcf_jax.training import objectives, stages
from ngcf_jax.training.holdout import Holdout
from ngcf_jax.training.loop import Outcome
from ngcf_jax.training.plan import Plan, resolve
from ngcf_jax.training.run_folder import RunFolder


def fit(
    data: str | Path | Dataset | None = None,
    model: str = "ngcf",
    *,
    dataset: str | None = None,
    data_dir: str | Path | None = None,
    recipe: str | Path = "fast",
    out: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    pretrain_settings: Mapping[str, Any] = {},
    **settings: Any,
) -> Recommender:
    """Trains a model, choosing its number of steps on validation data, and tests it once.

    Args:
        data: A folder with train.txt and test.txt.
        model: A name in `ngcf_jax.models.table.MODELS`.
        dataset: A named data set, in place of `data`.
        data_dir: Where named data sets are kept. The default is a per-user cache.
        recipe: fast, paper, authors, or the path of a .toml file.
        out: A folder for checkpoints, the model and result.json. Without it nothing is written.
        resume: Go on with the run in `out`.
        overwrite: Replace the run in `out`.
        pretrain_settings: Settings for the pre-training stage.
        **settings: Any setting that `ngcf-jax train --help` lists.

    Raises:
        InputError: The data, a setting or `out` cannot be used.
    """
    plan = resolve(model, str(recipe), dataset, settings, pretrain_settings)
    if (data is None) == (dataset is None):
        raise InputError("Give either --dataset=NAME or --data=FOLDER.")
    if resume and out is None:
        raise InputError("To resume, give the run's folder as `out`.")
    clock = Stopwatch()
    with clock.timing("read"):
        loaded = _read(data) if dataset is None else named.load_named(dataset, data_dir)
    folder = None if out is None else RunFolder(Path(out).expanduser())
    with folder.locked() if folder else contextlib.nullcontext():
        if folder:
            folder.check_free(resume, overwrite)
        trained = _experiment(plan, loaded, folder, resume, clock)
        if folder:
            trained.write(folder.path)
    return Recommender(trained)


def _read(data: object) -> Dataset:
    if isinstance(data, Dataset):
        return data
    if not isinstance(data, str | Path) or not Path(data).expanduser().is_dir():
        what = data if isinstance(data, str | Path) else f"A {type(data).__name__}"
        raise InputError(f"{what} is not a folder. Give a folder with train.txt and test.txt.")
    folder = Path(data).expanduser()
    return folders.read_folder(folder, folder.resolve().name)


def _experiment(
    plan: Plan, data: Dataset, folder: RunFolder | None, resume: bool, clock: Stopwatch
) -> Trained:
    skipped = objectives.has_every_item(data.train).sum()
    notes = count_notes({"Users who have every item, and so are skipped in training": skipped})
    data = dataclasses.replace(data, notes=data.notes + notes)
    with clock.timing("prepare"):
        holdout = Holdout.of(data, plan.run)
        plan = dataclasses.replace(plan, run=holdout.run)
        prepared = stages.prepare(plan, data.train, holdout.kept)
        validation = stages.validation_sample(prepared, holdout)
    if folder:
        identity = plan.identity() | {"the data": f"{data} (fingerprint {data.fingerprint()})"}
        folder.begin(identity, {each.stage.name: each.max_steps for each in prepared}, resume)
    _announce(plan, data)

    checkpoints = folder.checkpoint_folder if folder else None
    selected = stages.select(prepared, validation, plan.run.select_on, checkpoints)
    refitted = stages.refit(prepared, selected, checkpoints) if plan.run.refit else []
    for outcome in (*selected, *refitted):
        clock.add(outcome.seconds)

    reports = {}
    for each, chosen, final in zip(prepared, selected, refitted or selected, strict=True):
        reports[each.stage.name] = _selection_report(chosen)
        if each is prepared[-1] or plan.run.test_pretrained:
            with clock.timing("test"):
                task = each.refit if refitted else each.selection
                scorer = Scorer.of(task.model, final.params, task.graph)
                reports[each.stage.name] = holdout.test_results(scorer) | reports[each.stage.name]

    last = plan.stages[-1]
    result = reports.pop(last.name) | {
        "pretraining": reports,
        "protocol": {
            "name": holdout.name,
            "test_users": len(set(holdout.test.users)),
            "validation_users": len(validation.users),
            "validation_pairs": data.train.nnz - holdout.kept.nnz,
            "refit": plan.run.refit,
        },
        "seconds": clock.seconds | {"total": sum(clock.seconds.values())},
        "data": data.summary(),
        "config": plan.settings(),
        "versions": runtime.versions(),
        "device": runtime.device(),
    }
    params, state = jax.device_get((scorer.params, scorer.state))
    pairs = data.train if refitted else holdout.kept
    return Trained(
        last.name, last.model, params, state, data.users, data.items, pairs, data.train, result
    )


def _announce(plan: Plan, data: Dataset) -> None:
    progress.note(f"{data.label}: {data}.")
    for note in data.notes:
        progress.note(note)
    steps = ", then ".join(f"{stage.name} with {stage.config.objective}" for stage in plan.stages)
    progress.note(f"Recipe {plan.recipe}: {steps}, on {runtime.device()['kind']}.")


def _selection_report(outcome: Outcome) -> dict:
    chosen = next(point for point in outcome.curve if point["step"] == outcome.steps)
    metrics = {name: value for name, value in chosen.items() if "@" in name}
    return {"validation": metrics, "steps": outcome.steps, "curve": outcome.curve}
