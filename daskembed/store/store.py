"""Reading a store: its records, and the results that are whole."""

import html
import os
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from daskembed.errors import InputError, StoreError
from daskembed.store import location
from daskembed.store.arrays import StoredArray, StoredSequences, open_array
from daskembed.store.distances import StoredDistances
from daskembed.store.edits import Edits
from daskembed.store.tables import read_column, read_table, table_columns

Rows = int | slice | Iterable[int] | None


def open(path: "str | os.PathLike | Store", *, unfinished: bool = False) -> "Store":
    """Open a store at a path or fsspec URL. One whose job has not ended needs `unfinished`."""
    store = Store(path.path if isinstance(path, Store) else path)
    if not (store.finished or unfinished):
        raise StoreError(f"{store.path} is unfinished; run the command that made it again")
    return store


class Store:
    """A store as it was when opened. Label edits are always current.

    A *record* is a row of the input. An *item* is what gets mapped: a distinct sequence or a
    gene. `rows` arguments are record numbers, or a slice of them; None means all.
    """

    def __init__(self, path: str | os.PathLike) -> None:
        self.path = location.resolved(path)
        manifest = location.read_manifest(self.path)
        if manifest is None:
            raise StoreError(f"{self.path} is not a daskembed store")
        if manifest["format"] > location.FORMAT:
            raise StoreError(f"{self.path} has format {manifest['format']}; upgrade daskembed")
        self.manifest, self.root = manifest, location.open_root(self.path, "r")
        self.kind: str = manifest["kind"]
        self.settings: dict[str, Any] = manifest["settings"]
        self.inputs: list[dict[str, Any]] = manifest["inputs"]
        self.results: dict[str, dict[str, Any]] = manifest["results"]
        self.edits = Edits(self)
        self._tables: list[dict[str, str]] = []

    @property
    def finished(self) -> bool:
        return self.manifest["finished"]

    @property
    def n_records(self) -> int:
        return sum(batch["records"] for batch in self.inputs)

    @property
    def n_items(self) -> int:
        return sum(batch["items"] for batch in self.inputs)

    @property
    def maps(self) -> list[str]:
        return sorted(n.removeprefix("maps/") for n in self.results if n.startswith("maps/"))

    def info(self) -> dict[str, Any]:
        """Inputs, settings and results, with their parameters and figures, fit for JSON."""
        edits = {"records": len(self.edits.current()), "unmatched": len(self.edits.unmatched())}
        sizes = {"records": self.n_records, "items": self.n_items}
        return {"path": self.path, **self.manifest, **sizes, "maps": self.maps, "edits": edits}

    def table(self, columns: Collection[str] | None = None, rows: Rows = None) -> pd.DataFrame:
        """One row for each input record, with its results and its edited label."""
        numbers = self.row_numbers(rows)
        computed = self._computed_columns()
        names = self.columns if columns is None else list(columns)
        if unknown := set(names) - set(self.columns if columns is not None else names):
            raise InputError(f"{self.path} has no column {min(unknown)!r}")
        edited = {"label", "original_label", "review"} & set(names)
        table = self.records([*names, "label"] if edited else names, numbers)
        read: dict[str, Any] = {}
        for name in names:
            if name in computed:
                path, per, axis = computed[name]
                if path not in read:
                    read[path] = self._per_record(path, per, numbers)
                values = read[path] if axis is None else read[path][:, axis]
                # A result can only add reasons for leaving a record out.
                table[name] = (
                    np.where(values == "", table[name], values) if name in table else values
                )
        if edited and len(current := self.edits.current()):
            current = current.reindex(numbers)
            table["original_label"], table["review"] = table["label"], current["review"].fillna("")
            table["label"] = current["label"].where(current["label"].notna(), table["label"])
        return table[names]

    @property
    def columns(self) -> list[str]:
        """The columns of `table`."""
        edited = ["original_label", "review"] if len(self.edits.current()) else []
        own = [name for columns in self._record_columns for name in columns]
        return list(
            dict.fromkeys(["id", "label", "status", *edited, *own, *self._computed_columns()])
        )

    def records(self, columns: Collection[str], rows: Rows = None) -> pd.DataFrame:
        """Columns of the input as it was read, before any edit or result."""
        numbers = self.row_numbers(rows)

        def read(batch: int, own: Any) -> pd.DataFrame:
            paths = self._record_columns[batch]
            found = {n: read_column(self.root, paths[n], own) for n in paths if n in columns}
            places = np.arange(own.start, own.stop) if isinstance(own, slice) else own
            if not paths:  # a bare array: its IDs are its row numbers
                first = sum(earlier["records"] for earlier in self.inputs[:batch])
                found = (
                    {"id": (first + places).astype(str).astype(object)} if "id" in columns else {}
                )
                found |= {n: v for n, v in (("label", ""), ("status", "ok")) if n in columns}
            return pd.DataFrame(found, index=places)

        parts = self._by_batch(numbers, read)
        table = pd.concat(parts) if len(parts) > 1 else parts[0]
        if len(parts) > 1:
            table = table.fillna({name: "" for name in table if table[name].dtype.kind == "O"})
            table = table.iloc[self._unsorting(numbers)].infer_objects()
        return table.set_axis(pd.RangeIndex(len(table)) if rows is None else numbers)

    def coordinates(self, name: str, rows: Rows = None) -> np.ndarray:
        """The records' points in a map; NaN for those left out."""
        self.summary(f"maps/{name}")
        return self._per_record(f"maps/{name}/coordinates", "item", self.row_numbers(rows))

    def sequences(self, rows: Rows = None) -> list[str]:
        """The records' cleaned sequences; "" for those left out."""
        self.summary("sequences")
        return self._per_record("sequences/text", "item", self.row_numbers(rows)).tolist()

    def profiles(self, rows: Rows = None) -> np.ndarray:
        """The genes' profiles as they were clustered; NaN for those left out."""
        self.summary("profiles")
        return self._per_record("profiles/values", "item", self.row_numbers(rows))

    def distances(self, rows: Rows = None, columns: Rows = None) -> Any:
        """The distances between records, as a lazy Dask array; NaN for those left out.

        They are read where the store holds the whole matrix, and computed where it does not.
        """
        from daskembed.store.views import record_distances

        return record_distances(self, self.row_numbers(rows), self.row_numbers(columns))

    def neighbor_graph(self, n_neighbors: int = 15) -> Any:
        """Each record's nearest records as a SciPy CSR matrix of distances, nearest first."""
        from daskembed.store.views import neighbor_graph

        return neighbor_graph(self, n_neighbors)

    def findings(self) -> pd.DataFrame:
        """The audit's findings about groups of records. `records` lists their rows."""
        table = self.result_table("audit", "findings")
        return table.assign(records=[np.array(text.split(), np.int64) for text in table["records"]])

    def evidence(self, rows: Rows = None) -> pd.DataFrame:
        """The audit's verdict on each record, with its confidence and the records behind it."""
        numbers = self.row_numbers(rows)
        return self.result_table("audit", "records", _as_slice(numbers)).set_axis(numbers)

    def to_anndata(self) -> Any:
        """The table in `obs`, the maps in `obsm` and the neighbour graph in `obsp`."""
        from daskembed.store.views import to_anndata

        return to_anndata(self)

    def summary(self, result: str) -> dict[str, Any]:
        """The figures that came with a result. An error if the store does not hold it whole."""
        if result not in self.results:
            raise StoreError(f"{self.path} holds no {result}")
        return self.results[result]["summary"]

    def array(self, result: str, name: str) -> StoredArray:
        """One of a result's arrays, read by slicing."""
        self.summary(result)
        array = open_array(self.root, f"{result}/{name}")
        kind = StoredSequences if result == "sequences" and name == "text" else StoredArray
        # An `add` that did not end may have left rows past the published ones.
        return kind(array, self.n_items if array.attrs.get("per") == "item" else None)

    def result_table(self, result: str, name: str, rows: Any = slice(None)) -> pd.DataFrame:
        self.summary(result)
        return read_table(self.root, f"{result}/{name}", rows=rows)

    def item_distances(self) -> StoredDistances:
        shape = self.n_items, self.summary("distances")["landmarks"]
        return StoredDistances(open_array(self.root, "distances/values"), shape)

    def index(self, rows: Rows = None) -> np.ndarray:
        """Each record's item, or -1."""
        numbers = self.row_numbers(rows)
        return numbers if self.kind == "expression" else self._record_array("index", numbers)

    def contents(self, rows: Rows = None) -> np.ndarray:
        """A hash of each record's sequence or profile."""
        return self._record_array("content", self.row_numbers(rows))

    def row_numbers(self, rows: Rows) -> np.ndarray:
        if rows is None or isinstance(rows, slice):
            return np.arange(*(rows or slice(None)).indices(self.n_records))
        given: Any = rows if hasattr(rows, "shape") or isinstance(rows, int) else list(rows)
        numbers = np.atleast_1d(given)
        numbers = np.flatnonzero(numbers) if numbers.dtype == bool else numbers
        if len(numbers) and not (
            numbers.dtype.kind in "iu" and 0 <= numbers.min() <= numbers.max() < self.n_records
        ):
            raise InputError(f"rows are whole numbers from 0 to {self.n_records - 1}")
        return numbers.astype(np.int64, copy=False)

    def batch_of(self, numbers: np.ndarray) -> np.ndarray:
        """Which of `inputs` each record came with."""
        return np.cumsum([batch["records"] for batch in self.inputs]).searchsorted(numbers, "right")

    @property
    def _record_columns(self) -> list[dict[str, str]]:
        for number, batch in list(enumerate(self.inputs))[len(self._tables) :]:
            path = f"records/{number}/table"
            self._tables.append(table_columns(self.root, path) if batch["has_table"] else {})
        return self._tables

    def _computed_columns(self) -> dict[str, list[Any]]:
        ordered = sorted(
            self.results, key=lambda n: (n.startswith("audit"), n.startswith("clusters"), n)
        )
        return {k: v for name in ordered for k, v in self.results[name]["columns"].items()}

    def _by_batch(self, numbers: np.ndarray, read: Callable[[int, Any], Any]) -> list[Any]:
        if len(self.inputs) == 1:
            return [read(0, _as_slice(numbers))]
        firsts, batches = (
            np.cumsum([0, *(b["records"] for b in self.inputs)]),
            self.batch_of(numbers),
        )
        return [
            read(b, _as_slice(numbers[batches == b] - firsts[b])) for b in range(len(self.inputs))
        ]

    def _unsorting(self, numbers: np.ndarray) -> np.ndarray:
        """Puts what `_by_batch` read back into the order asked for."""
        return np.argsort(np.argsort(self.batch_of(numbers), kind="stable"), kind="stable")

    def _record_array(self, name: str, numbers: np.ndarray) -> np.ndarray:
        parts = self._by_batch(
            numbers, lambda b, own: read_column(self.root, f"records/{b}/{name}", own)
        )
        return np.concatenate(parts)[self._unsorting(numbers)] if len(parts) > 1 else parts[0]

    def _per_record(self, path: str, per: str, numbers: np.ndarray) -> np.ndarray:
        places = self.index(numbers) if per == "item" else numbers
        if len(places) > self.n_items // 4 and not isinstance(_as_slice(places), slice):
            values = read_column(self.root, path, slice(places.max() + 1))[places]
        else:
            values = read_column(self.root, path, _as_slice(places.clip(0)))
        if (absent := places < 0).any():
            values[absent] = {"f": np.nan, "O": ""}.get(values.dtype.kind, -1)
        return values

    def _description(self) -> dict[str, str]:
        return {
            "records": f"{self.n_records:,} ({self.kind})"
            + ("" if self.finished else ", unfinished"),
            "maps": ", ".join(self.maps) or "none",
            "other results": ", ".join(n for n in self.results if not n.startswith("maps/")),
            "edited labels": f"{len(self.edits.current()):,}",
        }

    def __repr__(self) -> str:
        lines = (f"  {name}: {text}" for name, text in self._description().items())
        return "\n".join([f"daskembed store {self.path}", *lines])

    def _repr_html_(self) -> str:
        cells = (
            f"<tr><th>{k}</th><td>{html.escape(v)}</td></tr>"
            for k, v in self._description().items()
        )
        caption = f"<caption>daskembed store {html.escape(self.path)}</caption>"
        return f"<table>{caption}{''.join(cells)}</table>"


def _as_slice(numbers: np.ndarray) -> Any:
    """Consecutive numbers as a slice, which Zarr reads many times faster."""
    if not len(numbers):
        return slice(0, 0)
    consecutive = numbers[0] >= 0 and numbers[-1] - numbers[0] + 1 == len(numbers)
    if consecutive and (np.diff(numbers) == 1).all():
        return slice(int(numbers[0]), int(numbers[-1]) + 1)
    return numbers
