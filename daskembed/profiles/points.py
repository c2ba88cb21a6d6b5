"""The points of Jia et al. that stand for an expression profile. NumPy in, NumPy out; else lazy."""

from functools import partial
from typing import Any

import numpy as np

from daskembed.errors import InputError
from daskembed.parallel.blocks import lazy_rows, map_rows


def f_points(X: Any) -> Any:
    """Each row's P-point, followed by that of its reverse. A row that sums to nothing gives NaN.

    >>> f_points([[1, 2, 3, 4]]).round(2)
    array([[0.05, 0.2 , 0.45, 0.8 , 0.2 , 0.55, 0.8 , 0.95]])
    """
    return _transform(X, cumulative=True, widening=2)


def p_points(X: Any) -> Any:
    """Each row's modified cumulative probabilities."""
    return _transform(X, cumulative=True, widening=1)


def n_points(X: Any) -> Any:
    """Each row, raised until nothing is negative and scaled to sum to 1."""
    return _transform(X, cumulative=False, widening=1)


def as_profiles(X: Any) -> Any:
    """A numeric genes x time points array. Dask and Zarr arrays stay where they are."""
    X = X.X if hasattr(X, "obsm") else X
    if not (hasattr(X, "chunks") and hasattr(X, "dtype")):
        try:
            X = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
            X = X if X.dtype.kind in "fiuc" else X.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"profiles must be numbers: {error}") from None
    if len(X.shape) != 2 or not X.shape[1] or X.dtype.kind not in "fiu":
        raise InputError(f"expected real numbers, genes by time points, not {X.dtype} {X.shape}")
    return X.compute_chunk_sizes() if np.isnan(X.shape).any() else X


def as_floats(block: np.ndarray) -> np.ndarray:
    """A block as the kernels take it. float32 is kept; all else becomes float64."""
    return np.require(block, np.float32 if block.dtype == np.float32 else np.float64, ["C", "W"])


def block_points(block: np.ndarray, cumulative: bool, widening: int = 1, out: Any = None) -> Any:
    from daskembed.kernels.profiles import fill_points

    block = as_floats(block)
    if out is None:
        out = np.empty((len(block), block.shape[1] * widening), block.dtype)
    fill_points(block, cumulative, out)
    return out


def _transform(X: Any, cumulative: bool, widening: int) -> Any:
    if not hasattr(X, "obsm") and np.ndim(X) == 1:
        return _transform(np.asarray(X)[None], cumulative, widening)[0]
    X = as_profiles(X)
    width, dtype = X.shape[1] * widening, np.float32 if X.dtype == np.float32 else np.float64
    if isinstance(X, np.ndarray):
        out = np.empty((len(X), width), dtype)
        map_rows(lambda rows, block: block_points(block, cumulative, out=out[rows]), X)
        return out
    convert = partial(block_points, cumulative=cumulative, widening=widening)
    return lazy_rows(convert, X, width, dtype)
