"""The mean silhouette of a clustering, under any measure."""

import logging
from functools import partial
from typing import Any

import numpy as np

from daskembed.clusters.kmeans import Points
from daskembed.distances.measures import Measure, measure_named
from daskembed.errors import InputError
from daskembed.kernels.groups import moments, summed_silhouettes
from daskembed.parallel.blocks import map_rows
from daskembed.parallel.execution import in_threads, spans
from daskembed.profiles.points import as_profiles

log = logging.getLogger(__name__)

MOST_PAIRED = 10_000


class Score(float):
    """A float. `sampled` is the size of the sample that it comes from, or 0 if it is exact."""

    sampled = 0


def silhouette_score(
    X: Any, labels: Any, measure: str = "pccf", *, sample_size: int = MOST_PAIRED, seed: int = 0
) -> Score:
    """The mean silhouette of raw profiles. Rows with a negative label or no point are left out.

    Under a correlation it is exact, in time linear in the rows, and X may exceed memory. Euclidean
    measures need every pair, so past `sample_size` rows they use a sample: see `Score`. The count
    measures do not compare two genes, and are judged by the Euclidean distance of N-points.

    Parameters
    ----------
    X
        Genes by time points, in NumPy, Dask or Zarr.
    labels
        Each row's cluster, as a number or as text.
    measure
        An expression measure, or "plain" for the Euclidean distance of the values.
    sample_size, seed
        The most rows that are compared pair by pair, and what draws them.

    Examples
    --------
    >>> round(silhouette_score([[0], [1], [9], [10]], [0, 0, 1, 1], "plain"), 3)
    0.889
    """
    X, codes = as_profiles(X), _codes(labels)
    if codes.shape != X.shape[:1]:
        raise InputError(f"give one label for each of the {X.shape[0]:,} rows, not {codes.shape}")
    score = silhouette(X, codes, measure_named(measure), sample_size, seed)
    if score is None:
        raise InputError("a silhouette needs two clusters or more")
    if score.sampled:
        log.info("This silhouette is that of a sample of %s rows.", f"{score.sampled:,}")
    return score


def silhouette(
    X: Any, codes: np.ndarray, measure: Measure, sample_size: int = MOST_PAIRED, seed: int = 0
) -> Score | None:
    """For clusters that are numbered from 0. None if fewer than two have members."""
    measure, k = measure.between_genes, int(codes.max(initial=-1)) + 1
    if k < 2:
        return None
    if measure.geometry != "correlation":
        return _from_pairs(X, codes, measure, sample_size, seed)
    points = Points(X, measure)
    totals = np.sum(points.map_with(partial(moments, k=k), codes), axis=0)
    if np.count_nonzero(totals[0, :, 0]) < 2:
        return None
    return Score(sum(points.map_with(partial(block_sum, totals), codes)) / totals[0, :, 0].sum())


def block_sum(totals: np.ndarray, points: np.ndarray, codes: np.ndarray) -> float:
    """The summed silhouettes of some unit vectors, from the `moments` of all.

    Between unit vectors, one minus the correlation is half the squared distance.
    """
    totals = np.pad(totals, ((0, 0), (0, -totals.shape[1] % 16), (0, 0)))  # whole SIMD registers
    sizes = totals[0, :, 0].copy()
    means, squares = totals[1:] / np.maximum(totals[0], 1)
    variances = np.where(sizes > 0, (squares - means**2).sum(axis=1).clip(0), np.inf)
    return summed_silhouettes(points, codes, means.T.copy(), variances, sizes)


def _codes(labels: Any) -> np.ndarray:
    labels = np.asarray(labels)
    if labels.dtype.kind in "iu" and labels.max(initial=0) < 4096:
        return np.maximum(labels, -1 if labels.dtype.kind == "i" else 0).astype(np.int32)
    import pandas as pd

    if labels.dtype.kind in "if":
        labels = pd.Series(labels.ravel()).where(labels.ravel() >= 0)
    return pd.factorize(np.ravel(labels))[0].astype(np.int32)


def _from_pairs(
    X: Any, codes: np.ndarray, measure: Measure, sample_size: int, seed: int
) -> Score | None:
    rows = np.flatnonzero(codes >= 0)
    if sampled := len(rows) > sample_size:
        rows = np.sort(np.random.default_rng(seed).choice(rows, sample_size, replace=False))
    points = measure.points(np.concatenate(map_rows(partial(_chosen, rows), X)))
    defined = ~np.isnan(points[:, 0])
    _, codes, sizes = np.unique(codes[rows][defined], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    order = np.argsort(codes, kind="stable")
    points, codes = points[defined][order], codes[order]

    def summed(span: slice) -> float:
        distances = measure.block(points[span], points)
        sums = np.add.reduceat(distances, sizes.cumsum() - sizes, axis=1, dtype=np.float64)
        own, size = (np.arange(len(sums)), codes[span]), sizes[codes[span]]
        within = sums[own] / np.maximum(size - 1, 1)
        sums[own] = np.inf
        between = (sums / sizes).min(axis=1)
        larger = np.maximum(within, between)
        counted = (size > 1) & (larger > 0)
        return ((between - within)[counted] / larger[counted]).sum()

    score = Score(sum(in_threads(summed, spans(len(points), 128))) / len(points))
    score.sampled = len(points) if sampled else 0
    return score


def _chosen(wanted: np.ndarray, rows: slice, block: np.ndarray) -> np.ndarray:
    return block[wanted[slice(*wanted.searchsorted([rows.start, rows.stop]))] - rows.start]
