"""PCA-F as a scikit-learn estimator."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from daskembed.clusters.estimator import validated_profiles
from daskembed.errors import InputError
from daskembed.maps.pca import Spreading, fit_pca, variance_shares
from daskembed.parallel.blocks import lazy_rows, map_rows


class PCAF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """PCA of the F-points of raw profiles; with `spread`, PCA-FO.

    Dask and Zarr arrays may exceed memory, and `transform` returns a Dask array for them. A row
    that has no F-point is left out of the fit, and transforms to NaN. `mean_`, `components_` and
    the explained variances are those of scikit-learn's PCA on the F-points.

    Parameters
    ----------
    n_components
        The map's dimensions.
    spread
        Whether to spread each axis by its ranks.
    """

    def __init__(self, n_components: int = 2, *, spread: bool = False) -> None:
        self.n_components = n_components
        self.spread = spread

    def fit(self, X: Any, y: Any = None) -> "PCAF":
        X, dims = validated_profiles(self, X, reset=True), self.n_components
        if not isinstance(dims, int | np.integer) or not 1 <= dims <= X.shape[1]:
            raise InputError(f"n_components must be from 1 to n_features={X.shape[1]}, not {dims}")
        projection, variances = fit_pca(X, "F", dims)
        self.mean_ = np.concatenate([projection.mean, 1 - projection.mean[::-1]])
        self.components_ = np.vstack([projection.axes, -projection.axes[::-1]]).T / np.sqrt(2)
        self.explained_variance_ = variances[:dims]
        self.explained_variance_ratio_ = variance_shares(variances, dims)
        self._place = Spreading.fit(projection, X) if self.spread else projection
        self._n_features_out = dims
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        X = validated_profiles(self, X, reset=False)
        if hasattr(X, "chunks"):
            return lazy_rows(self._place, X, self._n_features_out, np.float64)
        return np.concatenate(map_rows(lambda _, block: self._place(block), X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
