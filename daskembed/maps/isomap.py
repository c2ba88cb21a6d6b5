"""Isomap of distinct items that stand for several records each."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from daskembed import defaults
from daskembed.distances.costs import Cost, Size
from daskembed.errors import InputError
from daskembed.kernels.keys import make_keys, split_keys
from daskembed.maps.eigen import axis_signs, largest_eigenpairs, oriented, product
from daskembed.maps.geodesics import UPDATE_SECONDS, Geodesics, cutoffs, geodesics
from daskembed.maps.method import Fit, MapMethod, Space
from daskembed.parallel.execution import serial_blas

log = logging.getLogger(__name__)

_FEWEST_LANDMARK_NEIGHBORS = 8
_SPARE_AXES = 6


@dataclass
class NeighborGraph:
    """The graph under a map. `weights` count each item's records, and `ranks` break ties."""

    weights: np.ndarray
    ranks: np.ndarray
    n_neighbors: float
    sampled: bool
    geodesics: Geodesics

    @classmethod
    def of(
        cls,
        distances: np.ndarray,
        weights: np.ndarray,
        n_neighbors: float,
        ranks: np.ndarray | None = None,
        sampled: bool = False,
        n_placed: int | None = None,
    ) -> "NeighborGraph":
        """An int `n_neighbors` counts records and a float is a share of them.

        If the items are a `sampled` few, each keeps enough neighbours for their graph to have a
        shape. With `n_placed`, the graph serves only to place that many records.
        """
        check_neighbors(n_neighbors)
        n, total = len(weights), weights.sum()
        ranks = np.arange(n) if ranks is None else ranks
        if not isinstance(n_neighbors, int | np.integer):
            n_neighbors = max(1, round(n_neighbors * total))
        if sampled:
            n_neighbors = max(n_neighbors, _FEWEST_LANDMARK_NEIGHBORS * total / n)
        found = geodesics(distances, weights, ranks, n_neighbors, n_placed)
        return cls(weights, ranks, n_neighbors, sampled, found)

    def place(self, projection: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """Coordinates for new records, from their distances to the items."""
        keys, by_rank = make_keys(distances, self.ranks), np.argsort(self.ranks)
        near = keys <= cutoffs(keys, self.weights[by_rank], self.n_neighbors)[:, None]
        if self.sampled:  # in the exact map, a landmark could have chosen this record too
            near |= distances < split_keys(self.geodesics.cutoffs)[1]
        found = self.geodesics.from_outside(distances, near)
        with np.errstate(invalid="ignore"):  # the last strip's spare places are infinite
            points = [np.square(strip, dtype=float).T @ projection[:-1] for strip in found]
        return np.vstack(points)[: len(distances)] + projection[-1]


@dataclass
class IsomapModel:
    """A fitted map."""

    embedding: np.ndarray
    eigenvalues: np.ndarray
    projection: np.ndarray  # from squared paths to coordinates; its last row is the offset
    graph: NeighborGraph

    def place(self, distances: np.ndarray) -> np.ndarray:
        return self.graph.place(self.projection, distances)

    def settled(self, points: np.ndarray, counts: np.ndarray) -> tuple["IsomapModel", np.ndarray]:
        """The final model and points, once every item is placed.

        Landmarks alone cannot tell axes of similar variance apart. So they give a few spare ones,
        and the map is the principal components of all the records in those.
        """
        if not self.graph.sampled:
            return self, points
        dims, centre = points.shape[1] - _SPARE_AXES, counts @ points / counts.sum()
        points = points - centre
        with serial_blas():
            values, axes = np.linalg.eigh((points.T * counts) @ points)
            values, axes = values[::-1][:dims], axes[:, ::-1][:, :dims]
            axes = axes * axis_signs(points @ axes, counts, np.arange(len(points)))
            points = points @ axes
        projection = np.vstack([self.projection[:-1], self.projection[-1] - centre]) @ axes
        embedding = points[: len(self.embedding)]
        return replace(self, embedding=embedding, eigenvalues=values, projection=projection), points


def check_neighbors(n_neighbors: float) -> None:
    whole = isinstance(n_neighbors, int | np.integer)
    if not (n_neighbors >= 1 if whole else 0 < n_neighbors <= 1):
        raise InputError(f"n_neighbors is a count, or a share from 0 to 1, not {n_neighbors}")


def fit_isomap(
    distances: np.ndarray,
    weights: np.ndarray,
    dims: int,
    n_neighbors: float,
    ranks: np.ndarray | None = None,
    sampled: bool = False,
) -> IsomapModel:
    """Classical MDS of shortest paths, as if each item were repeated by its weight.

    A model of a `sampled` few is final only once it is `settled`.
    """
    graph = NeighborGraph.of(distances, weights, n_neighbors, ranks, sampled)
    paths, components = graph.geodesics.paths, graph.geodesics.components
    if components > 1:
        log.info("Isomap joined %d components through their closest pairs.", components)

    n, total = len(weights), weights.sum()
    if sampled:
        dims += _SPARE_AXES
    roots = np.sqrt(weights)

    def centred(vectors: np.ndarray) -> np.ndarray:
        return vectors - np.outer(vectors @ roots, roots / total)

    def apply(vectors: np.ndarray) -> np.ndarray:
        return -0.5 * centred(product(paths, centred(vectors) * roots, squared=True) * roots)

    values, vectors = largest_eigenpairs(apply, n, dims)
    # Paths need not fit any Euclidean space: an axis with no positive eigenvalue stays flat.
    values = np.where(values > 1e-7 * values.max(), values, 0).clip(0)
    embedding = oriented(vectors / roots[:, None] * np.sqrt(values), weights, graph.ranks, dims)
    values = np.pad(values, (0, dims - len(values)))
    projection = embedding * weights[:, None] * -0.5 / np.where(values > 0, values, np.inf)
    offset = -product(paths, weights[None] / total, squared=True) @ projection
    return IsomapModel(embedding, values, np.vstack([projection, offset]), graph)


@dataclass(frozen=True)
class IsomapMethod(MapMethod):
    title = "Isomap"
    needs = ("distances",)

    n_neighbors: int | float = defaults.ISOMAP_NEIGHBORS  # a count, or a share of the records

    def __post_init__(self) -> None:
        check_neighbors(self.n_neighbors)

    def fit(self, space: Space) -> Fit:
        model = fit_isomap(
            space.square, space.weights, self.dims, self.n_neighbors, sampled=not space.exact
        )
        others = slice(len(model.embedding), space.n_items)
        placed = space.out_of_sample(model.place, others, f"Placing on {self.name}")
        model, points = model.settled(np.vstack([model.embedding, *placed]), space.counts)
        components = model.graph.geodesics.components
        summary = {"eigenvalues": model.eigenvalues.tolist(), "components": components}
        return Fit(points, {"projection": model.projection}, summary)

    def place(self, arrays: Mapping[str, Any], space: Space, rows: slice) -> np.ndarray:
        # Shortest paths would double the store, so they are found again.
        graph = NeighborGraph.of(
            space.square,
            space.weights,
            self.n_neighbors,
            sampled=not space.exact,
            n_placed=rows.stop - rows.start,
        )
        place = partial(graph.place, arrays["projection"][:])
        return np.vstack(space.out_of_sample(place, rows, f"Placing on {self.name}"))

    def cost(self, size: Size) -> Cost:
        landmarks, placed = size.n_landmarks, size.n_items - size.n_landmarks
        return Cost(
            memory=5 * landmarks**2,
            local_seconds=1.5e-8 * landmarks**2 + UPDATE_SECONDS * landmarks**3 / 2,
            shared_seconds=placed * landmarks * (1e-8 + UPDATE_SECONDS * landmarks),
        )
