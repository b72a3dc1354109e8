"""Results as Markdown tables."""

import statistics
from collections.abc import Callable, Sequence
from typing import Any

from experiments.studies import Measured

Columns = dict[str, list[str]]


def of_cases(rows: list[Measured], varies: str, metrics: Sequence[str]) -> Columns:
    columns = {"model": [f"`{row.case.model}`" for row in rows]}
    if varies:
        columns[varies] = [str(row.case.value) for row in rows]
    return columns | {
        metric.upper().replace("RECALL", "recall"): [
            with_spread(row.values(metric)) for row in rows
        ]
        for metric in metrics
    }


def against_published(
    rows: list[Measured], metrics: Sequence[str], theirs: Sequence[Sequence[float] | None]
) -> Columns:
    """A published row may give the first metrics alone."""
    if not any(theirs):
        return {}
    return {
        "published": [" / ".join(map(figure, given or ())) for given in theirs],
        "gap": [
            gap(list(map(row.mean, metrics[: len(given)])), given) if given else ""
            for row, given in zip(rows, theirs, strict=True)
        ],
    }


def of_rows(title: str, rows: dict[str, dict], text: Callable[[Any], str] = str) -> str:
    names = next(iter(rows.values()))
    cells = {name: [text(row[name]) for row in rows.values()] for name in names}
    return markdown({title: list(rows)} | cells)


def markdown(columns: Columns) -> str:
    lines = [list(columns), ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def gap(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return " / ".join(f"{own / other - 1:+.1%}" for own, other in zip(ours, theirs, strict=True))


def with_spread(values: list[float]) -> str:
    spread = f" ± {figure(statistics.stdev(values))}" if len(values) > 1 else ""
    return figure(statistics.fmean(values)) + spread


def figure(value: float) -> str:
    return f"{value:.4f}".removeprefix("0")
