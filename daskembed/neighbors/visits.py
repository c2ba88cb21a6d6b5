"""One task of the approximate search: some queries choose leaves, and meet every item in them.

Neighbours are numbered by their places in the order of the leaves, so a leaf is a slice.
"""

from dataclasses import dataclass

import numpy as np

from daskembed.distances.collection import Block, Items, take
from daskembed.distances.protocol import Distance
from daskembed.kernels.graphs import elect_leaves, merge_rows
from daskembed.kernels.keys import EMPTY, INDEX_BITS, make_keys
from daskembed.neighbors.index import leaf_of_each_place
from daskembed.parallel.execution import spans


@dataclass(frozen=True)
class Effort:
    """How hard one round of the search works."""

    routes: slice  # which of each query's routes it follows
    elections: int = 0  # how often its neighbours then vote for the leaves of their neighbours
    seats: int = 0  # the most leaves that an election adds
    least_share: float = 0.0  # of the votes, that a leaf needs


@dataclass(frozen=True)
class Round:
    """What the tasks of one round share. The members with many rows may be arrays in a store."""

    distance: Distance
    effort: Effort
    references: Items
    starts: np.ndarray  # of each leaf among the references
    links: Items  # for each reference, its few nearest neighbours
    queries: Items
    routes: Items  # for each query, the leaves nearest to its sketch
    keys: Items  # each query's neighbours so far
    visited: Items  # and the leaves that it has met, padded with -1
    n_old: int  # the first queries and references, which have met each other already

    def __call__(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """The keys and the visited leaves of these queries, after this round."""
        visitors = _Visitors(self, rows)
        visitors.follow(self.routes[rows][:, self.effort.routes])
        for _ in range(self.effort.elections):
            visitors.visit(visitors.elect())
        width = max(1, np.count_nonzero(visitors.visited >= 0, axis=1).max())
        return visitors.keys, -np.sort(-visitors.visited)[:, :width]


class _Visitors:
    def __init__(self, shared: Round, rows: slice) -> None:
        self.shared, self.queries = shared, shared.queries[rows]
        self.keys, self.visited = np.array(shared.keys[rows]), shared.visited[rows]
        is_old = np.arange(rows.start, rows.stop) < shared.n_old
        self.first_leaves = np.where(is_old, shared.starts.searchsorted(shared.n_old), 0)
        self.leaf_at = leaf_of_each_place(shared.starts)
        self.read: dict[int, Block] = {}

    def follow(self, routes: np.ndarray) -> None:
        met = (routes[:, :, None] == self.visited[:, None]).any(axis=2)
        routes = np.where(met | (routes < self.first_leaves[:, None]), -1, routes)
        self.visit(routes[:, :1])  # the best route first, so that its neighbours prune the others
        self.visit(routes[:, 1:])
        # Keys that name no neighbour are a guessed bound. Where one is left, it was too tight.
        farthest = self.keys[:, -1]
        too_tight = (farthest & INDEX_BITS == INDEX_BITS) & (farthest != EMPTY)
        self.keys[too_tight] = EMPTY
        self._meet_leaves(np.where(too_tight[:, None], routes[:, :1], -1))
        self._meet_leaves(np.where(too_tight[:, None], routes[:, 1:], -1))

    def elect(self) -> np.ndarray:
        """The leaves that hold the most neighbours of each query's neighbours."""
        shared, neighbors = self.shared, self.keys.astype(np.int32)
        is_voter = np.zeros(len(shared.references) + 1, bool)  # the last stands for -1
        is_voter[neighbors] = True
        links = shared.links[np.flatnonzero(is_voter[:-1])]
        elected = np.full((len(neighbors), shared.effort.seats), -1, np.int32)
        elect_leaves(
            neighbors,
            is_voter.cumsum(dtype=np.int32) - 1,
            links,
            self.leaf_at,
            self.visited,
            self.first_leaves,
            shared.effort.least_share,
            elected,
        )
        return elected

    def visit(self, leaves: np.ndarray) -> None:
        """Each query meets the leaves in its row, where -1 is none."""
        self._meet_leaves(leaves)
        self.visited = np.hstack([self.visited, leaves])

    def _meet_leaves(self, chosen: np.ndarray) -> None:
        """All the queries that chose a leaf meet it together."""
        visitors, columns = np.nonzero(chosen >= 0)
        leaves = chosen[visitors, columns]
        visitors = visitors[np.argsort(leaves, kind="stable")]
        leaves, counts = np.unique(leaves, return_counts=True)
        for leaf, rows in zip(leaves, np.split(visitors, counts.cumsum())[:-1], strict=True):
            for part in spans(len(rows), 2048):
                merge_rows(self.keys, rows[part], self._nearest_in(leaf, rows[part]))

    def _nearest_in(self, leaf: int, rows: np.ndarray) -> np.ndarray:
        """The keys of a leaf's items that are no farther than each query's farthest so far."""
        distance, (first, stop) = self.shared.distance, self.shared.starts[leaf : leaf + 2].tolist()
        if leaf not in self.read:
            self.read[leaf] = self.shared.references[first:stop]
        queries, farthest, k = take(self.queries, rows), self.keys[rows, -1:], self.keys.shape[1]
        if (farthest == EMPTY).all():  # with nothing to prune by, a whole block is cheaper
            distances = np.ascontiguousarray(distance.block(queries, self.read[leaf]))
            return np.sort(make_keys(distances, np.arange(first, stop)))[:, :k].copy()
        selector = distance.selector(queries, k)
        selector.start_from(np.repeat(farthest | INDEX_BITS, k, axis=1))
        selector.offer(self.read[leaf], first)
        return np.ascontiguousarray(selector.nearest())
