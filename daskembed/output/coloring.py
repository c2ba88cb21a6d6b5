"""How a column becomes colours and a legend, alike in the figures, the report and the viewer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from daskembed.output.colors import GREY, nth_color, ramp

LABEL_COLUMNS = ("label", "original_label", "suggested_label")
MAX_CLASSES = 20_000  # rarer values share one class
_RANGES, _SHADES_IN_RANGE = 8, 32
_NUMBER = r"[+-]?(?:0|[1-9]\d*|\d*\.\d+)(?:[eE][+-]?\d+)?"


@dataclass(frozen=True)
class Coloring:
    """Each record has a shade, and each shade a colour and a class of the legend.

    Numbers have many shades in each of a few ranges, and `ends` then marks off the ranges.
    Otherwise a shade is a class. The last class is grey, and holds the records with no value.
    """

    shades: np.ndarray
    palette: list[str]
    class_of_shade: np.ndarray
    names: list[str]
    ends: list[str] | None = None

    @cached_property
    def codes(self) -> np.ndarray:
        """Each record's class."""
        return self.class_of_shade[self.shades]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.names))

    @cached_property
    def class_colors(self) -> list[str]:
        """The middle shade of each class."""
        bounds = self.class_of_shade.searchsorted(np.arange(len(self.names) + 1))
        return [self.palette[shade] for shade in (bounds[:-1] + bounds[1:]) // 2]

    @cached_property
    def rgba(self) -> np.ndarray:
        """The palette as rows of four numbers from 0 to 1."""
        channels = bytes.fromhex("".join(f"{color[1:]}ff" for color in self.palette))
        return np.frombuffer(channels, np.uint8).reshape(-1, 4) / np.float32(255)


def color_column(values: pd.Series, label_colors: Mapping[str, str]) -> Coloring:
    """Colour a column of a store's table, whose labels have the colours given."""
    if is_cluster(values):
        return _by_cluster(values)
    if (numbers := quantity(values)) is None:
        return _by_class(values, label_colors if values.name in LABEL_COLUMNS else None)
    levels = pd.unique(numbers[np.isfinite(numbers)])
    if len(levels) <= _RANGES and (levels == levels.round()).all():
        return _by_level(numbers, np.sort(levels))
    return _by_quantity(numbers)


def is_cluster(values: pd.Series) -> bool:
    """Whether the column's numbers are the names of clusters or groups."""
    numbered = values.name == "group" or str(values.name).split("_")[-1] == "cluster"
    return numbered and values.dtype.kind == "i"


def quantity(values: pd.Series) -> np.ndarray | None:
    """The column as numbers, if it suits a scale of colour.

    The readers keep "1.50" as text, for its spelling. "007" is a name, and stays one.
    """
    if values.dtype.kind in "iuf":
        return None if is_cluster(values) else values.to_numpy(float, na_value=np.nan)
    if values.name in ("id", *LABEL_COLUMNS) or values.dtype.kind != "O":
        return None
    given = values[~values.isin(["", "NA", "N/A", "NaN", "nan"])].astype(str)
    if all(len(part) and part.str.fullmatch(_NUMBER).all() for part in (given[:20], given)):
        return pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    return None


def _classes(shades: np.ndarray, names: list[str], colors: list[str], blank: str) -> Coloring:
    """A shade of -1 is no value."""
    shades = np.where(shades < 0, len(names), shades).astype(np.int16)
    return Coloring(shades, [*colors, GREY], np.arange(len(names) + 1), [*names, blank])


def _by_cluster(values: pd.Series) -> Coloring:
    numbers = np.sort(values[values >= 0].unique())
    blank = "unassigned" if len(numbers) <= MAX_CLASSES else "(others)"
    numbers = numbers[:MAX_CLASSES].tolist()
    shades = pd.Index(numbers, dtype=np.int64).get_indexer(values)
    return _classes(shades, list(map(str, numbers)), list(map(nth_color, numbers)), blank)


def _by_class(values: pd.Series, label_colors: Mapping[str, str] | None) -> Coloring:
    """The largest class comes first, and of equal ones the first in the alphabet."""
    codes, distinct = pd.factorize(values)
    names, sizes = np.asarray(distinct.astype(str)), np.bincount(codes + 1)[1:]
    named = np.flatnonzero(names != "")
    largest = named[np.argsort(-sizes[named], kind="stable")[:MAX_CLASSES]]
    order = sorted(largest, key=lambda code: (-sizes[code], names[code]))
    shade_of_code = np.full(len(names) + 1, -1)
    shade_of_code[order] = np.arange(len(order))
    kept = names[order].tolist()
    if label_colors is None:
        colors, blank = list(map(nth_color, range(len(kept)))), "(none)"
    else:
        colors, blank = [label_colors.get(name, GREY) for name in kept], "no label"
    blank = blank if len(kept) == len(named) else "(others)"
    return _classes(shade_of_code[codes], kept, colors, blank)


def _by_level(numbers: np.ndarray, levels: np.ndarray) -> Coloring:
    """A few whole numbers, such as batches, are classes in the order of their values."""
    colors = list(map(nth_color, range(len(levels))))
    names = [f"{level:.0f}" for level in levels]
    return _classes(pd.Index(levels).get_indexer(numbers), names, colors, "(none)")


def _by_quantity(numbers: np.ndarray) -> Coloring:
    known, n_shades = np.isfinite(numbers), _RANGES * _SHADES_IN_RANGE
    low, high = numbers[known].min(), numbers[known].max()
    if high == low:
        high = low + max(abs(low), 1)
    # Lengths and counts span decades; on an even scale nearly all would share one colour.
    skewed = low >= 0 and high > 100 * (low + 1)
    warp, unwarp = (np.log1p, np.expm1) if skewed else (np.positive, np.positive)
    shares = (warp(np.where(known, numbers, low)) - warp(low)) / (warp(high) - warp(low))
    shades = np.where(known, np.minimum(shares * n_shades, n_shades - 1), n_shades)
    bounds = unwarp(np.linspace(warp(low), warp(high), _RANGES + 1))
    decimals = max(int(np.ceil(-np.log10(np.diff(bounds).min() / 2 or 1))), 0)
    ends = [f"{bound:,.{decimals}f}" for bound in bounds]
    names = [f"{start} to {stop}" for start, stop in pairwise(ends)]
    classes = np.arange(n_shades + 1) // _SHADES_IN_RANGE
    palette = [*ramp(n_shades), GREY]
    return Coloring(shades.astype(np.int16), palette, classes, [*names, "(none)"], ends)


def axis_titles(name: str, summary: dict[str, Any], dims: int) -> list[str]:
    titles = [f"{summary['title']} {axis + 1}" for axis in range(dims)]
    shares = np.diff(summary.get("cumulative_variance") or [], prepend=0)
    if len(shares) < dims or name == "pcafo":  # whose axes are spread, and so are not the variance
        return titles
    return [
        f"{title} ({share:.0%} of variance)" for title, share in zip(titles, shares, strict=False)
    ]


def shortened(text: str, most: int) -> str:
    """One printable line. The middle gives way, as long names often differ only at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
