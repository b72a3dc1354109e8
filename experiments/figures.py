"""Line charts of a study: a row for each data set, with HR beside NDCG."""

from pathlib import Path

from matplotlib.figure import Figure

# Data set → metric → model → x → y.
Lines = dict[str, dict[str, dict[str, dict[int, float]]]]

_MARKERS = "os^Dv"


def draw(lines: Lines, title: str, x_label: str, path: Path) -> None:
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
