"""Best local alignment scores with affine gaps (Gotoh 1982), one target to each lane of a vector.

Letters are numbered as the rows of the substitution matrix. Scores are held in the matrix's own
integer type, counted up from its least value, so that saturating arithmetic gives the floor of
zero for nothing. A lane that reaches the ceiling stays `UNKNOWN`, for a wider type to score.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from daskembed.kernels.jit import HAS_AVX512, kernel
from daskembed.kernels.vectors import INDEX, Code, Memory, emitted

UNKNOWN = -1
VECTOR_BYTES = 64 if HAS_AVX512 else 32
_STRIP = 4  # columns of the table swept together; their scores just fit in 16 registers


def _emit_strip(
    code: Code,
    profile: Memory,
    first_vector: Any,
    query: Memory,
    height: Any,
    edge: Memory,
    best: Memory,
    gap_open: Any,
    gap_extend: Any,
) -> Any:
    """Fill `_STRIP` columns from top to bottom, and return a bit for each lane at the ceiling.

    `edge` holds two vectors a row: the scores left of the strip, and of gaps that enter it.
    """
    bits = profile.item.width
    lanes = 8 * VECTOR_BYTES // bits
    vector = ir.VectorType(profile.item, lanes)
    zero, ceiling = vector([-(1 << bits - 1)] * lanes), vector([(1 << bits - 1) - 1] * lanes)
    gap_open, gap_extend = (
        code.broadcast(code.trunc(cost, profile.item), lanes) for cost in (gap_open, gap_extend)
    )

    def apply(operation: str, a: Any, b: Any) -> Any:
        return code.llvm(f"{operation}.v{lanes}i{bits}", vector, a, b)

    strip, best = profile.at(0, vector).at(first_vector), best.at(0, vector)
    diagonals, gaps_down = code.variables([zero] * _STRIP), code.variables([zero] * _STRIP)
    (highest,) = code.variables([best[0]])
    with code.loop(0, height) as row:
        substitutions = strip.at(code.times(code.zext(query[row], INDEX), _STRIP))
        beside = edge.at(0, vector).at(code.times(row, 2))
        score, gap_across = beside[0], beside[1]
        for column, (diagonal, gap_down) in enumerate(zip(diagonals, gaps_down, strict=True)):
            matched = apply("sadd.sat", diagonal[0], substitutions[column])
            diagonal[0] = score
            highest[0] = apply("smax", highest[0], matched)
            score = apply("smax", apply("smax", matched, gap_down[0]), gap_across)
            opened = apply("ssub.sat", score, gap_open)
            gap_down[0] = apply("smax", apply("ssub.sat", gap_down[0], gap_extend), opened)
            gap_across = apply("smax", apply("ssub.sat", gap_across, gap_extend), opened)
        beside[0], beside[1] = score, gap_across
    best[0] = highest[0]
    saturated = code.bitcast(code.icmp_signed("==", highest[0], ceiling), ir.IntType(lanes))
    return code.zext(saturated, INDEX)


_fill_strip = emitted(_emit_strip, types.int64)


@kernel
def _profile(targets: np.ndarray, offsets: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    """For each strip, letter and column, that letter's score with each lane. Zero pads a lane."""
    lanes = VECTOR_BYTES // matrix.itemsize
    for place in range(len(out)):
        out[place] = 0
    for lane in range(len(offsets) - 1):
        for column in range(offsets[lane + 1] - offsets[lane]):
            first = (column // _STRIP * len(matrix) * _STRIP + column % _STRIP) * lanes + lane
            theirs = targets[offsets[lane] + column]
            for letter in range(len(matrix)):
                out[first + letter * _STRIP * lanes] = matrix[theirs, letter]


def _aligned(n_vectors: int, dtype: np.dtype) -> np.ndarray:
    """Room for vectors that no cache line splits."""
    spare = np.empty((n_vectors + 1) * VECTOR_BYTES, np.uint8)
    return spare[-spare.ctypes.data % VECTOR_BYTES :][: n_vectors * VECTOR_BYTES].view(dtype)


def fill_scores(
    queries: tuple[np.ndarray, np.ndarray],
    targets: tuple[np.ndarray, np.ndarray],
    matrix: np.ndarray,
    gaps: tuple[int, int],
    scores: np.ndarray,
) -> None:
    """Replace each `UNKNOWN` of `scores`. Both sides are letters and offsets.

    `gaps` are the costs of a gap's first letter and of each further one. Targets that are sorted
    by length waste the least work.
    """
    (letters, offsets), tallest = targets, int(np.diff(queries[1]).max(initial=0))
    for dtype in map(np.dtype, (np.int8, np.int16, np.int32)):
        lanes, narrow = VECTOR_BYTES // dtype.itemsize, matrix.astype(dtype)
        edge, best = _aligned(2 * tallest, dtype), _aligned(1, dtype)
        groups = np.unique(np.flatnonzero((scores == UNKNOWN).any(axis=0)) // lanes)
        for first in (groups * lanes).tolist():
            group = offsets[first : first + lanes + 1]
            n_strips = -(-int(np.diff(group).max()) // _STRIP)
            profile = _aligned(n_strips * _STRIP * len(matrix), dtype)
            _profile(letters, group, narrow, profile)
            _score_group(*queries, profile, len(matrix), *gaps, edge, best, scores, first)


@kernel
def _score_group(
    queries: np.ndarray,
    offsets: np.ndarray,
    profile: np.ndarray,
    n_letters: int,
    gap_open: int,
    gap_extend: int,
    edge: np.ndarray,
    best: np.ndarray,
    scores: np.ndarray,
    first: int,
) -> None:
    lanes, zero = len(best), np.iinfo(best.dtype).min
    count, half = min(lanes, scores.shape[1] - first), (1 << lanes // 2) - 1
    for q in range(len(scores)):
        wanted = np.int64(0)
        for lane in range(count):
            wanted |= np.int64(scores[q, first + lane] == UNKNOWN) << lane
        if not wanted:
            continue
        query = queries[offsets[q] : offsets[q + 1]]
        for place in range(2 * len(query) * lanes):
            edge[place] = zero
        for lane in range(lanes):
            best[lane] = zero
        saturated = np.int64(0)
        for start in range(0, len(profile) // lanes, _STRIP * n_letters):
            saturated = wanted & _fill_strip(
                (profile, start, query, len(query), edge, best, gap_open, gap_extend)
            )
            # A wider type takes half of the lanes at a time. If it must take both, stop here.
            if saturated & half and saturated & ~half:
                saturated = wanted
                break
        for lane in range(count):
            if (wanted & ~saturated) >> lane & 1:
                scores[q, first + lane] = np.int64(best[lane]) - zero
