"""Nearest neighbours in near-linear time, under any distance.

A query is compared exactly with all the items of a few leaves of an `Index`: first those nearest
to its sketch, then those that hold the neighbours of its neighbours. Rounds of growing effort
follow each other until a sample, searched exactly, shows that enough has been found.

Tasks are cut by the number of queries alone, so the workers have no say in the result.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from daskembed import progress
from daskembed.distances.collection import Items, take
from daskembed.distances.protocol import Distance
from daskembed.kernels.graphs import mirror_edges
from daskembed.kernels.keys import EMPTY, INDEX_BITS, make_keys, split_keys
from daskembed.neighbors.costs import n_sampled
from daskembed.neighbors.exact import Neighbors, nearest, without_self
from daskembed.neighbors.index import Index, Leaves
from daskembed.neighbors.landmarks import Landmarks, likely_bounds
from daskembed.neighbors.recall import Recall
from daskembed.neighbors.scratch import Arrays, Scratch
from daskembed.neighbors.visits import Effort, Round
from daskembed.parallel.execution import in_threads, run, spans

log = logging.getLogger(__name__)

EFFORTS = (
    Effort(routes=slice(0, 3)),
    Effort(routes=slice(3, 3), elections=2, seats=2, least_share=0.015),
    Effort(routes=slice(3, 3), elections=2, seats=3, least_share=0.008),
    Effort(routes=slice(3, 4), elections=2, seats=3, least_share=0.004),
    Effort(routes=slice(4, 8), elections=3, seats=3, least_share=0.002),
    Effort(routes=slice(8, 16), elections=3, seats=5, least_share=0.0007),
    Effort(routes=slice(16, 32), elections=3, seats=8, least_share=0.0002),
)
_MOST_VISITED = 0.25  # past this share of the leaves, exact search is the better buy
_FEWEST_VOTERS = 32  # neighbours that are kept while searching, however few were asked for
_N_LINKS = 16  # a neighbour votes for the leaves of this many of its own nearest


def approximate_others(
    items: Items,
    k: int,
    distance: Distance,
    leaf_size: int,
    landmarks: Callable[[], Landmarks],
    known: Neighbors | None,
    scratch: Scratch,
) -> tuple[Neighbors, Recall] | None:
    """Each item's k nearest others, or None if exact search turns out to cost little more.

    `known` is the answer for the first items alone, which are then not compared again.
    """
    n_old, width = 0 if known is None else len(known.indices), max(k, _FEWEST_VOTERS) + 1

    def arrange() -> Arrays:
        to_landmarks = landmarks().distances
        progress.report("Indexing", 0)
        index = Index.of(to_landmarks, leaf_size, n_old)
        leaves, bounds = index.leaves, likely_bounds(to_landmarks, width, len(items))
        routes = index.routes(to_landmarks, own=leaves.leaf_at[leaves.places[:-1]])
        return leaves.order, leaves.starts, routes[leaves.order], bounds[leaves.order]

    order, starts, routes, bounds = scratch.once("index", arrange)
    leaves, keys = Leaves(order, starts), _bounded_keys(bounds, width)
    if known is not None:
        _start_from(known, leaves, keys[:n_old])
    ordered = scratch.share("items", take(items[:], order), leaf_size)
    sample = n_old + _sample(len(items) - n_old)

    def search_sample() -> Arrays:
        return (nearest(take(items, sample), items, k + 1, distance).distances[:, 1:],)

    def links_after_round() -> np.ndarray:
        if distance.symmetric:
            mirror_edges(keys, leaves.leaf_at)
        return keys[:, 1 : _N_LINKS + 1].astype(np.int32)

    (true,) = scratch.once("sample", search_sample)
    shared_routes = scratch.share("routes", routes)
    search = _Search(distance, ordered, leaves, ordered, shared_routes, keys, n_old, scratch, run)
    recall = search.until_enough(
        links_after_round, lambda: Recall.of(split_keys(keys[leaves.places[sample], 1:])[1], true)
    )
    if recall is None:
        return None
    return _by_item(keys, order, leaves, k, drop_self=True), recall


def approximate_nearest(
    queries: Items,
    references: Items,
    k: int,
    distance: Distance,
    leaf_size: int,
    landmarks: Landmarks,
    graph: np.ndarray,
) -> tuple[Neighbors, Recall] | None:
    """Each query's k nearest references, whose own neighbours `graph` holds. None as above.

    The references are rearranged in memory, so this runs on local threads.
    """
    index = Index.of(landmarks.distances, leaf_size)
    leaves, width = index.leaves, max(k, _FEWEST_VOTERS)
    to_landmarks = landmarks.distances_from(queries)
    routes = index.routes(to_landmarks)
    order = np.argsort(routes[:, 0], kind="stable")  # so that a task needs few leaves
    keys = _bounded_keys(likely_bounds(to_landmarks, width, len(references))[order], width)
    links = leaves.places[graph[leaves.order, :_N_LINKS]]
    queries, sample = take(queries, order), _sample(len(queries))
    true = nearest(take(queries, sample), references, k, distance).distances

    ordered = take(references[:], leaves.order)
    search = _Search(
        distance, ordered, leaves, queries, routes[order], keys, 0, Scratch(), in_threads
    )
    recall = search.until_enough(
        lambda: links, lambda: Recall.of(split_keys(keys[sample])[1], true)
    )
    if recall is None:
        return None
    return _by_item(keys, order, leaves, k, drop_self=False), recall


@dataclass
class _Search:
    """Improves `keys` in place. See `Round` for the members."""

    distance: Distance
    references: Items
    leaves: Leaves
    queries: Items
    routes: Items
    keys: np.ndarray
    n_old: int
    scratch: Scratch
    run: Callable[[Callable[[slice], Arrays], list[slice], str], list[Arrays]]

    def until_enough(
        self, links_after_round: Callable[[], np.ndarray], measure: Callable[[], Recall]
    ) -> Recall | None:
        """The last recall, or None if it is low although much of everything has been visited."""
        visited = np.full((len(self.keys), 1), -1, np.int32)
        links = np.full((1, 1), -1, np.int32)  # the first round holds no election
        for number, effort in enumerate(EFFORTS, 1):
            visited = self._round(number, effort, links, visited)
            links, recall = links_after_round(), measure()
            log.debug("Round %d of the neighbour search has found %s.", number, recall)
            if not effort.elections:  # a sample is too small to see the few with poor routes
                continue
            if recall.is_enough:
                break
            if np.count_nonzero(visited >= 0) > _MOST_VISITED * len(visited) * len(self.leaves):
                return None
        return recall

    def _round(
        self, number: int, effort: Effort, links: np.ndarray, visited: np.ndarray
    ) -> np.ndarray:
        """Returns the leaves that each query has visited so far."""
        share = self.scratch.share
        task = Round(
            self.distance,
            effort,
            self.references,
            self.leaves.starts,
            share(f"links-{number}", links),
            self.queries,
            self.routes,
            share(f"keys-{number}", self.keys),
            share(f"visited-{number}", visited),
            self.n_old,
        )
        tasks = spans(len(self.keys), int(np.clip(len(self.keys) // 24, 1024, 16_384)))
        resumable = partial(_once, self.scratch, number, task)
        results = self.run(resumable, tasks, f"Neighbours, round {number}")
        visited = np.full((len(visited), max(met.shape[1] for _, met in results)), -1, np.int32)
        for rows, (keys, met) in zip(tasks, results, strict=True):
            self.keys[rows], visited[rows, : met.shape[1]] = keys, met
        return visited


def _once(scratch: Scratch, number: int, task: Round, rows: slice) -> Arrays:
    return scratch.once(f"round-{number}-{rows.start}", partial(task, rows))


def _sample(n: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(n, n_sampled(n), replace=False))


def _bounded_keys(bounds: np.ndarray, width: int) -> np.ndarray:
    """Rows with no neighbour yet, which take none beyond their bounds."""
    return np.repeat(make_keys(bounds, np.array(INDEX_BITS))[:, None], width, axis=1)


def _start_from(known: Neighbors, leaves: Leaves, keys: np.ndarray) -> None:
    """Fill the old items' keys with themselves and the neighbours that they had."""
    for rows in spans(len(keys), 16_384):
        items = leaves.order[rows]
        places = leaves.places[known.indices[items]].view(np.uint32)
        own = np.arange(rows.start, rows.stop)  # as keys: each item, at distance 0
        found = np.sort(np.column_stack([own, make_keys(known.distances[items], places)]))
        keys[rows] = EMPTY
        keys[rows, : found.shape[1]] = found[:, : keys.shape[1]]


def _by_item(
    keys: np.ndarray, queries: np.ndarray, leaves: Leaves, k: int, drop_self: bool
) -> Neighbors:
    """Undo the order of the leaves. Row i of `keys` belongs to `queries[i]`."""
    found = Neighbors(np.empty((len(keys), k), np.int32), np.empty((len(keys), k), np.float32))
    item_at = np.append(leaves.order, INDEX_BITS)

    def renumber(rows: slice) -> None:
        places, distances = split_keys(keys[rows])
        part = Neighbors(*split_keys(np.sort(make_keys(distances, item_at[places]))))
        part = without_self(part, queries[rows]) if drop_self else part
        found.indices[queries[rows]] = part.indices[:, :k]
        found.distances[queries[rows]] = part.distances[:, :k]

    in_threads(renumber, spans(len(keys), 4096))
    return found
