"""Recognise tables of T-cell receptors, and pair each cell's chains.

A delta chain counts as beta, and a gamma chain as alpha. A receptor's sequence is the CDR3 of its
beta chain, or of its alpha chain if it has no beta.
"""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.readers.sequences import letters
from daskembed.readers.tables.table import TEXT, Table, key, sample
from daskembed.wording import counted, shown

ALPHA, BETA = "alpha", "beta"

# Wide tables have columns for each chain, as in VDJdb, McPAS, tcrdist3 and IEDB.
_CHAIN_WORDS = {
    BETA: "beta|b|trb|tcrb|tcrbeta|delta|d|trd|chain2",
    ALPHA: "alpha|a|tra|tcra|tcralpha|gamma|g|trg|chain1",
}
_WIDE_CDR3 = "(cdr3|junction)(aa)?({0})(aa|seq)?|({0})1?(cdr3|junction)(aa|curated|calculated)?"
_WIDE_V = "v(gene|call)?({0})(gene|call)?|({0})1?(curated|calculated)?v(gene|call)?"
# Long tables have a row for each chain, as in AIRR, 10x, VDJdb, immunarch, MiXCR and immunoSEQ.
_CDR3 = ("junctionaa", "cdr3", "cdr3aa", "aaseqcdr3", "cdr3aminoacid", "aminoacid")
_V_GENE = (
    *("vcall", "vgene", "vsegm", "v", "vname", "bestvgene", "bestvhit", "allvhitswithscore"),
    *("vgenename", "vresolved"),
)
_LOCUS = ("locus", "chain", "gene")
_CELL = ("cellid", "barcode", "complexid", "cellbarcode")
_SAMPLE = ("repertoireid", "sampleid", "sample", "origident")  # barcodes recur in every sample
_SUPPORT = ("umicount", "umis", "duplicatecount", "consensuscount", "reads")
_LOCI = {BETA: "^(TC?R[BD]|BETA|DELTA)", ALPHA: "^(TC?R[AG]|ALPHA|GAMMA)"}
_ANTIBODY = "^(IG[HKL]|HEAVY|LIGHT)"


@dataclass
class Receptors:
    sequences: pa.Array
    columns: dict[str, pa.Array]  #: cdr3_beta, v_beta, cdr3_alpha and v_alpha
    note: str
    left_out: dict[int, str] = field(default_factory=dict)
    are_cells: bool = False


def find_receptors(table: Table, chosen: int | None) -> Receptors | None:
    """The receptors, or None if these are not T cells'. `chosen` allows only that CDR3 column."""
    return _wide(table, chosen) or _listed(table, chosen) or _long(table, chosen)


def _wide(table: Table, chosen: int | None) -> Receptors | None:
    if (kind := table.named(["chain1type"])) is not None and _share(
        table.text(kind), _ANTIBODY
    ) > 0.1:
        return None
    columns, used = {}, []
    for chain, words in _CHAIN_WORDS.items():
        found = [i for i in _matching(table, _WIDE_CDR3.format(words)) if _holds_peptides(table, i)]
        found = [index for index in found if chosen in (None, index)]
        if found:
            columns[f"cdr3_{chain}"] = _first_filled(table, found)
            columns[f"v_{chain}"] = _first_filled(table, _matching(table, _WIDE_V.format(words)))
            used.append(shown(table.names[found[0]]))
    if not used or any(_share(cells, _ANTIBODY) > 0.1 for cells in columns.values()):
        return None
    return _receptors(columns, f"T-cell receptors from {' and '.join(used)}")


def _listed(table: Table, chosen: int | None) -> Receptors | None:
    """Cell Ranger's clonotypes, as in 'TRB:CASSF;TRA:CAVF'."""
    index = table.named(["cdr3saa"])
    if index is None or chosen not in (None, index) or _share(table.text(index), "^TR") < 0.9:
        return None
    columns = {}
    for chain, loci in ((BETA, "BD"), (ALPHA, "AG")):
        matches = pc.extract_regex(table.text(index), f"TR[{loci}]:(?P<cdr3>[^;]*)")
        columns[f"cdr3_{chain}"] = matches.field("cdr3")
    return _receptors(columns, f"T-cell receptors from {shown(table.names[index])}")


def _long(table: Table, chosen: int | None) -> Receptors | None:
    named = [index for name in _CDR3 if (index := table.named([name])) is not None]
    index = next((i for i in named if chosen in (None, i) and _holds_peptides(table, i)), None)
    if index is None:
        return None
    genes = _first_filled(table, _named(table, _V_GENE)[:1])
    is_chain = _chains(table, genes)
    if is_chain is None:
        return None
    cdr3 = _first_filled(table, [index])
    cells = None if chosen is not None else _cells(table)
    rows = {chain: np.where(mask, np.arange(len(table)), -1) for chain, mask in is_chain.items()}
    if cells is not None:
        usable = pc.binary_length(_peptides(cdr3)).to_numpy() > 0
        rows = {
            chain: _best_of_cell(table, cells, mask & usable) for chain, mask in is_chain.items()
        }
    columns = {}
    for chain, source in rows.items():
        taken = pa.array(source, mask=source < 0)
        columns[f"cdr3_{chain}"] = pc.fill_null(cdr3.take(taken), "")
        columns[f"v_{chain}"] = pc.fill_null(genes.take(taken), "")
    found = _receptors(columns, f"T-cell receptors from {shown(table.names[index])}")
    _leave_out_spare_rows(found, rows, is_chain[BETA] | is_chain[ALPHA], cdr3)
    if cells is not None:
        paired = len(np.unique(cells[(rows[BETA] >= 0) & (rows[ALPHA] >= 0)]))
        found.note += f", with both chains for {counted(paired, 'cell')}"
        found.are_cells = True
    return found


def _chains(table: Table, genes: pa.Array) -> dict[str, np.ndarray] | None:
    """Which rows are of each chain, by their locus or else their V gene."""
    loci = genes
    for index in _named(table, _LOCUS):
        stated = table.text(index)
        is_known = _matches(stated, "|".join([*_LOCI.values(), _ANTIBODY]))
        loci = pc.if_else(is_known, stated, loci)
    is_chain = {chain: _matches(loci, pattern) for chain, pattern in _LOCI.items()}
    count = is_chain[BETA].sum() + is_chain[ALPHA].sum()
    return is_chain if count > 9 * _matches(loci, _ANTIBODY).sum() else None


def _cells(table: Table) -> np.ndarray | None:
    """A number for each row's cell. A row that names none, as VDJdb's 0 does, is its own."""
    indices = _named(table, _CELL)[:1]
    if not indices:
        return None
    names = table.stated(indices[0])
    parts = [names, *map(table.text, _named(table, _SAMPLE))]
    joined = pc.binary_join_element_wise(*parts, pa.scalar("\t", TEXT))
    numbers = joined.dictionary_encode().indices.to_numpy()
    alone = _matches(names, "^0?$")
    return None if alone.all() else np.where(alone, len(table) + np.arange(len(table)), numbers)


def _best_of_cell(table: Table, cells: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """For each row, the row of its cell's productive and best supported chain, or -1."""
    support, failed = np.zeros(len(table)), np.zeros(len(table), bool)
    if (index := table.named(_SUPPORT)) is not None:
        support = pd.to_numeric(table.text(index).to_pandas(), errors="coerce").fillna(0).to_numpy()
    if (index := table.named(["productive"])) is not None:
        failed = _matches(table.text(index), "^(F|NONE)")
    ranked = np.lexsort((-support, failed))
    ranked = ranked[eligible[ranked]]
    found, first = np.unique(cells[ranked], return_index=True)
    best = np.full(cells.max() + 1, -1)
    best[found] = ranked[first]
    return best[cells]


def _leave_out_spare_rows(
    found: Receptors, rows: dict[str, np.ndarray], is_known: np.ndarray, cdr3: pa.Array
) -> None:
    """A cell is mapped once, on the row of its beta chain if it has one."""
    numbers = np.arange(len(cdr3))
    is_mapped = np.where(rows[BETA] >= 0, rows[BETA], rows[ALPHA]) == numbers
    reasons = np.select(
        [rows[ALPHA] == numbers, ~is_known, pc.binary_length(_peptides(cdr3)).to_numpy() == 0],
        ["mapped with its cell's beta chain", "not a T-cell receptor's chain", "no CDR3"],
        "a cell's second chain of one kind",
    )
    spare = np.flatnonzero(~is_mapped)
    found.left_out = dict(zip(spare.tolist(), reasons[spare].tolist(), strict=True))
    blank = pa.scalar("", TEXT)
    found.sequences = pc.if_else(is_mapped, found.sequences, blank)
    found.columns = {
        name: pc.if_else(is_mapped, each, blank) for name, each in found.columns.items()
    }


def _receptors(found: dict[str, pa.Array], note: str) -> Receptors:
    blank = pa.repeat(pa.scalar("", TEXT), len(next(iter(found.values()))))
    names = [f"{part}_{chain}" for chain in (BETA, ALPHA) for part in ("cdr3", "v")]
    columns = {name: found.get(name, blank).cast(TEXT) for name in names}
    beta, alpha = columns["cdr3_beta"], columns["cdr3_alpha"]
    columns |= {"cdr3_beta": _peptides(beta), "cdr3_alpha": _peptides(alpha)}
    for name in ("v_beta", "v_alpha"):  # the best of several calls, without its score
        columns[name] = pc.replace_substring_regex(columns[name], r"\s*(\([\d.]+\)|,).*", "")
    sequences = pc.if_else(pc.equal(columns["cdr3_beta"], ""), alpha, beta)
    return Receptors(pc.if_else(pc.equal(sequences, ""), beta, sequences), columns, note)


def _peptides(cells: pa.Array) -> pa.Array:
    """In capitals, and blank where a CDR3 holds anything but letters."""
    return pc.if_else(pc.ascii_is_alpha(cells), pc.ascii_upper(cells), pa.scalar("", TEXT))


def _holds_peptides(table: Table, index: int) -> bool:
    cells = sample(_first_filled(table, [index]))
    peptides = [cell for cell in cells if letters.is_letters(cell) and len(cell) > 3]
    return 2 * sum(not letters.only(cell.upper(), "ACGTUN") for cell in peptides) > len(cells)


def _first_filled(table: Table, indices: list[int]) -> pa.Array:
    cells = pa.repeat(pa.scalar("", TEXT), len(table))
    for index in indices:
        cells = pc.if_else(pc.equal(cells, ""), letters.present(table.stated(index)), cells)
    return cells


def _named(table: Table, names: tuple[str, ...]) -> list[int]:
    return [index for name in names if (index := table.named([name])) is not None]


def _matching(table: Table, pattern: str) -> list[int]:
    return [index for index, name in enumerate(table.names) if re.fullmatch(pattern, key(name))]


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern, ignore_case=True).to_numpy(zero_copy_only=False)


def _share(cells: pa.Array, pattern: str) -> float:
    """Of the filled cells."""
    return _matches(cells, pattern).sum() / max(_matches(cells, ".").sum(), 1)
