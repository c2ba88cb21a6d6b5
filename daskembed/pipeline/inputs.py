"""One input as it was read, and what a store records of it."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import zarr
from zarr.storage import FsspecStore, LocalStore

from daskembed.errors import InputError
from daskembed.store import Snapshot, location
from daskembed.store.arrays import StoredArray
from daskembed.store.draft import Draft
from daskembed.store.manifest import Fingerprint, Input, as_json
from daskembed.store.tables import write_table
from daskembed.wording import counted

log = logging.getLogger(__name__)


class Batch(ABC):
    """`number` is its place among the store's inputs."""

    fingerprint: Fingerprint

    def __init__(
        self,
        table: pd.DataFrame | None,
        files: list[str],
        notes: list[str],
        reading: dict[str, Any],
    ) -> None:
        self.table, self.files, self.notes, self.number = table, files, list[str](), 0
        options = ("label_column", "label_regex", "label_rank")
        self.label_source = " ".join(str(reading[n]).lower() for n in options if n in reading)
        self.tell(*notes)

    @abstractmethod
    def contents(self) -> np.ndarray:
        """A hash of each record's sequence or values."""

    @abstractmethod
    def n_bytes(self) -> float:
        """The memory that it takes while it is written."""

    def keep(self, rows: np.ndarray) -> None:
        """Drop all other records."""
        if self.table is not None:
            self.table = self.table.iloc[rows].reset_index(drop=True)

    def tell(self, *notes: str) -> None:
        for note in notes:
            log.info("%s", note)
        self.notes += notes

    @property
    def has_ids(self) -> bool:
        """Whether the IDs came with the input, and were not made from row numbers."""
        return self.table is not None and not self.table.attrs.get("made_ids", False)

    @property
    def labelled(self) -> bool:
        if self.table is None:
            return False
        return self.label_rank != "" or bool((self.table["label"] != "").any())

    @property
    def label_rank(self) -> str:
        """The rank that its labels show, if they are lineages."""
        return "" if self.table is None else self.table.attrs.get("label_rank") or ""

    def join(self, store: Snapshot) -> bool:
        """Take a place among the store's inputs, less the records that earlier ones have.

        False if that leaves nothing.
        """
        known = [entry.fingerprint for entry in store.inputs]
        self.number = known.index(self.fingerprint) if self.fingerprint in known else len(known)
        if self.number > 0:
            repeated = self.found_in(store, np.arange(store.records_before(self.number)))[0]
            if repeated.any():
                self.tell(f"Skipped {counted(int(repeated.sum()), 'record')} already in the store.")
                self.keep(np.flatnonzero(~repeated))
            if len(repeated) and repeated.all():
                return False
        if self.number < len(known):
            log.info("These records are in the store already.")
        return True

    def read_as_in_format_1(self, store: Snapshot) -> None:
        """The readers of format 1 kept fewer columns. Keep to those, as its store does."""
        stored = [name for name in store.columns_of(0) if name != "length"] if store.inputs else []
        if self.table is not None and stored and set(stored) <= set(self.table):
            self.table = self.table[[*stored, *self.table.columns.intersection(["length"])]]
            self.table.attrs = {"made_ids": not store.inputs[0].has_ids}  # and knew no ranks
            digests = fingerprint("", np.empty(0), self.table[stored])
            self.fingerprint |= {part: digests[part] for part in ("labels", "columns")}

    def found_in(self, store: Snapshot, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of this input's records are among some stored ones, and which of those are here.

        A record is the same if its content and ID are; without IDs, its content and other columns.
        A bare array's rows have nothing to be known by.
        """
        if self.table is None:
            return np.zeros(0, bool), np.zeros(len(rows), bool)
        contents, stored_contents = self.contents(), store.contents(rows)
        candidates = np.flatnonzero(np.isin(stored_contents, contents))
        columns = ["id"]
        if not self.has_ids:
            told = {name for name in self.table if (self.table[name].astype(str) != "").any()}
            columns = sorted(told.intersection(store.record_columns) - {"id", "file", "warning"})
        stored = store.records(columns, rows[candidates])
        new, old = (
            _keys(self.table[columns], contents),
            _keys(stored[columns], stored_contents[candidates]),
        )
        here = np.zeros(len(rows), bool)
        here[candidates] = old.isin(new)
        return new.isin(old), here

    def write_records(self, draft: Draft, n_records: int, n_items: int, *arrays: str) -> None:
        """Write the table, and list the input. `arrays` are its other arrays, in its folder."""
        store, folder = draft.store, f"records/{self.number}"
        keys = [] if self.table is None else write_table(store.root, f"{folder}/table", self.table)
        entry = Input(
            records=n_records,
            items=n_items,
            fingerprint=self.fingerprint,
            files=self.files,
            notes=self.notes,
            has_ids=self.has_ids,
            has_table=self.table is not None,
            arrays=[*keys, *(f"{folder}/{name}" for name in arrays)],
            attrs={} if self.table is None else as_json(self.table.attrs),
            label_source=self.label_source,
        )
        store.inputs[self.number : self.number + 1] = [entry]


def _keys(table: pd.DataFrame, contents: np.ndarray) -> pd.MultiIndex:
    """Equal records are numbered, so that each stored one accounts for one new one."""
    keys = table.astype(str).set_axis(range(table.shape[1]), axis=1).assign(content=contents)
    return pd.MultiIndex.from_frame(keys.assign(copy=keys.groupby(list(keys)).cumcount()))


def fingerprint(what: str, contents: np.ndarray, table: pd.DataFrame | None) -> Fingerprint:
    """`what` names the part of the input that `contents` are hashes of."""
    parts = {what: blake2b(np.ascontiguousarray(contents).data, digest_size=16)}
    parts |= {name: blake2b(digest_size=16) for name in ("IDs", "labels", "columns")}
    columns = {} if table is None else dict(table.items())
    if table is not None and table.attrs.get("ranks"):
        del columns["label"]  # it only shows one of the ranks
    for name, column in columns.items():
        text = "\0".join(map(str, [name, *column.tolist()]))
        parts[{"id": "IDs", "label": "labels"}.get(str(name), "columns")].update(text.encode())
    return {name: digest.hexdigest() for name, digest in parts.items()}


def file_names(*sources: object) -> list[str]:
    """The names of those sources that are paths. `export` will not write over such a file."""
    return [Path(each).name for each in sources if isinstance(each, str | os.PathLike)]


def refuse_inputs_inside(store: str, sources: Iterable[object]) -> None:
    """A job could destroy what it is reading."""
    for source in _paths_in(sources):
        if location.is_local(store) and location.is_local(source):
            names = os.path.normpath(source), os.path.realpath(source)
            homes = os.path.normpath(store), os.path.realpath(store)
            inside = any(Path(name).is_relative_to(home) for name in names for home in homes)
        else:
            inside = f"{source}/".startswith(f"{store}/")
        if inside:
            raise InputError(f"{source} lies inside the store; write to another one")


def _paths_in(sources: Iterable[object]) -> Iterator[str]:
    for source in sources:
        if isinstance(source, str | os.PathLike):
            yield location.resolved(source)
        elif isinstance(source, zarr.Array) and isinstance(source.store, LocalStore):
            yield location.resolved(source.store.root / source.path)
        elif isinstance(source, zarr.Array) and isinstance(source.store, FsspecStore):
            files = getattr(source.store.fs, "sync_fs", source.store.fs)
            yield location.resolved(files.unstrip_protocol(source.store.path))
        elif isinstance(source, StoredArray):
            yield source.path
        elif hasattr(source, "dask"):
            nodes = (getattr(node, "value", node) for node in dict(source.dask).values())
            yield from _paths_in(node for node in nodes if isinstance(node, zarr.Array))
