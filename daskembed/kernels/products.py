"""One register-blocked tile of a float32 matrix product, ordinary or min-plus, as vector code."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from daskembed.kernels.jit import HAS_AVX512
from daskembed.kernels.vectors import INDEX, Code, Memory, emitted

HEIGHT, WIDTH = 8, 32
_ROWS_IN_REGISTERS = 8 if HAS_AVX512 else 2
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


def aligned(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """An empty array that starts on a cache line."""
    size = int(np.prod(shape))
    spare = np.empty(size + 16, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:size].reshape(shape)


def padded(size: int, multiple: int = WIDTH) -> int:
    return -(-size // multiple) * multiple


def strips(matrix: np.ndarray, fill: float) -> np.ndarray:
    """A right-hand operand as the tiles read it: (strip of WIDTH columns, row, column)."""
    depth, width = matrix.shape
    out = aligned((padded(width) // WIDTH, depth, WIDTH))
    out[-1:] = fill
    for strip, first in zip(out, range(0, width, WIDTH), strict=True):
        strip[:, : width - first] = matrix[:, first : first + WIDTH]
    return out


def _multiply_add(code: Code, total: Any, a: Any, b: Any) -> Any:
    return code.llvm(f"fmuladd.v{WIDTH}f32", _FLOATS, a, b, total)


def _min_plus(code: Code, best: Any, a: Any, b: Any) -> Any:
    """Non-negative floats order like integers, whose minimum is one cheap instruction."""
    operands = (code.bitcast(value, _INTEGERS) for value in (best, code.fadd(a, b)))
    return code.bitcast(code.llvm(f"smin.v{WIDTH}i32", _INTEGERS, *operands), _FLOATS)


def _emit_tile(
    combine: Callable[..., Any],
    code: Code,
    out: Memory,
    out_start: Any,
    out_stride: Any,
    left: Memory,
    left_start: Any,
    left_stride: Any,
    left_step: Any,
    right: Memory,
    right_start: Any,
    depth: Any,
) -> None:
    """Fold `depth` terms into HEIGHT x WIDTH entries of `out`. Starts and strides count items.

    Term k of row r pairs `left[left_start + r * left_stride + k * left_step]` with row k of the
    strip at `right_start`. If `left_start` is an array, it lists the rows to take.
    """
    strip = right.at(right_start, _FLOATS)

    def row_start(row: int) -> Any:
        if isinstance(left_start, Memory):
            return code.mul(left_start[row], left_stride)
        return code.add(left_start, code.times(left_stride, row))

    for first in range(0, HEIGHT, _ROWS_IN_REGISTERS):
        rows = range(first, first + _ROWS_IN_REGISTERS)
        results = [out.at(out_start).at(code.times(out_stride, r), _FLOATS) for r in rows]
        factors = [left.at(row_start(r)) for r in rows]
        totals = code.variables([result[0] for result in results])
        with code.loop(0, depth) as k:
            terms, at = strip[k], code.mul(k, left_step)
            for total, factor in zip(totals, factors, strict=True):
                total[0] = combine(code, total[0], code.broadcast(factor[at], WIDTH), terms)
        for result, total in zip(results, totals, strict=True):
            result[0] = total[0]


def _folded(code: Code, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine halves until one value is left. LLVM's own reductions go one value at a time."""
    while count := vector.type.count // 2:
        order = ir.VectorType(ir.IntType(32), count)
        halves = (order(list(range(first, first + count))) for first in (0, count))
        vector = combine(*(code.shuffle_vector(vector, vector, half) for half in halves))
    return vector


def _emit_first_largest(code: Code, values: Memory, start: Any) -> Any:
    """The place of the largest among WIDTH values, or WIDTH if all are NaN."""
    vector = values.at(start, _FLOATS)[0]
    largest = _folded(code, vector, lambda a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
    equal = code.fcmp_ordered("==", vector, code.shuffle_vector(largest, largest, _INTEGERS(None)))
    flags = code.bitcast(equal, ir.IntType(WIDTH))
    return code.zext(code.cttz(flags, ir.IntType(1)(0)), INDEX)


def _emit_add_row(
    code: Code, sums: Memory, to: Any, points: Memory, start: Any, count: Any, weight: Memory
) -> None:
    """Add `count` weighted float32 values to float64 sums. LLVM would not vectorize so few."""
    done = INDEX(0)
    for size in 8, 4, 1:
        singles, doubles = (ir.VectorType(kind, size) for kind in (ir.FloatType(), ir.DoubleType()))
        factor, whole = code.broadcast(weight[0], size), code.and_(count, INDEX(-size))
        with code.loop(done, whole, size) as t:
            total, values = sums.at(to).at(t, doubles), points.at(start).at(t, singles)[0]
            total[0] = code.fadd(total[0], code.fmul(factor, code.fpext(values, doubles)))
        done = whole


def _emit_squared_distance(
    code: Code, points: Memory, start: Any, other: Memory, count: Any
) -> Any:
    done, result = INDEX(0), ir.FloatType()(0)
    for size in 16, 4, 1:
        singles, whole = ir.VectorType(ir.FloatType(), size), code.and_(count, INDEX(-size))
        (total,) = code.variables([singles(None)])
        with code.loop(done, whole, size) as t:
            gaps = code.fsub(points.at(start).at(t, singles)[0], other.at(t, singles)[0])
            total[0] = code.fadd(total[0], code.fmul(gaps, gaps))
        done, result = (
            whole,
            code.fadd(result, code.extract_element(_folded(code, total[0], code.fadd), INDEX(0))),
        )
    return result


def _emit_prefetch(code: Code, values: Memory, start: Any, count: Any) -> None:
    options = [ir.IntType(32)(option) for option in (0, 3, 1)]  # to read, to keep, data
    with code.loop(start, code.add(start, count), 16) as place:
        address = code.bitcast(values.address(place), ir.IntType(8).as_pointer())
        code.llvm("prefetch.p0", ir.VoidType(), address, *options)


squared_distance = emitted(_emit_squared_distance, types.float32)
prefetch = emitted(_emit_prefetch)
add_row = emitted(_emit_add_row)
multiply_tile = emitted(partial(_emit_tile, _multiply_add))
min_plus_tile = emitted(partial(_emit_tile, _min_plus))
first_largest = emitted(_emit_first_largest, types.int64)
