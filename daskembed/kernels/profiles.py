"""N-, P- and F-points of expression profiles."""

import numpy as np

from daskembed.kernels.jit import reducing_kernel


@reducing_kernel
def fill_points(profiles: np.ndarray, cumulative: bool, out: np.ndarray) -> None:
    """Write each row's N-point, or if `cumulative` its P-point.

    If `out` is twice as wide, P-points are completed to F-points. A row that has no such
    point, as it sums to nothing or is not finite, becomes NaN.
    """
    n = profiles.shape[1]
    for gene in range(len(profiles)):
        row, point = profiles[gene], out[gene]
        floor = total = 0.0
        for t in range(n):
            floor = min(floor, row[t])
        for t in range(n):
            total += row[t] - floor
        scale = 1 / total if 0 < total < np.inf else np.nan
        if not cumulative:
            for t in range(n):
                point[t] = (row[t] - floor) * scale
            continue
        before = 0.0
        for t in range(n):
            share = (row[t] - floor) * scale
            point[t] = before + share / 2
            before += share
        if len(point) > n:
            for t in range(n):
                point[2 * n - 1 - t] = 1 - point[t]


@reducing_kernel
def fill_unit_points(
    profiles: np.ndarray, cumulative: bool, mirrored: bool, out: np.ndarray
) -> None:
    """Write unit vectors whose dot products are the Pearson correlations of the rows' points.

    `mirrored` asks for those of F-points. Their second half is one minus the first, reversed,
    so their mean is one half and the P-point alone carries the whole correlation.
    """
    n = profiles.shape[1]
    points = np.empty((64, n))
    for first in range(0, len(profiles), len(points)):
        batch = profiles[first : first + len(points)]
        fill_points(batch, cumulative, points)
        for gene in range(len(batch)):
            point, unit = points[gene], out[first + gene]
            total = squares = 0.0
            for t in range(n):
                total += point[t]
            mean = 0.5 if mirrored else total / n
            for t in range(n):
                squares += (point[t] - mean) ** 2
            scale = 1 / np.sqrt(squares) if squares > 1e-26 else np.nan  # flat, but for rounding
            for t in range(n):
                unit[t] = (point[t] - mean) * scale
