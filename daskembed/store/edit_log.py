"""The log of label edits: the user's own work, kept append-only and apart from all results."""

import json
import logging
import time
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from daskembed.errors import StoreError
from daskembed.store import location
from daskembed.store.identities import identities, matching_rows, trait_columns
from daskembed.store.manifest import Json
from daskembed.store.ranks import ranks_of
from daskembed.store.snapshot import Snapshot

log = logging.getLogger(__name__)

_LINES = ["edit", "time", "review", "undone", "id", "original_label", "label", "row", "ranks"]
# Format 1 knew a record by its name, content and copy alone.
_UNRECORDED = {"traits": "", "alone": False, "label_source": ""}


class EditLog:
    """An entry's labels are whole lineages if it lists their `ranks`."""

    def __init__(self, store: Snapshot) -> None:
        self._store = store
        self.entries: dict[str, Json] = {}
        self._skipped: set[str] = set()
        self._lines: pd.DataFrame | None = None

    def lines(self) -> pd.DataFrame:
        """One for each record of each edit, oldest first. The same object, until one is added."""
        self._read_new()
        if self._lines is None:
            self._lines = self._matched()
        return self._lines

    def record(self, rows: np.ndarray, labels: Sequence[str], review: str) -> None:
        if len(rows):
            self._append({"review": review} | self.identified(rows, labels))

    def record_undo(self, name: str) -> None:
        self._append({"undoes": name})

    def identified(self, rows: np.ndarray, labels: Sequence[str]) -> Json:
        """The part of an entry that says which records it is about, and what they become."""
        store, ranks = self._store, ranks_of(self._store)
        columns = trait_columns(store, rows)
        found = identities(store, store.contents(rows), columns, ranks).loc[rows]
        records = found.assign(label=list(labels)).to_dict("list")
        return {"columns": columns, "ranks": list(ranks), "records": records}

    def _read_new(self) -> None:
        known = {*self.entries, "zarr.json"}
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
            self.entries[name], self._lines = entry, None

    def _matched(self) -> pd.DataFrame:
        undone = {entry.get("undoes") for entry in self.entries.values()}
        alike: dict[tuple[tuple[str, ...], ...], list[Json]] = {}
        for name, entry in self.entries.items():
            if "records" in entry:
                shared = {"edit": name, "time": entry["time"], "review": entry["review"]}
                lines = _UNRECORDED | entry["records"] | shared | {"undone": name in undone}
                kind = tuple(entry.get("columns", ())), tuple(entry.get("ranks", ()))
                alike.setdefault(kind, []).append(lines)
        parts = []
        for (columns, ranks), edits in alike.items():
            edited = _joined(edits).assign(row=-1)
            if self._store.inputs and (ranks_of(self._store) or not ranks):
                edited["row"] = matching_rows(self._store, edited, columns, ranks)
            parts.append(edited.assign(ranks=[ranks] * len(edited))[_LINES])
        if not parts:
            return pd.DataFrame(columns=_LINES).astype({"undone": bool, "row": np.int64})
        return pd.concat(parts).sort_values("edit", kind="stable", ignore_index=True)

    def _append(self, entry: Json) -> None:
        self._read_new()
        # Names sort in the order of the edits, even if the clock is set back.
        stamp = max([time.time_ns(), *(int(name[:20]) + 1 for name in self.entries)])
        entry["time"] = datetime.now(UTC).isoformat(timespec="seconds")
        _save(self._store.path, f"{stamp:020}-{uuid.uuid4().hex[:8]}", entry)


def pin_old_edits(store: Snapshot) -> None:
    """Give the edits of format 1 their records' traits, while their rows are still known."""
    edits = EditLog(store)
    for name, lines in edits.lines().groupby("edit"):
        entry, rows = edits.entries[str(name)], lines["row"].to_numpy()
        if "columns" not in entry and (rows >= 0).all() and not ranks_of(store):
            _save(store.path, str(name), entry | edits.identified(rows, entry["records"]["label"]))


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
