"""A store's distances and neighbours, with a row for each record."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from daskembed.distances.collection import Collection
from daskembed.neighbors.exact import Neighbors, record_graph
from daskembed.store.manifest import Column, Json
from daskembed.store.snapshot import Snapshot

if TYPE_CHECKING:
    import dask.array as da


def point_names(course: Json) -> list[str]:
    """A distinct name for each point of a profile, such as "2h", or "KO_2h" among conditions."""
    points = course["time_points"]
    conditions = course.get("conditions") or [""] * len(points)
    names, copies = [], Counter[str]()
    for condition, point in zip(conditions, points, strict=True):
        name = f"{condition}_{point}" if condition else point
        copies[name] += 1
        names.append(name if copies[name] == 1 else f"{name}-{copies[name] - 1}")
    return names


def memberships(store: Snapshot, rows: np.ndarray) -> np.ndarray | None:
    result, key = store.results.get("clusters/profiles"), "clusters/profiles/memberships"
    if result is None or key not in result.arrays:
        return None
    return store.per_record("clusters/profiles", Column(key, "item", None), rows)


def record_distances(store: Snapshot, rows: np.ndarray, columns: np.ndarray) -> "da.Array":
    import dask.array as da

    from daskembed.distances.measures import stored_measure
    from daskembed.distances.pairwise import between_sequences, pairwise_distances

    def read(result: str, name: str, numbers: np.ndarray) -> np.ndarray:
        return store.per_record(result, Column(f"{result}/{name}", "item", None), numbers)

    if store.kind == "expression":
        measure = stored_measure(store.manifest.settings)
        x, y = (measure.values(read("profiles", "values", side)) for side in (rows, columns))
        return pairwise_distances(x, y, metric=measure.name)
    row_items, column_items = store.index(rows), store.index(columns)
    stored = store.item_distances()
    if stored.shape[0] == stored.shape[1] and len(rows) and len(columns):
        return stored.between(row_items, column_items)
    texts = read("sequences", "text", rows).tolist()
    others = None if np.array_equal(rows, columns) else read("sequences", "text", columns).tolist()
    mapped = da.from_array(row_items >= 0, 4096)[:, None] & da.from_array(column_items >= 0, 4096)
    return da.where(mapped, between_sequences(texts, others, store.distance), np.nan)


def neighbor_graph(store: Snapshot, k: int) -> sparse.csr_matrix:
    indices, distances = (store.array("neighbors", name)[:, :k] for name in Neighbors._fields)
    n = len(indices)
    # Each item leads its own list, for the sake of its copies. Records that were left out share
    # one more item, which has no neighbours and is nobody's.
    indices = np.pad(np.column_stack([np.arange(n), indices]), ((0, 1), (0, 0)), constant_values=-1)
    distances = np.pad(distances, ((0, 1), (1, 0)))
    records = Collection(range(n + 1), store.index() % (n + 1))
    return record_graph(Neighbors(indices, distances), records, records, k, drop_self=True)
