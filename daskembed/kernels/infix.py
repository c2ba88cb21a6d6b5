"""Exact infix distances between many byte strings, on the cell of the end-to-end kernel.

Free ends change only the borders of the table. Along the longer sequence, the first edge is all
zeros, and the result is the lowest cell of the last. A lane's padding matches nothing: it cannot
help a longer target, and costs a shorter one exactly an edit a letter, so no lane needs a mask.

An alignment of `k` edits stays within `k` diagonals of those on which the shorter sequence fits
inside the longer. So a result of at most `k` from that band is exact.
"""

import numpy as np

from daskembed.kernels.bitplanes import COLUMNS, LANES, deepest, reset, spread
from daskembed.kernels.jit import inlined, kernel
from daskembed.kernels.lanes import Lanes, fill_lanes, group_ends, length_range, longest_of, sweep


@inlined
def _scores(
    lanes: Lanes,
    query: np.ndarray,
    query_inside: bool,
    lengths: tuple[int, int],
    edits: int,
    out: np.ndarray,
) -> None:
    """The inner sequence's length less its edits, for lanes with lengths in the given range."""
    height, (shortest, longest) = len(query), lengths
    width = longest if query_inside else min(longest, height)
    padded = (width + COLUMNS - 1) & -COLUMNS
    reset((lanes.across, 0, padded, 1))
    if query_inside:
        low, high = -edits, longest - height + edits
        reset((lanes.across, 0, min(padded, high), 0))
    else:
        low, high = shortest - height - edits, edits
        reset((lanes.down, 0, height, 0))
    sweep(lanes, query, width, low, high, not query_inside)

    n_digits = 1
    while min(height, padded) >> n_digits:
        n_digits += 1
    edge, count = (lanes.across, padded) if query_inside else (lanes.down, height)
    deepest((edge, count, not query_inside, lanes.digits, n_digits))
    spread((lanes.digits, n_digits, out))


@inlined
def _write_row(
    lanes: Lanes,
    query: np.ndarray,
    lengths: tuple[int, int],
    edits: int,
    scores: np.ndarray,
    row: np.ndarray,
) -> int:
    """Write the distances found in the band for that many `edits`. Returns the most edits found."""
    height, (shortest, longest) = len(query), lengths
    for side in range(0 if longest >= height else 1, 2 if shortest <= height else 1):
        _scores(lanes, query, side == 0, lengths, edits, scores[side])
    most = 0
    for lane in range(len(row)):
        length = lanes.lengths[lane]
        query_inside = scores[0, lane] if length >= height else 0
        target_inside = scores[1, lane] if length <= height else 0
        shorter = min(length, height)
        found = shorter - max(query_inside, target_inside)
        most = max(most, found)
        row[lane] = np.float32(found) / np.float32(shorter) if shorter else length != height
    return most


@kernel
def fill_infix(
    queries: np.ndarray,
    query_offsets: np.ndarray,
    targets: np.ndarray,
    target_offsets: np.ndarray,
    wanted: np.ndarray,
    limits: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the distances from each query `q` to the first `wanted[q]` targets.

    A distance over `limits[q]` may be written too large.
    """
    scores, longest_query = np.empty((2, LANES), np.int32), longest_of(query_offsets)
    for end in group_ends(wanted):
        first = max(end - LANES, 0)
        lanes = fill_lanes(targets, target_offsets[first : end + 1], longest_query)
        known_count = shortest = longest = 0
        share = 0.3  # the most edits to expect for each letter: learnt from the last query
        for q in range(len(wanted)):
            count = min(wanted[q] - first, len(lanes.lengths))
            if count <= 0:
                continue
            if count != known_count:
                known_count, (shortest, longest) = count, length_range(lanes.lengths, count)
            query = queries[query_offsets[q] : query_offsets[q + 1]]
            row = out[q, first : first + count]
            shorter = max(min(len(query), longest), 1)
            enough = int(min(limits[q] * (1 + 1e-6), 1.0) * shorter)
            edits = min(int(share * shorter), enough)
            while True:
                most = _write_row(lanes, query, (shortest, longest), edits, scores, row)
                if min(most, enough) <= edits:
                    break
                edits = min(most, enough)
            # A miss costs a second sweep, so the guess rises at once and falls slowly.
            generous = (1.02 * most + 3) / shorter
            share = max(generous, share - 0.03 * (share - generous))
