"""Shortest paths through the graph that joins each record to its K nearest."""

from functools import partial
from typing import NamedTuple

import numpy as np

from daskembed import progress
from daskembed.kernels import paths
from daskembed.kernels.keys import make_keys
from daskembed.kernels.products import WIDTH, aligned, padded, strips
from daskembed.maps.eigen import row_spans
from daskembed.parallel.execution import in_threads, spans

_PIVOTS = 256
_SWEEPS = 8  # more than paths through a dense graph usually need to settle
# Seconds on one core: for an update of Floyd-Warshall, and for a node and an edge of Dijkstra.
UPDATE_SECONDS, _NODE_SECONDS, _EDGE_SECONDS = 2.2e-11, 8e-8, 2e-9


class Geodesics(NamedTuple):
    paths: np.ndarray  # padded to whole tiles
    cutoffs: np.ndarray  # the key of the farthest neighbour that each item chose
    components: int  # how many had to be joined
    closed: bool  # if not, `paths` holds only the edges

    def from_outside(self, distances: np.ndarray, linked: np.ndarray) -> np.ndarray:
        """Shortest paths from new records, given their edges: (strip, item, record in strip)."""
        first_steps = np.full((len(distances), len(self.paths)), np.inf, np.float32)
        np.copyto(first_steps[:, : distances.shape[1]], distances, where=linked)
        found = strips(first_steps.T, np.inf)
        if self.closed:
            for strip in found:
                paths.extend_paths(self.paths, strip)
        else:
            in_threads(self._settle, found, "Shortest paths")
        return found[:, : distances.shape[1]]

    def _settle(self, strip: np.ndarray) -> None:
        while True:
            before = strip.copy()
            paths.extend_paths(self.paths, strip)
            if np.array_equal(strip, before):
                return


def cutoffs(keys: np.ndarray, weights_by_rank: np.ndarray, total: float) -> np.ndarray:
    """In each row, the key at which the nearest records, copies included, add up to `total`."""
    count = min(keys.shape[1], int(np.ceil(total / weights_by_rank.min())))
    nearest = np.partition(keys, count - 1)[:, :count]
    if weights_by_rank.min() == weights_by_rank.max():
        return nearest[:, -1].copy()
    nearest.sort()
    short = (weights_by_rank.take(nearest & 0xFFFFFFFF).cumsum(axis=1) < total).sum(axis=1)
    return nearest[np.arange(len(keys)), short.clip(max=count - 1)]


def geodesics(
    distances: np.ndarray,
    weights: np.ndarray,
    ranks: np.ndarray,
    n_neighbors: float,
    n_outside: int | None = None,
) -> Geodesics:
    """Among the first `len(ranks)` items of `distances`.

    If only the paths from `n_outside` new records are wanted, the others may never be found.
    """
    n, by_rank = len(ranks), np.argsort(ranks)

    def row_cutoffs(rows: slice) -> np.ndarray:
        return cutoffs(make_keys(distances[rows, :n], ranks), weights[by_rank], n_neighbors + 1)

    limits = np.concatenate(in_threads(row_cutoffs, spans(n, max(8, 250_000 // n))))
    graph = aligned((padded(n), padded(n)))
    graph[n:], graph[:, n:] = np.inf, np.inf
    link = partial(paths.link_neighbors, distances, ranks, limits, graph)
    edges = sum(in_threads(lambda rows: link(rows.start, rows.stop), row_spans(n)))

    labels = paths.label_components(graph, n)
    components = int(labels.max()) + 1
    if components > 1:
        # Number the components by content too, as ties between bridges follow their order.
        firsts = np.unique(labels[by_rank], return_index=True)[1]
        labels = np.argsort(np.argsort(firsts))[labels]
        paths.bridge_components(distances, by_rank, labels, components, graph)
    edges += components**2
    if n * (n * _NODE_SECONDS + edges * _EDGE_SECONDS) < n**3 / 2 * UPDATE_SECONDS:
        _dijkstra(graph, n)
    elif n_outside is not None and _SWEEPS * padded(n_outside) < n / 2:
        return Geodesics(graph, limits, components, closed=False)
    else:
        _floyd_warshall(graph)
    _mirror(graph)
    return Geodesics(graph, limits, components, closed=True)


def _dijkstra(graph: np.ndarray, n: int) -> None:
    ends = [np.flatnonzero(row < np.inf).astype(np.int32) for row in graph[:n]]
    lengths = np.concatenate([row[linked] for row, linked in zip(graph, ends, strict=False)])
    starts = np.cumsum([0, *map(len, ends)])
    search = partial(paths.dijkstra, starts, np.concatenate(ends), lengths, graph)
    in_threads(lambda rows: search(rows.start, rows.stop), spans(n, 128), "Shortest paths")


def _floyd_warshall(graph: np.ndarray) -> None:
    """Blocked, and on the lower triangle only, so that each round is one min-plus product."""
    n_strips = len(graph) // WIDTH
    longest_first = spans(n_strips, 4)[::-1]
    for pivots in spans(len(graph), _PIVOTS):
        progress.report("Shortest paths", pivots.start / len(graph))
        block = graph[pivots, pivots]
        closed = np.tril(block) + np.tril(block, -1).T
        paths.close_paths(closed)
        panel = aligned((n_strips, len(closed), WIDTH))
        fill = partial(paths.fill_panel, graph, pivots.start, closed, panel)
        relax = partial(paths.relax_through, graph, panel)
        for step, parts in (fill, spans(n_strips, 48)), (relax, longest_first):
            in_threads(lambda s, step=step: step(s.start, s.stop), parts)  # type: ignore[misc]


def _mirror(graph: np.ndarray) -> None:
    def copy(rows: slice) -> None:
        for columns in spans(rows.start, 256):
            graph[columns, rows] = graph[rows, columns].T
        graph[rows, rows] = np.tril(graph[rows, rows]) + np.tril(graph[rows, rows], -1).T

    in_threads(copy, spans(len(graph), 256)[::-1])
