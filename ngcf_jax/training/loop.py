"""The one training loop: any model, any objective, with or without validation."""

import dataclasses
import math
import operator
import time
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from ngcf_jax import progress
from ngcf_jax.errors import InputError, Interrupted
from ngcf_jax.evaluation.ranking import NonFiniteScores, Scorer
from ngcf_jax.models.base import Model, Params, is_table
from ngcf_jax.models.graph import Graph
from ngcf_jax.ops import hosts, sharding
from ngcf_jax.stopwatch import Stopwatch
from ngcf_jax.training import signals
from ngcf_jax.training.checkpoints import Checkpoints
from ngcf_jax.training.objectives import Objective
from ngcf_jax.training.optimizer import Optimizer
from ngcf_jax.training.step import initial_state, train_steps

CHECKPOINT_SECONDS = 30.0
# Each dispatch pays for fresh working memory, but Ctrl-C and the bar must wait for its end.
DISPATCH_SECONDS = 3.0


class Diverged(InputError):
    pass


class Task(NamedTuple):
    """What to train: the leading arguments of `train_steps`."""

    model: Model
    optimizer: Optimizer | None
    objective: Objective | None
    graph: Graph
    key: Array


@dataclasses.dataclass(frozen=True)
class Validation:
    evaluate: Callable[[Scorer], dict[str, float]]
    metric: str
    every: int
    patience: int

    def best(self, curve: list[dict]) -> dict:
        """The first point with the best metric."""
        return max(curve, key=operator.itemgetter(*with_tie_break(self.metric)))


def with_tie_break(metric: str) -> tuple[str, str]:
    """NDCG breaks ties, as when recall is always 1."""
    return metric, f"ndcg@{metric.partition('@')[2]}"


class Outcome(NamedTuple):
    params: Params  # At the best validation, or else at the last step.
    steps: int  # The steps that made `params`.
    curve: list[dict]
    seconds: dict[str, float]


def train(
    task: Task,
    max_steps: int,
    label: str = "train",
    pretrained: dict[str, Params] | None = None,
    validation: Validation | None = None,
    checkpoints: Checkpoints | None = None,
) -> Outcome:
    """Trains up to `max_steps`, going on from `checkpoints` if they hold anything.

    How the steps are cut into dispatches, and where a run is stopped, change no result.
    """
    run = _Run(task, max_steps, pretrained or {}, validation, checkpoints)
    if run.finished:
        return run.outcome()
    with (
        signals.deferred(active=checkpoints is not None) as stops,
        progress.bar(label, max_steps, initial=run.step, unit="step") as bar,
    ):
        while not run.finished:
            run.advance()
            bar.set_postfix_str(run.status(), refresh=False)
            bar.update(run.step - bar.n)
            overdue = time.monotonic() - run.saved_at > CHECKPOINT_SECONDS
            stop, due, run.steps_per_dispatch = hosts.highest(
                stops[0] if stops else 0, overdue, min(run.steps_per_dispatch, max_steps)
            )
            if stop or due or run.finished:
                run.save()
            if stop:
                break
        bar.total = bar.n if run.finished else bar.total
    [stop] = hosts.highest(stops[0] if stops else 0)
    if stop:
        raise Interrupted(f"Stopped at step {run.step} of {label}, which is saved.", stop)
    return run.outcome()


class _Run:
    def __init__(
        self,
        task: Task,
        max_steps: int,
        pretrained: dict[str, Params],
        validation: Validation | None,
        checkpoints: Checkpoints | None,
    ) -> None:
        self.task, self.max_steps = task, max_steps
        self.validation, self.checkpoints = validation, checkpoints
        self.step, self.loss, self.steps_per_dispatch = 0, 0.0, 1
        self.curve: list[dict] = []
        self.clock = Stopwatch()
        with self.clock.timing("compile"):
            self.state = initial_state(task.model, task.optimizer, task.graph, task.key, pretrained)
            self.best_params = self._copy_params() if validation else {}
            self._restore()
            if not self.finished:  # No steps: this keeps compiling out of the training time.
                self.state, _ = jax.block_until_ready(train_steps(*task, self.state, 0))
        if validation and pretrained and not self.curve:  # No step at all may be best.
            self._validate(validation)
        self.saved_at = time.monotonic()

    @property
    def finished(self) -> bool:
        if self.validation and self.curve:
            since_best = self.curve[-1]["step"] - self.validation.best(self.curve)["step"]
            if since_best >= self.validation.patience * self.validation.every:
                return True
        return self.step >= self.max_steps

    def advance(self) -> None:
        """One dispatch, then a validation if one is due."""
        count = min(self.steps_per_dispatch, self.max_steps - self.step)
        if self.validation:
            count = min(count, self.validation.every - self.step % self.validation.every)
        start = time.perf_counter()
        self.state, loss = train_steps(*self.task, self.state, count)
        self.step, self.loss = self.step + count, float(loss)
        seconds = time.perf_counter() - start
        self.clock.add({"train": seconds})
        self.steps_per_dispatch = math.ceil(DISPATCH_SECONDS * count / seconds)
        if not math.isfinite(self.loss):
            raise self._diverged()
        if self.validation and self.step % self.validation.every == 0:
            self._validate(self.validation)

    def status(self) -> str:
        if not (self.validation and self.curve):
            return f"loss {self.loss:.4f}"
        metric, best = self.validation.metric, self.validation.best(self.curve)
        return f"loss {self.loss:.4f}, best {metric} {best[metric]:.4f} at step {best['step']}"

    def save(self) -> None:
        if checkpoints := self.checkpoints:
            record = {"loss": self.loss, "curve": self.curve, "seconds": self.clock.seconds}
            with self.clock.timing("checkpoint"):
                arrays = sharding.to_host(self.state), self.best_params
                hosts.on_first(lambda: checkpoints.save(self.step, record, arrays))
        self.saved_at = time.monotonic()

    def outcome(self) -> Outcome:
        if not self.validation:
            return Outcome(self.state.trained_params, self.step, [], self.clock.seconds)
        # This last look stays out of the checkpoint: a run with a higher limit would not take it.
        if self.step % self.validation.every:
            self._validate(self.validation)
        steps = self.validation.best(self.curve)["step"]
        params = sharding.from_host(self.best_params, is_table)
        return Outcome(params, steps, self.curve, self.clock.seconds)

    def _restore(self) -> None:
        like = (jax.eval_shape(sharding.whole, self.state), self.best_params)
        with hosts.together():
            found = self.checkpoints and self.checkpoints.restore(self.max_steps, like)
        if found:
            record, (state, self.best_params) = found
            self.state = sharding.from_host(state, is_table)
            self.step, self.loss, self.curve = int(state.step), record["loss"], record["curve"]
            self.clock.add(record["seconds"])
        hosts.check_same(str(self.step), "--out, on a file system that they share")

    def _validate(self, validation: Validation) -> None:
        with self.clock.timing("validate"):
            scorer = Scorer.of(self.task.model, self.state.trained_params, self.task.graph)
            try:
                metrics = validation.evaluate(scorer)
            except NonFiniteScores:
                raise self._diverged() from None
        seconds, loss = self.clock.seconds.get("train", 0), self.loss if self.step else None
        self.curve.append({"step": self.step, "seconds": seconds, "loss": loss, **metrics})
        if validation.best(self.curve) is self.curve[-1]:
            self.best_params = self._copy_params()

    def _copy_params(self) -> Params:
        """The next dispatch reuses the state's memory."""
        return jax.tree.map(np.copy, sharding.to_host(self.state.trained_params))

    def _diverged(self) -> Diverged:
        kept = " Any earlier checkpoint is kept." if self.checkpoints else ""
        optimizer = self.task.optimizer
        fix = f" Use a learning_rate below {optimizer.config.learning_rate:g}." if optimizer else ""
        return Diverged(
            f"Training diverged by step {self.step}: the numbers are no longer finite.{fix}{kept}"
        )
