"""Put the records of several files into one collection."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from daskembed.readers import files
from daskembed.readers.sequences.raw import RawSequences
from daskembed.readers.tables.table import TEXT, Table


def short_names(paths: list[Path]) -> list[str]:
    """Each file's name, with its folder's where two folders hold the same name."""
    stems = [files.stem(path) for path in paths]
    places = Counter(stem for stem, _ in {(s, p.parent) for s, p in zip(stems, paths, strict=True)})
    return [
        f"{path.absolute().parent.name}/{stem}" if places[stem] > 1 else stem
        for stem, path in zip(stems, paths, strict=True)
    ]


def combined(parts: list[RawSequences], paths: list[Path]) -> RawSequences:
    """The records of all files, with a column `file`."""
    sizes = [len(part.sequences) for part in parts]
    starts = np.cumsum([0, *sizes]).tolist()
    raw = RawSequences(
        [sequence for part in parts for sequence in part.sequences],
        pa.concat_arrays([part.ids for part in parts]),
        _other_columns(parts, paths),
        list(dict.fromkeys(note for part in parts for note in part.notes))[:4],
        has_headers=all(part.has_headers for part in parts),
        are_cells=any(part.are_cells for part in parts),
        widths=_concatenated([part.widths for part in parts], sizes),
        spaced=_concatenated([part.spaced for part in parts], sizes),
        reverse=_concatenated([part.reverse for part in parts], sizes),
    )
    raw.heading = next((part.heading for part in parts if part.heading), [])
    for part, start in zip(parts, starts, strict=False):
        raw.left_out |= {start + row: reason for row, reason in part.left_out.items()}
    for name in dict.fromkeys(name for part in parts for name in part.derived):
        blanks = [pa.repeat(pa.scalar("", TEXT), size) for size in sizes]
        pieces = [part.derived.get(name, blank) for part, blank in zip(parts, blanks, strict=True)]
        raw.derived[name] = pa.concat_arrays(pieces)
    return raw


def for_each_record(values: Sequence[str], parts: list[RawSequences]) -> pa.Array:
    """Each file's value, once for each of its records."""
    file_of = np.repeat(np.arange(len(parts)), [len(part.sequences) for part in parts])
    return pa.array(values, TEXT).take(file_of)


def _other_columns(parts: list[RawSequences], paths: list[Path]) -> Table:
    """Columns of one name are stacked. One is null for the records of a file that lacks it."""
    columns: dict[tuple[str, int], dict[int, pa.Array]] = {}
    for number, part in enumerate(parts):
        seen: Counter[str] = Counter()
        for name, column in zip(part.others.names, part.others.columns, strict=True):
            name = "file_input" if name == "file" else name
            seen[name] += 1
            columns.setdefault((name, seen[name]), {})[number] = column.cast(TEXT).fill_null("")
    absent = [pa.nulls(len(part.sequences), TEXT) for part in parts]
    stacked = [
        pa.concat_arrays([pieces.get(number, nulls) for number, nulls in enumerate(absent)])
        for pieces in columns.values()
    ]
    file_column = for_each_record([path.name for path in paths], parts)
    return Table("the files", [*(name for name, _ in columns), "file"], [*stacked, file_column])


def _concatenated(pieces: list[np.ndarray | None], sizes: list[int]) -> np.ndarray | None:
    if all(piece is None for piece in pieces):
        return None
    return np.concatenate(
        [
            np.zeros(n, bool) if piece is None else piece
            for piece, n in zip(pieces, sizes, strict=True)
        ]
    )
