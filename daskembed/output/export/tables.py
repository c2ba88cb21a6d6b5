"""A table as CSV, TSV, Parquet or a workbook, written block by block."""

import io
import os
import traceback
from collections.abc import Container, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.output.export.contents import Contents
from daskembed.output.files import destination, replacing
from daskembed.store import Store

if TYPE_CHECKING:
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
SUFFIXES: tuple[str, ...] = (*_SEPARATORS, ".parquet", ".xlsx")
SHEET_ROWS, SHEET_COLUMNS, CELL_LETTERS = 1_048_575, 16_384, 32_767
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^ *([+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?|[+\-/]+)$"  # a number, or as in "+/-"
_GAPPED = r"^-[A-Za-z.*?-]*$"


def write_frame(store: Store, frame: pd.DataFrame, path: str | os.PathLike, title: str) -> Path:
    """Write a result drawn from a store, as its path's suffix says, whole or not at all."""
    target = destination(store, path)
    suffix_of(target)
    with replacing(target) as draft:
        write_table(Contents(title, len(frame), [frame]), draft, escape=True)
    return target


def suffix_of(
    path: Path, known: Sequence[str] = SUFFIXES, compressible: Container[str] = _SEPARATORS
) -> str:
    """The suffix that names a file's format, before any '.gz'."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in known:
        raise InputError(f"cannot tell a format from {path}; end it in {', '.join(known)}")
    if name.endswith(".gz") and suffix not in compressible:
        raise InputError(f"{path}: only CSV, TSV and FASTA can be compressed; leave out .gz")
    return suffix


def write_table(contents: Contents, path: Path, escape: bool) -> None:
    suffix = suffix_of(path)
    if suffix == ".parquet":
        _write_parquet(contents, path)
    elif suffix == ".xlsx":
        _write_workbook(contents, path)
    else:
        _write_delimited(contents, path, _SEPARATORS[suffix], escape)


def _write_delimited(contents: Contents, path: Path, separator: str, escape: bool) -> None:
    from xopen import xopen

    with xopen(path, "wb", threads=0) as file:
        for number, table in enumerate(_tables(contents)):
            names = table.column_names
            if number == 0:
                heading = [pa.array([name]) for name in names]
                file.write(_lines([_escaped(n) if escape else n for n in heading], separator))
            columns = [column.combine_chunks() for column in table.columns]
            if escape:
                columns = list(map(_escaped, columns, [name in contents.letters for name in names]))
            if len(table):
                file.write(_lines(columns, separator))


def _write_parquet(contents: Contents, path: Path) -> None:
    from pyarrow import parquet

    tables = _tables(contents)
    first = next(tables)
    with (
        path.open("wb") as file,
        parquet.ParquetWriter(file, first.schema, compression="zstd") as writer,
    ):
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _write_workbook(contents: Contents, path: Path) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    tables = _tables(contents)
    first = next(tables)
    names, n_rows = first.column_names, contents.n_rows
    if n_rows > SHEET_ROWS or len(names) > SHEET_COLUMNS:
        raise InputError(
            f"a worksheet cannot hold {n_rows:,} records of {len(names):,} columns; "
            "export to .csv or .parquet, or select a label or a cluster"
        )
    options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": path.parent}
    options |= {"default_date_format": "yyyy-mm-dd hh:mm:ss", "remove_timezone": True}
    # An archive that fails on a full disk complains again when it is freed, so it is in memory.
    archive = io.BytesIO()
    book = xlsxwriter.Workbook(archive, options | {"use_zip64": n_rows > 500_000})
    try:
        with book:
            sheet = book.add_worksheet(contents.title)
            sheet.add_write_handler(str, _write_text)
            sheet.write_row(0, 0, names, book.add_format({"bold": True}))
            sheet.set_column(0, len(names) - 1, 16)
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, n_rows, len(names) - 1)
            for line, cells in enumerate(_cells(chain([first], tables)), 1):
                sheet.write_row(line, 0, cells)
    except FileCreateError as error:
        cause = error.args[0]  # the OSError that it wraps
        traceback.clear_frames(cause.__traceback__)  # which frees the half-written archive now
        raise cause from None
    path.write_bytes(archive.getbuffer())


def _tables(contents: Contents) -> Iterator[pa.Table]:
    for frame in contents.blocks:
        yield pa.table({name: _typed(column) for name, column in frame.items()})


def _typed(column: pd.Series) -> pa.Array:
    """Files that were added to one store may fill a column with both numbers and text."""
    if column.dtype.kind != "O":
        return pa.array(column, from_pandas=True)
    mixed = pd.api.types.infer_dtype(column) != "string"
    return pa.array(column.astype(str) if mixed else column, pa.string())


def _escaped(column: pa.Array, holds_sequences: bool = False) -> pa.Array:
    """With an apostrophe before text that a spreadsheet would run."""
    if not pa.types.is_string(column.type):
        return column
    risky = pc.match_substring_regex(column, _FORMULA)
    if not pc.any(risky).as_py():
        return column
    harmless = f"{_HARMLESS}|{_GAPPED}" if holds_sequences else _HARMLESS
    risky = pc.and_not(risky, pc.match_substring_regex(column, harmless))
    return pc.if_else(risky, pc.binary_join_element_wise("'", column, ""), column)


def _lines(columns: list[pa.Array], separator: str) -> pa.Buffer:
    """Arrow's own writer would put every text in quotes, which `cut` and `awk` do not expect."""
    fields = [_fields(column, separator) for column in columns]
    lines = pc.binary_join_element_wise(*fields, separator, null_handling="replace")
    ended = pc.binary_join_element_wise(lines, "\n", "")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(ended)], ended), "")[0].as_buffer()


def _fields(column: pa.Array, separator: str) -> pa.Array:
    text = column.cast(pa.string())
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "")
    if not pa.types.is_string(column.type):
        return text
    special = pc.match_substring_regex(text, rf'["\r\n\t{separator}]')
    if pc.any(special).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(special, quoted, text)
    return text


def _cells(tables: Iterator[pa.Table]) -> Iterator[tuple]:
    for table in tables:
        # By way of text, a float32 0.1 stays 0.1 and does not become 0.10000000149.
        columns = [
            c.cast(pa.string()).cast(pa.float64()) if c.type == pa.float32() else c
            for c in table.columns
        ]
        yield from zip(*(column.to_pylist() for column in columns), strict=True)


def _write_text(
    sheet: "Worksheet", line: int, column: int, text: str, style: "Format | None" = None
) -> int:
    """Left to itself, XlsxWriter would make formulas and links of some texts."""
    if len(text) > CELL_LETTERS:
        raise InputError(
            f"row {line + 1:,} has a text of {len(text):,} characters, more than a worksheet's "
            "cell holds; export to .csv or .parquet"
        )
    return sheet.write_string(line, column, text, style) if text else 0
