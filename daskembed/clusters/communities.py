"""Leiden communities of a neighbour graph (Traag et al. 2019), by graspologic-native."""

import math

import numpy as np
from scipy import sparse

from daskembed.neighbors.inheritance import inherited

N_EDGES = 10  # from each item, to its nearest. Weights would break up families with no structure


def communities(indices: np.ndarray, resolution: float = 1.0, seed: int = 0) -> np.ndarray:
    """From each item's nearest items, its community. They are numbered from the largest.

    A higher resolution makes more of them.
    """
    return _leiden(_edges(indices, len(indices)), resolution, seed)


def extend_communities(
    old: np.ndarray, indices: np.ndarray, resolution: float = 1.0, seed: int = 0
) -> np.ndarray:
    """The communities of all the items, where the first have theirs already.

    A new item joins its nearest neighbour's. Those with no path to an old item form new ones.
    """
    n = len(indices)
    found = inherited(np.pad(old, (0, n - len(old)), constant_values=-1), indices)
    if len(apart := np.flatnonzero(found < 0)):
        edges = _edges(indices[apart], n)[:, apart]
        # Modularity's penalty is relative to the whole graph, of which these are a part.
        found[apart] = old.max() + 1 + _leiden(edges, resolution * len(apart) / n, seed)
    return found.astype(np.int32)


def _edges(indices: np.ndarray, n: int) -> sparse.csr_array:
    nearest = indices[:, : min(N_EDGES, math.isqrt(n))]  # or a tiny collection would be one clique
    filled = nearest >= 0
    starts = np.append(0, filled.sum(axis=1).cumsum())
    return sparse.csr_array((np.ones(starts[-1]), nearest[filled], starts), (len(nearest), n))


def _leiden(edges: sparse.csr_array, resolution: float, seed: int) -> np.ndarray:
    from graspologic_native import leiden_csr

    n = edges.shape[0]
    if not edges.nnz:
        return np.arange(n, dtype=np.int32)
    graph = edges + edges.T
    graph.sort_indices()
    parts = graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data
    _, found = leiden_csr(*parts, n, resolution=float(resolution), seed=seed)
    labels = np.fromiter((found[item] for item in range(n)), np.int64, n)
    _, firsts, labels, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((firsts, -sizes))).astype(np.int32)[labels]
