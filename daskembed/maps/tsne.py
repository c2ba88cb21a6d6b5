"""t-SNE from a neighbour graph, by openTSNE."""

import warnings

import numpy as np

from daskembed import progress
from daskembed.errors import InputError
from daskembed.neighbors.exact import Neighbors
from daskembed.parallel.execution import local_threads, serial_blas

_ITERATIONS, _REPORT_EVERY = 750, 25


def check_perplexity(perplexity: float) -> None:
    if not 1 <= perplexity < np.inf:
        raise InputError(f"perplexity must be 1 or more, not {perplexity}")


def tsne(
    neighbors: Neighbors, features: np.ndarray, dims: int, perplexity: float, seed: int
) -> np.ndarray:
    """Start from the principal components of `features`, which keeps the coarse layout.

    Every place in `neighbors` must be filled. Perplexity is cut to a third of their number.
    """
    from openTSNE import TSNE, affinity, nearest_neighbors

    check_perplexity(perplexity)
    k = min(neighbors.indices.shape[1], int(3 * perplexity))
    known = nearest_neighbors.PrecomputedNeighbors(
        neighbors.indices[:, :k].astype(np.int64), neighbors.distances[:, :k].astype(np.float64)
    )
    affinities = affinity.PerplexityBasedNN(perplexity=min(perplexity, k / 3), knn_index=known)
    reports = iter(range(_REPORT_EVERY, 2 * _ITERATIONS, _REPORT_EVERY))
    progress.report("t-SNE", 0)
    with serial_blas(), warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about 3-D, which it does support
        optimizer = TSNE(
            n_components=dims,
            initialization=_start(features, dims, seed),
            negative_gradient_method="fft" if dims == 2 and len(features) > 10_000 else "bh",
            callbacks=lambda *_: progress.report("t-SNE", next(reports) / _ITERATIONS),
            callbacks_every_iters=_REPORT_EVERY,
            n_jobs=local_threads() if len(features) > 2000 else 1,
            random_state=seed,
        )
        return np.array(optimizer.fit(affinities=affinities))


def _start(features: np.ndarray, dims: int, seed: int) -> np.ndarray:
    sample = features[:: max(1, len(features) // 5000)]
    axes = np.linalg.eigh(np.atleast_2d(np.cov(sample.T)))[1][:, ::-1][:, :dims]
    axes *= np.sign(axes[abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    points = np.pad(features @ axes.astype(features.dtype), ((0, 0), (0, dims - axes.shape[1])))
    points = (points - points.mean(axis=0)) / (points[:, 0].std() or 1)
    return 1e-4 * (points + np.random.default_rng(seed).normal(0, 0.01, points.shape))
