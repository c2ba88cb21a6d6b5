"""A column as colours for the map, and as classes for the legend."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from napari.utils.colormaps import AVAILABLE_COLORMAPS

from daskembed.output.colors import GREY, cluster_colors

_MOST_CLASSES = 1000  # in a legend; rarer values share one class
_RANGES, _SHADES_IN_RANGE = 8, 32


@dataclass
class Coloring:
    """Each record has a shade, and each shade a colour and a class. Recolouring is one look-up."""

    shades: np.ndarray
    palette: np.ndarray
    class_of_shade: np.ndarray
    names: list[str]
    hidden: set[str] = field(default_factory=set)

    def rgba(self, rows: np.ndarray) -> np.ndarray:
        palette = self.palette * self._shown_shades()[:, None]
        return palette.take(self.shades[rows], axis=0)

    def shown(self, rows: np.ndarray) -> np.ndarray:
        return self._shown_shades()[self.shades[rows]]

    def members(self, classes: list[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.class_of_shade, classes)[self.shades])

    def legend(self) -> list[tuple[str, np.ndarray, int]]:
        """The name, colour and size of each class."""
        sizes = np.bincount(self.shades, minlength=len(self.palette))
        shades = [np.flatnonzero(self.class_of_shade == c) for c in range(len(self.names))]
        return [
            (name, self.palette[own[len(own) // 2]], int(sizes[own].sum()))
            for name, own in zip(self.names, shades, strict=True)
        ]

    def _shown_shades(self) -> np.ndarray:
        return np.array([name not in self.hidden for name in self.names])[self.class_of_shade]


def color_column(values: pd.Series, of_labels: Callable[[], dict[str, str]]) -> Coloring:
    """Labels and clusters get the colours that they have in the figures and the report."""
    name = str(values.name)
    is_cluster = name.split("_")[-1] == "cluster" and values.dtype.kind == "i"
    if values.dtype.kind in "iuf" and not is_cluster and not _has_few_levels(values):
        return _by_quantity(values.to_numpy(float, na_value=np.nan))
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    if is_cluster:
        known = cluster_colors(distinct)
        order = np.lexsort([distinct, distinct < 0])
        classes = [(str(n) if n >= 0 else "(unassigned)", known[n]) for n in distinct[order]]
        return _by_class(codes, order, classes)
    order = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_CLASSES]
    names = ["" if pd.isna(value) else str(value) for value in distinct[order]]
    if name in ("label", "original_label", "suggested_label"):
        colors = of_labels()
    else:
        colors = dict(zip(filter(None, names), cluster_colors(len(names)).values(), strict=False))
    classes = [(name or "(none)", colors.get(name, GREY)) for name in names]
    return _by_class(codes, order, classes + [("(others)", GREY)] * (len(distinct) > len(order)))


def _has_few_levels(values: pd.Series) -> bool:
    return values.dtype.kind != "f" and values[:1000].nunique() <= _RANGES >= values.nunique()


def _by_class(codes: np.ndarray, order: np.ndarray, classes: list[tuple[str, str]]) -> Coloring:
    """`order` lists the codes as `classes` does. Any other code falls in the last class."""
    place = np.full(codes.max() + 1, len(classes) - 1, np.int16)
    place[order] = np.arange(len(order))
    palette = np.array([_channels(color) for _, color in classes])
    return Coloring(place[codes], palette, np.arange(len(classes)), [name for name, _ in classes])


def _by_quantity(values: np.ndarray) -> Coloring:
    known, n_shades = np.isfinite(values), _RANGES * _SHADES_IN_RANGE
    low, high = (values[known].min(), values[known].max()) if known.any() else (0.0, 0.0)
    high = high if high > low else low + max(abs(low), 1)
    # Lengths and counts span decades; on an even scale nearly all would share one colour.
    skewed = low >= 0 and high > 100 * (low + 1)
    warp, unwarp = (np.log1p, np.expm1) if skewed else (np.positive, np.positive)
    shares = (warp(values) - warp(low)) / (warp(high) - warp(low))
    shades = np.where(known, np.minimum(shares * n_shades, n_shades - 1), n_shades)
    ends = unwarp(np.linspace(warp(low), warp(high), _RANGES + 1))
    decimals = max(int(np.ceil(-np.log10(np.diff(ends).min() / 2 or 1))), 0)
    texts = [f"{end:,.{decimals}f}" for end in ends]
    names = [f"{texts[i]} to {texts[i + 1]}" for i in range(_RANGES)]
    # Pale for low values, so that high ones stand out against the white canvas.
    ramp = AVAILABLE_COLORMAPS["viridis"].map(np.linspace(0.95, 0, n_shades))
    palette = np.vstack([ramp, _channels(GREY)]).astype(np.float32)
    classes = np.arange(n_shades + 1) // _SHADES_IN_RANGE
    return Coloring(shades.astype(np.int16), palette, classes, [*names, "(none)"])


def _channels(color: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(f"{color[1:]}ff"), np.uint8) / np.float32(255)
