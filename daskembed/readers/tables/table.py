"""The one table reader, for delimited text, workbooks, Parquet and DataFrames."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.readers import files, limits
from daskembed.readers.tables import delimited
from daskembed.readers.tables.workbooks import cell_text, read_sheet
from daskembed.wording import counted, listed, shown

TEXT = pa.large_string()
HeaderTest = Callable[[list[str]], bool]
TableSource: TypeAlias = files.PathLike | pd.DataFrame | pd.Series | Mapping[str, object]
# How a cell holds the name NA, which R writes in quotes to tell it from a missing value.
_QUOTED_NA = "\x02NA"


def key(name: object) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).lower())


@dataclass
class Table:
    """Named columns. Cells of text files are trimmed text, never null; names may repeat."""

    name: str
    names: list[str]
    columns: list[pa.Array]
    sheet: str = ""  # which one was read, if the workbook has several
    above: list[list[str]] = field(default_factory=list)  # the rows over the header
    delimiter: str = ""
    typed: bool = False  # from Parquet or a DataFrame, so the header is certain
    short_names: list[str] = field(default_factory=list)  # the lower row of a header of two

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def text(self, index: int) -> pa.Array:
        return _replaced(self._cells(index), _QUOTED_NA, "NA")

    def stated(self, index: int, keep_na: bool = False) -> pa.Array:
        """A column of sequences or labels, in which a bare NA is blank."""
        cells = self._cells(index)
        return _replaced(cells if keep_na else _replaced(cells, "NA", ""), _QUOTED_NA, "NA")

    def count_bare_na(self, index: int) -> int:
        return pc.sum(pc.equal(self._cells(index), "NA")).as_py() or 0

    def _cells(self, index: int) -> pa.Array:
        return pc.fill_null(self.columns[index].cast(TEXT), "")

    def strings(self, index: int) -> list[str]:
        return self.text(index).to_pylist()

    def sample(self, index: int, size: int = 200) -> list[str]:
        return sample(self.text(index), size)

    def is_distinct(self, index: int) -> bool:
        """Whether nearly every cell differs from the others, as IDs do."""
        return len(self.text(index).unique()) > 0.9 * len(self)

    def named(self, keys: Iterable[str]) -> int | None:
        """The column with the first of these names that is present."""
        present = [key(name) for name in self.names]
        return next((present.index(each) for each in keys if each in present), None)

    def find(self, name: object, option: str, *, unique: bool = False) -> int:
        """The column that an option names, by its name or its number from 1.

        Of several with that name it is the first, unless it must be `unique`.
        """
        name = str(name).strip()
        found = [i for i, each in enumerate(self.names) if each == name]
        for names in (self.names, self.short_names):
            found = found or [i for i, each in enumerate(names) if key(each) == (key(name) or name)]
        if not found and name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        if not found:
            columns = listed(self.names, 12)
            raise InputError(f"{self.name}: {option} {shown(name)} is not among {columns}")
        if unique and any(not self.text(i).equals(self.text(found[0])) for i in found[1:]):
            numbers = " and ".join(str(index + 1) for index in found[:2])
            raise InputError(
                f"{self.name}: columns {numbers} are both {shown(name)}; give {option} a number"
            )
        return found[0]

    def rows(self, selection: Any) -> "Table":
        """The rows with these numbers."""
        selection = pa.array(selection, pa.int64())
        return replace(self, columns=[column.take(selection) for column in self.columns])

    def select(self, indices: Sequence[int]) -> "Table":
        names, columns = [self.names[i] for i in indices], [self.columns[i] for i in indices]
        short = [self.short_names[i] for i in indices] if self.short_names else []
        return replace(self, names=names, columns=columns, short_names=short)

    def without_header(self) -> "Table":
        """The same table, with what was taken for the header as its first row."""
        columns = [
            pa.concat_arrays([pa.array([name], TEXT), column])
            for name, column in zip(self.names, self.columns, strict=True)
        ]
        return replace(
            self, names=[f"column_{i + 1}" for i in range(len(columns))], columns=columns
        )

    def without_repeated_header(self, notes: list[str]) -> "Table":
        """Files that were joined end to end repeat their header."""
        repeats = np.arange(len(self))
        for index, name in enumerate(self.names):
            same = pc.equal(self.text(index).take(repeats), name)
            if not len(repeats := repeats[same.to_numpy(zero_copy_only=False)]):
                return self
        notes.append(f"Skipped {counted(len(repeats), 'row')} that repeated the header.")
        return self.rows(np.delete(np.arange(len(self)), repeats))

    def skipped(self) -> list[str]:
        """Notes on other sheets, and on the titles and comments over the header."""
        notes = [f"Read only the sheet {shown(self.sheet)}."] if self.sheet else []
        if self.above:
            lines, first = counted(len(self.above), "line"), " ".join(self.above[0]).strip()
            notes.append(f"Skipped {lines} above the table, from {shown(first)}.")
        return notes


def sample(column: pa.Array, size: int = 200) -> list[str]:
    """Filled cells from the whole length of a column."""
    filled = np.flatnonzero(pc.binary_length(column).to_numpy())
    return column.take(filled[:: len(filled) // size + 1]).to_pylist()


def _replaced(column: pa.Array, old: str, new: str) -> pa.Array:
    same = pc.equal(column, old)
    return pc.if_else(same, pa.scalar(new, TEXT), column) if pc.any(same).as_py() else column


def per_record(values: Any, count: int, option: str) -> pa.Array:
    """Text from a Python caller's `ids` or `labels`."""
    values = values if hasattr(values, "dtype") else list(values)
    if np.ndim(values) != 1 or len(values) != count:
        raise InputError(f"{option} has {counted(len(values), 'value')} for {count:,} records")
    return Table(option, [option], [as_column(values)]).text(0)


def read_table(
    source: Any,
    sheet: str | int | None = None,
    is_header: HeaderTest | None = None,
    *,
    mark_quoted: bool = False,
) -> Table:
    """Read a path or a DataFrame.

    `is_header` may recognise the header by its names. `mark_quoted` lets `Table.stated` tell the
    name NA from a missing value; the cells of such a table are to be read only by its methods.
    """
    if isinstance(source, pd.DataFrame):
        return _marked(from_frame(source)) if mark_quoted else from_frame(source)
    content = files.read_content(source)
    return parse_table(str(source), content, sheet, is_header, mark_quoted=mark_quoted)


def _marked(table: Table) -> Table:
    """Parquet and DataFrames have missing values of their own, so there NA is always a name."""
    columns = [
        _replaced(column, "NA", _QUOTED_NA) if column.type == TEXT else column
        for column in table.columns
    ]
    return replace(table, columns=columns)


def parse_table(
    name: str,
    content: str | bytes,
    sheet: str | int | None = None,
    is_header: HeaderTest | None = None,
    *,
    mark_quoted: bool = False,
) -> Table:
    title = ""
    if isinstance(content, str):
        if mark_quoted and '"NA"' in content:
            content = re.sub(r'(?<![^\s,;|])"NA"(?![^\s,;|])', f'"{_QUOTED_NA}"', content)
        head, rest, delimiter = delimited.split(name, content)
    elif content.startswith(files.PARQUET):
        table = from_frame(_read_parquet(name, content), name)
        return _marked(table) if mark_quoted else table
    else:
        title, rows = read_sheet(name, content, sheet)
        head, delimiter = rows[: delimited.HEAD_ROWS], ""
        rest = delimited.as_columns(name, rows[delimited.HEAD_ROWS :])
    head = [[cell.strip() for cell in row] for row in head]
    if not any(map(any, head)):
        raise InputError(f"{name}: the table is empty")
    start = _header_row(head, is_header)
    header, body = head[start], [row for row in head[start + 1 :] if any(row)]
    header = ["NA" if cell == _QUOTED_NA else cell for cell in header]
    if _has_row_names(header, body):
        header = ["", *header]
    columns = _stacked(delimited.as_columns(name, body), rest, len(header))
    above = [row for row in head[:start] if any(row)]
    return _tidied(Table(name, header, columns, title, above, delimiter))


def _header_row(rows: list[list[str]], is_header: HeaderTest | None) -> int:
    """Pass over titles, comments and export details, which are narrower than the table."""
    filled = [sum(map(bool, row)) for row in rows]
    remark = [bool(row) and (row[0][:1] in ("#", "!") or row[0].endswith(":")) for row in rows]
    widest = max((n for n, skip in zip(filled, remark, strict=True) if not skip), default=0)
    for number, row in enumerate(rows[:30]):
        if is_header and is_header(row) and filled[number] * 2 >= widest:
            return number
        # Details such as 'Exported, May 4' are as wide as a narrow table, but stand apart.
        if filled[number] == widest and not remark[number] and (widest > 2 or all(filled[:8])):
            break
    first_full = filled.index(widest) if widest else 0
    for number, row in enumerate(rows):
        if remark[number]:
            last = number + 1 < len(rows) and not remark[number + 1] and filled[number + 1] > 0
            if last and row[0][0] == "#" and filled[number] >= widest > 1:  # '#id,label'
                return number
        elif (filled[number] and filled[number] + (not row[0]) >= widest) or (
            filled[number] * 2 > widest and all(filled[number:first_full])
        ):
            return number
    return next(number for number, count in enumerate(filled) if count)


def _has_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R leaves the column of row names out of the header."""
    longer = [row for row in body if len(row) == len(header) + 1]
    return len(longer) == len(body) and any(row[-1] for row in longer)


def _stacked(top: list[pa.Array], bottom: list[pa.Array], width: int) -> list[pa.Array]:
    def column(part: list[pa.Array], index: int) -> pa.Array:
        if index < len(part):
            return part[index]
        return pa.repeat(pa.scalar("", TEXT), len(part[0]) if part else 0)

    return [
        pc.utf8_trim_whitespace(pa.concat_arrays([column(top, i), column(bottom, i)]))
        for i in range(max(width, len(top), len(bottom)))
    ]


def _tidied(table: Table) -> Table:
    """Drop blank rows and blank unnamed columns; refuse cells beyond the header."""
    filled = [pc.binary_length(column).to_numpy() > 0 for column in table.columns]
    for cells in filled[len(table.names) :]:
        if cells.any():
            row = shown(table.columns[0][int(cells.argmax())].as_py())
            raise InputError(
                f"{table.name}: the row that starts {row} has more cells than the header's "
                f"{len(table.names)}; put quotes round cells that hold {table.delimiter!r}"
            )
    used = [index for index, name in enumerate(table.names) if name or filled[index].any()]
    # A title may stand in a column that is otherwise blank; a row of headings keeps its places.
    above = [[row[index] for index in used if index < len(row)] for row in table.above]
    above = [new if any(new) else old for new, old in zip(above, table.above, strict=True)]
    table = replace(table.select(used), above=above)
    kept = np.logical_or.reduce(filled)
    limits.check(table.name, int(kept.sum()), limits.RECORDS, "rows")
    return table if kept.all() else table.rows(np.flatnonzero(kept))


def _read_parquet(name: str, data: bytes) -> pd.DataFrame:
    from pyarrow import parquet

    with files.reading(name, "Parquet file"):
        file = parquet.ParquetFile(pa.BufferReader(data))
        rows, groups = file.metadata.num_rows, range(file.num_row_groups)
        size = sum(file.metadata.row_group(group).total_byte_size for group in groups)
        limits.check(name, rows, limits.RECORDS, "rows")
        limits.check(name, rows * file.metadata.num_columns, limits.MATRIX_CELLS, "cells")
        limits.check(name, size, limits.decompressed_bytes(len(data)), "decompressed bytes")
        return file.read().to_pandas(integer_object_nulls=True)


def from_frame(frame: pd.DataFrame, name: str = "the table") -> Table:
    """An index that is named, or is not of whole numbers, becomes the first column."""
    parts = [(label, frame.iloc[:, i]) for i, label in enumerate(frame.columns)]
    for level in reversed(range(frame.index.nlevels)):
        index = frame.index.get_level_values(level)
        if index.name is not None or (len(index) and index.dtype.kind not in "iu"):
            parts.insert(0, ("" if index.name is None else index.name, index))
    names = [
        "_".join(map(cell_text, label)) if isinstance(label, tuple) else cell_text(label).strip()
        for label, _ in parts
    ]
    return Table(name, names, [as_column(values) for _, values in parts], typed=True)


def as_column(values: Any) -> pa.Array:
    """Numbers stay numbers; anything else becomes trimmed text, blank where it is missing."""
    series = pd.Series(values, dtype=None if hasattr(values, "dtype") else object)
    if series.dtype.kind in "iufb":
        series = series.astype("float32") if series.dtype == np.float16 else series
        column = pa.array(series, from_pandas=True)
    elif pd.api.types.infer_dtype(series) == "string":
        column = pc.fill_null(pa.array(series, TEXT, from_pandas=True), "")
    else:
        cells = zip(series, series.isna(), strict=True)
        column = pa.array(["" if absent else cell_text(cell) for cell, absent in cells], TEXT)
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return pc.utf8_trim_whitespace(column) if column.type == TEXT else column
