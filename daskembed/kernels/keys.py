"""A neighbour as one sortable key. This module does not load Numba.

A key is a non-negative float32 distance above a 32-bit index, so that one integer comparison
orders by distance and breaks ties by index.
"""

import numpy as np

INDEX_BITS = 0xFFFFFFFF  # all of them are set in an unfilled place
EMPTY = int(np.float32(np.inf).view(np.int32)) << 32 | INDEX_BITS


def empty_heaps(n_queries: int, k: int) -> np.ndarray:
    return np.full((n_queries, k), EMPTY, np.int64)


def make_keys(distances: np.ndarray, indices: np.ndarray) -> np.ndarray:
    keys = np.abs(distances).view(np.int32).astype(np.int64)  # -0.0 would sort first
    keys <<= 32
    keys |= indices
    return keys


def split_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices and distances. An unfilled place has index -1 and an infinite distance."""
    return keys.astype(np.int32), (keys >> 32).astype(np.int32).view(np.float32)
