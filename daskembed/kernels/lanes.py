"""Targets laid out in the bit lanes, and the sweep that fills a band of their edit tables.

A table has a row for each letter of the query and a column for each letter of the targets. A
cell's diagonal is its column less its row.
"""

from typing import NamedTuple

import numpy as np

from daskembed.kernels.bitplanes import COLUMNS, LANES, ROWS, WORDS, advance
from daskembed.kernels.jit import inlined, kernel

_PANEL = 96  # columns swept together, so that their planes stay in cache


class Lanes(NamedTuple):
    """Up to LANES targets, and the scratch planes to compare a query with them."""

    mismatches: np.ndarray  # for each letter and column, the lanes that hold another letter
    letter_starts: np.ndarray  # where each byte's planes start in `mismatches`
    occupied: np.ndarray  # for each column, the lanes that are that long
    lengths: np.ndarray
    across: np.ndarray
    down: np.ndarray
    digits: np.ndarray


@kernel
def new_planes(count: int) -> np.ndarray:
    """Unset planes, aligned to cache lines: a split load would halve the speed."""
    spare = np.empty((count + 1) * WORDS + 8, np.int64)
    return spare[-(spare.ctypes.data // 8) % 8 :]


@kernel
def fill_lanes(letters: np.ndarray, offsets: np.ndarray, longest_query: int) -> Lanes:
    """Past a target's end, its lane holds a letter that matches nothing."""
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

    mismatches, occupied = new_planes((n_letters + 1) * stride), new_planes(stride)
    mismatches.fill(-1)
    occupied.fill(0)
    for lane in range(len(lengths)):
        word, bit = lane // 64, 1 << lane % 64
        target = letters[offsets[lane] : offsets[lane + 1]]
        for column in range(len(target)):
            mismatches[(letter_starts[target[column]] + column) * WORDS + word] ^= bit
            occupied[column * WORDS + word] |= bit
    across, down = new_planes(2 * stride), new_planes(2 * longest_query)
    return Lanes(mismatches, letter_starts, occupied, lengths, across, down, new_planes(33))


@inlined
def sweep(lanes: Lanes, query: np.ndarray, width: int, low: int, high: int, use_down: bool) -> None:
    """Fill diagonals `low` to `high`, from the top row's deltas in `lanes.across` to the last's.

    With `use_down`, `lanes.down` likewise goes from the first column's deltas to the last's.
    Outside the band, rows and columns keep the deltas with which they left it, so a sum along
    either edge is still the cost of a real alignment.
    """
    height = len(query)
    width = min(width, height + high)
    for start in range(0, width, _PANEL):
        stop = min(width, start + _PANEL)
        for row in range(max(0, start - high) // ROWS * ROWS, min(height, stop - low), ROWS):
            rows = min(ROWS, height - row)
            first = max(start, row + low) & -COLUMNS
            last = (min(stop, row + rows + high) + COLUMNS - 1) & -COLUMNS
            resume = (use_down or start > 0) and row + low < start
            suspend = use_down or stop < width
            advance(
                (rows, lanes.mismatches, lanes.letter_starts, query, row, first, last,
                 lanes.across, lanes.down, resume, suspend)
            )  # fmt: skip


@inlined
def group_ends(wanted: np.ndarray) -> range:
    """Where each group of targets ends. Spare lanes go to the first, whose sweep is shortest."""
    n_targets = 0
    for count in wanted:
        n_targets = max(n_targets, count)
    return range((n_targets - 1) % LANES + 1, n_targets + 1, LANES)


@inlined
def longest_of(offsets: np.ndarray) -> int:
    longest = 0
    for i in range(len(offsets) - 1):
        longest = max(longest, offsets[i + 1] - offsets[i])
    return longest


@inlined
def length_range(lengths: np.ndarray, count: int) -> tuple[int, int]:
    shortest = longest = lengths[0]
    for lane in range(count):
        shortest, longest = min(shortest, lengths[lane]), max(longest, lengths[lane])
    return shortest, longest
