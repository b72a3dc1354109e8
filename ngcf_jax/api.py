"""`fit`: read, split, select, refit, test, save."""

import contextlib
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax

from ngcf_jax import progress
from ngcf_jax.data import item_lists, named, splits
from ngcf_jax.data.dataset import Dataset
from ngcf_jax.errors import InputError
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.ops import runtime
from ngcf_jax.recommender.recommender import Recommender
from ngcf_jax.recommender.trained import Trained
from ngcf_jax.stopwatch import Stopwatch
from ngcf_jax.training import objectives, stages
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
    return item_lists.read_folder(folder, folder.resolve().name)


def _experiment(
    plan: Plan, data: Dataset, folder: RunFolder | None, resume: bool, clock: Stopwatch
) -> Trained:
    run = plan.run
    if skipped := objectives.has_every_item(data.train).sum():
        note = f"Users who have every item, and so are skipped in training: {skipped:,}."
        data = dataclasses.replace(data, notes=(*data.notes, note))
    _announce(plan, data)

    with clock.timing("prepare"):
        kept, held = splits.hold_out(data.train, run.validation_share, run.seed)
        if not held.nnz:
            raise InputError(
                f"Too few of the {data.train.nnz:,} training pairs can be held out for validation: "
                f"a user's only item never is. Add data, or raise validation_share."
            )
        prepared = stages.prepare(plan, data.train, kept)
        last = prepared[-1]
        capacity = max(held.nnz, data.test.nnz)  # One size, so that both share one program.
        validation = FullRanking.of(last.selection.graph.history.blocks, held, run.ks, capacity)
        validation = validation.sample(run.validation_users, run.seed)
        test = FullRanking.of(last.refit.graph.history.blocks, data.test, run.ks, capacity)

    checkpoints = folder.checkpoint_folder if folder else None
    if folder:
        limits = {each.stage.name: each.max_steps for each in prepared}
        folder.begin(
            plan.identity() | {"the data": f"{data} (fingerprint {data.fingerprint()})"},
            limits,
            resume,
        )
    selected = stages.select(prepared, validation, run.select_on, checkpoints)
    refitted = stages.refit(prepared, selected, checkpoints) if run.refit else []
    for outcome in (*selected, *refitted):
        clock.add(outcome.seconds)

    task, params = (
        (last.refit, refitted[-1].params) if run.refit else (last.selection, selected[-1].params)
    )
    with clock.timing("test"):
        scorer = Scorer.of(task.model, params, task.graph)
        metrics = test(scorer)
    protocol = {
        "name": "full ranking",
        "test_users": len(test.users),
        "validation_users": len(validation.users),
        "validation_pairs": held.nnz,
        "refit": run.refit,
    }
    result = {"test": metrics, "protocol": protocol} | _report(plan, data, selected, clock)
    return Trained(
        last.stage.name,
        last.stage.model,
        jax.device_get(params),
        jax.device_get(scorer.state),
        data.users,
        data.items,
        data.train if run.refit else kept,
        data.train,
        result,
    )


def _announce(plan: Plan, data: Dataset) -> None:
    progress.note(f"{data.label}: {data}.")
    for note in data.notes:
        progress.note(note)
    steps = ", then ".join(f"{stage.name} with {stage.config.objective}" for stage in plan.stages)
    progress.note(f"Recipe {plan.recipe}: {steps}, on {runtime.device()['kind']}.")


def _report(plan: Plan, data: Dataset, selected: list[Outcome], clock: Stopwatch) -> dict:
    *earlier, last = selected
    chosen = next(point for point in last.curve if point["step"] == last.steps)
    return {
        "validation": {name: value for name, value in chosen.items() if "@" in name},
        "steps": last.steps,
        "seconds": clock.seconds | {"total": sum(clock.seconds.values())},
        "data": data.summary(),
        "config": plan.settings(),
        "curve": last.curve,
        "pretraining": {
            stage.name: {"steps": outcome.steps, "curve": outcome.curve}
            for stage, outcome in zip(plan.stages, earlier, strict=False)
        },
        "versions": runtime.versions(),
        "device": runtime.device(),
    }
