"""A store as napari layers, one for each map. Nothing here needs Qt or a viewer."""

import os
from typing import Any

import numpy as np

import daskembed as de
from daskembed.output.selection import best_map

from .records import Records

LayerData = tuple[np.ndarray, dict[str, Any], str]

# Maps span anything from 0.003 to 100. Each is scaled into a box of this side, so that one camera
# suits them all, while `layer.data` keeps the true coordinates.
WORLD = 1000.0


def map_layers(path: str | os.PathLike) -> list[LayerData]:
    """The most trustworthy map comes last, and so on top. It alone is visible."""
    records = Records(de.open(path))
    if not records.store.maps:
        raise de.StoreError(f"{records.store.path} has no map; make one with `daskembed embed`")
    best = best_map(records.store)
    others = [name for name in reversed(records.store.maps) if name != best]
    return [_layer(records, name, visible=name == best) for name in [*others, best]]


def _layer(records: Records, name: str, visible: bool) -> LayerData:
    axes = [column for axis in (3, 2, 1) if (column := f"{name}_{axis}") in records.table]
    columns = [records.table[axis].to_numpy() for axis in axes]
    rows = np.flatnonzero(np.isfinite(sum(columns)))
    columns = [column[rows] for column in columns]
    low, high = (np.array([end(c) for c in columns], float) for end in (np.min, np.max))
    span = (high - low).max() or 1.0
    scale = np.full(len(axes), WORLD / span)
    scale[-2] *= -1  # napari's vertical axis points down
    coloring = records.coloring(records.default_column(name)) if visible else None
    options = {
        "name": name,
        "features": records.table if len(rows) == len(records) else records.table.iloc[rows],
        "metadata": {"daskembed": records, "map": name, "rows": rows},
        "scale": scale,
        "translate": -scale * (low + high) / 2,
        "size": span * min(0.45 / len(rows) ** 0.5, 0.015),
        "canvas_size_limits": (2, 12),  # so that zooming in pulls points apart
        "face_color": coloring.rgba[coloring.shades[rows]] if coloring else "grey",
        "border_width": 0,
        "border_color": "transparent",
        "blending": "translucent_no_depth",
        "visible": visible,
    }
    return np.column_stack(columns), options, "points"
