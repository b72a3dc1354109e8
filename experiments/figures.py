"""The studies' charts."""

from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from experiments.analysis import Picture

# Data set → metric → model → x → y.
Lines = dict[str, dict[str, dict[str, dict[Any, float]]]]

_MARKERS = "os^DvP<*"


def draw(lines: Lines, title: str, x_label: str, path: Path) -> None:
    """A panel for each data set and metric, two to a row."""
    panels = [(dataset, *each) for dataset, metrics in lines.items() for each in metrics.items()]
    rows = -(-len(panels) // 2)
    figure = Figure(figsize=(9, 0.5 + 3 * rows), layout="constrained")
    grid = figure.subplots(rows, min(len(panels), 2), squeeze=False).ravel()
    for (dataset, metric, models), axes in zip(panels, grid, strict=False):
        for (model, points), marker in zip(models.items(), _MARKERS, strict=False):
            # Evenly spaced, as the values mostly double.
            axes.plot(list(map(str, points)), list(points.values()), marker=marker, label=model)
        axes.set(title=dataset, xlabel=x_label, ylabel=metric)
        axes.grid(alpha=0.3)
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(title)
    figure.savefig(path, dpi=90)


def draw_curves(
    curves: dict[str, dict[str, dict]], title: str, x_label: str, y_label: str, path: Path
) -> None:
    """`curves` is data set → model → x → y, with x to scale."""
    figure = Figure(figsize=(4.5 * len(curves), 3.5), layout="constrained")
    [row] = figure.subplots(1, len(curves), squeeze=False)
    for (dataset, models), axes in zip(curves.items(), row, strict=True):
        for (model, points), marker in zip(models.items(), _MARKERS, strict=False):
            axes.plot(list(points), list(points.values()), marker=marker, label=model)
        axes.set(title=dataset, xlabel=x_label, ylabel=y_label)
        axes.grid(alpha=0.3)
    row[0].legend()
    figure.suptitle(title)
    figure.savefig(path, dpi=90)


def draw_embeddings(pictures: dict[str, Picture], path: Path) -> None:
    figure = Figure(figsize=(4.5 * len(pictures), 4.5), layout="constrained")
    [row] = figure.subplots(1, len(pictures), squeeze=False)
    for (title, picture), axes in zip(pictures.items(), row, strict=True):
        for place, user in enumerate(picture.users):
            axes.scatter(*picture.items[picture.owners == place].T, s=18, c=f"C{place}")
            axes.scatter(*user, s=260, c=f"C{place}", marker="*", edgecolors="black", zorder=3)
        axes.set(title=title, xticks=[], yticks=[])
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
