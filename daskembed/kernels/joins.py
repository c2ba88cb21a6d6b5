"""A hash join between sequences of two lengths, for pairs within one or two edits.

Sequences of one length are the rows of a matrix of bytes.
"""

from typing import NamedTuple

import numpy as np

from daskembed.kernels.jit import inlined, kernel

_GOLDEN = np.uint32(0x9E3779B1)
_FILTER_BITS = 4  # the filter has 2**4 bits for each bucket


class HashTable(NamedTuple):
    """Rows chained by key, in descending order. Most absent keys stop at the small filter."""

    keys: np.ndarray
    heads: np.ndarray
    links: np.ndarray
    filter: np.ndarray
    shift: int  # from a key to its bit of the filter


@kernel
def block_hashes(sequences: np.ndarray, cuts: np.ndarray, shift: int) -> np.ndarray:
    """Row k holds each sequence's summed hashes of its first k blocks, read `shift` letters on."""
    sums = np.zeros((len(cuts), len(sequences)), np.uint32)
    for row in range(len(sequences)):
        total = np.uint32(0)
        for block in range(1, len(cuts)):
            state = np.uint32(block * _GOLDEN)
            start, stop = cuts[block - 1] + shift, cuts[block] + shift
            for place in range(max(start, 0), min(stop, sequences.shape[1])):
                state = np.uint32((state ^ sequences[row, place]) * _GOLDEN)
                state = np.uint32(state ^ state >> 15)
            total = np.uint32(total + state * _GOLDEN)
            sums[block, row] = total
    return sums


@kernel
def hash_table(keys: np.ndarray) -> HashTable:
    bits = 1
    while 1 << bits < len(keys):
        bits += 1
    heads, links = np.full(1 << bits, -1, np.int32), np.empty(len(keys), np.int32)
    present, shift = np.zeros(2 << bits, np.uint8), 32 - bits - _FILTER_BITS
    for row in range(len(keys)):
        bit = np.int64(keys[row]) >> shift
        present[bit >> 3] |= 1 << (bit & 7)
        links[row], heads[bit >> _FILTER_BITS] = heads[bit >> _FILTER_BITS], row
    return HashTable(keys, heads, links, present, shift)


@inlined
def _edits_up_to_3(first: np.ndarray, a: int, second: np.ndarray, b: int) -> int:
    """The Levenshtein distance between two rows, or 3 if it is more."""
    start, a_stop, b_stop = 0, first.shape[1], second.shape[1]
    while start < min(a_stop, b_stop) and first[a, start] == second[b, start]:
        start += 1
    while start < min(a_stop, b_stop) and first[a, a_stop - 1] == second[b, b_stop - 1]:
        a_stop, b_stop = a_stop - 1, b_stop - 1
    if max(a_stop, b_stop) - start <= 2:
        return max(a_stop, b_stop) - start
    # What is left differs at both ends, so two edits can only be one at each end.
    for offset in range(-1, 2):
        last_offset = b_stop - a_stop - offset
        if abs(last_offset) <= 1:
            place, stop = start + (offset <= 0), a_stop - (last_offset <= 0)
            while place < stop and first[a, place] == second[b, place + offset]:
                place += 1
            if place >= stop:
                return 2
    return 3


@kernel
def join(
    table: HashTable,
    references: np.ndarray,
    keys: np.ndarray,
    queries: np.ndarray,
    share: tuple[int, int],
    max_edits: int,
    later_only: bool,
) -> np.ndarray:
    """The pairs that have one key and are within `max_edits`, each packed into an integer.

    `share` is the first query and the step to the next. `later_only` skips the references that are
    numbered no higher than the query.
    """
    candidates, n_candidates = np.empty(len(keys) + 1, np.int32), 0
    for query in range(share[0], len(keys), share[1]):  # with no branch to mispredict
        bit = np.int64(keys[query]) >> table.shift
        candidates[n_candidates] = query
        n_candidates += table.filter[bit >> 3] >> (bit & 7) & 1

    found, n_found = np.empty(len(keys) + len(references), np.int64), 0
    for query in candidates[:n_candidates]:
        if n_found + len(references) > len(found):
            full, found = found, np.empty(2 * len(found), np.int64)
            for place in range(n_found):
                found[place] = full[place]
        key, lowest = keys[query], query + 1 if later_only else 0
        reference = table.heads[np.int64(key) >> table.shift >> _FILTER_BITS]
        while reference >= lowest:
            if table.keys[reference] == key:
                edits = _edits_up_to_3(queries, query, references, reference)
                found[n_found] = np.int64(query) << 32 | reference << 2 | edits
                n_found += edits <= max_edits
            reference = table.links[reference]
    return found[:n_found]


@kernel
def add_edges(
    pairs: np.ndarray,
    queries: tuple[np.ndarray, np.ndarray],
    references: tuple[np.ndarray, np.ndarray],
    mirrored: bool,
    cursors: np.ndarray,
    columns: np.ndarray,
) -> None:
    """Add the edges of packed pairs to a graph of records; or if `columns` is empty, count them.

    Each side gives its rows' first records, and each record's next copy or -1. `cursors` says
    where a record's next edge goes, for each number of edits.
    """
    (query_records, query_copies), (reference_records, reference_copies) = queries, references
    for pair in pairs:
        row, edits = query_records[pair >> 32], pair & 3
        first = reference_records[(pair & 0xFFFFFFFF) >> 2]
        while row >= 0:
            # Among a sequence's own copies, each pair is met once, and no record meets itself.
            column = reference_copies[row] if mirrored and not edits else first
            while column >= 0:
                if len(columns):
                    columns[cursors[row, edits]] = column
                cursors[row, edits] += 1
                if mirrored:
                    if len(columns):
                        columns[cursors[column, edits]] = row
                    cursors[column, edits] += 1
                column = reference_copies[column]
            row = query_copies[row]
