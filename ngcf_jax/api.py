"""`fit`: read, split, select, refit, test, save."""

import contextlib
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ngcf_jax import progress
from ngcf_jax.data import inputs
from ngcf_jax.data.dataset import Dataset, count_notes
from ngcf_jax.errors import InputError
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.ops import hosts, runtime, sharding
from ngcf_jax.ops.configs import DeviceConfig
from ngcf_jax.recommender.recommender import Recommender
from ngcf_jax.recommender.trained import Trained
from ngcf_jax.stopwatch import Stopwatch
from ngcf_jax.training import memory, objectives, report, stages
from ngcf_jax.training.holdout import Holdout
from ngcf_jax.training.plan import Plan, resolve
from ngcf_jax.training.run_folder import RunFolder


def fit(
    data: Any = None,
    model: str = "ngcf",
    *,
    test_data: Any = None,
    dataset: str | None = None,
    data_dir: str | Path | None = None,
    recipe: str | Path = "fast",
    out: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    pretrain_settings: Mapping[str, Any] = {},
    **settings: Any,
) -> Recommender:
    """Trains a model: chooses its number of steps on validation data, refits, and tests it once.

    Args:
        data: Events: a CSV, TSV, Parquet or JSON Lines file, a pandas or Polars frame, or a SciPy
            matrix of users by items. Or a folder with train.txt and test.txt.
        model: A name in `ngcf_jax.models.table.MODELS`.
        test_data: More events, to test on. Without them or a `split`, events have no test.
        dataset: A named data set, in place of `data`.
        data_dir: Where named data sets are kept. The default is a per-user cache.
        recipe: fast, paper, authors, or the path of a .toml file.
        out: A folder for checkpoints, the model and result.json. Without it nothing is written.
        resume: Go on with the run in `out`.
        overwrite: Replace the run in `out`.
        pretrain_settings: Settings for the pre-training stage.
        **settings: Any setting that `ngcf-jax train --help` lists, such as `user_col`.

    Raises:
        InputError: The data, a setting or `out` cannot be used.
    """
    where = {name: settings.pop(name) for name in DeviceConfig.names() if name in settings}
    plan = resolve(model, str(recipe), dataset, settings, pretrain_settings)
    if resume and out is None:
        raise InputError("To resume, give the run's folder as `out`.")
    devices, clock = hosts.connect(DeviceConfig(**where)), Stopwatch()
    with clock.timing("read"), hosts.together():
        timed = plan.run.protocol == "sampled"
        loaded = inputs.load(data, test_data, dataset, data_dir, plan.data, plan.run.seed, timed)
    folder = None if out is None else RunFolder(Path(out).expanduser())
    with sharding.using(devices), contextlib.ExitStack() as held:
        if folder:
            hosts.on_first(lambda: held.enter_context(folder.locked()))
            hosts.on_first(lambda: folder.check_free(resume, overwrite))
        trained = _experiment(plan, loaded, folder, resume, clock)
        if folder:
            hosts.on_first(lambda: trained.write(folder.path))
    return Recommender(trained)


def _experiment(
    plan: Plan, data: Dataset, folder: RunFolder | None, resume: bool, clock: Stopwatch
) -> Trained:
    skipped = objectives.has_every_item(data.train).sum()
    notes = count_notes({"Users who have every item, and so are skipped in training": skipped})
    data = dataclasses.replace(data, notes=data.notes + notes)
    for note in (f"{data.label}: {data}.", *data.notes):
        progress.note(note)
    identity = {"the data": f"{data} (fingerprint {data.fingerprint()})"}
    hosts.check_same(repr((plan, identity, folder is None)), "data and settings")
    with clock.timing("prepare"):
        holdout = Holdout.of(data, plan.run)
        plan = dataclasses.replace(plan, run=holdout.run).fitted_to(data.train)
        prepared = stages.prepare(plan, data.train, holdout.kept)
        validation = stages.validation_sample(prepared, holdout)
    with clock.timing("compile"), hosts.together():
        memory.check(prepared)
    if folder:
        limits = {each.stage.name: each.max_steps for each in prepared}
        hosts.on_first(lambda: folder.begin(plan.identity() | identity, limits, resume))
    steps = ", then ".join(f"{stage.name} with {stage.config.objective}" for stage in plan.stages)
    progress.note(f"Recipe {plan.recipe}: {steps}, on {runtime.device()['kind']}.")

    checkpoints = folder.checkpoint_folder if folder else None
    selected = stages.select(prepared, validation, plan.run.select_on, checkpoints)
    refitted = stages.refit(prepared, selected, checkpoints) if plan.run.refit else []

    reports = {}
    for each, chosen, final in zip(prepared, selected, refitted or selected, strict=True):
        for outcome in (chosen, final) if refitted else (chosen,):
            clock.add(outcome.seconds)
        tested: dict = {}
        if each is prepared[-1] or plan.run.test_pretrained:
            with clock.timing("test"):
                task = each.refit if refitted else each.selection
                scorer = Scorer.of(task.model, final.params, task.graph)
                tested, by_user = holdout.test_results(scorer)
        reports[each.stage.name] = (
            tested | report.of_selection(chosen) | {"seconds": clock.report()}
        )
    with clock.timing("test"):
        popularity = report.of_popularity(holdout, validation)
    with clock.timing("prepare"):
        params, state = sharding.to_host((scorer.params, scorer.with_id_map().state))

    last = plan.stages[-1]
    result = reports.pop(last.name) | {
        "popularity": popularity,
        "pretraining": reports,
        "protocol": report.of_protocol(holdout, validation, stages.interval(each, validation)),
        "seconds": clock.report(),
        "data": data.summary(),
        "config": plan.settings(),
        "versions": runtime.versions(),
        "device": runtime.device() | {"sparse": task.graph.history.form},
    }
    progress.note(report.verdict(result))
    pairs = data.train if refitted else holdout.kept
    ids = data.users, data.items
    return Trained(last.name, last.model, params, state, *ids, pairs, data.train, result, by_user)
