"""A heatmap of the clustered genes, in the order of their peaks."""

from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from daskembed.errors import InputError
from daskembed.output.coloring import shortened
from daskembed.output.colors import nth_color
from daskembed.output.figures.canvas import MUTED, box, write
from daskembed.output.profiles import Course, Heatmap, cluster_sets, gene_names, heatmap, time_axis
from daskembed.output.selection import Selection
from daskembed.store import Store

_MAX_ROWS = 10_000
_MAX_STRIPS = 780  # the pixels from top to bottom, at the lowest resolution
_MAX_NAMED = 60  # so few genes have room for their names
_REACH = 2  # standard deviations, at which the colours are full
_WIDTH, _HEIGHT, _BOTTOM, _GAP = 3.8, 6.0, 0.6, 0.08  # inches


def heatmap_figure(store: Store, rows: Selection) -> Figure:
    """A block for each condition, with the clusters marked and named on the right."""
    genes, axis = heatmap(store, rows, _MAX_ROWS), time_axis(store)
    if not len(genes.rows):
        raise InputError("none of the selected genes is in a cluster")
    named = len(genes.rows) <= _MAX_NAMED
    left, width = 1.2 if named else 0.3, max(_WIDTH, 0.8 * len(axis.courses))
    height = min(_HEIGHT, max(0.16 * len(genes.rows), 1))
    figure = Figure(figsize=(left + width + 2.9, _BOTTOM + height + 0.7))
    title = f"{len(genes.rows):,} genes, by cluster and peak time"
    write(
        figure,
        left,
        _BOTTOM + height + 0.4,
        f"A sample of {title}" if genes.sampled else title,
        size=11,
    )
    write(figure, left + width / 2, _BOTTOM - 0.42, axis.title, ha="center")
    column = (width - _GAP * (len(axis.courses) - 1)) / len(axis.labels)
    for place, course in enumerate(axis.courses):
        start, inches = (
            left + column * course.points.start + _GAP * place,
            column * len(course.times),
        )
        axes = figure.add_axes(box(figure, start, _BOTTOM, inches, height))
        _draw_course(axes, genes.values, course, axis.labels[course.points], inches)
        if named and place == 0:
            names = [shortened(name, 18) for name in gene_names(store, genes.rows)]
            axes.set_yticks(range(len(names)), names, size=6.5, style="italic")
    strip = figure.add_axes(box(figure, left + width + _GAP, _BOTTOM, 0.1, height))
    _mark_clusters(strip, genes, cluster_sets(store), height)
    scale = figure.add_axes(box(figure, left + width + 0.9, _BOTTOM - 0.17, 1.5, 0.08))
    bar = figure.colorbar(
        axes.images[0], scale, orientation="horizontal", ticks=[-_REACH, 0, _REACH]
    )
    bar.ax.tick_params(labelsize=7, length=2, pad=1)
    write(figure, left + width + 1.65, 0.12, "standardized expression", size=7.5, ha="center")
    return figure


def _draw_course(
    axes: Axes, values: np.ndarray, course: Course, labels: list[str], inches: float
) -> None:
    """Every time point is as wide as the others, so that early ones can be seen."""
    values = values[:, course.points]
    # Rows that are thinner than a pixel are averaged; columns must stay sharp.
    edges = np.linspace(0, len(values), min(len(values), _MAX_STRIPS) + 1).round().astype(int)
    values = np.add.reduceat(values, edges[:-1]) / np.diff(edges)[:, None]
    axes.imshow(values, "RdBu_r", vmin=-_REACH, vmax=_REACH, aspect="auto", interpolation="none")
    labels = [shortened(label, 12) for label in labels]
    every = int(np.ceil(len(labels) * 0.062 * (max(map(len, labels)) + 1) / inches))
    axes.set_xticks(range(0, len(labels), every), labels[::every], size=7)
    axes.set_yticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title(shortened(course.name, max(int(inches * 13), 4)), size=9, loc="center")


def _mark_clusters(axes: Axes, genes: Heatmap, sets: list[list[str]], inches: float) -> None:
    """A bar of each cluster's colour, with as many lines of text as there is room for."""
    axes.set_ylim(len(genes.rows), 0)
    axes.set_axis_off()
    start = 0
    for number, members in groupby(genes.clusters.tolist()):
        size = len(list(members))
        axes.axhspan(start, start + size, color=nth_color(number), lw=0)
        room = int(size / len(genes.rows) * inches / 0.115)
        lines = [f"Cluster {number}", *(shortened(name, 42) for name in sets[number])]
        if room == 1 and sets[number]:
            lines = [f"{number}: {lines[1]}"]
        for line, text in enumerate(lines := lines[:room]):
            axes.annotate(
                text,
                (1, start + size / 2),
                (4, 9 * ((len(lines) - 1) / 2 - line)),
                textcoords="offset points",
                va="center",
                size=7.5,
                color=MUTED if line else "black",
            )
        start += size
