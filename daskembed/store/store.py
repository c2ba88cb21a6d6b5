"""A store as users see it: a row for each record, with its results and its edited label."""

import html
import os
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from daskembed.errors import InputError
from daskembed.store import location, reviews
from daskembed.store.arrays import StoredArray
from daskembed.store.edits import Edits
from daskembed.store.manifest import Column, Json, Kind, as_json
from daskembed.store.ranks import ranks_of, shown_rank
from daskembed.store.snapshot import Rows, Snapshot

if TYPE_CHECKING:
    import anndata
    import dask.array as da
    from scipy import sparse


class Store:
    """A store as it was when opened. Label edits are always current.

    `rows` arguments are record numbers, IDs, a slice or a mask; None means all. Reading a result
    that a later command has replaced is a `StoreError`.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.edits = Edits(snapshot)

    @property
    def path(self) -> str:
        return self._snapshot.path

    @property
    def id(self) -> str:
        """Random, and new whenever the store is overwritten. Row numbers hold while it stays."""
        return self._snapshot.manifest.id

    @property
    def kind(self) -> Kind:
        """Either sequences or expression."""
        return self._snapshot.kind

    @property
    def finished(self) -> bool:
        """Whether the last command that changed the store had ended."""
        return self._snapshot.manifest.finished

    @property
    def n_records(self) -> int:
        return self._snapshot.n_records

    @property
    def settings(self) -> Json:
        """What holds for the whole store, such as the metric or the measure."""
        return dict(self._snapshot.manifest.settings)

    @property
    def results(self) -> dict[str, Json]:
        """Each result's `parameters`, `summary`, `arrays` and `columns`, by its name."""
        return as_json(self._snapshot.manifest)["results"]

    @property
    def maps(self) -> list[str]:
        return self._snapshot.maps

    @property
    def ranks(self) -> tuple[str, ...]:
        """Of its lineages, highest first. Flat labels have none."""
        return ranks_of(self._snapshot)

    @property
    def label_rank(self) -> str | None:
        """The rank that `label` shows, if the labels are lineages."""
        return shown_rank(self._snapshot) if self.ranks else None

    @property
    def columns(self) -> list[str]:
        """The columns of `table`."""
        own = self._snapshot.record_columns
        labels = reviews.label_columns(self._snapshot, self.edits)
        computed = (name for name, _, _ in self._computed_columns())
        return list(dict.fromkeys(["id", "label", "status", *labels, *own, *computed]))

    def table(self, columns: Collection[str] | None = None, rows: Rows = None) -> pd.DataFrame:
        """One row for each input record, with its results and its edited label."""
        numbers, known = self._snapshot.row_numbers(rows), self.columns
        names = known if columns is None else [columns] if isinstance(columns, str) else [*columns]
        if unknown := set(names) - set(known):
            raise InputError(f"{self.path} has no column {min(unknown)!r}")
        labels = reviews.label_columns(self._snapshot, self.edits)
        table = self._snapshot.records(set(names).difference(labels), numbers)
        reviews.fill_labels(self._snapshot, self.edits, table, names)
        self._fill_computed(table, names)
        if "verdict" in names and "audit" in self._snapshot.results:
            table["verdict"] = reviews.settled(self._snapshot, self.edits, table["verdict"])
        return table[names]

    def coordinates(self, name: str, rows: Rows = None) -> np.ndarray:
        """The records' points in a map; NaN for those left out."""
        return self._per_item(f"maps/{name}", "coordinates", rows)

    def sequences(self, rows: Rows = None) -> list[str]:
        """The records' cleaned sequences; "" for those left out."""
        items = self._per_item("sequences", "text", rows).tolist()
        return self._snapshot.distance.sequences_of(items)

    def profiles(self, rows: Rows = None) -> np.ndarray:
        """The genes' profiles as they were clustered; NaN for those left out."""
        return self._per_item("profiles", "values", rows)

    def memberships(self, rows: Rows = None) -> np.ndarray | None:
        """How much each gene belongs to each cluster; None if the store has no such figures."""
        from daskembed.store.views import memberships

        return memberships(self._snapshot, self._snapshot.row_numbers(rows))

    def distances(self, rows: Rows = None, columns: Rows = None) -> "da.Array":
        """The distances between records, as a lazy Dask array; NaN for those left out.

        They are read where the store holds the whole matrix, and computed where it does not.
        """
        from daskembed.store.views import record_distances

        snapshot = self._snapshot
        return record_distances(snapshot, snapshot.row_numbers(rows), snapshot.row_numbers(columns))

    def neighbor_graph(self, n_neighbors: int = 15) -> "sparse.csr_matrix":
        """Each record's nearest records as a SciPy CSR matrix of distances, nearest first."""
        from daskembed.store.views import neighbor_graph

        return neighbor_graph(self._snapshot, n_neighbors)

    def evidence(self, rows: Rows = None) -> pd.DataFrame:
        """The audit's verdict on each record, with its confidence and the records behind it."""
        return reviews.evidence(self._snapshot, self.edits, self._snapshot.row_numbers(rows))

    def findings(self) -> pd.DataFrame:
        """The audit's findings about groups of records. `records` lists their rows."""
        return _with_records(self._snapshot.result_table("audit", "findings"))

    def enrichment(self) -> pd.DataFrame:
        """The tests of `enrich`. Where one is significant, `records` lists its genes' rows."""
        return _with_records(self._snapshot.result_table("enrichment", "tests"))

    def to_anndata(self, rows: Rows = None, n_neighbors: int = 15) -> "anndata.AnnData":
        """The table in `obs`, the maps in `obsm` and the neighbour graph in `obsp`."""
        from daskembed.store.annotated import annotated

        numbers = None if rows is None else self._snapshot.row_numbers(rows)
        return annotated(self._snapshot, self.table(rows=numbers), numbers, n_neighbors)

    def summary(self, result: str) -> Json:
        """The figures that came with a result. An error if the store does not hold it."""
        if result == "audit" and self.finished:
            return reviews.summary(self._snapshot, self.edits)
        return self._snapshot.summary(result)

    def array(self, result: str, name: str) -> StoredArray:
        """One of a result's arrays, read by slicing."""
        return self._snapshot.array(result, name)

    def info(self) -> Json:
        """Inputs, settings and results, with their parameters and figures, fit for JSON."""
        manifest = as_json(self._snapshot.manifest)
        for name, result in manifest["results"].items():
            result["summary"] = self.summary(name)
        edits = {"records": len(self.edits.current()), "unmatched": len(self.edits.unmatched())}
        sizes = {"records": self.n_records, "items": self._snapshot.n_items}
        return {"path": self.path, **manifest, **sizes, "maps": self.maps, "edits": edits}

    def _per_item(self, result: str, name: str, rows: Rows) -> np.ndarray:
        column = Column(f"{result}/{name}", "item", None)
        return self._snapshot.per_record(result, column, self._snapshot.row_numbers(rows))

    def _computed_columns(self) -> list[tuple[str, str, Column]]:
        """Each one's name, its result and its place. Those that judge others come last."""
        results = self._snapshot.results
        ordered = sorted(set(results) - {"audit"}, key=lambda n: (n.startswith("clusters"), n))
        columns = [
            (name, result, column)
            for result in ordered
            for name, column in results[result].columns.items()
        ]
        audited = reviews.audit_columns(self._snapshot)
        return [*columns, *((name, "audit", column) for name, column in audited.items())]

    def _fill_computed(self, table: pd.DataFrame, names: list[str]) -> None:
        wanted = [each for each in self._computed_columns() if each[0] in names]
        rows, arrays = table.index.to_numpy(), dict[str, np.ndarray]()
        items = self._snapshot.index(rows) if wanted else None
        for name, result, column in wanted:
            if column.array not in arrays:
                arrays[column.array] = self._snapshot.per_record(result, column, rows, items)
            values = arrays[column.array]
            if column.axis is not None:
                values = values[:, column.axis]
            if name == "status":  # a result can only add reasons for leaving a record out
                values = np.where(values == "", table[name], values)
            table[name] = values

    def _description(self) -> dict[str, str]:
        state = self.kind if self.finished else f"{self.kind}, unfinished"
        others = (name for name in self._snapshot.results if not name.startswith("maps/"))
        return {
            "records": f"{self.n_records:,} ({state})",
            "maps": ", ".join(self.maps) or "none",
            "other results": ", ".join(others),
            "edited labels": f"{len(self.edits.current()):,}",
        }

    def __repr__(self) -> str:
        lines = (f"  {name}: {text}" for name, text in self._description().items())
        return "\n".join([f"daskembed store {self.path}", *lines])

    def _repr_html_(self) -> str:
        cells = (
            f"<tr><th>{name}</th><td>{html.escape(text)}</td></tr>"
            for name, text in self._description().items()
        )
        caption = f"<caption>daskembed store {html.escape(self.path)}</caption>"
        return f"<table>{caption}{''.join(cells)}</table>"


StoreLike = str | os.PathLike | Store


def _with_records(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(records=[np.array(text.split(), np.int64) for text in table["records"]])


def path_of(store: StoreLike) -> str:
    return store.path if isinstance(store, Store) else location.resolved(store)


def open(path: StoreLike, *, unfinished: bool = False) -> Store:
    """Open a store as it now is.

    Parameters
    ----------
    path
        A path, an fsspec URL, or a store that was opened earlier.
    unfinished
        Also open one whose last command has not ended. Only its `info()` and edits can be read.
    """
    snapshot = Snapshot(path_of(path))
    if not unfinished:
        snapshot.require_finished()
    return Store(snapshot)


def snapshot_of(store: Store) -> Snapshot:
    return store._snapshot
