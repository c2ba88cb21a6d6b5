"""Bring every layout of an expression table to one: genes in rows, samples in columns."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.readers import limits
from daskembed.readers.expression import numbers
from daskembed.readers.expression.timeline import CONDITION_NAME, TIME_NAME, timed
from daskembed.readers.tables.table import TEXT, Table, key
from daskembed.wording import counted, listed, shown

GENE_NAMES = (
    *("id", "geneid", "gene", "genes", "idref", "yorf", "orf", "uid", "uniqid", "probeid", "probe"),
    *("probesetid", "probeset", "ensemblgeneid", "ensemblid", "transcriptid", "targetid"),
    *("trackingid", "featureid", "feature", "name", "genesymbol", "symbol", "genename", "protein"),
)
TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average")
_SAMPLE_NAMES = ("sample", "samples", "sampleid", "samplename", "variable")
_OF_SAMPLES = (*_SAMPLE_NAMES, "replicate", "rep", "biorep", "replicateid", "batch")
_OF_VALUES = ("flag", "call", "note", "notes", "comment", "comments", "remark", "remarks")
_SAMPLE_ROW = re.compile(r"(?i)eweight|eorder|time([ _]?points?)?([ _]?\(\w+\))?")
_VALUE_NAMES = (
    *("value", "values", "expression", "expr", "exprs", "count", "counts", "tpm", "fpkm", "rpkm"),
    *("cpm", "abundance", "intensity", "level", "signal"),
)


@dataclass
class Hints:
    """The options that settle a table's layout."""

    genes_in: str | None = None
    id_column: str | None = None
    time_column: str | None = None
    value_column: str | None = None
    decimal: str | None = None


@dataclass
class Matrix:
    """Genes in rows. Until the samples are chosen, `table` holds them and the genes' columns."""

    table: Table
    values: Any = None  #: the samples' values, where they are held apart from the table
    samples: list[str] = field(default_factory=list)  #: the names of the columns of `values`
    sheet: Table | None = None  #: what the file says of each sample; its first column names them
    described: int = 0  #: how many columns precede the samples, if the format says so
    unordered: bool = False  #: the samples have no names, so their order is all there is
    notes: list[str] = field(default_factory=list)


def arrange(table: Table, hints: Hints) -> Matrix:
    """Recognise a table that is wide, long, or has its genes in columns."""
    genes_in, id_column, notes = hints.genes_in, hints.id_column, table.skipped()
    if genes_in != "columns" and _lacks_header(table):
        notes.append("The table has no header, so its columns are taken in the order given.")
        return Matrix(table.without_header(), unordered=True, notes=notes)
    if not all(map(numbers.like_a_number, table.names)):
        table = table.without_repeated_header(notes)
    if not len(table):
        raise InputError(f"{table.name}: there are no genes")
    certain = sum(time.certain for time in timed(table.names).values())
    wide = certain > 1 and certain * 5 >= len(table.names)
    when = _time_or_sample_column(table, hints.time_column)
    gene = table.named(GENE_NAMES) if id_column is None else table.find(id_column, "--id-column")
    if when is not None and not wide and genes_in != "columns":
        gene = _repeating_text_column(table, when) if gene is None else gene
        if gene is not None and gene != when and _is_long(table, gene, when):
            return _from_long(table, gene, when, hints, notes)
    if genes_in == "columns" or (genes_in is None and _genes_in_columns(table, when, gene, wide)):
        return _transposed(table, when or 0, hints.decimal, notes)
    return _with_time_row(_with_group_names(table), notes)


def _lacks_header(table: Table) -> bool:
    """Whether the first row is a gene. A header of numbers rises, or starts with a heading."""
    words = [name for name in table.names if not numbers.like_a_number(name)]
    if table.typed or len(words) > len(table.names) / 2 or "" in table.names[:1]:
        return False
    words = [key(word) for word in words if word.lower() not in numbers.MISSING]
    if any(word in GENE_NAMES + _SAMPLE_NAMES or TIME_NAME.fullmatch(word) for word in words):
        return False
    if any(re.search(r"\d", word) for word in words):
        return True
    if words and all(re.search(r"\d", cell) for cell in table.sample(0)):
        return False  # a plain word over IDs that all hold digits
    values = [name for name in table.names if numbers.like_a_number(name)]
    if not all(re.fullmatch(r"-?\d+([.,]\d{1,2})?", value) for value in values):
        return True
    times = [float(value.replace(",", ".")) for value in values]
    return times != sorted(times if words else set(times))


def _time_or_sample_column(table: Table, time_column: str | None) -> int | None:
    if time_column is not None and table.named([key(time_column)]) is not None:
        return table.find(time_column, "--time-column")
    # A gene may be called T or Age, so only the first columns count in a broad table.
    keys = [key(name) for name in table.names]
    found = [index for index, name in enumerate(keys) if TIME_NAME.fullmatch(name)]
    found = [i for i in found if len(keys) < 12 or i < 4 or keys[i].startswith("time")]
    return found[0] if found else table.named(_SAMPLE_NAMES)


def _is_long(table: Table, gene: int, when: int) -> bool:
    return len(table.text(gene).unique()) <= 0.6 * len(table) and len(table.text(when).unique()) > 1


def _repeating_text_column(table: Table, when: int) -> int | None:
    """In a long table whose genes' column has an unusual name, the text with most variety."""
    if len(table.names) > 6:
        return None
    kinds = {i: numbers.is_numeric(table, i) for i in range(len(table.names)) if i != when}
    texts = [i for i in kinds if kinds[i] is False and key(table.names[i]) not in _OF_SAMPLES]
    values = [i for i in kinds if kinds[i] and key(table.names[i]) not in _OF_SAMPLES]
    if len(values) != 1:
        return None
    return max(texts, key=lambda i: len(table.text(i).unique()), default=None)


def _genes_in_columns(table: Table, when: int | None, gene: int | None, wide: bool) -> bool:
    if when and key(table.names[0]) not in (*_SAMPLE_NAMES, ""):
        series = [time.series for time in timed(table.names).values()]
        wide = wide or (len(set(series)) == 1 and 2 * len(series) > len(table.names))
    if when is not None and gene is None:
        # 'time, 0, 10, 20' may head a wide table, but after 'sample' such numbers are Entrez IDs.
        entrez = all(name.isdecimal() and name != "0" for name in table.names[1:])
        return not wide or (entrez and key(table.names[when]) in _SAMPLE_NAMES)
    if wide or len(table) > 2000 or numbers.is_numeric(table, 0):
        return False
    times = timed(table.strings(0))
    certain = all(time.certain for time in times.values())
    return len(times) == len(table) and (certain or (gene is None and not timed(table.names)))


def _transposed(table: Table, when: int, decimal: str | None, notes: list[str]) -> Matrix:
    def describes_samples(index: int) -> bool:
        known = key(table.names[index]) in (*_OF_SAMPLES, "")
        return index == when or known or numbers.is_numeric(table, index) is False

    cells = table.strings(when)
    if rows := [row for row, cell in enumerate(cells) if not cell or key(cell) in TOTALS]:
        notes.append(f"Left out {counted(len(rows), 'row')} of totals or without a time.")
        table = table.rows(np.delete(np.arange(len(table)), rows))
    described = [index for index in range(len(table.names)) if describes_samples(index)]
    genes = sorted(set(range(len(table.names))) - set(described))
    named = table.named((*_SAMPLE_NAMES, ""))
    first = when if named is None else named
    sheet = table.select([first, *described])
    sheet.names[0] = "sample"
    ids = Table(table.name, ["id"], [pa.array([table.names[i] for i in genes], TEXT)])
    values = np.ascontiguousarray(numbers.read_numbers(table, genes, decimal).T)
    return Matrix(ids, values, sheet.strings(0), sheet, notes=[*notes, "Genes are in columns."])


def _from_long(table: Table, gene: int, when: int, hints: Hints, notes: list[str]) -> Matrix:
    """One row for each gene and sample. Rows with the same gene and time are replicates."""
    placed = pc.and_(pc.not_equal(table.text(gene), ""), pc.not_equal(table.text(when), ""))
    if placed.false_count:
        notes.append(f"Left out {counted(placed.false_count, 'row')} without a gene or a time.")
        table = table.rows(np.flatnonzero(placed))
    rest = [index for index in range(len(table.names)) if index not in (gene, when)]
    codes = {i: table.text(i).dictionary_encode().indices.to_numpy() for i in (gene, when, *rest)}
    rows, frame = codes[gene], pd.DataFrame(codes)
    firsts = np.unique(rows, return_index=True)[1]
    of_gene = [i for i in rest if (codes[i] == codes[i][firsts[rows]]).all()]
    if hints.value_column is None:
        value = _value_column(table, [i for i in rest if i not in of_gene] or rest)
    else:
        value = table.find(hints.value_column, "--value-column")
    of_sample = [i for i in rest if i not in (value, *of_gene) and _tells_samples_apart(table, i)]
    frame["copy"] = frame.groupby([gene, when, *of_sample], sort=False).cumcount()
    places = frame.groupby([when, *of_sample, "copy"], sort=False).ngroup().to_numpy()
    sheet = table.select([when, *of_sample]).rows(np.unique(places, return_index=True)[1])
    limits.check(table.name, len(firsts) * len(sheet), limits.MATRIX_CELLS, "values")
    values = np.full((len(firsts), len(sheet)), np.nan)
    values[rows, places] = numbers.read_numbers(table, [value], hints.decimal)[:, 0]
    named = sheet.named(_SAMPLE_NAMES)
    parts = map(sheet.text, range(len(sheet.names)) if named is None else [named])
    samples = pc.binary_join_element_wise(*parts, pa.scalar("_", TEXT))
    sheet = Table(table.name, ["sample", *sheet.names], [samples, *sheet.columns])
    genes = table.select([gene, *(i for i in of_gene if i != value)]).rows(firsts)
    columns = listed([table.names[index] for index in (gene, when, value)])
    notes.append(f"A long table: genes, samples and values are in {columns}.")
    if unused := [table.names[i] for i in rest if i not in (value, *of_gene, *of_sample)]:
        notes.append(f"Not used: {listed(unused)}.")
    return Matrix(genes, values, samples.to_pylist(), sheet, notes=notes)


def _tells_samples_apart(table: Table, index: int) -> bool:
    name = key(table.names[index])
    known = name in _OF_SAMPLES or bool(CONDITION_NAME.fullmatch(name))
    return known or (numbers.is_numeric(table, index) is False and name not in _OF_VALUES)


def _value_column(table: Table, candidates: list[int]) -> int:
    found = [i for i in candidates if key(table.names[i]) not in _OF_SAMPLES]
    found = [i for i in found if numbers.is_numeric(table, i)]
    found = [i for i in found if key(table.names[i]) in _VALUE_NAMES] or found
    if len(found) != 1:
        among = f" among {listed([table.names[i] for i in found])}" if found else ""
        raise InputError(
            f"{table.name}: cannot tell which column of this long table holds the values{among}; "
            "name it with --value-column"
        )
    return found[0]


def _with_group_names(table: Table) -> Table:
    """Times in merged cells, over a header that only numbers the replicates."""
    if not table.above or len(timed(table.above[-1])) < 2:
        return table
    if len(set(table.names)) == len(table.names):
        return table
    groups = pd.Series(table.above[-1]).replace("", None).reindex(range(len(table.names))).ffill()
    times = {table.above[-1][index] for index in timed(table.above[-1])}
    table.names = [
        f"{group}_{name}" if group in times else name or (group if isinstance(group, str) else "")
        for group, name in zip(groups, table.names, strict=True)
    ]
    return table


def _with_time_row(table: Table, notes: list[str]) -> Matrix:
    """Take out the rows under the header that describe samples: PCL's weights, Mfuzz's times."""
    head = list(zip(*(table.text(i)[:3].to_pylist() for i in range(len(table.names))), strict=True))
    sheet, dropped = None, []
    for number, row in enumerate(head):
        title = next((cell for cell in row if _SAMPLE_ROW.fullmatch(cell)), None)
        if title is None:
            continue
        if title.lower().startswith("time"):
            cells = {i: cell for i, cell in enumerate(row) if cell and cell != title}
            columns = [[table.names[i] for i in cells], list(cells.values())]
            sheet = Table(table.name, ["sample", title], [pa.array(each, TEXT) for each in columns])
        dropped.append(number)
        notes.append(f"Row {shown(title)} describes the samples, and is not a gene.")
    if dropped:
        table = table.rows(np.delete(np.arange(len(table)), dropped))
    return Matrix(table, sheet=sheet, notes=notes)
