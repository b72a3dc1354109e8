"""The studies' charts."""

from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

# Data set → metric → model → x → y.
Lines = dict[str, dict[str, dict[str, dict[int, float]]]]

_MARKERS = "os^Dv"


def draw(lines: Lines, title: str, x_label: str, path: Path) -> None:
    """A row for each data set, with HR beside NDCG."""
    figure = Figure(figsize=(9, 0.5 + 3 * len(lines)), layout="constrained")
    rows = figure.subplots(len(lines), 2, squeeze=False)
    for (dataset, metrics), row in zip(lines.items(), rows, strict=True):
        for (metric, models), axes in zip(metrics.items(), row, strict=True):
            for (model, points), marker in zip(models.items(), _MARKERS, strict=False):
                # Evenly spaced, as the values mostly double.
                axes.plot(list(map(str, points)), list(points.values()), marker=marker, label=model)
            axes.set(title=dataset, xlabel=x_label, ylabel=metric)
            axes.grid(alpha=0.3)
    rows[0][0].legend()
    figure.suptitle(title)
    figure.savefig(path, dpi=90)


class Panel(NamedTuple):
    """Points are (seconds, recall), by label."""

    ours: dict[str, tuple[float, float]]
    peers: dict[str, tuple[float, float]]
    record: float | None
    recbole_epoch: float | None


def draw_accuracy_against_time(panels: dict[str, Panel], path: Path) -> None:
    figure = Figure(figsize=(3 + 4 * len(panels), 3.8), layout="constrained")
    [row] = figure.subplots(1, len(panels), squeeze=False)
    for (dataset, panel), axes in zip(panels.items(), row, strict=True):
        for (label, point), marker in zip(panel.ours.items(), _MARKERS, strict=False):
            axes.scatter(*point, marker=marker, label=label, zorder=3)
        for (label, point), marker in zip(panel.peers.items(), "X+", strict=False):
            axes.scatter(*point, marker=marker, label=label, c="black")
        if panel.record:
            axes.axhline(panel.record, c="grey", ls="--", lw=1, label="the best published")
        if panel.recbole_epoch:
            axes.axvline(panel.recbole_epoch, c="grey", ls=":", label="one RecBole NGCF epoch")
        axes.set(title=dataset, xscale="log", xlabel="seconds", ylabel="test recall@20")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right center", fontsize=9)
    figure.savefig(path, dpi=100)
