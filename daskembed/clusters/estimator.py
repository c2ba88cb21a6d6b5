"""k-means as a scikit-learn estimator."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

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


class KMeans(ClusterMixin, BaseEstimator):
    """k-means of raw profiles under a measure. Dask and Zarr arrays may exceed memory.

    `init` is "k-means++" or an array of `n_clusters` raw profiles. After `fit`, `labels_` holds
    -1 for rows on which the measure is undefined, and `cluster_centers_` are points of the
    measure: unit vectors under a correlation.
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
        weights = None if sample_weight is None else _check_sample_weight(sample_weight, X)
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
