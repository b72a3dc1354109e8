"""What a study is: some runs, and a way to present their results."""

import statistics
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from experiments.runs import Runs

# The recipe's settings for a model.
SettingsOf = Callable[[str], dict]


class Case(NamedTuple):
    model: str
    value: Any = None  # What the study varies.
    changes: Mapping[str, Any] = {}  # To the recipe.


class Measured(NamedTuple):
    case: Case
    reports: list[dict]  # One for each seed.

    @classmethod
    def of(cls, case: Case, dataset: str, seeds: int, runs: Runs) -> "Measured":
        return cls(case, [runs.report(dataset, case.model, n, case.changes) for n in range(seeds)])

    def values(self, metric: str, part: str = "test") -> list[float]:
        return [report[part][metric] for report in self.reports]

    def mean(self, metric: str, part: str = "test") -> float:
        return statistics.fmean(self.values(metric, part))


class Findings(NamedTuple):
    """A finished study."""

    study: "Study"
    rows: dict[str, list[Measured]]  # By data set.
    runs: Runs
    picture: Path  # Where its figure goes, if it has one.

    @property
    def image(self) -> str:
        return f"![{self.study.title}]({self.picture.name})"


class Study(NamedTuple):
    title: str
    varies: str
    cases: Callable[[SettingsOf], list[Case]]
    present: Callable[[Findings], list[str]]  # Draws the figure, and gives Markdown paragraphs.
    datasets: tuple[str, ...]
    seeds: int = 1
