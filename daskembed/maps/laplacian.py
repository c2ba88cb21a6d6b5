"""Laplacian Eigenmaps of distinct items that stand for several records each."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from daskembed import defaults
from daskembed.distances.costs import Cost, Size
from daskembed.errors import InputError
from daskembed.maps.eigen import largest_eigenpairs, oriented, product
from daskembed.maps.method import Fit, MapMethod, Space
from daskembed.parallel.execution import in_threads, spans


@dataclass
class LaplacianModel:
    """A fitted map. `eigenvalues` are the lambdas of (D - W) y = lambda D y."""

    embedding: np.ndarray
    eigenvalues: np.ndarray
    projection: np.ndarray  # from a record's share of affinity with each item to its coordinates
    weights: np.ndarray
    sigma: float

    def place(self, distances: np.ndarray) -> np.ndarray:
        return place(self.projection, self.weights, self.sigma, distances)

    def settled(
        self, points: np.ndarray, counts: np.ndarray
    ) -> tuple["LaplacianModel", np.ndarray]:
        """Placed points need no correction."""
        return self, points


def place(
    projection: np.ndarray, weights: np.ndarray, sigma: float, distances: np.ndarray
) -> np.ndarray:
    """Coordinates for new records: the eigenvector equation, solved for one more row."""
    squares = np.square(distances)
    squares -= squares.min(axis=1, keepdims=True)  # cancels below, and prevents underflow
    terms = np.column_stack([projection, np.ones(len(weights))]).T * weights
    sums = _affinities(squares, sigma) @ terms.T
    return sums[:, :-1] / sums[:, -1:]


def check_sigma(sigma: float) -> None:
    if not 0 < sigma < np.inf:
        raise InputError(f"sigma must be above 0, not {sigma}")


def measured_scale(distances: np.ndarray) -> float:
    """What sigma is a share of, under a distance with no bound: its largest, outliers aside."""
    sample = distances[:: len(distances) // 500 + 1]
    largest = float(np.quantile(sample, 0.99)) or float(distances.max())
    return 1.0 if 0.5 <= largest <= 1 or not largest else largest


def _affinities(squares: np.ndarray, sigma: float) -> np.ndarray:
    """The Gaussian kernel, in place."""
    squares *= np.float32(-0.5 / sigma**2)
    return np.exp(squares, out=squares)


def fit_laplacian(
    distances: np.ndarray,
    weights: np.ndarray,
    dims: int,
    sigma: float,
    ranks: np.ndarray | None = None,
) -> LaplacianModel:
    """Solve on all pairs, as if each item were repeated by its weight. Axes have y'Dy = 1."""
    check_sigma(sigma)
    n, affinities = len(distances), np.empty_like(distances)
    in_threads(
        lambda rows: _affinities(np.square(distances[rows], out=affinities[rows]), sigma),
        spans(n, max(8, 500_000 // n)),
    )
    degrees = product(affinities, weights[None])[0]
    scale, roots = np.sqrt(weights / degrees), np.sqrt(weights * degrees)
    constant = roots / np.linalg.norm(roots)

    def apply(vectors: np.ndarray) -> np.ndarray:
        # The constant vector's eigenvalue moves from 1 to -1, below every other.
        return product(affinities, vectors * scale) * scale - 2 * np.outer(
            vectors @ constant, constant
        )

    values, vectors = largest_eigenpairs(apply, n, min(dims, n - 1))
    ranks = np.arange(n) if ranks is None else ranks
    embedding = oriented(vectors / roots[:, None], weights, ranks, dims)
    values = np.pad(values, (0, dims - len(values)))
    projection = embedding / np.where(abs(values) > 1e-9, values, np.inf)
    return LaplacianModel(embedding, 1 - values, projection, weights, sigma)


def unit_rows(points: np.ndarray) -> np.ndarray:
    """What k-means should see of an eigenmap, as in spectral clustering."""
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return points / np.where(lengths > 0, lengths, 1)


@dataclass(frozen=True)
class LaplacianMethod(MapMethod):
    title = "Laplacian Eigenmaps"
    needs = ("distances",)

    sigma: float = defaults.SIGMA

    def __post_init__(self) -> None:
        check_sigma(self.sigma)

    def fit(self, space: Space) -> Fit:
        model = fit_laplacian(space.square, space.weights, self.dims, self._width(space))
        others = slice(len(model.embedding), space.n_items)
        placed = space.out_of_sample(model.place, others, f"Placing on {self.name}")
        summary = {"eigenvalues": model.eigenvalues.tolist()}
        return Fit(np.vstack([model.embedding, *placed]), {"projection": model.projection}, summary)

    def place(self, arrays: Mapping[str, Any], space: Space, rows: slice) -> np.ndarray:
        rule = partial(place, arrays["projection"][:], space.weights, self._width(space))
        return np.vstack(space.out_of_sample(rule, rows, f"Placing on {self.name}"))

    def _width(self, space: Space) -> float:
        """Sigma, in the distance's own units."""
        return self.sigma if space.distance.bounded else self.sigma * measured_scale(space.square)

    def cost(self, size: Size) -> Cost:
        landmarks, placed = size.n_landmarks, size.n_items - size.n_landmarks
        return Cost(
            memory=5 * landmarks**2,
            local_seconds=1.5e-8 * landmarks**2,
            shared_seconds=1e-8 * placed * landmarks,
        )

    def for_clustering(self, coordinates: np.ndarray) -> np.ndarray:
        return unit_rows(coordinates)
