"""The tables and figures of the NGCF paper's studies."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from experiments import analysis, figures, published, tables
from experiments.studies import Findings, Measured
from ngcf_jax.data.named import load_named
from ngcf_jax.data.pairs import user_degrees
from ngcf_jax.recommender.trained import Trained

METRICS = ("recall@20", "ndcg@20")
_GROUPS = 4


def comparison(found: Findings) -> list[str]:
    return _results(found, published.NGCF_COMPARISON, -1)


def depth(found: Findings) -> list[str]:
    return _results(found, published.NGCF_DEPTH, 2)


def layers(found: Findings) -> list[str]:
    return _results(found, published.NGCF_LAYERS, -1)


def dropout(found: Findings) -> list[str]:
    lines: figures.Lines = {}
    for dataset, (*dropped, plain) in found.rows.items():
        for metric in METRICS:
            kinds = lines.setdefault(dataset, {}).setdefault(metric, {})
            for row in dropped:
                kind, rate = row.case.value.split()
                kinds.setdefault(kind, {0: plain.mean(metric)})[rate] = row.mean(metric)
    figures.draw(lines, found.study.title, "share dropped", found.picture)
    return [found.image, *_results(found, published.NGCF_DROPOUT, -1)]


def sparsity(found: Findings) -> list[str]:
    lines: figures.Lines = {}
    parts = [found.image, "NDCG@20 in groups of users that have about as many training pairs."]
    for dataset, rows in found.rows.items():
        first = _trained(found, dataset, rows[0])[0]
        degrees = user_degrees(first.seen)[first.test_by_user["user"]]
        groups = analysis.activity_groups(degrees, _GROUPS)
        scores = [_by_user(found, dataset, row)["ndcg@20"] for row in rows]
        columns = {"": ["users", *(f"`{row.case.model}`" for row in rows)]}
        columns[""] += ["NGCF's lead over the best other", "p", "its published lead"]
        models = lines.setdefault(dataset, {}).setdefault("ndcg@20", {})
        for place, group in enumerate(groups):
            label = f"{degrees[group].min()} to {degrees[group].max()}"
            means = [float(each[group].mean()) for each in scores]
            rival = int(np.argmax(means[:-1]))
            lead = published.NGCF_SPARSITY_LEAD.get(dataset, {}).get(place)
            columns[f"{label} items"] = [
                f"{group.sum():,}",
                *map(tables.figure, means),
                tables.gap([means[-1]], [means[rival]]),
                _p(analysis.paired_p(scores[-1][group], scores[rival][group])),
                f"{lead:+.1%}" if lead else "",
            ]
            for row, mean in zip(rows, means, strict=True):
                models.setdefault(row.case.model, {})[label] = mean
        parts += [f"## {dataset}", tables.markdown(columns)]
    figures.draw(lines, found.study.title, "the user's training items", found.picture)
    return parts


def epochs(found: Findings) -> list[str]:
    curves = {
        dataset: {row.case.model: _curve(row.reports[0]) for row in rows}
        for dataset, rows in found.rows.items()
    }
    figures.draw_curves(curves, found.study.title, "epoch", "validation recall@20", found.picture)
    note = (
        "Both start from random weights. The curves are the first seed's, on validation data; the "
        "paper's are on test data, and it gives no figures for them."
    )
    return [found.image, note, *_results(found, published.NGCF_COMPARISON, -1)]


def embeddings(found: Findings) -> list[str]:
    panels, parts = {}, []
    for dataset, rows in found.rows.items():
        test = load_named(dataset, found.runs.data_dir).test
        sets = analysis.user_sets(test)
        columns = tables.of_cases(rows, "", ())
        for row in rows:
            state = _trained(found, dataset, row)[0].state
            panels[f"{row.case.model}, {dataset}"] = analysis.t_sne(state, test, sets[0])
            each = [analysis.silhouette(state, test, users) for users in sets]
            columns.setdefault("silhouette", []).append(tables.with_spread(each))
        parts += [f"## {dataset}", tables.markdown(columns)]
    figures.draw_embeddings(panels, found.picture)
    note = (
        "t-SNE of six random users (stars) and their test items (dots). The silhouette says how "
        "well the same items cluster by user in the whole vectors, by cosine: 1 is apart and 0 is "
        f"mixed. It is the mean ± standard deviation over {len(sets)} such sets. The paper gives "
        "only a picture."
    )
    return [found.image, note, *parts]


def _results(found: Findings, figures_of: Mapping[Any, dict], reference: int) -> list[str]:
    """Each row beside the published one, and tested against the row at `reference`."""
    parts = [
        "p is from a two-sided paired t-test over the test users, of recall / NDCG against the "
        "reference row. It does not cover the spread between seeds."
    ]
    for dataset, rows in found.rows.items():
        theirs = [figures_of.get(row.case.value or row.case.model, {}).get(dataset) for row in rows]
        scores = [_by_user(found, dataset, row) for row in rows]
        columns = tables.of_cases(rows, found.study.varies, METRICS)
        columns |= tables.against_published(rows, METRICS, theirs)
        columns["p"] = [
            " / ".join(
                _p(analysis.paired_p(own[name], scores[reference][name])) for name in METRICS
            )
            for own in scores
        ]
        columns["p"][reference] = "reference"
        columns["steps"] = [", ".join(str(each["steps"]) for each in row.reports) for row in rows]
        parts += [f"## {dataset}", tables.markdown(columns)]
    return parts


def _trained(found: Findings, dataset: str, row: Measured) -> list[Trained]:
    model, _, changes = row.case
    return [found.runs.trained(dataset, model, seed, changes) for seed in range(len(row.reports))]


def _by_user(found: Findings, dataset: str, row: Measured) -> dict[str, np.ndarray]:
    """Each test user's mean over the seeds."""
    seeds = [trained.test_by_user for trained in _trained(found, dataset, row)]
    return {name: np.mean([each[name] for each in seeds], axis=0) for name in METRICS}


def _curve(report: dict) -> dict[float, float]:
    per_step = report["config"]["batch_size"] / report["data"]["train"]
    return {point["step"] * per_step: point["recall@20"] for point in report["curve"]}


def _p(value: float) -> str:
    return "<.001" if value < 0.001 else f"{value:.3f}".removeprefix("0")
