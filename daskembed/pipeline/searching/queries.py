"""What a user asks a store about: its own records, typed sequences, or files."""

import os
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

import numpy as np
import pandas as pd

from daskembed.distances.collection import Block
from daskembed.errors import InputError
from daskembed.pipeline.space import Space
from daskembed.store import Snapshot
from daskembed.store.manifest import Json
from daskembed.store.strands import was_turned
from daskembed.wording import shown

_MOST_HINTS = 3


@dataclass(frozen=True)
class Queries:
    """`items` are what the store's distance compares, or if asked for *bare*, plain sequences.

    They lie on the store's strand, if it has one.
    """

    names: np.ndarray
    items: Block
    rows: np.ndarray  # the stored record that each is, or -1
    reversed: np.ndarray  # which were turned round

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def joined(cls, parts: list["Queries"]) -> "Queries":
        items = [item for part in parts for item in part.items]
        return cls(
            np.concatenate([part.names for part in parts]),
            items if isinstance(items[0], str) else np.array(items),
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.reversed for part in parts]),
        )


def resolve(space: Space, query: Any, reading: Json, bare: bool = False) -> Queries:
    """Text, or each text in a list, is an ID if it can be, or else a file, or else a sequence."""
    terms = [query] if isinstance(query, str) else query
    listed = isinstance(terms, list | tuple | np.ndarray | pd.Series) and len(terms) > 0
    if not listed or not all(isinstance(term, str) for term in terms):
        return read_queries(space, query, reading, bare)
    names = _Names(space.store)
    terms = [piece for term in terms for piece in names.split(term)]
    kinds = [_kind(term, names, space.store) for term in terms]
    if set(kinds) == {"sequence"}:
        return read_queries(
            space, {"query": query} if isinstance(query, str) else query, reading, bare
        )
    parts = []
    for kind, group in groupby(range(len(terms)), kinds.__getitem__):
        texts = {f"query {place + 1}": terms[place] for place in group}
        if kind == "name":
            parts.append(stored_queries(space, names.rows(list(texts.values())), bare))
        elif kind == "file":
            parts += [read_queries(space, path, reading, bare) for path in texts.values()]
        else:
            parts.append(read_queries(space, texts, reading, bare))
    return Queries.joined(parts)


def stored_queries(space: Space, rows: np.ndarray, bare: bool = False) -> Queries:
    """Those of some records that were mapped."""
    store = space.store
    table = store.records(["id", "status"], rows)
    usable = table[table["status"] == "ok"]
    if not len(usable):
        if not len(table):
            raise InputError("no rows were given")
        raise InputError(f"{table['id'].iloc[0]} was left out: {table['status'].iloc[0]}")
    rows = usable.index.to_numpy()
    items = space.items[store.index(rows)]
    if bare:
        items = space.distance.sequences_of(list(items))
    return Queries(usable["id"].to_numpy(object), items, rows, was_turned(store, rows))


def read_queries(space: Space, source: Any, reading: Json, bare: bool = False) -> Queries:
    """The usable records of anything that the store's job reads, prepared as its own were."""
    store = space.store
    if store.kind == "expression":
        from daskembed.pipeline.expression.input import read_like

        names, profiles = read_like(store, source, **reading)
        points = space.distance.points(profiles)  # type: ignore[attr-defined]
        return Queries(names, points, np.full(len(names), -1), np.zeros(len(names), bool))

    from daskembed.distances.markers import turned
    from daskembed.pipeline.sequences.choosing import reversed_for
    from daskembed.readers import read_sequences

    records = read_sequences(source, **{"alphabet": store.manifest.settings["alphabet"]} | reading)
    reverse = reversed_for(store, records.sequences)
    items = turned(records.sequences, reverse)
    if not bare:
        items = space.distance.queries_of(items, records.table)
    usable = np.flatnonzero(list(map(bool, items)))
    if not len(usable):
        raise InputError(f"the query was left out: {records.table['status'].iloc[0]}")
    names = records.table["id"].to_numpy(object)[usable]
    return Queries(names, [items[i] for i in usable], np.full(len(usable), -1), reverse[usable])


class _Names:
    """The IDs of a store's records, and failing those, its genes' symbols in any case."""

    def __init__(self, store: Snapshot) -> None:
        table = store.records(["id", "symbol"])
        self.store, self.ids = store, pd.Index(table["id"])
        self.symbols = pd.Index(
            table["symbol"].astype(str).str.upper() if "symbol" in table else []
        )

    def __contains__(self, term: str) -> bool:
        term = term.strip()
        return bool(term) and (term in self.ids or term.upper() in self.symbols)

    def split(self, term: str) -> list[str]:
        """Several names may be given with commas between them."""
        pieces = term.split(",")
        return pieces if term not in self and all(piece in self for piece in pieces) else [term]

    def rows(self, terms: list[str]) -> np.ndarray:
        """In the order given. A name that repeats gives each of its distinct records."""
        parts = []
        for by_id, group in groupby(map(str.strip, terms), lambda term: term in self.ids):
            keys = list(group)
            if by_id:
                parts.append(self.ids.get_indexer_for(keys))
            else:
                parts.append(self.symbols.get_indexer_for([key.upper() for key in keys]))
        rows = np.concatenate(parts)
        return rows[
            ~pd.MultiIndex.from_arrays([self.ids[rows], self.store.index(rows)]).duplicated()
        ]

    def like(self, term: str) -> list[str]:
        similar = self.ids.str.contains(term.strip(), case=False, regex=False)
        return self.ids[similar].unique()[:_MOST_HINTS].tolist()


def _kind(term: str, names: _Names, store: Snapshot) -> Literal["name", "file", "sequence"]:
    if term in names:
        return "name"
    if "://" in term or os.path.exists(term):  # noqa: PTH110
        return "file"
    sorts = "an ID in the store or a file"
    if store.kind == "sequences":
        from daskembed.readers import is_sequence

        alphabet = store.manifest.settings["alphabet"]
        if not term or is_sequence(term, alphabet):
            return "sequence"
        sorts = f"an ID in the store, a file or a {alphabet} sequence"
    similar = names.like(term) if term.strip() else []
    hint = (
        f"similar IDs: {', '.join(similar)}" if similar else "the report's search box finds words"
    )
    raise InputError(f"{shown(term)} is not {sorts}; {hint}")
