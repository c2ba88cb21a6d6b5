"""The nearest record of a given class, for a person to check a verdict against."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from daskembed.labels.entries import BLANK, Entries, blocks

Between = Callable[[np.ndarray, np.ndarray], np.ndarray]

_MOST_SEARCHED = 4096  # members of a class, so that the search stays linear


def nearest_of_class(
    entries: Entries, classes: np.ndarray, needed: np.ndarray, between: Between | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's nearest other entry in `classes[entry]`, and its distance; or -1 and NaN.

    Where the neighbours hold none and one is `needed`, `between` searches the class.
    """
    nearest, distance = np.full(len(entries), -1), np.full(len(entries), np.nan, np.float32)
    for block in blocks(len(entries)):
        hits = entries.label_of(entries.neighbors[block]) == classes[block, None]
        rows = np.flatnonzero(hits.any(axis=1) & (classes[block] != BLANK))
        found = (block.start + rows, hits[rows].argmax(axis=1))
        nearest[found[0]], distance[found[0]] = entries.neighbors[found], entries.distances[found]

    twins = entries.find(entries.item, classes)
    has_twin = (twins >= 0) & (classes != entries.label) & (classes != BLANK)
    nearest[has_twin], distance[has_twin] = twins[has_twin], 0

    missing = np.flatnonzero(needed & (nearest < 0) & (classes != BLANK))
    if between is not None and len(missing):
        members = pd.Series(entries.label).groupby(entries.label).indices
        for label, places in pd.Series(missing).groupby(classes[missing]).indices.items():
            searched = members[label][:: -(-len(members[label]) // _MOST_SEARCHED)]
            for block in blocks(len(places)):
                rows = missing[places[block]]
                table = np.asarray(between(entries.item[rows], entries.item[searched]))
                table = np.where(rows[:, None] == searched, np.inf, table)
                nearest[rows], distance[rows] = searched[table.argmin(axis=1)], table.min(axis=1)
    return nearest, distance
