"""Choosing records, and reading them in blocks or as a sample, whatever the size of the store."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from daskembed.errors import InputError
from daskembed.store import Rows, Store, snapshot_of

# A range stands for all the records without listing them.
Selection = range | np.ndarray
BLOCK = 2**18
_CELLS = 2**17  # of a grid about as fine as the points that are drawn


def blocks(rows: Selection, size: int = BLOCK) -> Iterator[np.ndarray]:
    for start in range(0, len(rows), size):
        yield listed(rows[start : start + size])


def listed(rows: Selection) -> np.ndarray:
    return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows


def sample(rows: Selection, most: int) -> np.ndarray:
    """All the rows or, if they are too many, the same random ones every time."""
    if len(rows) <= most:
        return listed(rows)
    places = np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))
    return places + rows.start if isinstance(rows, range) else rows[places]


def covering_sample(store: Store, most: int) -> np.ndarray:
    """A random sample, and a record from every place on each map that any record lies in."""
    drawn = sample(range(store.n_records), most)
    return np.unique(np.concatenate([drawn, *(_cover(store, name, drawn) for name in store.maps)]))


def _cover(store: Store, name: str, drawn: np.ndarray) -> np.ndarray:
    """One record for each cell of a grid over the sample, and all those outside the grid."""
    sampled = store.coordinates(name, drawn)[:, :3]
    low, high = np.nanmin(sampled, axis=0), np.nanmax(sampled, axis=0)
    shape = [round(_CELLS ** (1 / len(low)))] * len(low)
    scale = (shape[0] - 1) / np.where(high > low, high - low, 1)
    owners, outside = np.full(np.prod(shape), -1), []
    for block in blocks(range(store.n_records)):
        points = store.coordinates(name, block)[:, :3]
        inside = ((points >= low) & (points <= high)).all(axis=1)
        cells = ((points[inside] - low) * scale).astype(np.intp)
        owners[np.ravel_multi_index(tuple(cells.T), shape)] = block[inside]
        outside.append(block[~inside & np.isfinite(points[:, 0])])
    return np.concatenate([owners[owners >= 0], *outside])


def best_map(store: Store) -> str:
    """The map whose neighbours are most often true ones; the first, if none was judged."""
    quality = store.summary("quality") if "quality" in store.results else {}

    def merit(name: str) -> list[float]:
        figures = quality.get(name, {})
        return [figures.get("true_neighbors") or 0, figures.get("trustworthiness") or 0]

    return max(store.maps, key=merit)


def chosen_map(store: Store, name: str | None) -> str:
    """The map of that name, or the store's first."""
    if not store.maps:
        raise InputError(f"{store.path} holds no map; make one with `daskembed embed`")
    if name is not None and name.lower() not in store.maps:
        raise InputError(f"{store.path} has no map {name!r}; choose from {', '.join(store.maps)}")
    return name.lower() if name else store.maps[0]


def cluster_column(store: Store, map_name: str) -> str | None:
    """The column of the clusters that go with a map: genes have the same ones on every map."""
    if store.kind == "expression":
        return "cluster" if "clusters/profiles" in store.results else None
    return f"{map_name}_cluster" if f"clusters/{map_name}" in store.results else None


def select(store: Store, rows: Rows, label: Any, cluster: Any, map_name: str | None) -> Selection:
    """The records that meet every condition given. A label or a cluster may be a list of them."""
    chosen: Selection = (
        range(store.n_records) if rows is None else snapshot_of(store).row_numbers(rows)
    )
    if label is not None:
        chosen = _matching(store, chosen, "label", [str(each).strip() for each in _several(label)])
    if cluster is not None:
        column = cluster_column(
            store, "" if store.kind == "expression" else chosen_map(store, map_name)
        )
        if column is None:
            raise InputError(f"{store.path} holds no such clusters; run `daskembed cluster`")
        chosen = _matching(store, chosen, column, _several(cluster))
    if not len(chosen):
        raise InputError("no records are selected")
    return chosen


def _several(values: Any) -> list[Any]:
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def _matching(store: Store, rows: Selection, column: str, wanted: list[Any]) -> np.ndarray:
    found, seen = [np.empty(0, np.int64)], set()
    for block in blocks(rows):
        values = store.table([column], block)[column]
        found.append(block[values.isin(wanted).to_numpy()])
        seen.update(values.unique().tolist())
    if absent := [value for value in wanted if value not in seen]:
        known = ", ".join(map(repr, sorted(seen)[:12])) + ", ..." * (len(seen) > 12)
        among = "record" if len(rows) == store.n_records else "selected record"
        raise InputError(f"no {among} has the {column} {absent[0]!r}; there are {known}")
    return np.concatenate(found)
