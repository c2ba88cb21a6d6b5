"""Maps and cluster profiles as PNG, SVG or PDF. Layouts are fixed in inches, which is quick."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from daskembed.errors import InputError
from daskembed.output import coloring
from daskembed.output.colors import GREY, cluster_colors, label_colors
from daskembed.output.files import destination, replacing
from daskembed.output.profiles import Cluster, Profiles, cluster_profiles, largest
from daskembed.output.selection import Selection, chosen_map, cluster_column, sample
from daskembed.store.store import Store
from daskembed.store.store import open as open_store

MOST_POINTS = 100_000
_MOST_VECTOR_POINTS = 5_000
_MOST_IN_LEGEND = 26
_KEY_LEFT = 5.7  # inches, to the legend or colour bar
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # users' text may hold dollar signs
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # left unset, it is found by measuring every tick
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays editable, as journals ask
    "pdf.fonttype": 42,
}


def save_figures(store: Store | str | os.PathLike, prefix: str | os.PathLike) -> list[Path]:
    """Write `<prefix>.<map>.png` for each map and, for clustered genes, `<prefix>.profiles.png`."""
    store = open_store(store)
    rows, colors = range(store.n_records), label_colors(store)
    names = store.maps + ["profiles"] * ("clusters/profiles" in store.results)
    paths = [destination(store, f"{os.fspath(prefix)}.{name}.png") for name in names]
    with _styled():
        for name, path in zip(names, paths, strict=True):
            with replacing(path) as draft:
                _save(_figure(store, rows, name, None, colors), draft, dpi=130)
    return paths


def write_figure(
    store: Store, rows: Selection, path: Path, name: str | None, color: str | None
) -> None:
    name = name if name == "profiles" else chosen_map(store, name)
    with _styled():
        _save(_figure(store, rows, name, color, label_colors(store)), path, dpi=300)


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _save(figure: Figure, path: Path, dpi: int) -> None:
    if path.suffix == ".png":
        figure.set_dpi(dpi)
        FigureCanvasAgg(figure).print_png(path, pil_kwargs={"compress_level": 1})
    else:
        figure.savefig(path, dpi=dpi)


def _figure(
    store: Store, rows: Selection, name: str, color: str | None, colors: dict[str, str]
) -> Figure:
    if name == "profiles":
        return _profiles_figure(store, rows)
    solid = store.coordinates(name, [0]).shape[1] > 2
    drawn = sample(rows, MOST_POINTS // 4 if solid else MOST_POINTS)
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
    count = f"{len(points):,} {noun}" + f", sampled from {len(rows):,}" * (len(drawn) < len(rows))
    title = f"{store.summary(f'maps/{name}')['title']} of {count}"
    figure.text(1.05, 5.1, title, size=11, transform=figure.dpi_scale_trans)
    colored = coloring.color_column(values, colors)
    draw = _draw_quantity if colored.ends else _draw_classes
    draw(figure, axes, points, colored, str(values.name))
    axes.set_position(
        _box(figure, 0.1, 0.2, 4.9, 4.9) if solid else _box(figure, 1.05, 0.55, 4.5, 4.4)
    )
    return figure


def _box(figure: Figure, *inches: float) -> Any:
    """Left, bottom, width and height as shares of the figure."""
    return tuple(np.array(inches) / np.tile(figure.get_size_inches(), 2))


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
    figure: Figure, axes: Any, points: np.ndarray, colored: coloring.Coloring, column: str
) -> None:
    codes, names, palette = colored.codes, colored.names, colored.palette
    counts, size = colored.sizes, _marker_size(len(points))
    raster = len(points) > _MOST_VECTOR_POINTS
    if points.shape[1] == 2 and len(names) <= 200:
        # Markers of one colour are stamped, many times faster than a scatter draws them.
        # Grey goes below, and small classes on top.
        for code in sorted(range(len(names)), key=lambda c: (palette[c] != GREY, -counts[c])):
            style = {"color": palette[code], "ms": size, "mew": 0, "alpha": 0.85}
            axes.plot(*points[codes == code].T, "o", **style, rasterized=raster)
    else:
        each = matplotlib.colors.to_rgba_array(palette, 0.85)[codes]
        _scatter(axes, points, c=each)
    present = np.count_nonzero(counts)
    shown = np.sort(np.argsort(-counts, kind="stable")[: min(present, _MOST_IN_LEGEND)])
    handles = [Line2D([], [], ls="", marker="o", mew=0, color=palette[code]) for code in shown]
    texts = [f"{coloring.shortened(names[code], 44)} ({counts[code]:,})" for code in shown]
    if len(shown) < present:
        handles.append(Line2D([], [], ls=""))
        texts.append(f"and {present - len(shown):,} smaller")
    legend = figure.legend(
        handles,
        [""] * len(texts),  # set below, as a legend may drop a text with a leading underscore
        title=coloring.shortened(column, 26),
        loc="upper left",
        bbox_to_anchor=(_KEY_LEFT, 5.1),
        bbox_transform=figure.dpi_scale_trans,
        alignment="left",
        fontsize=8,
        handletextpad=0.1,
        labelspacing=0.45,
    )
    for artist, text in zip(legend.get_texts(), texts, strict=True):
        artist.set_text(text)
    width = legend.get_window_extent(FigureCanvasAgg(figure).get_renderer()).width / figure.dpi
    figure.set_figwidth(_KEY_LEFT + 1.05 * width + 0.15)


def _draw_quantity(
    figure: Figure, axes: Any, points: np.ndarray, colored: coloring.Coloring, column: str
) -> None:
    order = np.argsort((colored.shades + 1) % len(colored.palette))  # grey below, highest on top
    _scatter(axes, points[order], c=colored.rgba[colored.shades[order]])
    scale = ScalarMappable(cmap=matplotlib.colors.ListedColormap(colored.palette[:-1]))
    box = figure.add_axes(_box(figure, _KEY_LEFT + 0.1, 1.5, 0.15, 2.7))
    bar, ends = (
        figure.colorbar(scale, box, label=coloring.shortened(column, 40)),
        colored.ends or [],
    )
    bar.set_ticks(np.linspace(0, 1, len(ends)).tolist(), labels=ends)


def _scatter(axes: Any, points: np.ndarray, **style: Any) -> None:
    if points.shape[1] == 3:
        style["depthshade"] = False
    size, raster = _marker_size(len(points)), len(points) > _MOST_VECTOR_POINTS
    axes.scatter(*points.T, s=size**2, lw=0, rasterized=raster, **style)


def _profiles_figure(store: Store, rows: Selection) -> Figure:
    """One panel for each cluster that the selected genes are in."""
    if "clusters/profiles" not in store.results:
        raise InputError(f"{store.path} holds no clusters of expression profiles to draw")
    profiles = cluster_profiles(store)
    clusters = profiles.clusters
    if len(rows) < store.n_records:
        present = set(store.table(["cluster"], sample(rows, MOST_POINTS))["cluster"])
        clusters = [cluster for cluster in clusters if cluster.number in present]
    if not clusters:
        raise InputError("none of the selected genes is in a cluster")
    shown, reach = largest(clusters), profiles.reach()
    across = min(len(shown), max(3, round(len(shown) ** 0.5)))
    width, height = max(2.8 * across + 0.5, 4.6), 2.25 * -(-len(shown) // across) + 0.55
    figure = Figure(figsize=(width, height))
    cut = len(shown) < len(clusters)
    which = f"The {len(shown)} largest of {len(clusters)} clusters" if cut else "Clusters"
    figure.text(0.55 / width, 1 - 0.3 / height, f"{which}: mean ± SD, and typical genes", size=11)
    figure.text(
        0.08 / width, 0.5 - 0.25 / height, "standardized expression", rotation=90, va="center"
    )
    step = (width - 0.5) / across
    for place, cluster in enumerate(shown):
        down, along = divmod(place, across)
        box = _box(figure, 0.55 + step * along, height - 2.4 - 2.25 * down, step - 0.3, 1.5)
        axes = figure.add_axes(box, ylim=(-reach, reach))
        axes.set_yticks([-int(reach), 0, int(reach)] if along == 0 else [])
        _draw_cluster(axes, cluster, profiles)
    return figure


def _draw_cluster(axes: Any, cluster: Cluster, profiles: Profiles) -> None:
    color, times = cluster_colors([cluster.number])[cluster.number], profiles.times
    low, high = cluster.mean - cluster.spread, cluster.mean + cluster.spread
    axes.fill_between(times, low, high, color=color, alpha=0.22, lw=0)
    axes.add_collection(
        LineCollection(
            [np.column_stack([times, gene]) for gene in cluster.gene_profiles],
            color="#555555",
            lw=0.5,
            alpha=0.6,
        )
    )
    axes.plot(times, cluster.mean, color=color, lw=2)
    title = f"Cluster {cluster.number}: {cluster.size:,} genes"
    title += "" if cluster.stability is None else f", stability {cluster.stability:.2f}"
    genes = [coloring.shortened(gene, 20) for gene in cluster.genes]
    while len(", ".join(genes)) > 43:
        genes.pop()
    axes.text(0, 1.15, title, transform=axes.transAxes, size=8.5)
    axes.text(0, 1.04, ", ".join(genes), transform=axes.transAxes, size=7, color="#555555")
    ticks = profiles.ticks()
    names = [coloring.shortened(profiles.time_points[tick], 12) for tick in ticks]
    axes.set_xticks(times[ticks], names)
    axes.tick_params(labelsize=7)
