"""The inner step of k-means, and the hash that makes its samples independent of input order."""

import numpy as np

from daskembed.kernels.jit import kernel, reducing_kernel
from daskembed.kernels.products import HEIGHT, WIDTH, first_largest, multiply_tile


@kernel
def assign(
    points: np.ndarray,
    weights: np.ndarray,
    directions: np.ndarray,
    biases: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Label each point by its highest `point . direction + bias`, and add it to that cluster.

    `directions` are in strips. The last column of `sums` totals the weights; empty `weights`
    are all 1. A point of NaN gets the label -1.
    """
    n, depth = points.shape
    width = len(biases)
    scores = np.empty((HEIGHT, width), np.float32)
    last_rows = np.zeros((HEIGHT, depth), np.float32)
    for first in range(0, n, HEIGHT):
        count = min(HEIGHT, n - first)
        if count < HEIGHT:  # a tile always reads HEIGHT rows
            for row in range(count):
                for t in range(depth):
                    last_rows[row, t] = points[first + row, t]
        for row in range(HEIGHT):
            for cluster in range(width):
                scores[row, cluster] = biases[cluster]
        for at in range(0, width, WIDTH):
            if count < HEIGHT:
                multiply_tile(
                    (scores, at, width, last_rows, 0, depth, 1, directions, at * depth, depth)
                )
            else:
                start = first * depth
                multiply_tile(
                    (scores, at, width, points, start, depth, 1, directions, at * depth, depth)
                )
        for row in range(count):
            i = first + row
            if np.isnan(points[i, 0]):
                labels[i] = -1
                continue
            best = first_largest((scores, row * width)) % WIDTH
            for at in range(WIDTH, width, WIDTH):
                rival = at + first_largest((scores, row * width + at)) % WIDTH
                best = rival if scores[row, rival] > scores[row, best] else best
            labels[i] = best
            weight = weights[i] if len(weights) else 1.0
            for t in range(depth):
                sums[best, t] += weight * points[i, t]
            sums[best, depth] += weight


@reducing_kernel
def own_squared_distances(
    points: np.ndarray, centres: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """From each point to the centre of its own cluster; 0 for the label -1."""
    out = np.zeros(len(points))
    for i in range(len(points)):
        if labels[i] >= 0:
            total = 0.0
            for t in range(points.shape[1]):
                total += (points[i, t] - centres[labels[i], t]) ** 2
            out[i] = total
    return out


@kernel
def row_hashes(bits: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
    """A well-mixed 63-bit hash of each row of 32-bit words."""
    out = np.empty(len(bits), np.int64)
    for i in range(len(bits)):
        total = 0
        for t in range(bits.shape[1]):
            total += bits[i, t] * multipliers[t]
        out[i] = ((total ^ total >> 31) * multipliers[0]) & (2**63 - 1)
    return out
