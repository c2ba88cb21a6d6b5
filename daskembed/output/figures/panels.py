"""A panel for each cluster of genes, with its profile in each condition."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from daskembed.errors import InputError
from daskembed.output.coloring import shortened
from daskembed.output.colors import nth_color
from daskembed.output.figures.canvas import MUTED, add_legend, box, write
from daskembed.output.profiles import Cluster, TimeAxis, cluster_profiles, largest
from daskembed.output.selection import Selection, sample
from daskembed.store import Store

_MAX_EXAMINED = 100_000  # genes of a selection, to find their clusters
_LEFT, _WIDTH, _HEIGHT = 0.6, 2.8, 1.5  # inches: the margin, a panel with its gap, and its plot
_LINE = 0.16  # inches, of a panel's heading or of the key
_LETTERS = 43  # in a line of a heading
_DASHES = ("-", "--", "-.", ":")


def panels_figure(store: Store, rows: Selection) -> Figure:
    """Of the clusters that the selected genes are in."""
    profiles = cluster_profiles(store)
    clusters, axis = profiles.clusters, profiles.axis
    if len(rows) < store.n_records:
        present = set(store.table(["cluster"], sample(rows, _MAX_EXAMINED))["cluster"])
        clusters = [cluster for cluster in clusters if cluster.number in present]
    if not clusters:
        raise InputError("none of the selected genes is in a cluster")
    shown, reach = largest(clusters), profiles.reach()
    across = 2 if len(shown) == 4 else min(len(shown), max(3, round(len(shown) ** 0.5)))
    width = max(_WIDTH * across + _LEFT, 4.6)
    keys = _condition_keys(axis)
    keys_across = int((width - _LEFT) / 1.7)
    top = 0.45 + 1.25 * _LINE * math.ceil(len(keys) / keys_across)
    heading = _LINE * (2 + max(len(cluster.sets[:2]) for cluster in shown))
    pitch = heading + _HEIGHT + 0.58
    height = top + pitch * math.ceil(len(shown) / across)

    figure = Figure(figsize=(width, height))
    title = "Clusters"
    if len(shown) < len(clusters):
        title = f"The {len(shown)} largest of {len(clusters)} clusters"
    write(figure, _LEFT, height - 0.3, f"{title}: mean ± SD, and typical genes", size=11)
    write(figure, 0.1, (height - top) / 2, "standardized expression", rotation=90, va="center")
    if keys:
        add_legend(figure, _LEFT - 0.1, height - 0.32, keys, ncols=keys_across)
    step = (width - _LEFT) / across
    for place, cluster in enumerate(shown):
        down, along = divmod(place, across)
        left, ceiling = _LEFT + step * along, height - top - pitch * down
        area = box(figure, left, ceiling - heading - _HEIGHT - 0.03, step - 0.3, _HEIGHT)
        axes = figure.add_axes(area, ylim=(-reach, reach))
        axes.set_yticks([-int(reach), 0, int(reach)] if along == 0 else [])
        _write_heading(figure, left, ceiling, cluster)
        _draw_cluster(axes, cluster, axis)
        if place + across >= len(shown):
            write(figure, left + step / 2 - 0.15, ceiling - pitch + 0.15, axis.title, ha="center")
    return figure


def _condition_style(place: int) -> tuple[str, str]:
    """The first condition, which is often the control, is black."""
    return nth_color(place - 1) if place else "#222222", _DASHES[place % len(_DASHES)]


def _condition_keys(axis: TimeAxis) -> list[tuple[Artist, str]]:
    if len(axis.courses) == 1:
        return []
    styles = map(_condition_style, range(len(axis.courses)))
    return [
        (Line2D([], [], color=color, ls=dash), shortened(course.name, 20))
        for course, (color, dash) in zip(axis.courses, styles, strict=True)
    ]


def _write_heading(figure: Figure, left: float, top: float, cluster: Cluster) -> None:
    title = f"Cluster {cluster.number}: {cluster.size:,} genes"
    if cluster.stability is not None:
        title += f", stability {cluster.stability:.2f}"
    write(figure, left, top - _LINE, "●", size=8.5, color=nth_color(cluster.number))
    write(figure, left + 0.14, top - _LINE, title, size=8.5)
    for line, name in enumerate(cluster.sets[:2], 2):
        write(figure, left, top - _LINE * line, shortened(name, _LETTERS), size=7.5)
    genes = [shortened(gene, 20) for gene in cluster.genes]
    while len(", ".join(genes)) > _LETTERS - 4:  # capitals are wide
        genes.pop()
    bottom = top - _LINE * (2 + len(cluster.sets[:2]))
    write(figure, left, bottom, ", ".join(genes), size=7, color=MUTED, style="italic")


def _draw_cluster(axes: Axes, cluster: Cluster, axis: TimeAxis) -> None:
    """Several conditions leave no room for the typical genes' own lines."""
    for place, course in enumerate(axis.courses):
        mean, spread = cluster.mean[course.points], cluster.spread[course.points]
        color, dash = _condition_style(place)
        if len(axis.courses) == 1:
            color = nth_color(cluster.number)
            genes = [np.column_stack([course.times, gene]) for gene in cluster.gene_profiles]
            axes.add_collection(LineCollection(genes, color=MUTED, lw=0.5, alpha=0.6))
        alpha = 0.22 / len(axis.courses) ** 0.5
        axes.fill_between(
            course.times, mean - spread, mean + spread, color=color, alpha=alpha, lw=0
        )
        marker = "o" if len(mean) <= 12 else ""
        axes.plot(course.times, mean, color=color, ls=dash, lw=1.8, marker=marker, ms=3)
    times, labels = zip(*axis.ticks(room=42), strict=True)
    axes.set_xticks(times, [shortened(label, 12) for label in labels])
    axes.tick_params(labelsize=7)
