"""Exact unit-cost Levenshtein distances between many byte strings.

Sequences come as `letters` and `offsets`. Targets fill the lanes (see `bitplanes`), and any
order is right, but sorting both sides by length wastes the least work.

Only a band of diagonals is filled. Its result is the cost of a real alignment, and no alignment
that leaves the band can cost less than the indels that take it there and back. So a result
under that cost is exact, and any other says how wide the band must be.

A far longer query usually needs nothing but deletions. No alignment can cost less, so finding one
in a narrow ribbon settles the distance.
"""

from typing import NamedTuple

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
from daskembed.kernels.vectors import lowest_bit

_PANEL = 96  # columns swept together, so that their planes stay in cache
_RIBBON = 64
_CONTAINING = 4.5  # DNA this many times longer nearly always holds the shorter as a subsequence


class _Lanes(NamedTuple):
    """Up to LANES targets, and the scratch planes to compare a query with them."""

    mismatches: np.ndarray  # for each letter and column, the lanes that hold another letter
    letter_starts: np.ndarray  # where each byte's planes start in `mismatches`
    occupied: np.ndarray  # for each column, the lanes that are that long
    lengths: np.ndarray
    across: np.ndarray
    down: np.ndarray
    digits: np.ndarray


@kernel
def _planes(count: int, word: int) -> np.ndarray:
    """Planes aligned to cache lines: a split load would halve the speed."""
    spare = np.full((count + 1) * WORDS + 8, word, np.int64)
    return spare[-(spare.ctypes.data // 8) % 8 :]


@kernel
def _fill_lanes(letters: np.ndarray, offsets: np.ndarray, longest_query: int) -> _Lanes:
    lengths = np.empty(len(offsets) - 1, np.int32)
    width = 0
    for lane in range(len(lengths)):
        lengths[lane] = offsets[lane + 1] - offsets[lane]
        width = max(width, lengths[lane])
    stride = (width + 4) | 1  # odd, so that letters do not compete for the same cache sets

    letter_starts = np.full(256, 0, np.int64)  # letters that no target has share planes at 0
    n_letters = 0
    for letter in letters[offsets[0] : offsets[-1]]:
        if not letter_starts[letter]:
            n_letters += 1
            letter_starts[letter] = n_letters * stride

    mismatches, occupied = _planes((n_letters + 1) * stride, -1), _planes(stride, 0)
    for lane in range(len(lengths)):
        word, bit = lane // 64, 1 << lane % 64
        target = letters[offsets[lane] : offsets[lane + 1]]
        for column in range(len(target)):
            mismatches[(letter_starts[target[column]] + column) * WORDS + word] ^= bit
            occupied[column * WORDS + word] |= bit
    across, down = _planes(2 * stride, 0), _planes(2 * longest_query * (width > _PANEL), 0)
    return _Lanes(mismatches, letter_starts, occupied, lengths, across, down, _planes(33, 0))


@inlined
def _align(lanes: _Lanes, query: np.ndarray, width: int, low: int, high: int) -> tuple[int, int]:
    """Align a query within diagonals `low` to `high`, leaving totals in `lanes.digits`.

    Returns the number of digits, and what to add to a total to make it a distance. Columns
    left of the band keep their last deltas, so the sum still follows one path through the table.
    """
    height, padded = len(query), (width + 3) & -4
    reset((lanes.across, padded))
    width = min(width, height + high)
    for start in range(0, width, _PANEL):
        stop = min(width, start + _PANEL)
        for row in range(max(0, start - high) // ROWS * ROWS, min(height, stop - low), ROWS):
            rows = min(ROWS, height - row)
            first, last = (
                max(start, row + low) & -COLUMNS,
                min(stop, row + rows + high) + 3 & -COLUMNS,
            )
            resume, suspend = start > 0 and row + low < start, stop < width
            advance(
                (rows, lanes.mismatches, lanes.letter_starts, query, row, first, last,
                 lanes.across, lanes.down, resume, suspend)
            )  # fmt: skip
    return _add_up(lanes, height, padded)


@inlined
def _align_straight(lanes: _Lanes, query: np.ndarray, width: int) -> tuple[int, int]:
    """Like `_align`, but within a narrow ribbon that runs from corner to corner."""
    height, padded = len(query), (width + 3) & -4
    reset((lanes.across, padded))
    for row in range(0, height, ROWS):
        first = max(0, row * width // height - _RIBBON // 2) & -COLUMNS
        rows, last = min(ROWS, height - row), min(padded, first + _RIBBON)
        advance(
            (rows, lanes.mismatches, lanes.letter_starts, query, row, first, last,
             lanes.across, lanes.down, False, False)
        )  # fmt: skip
    return _add_up(lanes, height, padded)


@inlined
def _add_up(lanes: _Lanes, height: int, padded: int) -> tuple[int, int]:
    n_digits = 3
    while 2 * padded >> n_digits:
        n_digits += 1
    total((lanes.across, lanes.occupied, padded, lanes.digits, n_digits))
    return n_digits, height - padded


@inlined
def _write_row(
    lanes: _Lanes,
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


@inlined
def _longest(offsets: np.ndarray) -> int:
    longest = 0
    for i in range(len(offsets) - 1):
        longest = max(longest, offsets[i + 1] - offsets[i])
    return longest


@inlined
def _length_range(lengths: np.ndarray, count: int) -> tuple[int, int]:
    shortest = longest = lengths[0]
    for lane in range(count):
        shortest, longest = min(shortest, lengths[lane]), max(longest, lengths[lane])
    return shortest, longest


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
    totals, longest_query = np.empty(LANES, np.int32), _longest(query_offsets)
    for first in range(0, len(target_offsets) - 1, LANES):
        lanes = _fill_lanes(targets, target_offsets[first : first + LANES + 1], longest_query)
        lengths = lanes.lengths
        known_count = shortest = longest = 0
        slack = -1.0  # how far alignments stray from the straight path: learnt from the last query
        containing = _CONTAINING
        for q in range(len(wanted)):
            count = min(wanted[q] - first, len(lengths))
            if count <= 0:
                continue
            if count != known_count:
                known_count, (shortest, longest) = count, _length_range(lengths, count)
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
    passed, longest_query = _planes(1, 0), _longest(query_offsets)
    for first in range(0, len(target_offsets) - 1, LANES):
        lanes = _fill_lanes(targets, target_offsets[first : first + LANES + 1], longest_query)
        lengths, digits = lanes.lengths, lanes.digits
        shortest, longest = _length_range(lengths, len(lengths))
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
