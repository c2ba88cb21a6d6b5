"""Keeping the nearest of the references that some queries meet, a block at a time."""

from collections.abc import Callable

import numpy as np

from daskembed.distances.collection import Block
from daskembed.kernels.keys import EMPTY, INDEX_BITS, empty_heaps, make_keys
from daskembed.parallel.execution import spans


class Selector:
    """Keeps each query's `k` nearest references, or if k is 0, all within `radius`.

    This one computes every distance. A subclass may use the bounds so far to prune.
    """

    def __init__(
        self, block: Callable[[Block, Block], np.ndarray], queries: Block, k: int, radius: float
    ) -> None:
        self.block, self.queries, self.radius = block, queries, np.float32(radius)
        self.heaps = empty_heaps(len(queries), k)
        self.pairs = [np.empty((0, 2), np.int64)]

    def start_from(self, keys: np.ndarray) -> None:
        """Take the keys of references that were met earlier, before any `offer`."""
        self.heaps[:, -keys.shape[1] :] = np.sort(keys)[:, ::-1]  # descending order is a heap

    def offer(self, references: Block, first: int) -> None:
        """Meet a block of references, which are numbered from `first`."""
        from daskembed.kernels.heaps import offer_block

        for part in spans(len(self.queries), 512):
            found = np.ascontiguousarray(self.block(self.queries[part], references))
            if self.heaps.shape[1]:
                offer_block(self.heaps[part], found, first)
            else:
                rows, columns = np.divmod(np.flatnonzero(found <= self.radius), found.shape[1])
                keys = make_keys(found[rows, columns], first + columns)
                self.pairs.append(np.column_stack([part.start + rows, keys]))

    def nearest(self) -> np.ndarray:
        """Each query's keys, nearest first."""
        return np.sort(self.heaps)

    def within(self) -> np.ndarray:
        """Rows of a query's number and a key, sorted. A reference met twice keeps its nearer."""
        pairs = np.concatenate(self.pairs)
        pairs = pairs[np.lexsort(pairs.T[::-1])]
        firsts = np.unique(pairs[:, 0] << 32 | pairs[:, 1] & INDEX_BITS, return_index=True)[1]
        return pairs[np.sort(firsts)]


def merged(keys: list[np.ndarray], k: int) -> np.ndarray:
    """The k nearest of each row of several sets of keys, with each reference once."""
    joined = np.sort(np.hstack(keys))
    by_index = np.take_along_axis(joined, np.argsort(joined & INDEX_BITS, kind="stable"), axis=1)
    repeated = np.diff(by_index & INDEX_BITS, axis=1, prepend=-1) == 0
    return np.sort(np.where(repeated, EMPTY, by_index))[:, :k]
