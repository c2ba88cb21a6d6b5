"""Read one sheet of a workbook as rows of text."""

import datetime
import io
import re
import zipfile

from daskembed.errors import InputError
from daskembed.readers import files, limits
from daskembed.wording import listed, shown

_REMARKS = re.compile(
    r"read[ _-]?me|notes?|info|about|legend|description|contents|index|cover|instructions|key",
    re.IGNORECASE,
)


def read_sheet(name: str, data: bytes, sheet: str | int | None) -> tuple[str, list[list[str]]]:
    """The sheet with this name or number (from 1), or else the only visible one that holds a table.

    Returns its title, if another sheet was passed over, and its rows.
    """
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with files.reading(name, "workbook"):
        if data.startswith(files.ZIP):
            _check_archive(name, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        listing = workbook.sheets_metadata
        titles = [each.name for each in listing if each.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            titles = [_title(name, workbook.sheet_names, sheet)]
        sheets = [workbook.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
        filled = [each for each in sheets if each.height]
        several = len(filled) > 1
        filled = [each for each in filled if not _REMARKS.fullmatch(each.name)] or filled
        if len(filled) > 1:
            titles = [each.name for each in filled]
            raise InputError(f"{name}: sheets {listed(titles)} hold data; choose one with --sheet")
        if not filled:
            raise InputError(f"{name}: the sheet is empty")
        limits.check(name, filled[0].height * filled[0].width, limits.SHEET_CELLS, "cells")
        rows = [[cell_text(cell) for cell in row] for row in filled[0].to_python()]
        return (filled[0].name if several else ""), rows


def _check_archive(name: str, data: bytes) -> None:
    members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if not any(each.filename.startswith(("xl/", "content.xml")) for each in members):
        raise InputError(f"{name}: this is a zip archive, not a workbook; unpack it first")
    size = sum(each.file_size for each in members)
    limits.check(name, size, limits.decompressed_bytes(len(data)), "decompressed bytes")


def _title(name: str, titles: list[str], sheet: str | int) -> str:
    numbered = {str(number): title for number, title in enumerate(titles, 1)}
    known = numbered | {title.lower(): title for title in titles}
    if str(sheet).lower() not in known:
        raise InputError(f"{name}: --sheet {shown(sheet)} is not one of {listed(titles)}")
    return known[str(sheet).lower()]


def cell_text(cell: object) -> str:
    """A value as a spreadsheet shows it: the ID 7157 is not '7157.0'."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta):  # as hours, where str() would write '1 day, 6:00:00'
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sign = "-" if cell.total_seconds() < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:02g}"
    return str(cell)
