"""Writing a store's records in the format that a file's name asks for."""

import os
from pathlib import Path
from typing import Any

from daskembed.errors import InputError
from daskembed.output.files import destination, replacing
from daskembed.output.selection import Selection, blocks, listed, select
from daskembed.store import Rows, Store
from daskembed.store.store import open as open_store

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FASTA = (".fasta", ".fa", ".fna", ".faa")
_FIGURES = (".png", ".svg", ".pdf")
FORMATS = (*_SEPARATORS, ".parquet", ".xlsx", ".h5ad", *_FASTA, ".graphml", *_FIGURES)


def export(
    store: Store | str | os.PathLike,
    path: str | os.PathLike,
    *,
    rows: Rows = None,
    label: Any = None,
    cluster: Any = None,
    map: str | None = None,
    color: str | None = None,
    n_neighbors: int | None = None,
    escape_formulas: bool = True,
) -> Path:
    """Write records to a table, an h5ad or FASTA file, a network or a figure, and return its path.

    Parameters
    ----------
    path
        Its suffix is one of `FORMATS`. CSV, TSV and FASTA may end in ".gz" too.
    rows, label, cluster
        Keep only the records with these row numbers, this label and this cluster.
        `label` and `cluster` may be lists.
    map
        The map to draw, and whose clusters `cluster` means; by default the first.
        "profiles" draws the clusters' expression profiles instead.
    color
        What colours a figure: "label", "cluster" or any column. By default labels, else clusters.
    n_neighbors
        Edges from each record: by default 5 in a network and 15 in an h5ad file.
    escape_formulas
        In CSV and TSV, put an apostrophe before text that a spreadsheet would run.
    """
    store = open_store(store)
    target = destination(store, path)
    suffix = _format(target)
    if n_neighbors is not None and n_neighbors < 1:
        raise InputError(f"n_neighbors must be at least 1, not {n_neighbors}")
    chosen = select(store, rows, label, cluster, map)
    with replacing(target) as draft:
        if suffix in _FIGURES:
            from daskembed.output.figures.drawing import write_figure

            write_figure(store, chosen, draft, map, color)
        elif suffix == ".graphml":
            from daskembed.output.export.network import write_network

            write_network(store, chosen, draft, map, n_neighbors or 5)
        elif suffix == ".h5ad":
            _write_h5ad(store, chosen, draft, n_neighbors or 15)
        elif suffix in _FASTA:
            _write_fasta(store, chosen, draft)
        else:
            _write_table(store, chosen, draft, suffix, escape_formulas)
    return target


def _format(target: Path) -> str:
    name = target.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in FORMATS:
        raise InputError(f"cannot tell a format from {target}; end it in {', '.join(FORMATS)}")
    if name.endswith(".gz") and suffix not in (*_SEPARATORS, *_FASTA):
        raise InputError(f"{target}: only CSV, TSV and FASTA can be compressed; leave out .gz")
    return suffix


def _write_table(store: Store, rows: Selection, path: Path, suffix: str, escape: bool) -> None:
    from daskembed.output.export import tables

    if suffix == ".parquet":
        tables.write_parquet(store, rows, path)
    elif suffix == ".xlsx":
        tables.write_workbook(store, rows, path)
    else:
        tables.write_delimited(store, rows, path, _SEPARATORS[suffix], escape)


def _write_h5ad(store: Store, rows: Selection, path: Path, n_neighbors: int) -> None:
    import anndata

    from daskembed.output.colors import cluster_colors, label_colors

    data = store.to_anndata(None if isinstance(rows, range) else listed(rows), n_neighbors)
    # scanpy looks for a column's colours under this key, in the order of its categories.
    for name, column in data.obs.select_dtypes("category").items():
        values = column.cat.categories
        if name == "label":
            colors: dict[Any, str] = label_colors(store)
        else:
            values = values.astype(int)
            colors = cluster_colors(values)
        data.uns[f"{name}_colors"] = [colors[value] for value in values]
    with anndata.settings.override(allow_write_nullable_strings=True):  # the text of pandas 3
        data.write_h5ad(path)


def _write_fasta(store: Store, rows: Selection, path: Path) -> None:
    from xopen import xopen

    if store.kind != "sequences":
        raise InputError(f"{store.path} holds no sequences to write as FASTA; export a table")
    with xopen(path, "wt", threads=0, encoding="utf-8", newline="\n") as file:
        for block in blocks(rows, 2**15):
            table = store.table(["id", "label"], block)
            # A header is one line, and its first word is the ID.
            file.writelines(
                f">{' '.join(['_'.join(name.split()), *label.split()])}\n{sequence}\n"
                for name, label, sequence in zip(
                    table["id"], table["label"], store.sequences(block), strict=True
                )
                if sequence
            )
