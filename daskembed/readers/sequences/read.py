"""Read a collection of sequences from files or Python objects."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.distances.collection import reverse_complements
from daskembed.errors import InputError
from daskembed.readers import files, limits
from daskembed.readers.labelling import Labelling, headers_of
from daskembed.readers.layout import BOOKKEEPING, Layout
from daskembed.readers.records import OK, filled_ids, lacks_ids, record_table
from daskembed.readers.sequences import combine, letters, objects, spelling
from daskembed.readers.sequences.columns import ColumnOptions, from_table
from daskembed.readers.sequences.formats import parse_file
from daskembed.readers.sequences.raw import RawSequences
from daskembed.readers.tables.table import TEXT, TableSource, parse_table, per_record
from daskembed.wording import counted

_FULL_CELL = range(32_750, 32_768)  # a spreadsheet's cell holds 32,767 characters
# In a store's own export, AIRR, immunarch, MiXCR and immunoSEQ.
_ABUNDANCE_NAMES = (
    *("abundance", "duplicatecount", "clones", "clonecount", "readcount", "templates"),
    *("counttemplatesreads", "counttemplates", "countreads"),
)
# The columns that only a store of sequences has.
_RESERVED = (
    *("length", "strand", "group", "group_size", "representative", *BOOKKEEPING),
    *("lineage", "original_lineage", "suggested_lineage", "suspect_rank"),
)


@dataclass
class SequenceRecords:
    """Every input record, in input order."""

    table: pd.DataFrame  #: id, label, status, then the other columns
    sequences: list[str]  #: cleaned; "" where the record is left out
    notes: list[str]  #: what was understood, for the user to read
    alphabet: str  #: "nucleotide" or "protein"
    paths: list[Path]  #: the files that held them
    ranks: tuple[str, ...] = ()  #: the table's columns of a lineage's ranks, highest first
    label_rank: str | None = None  #: the rank that `label` shows


def read_sequences(
    source: Any,
    *,
    id_column: str | None = None,
    sequence_column: str | None = None,
    label_column: str | None = None,
    label_regex: str | None = None,
    label_rank: str | int | None = None,
    metadata: TableSource | None = None,
    labels: Iterable[object] | None = None,
    ids: Iterable[object] | None = None,
    sheet: str | int | None = None,
    alphabet: str | None = None,
    keep_na: bool = False,
) -> SequenceRecords:
    """Read sequences, with their IDs, labels and other columns.

    Parameters
    ----------
    source
        Paths of files or folders; or strings, a dict, a DataFrame or Biopython records.
    id_column, sequence_column, label_column
        A table's columns, by name or by number from 1. By default they are recognised.
    label_regex
        A pattern that finds the label in a header, or in `label_column`.
    label_rank
        The rank of a lineage that labels show; by default the genus.
    metadata
        A table to join on the records' IDs.
    labels, ids
        A value for each record. `labels` may also be a dict by ID.
    sheet
        The sheet of a workbook, by name or by number from 1.
    alphabet
        "nucleotide" or "protein". By default the sequences decide.
    keep_na
        Take a bare NA in a table as a name or a peptide, and not as missing.

    Examples
    --------
    >>> read_sequences({"a": "acgu", "b": ""}).table["status"].tolist()
    ['ok', 'empty sequence']
    """
    source = objects.as_collection(source)
    columns = ColumnOptions(id_column, sequence_column, label_column, keep_na)
    notes: list[str] = []
    paths, file_labels = [], None
    if objects.are_paths(source):
        paths = _without_metadata(files.find_files(source, notes), metadata)
        raw, file_labels, made_ids = _from_files(paths, columns, sheet)
    else:
        raw = objects.from_objects(source, columns)
        made_ids, raw.ids = lacks_ids(raw.ids), filled_ids(raw.ids, len(raw.sequences), "seq")
    count = len(raw.sequences)
    if not count:
        raise InputError(f"{raw.others.name}: there are no records")
    limits.check(raw.others.name, count, limits.RECORDS, "records")
    _add_abundance(raw)
    if ids is not None:
        given = per_record(ids, count, "ids")
        made_ids, raw.ids = lacks_ids(given), filled_ids(given, count, "seq")
        raw.derived.pop("header", None)
    usual, spellings = spelling.describe(raw)
    if spellings is not None:
        raw.derived["spelling"] = pa.array(spellings, TEXT)
    alphabet, status, warnings = _clean(raw, alphabet)
    origin = "" if file_labels is None else f" from {len(paths)} files"
    notes = [f"Read {counted(count, alphabet + ' sequence')}{origin}.", *notes, *raw.notes]
    labelling = Labelling(
        label_column, label_regex, label_rank, metadata, labels, keep_na, lineages=True
    )
    layout = Layout(
        label_regex=label_regex, has_headers=raw.has_headers, spelling=usual, is_known=True
    )
    table = record_table(
        raw.ids,
        status,
        raw.others,
        labelling,
        notes,
        made_ids=made_ids,
        file_labels=file_labels,
        warnings=warnings,
        derived=raw.derived,
        reserved=_RESERVED,
        layout=layout,
    )
    _place_ids_and_sequences(layout, raw.heading)
    table.attrs["layout"] = asdict(layout)
    ranks, rank = tuple(table.attrs["ranks"]), table.attrs["label_rank"]
    return SequenceRecords(table, raw.sequences, notes, alphabet, paths, ranks, rank)


def _without_metadata(paths: list[Path], metadata: TableSource | None) -> list[Path]:
    """A folder often holds its own table of labels."""
    if not isinstance(metadata, str | os.PathLike):
        return paths
    table = Path(metadata).expanduser().resolve()
    return [path for path in paths if path.resolve() != table] or paths


def _from_files(
    paths: list[Path], columns: ColumnOptions, sheet: str | int | None
) -> tuple[RawSequences, pa.Array | None, bool]:
    """The records, their files' names if there are several, and whether any ID was made up."""
    parts = [_read_file(path, columns, sheet) for path in paths]
    made_ids = any(lacks_ids(part.ids) for part in parts)
    names = combine.short_names(paths)
    for part, name in zip(parts, names, strict=True):
        part.ids = filled_ids(part.ids, len(part.sequences), name)
    if len(parts) == 1:
        return parts[0], None, made_ids
    return combine.combined(parts, paths), combine.for_each_record(names, parts), made_ids


def _read_file(path: Path, columns: ColumnOptions, sheet: str | int | None) -> RawSequences:
    raw = parse_file(path)
    if not isinstance(raw, RawSequences):
        table = parse_table(str(path), raw, sheet, columns.is_header, mark_quoted=True)
        raw = from_table(table, columns)
    if not raw.sequences:
        raise InputError(f"{path}: there are no records")
    return raw


def _add_abundance(raw: RawSequences) -> None:
    """How many reads or cells each record stands for, where the input says."""
    index = None if raw.are_cells else raw.others.named(_ABUNDANCE_NAMES)
    if index is not None:
        counts = pc.extract_regex(raw.others.stated(index), r"^(?:(?P<count>\d{1,15})(?:\.0*)?)?$")
        if counts.null_count:
            return  # shares or other measures
    else:
        headers = headers_of(raw.ids, raw.others)
        if not pc.any(pc.match_substring(headers, "size=")).as_py():
            return
        counts = pc.extract_regex(headers, r"(?:^|;)\s*size=(?P<count>\d{1,15})(?:[;\s]|$)")
    stated = pc.not_equal(counts.field("count"), "")
    if pc.any(stated).as_py():
        digits = pc.if_else(stated, counts.field("count"), pa.scalar("1", TEXT))
        raw.derived["abundance"] = digits.cast(pa.int64())


def _clean(raw: RawSequences, alphabet: str | None) -> tuple[str, np.ndarray, dict[int, str]]:
    """Clean the sequences in place. Return their alphabet, statuses and warnings."""
    sequences = raw.sequences
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    warnings = {}
    if raw.heading:
        full = np.flatnonzero((lengths >= _FULL_CELL.start) & (lengths < _FULL_CELL.stop))
        warnings = dict.fromkeys(full.tolist(), "probably cut short by a spreadsheet")
    if "cdr3_beta" in raw.derived:
        alphabet = alphabet or letters.PROTEIN
    alphabet, foreign = letters.clean_in_place(sequences, alphabet)
    if alphabet == letters.NUCLEOTIDE:
        warnings |= dict.fromkeys(letters.not_bases(sequences), "has letters that are not bases")
    if raw.reverse is not None:
        for row in np.flatnonzero(raw.reverse).tolist():
            sequences[row] = reverse_complements([sequences[row]])[0]
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    limits.check(
        raw.others.name, int(lengths.max()), limits.SEQUENCE_LETTERS, "letters in one sequence"
    )
    status = np.array([OK, "empty sequence"], object)[(lengths == 0).astype(np.intp)]
    for row, character in foreign.items():
        status[row] = f"not a sequence: holds {character!r}"
    for row, reason in raw.left_out.items():
        status[row] = reason
    return alphabet, status, warnings


def _place_ids_and_sequences(layout: Layout, heading: list[tuple[str, str]]) -> None:
    """Put them among the other columns, where the table had them."""
    for place, (name, role) in enumerate(heading):
        if role != "other":
            layout.columns.insert(place, [name, "id" if role == "id" else None])
