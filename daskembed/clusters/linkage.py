"""Single linkage: the connected components of a radius graph that is only partly known."""

import logging
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from daskembed import progress
from daskembed.clusters.groups import (
    BATCH,
    Edges,
    RadiusGraph,
    adjacency,
    greedy_centroids,
    joined_edges,
)
from daskembed.kernels.keys import make_keys
from daskembed.parallel.execution import spans

log = logging.getLogger(__name__)

_MAX_EXHAUSTIVE = 30_000  # crowded entries of which single linkage compares every pair
_MAX_STRANGERS = 128  # past that, the most that it compares with each centroid's members


def single_linkage(graph: RadiusGraph) -> np.ndarray:
    """The first entry of each entry's connected component."""
    n = len(graph.texts)
    centroid = greedy_centroids(graph)  # a cheap way to link most of each crowd
    links = [(graph.known.rows, graph.known.columns), (np.arange(n), centroid)]
    component = _components(links, n)
    bridges = [(np.arange(n), component), *_bridges(graph, component, centroid)]
    return _components(bridges, n)


def _components(links: list[tuple[np.ndarray, np.ndarray]], n: int) -> np.ndarray:
    from scipy.sparse.csgraph import connected_components

    rows, columns = map(np.concatenate, zip(*links, strict=True))
    labels = connected_components(adjacency(rows, columns, n), directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def _bridges(
    graph: RadiusGraph, component: np.ndarray, centroid: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The pairs of components that an edge between two crowded entries joins."""
    n, crowded = len(component), graph.crowded
    sizes = np.bincount(component[crowded], minlength=n)[component]
    # The largest component of a partition comes last, so that its entries are never queries.
    order = np.lexsort([key[crowded] for key in (centroid, component, sizes, graph.partition)])
    crowded, partitions = crowded[order], graph.partition[crowded[order]]
    in_reach = None
    if len(crowded) > _MAX_EXHAUSTIVE:
        in_reach = _strangers_in_reach(graph, crowded, component, centroid)
    for span in spans(len(crowded), BATCH):
        batch = crowded[span]
        if in_reach is None:
            others = crowded[span.start : partitions.searchsorted(partitions[span][-1], "right")]
            others = others[component[others] != component[batch[0]]]
        else:
            others = np.unique(in_reach[np.unique(centroid[batch])].indices)
        for part in spans(len(others), 16 * BATCH):
            rows, columns, _ = graph.search(batch, others[part])
            yield np.divmod(np.unique(component[rows] * n + component[columns]), n)
        progress.report("Links", span.stop / len(crowded))


def _strangers_in_reach(
    graph: RadiusGraph, crowded: np.ndarray, component: np.ndarray, centroid: np.ndarray
) -> sparse.csr_array:
    """For each centroid, the crowded entries of other components within two radii.

    By the triangle inequality, no other entry can be linked to one of its members. Where they are
    very many, only the nearest are kept, or the work would be quadratic.
    """
    n, centroids = len(component), np.unique(centroid[crowded])
    kept, is_complete = joined_edges([]), True
    for span in spans(len(crowded), 4 * BATCH):
        beside = centroids[np.isin(graph.partition[centroids], graph.partition[crowded[span]])]
        if not np.ptp(component[crowded[span]]):
            beside = beside[component[beside] != component[crowded[span.start]]]
        entries, near, distances = graph.search(crowded[span], beside, 2 * graph.radius)
        apart = component[entries] != component[near]
        found = joined_edges([kept, Edges(near[apart], entries[apart], distances[apart])])
        kept = _nearest_of_each_row(found, _MAX_STRANGERS)
        is_complete &= len(kept.rows) == len(found.rows)
        progress.report("Nearby groups", span.stop / len(crowded))
    if not is_complete:
        log.warning(
            "So many groups lie near each other that only the likeliest links between them were "
            "tried, and a few may be missed."
        )
    return adjacency(kept.rows, kept.columns, n)


def _nearest_of_each_row(edges: Edges, count: int) -> Edges:
    order = np.lexsort((make_keys(edges.distances, edges.columns), edges.rows))
    rows = edges.rows[order]
    order = order[np.arange(len(rows)) - rows.searchsorted(rows) < count]
    return Edges(*(values[order] for values in edges))
