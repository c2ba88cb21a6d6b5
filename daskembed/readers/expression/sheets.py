"""Match the user's sample sheet to the samples."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from daskembed.errors import InputError
from daskembed.readers.expression.matrix import Matrix
from daskembed.readers.expression.vocabulary import Role, role
from daskembed.readers.joins import Join, join
from daskembed.readers.tables.table import Table, TableSource, from_frame, read_table
from daskembed.wording import counted, listed, shown

#: A table of the samples, their times by name, or their times in turn.
SheetSource = TableSource | Iterable[object]


def states_only_times(source: SheetSource) -> bool:
    return isinstance(source, Mapping | pd.Series | list | tuple | range | np.ndarray)


def match_sheet(
    source: SheetSource, matrix: Matrix, positions: list[int], report_absent: bool
) -> tuple[Table, list[int]]:
    """The sheet's rows that name a sample, less their names, and the positions of those samples."""
    if isinstance(source, Mapping | pd.Series):
        series = pd.Series(source)
        sheet = from_frame(pd.DataFrame({"sample": series.index, "time": series.array}), "samples")
    elif states_only_times(source):
        return _in_turn(from_frame(pd.DataFrame({"time": source}), "samples"), positions)
    else:
        sheet = read_table(source)
    if matrix.unordered:
        return _in_turn(sheet, positions)
    found = join(sheet, _as_the_sheet_spells(sheet, matrix, positions), "samples' names")
    sheet, rows = found.table, _rows(found)
    position_of = {row: at for row, at in zip(rows, positions, strict=True) if row is not None}
    if lost := [matrix.names[at] for row, at in zip(rows, positions, strict=True) if row is None]:
        count = counted(len(lost), "sample")
        matrix.notes.append(f"Left out {count} not in {sheet.name}: {listed(lost, 4)}.")
    keys = sheet.strings(found.column)
    present = {keys[row] for row in position_of}
    if report_absent and (absent := [each for each in keys if each not in present]):
        matrix.notes.append(f"{sheet.name}: not in the data: {listed(absent, 4)}.")
    sheet = sheet.select([i for i in range(len(sheet.names)) if i != found.column])
    return sheet.rows(sorted(position_of)), [position_of[row] for row in sorted(position_of)]


def _in_turn(sheet: Table, positions: list[int]) -> tuple[Table, list[int]]:
    """Where the samples or the sheet lack names, the sheet has a row for each sample in turn."""
    if len(sheet) != len(positions):
        rows = counted(len(sheet), "row")
        raise InputError(f"{sheet.name}: {rows} for {len(positions)} samples")
    return sheet, positions


def _as_the_sheet_spells(sheet: Table, matrix: Matrix, positions: list[int]) -> list[str]:
    """A sheet may give a sample's GEO accession, or its name as it was before R changed it."""
    cells = {cell for i, name in enumerate(sheet.names) for cell in (name, *sheet.strings(i))}
    spellings = defaultdict(list)
    for cell in cells:
        spellings[_as_r_spells(cell)].append(cell)
    accessions = matrix.names
    if matrix.sheet is not None and (index := matrix.sheet.named(["accession"])) is not None:
        accessions = matrix.sheet.strings(index)

    def spelt(name: str, accession: str) -> str:
        if accession in cells:
            return accession
        alike = spellings[_as_r_spells(name)]
        return alike[0] if len(alike) == 1 else name

    return [spelt(matrix.names[position], accessions[position]) for position in positions]


def _as_r_spells(name: str) -> str:
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"\W", ".", name.lower()))


def _rows(found: Join) -> list[int | None]:
    """Each sample's row. Samples of one name take that name's rows in turn."""
    keys, sheet = found.cells.to_pylist(), found.table
    waiting = defaultdict(list)
    for row, name in enumerate(keys):
        waiting[name].append(row)
    rows: list[int | None] = []
    for first in found.rows.to_pylist():
        if first is not None and not waiting[keys[first]]:
            raise InputError(
                f"{sheet.name}: more samples than rows are called {shown(keys[first])}; give each "
                "a row, or a name of its own"
            )
        rows.append(None if first is None else waiting[keys[first]].pop(0))
    # A sample may have a row for each of its lanes, but not one for each of two times.
    pairs = [(row, other) for row in rows if row is not None for other in waiting[keys[row]]]
    for index, name in enumerate(sheet.names):
        if role(name) in (Role.TIME, Role.CONDITION):
            cells = sheet.strings(index)
            if twice := [keys[row] for row, other in pairs if cells[row] != cells[other]]:
                raise InputError(
                    f"{sheet.name}: {shown(twice[0])} has two rows that differ in {shown(name)}; "
                    "keep one"
                )
    return rows
