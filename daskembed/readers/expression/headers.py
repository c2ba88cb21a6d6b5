"""The rows of a wide table that describe its samples: the header, and rows over and under it."""

import re
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.readers.expression import numbers
from daskembed.readers.expression.genes import GENE_NAMES, describes_genes
from daskembed.readers.expression.matrix import Matrix
from daskembed.readers.expression.vocabulary import SAMPLE_NAMES, Role, role
from daskembed.readers.tables.table import TEXT, Table, key
from daskembed.wording import shown

_MOST_ROWS = 30  # that are looked at, at each end of the table
#: Rows of numbers that are not genes, wherever they stand.
_SAMPLE_ROW = (
    r"(?i)^(#!\{.*|eweight|eorder|time([ _.]?points?)?([ _]?\(\w+\))?|hours?|days?|minutes"
    r"|replicates?|batch|dose|size[ _.]?factors?"
    r"|lib(rary)?[ _.]?size)$"
)
_FACTORS = (Role.TIME, Role.REPLICATE, Role.TECHNICAL, Role.CONDITION)
_NOT_FACTS = ("eweight", "eorder")  # PCL's settings for the program that clusters it


def lacks_header(table: Table) -> bool:
    """Whether the first row is a gene. A header of numbers rises, or starts with a heading."""
    words = [name for name in table.names if not numbers.like_a_number(name)]
    if table.typed or len(words) > len(table.names) / 2 or "" in table.names[:1]:
        return False
    words = [word for word in words if word.lower() not in numbers.MISSING]
    if any(key(word) in GENE_NAMES + SAMPLE_NAMES or role(word) is Role.TIME for word in words):
        return False
    if any(re.search(r"\d", word) for word in words):
        return True
    if words and all(re.search(r"\d", cell) for cell in table.sample(0)):
        return False  # a plain word over IDs that all hold digits
    values = [name for name in table.names if numbers.like_a_number(name)]
    if not all(re.fullmatch(r"-?\d+([.,]\d{1,2})?", value) for value in values):
        return True
    times = [float(value.replace(",", ".")) for value in values]
    course = sorted(set(times))
    in_blocks = len(course) > 1 and times == course * (len(times) // len(course))
    return not (times == course or in_blocks or (bool(words) and times == sorted(times)))


def with_header_rows(table: Table, notes: list[str]) -> Matrix:
    """Take the rows that describe samples out of the table, and make a sample sheet of them."""
    numeric = [index for index in range(len(table.names)) if numbers.is_numeric(table, index)]
    merged = {index for index, name in enumerate(table.names) if index > 0 and not name}
    numeric = [i for i in numeric if i in merged or not describes_genes(table.names[i])]
    first, under = min(numeric, default=0), _sample_rows(table, numeric)
    over = [cells for cells in table.above if _spans_samples(cells, first, len(table.names))]
    table.above = [cells for cells in table.above if cells not in over]
    notes += table.skipped()
    if under and "" in table.names[first:]:
        table.names = _filled(table.names, first)
    if key(table.names[0]) == "trackingid":  # Cuffnorm counts replicates from 0
        table.names = [re.sub(r"_(\d+)$", r"_rep\1", name) for name in table.names]
    sheet = Table(table.name, [], [])
    for row in (*over, *(_cells(table, row) for row in under)):
        padded = row + [""] * len(table.names)
        title, cells = _titled(padded[: len(table.names)], numeric)
        if not title or key(title) in GENE_NAMES:
            table.names = _joined(table.names, cells, first)
        elif key(title) not in _NOT_FACTS:
            sheet.names.append(title)
            sheet.columns.append(pa.array(cells, TEXT))
            notes.append(f"Row {shown(title)} describes the samples, and is not a gene.")
    if under:
        table = table.rows(np.delete(np.arange(len(table)), under))
    return Matrix(table, sheet=sheet, notes=notes)


def titled_rows(table: Table) -> set[int]:
    """The rows that are titled like facts about samples, such as 'TIME', wherever they stand."""
    rows: set[int] = set()
    for index, column in enumerate(table.columns):
        if column.type == TEXT:
            cells = column if index == 0 else column[:3]  # further down they are genes' classes
            rows.update(np.flatnonzero(pc.match_substring_regex(cells, _SAMPLE_ROW)).tolist())
    return rows if len(rows) <= _MOST_ROWS else set()


def _sample_rows(table: Table, numeric: list[int]) -> list[int]:
    """Titled rows; and at either end of the table, rows of words or of a factor's few levels."""
    rows = titled_rows(table)

    def describes_samples(row: int) -> bool:
        cells = _cells(table, row)
        filled = [cells[i] for i in numeric if cells[i].lower() not in numbers.MISSING]
        if not filled:
            return key(cells[0]) in GENE_NAMES  # the heading that pandas writes under its header
        words = sum(not numbers.like_a_number(cell) for cell in filled)
        is_factor = role(cells[0]) in _FACTORS and 2 * len(set(filled)) <= len(filled)
        return row in rows or is_factor or (words > 1 and 2 * words > len(filled))

    for end in (range(len(table)), range(len(table))[::-1]):
        rows.update(takewhile(describes_samples, end[:_MOST_ROWS]))
    return sorted(rows)


def _cells(table: Table, row: int) -> list[str]:
    cells = (column[row].as_py() for column in table.columns)
    return ["" if cell is None else str(cell) for cell in cells]


def _titled(cells: list[str], numeric: list[int]) -> tuple[str, list[str]]:
    """A row's title, and its cells. Perseus puts the title in the first cell: '#!{C:Time}0h'."""
    if perseus := re.fullmatch(r"#!\{(?:\w:)?(.+?)\}(.*)", cells[0]):
        return perseus[1], [perseus[2], *cells[1:]]
    titles = (cell for index, cell in enumerate(cells) if cell and index not in numeric)
    return next(titles, ""), _filled(cells, min(numeric, default=0))


def _spans_samples(cells: list[str], first: int, width: int) -> bool:
    """Whether a row over the header names groups of samples, as a title or a comment does not."""
    if cells[0].startswith(("#", "!")) or any(cells[width:]):
        return False
    names = [cell for cell in cells[first:] if cell]
    return len(names) > 1 and bool(cells[first]) and not any(n.endswith(":") for n in names)


def _filled(cells: list[str], first: int) -> list[str]:
    """A merged cell is saved once, with blanks after it."""
    filled = list(cells)
    for index in range(first + 1, len(cells)):
        filled[index] = filled[index] or filled[index - 1]
    return filled


def _joined(names: list[str], cells: list[str], first: int) -> list[str]:
    """An untitled row is more of the samples' names."""
    joined = []
    for index, (name, cell) in enumerate(zip(names, cells, strict=True)):
        is_annotation = name and describes_genes(name) and key(name) != "mean"
        if index < first or is_annotation:
            joined.append(name or cell)
        else:
            joined.append("_".join(filter(None, (cell, name))))
    return joined
