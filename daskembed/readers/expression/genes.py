"""The genes' own columns, such as IDs and symbols, and the rows that are not genes."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.readers.expression import numbers
from daskembed.readers.labelling import LABEL_NAMES, Labelling
from daskembed.readers.records import OK, filled_ids, lacks_ids, record_table
from daskembed.readers.tables.table import Table, key, sample
from daskembed.wording import listed, shown

GENE_NAMES = (
    *("id", "geneid", "gene", "genes", "idref", "yorf", "orf", "uid", "uniqid", "probeid", "probe"),
    *("probesetid", "probeset", "ensemblgeneid", "ensemblid", "transcriptid", "targetid"),
    *("trackingid", "featureid", "feature", "name", "genesymbol", "symbol", "genename", "protein"),
    *("proteinids", "proteinid", "majorityproteinids", "proteingroup", "accession"),
)
#: Those of them that may hold symbols, which serve as IDs only where there are no others.
_LESS_SURE = ("gene", "genes", "name", "genesymbol", "symbol", "genename", "protein", "feature")
TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average")
_IDENTIFIER = re.compile(r"|.*ids?|spot|entrez.*|index|rownames?|row|no|number|unnamed\d+|rn")
_ANNOTATION = re.compile(
    r"gweight|gorder|weight|.*length|len|width|start|end|stop|chr|chrom|chromosome|strand|position"
    r"|gc|gccontent|.*mean|ave?g?expr|average|avg|median|sum|total|min|max|sd|std|var|variance|cv"
    r"|(adj)?[pq](val|value|adj)?|fdr|(log2?)?(fc|foldchange)|lfcse|stat|.*score|rank|cluster"
    r"|module|amplitude|period|peak.*|time|copies|exons|(unique|razorunique)?peptides"
    r"|molweight.*|sequencecoverage|mz|rt|rtmin|retentiontime.*|mass|charge|pep"
)
#: Where symbols are, the surest first. PCL's NAME and GCT's Description may hold anything.
_SYMBOL_NAMES = (
    *("symbol", "genesymbol", "genesymbols", "hgncsymbol", "mgisymbol", "prgenesymbol"),
    *("externalgenename", "geneshortname", "genename", "genenames", "featurename", "gene", "genes"),
    *("name", "description"),
)
#: Rows that programs add to a table of genes: the status that each gets, and its ID.
_NOT_GENES = (
    (
        "a counter of reads outside genes",
        r"(?i)^(__\w+|\*|(N_)?(un(mapped|assigned(_\w+)?|grouped|integrated)|multimapping"
        r"|no_?feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique))$",
    ),
    ("a decoy or contaminant", r"(?i)^((rev|con)__|rev_(sp|tr)|(decoy|reverse|cont(am\w*)?)_)"),
    ("a row of totals", r"(?i)^((grand|column)[ _.]?)?totals?( (reads|counts))?:?$"),
)
_DECOY_COLUMNS = ("reverse", "potentialcontaminant", "contaminant", "onlyidentifiedbysite", "decoy")
_LATER_COLUMNS = ("p", "q", "changes")


def _is_identifier(name: str) -> bool:
    return key(name) in GENE_NAMES or bool(_IDENTIFIER.fullmatch(key(name)))


def describes_genes(name: str) -> bool:
    is_count = re.fullmatch(r"(?i)(n|num|number|#)[ _.]\D+", name)  # 'N.Sequences'
    is_annotation = key(name) in LABEL_NAMES or _ANNOTATION.fullmatch(key(name))
    return _is_identifier(name) or bool(is_annotation or is_count)


def gene_table(
    genes: Table,
    id_index: int | None,
    given: pa.Array | None,
    empty: np.ndarray,
    labelling: Labelling,
    notes: list[str],
) -> pd.DataFrame:
    """A row for each gene. `genes` has the columns that are not samples; `given` are its IDs."""
    if given is None:
        id_index = _id_column(genes, labelling.column) if id_index is None else id_index
        if id_index is not None:
            notes.append(f"IDs from column {shown(genes.names[id_index] or id_index + 1)}.")
            given = genes.text(id_index)
            genes = genes.select([i for i in range(len(genes.names)) if i != id_index])
    if numeric := [name for i, name in enumerate(genes.names) if numbers.is_numeric(genes, i)]:
        notes.append(f"Kept beside the genes, not as time points: {listed(numeric)}.")
    table = record_table(
        filled_ids(given, len(empty), "gene"),
        _statuses(genes, given, empty),
        genes,
        labelling,
        notes,
        made_ids=lacks_ids(given),
        reserved=_LATER_COLUMNS,
    )
    if "symbol" not in table and (column := _symbol_column(table)) is not None:
        table.insert(3, "symbol", table[column])
        notes.append(f"Symbols from column {shown(column)}.")
    return table


def _id_column(genes: Table, label_column: str | None) -> int | None:
    """A column named like an ID, else any text, else numbers; but one that tells genes apart."""
    labels = (*LABEL_NAMES, key(label_column or "label"))
    keys = [key(name) for name in genes.names]
    filled = [i for i, name in enumerate(keys) if name not in labels and genes.sample(i, 1)]
    texts = [i for i in filled if not numbers.is_numeric(genes, i)]
    possible = texts + [i for i in filled if i == 0 or _is_identifier(keys[i])]
    distinct = {i: len(genes.text(i).unique()) for i in possible}
    named = [i for i in filled if keys[i] in GENE_NAMES and distinct[i] > 1]
    if 0 in texts and _is_identifier(keys[0]) and keys[0] not in GENE_NAMES and distinct[0] > 1:
        return 0  # row names, or a heading such as 'Spot ID'

    def doubt(index: int) -> tuple[bool, bool, bool, int]:
        counts_rows = index > 0 and keys[index] == "id" and index not in texts  # as in MaxQuant
        repeats = 2 * distinct[index] <= max(distinct[i] for i in named)
        return counts_rows, repeats, keys[index] in _LESS_SURE, -distinct[index]

    if named:
        return min(named, key=doubt)
    varied = [i for i in possible if 2 * distinct[i] > len(genes)]
    return next(iter(varied or possible), None)


def _statuses(genes: Table, ids: pa.Array | None, empty: np.ndarray) -> np.ndarray:
    status = np.full(len(empty), OK, object)
    status[empty] = "no values"
    if ids is not None:
        if len(ids) > 1 and key(ids[-1].as_py()) in TOTALS:  # elsewhere, 'Sum' may be a gene
            status[-1] = "a row of totals"
        for reason, pattern in _NOT_GENES:
            status[np.flatnonzero(pc.match_substring_regex(ids, pattern))] = reason
    for index, name in enumerate(genes.names):
        if key(name) in _DECOY_COLUMNS:
            status[np.flatnonzero(pc.equal(genes.text(index), "+"))] = "a decoy or contaminant"
    return status


def _symbol_column(table: pd.DataFrame) -> str | None:
    """A column that is named so, whose cells are single words and not the IDs again."""
    columns = {key(name): name for name in reversed(table.columns)}
    for name in (columns[each] for each in _SYMBOL_NAMES if each in columns):
        cells = sample(pa.array(table[name].astype(str), from_pandas=True).fill_null(""))
        symbols = {cell for cell in cells if re.fullmatch(r"\S*[A-Za-z]\S*( /// \S+)*", cell)}
        if 2 * len(symbols) > len(set(cells)) > 1 and not table[name].equals(table["id"]):
            return name
    return None
