"""PCA of standardized profiles (Z) or their F-, P- or N-points, and the spreading of PCA-FO."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from daskembed.clusters.membership import standardized
from daskembed.distances.costs import Cost, Size
from daskembed.errors import InputError
from daskembed.maps.method import Fit, MapMethod, Space
from daskembed.parallel.blocks import Derived, map_rows
from daskembed.profiles.points import block_points

_ROUNDING = 1e-24  # points are of order 1, so an axis of less variance would show only rounding


@dataclass(frozen=True)
class Projection:
    """Takes profiles to a map. An F-point holds its P-point twice, so both have the same axes."""

    space: str
    mean: np.ndarray
    axes: np.ndarray  # a column for each

    def __call__(self, profiles: np.ndarray) -> np.ndarray:
        points = _points(profiles, self.space)
        points -= self.mean
        return points @ self.axes * (np.sqrt(2) if self.space == "F" else 1)


def fit_pca(profiles: Any, space: str, dims: int) -> tuple[Projection, np.ndarray]:
    """The projection, and the variance along every axis. Rows that have no point are left out."""
    n_genes, n_times = profiles.shape
    mean, variances, axes = (_by_genes if n_genes < n_times else _by_times)(profiles, space)
    variances[variances < _ROUNDING] = 0
    axes = axes[:, :dims] * (variances[:dims] > 0)
    # Rounding decides between loadings that mirror each other, so it must not decide the sign.
    axes = axes * np.sign(axes[abs(axes).round(6).argmax(axis=0), np.arange(axes.shape[1])])
    axes = np.pad(axes, ((0, 0), (0, dims - axes.shape[1])))
    variances = np.pad(variances, (0, max(0, dims - len(variances))))
    return Projection(space, mean, axes), variances * (2 if space == "F" else 1)


def _by_times(profiles: Any, space: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the variances from the largest, and their axes: from the time points' scatter."""
    parts = map_rows(partial(_scatter, space), profiles, "PCA")
    counts, means, scatters = (np.array(part) for part in zip(*parts, strict=True))
    _require_two(counts.sum())
    mean = np.average(means, axis=0, weights=counts)
    scatter = scatters.sum(axis=0) + (means - mean).T * counts @ (means - mean)
    variances, axes = np.linalg.eigh(scatter / (counts.sum() - 1))
    return mean, variances[::-1], axes[:, ::-1]


def _by_genes(profiles: Any, space: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same for few genes on a long course, whose scatter would dwarf the data."""
    points = _points(np.asarray(profiles[:]), space)
    points = points[~np.isnan(points[:, 0])]
    _require_two(len(points))
    mean = points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(points - mean, full_matrices=False)
    return mean, spreads**2 / (len(points) - 1), axes.T


def _require_two(n_usable: int) -> None:
    if n_usable < 2:
        raise InputError(f"PCA needs 2 usable profiles or more, not n_samples={n_usable}")


def variance_shares(variances: np.ndarray, dims: int) -> np.ndarray:
    return variances[:dims] / (variances.sum() or 1)


def _points(profiles: np.ndarray, space: str) -> np.ndarray:
    if space == "Z":
        return standardized(profiles).astype(np.float64)
    return block_points(profiles, space != "N", out=np.empty(profiles.shape))


def _scatter(space: str, _rows: slice, profiles: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
    points = _points(profiles, space)
    if (undefined := np.isnan(points[:, 0])).any():
        points = points[~undefined]
    mean = points.sum(axis=0) / max(len(points), 1)
    points -= mean
    return len(points), mean, points.T @ points


class Spreading:
    """PCA-FO: each axis becomes its share of the range plus its rank's share of the genes."""

    def __init__(self, projection: Projection, ordered: np.ndarray) -> None:
        """Each column of `ordered` holds an axis's float32 values, sorted."""
        self.projection, self.ordered, self.ranks = projection, ordered, []
        for axis in ordered.T:
            firsts = np.flatnonzero(np.diff(axis, prepend=-np.inf))
            ranks = (firsts + 1 + np.append(firsts[1:], len(axis))) / 2  # ties share their mean
            self.ranks.append((axis[firsts].astype(np.float64), ranks / len(axis)))

    @classmethod
    def fit(cls, projection: Projection, profiles: Any) -> "Spreading":
        ordered = np.concatenate(map_rows(partial(_placed, projection), profiles, "Ranking"))
        ordered.sort(axis=0)
        return cls(projection, ordered)

    def __call__(self, profiles: np.ndarray) -> np.ndarray:
        points = self.projection(profiles).astype(np.float32).astype(np.float64)
        for axis, (values, ranks) in zip(points.T, self.ranks, strict=True):
            share = (axis - values[0]) / (values[-1] - values[0] or 1)
            axis[:] = share + np.interp(axis, values, ranks)
        return points


def _placed(projection: Projection, _rows: slice, profiles: np.ndarray) -> np.ndarray:
    points = projection(profiles).astype(np.float32)
    return points[~np.isnan(points[:, 0])]


@dataclass(frozen=True)
class PcaMethod(MapMethod):
    needs = ("profiles",)
    points: ClassVar[str]

    def fit(self, space: Space) -> Fit:
        projection, variances = fit_pca(space.profiles(), self.points, self.dims)
        arrays = self._arrays(projection, space)
        shares = variance_shares(variances, self.dims).cumsum().clip(max=1)
        coordinates = Derived(space.profiles(), self._rule(arrays))
        return Fit(coordinates, arrays, {"cumulative_variance": shares.tolist()})

    def place(self, arrays: Mapping[str, Any], space: Space, rows: slice) -> Derived:
        return Derived(space.profiles(rows), self._rule(arrays))

    def cost(self, size: Size) -> Cost:
        # The scatter matrix or the points, and the copies that their axes take.
        rank = min(size.n_times, size.n_items)
        return Cost(memory=64 * size.n_times * rank, local_seconds=1e-10 * size.n_times * rank**2)

    def _arrays(self, projection: Projection, space: Space) -> dict[str, np.ndarray]:
        return {"mean": projection.mean, "axes": projection.axes}

    def _rule(self, arrays: Mapping[str, Any]) -> Callable[[np.ndarray], np.ndarray]:
        return self._projection(arrays)

    def _projection(self, arrays: Mapping[str, Any]) -> Projection:
        return Projection(self.points, arrays["mean"][:], arrays["axes"][:])


class PcaZ(PcaMethod):
    """Distances between standardized profiles follow Pearson's, so opposite genes lie opposite."""

    title, points = "PCA", "Z"


class PcaF(PcaMethod):
    title, points = "PCA-F", "F"


class PcaP(PcaMethod):
    title, points = "PCA-P", "P"


class PcaN(PcaMethod):
    title, points = "PCA-N", "N"


class PcaFO(PcaF):
    title = "PCA-FO"

    def cost(self, size: Size) -> Cost:
        ranks = size.n_items * (28 * self.dims + 32)
        return Cost(max(ranks, super().cost(size).memory), disk=4 * self.dims * size.n_items)

    def _arrays(self, projection: Projection, space: Space) -> dict[str, np.ndarray]:
        ordered = Spreading.fit(projection, space.profiles()).ordered
        return super()._arrays(projection, space) | {"ordered": ordered}

    def _rule(self, arrays: Mapping[str, Any]) -> Callable[[np.ndarray], np.ndarray]:
        return Spreading(self._projection(arrays), arrays["ordered"][:])
