"""Groups at a threshold: the graph of pairs within it, and greedy centroids.

A stored neighbour list that reaches past the threshold holds all of its item's pairs. An item whose
list does not is *crowded*. Only a pair of two crowded items can be unknown, so only those are
compared again.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from daskembed import progress
from daskembed.distances.fragments import is_fragment
from daskembed.distances.protocol import Distance
from daskembed.kernels.keys import EMPTY, make_keys, split_keys
from daskembed.neighbors.exact import Neighbors
from daskembed.neighbors.radius import hashed_graph
from daskembed.parallel.execution import in_threads, spans

BATCH = 1024  # crowded entries that are compared among themselves at a time
_THINNING = 6  # a crowded list only spares single linkage some work, so every sixth edge will do


class Edges(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray
    distances: np.ndarray


@dataclass(frozen=True)
class Entries:
    """The distinct items of each partition, in the order in which they may become centroids.

    Only entries of one partition may share a group.
    """

    item: np.ndarray
    partition: np.ndarray
    of_record: np.ndarray  # each record's entry

    @classmethod
    def of(
        cls, index: np.ndarray, partition: np.ndarray, abundance: np.ndarray, rank: np.ndarray
    ) -> "Entries":
        """From each record's item, partition and abundance. An item's `rank` breaks ties."""
        keys, of_record = np.unique(partition * len(rank) + index, return_inverse=True)
        partition, item = np.divmod(keys, len(rank))
        order = np.lexsort((rank[item], -np.bincount(of_record, abundance), partition))
        return cls(item[order], partition[order], np.argsort(order)[of_record])

    def __len__(self) -> int:
        return len(self.item)

    def joined(self, edges: Edges) -> Edges:
        """Edges between items, as edges between their entries in each partition that has both."""
        if not self.partition.any():
            entry = np.argsort(self.item).astype(np.int32)
            return Edges(entry[edges.rows], entry[edges.columns], edges.distances)
        entries = pd.DataFrame({"rows": self.item, "partition": self.partition}).reset_index()
        pairs = pd.DataFrame(edges._asdict()).merge(entries, on="rows")
        known = pd.MultiIndex.from_arrays([self.item, self.partition])
        others = known.get_indexer(pd.MultiIndex.from_frame(pairs[["columns", "partition"]]))
        pairs = pairs.assign(others=others)[others >= 0]
        return Edges(*(pairs[name].to_numpy() for name in ("index", "others", "distances")))


@dataclass(frozen=True)
class RadiusGraph:
    """The pairs of entries within `radius`: those that are `known`, and a way to find the rest."""

    texts: np.ndarray  # each entry's item
    partition: np.ndarray
    distance: Distance
    radius: float
    known: Edges
    crowded: np.ndarray  # the entries that may have other edges, to each other

    @classmethod
    def of(
        cls,
        entries: Entries,
        items: list[str],
        distance: Distance,
        radius: float,
        neighbors: Neighbors | None,
    ) -> "RadiusGraph":
        if (whole := hashed_graph(items, items, radius, distance)) is not None:
            pairs = whole.tocoo()
            edges, is_crowded = Edges(pairs.row, pairs.col, pairs.data), np.zeros(len(items), bool)
        elif neighbors is None:
            edges, is_crowded = joined_edges([]), np.ones(len(items), bool)
        else:
            edges, is_crowded = _from_neighbors(neighbors, radius)
        texts, crowded = np.array(items, object), np.flatnonzero(is_crowded[entries.item])
        known = entries.joined(edges)
        return cls(texts[entries.item], entries.partition, distance, radius, known, crowded)

    def with_fragments(self, marker_length: int) -> "RadiusGraph":
        """With the edges that a marker's lists lack, since they pass over much shorter records.

        A fragment's own list has those edges, unless it is crowded.
        """
        lengths = self.distance.sizes(self.texts).clip(max=marker_length)
        fragments = self.crowded[is_fragment(lengths[self.crowded], marker_length)]
        if not len(fragments):
            return self
        longer = np.flatnonzero(is_fragment(lengths[fragments].min(), lengths))
        found = self.search(fragments, np.setdiff1d(longer, self.crowded))
        return replace(self, known=joined_edges([self.known, found]))

    def search(self, rows: np.ndarray, columns: np.ndarray, radius: float | None = None) -> Edges:
        """Compare some entries with others."""
        rows, columns = (self._by_length(side) for side in (rows, columns))
        blocks = [
            (rows[a], columns[b]) for a in spans(len(rows), 512) for b in spans(len(columns), 2048)
        ]
        compare = partial(self._compare, self.radius if radius is None else radius)
        return joined_edges(in_threads(compare, blocks))

    def _by_length(self, entries: np.ndarray) -> np.ndarray:
        """Like lengths side by side keep the kernels' bands narrow."""
        return entries[np.argsort(self.distance.sizes(self.texts[entries]), kind="stable")]

    def _compare(self, radius: float, block: tuple[np.ndarray, np.ndarray]) -> Edges:
        rows, columns = block
        selector = self.distance.selector(self.texts[rows].tolist(), radius=radius)
        selector.offer(self.texts[columns].tolist(), 0)
        found, keys = selector.within().T
        others, distances = split_keys(keys)
        rows, columns = rows[found], columns[others]
        together = self.partition[rows] == self.partition[columns]
        return Edges(rows[together], columns[together], distances[together])


def joined_edges(parts: list[Edges]) -> Edges:
    none = Edges(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))
    return Edges(*map(np.concatenate, zip(none, *parts, strict=True)))


def _from_neighbors(neighbors: Neighbors, radius: float) -> tuple[Edges, np.ndarray]:
    """The edges in the lists, and which items are crowded."""
    n_items, k = neighbors.indices.shape
    parts, crowded = [], np.zeros(n_items, bool)
    for block in spans(n_items, 65_536):
        indices, distances = neighbors.indices[block], neighbors.distances[block]
        near = (distances <= np.float32(radius)) & (indices >= 0)
        if k < n_items - 1:
            crowded[block] = near[:, -1] | (indices[:, -1] < 0)
        near[crowded[block]] &= np.arange(k)[::-1] % _THINNING == 0
        rows = (block.start + np.nonzero(near)[0]).astype(np.int32)
        parts.append(Edges(rows, indices[near], distances[near]))
    return joined_edges(parts), crowded


def greedy_centroids(graph: RadiusGraph) -> np.ndarray:
    """Each entry's centroid: the nearest among those before it, or if none is in reach, itself."""
    n = len(graph.texts)
    nearest = np.full(n, EMPTY)  # as a key: the distance, then the centroid
    covered = np.zeros(n, bool)
    known = _later_neighbors(graph.known, n)

    def offer(edges: Edges) -> None:
        for entries, centroids in (edges.rows, edges.columns), (edges.columns, edges.rows):
            usable = (centroids < entries) & ~covered[centroids]
            keys = make_keys(edges.distances[usable], centroids[usable])
            np.minimum.at(nearest, entries[usable], keys)
            covered[entries[usable]] = True

    centroids = graph.crowded[:0]  # the crowded ones so far
    for span, batch in _batches(graph.crowded, n):
        centroids = centroids[graph.partition[centroids] == graph.partition[span.start]]
        offer(graph.search(batch, centroids))
        candidates = batch[~covered[batch]]
        among = graph.search(candidates, candidates)
        among_later = _later_neighbors(among, span.stop)
        for entry in (span.start + np.flatnonzero(~covered[span])).tolist():
            if not covered[entry]:
                for later in known, among_later:
                    covered[later.indices[later.indptr[entry] : later.indptr[entry + 1]]] = True
        new = candidates[~covered[candidates]]
        offer(among)
        offer(graph.search(np.setdiff1d(batch, candidates), new))
        centroids = np.concatenate([centroids, new])
        progress.report("Groups", span.stop / n)
    offer(graph.known)
    return np.where(covered, split_keys(nearest)[0], np.arange(n))


def _batches(crowded: np.ndarray, n: int) -> Iterator[tuple[slice, np.ndarray]]:
    """All entries in order, in spans that each hold a batch of the crowded ones."""
    starts = [0, *crowded[BATCH::BATCH].tolist()]
    for number, (start, stop) in enumerate(zip(starts, [*starts[1:], n], strict=True)):
        yield slice(start, stop), crowded[number * BATCH : (number + 1) * BATCH]


def _later_neighbors(edges: Edges, n: int) -> sparse.csr_array:
    apart = edges.rows != edges.columns
    ends = edges.rows[apart], edges.columns[apart]
    return adjacency(np.minimum(*ends), np.maximum(*ends), n)


def adjacency(rows: np.ndarray, columns: np.ndarray, n: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (n, n))
