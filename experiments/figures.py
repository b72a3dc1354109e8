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
    record: tuple[str, float] | None
    recbole_epoch: float | None


def draw_accuracy_against_time(panels: dict[str, Panel], path: Path) -> None:
    figure = Figure(figsize=(5.5 * len(panels), 4), layout="constrained")
    [row] = figure.subplots(1, len(panels), squeeze=False)
    for (dataset, panel), axes in zip(panels.items(), row, strict=True):
        sides = [(panel.ours, "C0", "o", "ngcf-jax"), (panel.peers, "C1", "s", "peers")]
        for points, colour, marker, side in (each for each in sides if each[0]):
            axes.scatter(*zip(*points.values(), strict=True), c=colour, marker=marker, label=side)
            for label, point in points.items():
                far = point[0] > 10_000  # At the right edge.
                offset, align = ((5, 7), "right") if far else ((6, -3), "left")
                axes.annotate(label, point, offset, textcoords="offset points", ha=align, size=9)
        if panel.record:
            name, recall = panel.record
            axes.axhline(recall, c="grey", ls="--", lw=1, label=f"best published ({name})")
        if panel.recbole_epoch:
            axes.axvline(panel.recbole_epoch, c="C1", ls=":", lw=1, label="one RecBole NGCF epoch")
        axes.set(title=dataset, xscale="log", xlabel="seconds", ylabel="test recall@20")
        axes.margins(0.08)
        axes.legend(loc="center right", fontsize=8)
    figure.savefig(path, dpi=100)
