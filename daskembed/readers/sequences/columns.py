"""Find the sequences and the IDs in a table."""

import re
from statistics import median

from daskembed.errors import InputError
from daskembed.readers.records import LABEL_NAMES
from daskembed.readers.sequences import letters
from daskembed.readers.sequences.formats import RawSequences
from daskembed.readers.tables.table import HeaderTest, Table, key
from daskembed.wording import listed, shown

# In order of preference. The later ones are those of AIRR, VDJdb and 10x tables.
SEQUENCE_NAMES = (
    *("sequence", "sequences", "seq", "seqs", "cdr3beta", "cdr3b", "cdr3", "junctionaa"),
    *("cdr3aa", "junction", "cdr3alpha", "peptide", "peptides"),
)
_ID_NAMES = (
    *("id", "sequenceid", "seqid", "recordid", "identifier", "accession", "entry", "partname"),
    *("partid", "name", "seqname", "sequencename", "featureid", "header", "", "unnamed0"),
)
_OTHER_HEADINGS = ("dna", "rna", "protein", "proteins", "primer", "oligo", "barcode")
_ABSENT = {"None", "NaN", "null", "NULL"}  # Cell Ranger writes the first for a contig with no CDR3


def header_test(sequence_column: str | None) -> HeaderTest:
    wanted = SEQUENCE_NAMES if sequence_column is None else (key(sequence_column),)
    return lambda row: any(len(cell) < 100 and key(cell) in wanted for cell in row)


def from_table(table: Table, id_column: str | None, sequence_column: str | None) -> RawSequences:
    index = _sequence_column(table, sequence_column)
    asked_by_name = sequence_column is not None and not str(sequence_column).isdecimal()
    headed = table.typed or asked_by_name or _has_header(table, index)
    notes = table.skipped()
    table = table.without_repeated_header(notes) if headed else table.without_header()
    rest = [i for i in range(len(table.names)) if i != index]
    if id_column is not None:
        id_index: int | None = table.find(id_column, "--id-column")
    else:
        id_index = _id_column(table, rest, index, headed)
    rest = [i for i in rest if i != id_index]
    others = table.select(rest)
    if not headed and len(rest) == 1:
        others.names = ["label"]
    note = f"Sequences from column {shown(table.names[index])}" + (
        "; IDs made up." if id_index is None else f", IDs from {shown(table.names[id_index])}."
    )
    if len(table.names) == 1 and not headed:
        note = "One sequence a row, with no header; IDs made up."
    ids = None if id_index is None else table.text(id_index)
    sequences = ["" if cell in _ABSENT else cell for cell in table.strings(index)]
    return RawSequences(sequences, ids, others, [*notes, note], tabular=True)


def _sequence_column(table: Table, wanted: str | None) -> int:
    if wanted is not None:
        return table.find(wanted, "--sequence-column")
    named = [index for name in SEQUENCE_NAMES if (index := table.named([name])) is not None]
    for index in named:
        cells = table.sample(index)
        if _share_of_letters(cells) >= 0.5 and table.names[index] not in cells:
            return index
    whole = table if table.typed or len(table) > 1 else table.without_header()
    samples = [whole.sample(index) for index in range(len(table.names))]
    if len(samples) == 1 and _share_of_letters(samples[0]) >= 0.5:
        return 0
    found = [index for index, cells in enumerate(samples) if _look_like_sequences(cells)]
    hinted = [
        index
        for index, name in enumerate(map(key, table.names))
        if ("seq" in name[:40] or name in _OTHER_HEADINGS)
        and _share_of_letters(samples[index]) > 0.7
    ]
    found = [index for index in found if index in hinted] or found or hinted
    if len(found) == 1 or (named and not found):
        return (found or named)[0]
    if found:
        columns = listed([table.names[index] for index in found])
        raise InputError(
            f"{table.name}: columns {columns} hold sequences; choose one with --sequence-column"
        )
    raise InputError(
        f"{table.name}: found no sequences under {listed(table.names)}; "
        "name their column with --sequence-column"
    )


def _share_of_letters(cells: list[str]) -> float:
    return sum(map(letters.is_letters, cells)) / max(len(cells), 1)


def _look_like_sequences(cells: list[str]) -> bool:
    """Letters in one case, and longer than a word unless they are bases."""
    cells = [cell[:200] for cell in cells]
    if _share_of_letters(cells) < 0.7:
        return False
    length = median(map(len, cells))
    if sum(map(letters.is_nucleotide, cells)) >= 0.7 * len(cells):
        return length >= 3
    unbroken = [cell for cell in cells if cell.isupper() or (len(cell) > 25 and " " not in cell)]
    return length >= 7 and len(unbroken) >= 0.7 * len(cells) and len(set(cells)) * 10 > len(cells)


def _has_header(table: Table, index: int) -> bool:
    """Whether the first cell of the sequences' column is a word, unlike the cells below it."""
    first, below = table.names[index], table.sample(index)
    if not first:
        return any(key(name) in _ID_NAMES[:-2] for name in table.names) or len(table.names) == 1
    if key(first) in SEQUENCE_NAMES or not letters.is_letters(first):
        return True
    if len(first) > 40:
        return False
    if any(key(name) in (*_ID_NAMES[:-2], *LABEL_NAMES) for name in table.names):
        return True
    if key(first) in _OTHER_HEADINGS:
        return True
    if below and all(letters.is_nucleotide(cell) for cell in below[:5]):
        return not letters.only(letters.bare(first).upper(), "ACGTUN") and (
            not letters.is_nucleotide(first) or first.istitle()
        )
    return bool(below) and all(cell.isupper() for cell in below) and not first.isupper()


def _id_column(table: Table, candidates: list[int], sequences: int, headed: bool) -> int | None:
    """A column named like an ID, or else one that is placed like an ID and tells rows apart."""
    named = table.select(candidates).named(_ID_NAMES)
    if named is not None:
        return candidates[named]
    for index in candidates:
        name = key(table.names[index])
        if not headed and index == 0 and len(table.text(0).unique()) > 0.6 * len(table):
            return index
        placed = index == 0 or name.endswith(("id", "name"))
        if not headed and index > sequences:
            placed = all(re.search(r"\d", cell) for cell in table.sample(index))
        if placed and name not in LABEL_NAMES and table.is_distinct(index) and table.sample(index):
            return index
    return None
