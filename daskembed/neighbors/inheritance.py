"""Giving the items that lack a value their neighbours'."""

import numpy as np

from daskembed.parallel.execution import in_threads, spans


def inherited(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Each -1 in `values` replaced by the value of the item's nearest neighbour that has one.

    Values spread along the graph, so only an item that no path leads from to a value keeps its -1.
    """
    values = np.append(values, -1)  # for an unfilled place

    def nearest_value(items: np.ndarray) -> np.ndarray:
        offered = values[indices[items]]
        return offered[np.arange(len(items)), (offered >= 0).argmax(axis=1)]

    while len(lacking := np.flatnonzero(values[:-1] < 0)):
        parts = [lacking[part] for part in spans(len(lacking), 8192)]
        values[lacking] = np.concatenate(in_threads(nearest_value, parts))
        if (values[lacking] < 0).all():
            break
    return values[:-1]
