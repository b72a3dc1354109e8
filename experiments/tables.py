"""A study's results as Markdown."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from experiments import published
from experiments.dncf_studies import Case

METRICS = ("hr@10", "ndcg@10")


class Measured(NamedTuple):
    case: Case
    reports: list[dict]  # One for each seed.

    def values(self, metric: str, part: str = "test") -> list[float]:
        return [report[part][metric] for report in self.reports]

    def mean(self, metric: str, part: str = "test") -> float:
        return statistics.fmean(self.values(metric, part))


def table(dataset: str, varies: str, rows: list[Measured]) -> str:
    """Test metrics, their split by seen and unseen items, and any published figure with the gap."""
    columns = {"model": [f"`{row.case.model}`" for row in rows]}
    if varies:
        columns[varies] = [str(row.case.value) for row in rows]
    for metric in METRICS:
        columns[metric.upper()] = [with_spread(row.values(metric)) for row in rows]
    if "test_unseen_items" in rows[0].reports[0]:
        for kind in ("seen", "unseen"):
            means = [row.mean("hr@10", f"test_{kind}_items") for row in rows]
            columns[f"HR@10, {kind} items"] = list(map(_figure, means))
    figures = [published.DEEPCF.get(row.case.model, {}).get(dataset) for row in rows]
    if any(figures):
        columns["published"] = [" / ".join(map(_figure, pair or ())) for pair in figures]
        columns["gap"] = [
            gap(list(map(row.mean, METRICS)), pair) if pair else ""
            for row, pair in zip(rows, figures, strict=True)
        ]
    return markdown(columns)


def markdown(columns: dict[str, list[str]]) -> str:
    lines = [list(columns), ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def gap(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return " / ".join(f"{own / other - 1:+.1%}" for own, other in zip(ours, theirs, strict=True))


def with_spread(values: list[float]) -> str:
    spread = f" ± {_figure(statistics.stdev(values))}" if len(values) > 1 else ""
    return _figure(statistics.fmean(values)) + spread


def _figure(value: float) -> str:
    return f"{value:.4f}".removeprefix("0")
