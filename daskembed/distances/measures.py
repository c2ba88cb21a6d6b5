"""The measures under which expression profiles are compared and clustered."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.profiles.points import as_floats, block_points


@dataclass(frozen=True)
class Measure(Distance):
    """A measure is a geometry on points that are derived from the raw profiles."""

    geometry: Literal["correlation", "euclidean", "counts"]
    space: Literal["F", "P", "N", "raw"]
    unlogs: bool = False  # whether it is given log2(1 + x), and compares x

    def values(self, profiles: np.ndarray) -> np.ndarray:
        """What its points are made of."""
        profiles = as_floats(profiles)
        return np.expm1(profiles * np.log(2)) if self.unlogs else profiles

    def points(self, profiles: np.ndarray) -> np.ndarray:
        """float32 points, as wide as the profiles. A row of NaN where the measure is undefined.

        Under a correlation they are unit vectors, and the distance is one minus their dot product.
        """
        from daskembed.kernels.profiles import fill_unit_points

        profiles, out = self.values(profiles), np.empty(profiles.shape, np.float32)
        if self.geometry == "correlation":
            fill_unit_points(profiles, self.space != "N", self.space == "F", out)
        elif self.space == "raw":
            out[:] = profiles
            if self.geometry == "counts":
                if (out < 0).any():
                    raise InputError(f"{self.name} is for counts, and some values are negative")
                out[~out.any(axis=1)] = np.nan
            out[~np.isfinite(out).all(axis=1)] = np.nan
        else:
            block_points(profiles, self.space != "N", out=out)
        return out

    @property
    def scale(self) -> float:
        """What k-means pays for a unit of squared distance between points."""
        if self.geometry == "correlation":
            return 0.5
        return 2.0 if self.space == "F" else 1.0  # an F-point holds its P-point twice over

    @property
    def between_genes(self) -> "Measure":
        """What compares two genes. The count measures compare shares, but only with a cluster's."""
        if self.geometry == "counts":
            return replace(MEASURES["euclidean"], unlogs=self.unlogs)
        return self

    def require_pairwise(self) -> None:
        if self.geometry == "counts":
            raise InputError(f"{self.name} compares a gene with a cluster, not with another gene")

    def sizes(self, items: np.ndarray) -> np.ndarray:
        return np.full(len(items), items.shape[1])

    def row_work(self, sizes: np.ndarray) -> np.ndarray:
        return np.ones(len(sizes))

    def column_seconds(self, sizes: np.ndarray) -> np.ndarray:
        return 1e-9 * (3 + sizes / 20)

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The float32 distances between two sets of points."""
        self.require_pairwise()
        if self.geometry == "correlation":
            out = rows @ columns.T
            return np.subtract(1, out, out=out).clip(0, 2, out=out)
        return np.sqrt(
            np.float32(self.scale) * _squared_distances(rows, columns).astype(np.float32)
        )

    def costs(self, points: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """What k-means pays for each point in each cluster."""
        if self.geometry != "counts":
            return self.scale * _squared_distances(points, centres)
        totals = points.sum(axis=1, dtype=np.float64, keepdims=True)
        observed, expected = points / totals, np.maximum(centres, 1e-9)
        if self.name == "poissonc":  # the square, multiplied out
            return (np.square(observed) @ (1 / expected.T) - 2 + expected.sum(1)).clip(0) * totals
        costs = np.empty((len(points), len(centres)))
        for cluster, shares in enumerate(expected):
            # The sum over pairs of time points is a quadratic form in the residuals.
            pairs, residuals = 1 / np.add.outer(shares, shares), observed - shares
            np.fill_diagonal(pairs, 0)
            weighted = residuals @ (np.diag(pairs.sum(axis=1)) - pairs)
            costs[:, cluster] = np.einsum("it,it->i", weighted, residuals)
        return costs.clip(0) * totals

    def centres(self, sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The centres of clusters, from the weighted sums of their points."""
        if self.geometry == "correlation":
            weights = np.linalg.norm(sums, axis=1)
        elif self.geometry == "counts":
            weights = sums.sum(axis=1)
        return sums / np.where(weights > 0, weights, 1)[:, None]


def _squared_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    rows, columns = rows.astype(np.float64), columns.astype(np.float64)
    out = rows @ (-2 * columns.T)
    out += (1 - 1e-14) * np.square(rows).sum(axis=1)[:, None]  # so that copies come to exactly 0
    out += np.square(columns).sum(axis=1)
    return np.maximum(out, 0, out=out)


MEASURES: dict[str, Measure] = {
    measure.name: measure
    for measure in (
        Measure("pccf", "correlation", "F"),
        Measure("pccp", "correlation", "P"),
        Measure("pcc", "correlation", "N"),
        Measure("euf", "euclidean", "F"),
        Measure("eup", "euclidean", "P"),
        Measure("euclidean", "euclidean", "N"),
        Measure("poissonc", "counts", "raw"),
        Measure("transchisq", "counts", "raw"),
        Measure("plain", "euclidean", "raw"),  # the values as they are: for clustering maps
    )
}


def stored_measure(settings: Mapping[str, Any], name: str | None = None) -> Measure:
    """A store's measure, or the named one, for that store's profiles.

    A log that nobody asked for was taken for Pearson's sake. The paper's measures compare shares
    of a gene's total, which it would all but level, so they undo it.
    """
    measure = MEASURES[name or settings["measure"]]
    if measure.name != "pcc" and settings["log"] == "auto" and not settings.get("control"):
        return replace(measure, unlogs=True)
    return measure


def measure_named(name: str) -> Measure:
    if name not in MEASURES:
        raise InputError(f"unknown measure {name!r}; choose from {', '.join(MEASURES)}")
    return MEASURES[name]
