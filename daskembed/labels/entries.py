"""What the audit judges: entries, their neighbours and their families.

An entry is one item under one label. Copies of a sequence share an entry, so they are judged
once, vote once, and cannot vouch for each other.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from daskembed.kernels.tallies import BLANK, link_families
from daskembed.parallel.execution import spans

FEWEST_TO_JUDGE = 3  # distinct items in a class
FAMILY_SIZES = (6, 16, 48)
_LINKS = 20  # nearest of its own class that an entry may be linked to


def encode_labels(labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Each label's code, BLANK if it is empty or missing, and the sorted names."""
    codes, names = pd.factorize(np.asarray(labels, dtype=object))
    kept = [code for code in np.argsort(list(map(str, names))) if str(names[code]).strip()]
    recoded = np.full(len(names) + 1, BLANK)
    recoded[kept] = np.arange(len(kept))
    return recoded[codes], names[kept]


def blocks(count: int) -> list[slice]:
    """Row ranges small enough that a table of their neighbours stays in cache."""
    return spans(count, 4096)


@dataclass
class Entries:
    """Entries sorted by item, then label. Place -1 in `neighbors` is unfilled."""

    names: np.ndarray
    of_record: np.ndarray  # -1 for a record that was left out
    first_record: np.ndarray
    item: np.ndarray
    label: np.ndarray
    neighbors: np.ndarray  # labelled entries of other items, nearest first
    distances: np.ndarray
    reach: np.ndarray  # the distance to the item's last neighbour, labelled or not

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(self.label[self.label != BLANK], minlength=len(self.names))

    @cached_property
    def judged(self) -> np.ndarray:
        large = np.append(self.class_sizes >= FEWEST_TO_JUDGE, False)
        return large[self.label] & (len(self.names) > 1)

    @cached_property
    def in_conflict(self) -> np.ndarray:
        """Whether an entry's item also has another label."""
        labelled = self.label != BLANK
        return labelled & (np.bincount(self.item, labelled)[self.item] > 1)

    @cached_property
    def _label_or_blank(self) -> np.ndarray:
        return np.append(self.label, BLANK).astype(np.int32)

    def label_of(self, entries: np.ndarray) -> np.ndarray:
        """Like `label[entries]`, but BLANK for an unfilled place."""
        return self._label_or_blank[entries]

    def find(self, items: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The entry of each item under each label, or -1."""
        stride = len(self.names) + 1
        return pd.Index(self.item * stride + self.label).get_indexer(items * stride + labels)

    @cached_property
    def families(self) -> list[np.ndarray]:
        """For each of FAMILY_SIZES, a number for each entry, shared within its family.

        A family is a largest single-linkage cluster within a class that stays within that
        size and leaves a third of the class outside to judge it by.
        """
        same = (self.label_of(self.neighbors) == self.label[:, None]) & self.judged[:, None]
        same &= same.cumsum(axis=1, dtype=np.int16) <= _LINKS
        starts = np.append(0, same.sum(axis=1).cumsum())
        lengths = self.distances[same].astype(float) + np.finfo(float).tiny  # 0 means no edge
        graph = sparse.csr_matrix((lengths, self.neighbors[same], starts), (len(self), len(self)))
        tree = minimum_spanning_tree(graph, overwrite=True).tocoo()
        order = np.argsort(tree.data, kind="stable")
        sizes = np.append(self.class_sizes, 0)[self.label]
        room = np.minimum(sizes - FEWEST_TO_JUDGE, 2 * sizes // 3)
        return [
            link_families(tree.row[order], tree.col[order], np.minimum(room, size))
            for size in FAMILY_SIZES
        ]


def make_entries(
    labels: ArrayLike, index: np.ndarray, neighbors: np.ndarray, distances: np.ndarray
) -> Entries:
    codes, names = encode_labels(labels)
    kept = np.flatnonzero(index >= 0)
    used = np.unique(codes[kept][codes[kept] != BLANK])
    codes = np.where(codes[kept] == BLANK, BLANK, np.searchsorted(used, codes[kept]))
    keys = index[kept].astype(np.int64) * (len(used) + 1) + codes + 1
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    of_record = np.full(len(index), -1)
    of_record[kept] = inverse
    item, label = index[kept[first]].astype(np.int64), codes[first]
    near = _labelled_neighbors(item, label, neighbors, distances)
    reach = distances.max(axis=1, where=neighbors >= 0, initial=0).astype(np.float32)[item]
    return Entries(names[used], of_record, kept[first], item, label, *near, reach)


def _labelled_neighbors(
    item: np.ndarray, label: np.ndarray, neighbors: np.ndarray, distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Replace each neighbouring item by its labelled entries: none, one or several."""
    counts = np.bincount(item[label != BLANK], minlength=len(neighbors) + 1)  # 0 at place -1
    ends = np.bincount(item, minlength=len(neighbors) + 1).cumsum()
    width = max(neighbors.shape[1], 1)
    found = np.full((len(item), width), -1, np.int32)
    found_distances = np.full(found.shape, np.inf, np.float32)
    for block in blocks(len(item)):
        near = neighbors[item[block]]
        stops = np.minimum(counts[near].cumsum(axis=1), width)
        taken = np.diff(stops, axis=1, prepend=0).ravel()
        filled = np.arange(width) < stops.max(axis=1, initial=0)[:, None]
        found[block][filled] = np.repeat((ends[near] - stops).ravel(), taken) + filled.nonzero()[1]
        found_distances[block][filled] = np.repeat(distances[item[block]].ravel(), taken)
    return found, found_distances
