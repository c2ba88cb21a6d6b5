"""Lists of pairs, as BLAST, DIAMOND, MMseqs2, vsearch and Mash write them, and sparse matrices."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from daskembed.errors import InputError
from daskembed.readers.distances.values import NUMBER, GivenValues, far_beyond, from_scores, numbers
from daskembed.readers.tables.table import Table
from daskembed.wording import counted, listed

Kind = Literal["distances", "scores", "E-values"]

# In order of preference.
_HEADINGS: tuple[tuple[Kind, tuple[str, ...]], ...] = (
    ("distances", ("distance", "distances", "dist", "dissimilarity")),
    ("scores", ("bitscore", "bits", "score", "similarity", "identity", "pident", "fident", "ani")),
    ("E-values", ("evalue",)),
)
_BLAST_IDENTITY, _BLAST_BITS = 2, 11  # columns of its tabular format
_LEAST_E_VALUE = 1e-180  # BLAST writes smaller ones as 0


def from_pairs(table: Table) -> GivenValues:
    if len(table.names) < 3:
        raise InputError(f"{table.name}: this is neither a square matrix nor a list of pairs")
    headed = table.typed or not re.match(NUMBER, table.names[2])
    table = table if headed else table.without_header()
    if not len(table):
        raise InputError(f"{table.name}: there are no pairs")
    column, kind = _named_column(table) if headed else _placed_column(table)
    ends = pa.concat_arrays([table.text(0), table.text(1)])
    ids = ends.unique().sort()
    rows, columns = pc.index_in(ends, ids).to_numpy().reshape(2, -1)
    found = _from_entries(table.name, len(ids), rows, columns, numbers(table, column), kind)
    found.ids = ids.to_pylist()
    found.notes[0] += f" They are in column {column + 1}."
    return found


def from_sparse(name: str, matrix: sparse.sparray | sparse.spmatrix) -> GivenValues:
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name}: the matrix must be square, but its shape is {matrix.shape}")
    entries = sparse.coo_array(matrix, dtype=float)
    return _from_entries(name, matrix.shape[0], entries.row, entries.col, entries.data, None)


def _named_column(table: Table) -> tuple[int, Kind | None]:
    for kind, names in _HEADINGS:
        column = table.named(names)
        if column is not None and column >= 2:
            return column, kind
    if len(table.names) == 3:
        return 2, None
    raise InputError(
        f"{table.name}: this is not a square matrix, and none of {listed(table.names)} "
        "is named distance, score or evalue"
    )


def _placed_column(table: Table) -> tuple[int, Kind | None]:
    width = len(table.names)
    if width > _BLAST_BITS and _has_blast_positions(table):
        has_bits = numbers(table, _BLAST_BITS).any()  # vsearch leaves them 0
        return _BLAST_BITS if has_bits else _BLAST_IDENTITY, "scores"
    if width == 5 and all("/" in cell for cell in table.sample(4)):  # Mash's shared hashes
        return 2, "distances"
    if width == 3:
        return 2, None
    raise InputError(
        f"{table.name}: {len(table):,} rows of {width} columns are neither a square matrix nor "
        "BLAST's 12 columns; for other pairs, add a header that names one distance or score"
    )


def _has_blast_positions(table: Table) -> bool:
    return all(cell.isdecimal() for index in range(3, 10) for cell in table.sample(index))


def _kind_of(values: np.ndarray, is_own: np.ndarray) -> Kind:
    """A search reports each record with itself, so a list without those pairs holds distances."""
    positive = values[values > 0]
    if len(positive) and np.quantile(positive, 0.1) < 1e-12 * positive.max():
        return "E-values"
    if is_own.any() and np.median(values[is_own]) > 1e-5 * values.max():
        return "scores"
    return "distances"


def _from_entries(
    name: str, n: int, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, kind: Kind | None
) -> GivenValues:
    given = np.isfinite(values)
    rows, columns, values = rows[given], columns[given], values[given]
    if not (rows != columns).any():
        raise InputError(f"{name}: no pair of two records has a value")
    kind = kind or _kind_of(values, rows == columns)
    if kind == "E-values":
        values = -np.log10(values.clip(_LEAST_E_VALUE, 1))
    if kind != "distances":
        own = _own_scores(n, rows, columns, values)
        values = from_scores(values, own[rows], own[columns])
    elif values.min() < -1e-5 * values.max():
        raise InputError(f"{name}: a distance is {values.min():g}, and none can be below 0")
    matrix = _symmetric(n, rows, columns, values.clip(0).astype(np.float32))
    far, n_pairs = far_beyond(matrix.data.max()), (matrix.nnz - n) // 2
    notes = [f"Read {kind} for {counted(n_pairs, 'pair')} from {name}."]
    if n_pairs < n * (n - 1) // 2:
        notes.append(f"Every other pair is taken to lie at a distance of {far:g}.")
    return GivenValues(name, None, matrix, far, notes)


def _own_scores(n: int, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each record's score with itself. Where none is given, the highest there could be."""
    own = np.full(n, np.nan)
    np.fmax.at(own, rows[rows == columns], scores[rows == columns])
    if not np.isnan(own).all():
        return np.nan_to_num(own, nan=np.nanmedian(own))
    ceiling = min((top for top in (1, 100) if scores.max() <= top), default=scores.max())
    return np.full(n, ceiling)


def _symmetric(
    n: int, rows: np.ndarray, columns: np.ndarray, distances: np.ndarray
) -> sparse.csr_array:
    """Of a pair's several values, in either direction, the nearest. The diagonal is 0."""
    rows, columns, own = rows.astype(np.int64), columns.astype(np.int64), np.arange(n)
    places = np.concatenate([own * (n + 1), rows * n + columns, columns * n + rows])
    distances = np.concatenate([np.zeros(n, np.float32), distances, distances])
    order = np.argsort(places)
    starts = np.flatnonzero(np.diff(places[order], prepend=-1))
    rows, columns = np.divmod(places[order[starts]], n)
    nearest = np.minimum.reduceat(distances[order], starts)
    return sparse.csr_array((nearest, columns, rows.searchsorted(np.arange(n + 1))), (n, n))
