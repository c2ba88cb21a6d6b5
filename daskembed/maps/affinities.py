"""A neighbour graph as t-SNE's weights."""

import numpy as np
from scipy import sparse

from daskembed.neighbors.exact import Neighbors
from daskembed.parallel.execution import in_threads, spans

_NEGLIGIBLE = 0.03  # a weight under this, over the perplexity, is dropped


def conditional_affinities(neighbors: Neighbors, perplexity: float, n: int) -> sparse.csr_array:
    """Gaussian weights over each row's neighbours among n items.

    Each row's width is set so that it has, in effect, `perplexity` neighbours. That is cut to a
    third of those that are listed.
    """
    k = min(neighbors.indices.shape[1], int(3 * perplexity))
    perplexity = max(1.0, min(perplexity, k / 3))

    def weigh(rows: slice) -> sparse.csr_array:
        indices = neighbors.indices[rows, :k]
        weights = _calibrated(neighbors.distances[rows, :k], perplexity)
        kept = (indices >= 0) & (weights >= _NEGLIGIBLE / perplexity)
        starts = np.append(0, kept.sum(axis=1).cumsum()).astype(np.int32)
        return sparse.csr_array((weights[kept], indices[kept], starts), shape=(len(kept), n))

    return sparse.vstack(in_threads(weigh, spans(len(neighbors.indices), 2048)), format="csr")


def _calibrated(distances: np.ndarray, perplexity: float) -> np.ndarray:
    filled = np.isfinite(distances)
    squares = np.square(np.where(filled, distances, 0), dtype=np.float64)
    squares -= squares[:, :1]
    widest = squares.max(axis=1, keepdims=True)
    squares = np.where(filled, squares / np.where(widest > 0, widest, 1), np.inf).astype(np.float32)
    # Bisect the logarithm of each Gaussian's precision.
    log_precision, step = np.full((len(squares), 1), 8, np.float32), 8.0
    for _ in range(16):
        energies = np.minimum(squares * np.exp(log_precision), 60)  # tinier weights are slow
        weights = np.exp(-energies)
        totals = weights.sum(axis=1)
        entropy = np.log(totals) + np.einsum("ij,ij->i", weights, energies) / totals
        log_precision[:, 0] += np.where(entropy > np.log(perplexity), step, -step)
        step /= 2
    return weights / totals[:, None]
