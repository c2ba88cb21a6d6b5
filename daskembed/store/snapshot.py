"""One version of a store: its records as they were read, and its results' arrays."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from daskembed.distances.measures import stored_measure
from daskembed.distances.named import distance_named
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError, StoreError
from daskembed.store import location
from daskembed.store.arrays import Root, StoredArray, StoredSequences
from daskembed.store.distances import StoredDistances
from daskembed.store.manifest import Column, Input, Json, Result, Version, read_manifest, unchanged
from daskembed.store.tables import as_slice, read_column, table_columns

Rows = int | str | slice | Iterable[int] | Iterable[str] | None
"""Record numbers, IDs, a slice or a mask. None means all."""

Part = TypeVar("Part")


class Snapshot:
    """Every read is of the version that was opened, or else a `StoreError`.

    A *record* is a row of an input. An *item* is what gets mapped: a distinct sequence or a gene.
    """

    def __init__(self, path: str) -> None:
        manifest = read_manifest(path)
        if manifest is None:
            raise StoreError(f"{path} is not a daskembed store")
        self.path, self.manifest, self.kind = path, manifest, manifest.kind
        self.root = Root(path, location.open_root(path, "r"))
        self._tables: dict[int, dict[str, str]] = {}

    @property
    def inputs(self) -> list[Input]:
        return self.manifest.inputs

    @property
    def results(self) -> dict[str, Result]:
        return self.manifest.results

    @property
    def n_records(self) -> int:
        return self.records_before(len(self.inputs))

    @property
    def n_items(self) -> int:
        return self.items_before(len(self.inputs))

    def records_before(self, number: int) -> int:
        """How many records the inputs before this one have."""
        return sum(entry.records for entry in self.inputs[:number])

    def items_before(self, number: int) -> int:
        return sum(entry.items for entry in self.inputs[:number])

    @property
    def maps(self) -> list[str]:
        return sorted(n.removeprefix("maps/") for n in self.results if n.startswith("maps/"))

    @property
    def distance(self) -> Distance:
        settings = self.manifest.settings
        if self.kind == "expression":
            return stored_measure(settings)
        distance = distance_named(settings["metric"], settings["costs"], settings["both_strands"])
        keys = self.results["sequences"].arrays if "sequences" in self.results else []
        names = [key.rpartition("/")[2] for key in keys if key.startswith("sequences/distance/")]
        return distance.restored(
            settings, {n: self.array("sequences", f"distance/{n}") for n in names}
        )

    # Results.

    def result(self, name: str) -> Result:
        if name not in self.results:
            raise StoreError(f"{self.path} holds no {name}")
        return self.results[name]

    def summary(self, name: str) -> Json:
        return self.result(name).summary

    def array(self, result: str, name: str) -> StoredArray:
        """As many rows as the result covers: an `add` that did not end may have left more."""
        key = f"{result}/{name}"
        if key not in self.result(result).arrays:
            raise StoreError(f"{self.path} holds no {key}")
        with self.reading(result) as version:
            stored = replace(self.root.array(key), version=version)
        if stored.array.attrs.get("per") == "item":
            stored = replace(stored, rows=range(self.items_before(self.result(result).n_inputs)))
        return StoredSequences(**vars(stored)) if key == "sequences/text" else stored

    def result_table(
        self, result: str, name: str, rows: slice | np.ndarray = slice(None)
    ) -> pd.DataFrame:
        with self.reading(result):
            keys = table_columns(self.root, f"{result}/{name}")
            return pd.DataFrame({n: read_column(self.root, key, rows) for n, key in keys.items()})

    def item_distances(self) -> StoredDistances:
        stored = self.array("distances", "values")
        return StoredDistances(stored, (len(stored), self.summary("distances")["landmarks"]))

    def per_record(
        self, result: str, column: Column, rows: np.ndarray, items: np.ndarray | None = None
    ) -> np.ndarray:
        """A result's array for these records; NaN, "" or -1 for those that were left out.

        `items` is their `index`, if the caller has read it already.
        """
        places = rows
        if column.per == "item":
            places = self.index(rows) if items is None else items
        scattered = not isinstance(as_slice(places), slice)
        with self.reading(result):
            if scattered and len(places) > self.n_items // 4:
                values = read_column(self.root, column.array, slice(max(places.max(), 0) + 1))
                values = values[places]
            else:
                values = read_column(self.root, column.array, places.clip(0))
        if (absent := places < 0).any():
            values[absent] = {"f": np.nan, "O": ""}.get(values.dtype.kind, -1)
        return values

    @contextmanager
    def reading(self, result: str | None = None) -> Iterator[Version | None]:
        """Fail if the result, or without one the records, change before this block ends."""
        version = self._version(result)
        with unchanged(version):
            yield version

    def _version(self, result: str | None) -> Version | None:
        if result is None:
            return Version(self.path, self.manifest.id)
        self.require_finished()
        return Version(
            self.path, self.manifest.id, result, replace(self.result(result), summary={})
        )

    def require_finished(self) -> None:
        if not self.manifest.finished:
            raise StoreError(
                f"{self.path} is unfinished; wait for the command that is changing it, or if that "
                "was stopped, run it again"
            )

    # Records.

    def row_numbers(self, rows: Rows) -> np.ndarray:
        if rows is None or isinstance(rows, slice):
            return np.arange(*(rows or slice(None)).indices(self.n_records))
        given: Any = rows if hasattr(rows, "shape") or isinstance(rows, int | str) else list(rows)
        values = np.atleast_1d(given)
        if not len(values):
            return np.empty(0, np.int64)
        if values.dtype == bool:
            if values.shape != (self.n_records,):
                raise InputError(f"a mask needs {self.n_records:,} values, not {len(values):,}")
            return np.flatnonzero(values)
        if all(isinstance(value, str) for value in values):
            return self._rows_with_ids(values)
        whole = values.ndim == 1 and values.dtype.kind in "iu"
        if not (whole and 0 <= values.min() <= values.max() < self.n_records):
            raise InputError(f"rows are IDs, or whole numbers from 0 to {self.n_records - 1}")
        return values.astype(np.int64, copy=False)

    def _rows_with_ids(self, ids: np.ndarray) -> np.ndarray:
        """In the order given. An ID that repeats in the store gives all its records."""
        rows, missing = pd.Index(self.records(["id"])["id"]).get_indexer_non_unique(ids)
        if len(missing):
            raise InputError(f"{self.path} has no record with the ID {str(ids[missing[0]])!r}")
        return rows

    @property
    def record_columns(self) -> list[str]:
        names = (name for number in range(len(self.inputs)) for name in self.columns_of(number))
        return list(dict.fromkeys(["id", "label", "status", *names]))

    def columns_of(self, number: int) -> dict[str, str]:
        """One input's columns, and the keys of their arrays."""
        if number not in self._tables and self.inputs[number].has_table:
            with self.reading():
                self._tables[number] = table_columns(self.root, f"records/{number}/table")
        return self._tables.get(number, {})

    def records(self, columns: Collection[str], rows: Rows = None) -> pd.DataFrame:
        """Columns of the inputs as they were read, before any edit or result."""
        numbers = self.row_numbers(rows)
        parts, order = self._by_input(numbers, lambda n, own: self.input_table(n, columns, own))
        table = parts[0]
        if order is not None:
            table = pd.concat(parts)
            table = table.fillna({name: "" for name in table if table[name].dtype.kind == "O"})
            table = table.iloc[order].infer_objects()
        return table.set_axis(pd.RangeIndex(len(table)) if rows is None else numbers)

    def input_table(self, number: int, columns: Collection[str], rows: np.ndarray) -> pd.DataFrame:
        """Those of the columns that one input has, in its own types, for some of its records."""
        keys, own = self.columns_of(number), rows - self.records_before(number)
        with self.reading():
            found = {n: read_column(self.root, key, own) for n, key in keys.items() if n in columns}
        if not keys:  # a bare array
            found = {n: v for n, v in (("label", ""), ("status", "ok")) if n in columns}
            if "id" in columns:
                found["id"] = rows.astype(str).astype(object)
        return pd.DataFrame(found, index=rows)

    def index(self, rows: Rows = None) -> np.ndarray:
        """Each record's item, or -1."""
        numbers = self.row_numbers(rows)
        return numbers if self.kind == "expression" else self._record_array("index", numbers)

    def contents(self, rows: Rows = None) -> np.ndarray:
        """A hash of each record's sequence or profile."""
        return self._record_array("content", self.row_numbers(rows))

    def input_of(self, rows: np.ndarray) -> np.ndarray:
        """Which of `inputs` each record came with."""
        return np.cumsum([entry.records for entry in self.inputs]).searchsorted(rows, "right")

    def _record_array(self, name: str, rows: np.ndarray) -> np.ndarray:
        def read(number: int, own: np.ndarray) -> np.ndarray:
            with self.reading():
                key = f"records/{number}/{name}"
                return read_column(self.root, key, own - self.records_before(number))

        parts, order = self._by_input(rows, read)
        return parts[0] if order is None else np.concatenate(parts)[order]

    def _by_input(
        self, rows: np.ndarray, read: Callable[[int, np.ndarray], Part]
    ) -> tuple[list[Part], np.ndarray | None]:
        """Read each input's share of the rows. For several, also give what restores their order."""
        if not self.inputs:
            self.require_finished()
        if len(self.inputs) == 1:
            return [read(0, rows)], None
        owners = self.input_of(rows)
        parts = [read(number, rows[owners == number]) for number in range(len(self.inputs))]
        return parts, np.argsort(np.argsort(owners, kind="stable"), kind="stable")
