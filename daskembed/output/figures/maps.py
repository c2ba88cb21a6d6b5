"""A map of the records, coloured by a column."""

from typing import Any

import matplotlib.colors
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from daskembed.errors import InputError
from daskembed.output import coloring
from daskembed.output.colors import GREY
from daskembed.output.figures.canvas import add_legend, box, write
from daskembed.output.selection import Selection, cluster_column, sample
from daskembed.store.store import Store

MAX_POINTS = 100_000
_MAX_VECTOR_POINTS = 5_000
_MAX_IN_LEGEND = 26
_KEY_LEFT = 5.7  # inches, to the legend or colour bar


def map_figure(
    store: Store, rows: Selection, name: str, color: str | None, colors: dict[str, str]
) -> Figure:
    solid = store.coordinates(name, [0]).shape[1] > 2
    drawn = sample(rows, MAX_POINTS // 4 if solid else MAX_POINTS)
    points = store.coordinates(name, drawn)
    values = _color_values(store, drawn, name, color)
    mapped = np.isfinite(points).all(axis=1)
    points, values = points[mapped, :3], values[mapped]
    if not len(points):
        raise InputError(f"none of the selected records is on the map {name!r}")

    figure = Figure(figsize=(_KEY_LEFT + 1.1, 5.4))
    axes = figure.add_subplot(projection="3d" if solid else None)
    titles = coloring.axis_titles(name, store.summary(f"maps/{name}"), points.shape[1])
    axes.set(**dict(zip(["xlabel", "ylabel", "zlabel"], titles, strict=False)))
    axes.locator_params(nbins=5)
    noun = "genes" if store.kind == "expression" else "records"
    title = f"{store.summary(f'maps/{name}')['title']} of {len(points):,} {noun}"
    if len(drawn) < len(rows):
        title += f", sampled from {len(rows):,}"
    write(figure, 1.05, 5.1, title, size=11)
    colored = coloring.color_column(values, colors)
    draw = _draw_quantity if colored.ends else _draw_classes
    draw(figure, axes, points, colored, str(values.name))
    axes.set_position(
        box(figure, 0.1, 0.2, 4.9, 4.9) if solid else box(figure, 1.05, 0.55, 4.5, 4.4)
    )
    return figure


def _color_values(store: Store, rows: np.ndarray, name: str, color: str | None) -> pd.Series:
    clusters = cluster_column(store, name)
    if color is None:
        labels = store.table(["label"], rows)["label"]
        if clusters is None or (labels != "").any():
            return labels
    column = clusters if clusters and color in (None, "cluster") else str(color)
    if column not in store.columns:
        raise InputError(f"cannot colour by {color!r}; choose from {', '.join(store.columns)}")
    return store.table([column], rows)[column]


def _marker_size(count: int) -> float:
    """The diameter in points."""
    return float(np.clip(28 / count**0.27, 1.2, 6))


def _draw_classes(
    figure: Figure, axes: Axes, points: np.ndarray, colored: coloring.Coloring, column: str
) -> None:
    codes, names, palette = colored.codes, colored.names, colored.palette
    counts, size = colored.sizes, _marker_size(len(points))
    raster = len(points) > _MAX_VECTOR_POINTS
    if points.shape[1] == 2 and len(names) <= 200:
        # Markers of one colour are stamped, many times faster than a scatter draws them.
        # Grey goes below, and small classes on top.
        for code in sorted(range(len(names)), key=lambda c: (palette[c] != GREY, -counts[c])):
            x, y = points[codes == code].T
            axes.plot(x, y, "o", color=palette[code], ms=size, mew=0, alpha=0.85, rasterized=raster)
    else:
        each = matplotlib.colors.to_rgba_array(palette, 0.85)[codes]
        _scatter(axes, points, c=each)
    present = np.count_nonzero(counts)
    shown = np.sort(np.argsort(-counts, kind="stable")[: min(present, _MAX_IN_LEGEND)])
    handles = [Line2D([], [], ls="", marker="o", mew=0, color=palette[code]) for code in shown]
    texts = [f"{coloring.shortened(names[code], 44)} ({counts[code]:,})" for code in shown]
    if len(shown) < present:
        handles.append(Line2D([], [], ls=""))
        texts.append(f"and {present - len(shown):,} smaller")
    legend = add_legend(
        figure,
        _KEY_LEFT,
        5.1,
        list(zip(handles, texts, strict=True)),
        title=coloring.shortened(column, 26),
        alignment="left",
        handletextpad=0.1,
        labelspacing=0.45,
    )
    width = legend.get_window_extent(FigureCanvasAgg(figure).get_renderer()).width / figure.dpi
    figure.set_figwidth(_KEY_LEFT + 1.05 * width + 0.15)


def _draw_quantity(
    figure: Figure, axes: Axes, points: np.ndarray, colored: coloring.Coloring, column: str
) -> None:
    order = np.argsort((colored.shades + 1) % len(colored.palette))  # grey below, highest on top
    _scatter(axes, points[order], c=colored.rgba[colored.shades[order]])
    scale = ScalarMappable(cmap=matplotlib.colors.ListedColormap(colored.palette[:-1]))
    area = figure.add_axes(box(figure, _KEY_LEFT + 0.1, 1.5, 0.15, 2.7))
    bar = figure.colorbar(scale, area, label=coloring.shortened(column, 40))
    ends = colored.ends or []
    bar.set_ticks(np.linspace(0, 1, len(ends)).tolist(), labels=ends)


def _scatter(axes: Axes, points: np.ndarray, **style: Any) -> None:
    if points.shape[1] == 3:
        style |= {"zs": points[:, 2], "depthshade": False}
    size, raster = _marker_size(len(points)), len(points) > _MAX_VECTOR_POINTS
    axes.scatter(points[:, 0], points[:, 1], s=size**2, lw=0, rasterized=raster, **style)
