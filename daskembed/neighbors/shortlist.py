"""The nearest references of many queries of one marker gene, by aligning only a shortlist.

The references that share the most words with a query are its shortlist. Queries with much the same
shortlist are aligned together, which fills the kernel's lanes. Every distance is exact.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from daskembed.distances.collection import lengths_of, take
from daskembed.distances.infix import InfixDistance
from daskembed.distances.words import base_codes
from daskembed.kernels.shortlists import N_WORDS, count_words, file_words, most_shared
from daskembed.neighbors.exact import Neighbors
from daskembed.parallel.execution import in_threads, spans

_COMMON = 0.25  # a word in more of the references tells little, and is most of the work
_LANES = 256
_MOST_QUERIES = 64  # that share a block


class Shortlists:
    def __init__(self, references: list[str], distance: InfixDistance) -> None:
        self._references, self._distance = references, distance
        parts = spans(len(references), 4096)
        counts = np.zeros(N_WORDS, np.int64)
        for part in parts:
            count_words(*_coded(references[part]), counts)
        counts[counts > max(_COMMON * len(references), _LANES)] = 0
        self._starts = np.append(0, counts.cumsum())
        self._holders = np.empty(self._starts[-1], np.int32)
        free = np.where(counts > 0, self._starts[:-1], -1)
        for part in parts:
            file_words(*_coded(references[part]), part.start, free, self._holders)

    def nearest(self, queries: list[str], k: int) -> Neighbors:
        """Shortlists of k, nearest first. Their first few are nearly always the true nearest."""
        n = len(self._references)
        listed = np.empty((len(queries), k), np.int32)
        distances = np.empty(listed.shape, np.float32)

        def shortlist(rows: slice) -> None:
            most_shared(*_coded(queries[rows]), self._starts, self._holders, n, listed[rows])

        def align(rows: np.ndarray) -> None:
            columns, places = np.unique(listed[rows], return_inverse=True)
            block = self._distance.block(take(queries, rows), take(self._references, columns))
            distances[rows] = np.take_along_axis(block, places.reshape(len(rows), -1), axis=1)

        in_threads(shortlist, spans(len(queries), 256))
        in_threads(align, _alike(listed), "Aligning")
        order = np.lexsort((listed, distances))
        return Neighbors(*(np.take_along_axis(t, order, axis=1) for t in (listed, distances)))


def _coded(sequences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    return base_codes("".join(sequences)), np.append(0, lengths_of(sequences).cumsum())


def _alike(listed: np.ndarray) -> Iterator[np.ndarray]:
    """Sets of queries whose shortlists fit in one group of lanes."""
    # Similar lists probably have the same lowest numbers: that is MinHash.
    lowest = np.sort(listed, axis=1)[:, :3]
    rows: list[int] = []
    union: set[int] = set()
    for row in np.lexsort(lowest.T[::-1]).tolist():
        own = set(listed[row].tolist())
        if rows and (len(union | own) > _LANES or len(rows) == _MOST_QUERIES):
            yield np.array(rows)
            rows, union = [], set()
        rows.append(row)
        union |= own
    if rows:
        yield np.array(rows)
