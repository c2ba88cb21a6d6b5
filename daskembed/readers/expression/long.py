"""Read a long table, which has a row for each gene and sample."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.readers import limits
from daskembed.readers.expression import numbers
from daskembed.readers.expression.genes import GENE_NAMES
from daskembed.readers.expression.matrix import Hints, Matrix, described_by
from daskembed.readers.expression.vocabulary import SAMPLE_NAMES, Role, role
from daskembed.readers.tables.table import Table, key
from daskembed.wording import counted, listed

_VALUE_NAME = re.compile(
    r"(log2?)?(values?|expression|exprs?|counts?|tpm|[fr]pkm|cpm|abundance|intensit(y|ies)|level"
    r"|signal|c[tq])"
)
_MOST_COLUMNS = 100  # a broader table has its genes in columns


def gene_column(table: Table, when: int, hints: Hints) -> int | None:
    """The column of genes, if the table is long: each gene then comes back at other times."""
    if len(table.names) > _MOST_COLUMNS or len(table.text(when).unique()) < 2:
        return None
    if hints.id_column is not None:
        named = table.find(hints.id_column, "--id-column")
        return named if _comes_back(table, named, when) else None
    free = [i for i, name in enumerate(table.names) if i != when and _may_be_genes_or_values(name)]
    texts = [i for i in free if numbers.is_numeric(table, i) is False]
    texts = [i for i in texts if _comes_back(table, i, when)]
    most = max(texts, key=lambda i: len(table.text(i).unique()), default=None)
    for named in (i for i, name in enumerate(table.names) if key(name) in GENE_NAMES):
        if _comes_back(table, named, when):
            # The probes or transcripts of a gene are not its replicates.
            return most if most is not None and _is_finer(table, most, named) else named
    measured = [i for i in free if numbers.is_numeric(table, i)]
    has_values = len(measured) == 1 or any(
        _VALUE_NAME.fullmatch(key(name)) for i, name in enumerate(table.names) if i != when
    )
    if most is not None and (has_values or hints.value_column is not None):
        return most
    return None


def holds_cycles(table: Table, index: int) -> bool:
    """Whether a column is qPCR's threshold cycle and not circadian time, which is round."""
    if key(table.names[index]) != "ct":
        return False
    return any(re.search(r"\d[.,](?!(0|5|25|75)0*$)\d", cell) for cell in table.sample(index))


def _may_be_genes_or_values(name: str) -> bool:
    """A compound is a treatment, but in metabolomics it is what was measured."""
    return key(name) == "compound" or (role(name) is Role.UNKNOWN and key(name) not in SAMPLE_NAMES)


def _codes(table: Table, index: int) -> np.ndarray:
    return table.text(index).dictionary_encode().indices.to_numpy()


def _levels(table: Table, *columns: int) -> int:
    """How many combinations of these columns' cells occur."""
    return len(pd.DataFrame({i: _codes(table, i) for i in columns}).drop_duplicates())


def _is_finer(table: Table, index: int, other: int) -> bool:
    return _levels(table, index, other) == _levels(table, index) > _levels(table, other)


def _comes_back(table: Table, index: int, when: int) -> bool:
    return index != when and _levels(table, index) <= 0.6 * _levels(table, index, when)


def from_long(table: Table, gene: int, when: int, hints: Hints, notes: list[str]) -> Matrix:
    """Rows that agree in the gene and in all that describes samples are replicates."""
    placed = pc.and_(pc.not_equal(table.text(gene), ""), pc.not_equal(table.text(when), ""))
    if not placed.true_count:
        raise InputError(f"{table.name}: no row has both a gene and a time")
    if placed.false_count:
        notes.append(f"Left out {counted(placed.false_count, 'row')} without a gene or a time.")
        table = table.rows(np.flatnonzero(placed))
    codes = pd.DataFrame({index: _codes(table, index) for index in range(len(table.names))})
    rows = codes[gene].to_numpy()
    firsts = np.unique(rows, return_index=True)[1]
    rest = [index for index in codes if index not in (gene, when)]
    of_gene = [i for i in rest if (codes[i] == codes[i].to_numpy()[firsts[rows]]).all()]
    varying = [index for index in rest if index not in of_gene]
    of_sample = _sample_columns(codes, gene, when, varying)
    if hints.value_column is None:
        value = _value_column(table, [i for i in varying if i not in of_sample] or varying or rest)
    else:
        value = table.find(hints.value_column, "--value-column")
    # A unit that is the same in every row describes the samples as much as the genes.
    units = [index for index in of_gene if role(table.names[index]) is Role.UNIT]
    of_sample = [index for index in (when, *of_sample, *units) if index != value]
    places = _places(codes, gene, of_sample)
    sheet = table.select(of_sample).rows(np.unique(places, return_index=True)[1])
    limits.check(table.name, len(firsts) * len(sheet), limits.MATRIX_CELLS, "values")
    values = np.full((len(firsts), len(sheet)), np.nan)
    values[rows, places] = numbers.read_numbers(table, [value], hints.decimal)[:, 0]
    columns = listed([table.names[index] for index in (gene, when, value)])
    notes.append(f"A long table: genes, samples and values are in {columns}.")
    if key(table.names[value]) in ("ct", "cq"):
        notes.append("Threshold cycles are taken as they are: a higher one means less RNA.")
    if unused := [table.names[i] for i in rest if i not in (value, *of_gene, *of_sample)]:
        notes.append(f"Not used: {listed(unused)}.")
    genes = table.select([gene, *(i for i in of_gene if i != value)]).rows(firsts)
    return described_by(sheet, genes, values, notes)


def _places(codes: pd.DataFrame, gene: int, of_sample: list[int]) -> np.ndarray:
    """Each row's sample. A gene's second row with the same description is a second sample."""
    copies = codes.groupby([gene, *of_sample], sort=False).cumcount()
    return codes.groupby([*of_sample, copies], sort=False).ngroup().to_numpy()


def _sample_columns(codes: pd.DataFrame, gene: int, when: int, columns: list[int]) -> list[int]:
    """A column that describes samples makes no more of them. Values and flags would."""
    samples = _places(codes, gene, [when]).max() + 1
    few = [index for index in columns if codes[index].max() < 1.25 * samples]
    return [i for i in few if _places(codes, gene, [when, i]).max() < 1.25 * samples]


def _value_column(table: Table, candidates: list[int]) -> int:
    found = [index for index in candidates if numbers.is_numeric(table, index)]
    found = [i for i in found if _VALUE_NAME.fullmatch(key(table.names[i]))] or found
    if len(found) != 1:
        among = f" among {listed([table.names[i] for i in found])}" if found else ""
        raise InputError(
            f"{table.name}: cannot tell which column of this long table holds the values{among}; "
            "name it with --value-column"
        )
    return found[0]
