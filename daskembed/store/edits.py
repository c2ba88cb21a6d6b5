"""Label edits: the user's own work, kept as an append-only log apart from all results."""

import json
import logging
import os
import time
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, get_args

import numpy as np
import pandas as pd

from daskembed.errors import InputError, StoreError
from daskembed.store import location
from daskembed.store.identities import identities, matching_rows, trait_columns
from daskembed.store.manifest import Json
from daskembed.store.snapshot import Rows, Snapshot

log = logging.getLogger(__name__)

Review = Literal["set", "accepted", "rejected"]
_HISTORY = ["edit", "time", "review", "undone", "id", "original_label", "label", "row"]
# Format 1 knew a record by its name, content and copy alone.
_UNRECORDED = {"traits": "", "alone": False, "label_source": ""}


class Edits:
    """`store.edits`. Every change is on disk before its method returns.

    An edit finds its record by what that holds, never by row, so it outlives a recomputation.
    """

    def __init__(self, store: Snapshot) -> None:
        self._store = store
        self._entries: dict[str, Json] = {}
        self._skipped: set[str] = set()
        self._history: pd.DataFrame | None = None

    @property
    def writable(self) -> bool:
        path = self._store.path
        return not location.is_local(path) or os.access(path, os.W_OK)

    def set_label(
        self, rows: Rows, label: str | Iterable[str | None] | None, review: Review = "set"
    ) -> None:
        """Give records a label, as a single step of `undo`.

        Parameters
        ----------
        rows
            Record numbers, IDs, a slice or a mask.
        label
            One label, or one for each record. None and NaN are blank.
        review
            Why: "set", or that the audit's suggestion was "accepted" or "rejected".
        """
        if review not in get_args(Review):
            raise InputError(f"review is one of {', '.join(get_args(Review))}, not {review!r}")
        numbers = self._store.row_numbers(rows)
        labels = _one_each(label, len(numbers))
        if len(numbers):
            columns = trait_columns(self._store, numbers)
            found = identities(self._store, self._store.contents(numbers), columns).loc[numbers]
            records = found.assign(label=labels).to_dict("list")
            self._append({"review": review, "columns": columns, "records": records})

    def undo(self) -> np.ndarray:
        """Take back the last edit that still stands, and return the rows that it had changed."""
        with self._store.reading():
            standing = self.history().query("~undone")
        if standing.empty:
            return np.empty(0, np.int64)
        last = standing[standing["edit"] == standing["edit"].iloc[-1]]
        self._append({"undoes": last["edit"].iloc[0]})
        return last["row"][last["row"] >= 0].to_numpy()

    def history(self) -> pd.DataFrame:
        """One line for each record of each edit, oldest first. `row` is -1 if none matches now."""
        self._read_new()
        if self._history is None:
            self._history = self._matched()
        return self._history

    def current(self) -> pd.DataFrame:
        """The `label` and `review` of each edited record, indexed by row."""
        history = self.history()
        standing = history[~history["undone"] & (history["row"] >= 0)]
        return standing.drop_duplicates("row", keep="last").set_index("row")[["label", "review"]]

    def unmatched(self) -> pd.DataFrame:
        """Edits that are set aside: their record is gone, or its source has another label now.

        They are kept, and count again if the record returns as it was.
        """
        history = self.history()
        return history[~history["undone"] & (history["row"] < 0)]

    def _read_new(self) -> None:
        known = {*self._entries, "zarr.json"}
        for name in location.names_in(self._store.path, "edits"):
            if name in known:
                continue
            key = f"edits/{name}/zarr.json"
            try:
                entry = json.loads(location.read_file(self._store.path, key))["attributes"]
            except (FileNotFoundError, NotADirectoryError):  # a stray file, or it is being written
                continue
            except (ValueError, KeyError, TypeError):
                if name not in self._skipped:
                    log.warning("Skipped the damaged edit %s/%s.", self._store.path, key)
                self._skipped.add(name)
                continue
            self._entries[name], self._history = entry, None

    def _matched(self) -> pd.DataFrame:
        undone = {entry.get("undoes") for entry in self._entries.values()}
        by_columns: dict[tuple[str, ...], list[Json]] = {}
        for name, entry in self._entries.items():
            if "records" in entry:
                shared = {"edit": name, "time": entry["time"], "review": entry["review"]}
                lines = _UNRECORDED | entry["records"] | shared | {"undone": name in undone}
                by_columns.setdefault(tuple(entry.get("columns", ())), []).append(lines)
        parts = []
        for columns, edits in by_columns.items():
            edited = _joined(edits)
            rows = matching_rows(self._store, edited, columns) if self._store.inputs else -1
            parts.append(edited.assign(row=rows)[_HISTORY])
        if not parts:
            return pd.DataFrame(columns=_HISTORY).astype({"undone": bool, "row": np.int64})
        return pd.concat(parts).sort_values("edit", kind="stable", ignore_index=True)

    def _append(self, entry: Json) -> None:
        self._read_new()
        # Names sort in the order of the edits, even if the clock is set back.
        stamp = max([time.time_ns(), *(int(name[:20]) + 1 for name in self._entries)])
        entry["time"] = datetime.now(UTC).isoformat(timespec="seconds")
        _save(self._store.path, f"{stamp:020}-{uuid.uuid4().hex[:8]}", entry)


def pin_old_edits(store: Snapshot) -> None:
    """Give the edits of format 1 their records' traits, while their rows are still known."""
    edits = Edits(store)
    for name, lines in edits.history().groupby("edit"):
        entry, rows = edits._entries[str(name)], lines["row"].to_numpy()
        if "columns" not in entry and (rows >= 0).all():
            columns = trait_columns(store, rows)
            found = identities(store, store.contents(rows), columns).loc[rows]
            records = found.assign(label=entry["records"]["label"]).to_dict("list")
            _save(store.path, str(name), entry | {"columns": columns, "records": records})


def _save(path: str, name: str, entry: Json) -> None:
    group = {"attributes": entry, "zarr_format": 3, "node_type": "group"}
    try:
        location.write_durably(path, f"edits/{name}/zarr.json", json.dumps(group).encode())
    except (OSError, NotImplementedError) as error:
        raise StoreError(f"cannot save the edit to {path}: {error}") from None


def _joined(edits: list[Json]) -> pd.DataFrame:
    """A line for each record. A value that is not a list holds for all the lines of its edit."""
    columns: dict[str, list[object]] = {name: [] for name in edits[0]}
    for edit in edits:
        for name, values in columns.items():
            value = edit[name]
            values += value if isinstance(value, list) else [value] * len(edit["id"])
    return pd.DataFrame(columns)


def _one_each(label: object, count: int) -> list[str]:
    if isinstance(label, Iterable) and not isinstance(label, str):
        labels = list(label)
    else:
        labels = [label] * count
    if len(labels) != count:
        raise InputError(f"give one label, or one for each of the {count:,} records")
    return ["" if pd.isna(each) else str(each).strip() for each in labels]
