"""The records of a store that are nearest to a sequence, an ID, or each record of a file."""

import os
import re
from typing import Any

import numpy as np
import pandas as pd

from daskembed.distances.edit import EditDistance
from daskembed.errors import InputError
from daskembed.neighbors.exact import Neighbors, nearest
from daskembed.pipeline import jobs
from daskembed.pipeline.options import groups
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.options.reading_commands import Search
from daskembed.pipeline.space import Space, space_of
from daskembed.store import Snapshot, Store, open, snapshot_of


@taking(Search)
def search(options: Search) -> pd.DataFrame:
    """The n nearest records of each query, exactly, nearest first.

    A stored record is not its own neighbour. Columns: query, rank, row, id, label, distance,
    and strand where both are compared.
    """
    opened = options.store if isinstance(options.store, Store) else open(options.store)
    store, query, rows, n = snapshot_of(opened), options.query, options.rows, options.n
    if (query is None) == (rows is None):
        raise InputError("give either a query or rows")
    own_group, other_group = groups.SequenceReading, groups.ExpressionReading
    if store.kind == "expression":
        own_group, other_group = other_group, own_group  # type: ignore[assignment]
    options.refuse(other_group, f"a store of {store.kind}")
    reading = options.given(groups.Reading) | options.given(own_group)
    if isinstance(query, str):
        named = np.flatnonzero(store.records(["id"])["id"] == query.strip())
        rows = named if len(named) else None
    space = space_of(store)
    if rows is None:
        names, queries = _read_queries(store, space, query, reading)
        own = np.full(len(names), -1)
    else:
        own = store.row_numbers(rows)
        table = opened.table(["id", "status"], own)
        if (table["status"] != "ok").all():
            raise InputError(f"{table['id'].iloc[0]} was left out: {table['status'].iloc[0]}")
        table = table[table["status"] == "ok"]
        names, own = table["id"].to_numpy(), table.index.to_numpy()
        queries = space.items[store.index(own)]
    with jobs.running(options):
        found = _stored(store, own, n) or nearest(
            queries, space.items, min(n + 1, store.n_items), space.distance
        )
    hits = _records(opened, found, own, n)
    if isinstance(space.distance, EditDistance) and space.distance.both_strands:
        hits["strand"] = _strands(opened, space, queries, hits)
    hits["query"] = np.asarray(names, object)[hits["query"]]
    return hits


def _read_queries(
    store: Snapshot, space: Space, query: Any, reading: dict[str, Any]
) -> tuple[Any, Any]:
    from daskembed.readers import read_sequences

    typed = isinstance(query, str) and not os.path.exists(query)  # noqa: PTH110
    if typed and (store.kind == "expression" or not re.fullmatch(r"[A-Za-z*\s-]+", query)):
        raise InputError(f"{query[:60]!r} is not an ID in the store, a file or a sequence")
    if store.kind == "expression":
        from daskembed.pipeline.expression.input import read_like

        names, profiles = read_like(store, query, **reading)
        return names, space.distance.points(profiles)  # type: ignore[attr-defined]
    source = {"query": query} if typed else query
    records = read_sequences(source, **{"alphabet": store.manifest.settings["alphabet"]} | reading)
    usable = records.table["status"] == "ok"
    if not usable.any():
        raise InputError(f"the query was left out: {records.table['status'].iloc[0]}")
    return records.table["id"][usable].to_numpy(), [text for text in records.sequences if text]


def _stored(store: Snapshot, own: np.ndarray, n: int) -> Neighbors | None:
    """From the store's neighbour graph, where that reaches. An item leads its own list."""
    if (own < 0).any() or "neighbors" not in store.results:
        return None
    if n > store.array("neighbors", "indices").shape[1]:
        return None
    items = store.index(own)
    indices, distances = (store.array("neighbors", name)[items, :n] for name in Neighbors._fields)
    return Neighbors(np.column_stack([items, indices]), np.pad(distances, ((0, 0), (1, 0))))


def _records(store: Store, found: Neighbors, own: np.ndarray, n: int) -> pd.DataFrame:
    """Expand items to their records."""
    queries = np.arange(len(own)).repeat(found.indices.shape[1])
    hits = pd.DataFrame(
        {"query": queries, "item": found.indices.ravel(), "distance": found.distances.ravel()}
    )
    hits, index = hits[hits["item"] >= 0], snapshot_of(store).index()
    rows = np.flatnonzero(np.isin(index, hits["item"], kind="table"))
    copies = pd.DataFrame({"item": index[rows], "row": rows}).groupby("item").head(n + 1)
    hits = hits.merge(copies, "left", on="item")
    hits = hits[hits["row"] != own[hits["query"]]].groupby("query").head(n).reset_index(drop=True)
    table = store.table(["id", "label"], hits["row"].to_numpy()).reset_index(drop=True)
    hits = hits.assign(rank=hits.groupby("query").cumcount() + 1).join(table)
    return hits[["query", "rank", "row", "id", "label", "distance"]]


def _strands(store: Store, space: Any, queries: list[str], hits: pd.DataFrame) -> list[str]:
    forward = EditDistance.named(space.distance.name, space.distance.costs)
    pairs = zip(
        hits["query"], store.sequences(hits["row"].to_numpy()), hits["distance"], strict=True
    )
    return [
        "+" if forward.block([queries[q]], [text])[0, 0] <= best else "-" for q, text, best in pairs
    ]
