"""The matrix product inside the eigensolver: float32 entries, summed in float64."""

from typing import Any

import numpy as np
from llvmlite import ir

from daskembed.kernels.jit import HAS_AVX512, kernel
from daskembed.kernels.vectors import INDEX, Code, Memory, emitted

VECTORS = 4  # multiplied at a time
_ROWS, _STEP = (4, 8) if HAS_AVX512 else (2, 4)
_SINGLES, _DOUBLES = (ir.VectorType(kind, _STEP) for kind in (ir.FloatType(), ir.DoubleType()))


def _emit_dots(
    code: Code,
    matrix: Memory,
    row_starts: Memory,
    squared: Any,
    vectors: Memory,
    stride: Any,
    length: Any,
    sums: Memory,
) -> None:
    """The dot products of _ROWS rows with VECTORS vectors, each left as _STEP partial sums."""
    rows = [matrix.at(row_starts[r]) for r in range(_ROWS)]
    totals = code.variables([_DOUBLES(None)] * (_ROWS * VECTORS))
    with code.loop(0, length, _STEP) as j:
        terms = [vectors.at(code.times(stride, v)).at(j, _DOUBLES)[0] for v in range(VECTORS)]
        for r, row in enumerate(rows):
            entries = code.fpext(row.at(j, _SINGLES)[0], _DOUBLES)
            is_squared = code.icmp_signed("!=", squared, INDEX(0))
            entries = code.select(is_squared, code.fmul(entries, entries), entries)
            for total, term in zip(totals[r * VECTORS :], terms, strict=False):
                total[0] = code.llvm(f"fmuladd.v{_STEP}f64", _DOUBLES, entries, term, total[0])
    for place, total in enumerate(totals):
        sums.at(0, _DOUBLES)[place] = total[0]


_dots = emitted(_emit_dots)


@kernel
def multiply_rows(
    matrix: np.ndarray, squared: bool, vectors: np.ndarray, out: np.ndarray, first: int, last: int
) -> None:
    """`out[v, i] = matrix[i] . vectors[v]` for some rows, with the entries squared if asked."""
    n = out.shape[1]
    whole = n - n % _STEP
    row_starts, sums = np.empty(_ROWS, np.int64), np.empty((_ROWS, VECTORS, _STEP))
    for top in range(first, last, _ROWS):
        for r in range(_ROWS):
            row_starts[r] = min(top + r, last - 1) * matrix.shape[1]
        for group in range(0, len(vectors), VECTORS):
            _dots((matrix, row_starts, squared, vectors[group], vectors.shape[1], whole, sums))
            for i in range(top, min(top + _ROWS, last)):
                for v in range(group, group + VECTORS):
                    total = 0.0
                    for lane in range(_STEP):
                        total += sums[i - top, v - group, lane]
                    for j in range(whole, n):
                        entry = np.float64(matrix[i, j])
                        total += (entry * entry if squared else entry) * vectors[v, j]
                    out[v, i] = total
