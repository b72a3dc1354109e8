"""The tables and figures of the DNCF paper's studies."""

import collections
from collections.abc import Callable

from experiments import figures, published, tables
from experiments.studies import Findings, Measured

METRICS = ("hr@10", "ndcg@10")


def results(found: Findings) -> list[str]:
    parts = []
    for dataset, rows in found.rows.items():
        parts += [f"## {dataset}", table(dataset, found.study.varies, rows)]
    return parts


def curves(found: Findings) -> list[str]:
    """For a study that varies a number."""
    _draw(found, "10", lambda row, metric: {row.case.value: row.mean(f"{metric}@10")})
    return [found.image, *results(found)]


def top_k(found: Findings) -> list[str]:
    """Its numbers at K = 10 are in the comparison."""
    _draw(found, "K", lambda row, metric: {k: row.mean(f"{metric}@{k}") for k in range(1, 11)})
    return [found.image]


def table(dataset: str, varies: str, rows: list[Measured]) -> str:
    """Test metrics, their split by seen and unseen items, and any published figure with the gap."""
    columns = tables.of_cases(rows, varies, METRICS)
    if "test_unseen_items" in rows[0].reports[0]:
        for kind in ("seen", "unseen"):
            means = [row.mean("hr@10", f"test_{kind}_items") for row in rows]
            columns[f"HR@10, {kind} items"] = list(map(tables.figure, means))
    theirs = [published.DEEPCF.get(row.case.model, {}).get(dataset) for row in rows]
    return tables.markdown(columns | tables.against_published(rows, METRICS, theirs))


def _draw(found: Findings, k: str, points: Callable[[Measured, str], dict]) -> None:
    lines: figures.Lines = {}
    for dataset, rows in found.rows.items():
        for metric in ("hr", "ndcg"):
            models: dict[str, dict] = collections.defaultdict(dict)
            for row in rows:
                models[row.case.model] |= points(row, metric)
            lines.setdefault(dataset, {})[f"{metric.upper()}@{k}"] = models
    figures.draw(lines, found.study.title, found.study.varies, found.picture)
