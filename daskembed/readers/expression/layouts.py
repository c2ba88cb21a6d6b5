"""Recognise a table's layout: wide, long, or with its genes in columns."""

from collections import Counter
from itertools import takewhile

import numpy as np
import pyarrow as pa

from daskembed.errors import InputError
from daskembed.readers.expression import headers, long, numbers
from daskembed.readers.expression.genes import GENE_NAMES, TOTALS
from daskembed.readers.expression.matrix import Hints, Matrix, described_by
from daskembed.readers.expression.times import parse_times, timed
from daskembed.readers.expression.vocabulary import SAMPLE_NAMES, Role, role
from daskembed.readers.tables.table import TEXT, Table, key
from daskembed.wording import counted

_TIME_ROLES = (Role.TIME, Role.STAGE, Role.AGE, Role.DATE)  # the surest first
_MOST_SAMPLE_ROWS = 2000  # in a table whose genes are found in columns by its rows' names alone


def arrange(table: Table, hints: Hints) -> Matrix:
    """Bring a table's genes into rows."""
    notes: list[str] = []
    if hints.genes_in != "columns" and headers.lacks_header(table):
        notes = [*table.skipped(), "The table has no header, so its columns are taken in order."]
        return Matrix(table.without_header(), unordered=True, notes=notes)
    if not all(map(numbers.like_a_number, table.names)):
        table = table.without_repeated_header(notes)
    if not len(table):
        raise InputError(f"{table.name}: there are no genes")
    times = timed(table.names)
    wide = len(times) > 1 and 5 * len(times) >= len(table.names)
    when = _time_or_sample_column(table, hints.time_column, set(times))
    if when is not None and not wide and hints.genes_in != "columns":
        gene = long.gene_column(table, when, hints)
        if gene is not None:
            return long.from_long(table, gene, when, hints, table.skipped() + notes)
    if hints.genes_in is None and _genes_in_columns(table, when, hints, wide):
        _check_plausible(table, when or 0)
    elif hints.genes_in != "columns":
        return headers.with_header_rows(table, notes)
    return _transposed(table, when, hints.decimal, table.skipped() + notes)


def _time_or_sample_column(table: Table, wanted: str | None, samples: set[int]) -> int | None:
    """`samples` are the columns that name a time, as 'day 3' does, and so hold none."""
    if wanted is not None and (named := table.named([key(wanted.split(",")[0])])) is not None:
        return named
    # A gene may be called T or Age, so only the first columns count in a broad table.
    first = range(len(table.names) if len(table.names) < 12 else 4)
    others = [i for i, name in enumerate(table.names) if key(name) in ("time", "timepoint")]
    roles = {i: role(table.names[i]) for i in (*first, *others) if i not in samples}
    found = [i for each in _TIME_ROLES for i in roles if roles[i] is each]
    varying = [i for i in found if len(table.text(i).unique()) > 1]
    varying = [i for i in varying if not long.holds_cycles(table, i)]
    if varying:
        return varying[0]
    if (named := table.named(SAMPLE_NAMES)) is not None:
        return named
    return next((index for index in first[1:] if _holds_times(table, index)), None)


def _holds_times(table: Table, index: int) -> bool:
    """Whether every cell spells out a time, as those of a column 'group' may: 'WT_2h'."""
    if numbers.is_numeric(table, index) is not False:
        return False
    cells = table.sample(index, 20)
    firm = sum(time.is_firm for time in timed(cells).values())
    return firm == len(cells) and len(set(cells)) < len(cells)


def _genes_in_columns(table: Table, when: int | None, hints: Hints, wide: bool) -> bool:
    if headers.titled_rows(table) and not when:
        return False
    has_genes = hints.id_column is not None or table.named(GENE_NAMES) is not None
    if when is not None and not has_genes:
        if when and key(table.names[0]) not in (*SAMPLE_NAMES, ""):
            wide = wide or _is_course(table.names[when + 1 :])
        # 'time, 0, 10, 20' may head a wide table, but after 'sample' such numbers are Entrez IDs.
        entrez = all(name.isdecimal() and name != "0" for name in table.names[1:])
        return not wide or (entrez and key(table.names[when]) in SAMPLE_NAMES)
    if wide or len(table) > _MOST_SAMPLE_ROWS or numbers.is_numeric(table, 0):
        return False
    rows = table.strings(0)
    if len(timed(rows)) == len(rows) > 1:
        return True
    return not has_genes and _is_course(rows) and not _is_course(table.names[1:])


def _is_course(names: list[str]) -> bool:
    return len(names) > 1 and all(parse_times(names))


def _transposed(table: Table, when: int | None, decimal: str | None, notes: list[str]) -> Matrix:
    cells = table.strings(when or 0)
    if rows := [row for row, cell in enumerate(cells) if not cell or key(cell) in TOTALS]:
        notes.append(f"Left out {counted(len(rows), 'row')} of totals or without a time.")
        table = table.rows(np.delete(np.arange(len(table)), rows))
    described = _sample_columns(table, when or 0)
    genes = sorted(set(range(len(table.names))) - set(described))
    sheet = table.select(described)
    if sheet.named(SAMPLE_NAMES) is None and (when is None or not sheet.names[0]):
        sheet.names[0] = "sample"
    ids = Table(table.name, ["id"], [pa.array([table.names[i] for i in genes], TEXT)])
    values = np.ascontiguousarray(numbers.read_numbers(table, genes, decimal).T)
    return described_by(sheet, ids, values, [*notes, "Genes are in columns."])


def _sample_columns(table: Table, when: int) -> list[int]:
    """Text, and the first or last columns of numbers if they are named or laid out as a design."""
    times, columns = table.strings(when), range(len(table.names))
    texts = {index for index in columns if numbers.is_numeric(table, index) is False}

    def is_design(index: int) -> bool:
        name = table.names[index]
        if index == when or key(name) in (*SAMPLE_NAMES, "") or index in texts:
            return True
        if role(name) is not Role.UNKNOWN and not (name.isupper() and len(name) < 5):  # a gene
            return True
        cells = table.strings(index)
        crossed = Counter(zip(times, cells, strict=True))
        full = len(crossed) == len(set(times)) * len(set(cells))
        return full and len(set(cells)) > 1 and len(set(crossed.values())) == 1

    ends = {index for end in (columns, columns[::-1]) for index in takewhile(is_design, end)}
    return sorted({when, *texts, *ends})


def _check_plausible(table: Table, when: int) -> None:
    """A long table that was not recognised looks like a few genes in very many samples."""
    samples, points = len(table), len(table.text(when).unique())
    genes = len(table.names) - len(_sample_columns(table, when))
    if samples > points * max(genes, 12):
        raise InputError(
            f"{table.name}: this reads as only {counted(genes, 'gene')} in {samples:,} "
            "samples; if it is a long table, name its --id-column and --value-column, and "
            "otherwise give --genes-in columns"
        )
