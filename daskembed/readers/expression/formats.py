"""Open GEO series matrices, GCT, AnnData and Zarr, which say more than a plain table does."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.readers import files, limits
from daskembed.readers.expression.matrix import Matrix
from daskembed.readers.tables.table import TEXT, Table, as_column, from_frame, parse_table

_GCT_BLANKS = pa.array(["-666", "-666.0"], TEXT)


def parse_matrix(name: str, text: str) -> Matrix | None:
    """The matrix of a GEO or GCT file, or None for any other text."""
    if re.match(r'\s*"?!(Series|Sample)_', text):
        return _geo(name, text)
    if re.match(r'"?#1\.[23]"?[\s,;]*\n', text):
        return _gct(name, text)
    return None


def _geo(name: str, text: str) -> Matrix:
    begin = re.search(r"!series_matrix_table_begin.*\n", text)
    end = text.rfind("!series_matrix_table_end")
    if not begin or end < 0:
        raise InputError(f"{name}: the series matrix is cut short: its table has no end")
    table = parse_table(name, text[begin.end() : end].removesuffix('"'))
    if not len(table):
        raise InputError(f"{name}: this series has no values; GEO keeps them in its supplements")
    facts = _geo_facts(text[: begin.start()], table)
    table.names[1:] = facts.pop("title")
    columns = [pa.array(["", *cells], TEXT) for cells in facts.values()]  # '' for the IDs
    return Matrix(table, sheet=Table(name, list(facts), columns), described=1)


def _geo_facts(preamble: str, table: Table) -> dict[str, list[str]]:
    """The samples' titles, accessions, sources and characteristics."""
    accessions = table.names[1:]
    facts = {"title": accessions, "accession": accessions}
    fields = r'(?m)^"?!Sample_(?:title|source_name_ch1|characteristics_ch[12]).*'
    lines = csv.reader(re.findall(fields, preamble), delimiter=table.delimiter)
    for number, (field, *cells) in enumerate(lines):
        cells = [cell.strip() for cell in cells[: len(accessions)]]
        if "characteristics" not in field:
            if len(cells) == len(accessions):
                facts["title" if "title" in field else "source name"] = cells
            continue
        # One line may hold different characteristics for different samples.
        for sample, cell in enumerate(cells):
            for part in re.split(r"[;,] (?=[^:;,]+: )", cell) if cell else ():
                fact, colon, value = part.partition(": " if ": " in part else ":")
                if not colon:
                    fact, value = f"description {number}", part
                if "ch2" in field or fact in ("title", "accession"):
                    fact = f"{fact} {field[-3:]}"
                facts.setdefault(fact, [""] * len(accessions))[sample] = value.strip()
    return facts


def _gct(name: str, text: str) -> Matrix:
    _, sizes, body = [*text.split("\n", 2), ""][:3]
    declared = [int(size) for size in re.findall(r"\d{1,12}", sizes)]
    genes, samples, _, facts = [*declared, 0, 0, 0, 0][:4]  # version 1.3 has rows of facts
    table = parse_table(name, body)
    described = len(table.names) - samples
    if len(table) != genes + facts or described < 1 or not samples:
        raise InputError(
            f"{name}: the GCT file declares {genes:,} genes and {samples:,} samples, but has "
            f"{len(table) - facts:,} rows of {len(table.names):,} cells; it may be cut short"
        )
    table.columns = [
        pc.if_else(pc.is_in(column, _GCT_BLANKS), pa.scalar("", TEXT), column)
        for column in table.columns
    ]
    top = [table.text(index)[:facts].to_pylist() for index in range(len(table.names))]
    sheet = Table(name, top[0], [pa.array(cells, TEXT) for cells in zip(*top, strict=True)])
    return Matrix(table.rows(np.arange(facts, len(table))), sheet=sheet, described=described)


def open_container(source: files.PathLike) -> Any:
    """The array or AnnData in a Zarr store or an h5ad file, or None for any other path."""
    path = Path(source).expanduser()
    with files.reading(source, "file"):
        if "://" in str(source) and ".zarr" in str(source):
            return _open_zarr(str(source))
        if path.is_dir():
            return _open_zarr(str(path))
        if ".h5ad" not in path.name.lower() and path.suffix.lower() not in (".h5", ".hdf5"):
            return None
        import anndata
        import h5py

        compressed = path.suffix.lower() in files.COMPRESSIONS
        with h5py.File(io.BytesIO(files.read_bytes(path)) if compressed else path, "r") as file:
            if "encoding-type" in file.attrs or compressed:
                return _read_anndata(str(source), file)
        return anndata.read_h5ad(path)  # written before AnnData described its layout


def _open_zarr(source: str) -> Any:
    import zarr

    try:
        node = zarr.open(source, mode="r")
    except FileNotFoundError as error:
        raise InputError(f"{source}: this is not a file or a Zarr array") from error
    if isinstance(node, zarr.Array):
        return node
    if node.attrs.get("encoding-type") == "anndata":
        return _read_anndata(source, node)
    matrices = [array for _, array in node.arrays() if array.ndim == 2]
    if len(matrices) != 1:
        raise InputError(f"{source}: this is a Zarr group; give the path of the array inside it")
    return matrices[0]


def _read_anndata(name: str, group: Any) -> Any:
    """Only the matrix and its annotations: neighbour graphs and layers can be far larger."""
    import anndata

    if "X" in group:
        shape = getattr(group["X"], "shape", None) or group["X"].attrs["shape"]
        limits.check(name, int(shape[0]) * int(shape[1]), limits.MATRIX_CELLS, "values")
    parts = {
        part: anndata.io.read_elem(group[part]) for part in ("X", "obs", "var") if part in group
    }
    return anndata.AnnData(**parts)


def from_anndata(name: str, data: Any, genes_in: str | None) -> Matrix:
    """AnnData keeps samples in rows and genes in columns."""
    if data.X is None:
        raise InputError(f"{name}: the AnnData has no matrix X")
    limits.check(name, data.n_obs * data.n_vars, limits.MATRIX_CELLS, "values")
    values = data.X.to_memory() if hasattr(data.X, "to_memory") else data.X
    values = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
    if genes_in == "rows":
        genes, samples = data.obs, data.var
    else:
        genes, samples, values = data.var, data.obs, values.T
    table, sheet = (_with_index(name, frame) for frame in (genes, samples))
    return Matrix(table, values, sheet.strings(0), sheet.select(range(1, len(sheet.names))))


def _with_index(name: str, frame: Any) -> Table:
    table = from_frame(frame.reset_index(drop=True), name)
    ids = as_column(frame.index.astype(str))
    return Table(name, ["id", *table.names], [ids, *table.columns], typed=True)
