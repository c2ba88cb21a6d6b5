"""All pairs within one or two edits, in time that grows with the sequences and the pairs found.

Cut a reference into blocks. Two edits touch at most two of them, so the other blocks all occur in
the query: those before the edits in place, those after them shifted by the difference in length,
and those between by one letter at most. Each choice of blocks to leave out is one hash join, and
each pair that it finds is checked.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.kernels.joins import block_hashes, hash_table, join
from daskembed.parallel.execution import in_threads, local_threads

MAX_EDITS = 2
_MAX_BLOCKS = 10  # more make more joins, and fewer let more false pairs through
_SAMPLE = 2000


@dataclass(frozen=True)
class _SameLength:
    numbers: np.ndarray  # each sequence's place in the input
    letters: np.ndarray  # a row of bytes for each


def pairs_within_edits(
    queries: pa.Array, references: pa.Array, max_edits: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and edits, sorted by row, edits and column. Both sides are ASCII text."""
    symmetric = queries is references
    by_length = _by_length(references)
    queries_by_length = by_length if symmetric else _by_length(queries)
    tasks = []
    for same in sorted(by_length.values(), key=lambda same: -len(same.numbers)):
        ways = -(-local_threads() * len(same.numbers) // len(references))
        tasks += [(same, slice(way, None, ways)) for way in range(ways)]
    search = partial(_search, queries_by_length, max_edits, symmetric)
    found = [keys for part in in_threads(search, tasks, "Neighbours") for keys in part]
    if symmetric:
        own = np.arange(len(queries))
        found.append(_sortable(own, own, np.zeros_like(own)))
    keys = np.concatenate([np.empty(0, np.int64), *found])
    del found
    keys = _distinct(keys)
    low = keys.astype(np.int32)
    return (keys >> 32).astype(np.int32), low & (2**29 - 1), (low >> 29).astype(np.int8)


def _sortable(rows: np.ndarray, columns: np.ndarray, edits: np.ndarray) -> np.ndarray:
    return rows << 32 | edits << 29 | columns


def _distinct(keys: np.ndarray) -> np.ndarray:
    """Sorted, each once. `np.unique` takes several times as long."""
    keys.sort()
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    return keys[is_first]


def _by_length(sequences: pa.Array) -> dict[int, _SameLength]:
    lengths = pc.binary_length(sequences).to_numpy()
    order = pc.sort_indices(lengths).to_numpy().astype(np.int64)
    letters = np.frombuffer(sequences.take(order).buffers()[2], np.uint8)
    counts, groups = np.bincount(lengths), {}
    for length in np.flatnonzero(counts).tolist():
        numbers, order = np.split(order, [counts[length]])
        rows, letters = np.split(letters, [counts[length] * length])
        groups[length] = _SameLength(numbers, rows.reshape(len(numbers), length))
    return groups


def _cuts(letters: np.ndarray) -> np.ndarray:
    """Where blocks start and end. Each tells about as many sequences apart as any other.

    Receptors share their ends and differ in the middle, so their middle blocks are single letters.
    """
    n_blocks = int(np.clip(np.log2(len(letters)) - 5, MAX_EDITS + 1, _MAX_BLOCKS))
    sample = letters[:: len(letters) // _SAMPLE + 1]
    agreement = (sample == np.roll(sample, len(sample) // 2, axis=0)).mean(axis=0)
    entropy = np.log(1.05 / (agreement + 0.01)).cumsum()  # collision entropy, kept above 0
    inner = entropy.searchsorted(np.linspace(0, entropy.max(initial=0), n_blocks + 1)[1:-1])
    return np.unique([0, *inner, letters.shape[1]])


def _search(
    queries_by_length: dict[int, _SameLength],
    max_edits: int,
    symmetric: bool,
    task: tuple[_SameLength, slice],
) -> list[np.ndarray]:
    """Sortable pairs for references of one length, from a share of the choices of blocks."""
    references, share = task
    length, cuts = references.letters.shape[1], _cuts(references.letters)
    # Among the same sequences, each pair is sought from its shorter side and then mirrored.
    growths = range(0 if symmetric else -max_edits, max_edits + 1)
    growths = [growth for growth in growths if length + growth in queries_by_length]
    own_sums = block_hashes(references.letters, cuts, 0)

    @cache
    def sums(growth: int, shift: int) -> np.ndarray:
        if symmetric and growth == shift == 0:
            return own_sums
        return block_hashes(queries_by_length[length + growth].letters, cuts, shift)

    found = [np.empty(0, np.int64)]
    for left_out in list(_choices(len(cuts) - 1, max_edits))[share]:
        table = hash_table(_keys(own_sums, own_sums, own_sums, left_out))
        for growth in growths:
            queries = queries_by_length[length + growth]
            for shift in _middle_shifts(growth, left_out):
                keys = _keys(sums(growth, 0), sums(growth, shift), sums(growth, growth), left_out)
                sides = references.letters, keys, queries.letters
                rows, columns, edits = join(table, *sides, max_edits, queries is references).T
                found.append(_sortable(queries.numbers[rows], references.numbers[columns], edits))
    keys = _distinct(np.concatenate(found))
    if not symmetric:
        return [keys]
    return [keys, _sortable(keys & (2**29 - 1), keys >> 32, keys >> 29 & 3)]


def _choices(n_blocks: int, max_edits: int) -> Iterator[range]:
    """For each choice of blocks to leave out, the range from the first of them to the last."""
    if n_blocks <= max_edits:
        yield range(n_blocks)
        return
    for chosen in combinations(range(n_blocks), max(max_edits, 1)):
        yield range(chosen[0], chosen[-1] + 1)


def _middle_shifts(growth: int, left_out: range) -> list[int]:
    """What the first edit can add to the length, if the second is to make up the rest."""
    if len(left_out) <= 2:  # no block lies between them
        return [0]
    return [shift for shift in (-1, 0, 1) if abs(growth - shift) <= 1]


def _keys(
    before: np.ndarray, between: np.ndarray, after: np.ndarray, left_out: range
) -> np.ndarray:
    """The hash of every block but the first and last of `left_out`, each read at its own shift."""
    keys = before[left_out.start] + after[-1] - after[left_out.stop]
    if len(left_out) > 2:
        keys += between[left_out.stop - 1] - between[left_out.start + 1]
    return keys
