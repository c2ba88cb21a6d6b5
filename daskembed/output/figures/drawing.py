"""Writing a store's figures as PNG, SVG or PDF."""

import os
from pathlib import Path

from daskembed.errors import InputError
from daskembed.output.colors import label_colors
from daskembed.output.figures.canvas import save, styled
from daskembed.output.figures.heatmap import heatmap_figure
from daskembed.output.figures.maps import map_figure
from daskembed.output.figures.panels import panels_figure
from daskembed.output.files import destination, replacing
from daskembed.output.profiles import has_clusters
from daskembed.output.selection import Selection, chosen_map
from daskembed.store.store import Store
from daskembed.store.store import open as open_store

_OF_CLUSTERS = {"profiles": panels_figure, "heatmap": heatmap_figure}
_SCREEN_DPI, _PRINT_DPI = 130, 300


def save_figures(store: Store | str | os.PathLike, prefix: str | os.PathLike) -> list[Path]:
    """Draw each map, and for clustered genes "profiles" and "heatmap". Returns the files' paths.

    Parameters
    ----------
    store
        A store, or its path.
    prefix
        Each figure is written to `<prefix>.<name>.png`.
    """
    store = open_store(store)
    rows, colors = range(store.n_records), label_colors(store)
    names = [*store.maps, *_OF_CLUSTERS] if has_clusters(store) else store.maps
    paths = [destination(store, f"{os.fspath(prefix)}.{name}.png") for name in names]
    with styled():
        for name, path in zip(names, paths, strict=True):
            if name in _OF_CLUSTERS:
                figure = _OF_CLUSTERS[name](store, rows)
            else:
                figure = map_figure(store, rows, name, None, colors)
            with replacing(path) as draft:
                save(figure, draft, _SCREEN_DPI)
    return paths


def write_figure(
    store: Store, rows: Selection, path: Path, name: str | None, color: str | None
) -> None:
    """A map, by default the first; or "profiles" or "heatmap"."""
    with styled():
        if name not in _OF_CLUSTERS:
            figure = map_figure(store, rows, chosen_map(store, name), color, label_colors(store))
        elif has_clusters(store):
            figure = _OF_CLUSTERS[name](store, rows)
        else:
            raise InputError(f"{store.path} holds no clusters of expression profiles to draw")
        save(figure, path, _PRINT_DPI)
