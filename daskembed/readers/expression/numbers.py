"""Turn cells into numbers, whichever locale wrote them."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.readers.tables.table import TEXT, Table
from daskembed.wording import shown

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nd", "n.d.", "missing", "-", "--"),
    *(".", "?", "\u2013", "\u2014", "#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!"),
    *("#name?", "#null!"),
)
_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_LIKE_A_NUMBER = re.compile(r"[-+\u2212(]?([.,]?\d[\d.,'\s]*(e[-+\u2212]?\d+)?|inf)[-)%]?")


def is_numeric(table: Table, index: int) -> bool | None:
    """Whether most of a column's values are numbers; None if it has no values."""
    column = table.columns[index]
    if column.type != TEXT:
        return None if column.null_count == len(column) else column.type != pa.bool_()
    for cells in (column[:: len(column) // 15 + 1], column):
        values = [cell for cell in map(str.lower, cells.to_pylist()) if cell not in MISSING]
        if len(values) >= 5:
            break
    return 2 * sum(map(like_a_number, values[:50])) > len(values[:50]) if values else None


def like_a_number(text: str) -> bool:
    return bool(_LIKE_A_NUMBER.fullmatch(text.lower()))


def is_whole(table: Table, index: int) -> bool:
    return all(cell.isdecimal() for cell in table.sample(index, 50) if cell.lower() not in MISSING)


def read_numbers(table: Table, indices: Sequence[int], decimal: str | None) -> np.ndarray:
    """These columns as a matrix, with NaN for missing values."""
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal is '.' or ',', not {shown(decimal)}")
    values = np.empty((len(table), len(indices)))
    texts = [place for place, index in enumerate(indices) if table.columns[index].type == TEXT]
    for place in set(range(len(indices))) - set(texts):
        column = table.columns[indices[place]].cast(pa.float64(), safe=False)
        values[:, place] = column.to_numpy(zero_copy_only=False)
    if texts:
        parsed = _parsed(table, [indices[place] for place in texts], decimal)
        for place, column in zip(texts, parsed.chunks, strict=True):
            values[:, place] = column.to_numpy(zero_copy_only=False)
    return values


def _parsed(table: Table, indices: list[int], decimal: str | None) -> pa.ChunkedArray:
    columns = [table.columns[index] for index in indices]
    if decimal != "," and table.delimiter != ";":
        try:
            parsed = pa.chunked_array(list(map(_as_floats, columns)))
        except pa.ArrowInvalid:
            pass  # written in some other way
        else:
            if decimal is None:
                _check_points(table, pa.chunked_array(columns))
            return parsed
    cells = pc.utf8_lower(pa.concat_arrays(columns))
    cells = pc.if_else(pc.is_in(cells, pa.array(MISSING, TEXT)), None, cells)
    cells = pc.replace_substring(cells, "\u2212", "-")
    cells = pc.replace_substring_regex(cells, r"[ '\x{a0}\x{202f}\x{2019}](\d{3})", r"\1")
    decimal = decimal or _decimal_mark(table, cells)
    grouping = "." if decimal == "," else ","
    ungrouped = pc.replace_substring(cells, grouping, "")
    usable = pc.or_(pc.equal(cells, ungrouped), _matches(cells, _grouped(grouping, decimal)))
    cells = pc.replace_substring(ungrouped, decimal, ".")
    bad = pc.index(pc.and_(usable, _matches(cells, _NUMBER)), False).as_py()
    if bad >= 0:
        place, row = divmod(bad, len(table))
        cell, name = columns[place][row].as_py(), table.names[indices[place]]
        mixed = re.fullmatch(rf"-?\d+[{grouping}]\d+", cell)
        fault = f"lacks the other numbers' decimal mark {decimal!r}" if mixed else "is not a number"
        raise InputError(
            f"{table.name}: {shown(cell)} in column {shown(name)}, row {row + 1} of the data, "
            f"{fault}; mend or empty the cell"
        )
    numbers = cells.cast(pa.float64())
    return pa.chunked_array(
        [numbers.slice(i * len(table), len(table)) for i in range(len(columns))]
    )


def _check_points(table: Table, cells: pa.ChunkedArray) -> None:
    """Among counts such as 768 and 954, '2.251' may be one too."""
    grouped = r"^([1-9]\d{0,2}\.\d{3}|\d{0,3}|NA)$"
    if not all(pc.all(_matches(part, grouped)).as_py() for part in (cells[:100], cells)):
        return
    dotted = cells.filter(pc.match_substring(cells, "."))
    if len(dotted) and pc.any(_matches(cells, r"^\d{3}$")).as_py():
        raise _two_marks(table, dotted[0].as_py())


def _two_marks(table: Table, cell: str) -> InputError:
    return InputError(
        f"{table.name}: {shown(cell)} may hold a decimal mark or a thousands separator; give the "
        "decimal mark with --decimal"
    )


def _as_floats(column: pa.Array) -> pa.Array:
    absent = pc.is_in(column, pa.array(("", "NA", "null"), TEXT))
    return (pc.if_else(absent, None, column) if absent.true_count else column).cast(pa.float64())


def _matches(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, pattern)


def _grouped(grouping: str, decimal: str) -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}([{grouping}]\d{{3}})+([{decimal}]\d*)?$"


def _decimal_mark(table: Table, cells: pa.Array) -> str:
    """The mark that some cell proves to be the decimal one: '0,5' does, and '1,500' does not."""
    doubtful = {}
    votes = {".": 0, ",": 0}
    for mark, other in (".,", ",."):
        marked = cells.filter(pc.match_substring(cells, mark))
        grouped = _matches(marked, _grouped(mark, other))
        votes[mark] += grouped.false_count
        votes[other] += _matches(marked, rf"^[^{other}]*[{mark}]\d{{3}}[{mark}]").true_count
        if grouped.true_count:
            doubtful[mark] = marked.filter(grouped)[0].as_py()
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    usual = {";": ",", ",": "."}.get(table.delimiter)
    unusual = "." if usual == "," else ","
    if unusual in doubtful:
        raise _two_marks(table, doubtful[unusual])
    return usual or "."
