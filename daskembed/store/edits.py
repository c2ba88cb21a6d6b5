"""Label edits: the user's own work, kept as an append-only log apart from all results."""

import os
import time
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import zarr
from zarr.core.sync import collect_aiterator

from daskembed.errors import InputError, StoreError
from daskembed.store.arrays import UNREADABLE, damage
from daskembed.store.location import is_local, open_root

if TYPE_CHECKING:
    from daskembed.store.store import Store

REVIEWS = ("set", "accepted", "rejected")
_KEY = ["name", "content", "copy"]
_COLUMNS = ["edit", "time", "review", "undone", "id", "original_label", "label", *_KEY]


class Edits:
    """`store.edits`. Every change is saved before its method returns.

    An edit finds its record by ID and content, never by row, so it outlives a recomputation.
    """

    def __init__(self, store: "Store") -> None:
        self._store = store
        self._entries: dict[str, Any] = {}
        self._history: pd.DataFrame | None = None

    @property
    def writable(self) -> bool:
        path = self._store.path
        return not is_local(path) or all(os.access(p, os.W_OK) for p in (path, f"{path}/edits"))

    def set_label(self, rows: int | Iterable[int], label: Any, review: str = "set") -> None:
        """Give these rows one label, or one each, as a single step of `undo`.

        `review` says why: "set", or that the audit's suggestion was "accepted" or "rejected".
        """
        rows = self._store.row_numbers(rows)
        labels = [label] * len(rows) if isinstance(label, str) else list(map(str, label))
        if review not in REVIEWS or len(labels) != len(rows):
            raise InputError(f"give one label or one for each row, and a review from {REVIEWS}")
        if len(rows):
            keys = self._keys(self._store.contents(rows)).loc[rows]
            records = keys.assign(label=[text.strip() for text in labels]).to_dict("list")
            self._append({"review": review, "records": records})

    def undo(self) -> np.ndarray:
        """Take back the last edit that still stands, and return the rows that it had changed."""
        standing = self.history().query("~undone")
        if standing.empty:
            return np.empty(0, np.int64)
        last = standing[standing["edit"] == standing["edit"].iloc[-1]]
        self._append({"undoes": last["edit"].iloc[0]})
        return last["row"][last["row"] >= 0].to_numpy()

    def history(self) -> pd.DataFrame:
        """One line for each record of each edit, oldest first. `row` is -1 if none matches now."""
        names = sorted(set(collect_aiterator(self._store.root.store.list_dir("edits"))))
        for name in names:
            if name not in self._entries and name != "zarr.json":
                self._entries[name], self._history = self._read(name), None
        if self._history is None:
            self._history = self._matched(self._lines())
        return self._history

    def current(self) -> pd.DataFrame:
        """The `label` and `review` of each edited record, indexed by row."""
        standing = self.history().query("~undone and row >= 0")
        return standing.drop_duplicates("row", keep="last").set_index("row")[["label", "review"]]

    def unmatched(self) -> pd.DataFrame:
        """Edits of records that are no longer in the store. They are kept, should those return."""
        return self.history().query("~undone and row < 0")

    def _read(self, name: str) -> dict[str, Any]:
        try:
            entry = self._store.root.get(f"edits/{name}")
        except UNREADABLE:
            raise damage(self._store.root, f"edits/{name}/zarr.json") from None
        return {} if entry is None else dict(entry.attrs)  # a crash can leave an empty folder

    def _lines(self) -> pd.DataFrame:
        undone = {entry.get("undoes") for entry in self._entries.values()}
        lines: dict[str, list[Any]] = {column: [] for column in _COLUMNS}
        for name, entry in sorted(self._entries.items()):
            if records := entry.get("records"):
                shared = entry | {"edit": name, "undone": name in undone}
                for column, values in lines.items():
                    values += records.get(column) or [shared[column]] * len(records["id"])
        return pd.DataFrame(lines).astype({"undone": bool, "content": np.int64, "copy": np.int64})

    def _matched(self, lines: pd.DataFrame) -> pd.DataFrame:
        rows: Any = np.empty(0, np.int64)
        if len(lines):
            keys = self._keys(lines["content"].to_numpy())[_KEY].reset_index(names="row")
            rows = lines.merge(keys, "left", on=_KEY)["row"].fillna(-1).astype(np.int64)
        return lines.assign(row=rows).drop(columns=_KEY)

    def _keys(self, contents: np.ndarray) -> pd.DataFrame:
        """The key of every record that has one of these contents, indexed by row."""
        everything = self._store.contents()
        rows = np.flatnonzero(pd.Index(everything).isin(contents))
        keys = self._store.records(["id", "label"], rows).rename(
            columns={"label": "original_label"}
        )
        # An ID that was made from a row number would move with the row: the label stands in.
        named = np.array([batch["has_ids"] for batch in self._store.inputs])[
            self._store.batch_of(rows)
        ]
        names = np.where(named, "id:" + keys["id"], "label:" + keys["original_label"])
        keys = keys.assign(name=names, content=everything[rows])
        return keys.assign(copy=keys.groupby(["name", "content"]).cumcount())

    def _append(self, entry: dict[str, Any]) -> None:
        self.history()
        # Names sort in the order of the edits, even if the clock is set back.
        stamp = max(
            [time.time_ns(), *(int(name[:20]) + 1 for name in self._entries if self._entries[name])]
        )
        entry["time"] = datetime.now(UTC).isoformat(timespec="seconds")
        try:
            root: zarr.Group = open_root(self._store.path, "r+")
            root.create_group(f"edits/{stamp:020}-{uuid.uuid4().hex[:8]}", attributes=entry)
        except OSError as error:
            raise StoreError(f"cannot save the edit to {self._store.path}: {error}") from None
