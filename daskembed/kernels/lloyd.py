"""The inner step of k-means, and the hash that makes its samples independent of input order."""

import numpy as np

from daskembed.kernels.jit import inlined, kernel, reducing_kernel
from daskembed.kernels.products import (
    HEIGHT,
    WIDTH,
    add_row,
    first_largest,
    multiply_tile,
    prefetch,
    squared_distance,
)

_AHEAD = 32  # points fetched before they are needed
_ZERO, _SAFETY = np.float32(0), np.float32(0.9999)  # margins err on the side of looking


@kernel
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
    """Label each point by its highest `point . direction + bias`, and keep `sums` in step.

    `directions` lead from `origin` to the centres, and are in strips. The last column of `sums`
    totals the weights; empty `weights` are all 1. A point of NaN keeps the label -1.

    `margins` bound how much nearer each point is to its own centre than to any other. A point
    keeps its label, unexamined, until its cluster's `drifts` have used that up (Hamerly 2010).
    """
    (n, depth), width = points.shape, len(biases)
    scores, starts = np.empty(HEIGHT * width, np.float32), np.empty(HEIGHT * width, np.float32)
    for place in range(len(starts)):
        starts[place] = biases[place % width]
    rows, tops, weight = np.empty(HEIGHT, np.int64), np.empty(HEIGHT, np.float32), np.ones(1)
    doubtful, count = np.zeros(n + _AHEAD + HEIGHT, np.int32), 0  # a tile always reads HEIGHT rows
    for i in range(n):
        margins[i] -= drifts[labels[i]]
        doubtful[count] = i
        count += not margins[i] > 0
    for done in range(0, count, HEIGHT):
        for place in range(len(scores)):
            scores[place] = starts[place]
        for row in range(HEIGHT):
            rows[row] = doubtful[done + row]
            prefetch((points, doubtful[done + row + _AHEAD] * depth, depth + 15))
        for at in range(0, width, WIDTH):
            multiply_tile(
                (scores, at, width, points, rows, depth, 1, directions, at * depth, depth)
            )
        for row in range(min(HEIGHT, count - done)):
            i, best = rows[row], _highest(scores, row * width, width)
            tops[row], scores[best] = scores[best], -np.inf
            if best - row * width != labels[i] and not np.isnan(points[i, 0]):
                for cluster, sign in (np.int64(labels[i]), -1.0), (best - row * width, 1.0):
                    if cluster >= 0:
                        weight[0] = sign * weights[i] if len(weights) else sign
                        add_row((sums, cluster * (depth + 1), points, i * depth, depth, weight))
                        sums[cluster, depth] += weight[0]
                labels[i] = best - row * width
        for row in range(min(HEIGHT, count - done)):
            i, rival = rows[row], scores[_highest(scores, row * width, width)]
            squares = squared_distance((points, i * depth, origin, depth))
            own, other = squares - tops[row] - tops[row], squares - rival - rival
            margins[i] = _SAFETY * np.sqrt(max(other, _ZERO)) - np.sqrt(max(own, _ZERO))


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
