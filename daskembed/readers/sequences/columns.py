"""Find the header, the sequences and the IDs in a table, by their names and their contents."""

import re
from dataclasses import dataclass, replace
from statistics import median

import numpy as np
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.labels.lineages import RANKS
from daskembed.readers.labelling import LABEL_NAMES
from daskembed.readers.sequences import letters
from daskembed.readers.sequences.raw import RawSequences
from daskembed.readers.sequences.receptors import Receptors, find_receptors
from daskembed.readers.tables.table import Table, key, sample
from daskembed.wording import counted, listed, shown

# In order of preference. The later ones are those of tables of antibodies and epitopes.
SEQUENCE_NAMES = (
    *("sequence", "sequences", "seq", "seqs", "cdr3beta", "cdr3b", "cdr3", "junctionaa"),
    *("cdr3aa", "junction", "cdr3alpha", "peptide", "peptides"),
)
_ID_NAMES = (
    *("id", "processid", "sequenceid", "seqid", "recordid", "contigid", "identifier", "accession"),
    *("entry", "partname", "partid", "name", "seqname", "sequencename", "featureid", "header"),
)
_ROW_NAMES = ("", "unnamed0")
_OTHER_HEADINGS = ("dna", "rna", "protein", "proteins", "primer", "oligo", "barcode")
_FLANK = re.compile("primer|adapt[eo]r|barcode|index")  # these stand beside the sequences
_NUMBER = re.compile(r"-?[\d.,]+$")


@dataclass
class ColumnOptions:
    """The options that say how to read a table."""

    id_column: str | None = None
    sequence_column: str | None = None
    label_column: str | None = None
    keep_na: bool = False

    def is_header(self, row: list[str]) -> bool:
        wanted = SEQUENCE_NAMES if self.sequence_column is None else (key(self.sequence_column),)
        return any(len(cell) < 100 and key(cell) in wanted for cell in row)


def from_table(table: Table, options: ColumnOptions) -> RawSequences:
    table = _with_grouped_header(table)
    notes = table.skipped()
    if _has_row_of_units(table):
        notes.append("Skipped the row of units or types under the header.")
        table = table.rows(np.arange(1, len(table)))
    index = None
    if options.sequence_column is not None:
        index = table.find(options.sequence_column, "--sequence-column", unique=True)
    receptors = find_receptors(table.without_repeated_header([]), index)
    if receptors is not None:
        return _from_receptors(table.without_repeated_header(notes), receptors, options, notes)
    index = _sequence_column(table) if index is None else index
    headed = table.typed or _names_a_column(table, options) or _has_header(table, index)
    table = table.without_repeated_header(notes) if headed else table.without_header()
    raw = _split(table, index, options, headed)
    if len(table.names) == 1 and not headed:
        notes.append("One sequence a row, with no header; IDs made up.")
    else:
        notes.append(f"Sequences from column {shown(table.names[index])}{_id_note(raw)}")
    raw.sequences = letters.present(table.stated(index, options.keep_na)).to_pylist()
    if not options.keep_na and (absent := table.count_bare_na(index)):
        notes.append(f"Took 'NA' as no sequence in {counted(absent, 'row')}; see --keep-na.")
    raw.reverse = _reversed_rows(table, index)
    if raw.reverse is not None:
        notes.append(f"Turned round {counted(raw.reverse.sum(), 'sequence')}, as rev_comp says.")
    raw.notes = notes
    return raw


def _from_receptors(
    table: Table, receptors: Receptors, options: ColumnOptions, notes: list[str]
) -> RawSequences:
    raw = _split(table, None, options, headed=True)
    raw.sequences, raw.left_out = receptors.sequences.to_pylist(), receptors.left_out
    raw.derived, raw.are_cells = receptors.columns, receptors.are_cells
    raw.notes = [*notes, receptors.note + _id_note(raw)]
    return raw


def _split(
    table: Table, sequences: int | None, options: ColumnOptions, headed: bool
) -> RawSequences:
    """The IDs and the other columns, without the sequences as yet."""
    rest = [index for index in range(len(table.names)) if index != sequences]
    if options.id_column is not None:
        ids: int | None = table.find(options.id_column, "--id-column")
    else:
        ids = _id_column(table, rest, sequences or 0, headed, options.label_column)
    others = table.select([index for index in rest if index != ids])
    if not headed and len(others.names) == 1:
        others.names = ["label"]
    roles = {ids: "id", sequences: "sequence"}
    heading = [(name, roles.get(index, "other")) for index, name in enumerate(table.names)]
    if not headed:
        heading = [(name if role == "other" else role, role) for name, role in heading]
    return RawSequences([], None if ids is None else table.text(ids), others, heading=heading)


def _id_note(raw: RawSequences) -> str:
    names = [name for name, role in raw.heading if role == "id"]
    return f", IDs from {shown(names[0])}." if names else "; IDs made up."


def _with_grouped_header(table: Table) -> Table:
    """Join a header of two rows, whose first names groups of columns, as IEDB's does."""
    if table.typed or not len(table):
        return table
    first_row = [table.text(index)[0].as_py() for index in range(len(table.names))]
    if table.above and _are_groups(table.above[-1], table.names):
        groups, names, table = table.above[-1], table.names, replace(table, above=table.above[:-1])
    elif len(table) > 1 and _are_groups(table.names, first_row) and _is_unlike_the_rest(table):
        groups, names, table = table.names, first_row, table.rows(np.arange(1, len(table)))
    else:
        return table
    joined = [f"{group} {name}".strip() for group, name in zip(groups, names, strict=True)]
    return replace(table, names=joined, short_names=names)


def _are_groups(upper: list[str], lower: list[str]) -> bool:
    if len(upper) != len(lower) or not all(upper) or 2 * lower.count("") > len(lower):
        return False
    pairs = set(zip(upper, lower, strict=True))
    return len(set(upper)) < len(upper) == len(pairs) and not any(map(str.isdecimal, lower))


def _is_unlike_the_rest(table: Table) -> bool:
    """Whether the first row has a word where the rows below have their sequences."""
    columns = [table.text(index) for index in range(len(table.names))]
    firsts = [cells[0].as_py() for cells in columns if _look_like_sequences(sample(cells[1:]))]
    return bool(firsts) and all(first and not _look_like_sequences([first]) for first in firsts)


def _has_row_of_units(table: Table) -> bool:
    """QIIME's row of types; or a row with no sequence, and words over the columns of numbers."""
    if table.typed or len(table) < 3:
        return False
    columns = [table.stated(index) for index in range(len(table.names))]
    tops = [(cells[0].as_py(), sample(cells[1:], 20)) for cells in columns]
    if tops[0][0].startswith("#q2:"):
        return True
    over_numbers = [top for top, below in tops if top and below and all(map(_NUMBER.match, below))]
    over_sequences = [top for top, below in tops if _look_like_sequences(below)]
    has_record = re.search(r"\d", tops[0][0]) or any(map(letters.is_letters, over_sequences))
    has_units = bool(over_numbers) and not any(map(_NUMBER.match, over_numbers))
    return has_units and bool(over_sequences) and not has_record


def _filled(table: Table, index: int) -> list[str]:
    return sample(letters.present(table.stated(index)))


def _sequence_column(table: Table) -> int:
    whole = table if table.typed or len(table) > 1 else table.without_header()
    samples = [_filled(whole, index) for index in range(len(table.names))]
    found = [index for index, cells in enumerate(samples) if _look_like_sequences(cells)]
    named = [index for name in SEQUENCE_NAMES if (index := table.named([name])) is not None]
    for index in named:
        cells = _filled(table, index)
        is_filled = _share_of_letters(cells) >= 0.5 and table.names[index] not in cells
        if is_filled and not _has_rival(table, index, cells, found):
            return index
    if len(samples) == 1 and _share_of_letters(samples[0] or ["NA"]) >= 0.5:
        return 0
    hinted = [
        index
        for index, name in enumerate(map(key, table.names))
        if ("seq" in name[:40] or "cdr" in name[:40] or name in _OTHER_HEADINGS)
        and _share_of_letters(samples[index]) > 0.7
    ]
    found = [index for index in found if index in hinted] or found or hinted
    found = [index for index in found if not _FLANK.search(key(table.names[index]))] or found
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


def _has_rival(table: Table, index: int, cells: list[str], found: list[int]) -> bool:
    """Whether a column with the right name holds words, or the epitopes of a table of receptors."""
    others = [key(table.names[other]) for other in found if other != index]
    if key(table.names[index]).startswith("peptide") and any("cdr" in name for name in others):
        return True
    words = sum(not cell.isupper() and not letters.is_nucleotide(cell) for cell in cells)
    return bool(others) and index not in found and 2 * words > len(cells)


def _share_of_letters(cells: list[str]) -> float:
    return sum(map(letters.is_letters, cells)) / max(len(cells), 1)


def _look_like_sequences(cells: list[str]) -> bool:
    """Letters in one case, and longer than a word unless they are bases."""
    cells = [cell[:200] for cell in cells]
    if _share_of_letters(cells) < 0.7:
        return False
    length = median(map(len, cells))
    if sum(letters.is_sequence(cell, letters.NUCLEOTIDE) for cell in cells) >= 0.7 * len(cells):
        return length >= 3
    unbroken = [cell for cell in cells if cell.isupper() or (len(cell) > 25 and " " not in cell)]
    return length >= 7 and len(unbroken) >= 0.7 * len(cells) and len(set(cells)) * 10 > len(cells)


def _names_a_column(table: Table, options: ColumnOptions) -> bool:
    """Whether an option names a cell of the first row, which is then the header."""
    given = [options.id_column, options.sequence_column, options.label_column]
    names = [key(name) for name in given if name is not None and not str(name).isdecimal()]
    return table.named(filter(None, names)) is not None


def _has_header(table: Table, index: int) -> bool:
    """Whether the first cell of the sequences' column is a word, unlike the cells below it."""
    first, below = table.names[index], _filled(table, index)
    has_headings = table.named([*_ID_NAMES, *LABEL_NAMES, *RANKS]) is not None
    if not first:  # R's row names, or a first record that has no sequence
        return index == 0 or has_headings
    if key(first) in SEQUENCE_NAMES or not letters.is_letters(first):
        return True
    if len(first) > 40:
        return False
    if has_headings or key(first) in _OTHER_HEADINGS:
        return True
    if below and all(letters.is_nucleotide(cell) for cell in below[:5]):
        return not letters.only(letters.bare(first).upper(), "ACGTUN") and (
            not letters.is_nucleotide(first) or first.istitle()
        )
    return bool(below) and all(cell.isupper() for cell in below) and not first.isupper()


def _id_column(
    table: Table, candidates: list[int], sequences: int, headed: bool, label_column: str | None
) -> int | None:
    """A column named like an ID, or else one that is placed like an ID and tells rows apart."""
    labels = (*LABEL_NAMES, *RANKS, key(label_column or "label"))
    candidates = [index for index in candidates if table.sample(index, 1)]
    candidates = [index for index in candidates if key(table.names[index]) not in labels]
    if (named := table.select(candidates).named(_ID_NAMES)) is not None:
        return candidates[named]
    row_names = [index for index in candidates if key(table.names[index]) in _ROW_NAMES]
    # A name with the word 'id' in it outranks the first place, unless it is a taxon's or such.
    called = [index for index in candidates if _is_called_id(table, index)]
    for index in (*row_names, *called, *candidates):
        name, cells = key(table.names[index]), table.sample(index)
        if index in row_names and all(map(str.isdecimal, cells)):
            continue  # row numbers serve only if nothing else does
        if index in row_names:
            return index
        if not headed and index == 0 and len(table.text(0).unique()) > 0.6 * len(table):
            return index
        placed = index == 0 or index in called or name.endswith(("id", "name"))
        if not headed and index > sequences:
            placed = all(re.search(r"\d", cell) for cell in cells)
        if placed and table.is_distinct(index) and not _is_data(name):
            return index
    return row_names[0] if row_names else None


def _is_called_id(table: Table, index: int) -> bool:
    has_word = re.search(r"(?i)(^|[\W_])id($|[\W_])|(?-i:[a-z]I[Dd]$)", table.names[index])
    return bool(has_word) and not all(map(str.isdecimal, table.sample(index)))


def _is_data(name: str) -> bool:
    """A CDR3, a count or a gene's name tells rows apart only by chance."""
    return re.search(r"cdr|count|clones|^[vdj]name$", name) is not None


def _reversed_rows(table: Table, sequences: int) -> np.ndarray | None:
    """AIRR's `sequence` is as it was read, and `rev_comp` says that it runs backwards."""
    index = table.named(["revcomp"])
    if index is None or key(table.names[sequences]) != "sequence":
        return None
    is_true = pc.match_substring_regex(table.text(index), "^(t|true|1)$", ignore_case=True)
    return is_true.to_numpy(zero_copy_only=False) if pc.any(is_true).as_py() else None
