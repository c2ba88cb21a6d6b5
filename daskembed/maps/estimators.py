"""Isomap and Laplacian Eigenmaps as scikit-learn estimators."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from daskembed import defaults, progress
from daskembed.distances.collection import Collection, as_strings
from daskembed.distances.landmarks import DEFAULT_LANDMARKS, MOST_EXACT, choose_landmarks
from daskembed.distances.named import DEFAULT_METRIC, distance_named
from daskembed.distances.pairwise import pairwise_distances
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.maps.eigen import row_spans
from daskembed.maps.isomap import check_neighbors, fit_isomap
from daskembed.maps.laplacian import check_sigma, fit_laplacian, measured_scale
from daskembed.parallel.execution import in_threads, run, spans


class _DistanceMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    n_components: int
    metric: str
    costs: Any
    both_strands: bool
    n_landmarks: int | str | None

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def _fit_model(
        self, distances: np.ndarray, weights: np.ndarray, ranks: Any, sampled: bool
    ) -> Any:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Map sequences, or a square matrix of distances if `metric` is "precomputed"."""
        self._check_parameters()
        if not isinstance(self.n_components, int | np.integer) or self.n_components < 1:
            raise InputError("n_components must be a whole number, 1 or more")
        with progress.shown():
            if self.metric == "precomputed":
                distances = self._matrix(X, reset=True)
                ranks = _ranks_by_content(distances)
                self.model_ = self._fit_model(distances, np.ones(len(distances)), ranks, False)
                self.embedding_ = self.model_.embedding
            else:
                self._fit_sequences(Collection.of(as_strings(X)))
        self.eigenvalues_, self._n_features_out = self.model_.eigenvalues, self.n_components
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).embedding_

    def transform(self, X: Any) -> np.ndarray:
        """Place new sequences, or rows of distances to the fitted records. No old point moves."""
        check_is_fitted(self)
        if self.metric == "precomputed":
            distances = self._matrix(X, reset=False)
            blocks = (distances[rows] for rows in spans(len(distances), 512))
            return np.vstack(in_threads(self.model_.place, blocks))
        records = Collection.of(as_strings(X))
        with progress.shown():
            placed = self._place(records.items)
        return np.vstack([np.empty((0, self.n_components)), *placed])[records.index]

    def _fit_sequences(self, records: Collection) -> None:
        n, wanted = len(records.items), self.n_landmarks
        if len(records.index) < 2:
            raise InputError("a map needs 2 sequences or more")
        if not self._distance().symmetric:
            raise InputError("a map needs insertions and deletions to cost the same")
        if wanted == "auto":
            wanted = DEFAULT_LANDMARKS if n > MOST_EXACT else None
        chosen, weights = choose_landmarks(records.counts, int(wanted or max(n, 4)))
        self.landmarks_ = [records.items[i] for i in chosen]
        options = {"metric": self.metric, "costs": self.costs, "both_strands": self.both_strands}
        distances = pairwise_distances(self.landmarks_, **options).compute()
        self.model_ = self._fit_model(distances, weights, None, len(chosen) < n)
        others = np.delete(np.arange(n), chosen)
        order = np.concatenate([chosen, others])
        points = np.vstack(
            [self.model_.embedding, *self._place([records.items[i] for i in others])]
        )
        self.model_, points = self.model_.settled(points, records.counts[order])
        self.embedding_ = points[np.argsort(order)[records.index]]

    def _place(self, sequences: list[str]) -> list[np.ndarray]:
        place = partial(_place_block, self.model_, self._distance(), self.landmarks_)
        return run(place, [sequences[rows] for rows in spans(len(sequences), 1024)], "Placing")

    def _distance(self) -> Distance:
        return distance_named(self.metric, self.costs, self.both_strands)

    def _matrix(self, X: Any, reset: bool) -> np.ndarray:
        distances = check_array(
            X, dtype=np.float32, order="C", ensure_all_finite=False, estimator=self,
            ensure_min_samples=1 + reset, force_writeable=True,
        )  # fmt: skip
        if not _is_finite_and_unsigned(distances):
            check_array(distances, ensure_non_negative=True, estimator=self, input_name="X")
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset and not _is_symmetric(distances):
            raise InputError("a precomputed matrix must be square and symmetric")
        return distances

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs, matrix = tags.input_tags, self.metric == "precomputed"
        inputs.pairwise = inputs.positive_only = inputs.two_d_array = matrix
        inputs.string = inputs.one_d_array = not matrix
        return tags


def _place_block(model: Any, metric: Distance, landmarks: list[str], sequences: list[str]) -> Any:
    return model.place(np.ascontiguousarray(metric.block(sequences, landmarks)))


def _is_finite_and_unsigned(matrix: np.ndarray) -> bool:
    """In one pass: read as integers, all other floats are at least infinity."""
    bits = matrix.view(np.uint32)
    largest = max(in_threads(lambda rows: bits[rows].max(), row_spans(len(bits))))
    return bool(largest < np.float32(np.inf).view(np.uint32))


def _is_symmetric(matrix: np.ndarray) -> bool:
    """By comparing the matrix with its transpose on a random vector, which needs no copy."""
    if matrix.shape[0] != matrix.shape[1]:
        return False
    probe = np.random.default_rng(0).standard_normal(len(matrix), np.float32)
    image = matrix @ probe
    return bool(abs(image - probe @ matrix).max() <= 1e-4 * abs(image).max())


def _ranks_by_content(distances: np.ndarray) -> np.ndarray:
    """An order of the rows that shuffling cannot change: a wrapping sum of each row's bits."""
    bits = distances.view(np.uint32)
    sums = in_threads(lambda rows: bits[rows].sum(axis=1, dtype=np.uint32), row_spans(len(bits)))
    return np.argsort(np.argsort(np.concatenate(sums), kind="stable"))


class Isomap(_DistanceMap):
    """Classical MDS of the shortest paths between records, through their nearest neighbours.

    Fitting sets `embedding_`, `eigenvalues_` and `n_graph_components_`.

    Parameters
    ----------
    n_neighbors
        An int is a count, and a float a share of the records.
    n_components
        The map's dimensions.
    metric
        The name of a distance between sequences, or "precomputed" for a square matrix.
    costs
        Of an insertion, a deletion and a substitution, for Levenshtein distance.
    both_strands
        Whether to compare reverse complements too.
    n_landmarks
        How many sequences to map exactly, the rest being placed. None maps all; "auto" does so up
        to 30,000.
    """

    def __init__(
        self,
        n_neighbors: float = defaults.ISOMAP_NEIGHBORS,
        n_components: int = defaults.DIMS,
        *,
        metric: str = DEFAULT_METRIC,
        costs: Any = None,
        both_strands: bool = False,
        n_landmarks: int | str | None = "auto",
    ) -> None:
        self.n_neighbors, self.n_components, self.n_landmarks = (
            n_neighbors,
            n_components,
            n_landmarks,
        )
        self.metric, self.costs, self.both_strands = metric, costs, both_strands

    def _check_parameters(self) -> None:
        check_neighbors(self.n_neighbors)

    def _fit_model(
        self, distances: np.ndarray, weights: np.ndarray, ranks: Any, sampled: bool
    ) -> Any:
        model = fit_isomap(distances, weights, self.n_components, self.n_neighbors, ranks, sampled)
        self.n_graph_components_ = model.graph.geodesics.components
        return model


class LaplacianEigenmaps(_DistanceMap):
    """The smoothest functions on the graph of all pairs, weighted by `exp(-d^2 / 2 sigma^2)`.

    Fitting sets `embedding_` and `eigenvalues_`.

    Parameters
    ----------
    sigma
        The width of that kernel.
    n_components, metric, costs, both_strands, n_landmarks
        As for `Isomap`.
    """

    def __init__(
        self,
        sigma: float = defaults.SIGMA,
        n_components: int = defaults.DIMS,
        *,
        metric: str = DEFAULT_METRIC,
        costs: Any = None,
        both_strands: bool = False,
        n_landmarks: int | str | None = "auto",
    ) -> None:
        self.sigma, self.n_components, self.n_landmarks = sigma, n_components, n_landmarks
        self.metric, self.costs, self.both_strands = metric, costs, both_strands

    def _check_parameters(self) -> None:
        check_sigma(self.sigma)

    def _fit_model(
        self, distances: np.ndarray, weights: np.ndarray, ranks: Any, sampled: bool
    ) -> Any:
        sigma = self.sigma
        if self.metric != "precomputed" and not self._distance().bounded:
            sigma *= measured_scale(distances)
        return fit_laplacian(distances, weights, self.n_components, sigma, ranks)
