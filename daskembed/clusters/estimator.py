"""k-means as a scikit-learn estimator."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from daskembed.clusters.kmeans import Clustering, Points, kmeans
from daskembed.distances.measures import measure_named
from daskembed.errors import InputError
from daskembed.profiles.points import as_profiles


def validated_profiles(estimator: BaseEstimator, X: Any, reset: bool) -> Any:
    """scikit-learn's checks of X, except that Dask and Zarr arrays are not loaded."""
    if hasattr(X, "chunks") or hasattr(X, "obsm"):
        return validate_data(estimator, as_profiles(X), reset=reset, skip_check_array=True)
    floats = [np.float64, np.float32]
    return validate_data(estimator, X, reset=reset, dtype=floats, ensure_all_finite=False)


def _weights(given: Any, n_rows: int) -> np.ndarray:
    given = np.full(n_rows, given) if np.isscalar(given) else given
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight must hold {n_rows} numbers, not {weights.shape}")
    if not weights.any():
        raise InputError("sample_weight must hold a weight that is not zero")
    return weights


class KMeans(ClusterMixin, BaseEstimator):
    """k-means of raw profiles under a measure. Dask and Zarr arrays may exceed memory.

    After `fit`, `labels_` holds -1 for rows on which the measure is undefined, and
    `cluster_centers_` are points of the measure: unit vectors under a correlation.

    Parameters
    ----------
    n_clusters
        How many clusters to make.
    measure
        An expression measure, or "plain" for ordinary k-means.
    init
        "k-means++", or an array of `n_clusters` raw profiles.
    n_init
        How many k-means++ starts compete.
    max_iter
        The most iterations that one start takes.
    tol
        The shift of the centres at which it stops, relative to the points' variance.
    random_state
        The same seed gives the same clusters.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        measure: str = "pccf",
        *,
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.measure = measure
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "KMeans":
        X = validated_profiles(self, X, reset=True)
        if X.shape[1] < 2 and self.measure != "plain":
            raise InputError("a profile needs 2 time points or more, not n_features=1")
        weights = None if sample_weight is None else _weights(sample_weight, X.shape[0])
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        result = kmeans(
            Points(X, measure_named(self.measure), weights),
            self.n_clusters,
            init=self._start(),
            n_init=self.n_init,
            max_iter=self.max_iter,
            tol=self.tol,
            seed=int(seed),
        )
        self.labels_, self.cluster_centers_ = result.labels, result.centres
        self.inertia_, self.n_iter_ = result.inertia, result.n_iter
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        points = Points(validated_profiles(self, X, reset=False), measure_named(self.measure))
        return Clustering(points, self.cluster_centers_).labels

    def _start(self) -> np.ndarray | None:
        if isinstance(self.init, str):
            if self.init != "k-means++":
                raise InputError('init is "k-means++" or an array of profiles')
            return None
        measure = measure_named(self.measure)
        start = measure.points(np.asarray(as_profiles(self.init))).astype(np.float64)
        if start.shape != (self.n_clusters, self.n_features_in_) or np.isnan(start).any():
            raise InputError(f"init must hold {self.n_clusters} usable profiles, as wide as X")
        return measure.centres(start, np.ones(len(start)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
