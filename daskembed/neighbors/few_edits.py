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
from scipy import sparse

from daskembed.parallel.execution import in_threads

MAX_EDITS = 2
_MAX_BLOCKS = 12  # more make more joins, and fewer let more false pairs through
_SAMPLE = 2000
_TASK = 200_000  # about the most queries of one length in a task


@dataclass(frozen=True)
class _SameLength:
    """The distinct sequences of one length."""

    letters: np.ndarray  # a row of bytes for each
    records: np.ndarray  # each one's first record
    next_copy: np.ndarray  # for every record of any length, the next with its sequence, or -1


@dataclass(frozen=True)
class _Pairs:
    queries: _SameLength
    references: _SameLength
    packed: np.ndarray  # as the kernels pack them


def graph_within_edits(
    queries: pa.Array, references: pa.Array, max_edits: int
) -> sparse.csr_matrix:
    """The edits from each query to the references in reach, fewest first. Both are ASCII text.

    Given one array twice, a record is not its own neighbour.
    """
    symmetric = queries is references
    by_length = _by_length(references)
    tasks = []
    for same in sorted(by_length.values(), key=lambda same: -len(same.records)):
        ways = len(same.records) // _TASK + 1
        tasks += [(same, (way, ways)) for way in range(ways)]
    search = partial(_search, by_length if symmetric else _by_length(queries), max_edits, symmetric)
    found = [pairs for part in in_threads(search, tasks, "Neighbours") for pairs in part]
    if symmetric:
        found += [_with_own_copies(same) for same in by_length.values()]
    return _graph(found, (len(queries), len(references)), symmetric)


def _with_own_copies(same: _SameLength) -> _Pairs:
    return _Pairs(same, same, np.flatnonzero(same.next_copy[same.records] >= 0) << 32)


def _graph(found: list[_Pairs], shape: tuple[int, int], mirrored: bool) -> sparse.csr_matrix:
    from daskembed.kernels.joins import add_edges

    def add(cursors: np.ndarray, columns: np.ndarray) -> None:
        for pairs in found:
            sides = [(side.records, side.next_copy) for side in (pairs.queries, pairs.references)]
            add_edges(pairs.packed, *sides, mirrored, cursors, columns)

    counts = np.zeros((shape[0], MAX_EDITS + 1), np.int64)
    add(counts, np.empty(0, np.int32))
    starts = np.concatenate([[0], counts.cumsum()])
    row_starts, columns = starts[:: MAX_EDITS + 1].copy(), np.empty(starts[-1], np.int32)
    add(starts[:-1].reshape(counts.shape), columns)
    edits = np.tile(np.arange(MAX_EDITS + 1, dtype=np.float32), shape[0]).repeat(counts.ravel())
    return sparse.csr_matrix((edits, columns, row_starts), shape)


def _by_length(sequences: pa.Array) -> dict[int, _SameLength]:
    lengths = pc.binary_length(sequences).to_numpy()
    order = pc.sort_indices(lengths).to_numpy().astype(np.int32)
    next_copy = np.full(len(order), -1, np.int32)

    def collect(records: np.ndarray) -> _SameLength:
        distinct = sequences.take(records).dictionary_encode()
        shape = len(distinct.dictionary), lengths[records[0]]
        letters = np.frombuffer(distinct.dictionary.buffers()[2], np.uint8, np.prod(shape))
        index = distinct.indices.to_numpy()
        by_sequence = np.argsort(index, kind="stable")
        records, is_copy = records[by_sequence], np.diff(index[by_sequence], prepend=-1) == 0
        next_copy[records[:-1][is_copy[1:]]] = records[is_copy]
        return _SameLength(letters.reshape(shape), records[~is_copy], next_copy)

    groups = np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1)
    return {same.letters.shape[1]: same for same in in_threads(collect, groups, "Sorting")}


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
    task: tuple[_SameLength, tuple[int, int]],
) -> list[_Pairs]:
    """The pairs of the references of one length with a share of the queries."""
    from daskembed.kernels.joins import block_hashes, hash_table, join

    references, share = task
    length, cuts = references.letters.shape[1], _cuts(references.letters)
    # Among the same sequences, each pair is sought from its shorter side alone.
    growths = range(0 if symmetric else -max_edits, max_edits + 1)
    found: dict[int, list[np.ndarray]] = {g: [] for g in growths if length + g in queries_by_length}
    own_sums = block_hashes(references.letters, cuts, 0)

    @cache
    def sums(growth: int, shift: int) -> np.ndarray:
        if symmetric and growth == shift == 0:
            return own_sums
        return block_hashes(queries_by_length[length + growth].letters, cuts, shift)

    for left_out in _choices(len(cuts) - 1, max_edits):
        table = hash_table(_keys(own_sums, own_sums, own_sums, left_out))
        for growth, packed in found.items():
            queries = queries_by_length[length + growth]
            for shift in _middle_shifts(growth, left_out):
                keys = _keys(sums(growth, 0), sums(growth, shift), sums(growth, growth), left_out)
                sides = references.letters, keys, queries.letters
                packed.append(join(table, *sides, share, max_edits, queries is references).copy())
    return [
        _Pairs(queries_by_length[length + growth], references, _distinct(packed))
        for growth, packed in found.items()
    ]


def _distinct(parts: list[np.ndarray]) -> np.ndarray:
    """Several joins may find one pair. `np.unique` takes several times as long as this."""
    values = np.concatenate(parts)
    values.sort()
    return values[np.diff(values, prepend=-1) != 0]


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
