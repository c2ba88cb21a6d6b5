"""The inner step of k-means, and the hash that makes its samples independent of input order."""

import numpy as np

from daskembed.kernels.jit import inlined, kernel, reducing_kernel
from daskembed.kernels.products import HEIGHT, WIDTH, add_row, first_largest, multiply_tile

_BATCH = 256  # points that stay in cache between being labelled and being summed


@reducing_kernel
def assign(
    points: np.ndarray,
    weights: np.ndarray,
    origin: np.ndarray,
    directions: np.ndarray,
    biases: np.ndarray,
    drifts: np.ndarray,
    margins: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Label each point by its highest `point . direction + bias`, and add it to that cluster.

    `directions` lead from `origin` to the centres, and are in strips. The last column of `sums`
    totals the weights; empty `weights` are all 1. A point of NaN gets the label -1.

    `margins` bound how much nearer each point is to its own centre than to any other. A point
    keeps its label, unexamined, until its cluster's `drifts` have used that up (Hamerly 2010).
    """
    (n, depth), width = points.shape, len(biases)
    scores, starts = np.empty(HEIGHT * width, np.float32), np.empty(HEIGHT * width, np.float32)
    for place in range(len(starts)):
        starts[place] = biases[place % width]
    doubtful, weight = np.empty(_BATCH + HEIGHT, np.int64), np.ones(1)
    tops = np.empty(HEIGHT, np.float32)
    for first in range(0, n, _BATCH):
        last, count = min(first + _BATCH, n), 0
        for i in range(first, last):
            margins[i] -= drifts[labels[i]]
            doubtful[count] = i
            count += not margins[i] > 0
        for spare in range(HEIGHT):  # a tile always reads HEIGHT rows
            doubtful[count + spare] = first
        for done in range(0, count, HEIGHT):
            for place in range(len(scores)):
                scores[place] = starts[place]
            rows = doubtful[done:]
            for at in range(0, width, WIDTH):
                strip = at * depth
                multiply_tile((scores, at, width, points, rows, depth, 1, directions, strip, depth))
            for row in range(min(HEIGHT, count - done)):
                best = _highest(scores, row * width, width)
                labels[rows[row]] = -1 if np.isnan(points[rows[row], 0]) else best - row * width
                tops[row], scores[best] = scores[best], -np.inf
            for row in range(min(HEIGHT, count - done)):
                i, squares = rows[row], np.float32(0)
                for t in range(depth):
                    squares += (points[i, t] - origin[t]) ** 2
                rival = np.sqrt(max(squares - 2 * scores[_highest(scores, row * width, width)], 0))
                margins[i] = 0.9999 * rival - np.sqrt(max(squares - 2 * tops[row], 0))
        for i in range(first, last):
            cluster = labels[i]
            if cluster >= 0:
                if len(weights):
                    weight[0] = weights[i]
                add_row((sums, cluster * (depth + 1), points, i * depth, depth, weight))
                sums[cluster, depth] += weight[0]


@inlined
def _highest(scores: np.ndarray, start: int, count: int) -> int:
    best = start + (first_largest((scores, start)) & WIDTH - 1)
    for at in range(start + WIDTH, start + count, WIDTH):
        rival = at + (first_largest((scores, at)) & WIDTH - 1)
        best = rival if scores[rival] > scores[best] else best
    return best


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
