"""Shortest paths on a dense, symmetric float32 graph, where infinity means no edge."""

import numpy as np

from daskembed.kernels.heaps import distance_of, make_key
from daskembed.kernels.jit import kernel
from daskembed.kernels.products import HEIGHT, WIDTH, min_plus_tile


@kernel
def link_neighbors(
    distances: np.ndarray,
    ranks: np.ndarray,
    cutoffs: np.ndarray,
    graph: np.ndarray,
    first: int,
    last: int,
) -> int:
    """Keep the distances that either end accepts, in rows `first` to `last`, and count them."""
    n, edges = len(ranks), 0
    for i in range(first, last):
        row, out, rank, cutoff = distances[i], graph[i], ranks[i], cutoffs[i]
        for j in range(n):
            linked = (make_key(row[j], ranks[j]) <= cutoff) | (make_key(row[j], rank) <= cutoffs[j])
            out[j] = row[j] if linked else np.float32(np.inf)
            edges += linked
        out[i] = 0
    return edges


@kernel
def label_components(graph: np.ndarray, n: int) -> np.ndarray:
    labels, queue = np.full(n, -1, np.int64), np.empty(n, np.int64)
    head = tail = component = 0
    for seed in range(n):
        if labels[seed] >= 0:
            continue
        labels[seed], queue[tail] = component, seed
        tail += 1
        while head < tail < n:
            row = graph[queue[head]]
            head += 1
            for j in range(n):
                if labels[j] < 0 and row[j] < np.inf:
                    labels[j], queue[tail] = component, j
                    tail += 1
        component += 1
    return labels


@kernel
def bridge_components(
    distances: np.ndarray, by_rank: np.ndarray, labels: np.ndarray, count: int, graph: np.ndarray
) -> None:
    """Join every two components by their closest pair. Ties go to the lowest ranks."""
    best, ends = np.empty(count, np.float32), np.empty((count, 2), np.int64)
    for component in range(1, count):
        best[:] = np.inf
        for i in by_rank:
            if labels[i] == component:
                for j in by_rank:
                    if distances[i, j] < best[labels[j]]:
                        best[labels[j]] = distances[i, j]
                        ends[labels[j], 0], ends[labels[j], 1] = i, j
        for other in range(component):
            i, j = ends[other, 0], ends[other, 1]
            graph[i, j] = graph[j, i] = best[other]


@kernel
def close_paths(block: np.ndarray) -> None:
    """Plain Floyd-Warshall, for one small block."""
    through = np.empty(len(block), np.float32)
    for k in range(len(block)):
        for j in range(len(block)):
            through[j] = block[k, j]
        for i in range(len(block)):
            row, to_pivot = block[i], block[i, k]
            for j in range(len(block)):
                row[j] = min(row[j], to_pivot + through[j])


@kernel
def fill_panel(
    graph: np.ndarray, pivot: int, closed: np.ndarray, panel: np.ndarray, first: int, last: int
) -> None:
    """Write, as strips, the shortest paths from a block of pivots. Reads the lower triangle."""
    depth = len(closed)
    direct = np.empty((depth, WIDTH), np.float32)
    for strip in range(first, last):
        for j in range(WIDTH):
            node = strip * WIDTH + j
            for k in range(depth):
                direct[k, j] = graph[max(node, pivot + k), min(node, pivot + k)]
                panel[strip, k, j] = np.inf
        for row in range(0, depth, HEIGHT):
            at = (strip * depth + row) * WIDTH
            min_plus_tile((panel, at, WIDTH, closed, row * depth, depth, 1, direct, 0, depth))


@kernel
def relax_through(graph: np.ndarray, panel: np.ndarray, first: int, last: int) -> None:
    """Shorten paths by way of the panel's pivots, in some strips of the lower triangle's rows."""
    n, depth = len(graph), panel.shape[1]
    for column_strip in range(last):
        for row in range(max(first, column_strip) * WIDTH, last * WIDTH, HEIGHT):
            left = row // WIDTH * depth * WIDTH + row % WIDTH
            at, right = row * n + column_strip * WIDTH, column_strip * depth * WIDTH
            min_plus_tile((graph, at, n, panel, left, 1, WIDTH, panel, right, depth))


@kernel
def extend_paths(graph: np.ndarray, strip: np.ndarray) -> None:
    """Shorten a strip of paths, one from each of WIDTH sources to each node, by one more edge."""
    n = len(graph)
    for node in range(0, n, HEIGHT):
        min_plus_tile((strip, node * WIDTH, WIDTH, graph, node * n, n, 1, strip, 0, n))


@kernel
def dijkstra(
    starts: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
    out: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Fill rows `first` to `last` from a graph in CSR form."""
    heap = np.empty(len(ends) + 2, np.int64)
    for source in range(first, last):
        best = out[source]
        best[:] = np.inf
        best[source], heap[0], size = 0, source, 1
        while size:
            key, size = heap[0], size - 1
            moved, place, child = heap[size], 0, 1
            while child < size:
                child += heap[child + 1] < heap[child]
                if moved <= heap[child]:
                    break
                heap[place], place, child = heap[child], child, 2 * child + 1
            heap[place] = moved
            node, reached = key & 0xFFFFFFFF, distance_of(key)
            if reached > best[node]:
                continue
            for edge in range(starts[node], starts[node + 1]):
                end, length = ends[edge], reached + lengths[edge]
                if length < best[end]:
                    best[end], key, place = length, make_key(length, end), size
                    size += 1
                    while place and heap[(place - 1) >> 1] > key:
                        heap[place], place = heap[(place - 1) >> 1], (place - 1) >> 1
                    heap[place] = key
