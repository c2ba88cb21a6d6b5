"""Exact unit-cost Levenshtein distances between many byte strings.

Sequences come as `letters` and `offsets`. Targets fill the lanes (see `bitplanes`), and any
order is right, but sorting both sides by length wastes the least work.

Only a band of diagonals is filled. Its result is the cost of a real alignment, and no alignment
that leaves the band can cost less than the indels that take it there and back. So a result
under that cost is exact, and any other says how wide the band must be.

A far longer query usually needs nothing but deletions. No alignment can cost less, so finding one
in a narrow ribbon settles the distance.
"""

import numpy as np

from daskembed.kernels.bitplanes import (
    COLUMNS,
    LANES,
    ROWS,
    WORDS,
    advance,
    at_most,
    reset,
    spread,
    total,
)
from daskembed.kernels.heaps import distance_of, make_key, offer
from daskembed.kernels.jit import inlined, kernel
from daskembed.kernels.lanes import (
    Lanes,
    fill_lanes,
    group_ends,
    length_range,
    longest_of,
    new_planes,
    sweep,
)
from daskembed.kernels.vectors import lowest_bit

_RIBBON = 64
_CONTAINING = 4.5  # DNA this many times longer nearly always holds the shorter as a subsequence


@inlined
def _align(lanes: Lanes, query: np.ndarray, width: int, low: int, high: int) -> tuple[int, int]:
    """Align a query within diagonals `low` to `high`, leaving totals in `lanes.digits`.

    Returns the number of digits, and what to add to a total to make it a distance.
    """
    height, padded = len(query), (width + 3) & -4
    reset((lanes.across, 0, padded, 1))
    sweep(lanes, query, width, low, high, False)
    return _add_up(lanes, height, padded)


@inlined
def _align_straight(lanes: Lanes, query: np.ndarray, width: int) -> tuple[int, int]:
    """Like `_align`, but within a narrow ribbon that runs from corner to corner."""
    height, padded = len(query), (width + 3) & -4
    reset((lanes.across, 0, padded, 1))
    for row in range(0, height, ROWS):
        first = max(0, row * width // height - _RIBBON // 2) & -COLUMNS
        rows, last = min(ROWS, height - row), min(padded, first + _RIBBON)
        advance(
            (rows, lanes.mismatches, lanes.letter_starts, query, row, first, last,
             lanes.across, lanes.down, False, False)
        )  # fmt: skip
    return _add_up(lanes, height, padded)


@inlined
def _add_up(lanes: Lanes, height: int, padded: int) -> tuple[int, int]:
    n_digits = 3
    while 2 * padded >> n_digits:
        n_digits += 1
    total((lanes.across, lanes.occupied, padded, lanes.digits, n_digits))
    return n_digits, height - padded


@inlined
def _write_row(
    lanes: Lanes,
    aligned: tuple[int, int],
    height: int,
    normalized: bool,
    totals: np.ndarray,
    row: np.ndarray,
) -> tuple[int, int]:
    """Write the costs of an alignment with each lane.

    Returns twice the most insertions, and twice the most deletions, that those costs allow.
    """
    (n_digits, base), lengths = aligned, lanes.lengths
    spread((lanes.digits, n_digits, totals))
    inserted = deleted = np.int32(-(2**30))
    for lane in range(len(row)):
        inserted = max(inserted, np.int32(totals[lane] + lengths[lane]))
        deleted = max(deleted, np.int32(totals[lane] - lengths[lane]))
        longer = max(lengths[lane], np.int32(max(height, 1))) if normalized else np.int32(1)
        row[lane] = np.float32(np.int32(totals[lane] + base)) / np.float32(longer)
    return int(inserted) + base - height, int(deleted) + base + height


@kernel
def fill_distances(
    queries: np.ndarray,
    query_offsets: np.ndarray,
    targets: np.ndarray,
    target_offsets: np.ndarray,
    wanted: np.ndarray,
    normalized: bool,
    out: np.ndarray,
) -> None:
    """Write the distances from each query `q` to the first `wanted[q]` targets."""
    totals, longest_query = np.empty(LANES, np.int32), longest_of(query_offsets)
    for end in group_ends(wanted):
        first = max(end - LANES, 0)
        lanes = fill_lanes(targets, target_offsets[first : end + 1], longest_query)
        lengths = lanes.lengths
        known_count = shortest = longest = 0
        slack = -1.0  # how far alignments stray from the straight path: learnt from the last query
        containing = _CONTAINING
        for q in range(len(wanted)):
            count = min(wanted[q] - first, len(lengths))
            if count <= 0:
                continue
            if count != known_count:
                known_count, (shortest, longest) = count, length_range(lengths, count)
            query = queries[query_offsets[q] : query_offsets[q + 1]]
            height = len(query)
            row = out[q, first : first + count]
            if longest > 2 * _RIBBON and height > containing * longest:
                aligned = _align_straight(lanes, query, longest)
                if _write_row(lanes, aligned, height, normalized, totals, row)[0] == 0:
                    continue
                containing = 1.05 * height / longest

            low, high = min(0, shortest - height), max(0, longest - height)
            trial = int(slack) if slack >= 0 else min(height, longest) // 3
            while True:
                aligned = _align(lanes, query, longest, low - trial, high + trial)
                inserted, deleted = _write_row(lanes, aligned, height, normalized, totals, row)
                needed = max(inserted // 2 - high, deleted // 2 + low, 0)
                if needed <= trial:
                    break
                trial = needed
            # A miss costs a second sweep, so the guess rises at once and falls slowly.
            generous = 1.02 * needed + 3
            slack = max(generous, slack - 0.03 * (slack - generous))


@kernel
def select_near(
    queries: np.ndarray,
    query_offsets: np.ndarray,
    targets: np.ndarray,
    target_offsets: np.ndarray,
    first_index: int,
    normalized: bool,
    radius: np.float32,
    heaps: np.ndarray,
) -> np.ndarray:
    """Offer the targets to each query's heap, or, if the heaps have no room at all, return the
    (query, key) pairs within `radius`.

    The bound sets the band and skips targets by length. Lanes are compared with it while still
    bit-sliced, so only the few that pass are ever turned into numbers.
    """
    found, n_found = np.empty((LANES, 2), np.int64), 0
    passed, longest_query = new_planes(1), longest_of(query_offsets)
    for first in range(0, len(target_offsets) - 1, LANES):
        lanes = fill_lanes(targets, target_offsets[first : first + LANES + 1], longest_query)
        lengths, digits = lanes.lengths, lanes.digits
        shortest, longest = length_range(lengths, len(lengths))
        for q in range(len(query_offsets) - 1):
            height = query_offsets[q + 1] - query_offsets[q]
            limit = distance_of(heaps[q, 0]) if heaps.shape[1] else radius
            most = max(height, longest)
            edits = int(min(most, limit * (most * (1 + 1e-6) if normalized else 1.0)))
            if shortest - height > edits or height - longest > edits:
                continue
            low = -((edits - max(shortest - height, -edits)) // 2)
            high = (edits + min(longest - height, edits)) // 2
            query = queries[query_offsets[q] : query_offsets[q + 1]]
            n_digits, base = _align(lanes, query, longest, low, high)
            if edits < base:
                continue
            at_most((digits, n_digits, min(edits - base, (1 << n_digits) - 1), passed))
            if n_found + LANES > len(found):
                found = np.concatenate((found, found))
            for word in range(WORDS):
                flags = passed[word]
                while flags:
                    bit = lowest_bit((flags,))
                    flags &= flags - 1
                    lane = 64 * word + bit
                    if lane >= len(lengths):
                        break
                    cost = base
                    for place in range(n_digits):
                        cost += (digits[place * WORDS + word] >> bit & 1) << place
                    longer = max(lengths[lane], height, 1) if normalized else 1
                    distance = np.float32(cost) / np.float32(longer)
                    key = make_key(distance, first_index + first + lane)
                    if heaps.shape[1]:
                        offer(heaps, q, key)
                    elif distance <= radius:
                        found[n_found, 0], found[n_found, 1] = q, key
                        n_found += 1
    return found[:n_found]
