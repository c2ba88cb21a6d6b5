"""Square matrices: arrays, tables with or without names, and PHYLIP."""

import re
from collections import Counter

import numpy as np
from scipy.linalg import issymmetric

from daskembed.errors import InputError
from daskembed.readers.distances.values import (
    MISSING,
    NUMBER,
    GivenValues,
    far_beyond,
    from_scores,
    numbers,
)
from daskembed.readers.tables.table import Table
from daskembed.wording import counted, shown

_ROUNDING = 1e-5  # as a share of the largest value
PHYLIP_NAME = 10  # characters, in the strict form


def from_square(name: str, ids: list[str] | None, values: np.ndarray) -> GivenValues:
    """The diagonal tells distances, where it is 0, from scores, where it is the highest."""
    if values.ndim != 2 or values.shape[0] != values.shape[1] or not len(values):
        raise InputError(f"{name}: the matrix must be square, but its shape is {values.shape}")
    if ids is not None and len(set(ids)) < len(ids):
        raise InputError(f"{name}: two rows have the ID {shown(Counter(ids).most_common(1)[0][0])}")
    values, notes = np.array(values, np.float32), []
    values[np.isinf(values)] = np.nan
    _mirror_triangle(values)
    if np.isnan(values).all():
        raise InputError(f"{name}: the matrix holds no numbers")
    rounding = _ROUNDING * max(np.nanmax(values), -np.nanmin(values))
    own = np.nan_to_num(values.diagonal())
    if np.abs(own).max() > rounding:
        if (own >= np.fmax.reduce(values, axis=1) - rounding).mean() < 0.9:
            raise InputError(
                f"{name}: the diagonal is neither 0, as for distances, nor highest, as for scores"
            )
        values = from_scores(values, own[:, None], own)
        notes.append("Its diagonal is highest, so these are scores: distance = 1 - score / own.")
    elif np.nanmin(values) < -rounding:
        raise InputError(f"{name}: a distance is {np.nanmin(values):g}, and none can be below 0")
    np.fill_diagonal(values, 0)
    far, missing = far_beyond(np.nanmax(values)), np.isnan(values)
    if missing.any():
        values[missing] = far
        notes.append(f"Took {counted(int(missing.sum()) // 2, 'missing distance')} as {far:g}.")
    if not issymmetric(values):
        if not issymmetric(values, atol=_ROUNDING * float(values.max())):
            notes.append("The matrix is not symmetric, so its two halves were averaged.")
        values = (values + values.T) / 2
    size = f"Read a {len(values):,} by {len(values):,} matrix from {name}."
    return GivenValues(name, ids, values.clip(0, out=values), far, [size, *notes])


def _mirror_triangle(values: np.ndarray) -> None:
    """Fill blanks from the other half, and likewise a half that holds nothing but zeros."""
    for half in values, values.T:
        if not any(row[number + 1 :].any() for number, row in enumerate(half)):
            half[~np.tri(len(half), dtype=bool)] = np.nan
            break
    missing = np.isnan(values)
    if missing.any():
        values[missing] = values.T[missing]


def from_table(table: Table) -> GivenValues | None:
    """None if the table is not square, whether or not its first row and column are names."""
    n_rows, n_columns = len(table), len(table.names)
    if not 0 <= n_columns - n_rows <= 2 or n_columns < 2 or _holds_names(table, 1):
        return None
    names_beside = _holds_names(table, 0)
    if n_columns == n_rows + 1 and _is_heading(table.names[1:], table):
        return from_named(table.name, table.strings(0), table.names[1:], _cells(table, 1))
    if n_columns == n_rows and not names_beside:
        return from_square(table.name, table.names, _cells(table, 0))
    if table.typed:
        return None
    whole = table.without_header()
    if n_columns == n_rows + 2:
        return from_square(table.name, whole.strings(0), _cells(whole, 1))
    if n_columns == n_rows + 1 and not names_beside:
        return from_square(table.name, None, _cells(whole, 0))
    return None


def _holds_names(table: Table, index: int) -> bool:
    cells = table.strings(index)
    return 2 * sum(map(_is_value, cells)) < len(cells)


def _is_value(cell: str) -> bool:
    return cell in MISSING or re.match(NUMBER, cell) is not None


def _is_heading(names: list[str], table: Table) -> bool:
    """Names that are numbers are known by their being the rows' names too."""
    if not all(map(_is_value, names)):
        return True
    corner_is_value = re.match(NUMBER, table.names[0]) is not None
    return not corner_is_value and sorted(names) == sorted(table.strings(0))


def from_named(name: str, ids: list[str], heading: list[str], values: np.ndarray) -> GivenValues:
    """A matrix with `ids` beside its rows, and a `heading` over its columns."""
    if sorted(heading) == sorted(ids):
        if heading != ids:
            values = values[:, np.argsort(heading)[np.argsort(np.argsort(ids))]]
    elif all(map(str.isdecimal, ids)) and not all(map(_same_name, ids, heading)):
        ids = heading  # the rows are only numbered
    elif not all(map(_same_name, ids, heading)) and not all(map(str.isdecimal, heading)):
        odd = min(set(heading) ^ set(ids), default=ids[0])
        raise InputError(f"{name}: {shown(odd)} is not both a row and a column")
    return from_square(name, ids, values)


def _same_name(row: str, column: str) -> bool:
    """R changes a column's punctuation to dots, and puts X before a digit."""
    return re.sub(r"\W", ".", row) in (column, column.removeprefix("X"))


def _cells(table: Table, first: int) -> np.ndarray:
    values = np.empty((len(table.names) - first, len(table)), np.float32)
    for index in range(first, len(table.names)):
        values[index - first] = numbers(table, index)
    return values.T


def is_phylip(text: str) -> bool:
    """Its first line is the number of records alone."""
    return re.match(r"\s*\d+[ \t]*\n", text) is not None


def from_phylip(name: str, text: str) -> GivenValues:
    """Square or a triangle, with long or ten-character names. Rows may run over several lines."""
    count, *lines = (line for line in text.split("\n") if line.strip())
    n = int(count)
    if not 1 < n <= len(lines):
        raise InputError(f"{name}: the first line says {n:,} records, but {len(lines):,} follow")
    ids, rows = _phylip_rows(name, lines, wrapped=len(lines) > n)
    sizes, values = np.array([len(row) for row in rows]), np.full((n, n), np.nan, np.float32)
    rising = np.arange(n)
    if not any(np.array_equal(sizes, form) for form in ([n] * n, rising, rising + 1)):
        if not any(np.array_equal(sizes, form) for form in (n - rising, n - rising - 1)):
            raise InputError(f"{name}: the rows make neither a square nor a triangle of {n:,}")
        rows = [np.pad(row, (n - len(row), 0), constant_values=np.nan) for row in rows]
    for number, row in enumerate(rows):
        values[number, : len(row)] = row
    if np.nanmin(values) == -1 and not np.nan_to_num(values.diagonal()).any():
        values[values == -1] = np.nan  # how PHYLIP writes a distance that is too large to estimate
    return from_square(name, ids, values)


def _phylip_rows(name: str, lines: list[str], wrapped: bool) -> tuple[list[str], list[np.ndarray]]:
    ids: list[str] = []
    rows: list[np.ndarray] = []
    for line in lines:
        words = line.split()
        try:
            if wrapped and rows and line[0].isspace() and _is_value(words[0]):
                rows[-1] = np.concatenate([rows[-1], np.array(words, np.float32)])
                continue
            spaced = len(words) > 1 and not _is_value(words[1])
            if spaced or re.fullmatch(r"\d\.\d{3,}", words[0][PHYLIP_NAME:]):
                cut = line.index("\t") if "\t" in line else PHYLIP_NAME
                words = [line[:cut].strip(), *line[cut:].split()]
            ids.append(words[0])
            rows.append(np.array(words[1:], np.float32))
        except ValueError:
            raise InputError(f"{name}: {shown(line)} is not a name and then numbers") from None
    return ids, rows
