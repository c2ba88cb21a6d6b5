"""The inner step of k-means, and the hash that makes its samples independent of input order."""

import numpy as np

from daskembed.kernels.jit import kernel, reducing_kernel
from daskembed.kernels.products import HEIGHT, WIDTH, add_row, first_largest, multiply_tile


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
    scores, starts = np.empty(HEIGHT * width, np.float32), np.empty(HEIGHT * width, np.float32)
    for place in range(len(starts)):
        starts[place] = biases[place % width]
    weight = np.ones(1)
    last_rows = np.zeros(HEIGHT * depth, np.float32)  # a tile always reads HEIGHT rows
    for place in range(n % HEIGHT * depth):
        last_rows[place] = points[n - n % HEIGHT + place // depth, place % depth]
    for first in range(0, n, HEIGHT):
        for place in range(len(scores)):
            scores[place] = starts[place]
        for at in range(0, width, WIDTH):
            start, strip = first * depth, at * depth
            if first + HEIGHT <= n:
                multiply_tile(
                    (scores, at, width, points, start, depth, 1, directions, strip, depth)
                )
            else:
                multiply_tile((scores, at, width, last_rows, 0, depth, 1, directions, strip, depth))
        for i in range(first, min(first + HEIGHT, n)):
            row = (i - first) * width
            best = first_largest((scores, row)) & WIDTH - 1
            for at in range(WIDTH, width, WIDTH):
                rival = at + (first_largest((scores, row + at)) & WIDTH - 1)
                best = rival if scores[row + rival] > scores[row + best] else best
            labels[i] = -1 if np.isnan(points[i, 0]) else best
        for i in range(first, min(first + HEIGHT, n)):
            cluster = labels[i]
            if cluster >= 0:
                if len(weights):
                    weight[0] = weights[i]
                add_row((sums, cluster * (depth + 1), points, i * depth, depth, weight))
                sums[cluster, depth] += weight[0]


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
