"""The k nearest candidates of each query, kept as max-heaps of sortable keys."""

import numpy as np

from daskembed.kernels.jit import inlined, kernel


@inlined
def make_key(distance: float, index: int) -> np.int64:
    return np.int64(np.float32(abs(distance)).view(np.int32)) << 32 | index


@inlined
def distance_of(key: int) -> np.float32:
    return np.int32(key >> 32).view(np.float32)


@inlined
def offer(heaps: np.ndarray, query: int, key: int) -> None:
    """Let `key` replace the query's worst candidate, if it is better."""
    if key >= heaps[query, 0]:
        return
    size, place, child = heaps.shape[1], 0, 1
    while child < size:
        if child + 1 < size:
            child += heaps[query, child + 1] > heaps[query, child]
        if heaps[query, child] <= key:
            break
        heaps[query, place] = heaps[query, child]
        place, child = child, 2 * child + 1
    heaps[query, place] = key


@kernel
def offer_block(heaps: np.ndarray, distances: np.ndarray, first_index: int) -> None:
    """Offer every entry of a block of distances. NaN is never a neighbour."""
    for query in range(len(distances)):
        row, worst = distances[query], distance_of(heaps[query, 0])
        for column in range(len(row)):
            if row[column] <= worst:
                offer(heaps, query, make_key(row[column], first_index + column))
                worst = distance_of(heaps[query, 0])
