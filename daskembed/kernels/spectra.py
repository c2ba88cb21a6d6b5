"""The matrix product inside the eigensolver."""

import numpy as np

from daskembed.kernels.jit import reducing_kernel


@reducing_kernel
def multiply_rows(
    matrix: np.ndarray, squared: bool, vectors: np.ndarray, out: np.ndarray, first: int, last: int
) -> None:
    """`out[v, i] = matrix[i] . vectors[v]` for some rows, with the entries squared if asked.

    The float32 matrix is read once and summed in float64. `vectors` come in fours.
    """
    n = vectors.shape[1]
    upper, lower = np.empty(n), np.empty(n)
    for i in range(first, last, 2):
        below = min(i + 1, last - 1)
        for j in range(n):
            a, b = np.float64(matrix[i, j]), np.float64(matrix[below, j])
            upper[j], lower[j] = (a * a, b * b) if squared else (a, b)
        for v in range(0, len(vectors), 4):
            w, x, y, z = vectors[v], vectors[v + 1], vectors[v + 2], vectors[v + 3]
            uw = ux = uy = uz = lw = lx = ly = lz = 0.0
            for j in range(n):
                a, b = upper[j], lower[j]
                uw, ux, uy, uz = uw + a * w[j], ux + a * x[j], uy + a * y[j], uz + a * z[j]
                lw, lx, ly, lz = lw + b * w[j], lx + b * x[j], ly + b * y[j], lz + b * z[j]
            for step, pair in enumerate(((uw, lw), (ux, lx), (uy, ly), (uz, lz))):
                out[v + step, i], out[v + step, below] = pair
