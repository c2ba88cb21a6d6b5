"""Sums over the members of clusters, and the silhouette that follows from them."""

import numpy as np

from daskembed.kernels.jit import reducing_kernel


@reducing_kernel
def moments(points: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """The zeroth, first and second powers of each column, summed by cluster: 3 x k x columns.

    Rows with a negative label, and rows of NaN, are left out.
    """
    out = np.zeros((3, k, points.shape[1]))
    for i in range(len(points)):
        if labels[i] >= 0 and not np.isnan(points[i, 0]):
            point, sums, squares = points[i], out[1, labels[i]], out[2, labels[i]]
            out[0, labels[i], 0] += 1
            for t in range(len(point)):
                value = np.float64(point[t])
                sums[t] += value
                squares[t] += value * value
    for cluster in range(k):
        for t in range(1, points.shape[1]):
            out[0, cluster, t] = out[0, cluster, 0]
    return out


@reducing_kernel
def summed_silhouettes(
    points: np.ndarray,
    labels: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    sizes: np.ndarray,
) -> float:
    """The sum of the points' silhouettes under the squared Euclidean distance.

    The mean of that distance to a cluster is the distance to its mean plus its variance.
    `means` has a column for each cluster, and an empty cluster has infinite variance.
    """
    total, k = 0.0, len(sizes)
    distances = np.empty(k)
    for i in range(len(points)):
        own = labels[i]
        if own < 0 or np.isnan(points[i, 0]) or sizes[own] < 2:
            continue
        for cluster in range(k):
            distances[cluster] = variances[cluster]
        for t in range(points.shape[1]):
            value = np.float64(points[i, t])
            for cluster in range(k):
                distances[cluster] += (value - means[t, cluster]) ** 2
        within, between = distances[own] * sizes[own] / (sizes[own] - 1), np.inf
        distances[own] = np.inf
        for cluster in range(k):
            between = min(between, distances[cluster])
        if max(within, between) > 1e-13:  # or else both are zero, but for rounding
            total += (between - within) / max(within, between)
    return total
