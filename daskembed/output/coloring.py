"""How a column's values become colours and a legend, alike in the figures and the report."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from daskembed.output.colors import GREY, cluster_colors, label_colors

MAP_TITLES = {
    "isomap": "Isomap",
    "laplacian": "Laplacian Eigenmaps",
    "tsne": "t-SNE",
    "pcaf": "PCA-F",
    "pcafo": "PCA-FO",
    "pcap": "PCA-P",
    "pcan": "PCA-N",
    "tsnef": "t-SNE-F",
    "tsnen": "t-SNE-N",
}
LABEL_COLUMNS = ("label", "original_label", "suggested_label")
_NUMBER = r"[+-]?(?:0|[1-9]\d*|\d*\.\d+)(?:[eE][+-]?\d+)?"


class Classes(NamedTuple):
    """`codes` gives each record's class. Classes come in the order of the legend."""

    codes: np.ndarray
    names: list[str]
    colors: list[str]


def is_cluster(name: str, values: pd.Series) -> bool:
    return name.split("_")[-1] == "cluster" and values.dtype.kind == "i"


def quantity(name: str, values: pd.Series) -> np.ndarray | None:
    """The column as numbers, if it suits a scale of colour.

    The readers keep "1.50" as text, for its spelling. "007" is a name, and stays one.
    """
    if values.dtype.kind in "iuf":
        return None if is_cluster(name, values) else values.to_numpy(float, na_value=np.nan)
    if name in LABEL_COLUMNS or values.dtype.kind != "O":
        return None
    given = values[~values.isin(["", "NA", "N/A", "NaN", "nan"])].astype(str)
    if all(len(part) and part.str.fullmatch(_NUMBER).all() for part in (given[:20], given)):
        return pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    return None


def classes(name: str, values: pd.Series, of_labels: dict[str, str]) -> Classes:
    """`of_labels` holds the store's label colours."""
    colors: dict[Any, str]
    if is_cluster(name, values):
        colors, blank = cluster_colors(values.unique()), "unassigned"
    else:
        values = values.astype(object).where(values.notna(), "").astype(str)
        colors, blank = (
            (of_labels, "no label") if name in LABEL_COLUMNS else (label_colors(values), "none")
        )
    present = set(values.unique().tolist())
    order: list[Any] = [value for value in colors if value in present] + sorted(
        present - set(colors)
    )
    names = [blank if value in ("", -1) else str(value) for value in order]
    codes = pd.Index(order).get_indexer(values)
    return Classes(codes, names, [colors.get(value, GREY) for value in order])


def axis_titles(name: str, summary: dict[str, Any], dims: int) -> list[str]:
    titles = [f"{MAP_TITLES.get(name, name)} {axis + 1}" for axis in range(dims)]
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
