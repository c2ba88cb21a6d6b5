"""The table of records as CSV, TSV, Parquet or a workbook, written block by block."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.output.selection import Selection, blocks
from daskembed.store import Store

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^ *([+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?|[+\-/]+)$"  # a number, or as in "+/-"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LETTERS = 1_048_575, 16_384, 32_767


def write_delimited(
    store: Store, rows: Selection, path: Path, separator: str, escape: bool
) -> None:
    from xopen import xopen

    with xopen(path, "wb", threads=0) as file:
        file.write(_lines([pa.array([name]) for name in store.columns], separator, escape))
        for table in _tables(store, rows):
            file.write(_lines([c.combine_chunks() for c in table.columns], separator, escape))


def write_parquet(store: Store, rows: Selection, path: Path) -> None:
    from pyarrow import parquet

    tables = _tables(store, rows)
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def write_workbook(store: Store, rows: Selection, path: Path) -> None:
    import xlsxwriter

    names = store.columns
    if len(rows) > _SHEET_ROWS or len(names) > _SHEET_COLUMNS:
        raise InputError(
            f"a worksheet cannot hold {len(rows):,} records of {len(names):,} columns; "
            "export to .csv or .parquet, or select a label or a cluster"
        )
    options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": path.parent}
    options |= {"default_date_format": "yyyy-mm-dd hh:mm:ss", "remove_timezone": True}
    with xlsxwriter.Workbook(path, options | {"use_zip64": len(rows) > 500_000}) as book:
        sheet = book.add_worksheet("records")
        sheet.add_write_handler(str, _write_text)
        sheet.write_row(0, 0, names, book.add_format({"bold": True}))
        sheet.set_column(0, len(names) - 1, 16)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(rows), len(names) - 1)
        for line, cells in enumerate(_cells(store, rows), 1):
            sheet.write_row(line, 0, cells)


def _tables(store: Store, rows: Selection) -> Iterator[pa.Table]:
    for block in blocks(rows):
        table = store.table(rows=block)
        yield pa.table({name: _typed(column) for name, column in table.items()})


def _typed(column: pd.Series) -> pa.Array:
    """Files that were added to one store may fill a column with both numbers and text."""
    if column.dtype.kind != "O":
        return pa.array(column, from_pandas=True)
    mixed = pd.api.types.infer_dtype(column) != "string"
    return pa.array(column.astype(str) if mixed else column, pa.string())


def _lines(columns: list[pa.Array], separator: str, escape: bool) -> pa.Buffer:
    """Arrow's own writer would put every text in quotes, which `cut` and `awk` do not expect."""
    fields = [_fields(column, separator, escape) for column in columns]
    lines = pc.binary_join_element_wise(*fields, separator, null_handling="replace")
    ended = pc.binary_join_element_wise(lines, "\n", "")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(ended)], ended), "")[0].as_buffer()


def _fields(column: pa.Array, separator: str, escape: bool) -> pa.Array:
    text = column.cast(pa.string())
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "")
    if not pa.types.is_string(column.type):
        return text
    if escape and pc.any(risky := pc.match_substring_regex(text, _FORMULA)).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
        text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    special = pc.match_substring_regex(text, rf'["\r\n\t{separator}]')
    if pc.any(special).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(special, quoted, text)
    return text


def _cells(store: Store, rows: Selection) -> Iterator[tuple]:
    for table in _tables(store, rows):
        # By way of text, a float32 0.1 stays 0.1 and does not become 0.10000000149.
        columns = [
            c.cast(pa.string()).cast(pa.float64()) if c.type == pa.float32() else c
            for c in table.columns
        ]
        yield from zip(*(column.to_pylist() for column in columns), strict=True)


def _write_text(sheet: Any, line: int, column: int, text: str, style: Any = None) -> int:
    """Left to itself, XlsxWriter would make formulas and links of some texts."""
    if len(text) > _CELL_LETTERS:
        raise InputError(
            f"row {line + 1:,} has a text of {len(text):,} characters, more than a worksheet's "
            "cell holds; export to .csv or .parquet"
        )
    return sheet.write_string(line, column, text, style) if text else 0
