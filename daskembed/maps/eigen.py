"""The leading eigenvectors of a large, dense, symmetric matrix."""

import logging
from collections.abc import Callable

import numpy as np

from daskembed.kernels.products import aligned, padded
from daskembed.kernels.spectra import VECTORS, multiply_rows
from daskembed.parallel.execution import in_threads, serial_blas, spans

log = logging.getLogger(__name__)

_TOLERANCE = 1e-7  # of a residual, relative to the largest eigenvalue
_LARGEST_BASIS, _MOST_PASSES = 240, 300


def row_spans(n: int) -> list[slice]:
    """Rows of an n x n matrix, in tasks of about two million entries."""
    return spans(n, max(32, 2_000_000 // n))


def product(matrix: np.ndarray, vectors: np.ndarray, squared: bool = False) -> np.ndarray:
    """Each of `vectors` times the symmetric matrix, or the matrix of its squared entries."""
    count, n = vectors.shape
    operand = aligned((padded(count, VECTORS), padded(n, 8)), np.float64)
    operand[:count, :n], operand[count:] = vectors, 0
    out = np.empty((len(operand), n))
    in_threads(
        lambda s: multiply_rows(matrix, squared, operand, out, s.start, s.stop), row_spans(n)
    )
    return out[:count]


def largest_eigenpairs(
    apply: Callable[[np.ndarray], np.ndarray], n: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The algebraically largest eigenvalues, and their vectors as columns, by block Lanczos.

    `apply` multiplies rows of vectors by the matrix. A block costs one pass over memory, like a
    single vector, and it also finds repeated eigenvalues, as a ring of sequences has.
    """
    width = padded(count + 4, VECTORS)
    with serial_blas():
        if n <= _LARGEST_BASIS + 2 * width:
            values, vectors = np.linalg.eigh(apply(np.eye(n)))
            return values[::-1][:count], vectors[:, ::-1][:, :count]
        most = max(_LARGEST_BASIS, 4 * width)
        (basis, images), used = np.empty((2, most + width, n)), 0
        projected = np.zeros((most + width, most + width))  # only its lower triangle is read
        block = np.random.default_rng(0).standard_normal((width, n))
        for _ in range(_MOST_PASSES):
            for _ in range(2):  # once is not enough when the block nearly lies in the basis
                block = np.linalg.qr((block - (block @ basis[:used].T) @ basis[:used]).T)[0].T
            new, used = slice(used, used + width), used + width
            basis[new], images[new] = block, apply(block)
            projected[new, :used] = images[new] @ basis[:used].T
            values, mixes = np.linalg.eigh(projected[:used, :used])
            values, mixes = values[::-1], mixes[:, ::-1].T.copy()
            vectors = mixes[:width] @ basis[:used]
            block = mixes[:width] @ images[:used] - values[:width, None] * vectors
            residual = np.linalg.norm(block[:count], axis=1).max() / (abs(values).max() or 1)
            if residual <= _TOLERANCE:
                break
            if used >= most:
                kept = 2 * width
                for rows in basis, images:
                    rows[:kept] = mixes[:kept] @ rows[:used]
                projected[:kept, :kept], used = np.diag(values[:kept]), kept
    if residual > 1e-4:
        log.warning("The map's axes are uncertain: the eigensolver's residual is %.0e.", residual)
    return values[:count], vectors[:count].T


def axis_signs(points: np.ndarray, weights: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Signs that point each axis towards its longer tail, or else to the first item off centre."""
    signs = np.ones(points.shape[1])
    for number, axis in enumerate(points.T):
        cubes = axis * axis * axis
        skew = weights @ cubes
        if abs(skew) <= 1e-4 * (weights @ abs(cubes)):
            ordered = axis[np.argsort(ranks)]
            skew = ordered[np.argmax(abs(ordered) > abs(axis).max() / 100)]
        signs[number] = -1 if skew < 0 else 1
    return signs


def oriented(points: np.ndarray, weights: np.ndarray, ranks: np.ndarray, dims: int) -> np.ndarray:
    """Give each axis the sign that its content decides, and fill missing axes with zeros."""
    points = points * axis_signs(points, weights, ranks)
    return np.pad(points, ((0, 0), (0, dims - points.shape[1])))
