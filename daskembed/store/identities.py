"""Telling records apart by what they hold, so that an edit never depends on a row number."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import pandas as pd

from daskembed.labels.terms import join_columns
from daskembed.store.ranks import ranks_of, source_names
from daskembed.store.snapshot import Snapshot

_NAMESAKES = ["name", "content"]
_EXACT = [*_NAMESAKES, "traits", "copy"]


def trait_columns(store: Snapshot, rows: np.ndarray) -> list[str]:
    """The columns that may tell these records from their namesakes."""
    numbers = np.unique(store.input_of(rows)).tolist()
    names = {name for number in numbers for name in store.columns_of(number)}
    if ranks_of(store):
        names.remove("label")  # it only shows one of the ranks
    return sorted(names - {"id", "status", "warning", "length", "strand"})


def identities(
    store: Snapshot, contents: np.ndarray, columns: Sequence[str], ranks: Sequence[str]
) -> pd.DataFrame:
    """What identifies each record that has one of these contents, indexed by row.

    `name` is its ID, and `traits` a digest of its values in `columns`. `copy` numbers the records
    that are alike in all of those, and `alone` says that no other has its ID and content.
    With `ranks`, its `original_label` is its whole lineage.
    """
    everything = store.contents()
    rows = np.flatnonzero(pd.Index(everything).isin(contents))
    found = store.records(["id", "label"], rows).rename(columns={"label": "original_label"})
    if ranks:
        found["original_label"] = join_columns(source_names(store, ranks, rows))
    owners = store.input_of(rows)
    named = np.array([entry.has_ids for entry in store.inputs])[owners]
    # An ID that was made from a row number would move with the row: the label stands in.
    found["name"] = np.where(named, "id:" + found["id"], "label:" + found["original_label"])
    found["content"] = everything[rows]
    found["traits"] = _digests(store, rows, columns)
    found["copy"] = found.groupby([*_NAMESAKES, "traits"]).cumcount()
    found["alone"] = named & ~found.duplicated(_NAMESAKES, keep=False)
    found["label_source"] = np.array([entry.label_source for entry in store.inputs])[owners]
    return found


def matching_rows(
    store: Snapshot, edited: pd.DataFrame, columns: Sequence[str], ranks: Sequence[str]
) -> np.ndarray:
    """The row of each of these `identities` now, or -1 if its edit no longer fits."""
    known = identities(store, edited["content"].to_numpy(), columns, ranks).reset_index(names="row")
    rows = _rows(edited, known, _EXACT)
    # A record with an ID of its own is the same record, whatever its other columns have become.
    by_id = _rows(edited, known[known["alone"]], _NAMESAKES)
    rows = np.where((rows < 0) & edited["alone"], by_id, rows)
    now = known.set_index("row").reindex(rows)
    # An edit replaces one label. If the source has another now, the source wins.
    fits = now["original_label"].to_numpy() == edited["original_label"].to_numpy()
    if not ranks:
        moved = now["label_source"].to_numpy() != edited["label_source"].to_numpy()
        fits &= ~(moved & (edited["original_label"] == "").to_numpy())
    return np.where(fits, rows, -1)


def _rows(edited: pd.DataFrame, known: pd.DataFrame, by: list[str]) -> np.ndarray:
    found = edited[by].merge(known[[*by, "row"]], "left", on=by)
    return found["row"].fillna(-1).to_numpy(np.int64)


def _digests(store: Snapshot, rows: np.ndarray, columns: Sequence[str]) -> np.ndarray:
    digests = np.full(len(rows), "", object)
    if not columns:
        return digests
    owners = store.input_of(rows)
    for number in np.unique(owners).tolist():
        own = [name for name in columns if name in store.columns_of(number)]
        values = store.input_table(number, own, rows[owners == number]).astype(str)
        digests[owners == number] = [
            blake2b("\0".join(cells).encode(), digest_size=8).hexdigest()
            for cells in values.reindex(columns=columns, fill_value="").itertuples(index=False)
        ]
    return digests
