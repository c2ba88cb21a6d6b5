"""One colour for each label and each cluster, shared by the figures, the report and the viewer."""

import colorsys
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from daskembed.output.selection import blocks
from daskembed.store import Store, open, snapshot_of

GREY = "#bbbbbb"
# The first six are Okabe and Ito's. From the ninth on, each is the colour that lies farthest from
# those before it, for normal sight and under simulated protanopia, deuteranopia and tritanopia.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#e6d72a",
    "#443300", "#551133", "#99dd77", "#9988ff", "#991177", "#bb0033", "#aa9955", "#00dd99",
    "#336633", "#885566", "#aa6655", "#993300", "#443355", "#ff5577", "#bb55cc", "#ddbbdd",
)  # fmt: skip
# Viridis, from pale to dark, so that high values stand out against a white page.
_RAMP = "#dfe318", "#90d743", "#4ac16d", "#21a585", "#25848e", "#32648e", "#414287", "#481a6c"


def label_colors(source: Store | str | os.PathLike | Iterable[Any]) -> dict[str, str]:
    """A "#rrggbb" for each label of a store, or of a list of labels. No label, "", is grey.

    The largest classes get the most distinct colours. A store's colours follow its labels as they
    were read, so neither edits nor added records change them. Labels made by edits come last.
    """
    if isinstance(source, Store | str | os.PathLike):
        labels = _store_labels(source if isinstance(source, Store) else open(source))
    else:
        labels = _by_size([pd.Series(list(source), dtype=object).dropna().astype(str)])
    distinct = dict.fromkeys(label for label in labels if label)
    return {label: nth_color(place) for place, label in enumerate(distinct)} | {"": GREY}


def cluster_colors(clusters: int | Iterable[int]) -> dict[int, str]:
    """A "#rrggbb" for each of these cluster numbers, or for so many. Unassigned, -1, is grey."""
    numbers = sorted(set(clusters)) if isinstance(clusters, Iterable) else range(clusters)
    return {int(number): nth_color(int(number)) for number in numbers if number >= 0} | {-1: GREY}


def ramp(n_shades: int) -> list[str]:
    """Colours for numbers, from the lowest to the highest."""
    stops = np.array([list(bytes.fromhex(color[1:])) for color in _RAMP])
    places = np.linspace(0, len(stops) - 1, n_shades)
    channels = [np.interp(places, range(len(stops)), channel) for channel in stops.T]
    return [f"#{bytes(rgb).hex()}" for rgb in np.column_stack(channels).round().astype(np.uint8)]


def nth_color(place: int) -> str:
    if place < len(PALETTE):
        return PALETTE[place]
    # Irrational steps never repeat, and keep successive colours far apart.
    hue, lightness = place * 0.6180339887 % 1, 0.3 + 0.4 * (place * 0.4142135624 % 1)
    channels = colorsys.hls_to_rgb(hue, lightness, 0.45 + 0.35 * (place * 0.7320508076 % 1))
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _store_labels(store: Store) -> list[str]:
    snapshot, labels, start = snapshot_of(store), [], 0
    for batch in snapshot.inputs:
        rows, start = range(start, start + batch.records), start + batch.records
        if batch.has_table:
            labels += _by_size(snapshot.records(["label"], part)["label"] for part in blocks(rows))
    return labels + store.edits.history()["label"].tolist()


def _by_size(parts: Iterable[pd.Series]) -> list[str]:
    counts = pd.concat([part.value_counts() for part in parts]).groupby(level=0).sum()
    return counts.sort_values(ascending=False, kind="stable").index.tolist()
