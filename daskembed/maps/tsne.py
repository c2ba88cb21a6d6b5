"""t-SNE of any number of items: a sample is fitted, and the rest are placed among it."""

import numpy as np
from scipy import sparse

from daskembed.distances.landmarks import evenly
from daskembed.errors import InputError
from daskembed.maps.affinities import conditional_affinities
from daskembed.neighbors.exact import Neighbors
from daskembed.neighbors.inheritance import inherited
from daskembed.parallel.execution import in_threads, serial_blas, spans

MOST_FITTED = 100_000
N_GUIDES = 10  # the neighbours that place an item


def check_perplexity(perplexity: float) -> None:
    if not 1 <= perplexity < np.inf:
        raise InputError(f"perplexity must be 1 or more, not {perplexity}")


def tsne(
    neighbors: Neighbors,
    features: np.ndarray,
    dims: int,
    perplexity: float,
    seed: int,
    most_fitted: int = MOST_FITTED,
) -> np.ndarray:
    """Start from the principal components of `features`, which keeps the coarse layout."""
    from daskembed.maps.descent import descend

    n = len(neighbors.indices)
    fitted, stand_ins = _representatives(neighbors.indices, most_fitted)
    own = Neighbors(neighbors.indices[fitted], neighbors.distances[fitted])
    # An edge to an item that is not fitted goes to the one that stands for it.
    merging = sparse.csr_array((np.ones(n, np.float32), (np.arange(n), stand_ins)))
    affinities = conditional_affinities(own, perplexity, n) @ merging
    affinities -= sparse.diags_array(affinities.diagonal())
    affinities += affinities.T
    affinities /= affinities.sum() or 1

    points = descend(affinities, _start(features[fitted], dims, seed))
    if len(fitted) == n:
        return points
    placed = _among(points[stand_ins], points[stand_ins], neighbors)
    placed[fitted] = points
    return placed


def place_by_neighbors(embedding: np.ndarray, neighbors: Neighbors) -> np.ndarray:
    """Coordinates for new items, from their nearest mapped ones. A twin of one lies on it."""
    nearest = embedding[neighbors.indices[:, 0]]
    return np.where(neighbors.distances[:, :1] == 0, nearest, _among(nearest, embedding, neighbors))


def _among(starts: np.ndarray, embedding: np.ndarray, neighbors: Neighbors) -> np.ndarray:
    """Move each start to a mean of its neighbours' places, weighted as t-SNE's attraction is.

    Neighbours that lie in another cluster then count for almost nothing, so that no item is
    left in the empty space between two.
    """

    def move(rows: slice) -> np.ndarray:
        indices = neighbors.indices[rows, :N_GUIDES]
        offsets = embedding[indices] - starts[rows, None]
        offsets[indices < 0] = 0
        ranks = np.arange(1, indices.shape[1] + 1, dtype=np.float32)
        weights = 1 / (ranks * (1 + np.square(offsets).sum(axis=2)))
        pull = np.einsum("ij,ijk->ik", weights, offsets)
        return starts[rows] + pull / (1 + weights.sum(axis=1, keepdims=True))

    return np.vstack([starts[:0], *in_threads(move, spans(len(starts), 16_384))])


def _representatives(indices: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """About `most` items, and for every item, which of those is nearest to it along the graph."""
    n = len(indices)
    stand_ins = np.full(n, -1)
    while len(lacking := np.flatnonzero(stand_ins < 0)):  # again if a component has none
        chosen = lacking[evenly(len(lacking), -(-len(lacking) * most // n))]
        stand_ins[chosen] = chosen
        stand_ins = inherited(stand_ins, indices)
    return np.unique(stand_ins, return_inverse=True)


def _start(features: np.ndarray, dims: int, seed: int) -> np.ndarray:
    sample = features[:: max(1, len(features) // 5000)]
    with serial_blas():
        axes = np.linalg.eigh(np.atleast_2d(np.cov(sample.T)))[1][:, ::-1][:, :dims]
        axes *= np.sign(axes[abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
        points = features @ axes.astype(features.dtype)
    points = np.pad(points, ((0, 0), (0, dims - axes.shape[1])))
    points = (points - points.mean(axis=0)) / (points[:, 0].std() or 1)
    return 1e-4 * (points + np.random.default_rng(seed).normal(0, 0.01, points.shape))
