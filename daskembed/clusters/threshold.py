"""Proposing a threshold for groups, from each entry's distance to its nearest other.

Where a collection holds families, such as clones, those distances have two peaks: one of the
entries that have a relative, and one of those that have none. The valley between parts them.
"""

from dataclasses import dataclass

import numpy as np

from daskembed.clusters.groups import Entries
from daskembed.neighbors.exact import Neighbors

_SAMPLE, _BINS = 20_000, 400
_SHALLOWEST = 0.8  # a valley's height, as a share of the lower peak's
_SMALLEST_SIDE = 0.02  # the share of entries on each side of a valley


@dataclass(frozen=True)
class Proposal:
    threshold: float
    in_valley: bool  # if there is none, the threshold is the median


def nearest_in_partition(entries: Entries, neighbors: Neighbors) -> np.ndarray:
    """The distances to the nearest other entry, for a sample of those whose lists hold one."""
    sample = np.arange(0, len(entries), len(entries) // _SAMPLE + 1)
    items, n_items = entries.item[sample], len(neighbors.indices)
    indices, distances = neighbors.indices[items], neighbors.distances[items]
    keys = entries.partition[sample, None] * n_items + indices
    beside = np.isin(keys, entries.partition * n_items + entries.item) & (indices >= 0)
    return np.where(beside, distances, np.inf).min(axis=1)[beside.any(axis=1)]


def propose_threshold(nearest: np.ndarray) -> Proposal:
    """The deepest valley of the distances' density, to two significant figures."""
    if not len(nearest):
        return Proposal(0.0, in_valley=False)
    valley = _deepest_valley(nearest) if np.ptp(nearest) else None
    threshold = np.median(nearest) if valley is None else valley
    return Proposal(float(f"{threshold:.2g}"), valley is not None)


def _deepest_valley(distances: np.ndarray) -> float | None:
    from scipy.ndimage import gaussian_filter1d

    counts, edges = np.histogram(distances, _BINS, (0, distances.max()))
    density = gaussian_filter1d(counts.astype(float), _bandwidth(distances) / edges[1])
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    below = counts.cumsum() / len(distances)
    parts_them = (below >= _SMALLEST_SIDE) & (below <= 1 - _SMALLEST_SIDE)
    heights = np.where(parts_them, density / peaks.clip(1e-12), 1)
    if heights.min() > _SHALLOWEST:
        return None
    floor = np.flatnonzero(heights == heights.min())
    return float(edges[floor[len(floor) // 2]])


def _bandwidth(distances: np.ndarray) -> float:
    """Silverman's rule, but wide enough to blur the steps of a distance that counts edits."""
    silverman = 0.9 * distances.std() * len(distances) ** -0.2
    values, counts = np.unique(distances, return_counts=True)
    step = np.average(np.diff(values), weights=counts[1:])
    return float(max(silverman, min(step, distances.std() / 2)))
