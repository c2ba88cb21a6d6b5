"""Read a collection of sequences from files or Python objects."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from daskembed.errors import InputError
from daskembed.readers import files, limits
from daskembed.readers.records import OK, Labelling, filled_ids, lacks_ids, per_record, record_table
from daskembed.readers.sequences import letters
from daskembed.readers.sequences.columns import from_table, header_test
from daskembed.readers.sequences.formats import RawSequences, from_biopython, parse_file
from daskembed.readers.tables.table import TEXT, Table, from_frame, parse_table
from daskembed.wording import counted, shown

_FULL_CELL = range(32_750, 32_768)  # a spreadsheet's cell holds 32,767 characters
_OBJECTS = "the sequences"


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
    metadata: Any = None,
    labels: Any = None,
    ids: Any = None,
    sheet: str | int | None = None,
    alphabet: str | None = None,
    keep_na: bool = False,
) -> SequenceRecords:
    """Read paths or folders, or strings, a dict, a DataFrame or Biopython records.

    >>> read_sequences({"a": "acgu", "b": ""}).table["status"].tolist()
    ['ok', 'empty sequence']
    """
    source = [Path(source)] if isinstance(source, str | os.PathLike) else _listed(source)
    file_labels, paths = None, []
    if _are_paths(source):
        paths = files.find_files(source)
        names = _short_names(paths)
        parts = [_read_file(path, id_column, sequence_column, sheet) for path in paths]
        made_ids = any(lacks_ids(part.ids) for part in parts)
        raw, file_labels = _combined(parts, paths, names)
    else:
        raw = _from_objects(source, id_column, sequence_column)
        made_ids, raw.ids = lacks_ids(raw.ids), filled_ids(raw.ids, len(raw.sequences), "seq")
    count = len(raw.sequences)
    if not count:
        raise InputError(f"{raw.others.name}: there are no records")
    limits.check(raw.others.name, count, limits.RECORDS, "records")
    if ids is not None:
        given = per_record(ids, count, "ids")
        made_ids, raw.ids = lacks_ids(given), filled_ids(given, count, "seq")
    alphabet, status, warnings = _clean(raw, alphabet)
    origin = "" if file_labels is None else f" from {len(paths)} files"
    notes = [f"Read {counted(count, alphabet + ' sequence')}{origin}.", *raw.notes]
    labelling = Labelling(
        label_column, label_regex, label_rank, metadata, labels, keep_na, lineages=True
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
    )
    ranks, rank = tuple(table.attrs["ranks"]), table.attrs["label_rank"]
    return SequenceRecords(table, raw.sequences, notes, alphabet, paths, ranks, rank)


def _listed(source: Any) -> Any:
    if isinstance(source, pd.DataFrame | pd.Series | Mapping):
        return source
    if hasattr(source, "reverse_complement"):  # one Biopython record or sequence
        return [source]
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.shape[1] == 1:
        return source[:, 0].tolist()
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"cannot read sequences from {type(source).__name__}; give a path or a list"
        )
    return source.tolist() if isinstance(source, np.ndarray) else list(source)


def _are_paths(source: Any) -> bool:
    """Whether strings name files. One that only looks like a path is a mistyped one."""
    if not isinstance(source, list) or not source:
        return False
    head = source[:100]
    if not all(isinstance(item, str | os.PathLike) for item in head):
        return False
    return any(isinstance(item, os.PathLike) for item in head) or 2 * sum(
        map(_looks_like_path, head)
    ) >= len(head)


def _looks_like_path(text: str) -> bool:
    if not text.strip(".-") or len(text) > 4096 or text.lower() == "n/a":
        return False
    if os.path.exists(text) or "/" in text or "\\" in text:  # noqa: PTH110 (takes any string)
        return True
    return bool(re.search(r"[^.]\.[A-Za-z]\w{0,7}$", text)) and not (
        letters.is_nucleotide(text) or re.fullmatch(r"[A-Z.*-]+", text)
    )


def _read_file(
    path: Path, id_column: str | None, sequence_column: str | None, sheet: str | int | None
) -> RawSequences:
    raw = parse_file(path)
    if not isinstance(raw, RawSequences):
        table = parse_table(str(path), raw, sheet, header_test(sequence_column))
        raw = from_table(table, id_column, sequence_column)
    if not raw.sequences:
        raise InputError(f"{path}: there are no records")
    return raw


def _short_names(paths: list[Path]) -> list[str]:
    """Each file's name, with its folder's where two folders hold the same name."""
    stems = [files.stem(path) for path in paths]
    places = Counter(stem for stem, _ in {(s, p.parent) for s, p in zip(stems, paths, strict=True)})
    return [
        f"{path.absolute().parent.name}/{stem}" if places[stem] > 1 else stem
        for stem, path in zip(stems, paths, strict=True)
    ]


def _combined(
    parts: list[RawSequences], paths: list[Path], names: list[str]
) -> tuple[RawSequences, pa.Array | None]:
    """The records of all files, and each record's file as a label if there are several."""
    for part, name in zip(parts, names, strict=True):
        part.ids = filled_ids(part.ids, len(part.sequences), name)
    if len(parts) == 1:
        return parts[0], None
    file_of = np.repeat(np.arange(len(parts)), [len(part.sequences) for part in parts])
    columns: dict[tuple[str, int], dict[int, pa.Array]] = {}
    for number, part in enumerate(parts):
        seen: Counter[str] = Counter()
        for index, name in enumerate(part.others.names):
            name = "file_input" if name == "file" else name
            seen[name] += 1
            columns.setdefault((name, seen[name]), {})[number] = part.others.text(index)
    absent = [pa.nulls(len(part.sequences), TEXT) for part in parts]
    stacked = [
        pa.concat_arrays([pieces.get(number, nulls) for number, nulls in enumerate(absent)])
        for pieces in columns.values()
    ]
    file_column = pa.array([path.name for path in paths], TEXT).take(file_of)
    others = Table("the files", [*(name for name, _ in columns), "file"], [*stacked, file_column])
    combined = RawSequences(
        [sequence for part in parts for sequence in part.sequences],
        pa.concat_arrays([part.ids for part in parts]),
        others,
        list(dict.fromkeys(note for part in parts for note in part.notes))[:4],
        any(part.tabular for part in parts),
    )
    return combined, pa.array(names, TEXT).take(file_of)


def _from_objects(source: Any, id_column: str | None, sequence_column: str | None) -> RawSequences:
    if isinstance(source, pd.DataFrame):
        return from_table(from_frame(source), id_column, sequence_column)
    keys = None
    if isinstance(source, Mapping):
        keys, source = list(source), list(source.values())
    elif isinstance(source, pd.Series):
        named = source.index.name is not None or source.index.dtype.kind not in "iu"
        keys, source = list(source.index) if named else None, source.tolist()
    if source and all(hasattr(item, "seq") for item in source):
        raw = from_biopython(_OBJECTS, source)
    else:
        sequences = [item if type(item) is str else _sequence_text(item) for item in source]
        raw = RawSequences(sequences, None, Table(_OBJECTS, [], []))
    if keys is not None:
        raw.ids = per_record(pd.Series(keys, dtype=object), len(keys), "ids")
    return raw


def _sequence_text(item: Any) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    if isinstance(item, str) or hasattr(item, "reverse_complement"):
        return str(getattr(item, "seq", item))
    if pd.isna(item) is True:
        return ""
    raise InputError(f"{_OBJECTS}: expected text, not the {type(item).__name__} {shown(item)}")


def _clean(raw: RawSequences, alphabet: str | None) -> tuple[str, np.ndarray, dict[int, str]]:
    """Clean the sequences in place. Return their alphabet, statuses and warnings."""
    sequences = raw.sequences
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    alphabet, foreign = letters.clean_in_place(sequences, alphabet)
    full = (lengths >= _FULL_CELL.start) & (lengths < _FULL_CELL.stop) & raw.tabular
    warnings = dict.fromkeys(np.flatnonzero(full).tolist(), "probably cut short by a spreadsheet")
    if alphabet == letters.NUCLEOTIDE:
        warnings |= dict.fromkeys(letters.not_bases(sequences), "has letters that are not bases")
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    if alphabet == letters.NUCLEOTIDE and raw.tabular:
        absent = [row for row in np.flatnonzero(lengths == 2).tolist() if sequences[row] == "NA"]
        warnings |= dict.fromkeys(absent, "'NA' was taken as two bases, not as a missing value")
    limits.check(
        raw.others.name, int(lengths.max()), limits.SEQUENCE_LETTERS, "letters in one sequence"
    )
    status = np.array([OK, "empty sequence"], object)[(lengths == 0).astype(np.intp)]
    for row, character in foreign.items():
        status[row] = f"not a sequence: holds {character!r}"
    return alphabet, status, warnings
