"""Read a time course of expression from a file or a Python object."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from daskembed.errors import InputError
from daskembed.readers import files
from daskembed.readers.expression import numbers
from daskembed.readers.expression.formats import from_anndata, open_container, parse_matrix
from daskembed.readers.expression.genes import GENE_NAMES, gene_table
from daskembed.readers.expression.layouts import arrange
from daskembed.readers.expression.matrix import Hints, Matrix
from daskembed.readers.expression.samples import Choice, choose_samples
from daskembed.readers.labelling import Labelling
from daskembed.readers.tables.table import Table, from_frame, key, parse_table, per_record
from daskembed.wording import counted, shown


@dataclass
class ExpressionRecords:
    """Every input gene, in input order, and how its samples form a time course."""

    table: pd.DataFrame | None  #: id, label, status, other columns; None for a bare array
    values: Any  #: genes x samples, NaN where missing; a lazy Dask array for Zarr and Dask input
    time_points: list[str]  #: their names, such as "2h", which repeat from condition to condition
    times: np.ndarray  #: in one unit, or 0, 1, 2... where only the order is known
    groups: list[list[int]]  #: for each time point, its replicates' columns in `values`
    samples: list[str]  #: the names of the columns of `values`
    notes: list[str]  #: what was understood, for the user to read
    #: For each time point, its condition; all "" for a single course. Points are ordered by
    #: condition, as the conditions first appear, and then by time. Conditions may differ in times.
    conditions: list[str]
    time_unit: str  #: of `times`, such as "min" or "h"; "" where it is not known


def read_expression(
    source: Any,
    *,
    id_column: str | None = None,
    label_column: str | None = None,
    samples: Any = None,
    metadata: Any = None,
    columns: str | Sequence[str] | None = None,
    keep_order: bool = False,
    keep_replicates: bool = False,
    genes_in: str | None = None,
    labels: Any = None,
    ids: Any = None,
    sheet: str | int | None = None,
    time_column: str | None = None,
    condition_column: str | Sequence[str] | None = None,
    value_column: str | None = None,
    decimal: str | None = None,
) -> ExpressionRecords:
    """Read a path, a NumPy, Dask or Zarr array, a DataFrame or an AnnData.

    >>> read_expression(pd.DataFrame({"2h": [3.0], "30min": [1.0]})).time_points
    ['30min', '2h']
    """
    if genes_in not in (None, "rows", "columns"):
        raise InputError(f"--genes-in is rows or columns, not {shown(genes_in)}")
    matrix = _open(source, sheet, Hints(genes_in, id_column, time_column, value_column, decimal))
    genes, notes = matrix.table, matrix.notes
    count = len(genes) if matrix.values is None else matrix.values.shape[0]
    if not count:
        raise InputError(f"{genes.name}: there are no genes")
    id_index = None if id_column is None else genes.find(id_column, "--id-column")
    reserved = {id_index, genes.named([key(label_column)]) if label_column else None}
    choice = Choice(samples, columns, keep_order, time_column, condition_column, reserved)
    design = choose_samples(matrix, choice)
    used = sorted(position for group in design.groups for position in group)
    kept = [matrix.names[position] for position in used]
    if keep_replicates and len(used) > len(design.groups):
        design = design.with_replicates_apart(matrix.names)
    notes.insert(0, f"Read {counted(count, 'gene')} in {counted(len(used), 'sample')}.")
    notes += design.notes(matrix.names)
    if matrix.values is None:
        values = _without_undetected(numbers.read_numbers(genes, used, decimal), kept, notes)
        rest = sorted(set(range(len(genes.names))) - set(used))
        genes = genes.select(rest)
        id_index = rest.index(id_index) if id_index in rest else None
    else:
        values = matrix.values if len(used) == len(matrix.names) else matrix.values[:, used]
    values = _finite(values, notes)
    table = None
    if matrix.table.names or ids is not None or labels is not None or metadata is not None:
        labelling = Labelling(label_column, metadata=metadata, values=labels)
        given = None if ids is None else per_record(ids, count, "ids")
        is_lazy = not isinstance(values, np.ndarray)
        empty = np.zeros(count, bool) if is_lazy else np.isnan(values).all(axis=1)
        table = gene_table(genes, id_index, given, empty, labelling, notes)
    place = {position: number for number, position in enumerate(used)}
    return ExpressionRecords(
        table=table,
        values=values,
        time_points=design.time_points,
        times=design.times,
        groups=[[place[position] for position in group] for group in design.groups],
        samples=kept,
        notes=notes,
        conditions=design.conditions,
        time_unit=design.time_unit,
    )


def _open(source: Any, sheet: str | int | None, hints: Hints) -> Matrix:
    name = "the matrix"
    if isinstance(source, list | tuple) and source and isinstance(source[0], str | os.PathLike):
        if len(source) > 1:
            raise InputError(f"expression is read from one file, not {len(source)}")
        source = source[0]
    if isinstance(source, str | os.PathLike):
        name, container = str(source), open_container(source)
        if container is None:
            content = files.read_content(source)
            matrix = parse_matrix(name, content) if isinstance(content, str) else None
            return matrix or arrange(parse_table(name, content, sheet, _is_header), hints)
        source = container
    if isinstance(source, pd.DataFrame):
        all_numbers = all(dtype.kind in "fiu" for dtype in source.dtypes)
        if all_numbers and source.index.names == [None] and source.index.dtype.kind in "iu":
            numbered = source.index.equals(pd.RangeIndex(len(source)))
            source = source if numbered else source.rename(index=str)  # Entrez IDs, say
        return arrange(from_frame(source), hints)
    if hasattr(source, "obs_names"):
        return from_anndata(name, source, hints.genes_in)
    return _from_array(name, source, hints.genes_in)


def _is_header(row: list[str]) -> bool:
    return len(row) > 2 and any(key(cell) in GENE_NAMES for cell in row[:2]) and all(row[2:4])


def _from_array(name: str, array: Any, genes_in: str | None) -> Matrix:
    if hasattr(array, "chunks") and not hasattr(array, "dask"):
        import dask.array

        is_zarr = type(array).__module__.startswith("zarr")
        array = dask.array.from_zarr(array) if is_zarr else dask.array.from_array(array)
    elif not hasattr(array, "dask"):
        try:
            array = array.toarray() if hasattr(array, "toarray") else array
            if np.ma.isMaskedArray(array):
                array = np.ma.filled(array.astype(float), np.nan)
            array = np.asarray(array)
            array = array.astype(float) if array.dtype.kind in "OUS" else array
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} is not a rectangle of numbers") from error
    if array.ndim != 2 or array.dtype.kind not in "fiub":
        found = f"{array.ndim}-dimensional {array.dtype}"
        raise InputError(f"{name}: expected genes by samples of numbers, not {found}")
    if np.isnan(array.shape).any():
        array = array.compute_chunk_sizes()
    array = array.T if genes_in == "columns" else array
    samples = [str(number + 1) for number in range(array.shape[1])]
    return Matrix(Table(name, [], []), array, samples, unordered=True)


def _finite(values: Any, notes: list[str]) -> Any:
    """Floats in which infinities, such as the log of zero, are missing values."""
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float64)
    if not isinstance(values, np.ndarray):
        return values
    if count := int((infinite := np.isinf(values)).sum()):
        notes.append(f"Took {counted(count, 'infinite value')} as missing.")
        return np.where(infinite, np.nan, values)
    return values


def _without_undetected(values: np.ndarray, samples: list[str], notes: list[str]) -> np.ndarray:
    """MaxQuant and FragPipe write 0 for a protein that was not measured."""
    if not all(re.search(r"(?i)intensity|ibaq|lfq", name) for name in samples):
        return values
    if count := int((zero := values == 0).sum()):
        notes.append(f"Took {counted(count, 'zero')} among the intensities as missing.")
    return np.where(zero, np.nan, values)
