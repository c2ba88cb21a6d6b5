"""Each record's nearest records, with identity and coverage, for the report."""

from typing import Any

import numpy as np
import pandas as pd

from daskembed.output.report.packing import coded
from daskembed.pipeline.searching.command import search
from daskembed.store import Store

_MAX_LINKS = 600_000
_FEWEST, _MOST = 2, 10  # for each record; the neighbour map needs two
_MAX_ALIGNED = 300  # records
# Under these a distance is a share of edits, so the page works out identity and coverage itself.
_SHARES_OF_EDITS = {"normalized_levenshtein": "longer", "infix": "shorter"}


def neighbor_data(store: Store) -> dict[str, Any]:
    """`records` has `each` entries for each record, nearest first, and -1 where there are fewer."""
    each = _each(store)
    graph = store.neighbor_graph(each)
    counts = np.diff(graph.indptr)
    known = np.arange(each) < counts[:, None]
    records, distances = np.full(known.shape, -1, np.int32), np.zeros(known.shape, np.float32)
    records[known], distances[known] = graph.indices, graph.data
    return {"each": each, "records": records, "distance": coded(pd.Series(distances.ravel()))}


def aligned_pairs(store: Store, rows: np.ndarray) -> list[list[float]]:
    """A record, a neighbour, their identity and coverage; for the first few of these rows."""
    if store.kind != "sequences" or edits_per(store) or not len(rows):
        return []
    rows = rows[:_MAX_ALIGNED]
    hits = search(store, rows=rows, n=_each(store))
    if "identity" not in hits:  # the user's own distances may come without sequences
        return []
    hits["record"] = rows[np.cumsum(hits["rank"] == 1) - 1]
    return (
        hits[["record", "row", "identity", "coverage"]].dropna().round(4).to_dict("split")["data"]
    )


def _each(store: Store) -> int:
    return int(np.clip(_MAX_LINKS // store.n_records, _FEWEST, _MOST))


def edits_per(store: Store) -> str | None:
    """Whose length the store's distance divides the edits by, if it counts plain edits."""
    if store.kind != "sequences" or list(store.settings.get("costs") or [1, 1, 1]) != [1, 1, 1]:
        return None
    return _SHARES_OF_EDITS.get(store.settings["metric"])
