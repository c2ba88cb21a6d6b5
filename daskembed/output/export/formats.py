"""Writing a store's records in the format that a file's name asks for."""

import io
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from daskembed.errors import InputError
from daskembed.output.export import contents, fasta, genes, tables
from daskembed.output.export.originals import sources_of
from daskembed.output.files import destination, replacing
from daskembed.output.selection import Selection, blocks, listed, select
from daskembed.readers.files import stem
from daskembed.store import Rows, Store
from daskembed.store.store import open as open_store

log = logging.getLogger(__name__)

_FASTA = (".fasta", ".fa", ".fna", ".faa")
_FIGURES = (".png", ".svg", ".pdf")
FORMATS = (*tables.SUFFIXES, ".h5ad", *_FASTA, ".graphml", ".txt", ".gmt", *_FIGURES)
# Each style, and the formats that it applies to.
STYLES = {
    "original": (*_FASTA, *tables.SUFFIXES),
    "label": (*_FASTA, *tables.SUFFIXES),
    "sintax": _FASTA,
    "dada2": _FASTA,
    "qiime": (*_FASTA, ".tsv"),
}


def export(
    store: Store | str | os.PathLike,
    path: str | os.PathLike,
    *,
    rows: Rows = None,
    label: str | Iterable[str] | None = None,
    cluster: int | Iterable[int] | None = None,
    representatives: bool = False,
    style: str | None = None,
    table: str = "records",
    symbols: bool = False,
    map: str | None = None,
    color: str | None = None,
    n_neighbors: int | None = None,
    escape_formulas: bool = True,
) -> Path:
    """Write records to a table, an h5ad or FASTA file, a network or a figure, and return its path.

    Parameters
    ----------
    store
        A store, or its path.
    path
        Its suffix is one of `FORMATS`. CSV, TSV and FASTA may end in ".gz" too.
    rows, label, cluster
        Keep only the records with these row numbers, this label and this cluster.
        `label` and `cluster` may be lists.
    representatives
        Keep only the record that stands for each of the groups that `group` made.
    style
        "original" gives headers and columns back as they came, with the corrections applied.
        "sintax", "dada2" and "qiime" write a reference for those classifiers. "label" writes
        `>ID label`, or `store.table()`. By default "original", except for a FASTA file of records
        that came without headers.
    table
        What a table lists: "records", "suspects", "findings" or "changes"; or "profiles", the
        genes' values as they were clustered and their memberships.
    symbols
        In a list (".txt") or gene sets (".gmt"), give genes' symbols and not their IDs.
    map
        The map to draw, and whose clusters `cluster` means; by default the first.
        "profiles" and "heatmap" draw the clusters of genes instead.
    color
        What colours a figure: "label", "cluster" or any column. By default labels, else clusters.
    n_neighbors
        Edges from each record: by default 5 in a network and 15 in an h5ad file.
    escape_formulas
        In CSV and TSV, put an apostrophe before text that a spreadsheet would run.
    """
    store = open_store(store)
    target = destination(store, path)
    suffix = tables.suffix_of(target, FORMATS, (".csv", ".tsv", *_FASTA))
    _check(store, suffix, style, table)
    if symbols and suffix not in (".txt", ".gmt"):
        raise InputError("--symbols is for a file that ends in .txt or .gmt")
    if n_neighbors is not None and n_neighbors < 1:
        raise InputError(f"n_neighbors must be at least 1, not {n_neighbors}")
    chosen = select(store, rows, label, cluster, map)
    if representatives:
        chosen = _representatives(store, chosen)
    with replacing(target) as draft:
        if suffix in _FIGURES:
            from daskembed.output.figures.drawing import write_figure

            write_figure(store, chosen, draft, map, color)
        elif suffix == ".graphml":
            from daskembed.output.export.network import write_network

            write_network(store, chosen, draft, map, n_neighbors or 5)
        elif suffix == ".h5ad":
            _write_h5ad(store, chosen, draft, n_neighbors or 15)
        elif suffix == ".txt":
            genes.write_list(store, chosen, draft, symbols)
        elif suffix == ".gmt":
            genes.write_gmt(store, chosen, draft, symbols)
        elif suffix in _FASTA:
            _write_fasta(store, chosen, draft, target, style, representatives)
        elif style == "qiime":
            fasta.write_taxonomy(store, chosen, draft)
        else:
            longest = tables.CELL_LETTERS if suffix == ".xlsx" else None
            found = contents.contents(store, chosen, table, style or "original", longest)
            tables.write_table(found, draft, escape_formulas)
    return target


def _check(store: Store, suffix: str, style: str | None, table: str) -> None:
    if style is not None and style not in STYLES:
        raise InputError(f"--style is one of {', '.join(STYLES)}, not {style!r}")
    if style is not None and suffix not in STYLES[style]:
        raise InputError(f"--style {style} is for a file that ends in {', '.join(STYLES[style])}")
    if table not in contents.TABLES:
        raise InputError(f"--table is one of {', '.join(contents.TABLES)}, not {table!r}")
    if table != "records" and (suffix not in tables.SUFFIXES or style is not None):
        raise InputError(
            f"--table {table} takes no --style, and ends in {', '.join(tables.SUFFIXES)}"
        )
    if store.kind != "sequences" and (suffix in _FASTA or style == "qiime"):
        raise InputError(f"{store.path} holds no sequences to write as FASTA; export a table")


def _representatives(store: Store, rows: Selection) -> np.ndarray:
    if "group_size" not in store.columns:
        raise InputError(f"{store.path} holds no groups; run `daskembed group`")
    kept = [
        block[store.table("representative", block).to_numpy(bool)[:, 0]] for block in blocks(rows)
    ]
    if not any(len(block) for block in kept):
        raise InputError("none of the selected records represents its group")
    return np.concatenate(kept)


def _write_fasta(
    store: Store, rows: Selection, draft: Path, target: Path, style: str | None, grouped: bool
) -> None:
    if style is None:
        style = "original" if sources_of(store)[0].layout.has_headers else "label"
    fasta.write_fasta(store, rows, draft, style, group_sizes=grouped)
    if style == "qiime":
        taxonomy = destination(store, target.with_name(f"{stem(target)}.taxonomy.tsv"))
        with replacing(taxonomy) as second_draft:
            fasta.write_taxonomy(store, rows, second_draft)
        log.info("Wrote the taxonomy to %s", taxonomy)


def _write_h5ad(store: Store, rows: Selection, path: Path, n_neighbors: int) -> None:
    import anndata
    import h5py

    from daskembed.output.colors import cluster_colors, label_colors

    data = store.to_anndata(None if isinstance(rows, range) else listed(rows), n_neighbors)
    data.obs = data.obs.drop(columns=list(contents.bookkeeping(store)), errors="ignore")
    # scanpy looks for a column's colours under this key, in the order of its categories.
    for name, column in data.obs.select_dtypes("category").items():
        values = column.cat.categories
        if name == "label":
            colors: dict[Any, str] = label_colors(store)
        else:
            values = values.astype(int)
            colors = cluster_colors(values)
        data.uns[f"{name}_colors"] = [colors[value] for value in values]
    # HDF5 crashes the process when a disk fills, so the file is made in memory.
    image = io.BytesIO()
    # The setting admits the text of pandas 3.
    with (
        anndata.settings.override(allow_write_nullable_strings=True),
        h5py.File(image, "w") as file,
    ):
        data.strings_to_categoricals()
        anndata.io.write_elem(file, "/", data)
    path.write_bytes(image.getbuffer())
