"""Improving a neighbour graph whose rows are sorted keys (see `keys`)."""

import numpy as np

from daskembed.kernels.jit import inlined, kernel
from daskembed.kernels.keys import INDEX_BITS

_RANK_OFFSET = 2  # a neighbour's vote weighs 1 / (its rank + this)


@inlined
def _insert(row: np.ndarray, key: int) -> None:
    """Put `key` in its place, unless it is too far or the row holds that neighbour already."""
    place = len(row) - 1
    if key >= row[place]:
        return
    held = False
    for other in row:
        held |= (other ^ key) & INDEX_BITS == 0
    if held:
        return
    while place > 0 and row[place - 1] > key:
        row[place] = row[place - 1]
        place -= 1
    row[place] = key


@kernel
def merge_rows(graph: np.ndarray, rows: np.ndarray, found: np.ndarray) -> None:
    """Offer the keys `found[i]` to row `rows[i]`."""
    for i in range(len(rows)):
        for key in found[i]:
            if key & INDEX_BITS != INDEX_BITS:
                _insert(graph[rows[i]], key)


@kernel
def mirror_edges(graph: np.ndarray, leaves: np.ndarray) -> None:
    """Offer each edge to its other end. Within a leaf, both ends have met already."""
    for item in range(len(graph)):
        for key in graph[item]:
            other = key & INDEX_BITS
            if other != INDEX_BITS and leaves[other] != leaves[item]:
                _insert(graph[other], key - other + item)


@kernel
def elect_leaves(
    neighbors: np.ndarray,
    link_rows: np.ndarray,
    links: np.ndarray,
    leaf_at: np.ndarray,
    visited: np.ndarray,
    first_leaves: np.ndarray,
    least_share: float,
    elected: np.ndarray,
) -> None:
    """Fill each row of `elected` with the unvisited leaves that have the most votes.

    Each of a query's `neighbors` votes for the leaves of its own nearest, `links[link_rows[...]]`,
    but not for those that the query has found already. A leaf needs `least_share` of all votes.
    """
    votes, candidates = np.zeros(leaf_at[-2] + 1), np.empty(leaf_at[-2] + 1, np.int64)
    found = np.zeros(len(leaf_at), np.bool_)
    for query in range(len(neighbors)):
        for neighbor in neighbors[query]:
            found[neighbor] = True
        count, total = 0, 0.0
        for rank, neighbor in enumerate(neighbors[query]):
            if neighbor < 0:
                break
            weight = 1 / (rank + _RANK_OFFSET)
            total += weight * links.shape[1]
            for linked in links[link_rows[neighbor]]:
                leaf = leaf_at[linked]
                if leaf >= first_leaves[query] and not found[linked]:
                    if votes[leaf] == 0:
                        candidates[count] = leaf
                        count += 1
                    votes[leaf] += weight
        for neighbor in neighbors[query]:
            found[neighbor] = False
        for leaf in visited[query]:
            if leaf >= 0:
                votes[leaf] = 0
        for place in range(elected.shape[1]):
            best, most = -1, least_share * total
            for leaf in candidates[:count]:
                if votes[leaf] > most:
                    best, most = leaf, votes[leaf]
            if best < 0:
                break
            elected[query, place], votes[best] = best, 0
        for leaf in candidates[:count]:
            votes[leaf] = 0
