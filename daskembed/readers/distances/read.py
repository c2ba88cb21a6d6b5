"""Read the user's distances from a file or an array, and match them to records."""

import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from scipy.spatial.distance import squareform

from daskembed.distances.collection import lengths_of
from daskembed.distances.given import GivenDistance, given_item
from daskembed.errors import InputError
from daskembed.readers import files
from daskembed.readers.distances import matrix, pairs
from daskembed.readers.distances.values import GivenValues
from daskembed.readers.joins import join
from daskembed.readers.labelling import Labelling
from daskembed.readers.records import OK, filled_ids, lacks_ids, record_table
from daskembed.readers.sequences.letters import PROTEIN
from daskembed.readers.sequences.read import SequenceRecords
from daskembed.readers.tables.table import (
    TEXT,
    Table,
    TableSource,
    from_frame,
    parse_table,
    per_record,
)
from daskembed.wording import counted, shown

_ARRAY = "the distances"
# BLAST's and Clustal's comments, and the numbers that Clustal puts before its rows.
_COMMENT, _ROW_NUMBER = re.compile(r"(?m)^#( .*|#.*)?(\n|$)"), re.compile(r"(?m)^ +\d+: ")


def read_distances(source: Any) -> GivenValues:
    """From a path, a DataFrame, a square or condensed array, or a sparse matrix."""
    if isinstance(source, str | os.PathLike):
        return _from_file(source)
    if sparse.issparse(source):
        return pairs.from_sparse(_ARRAY, source)
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    return _from_array(_ARRAY, source)


def _from_file(path: files.PathLike) -> GivenValues:
    name = str(path)
    if name.endswith(".npy"):
        with files.reading(name, "array"):
            return _from_array(name, np.load(io.BytesIO(files.read_bytes(path))))
    content = files.read_content(path)
    if isinstance(content, str):
        if matrix.is_phylip(content):
            return matrix.from_phylip(name, content)
        if content.lstrip().startswith("#"):
            content = _ROW_NUMBER.sub("", _COMMENT.sub("", content))
    return _from_table(parse_table(name, content, is_header=lambda row: True))


def _from_table(table: Table) -> GivenValues:
    return matrix.from_table(table) or pairs.from_pairs(table)


def _from_frame(frame: pd.DataFrame) -> GivenValues:
    if frame.shape[0] != frame.shape[1] or not all(
        map(pd.api.types.is_numeric_dtype, frame.dtypes)
    ):
        return _from_table(from_frame(frame, _ARRAY))
    rows, columns = frame.index.astype(str).tolist(), frame.columns.astype(str).tolist()
    return matrix.from_named(_ARRAY, rows, columns, frame.to_numpy(np.float32, na_value=np.nan))


def _from_array(name: str, source: Any) -> GivenValues:
    try:
        values = np.asarray(source, np.float32)
        values = squareform(values) if values.ndim == 1 else values
    except (TypeError, ValueError):
        raise InputError(f"{name}: expected a path, or a square matrix of numbers") from None
    return matrix.from_square(name, None, values)


def records_of(
    given: GivenValues,
    *,
    ids: Iterable[object] | None = None,
    labels: Iterable[object] | None = None,
    metadata: TableSource | None = None,
    label_column: str | None = None,
    label_regex: str | None = None,
    label_rank: str | int | None = None,
    keep_na: bool = False,
    **others: object,
) -> SequenceRecords:
    """A record for each row, where there are no sequences. Options are `read_sequences`' own."""
    for name in others:
        raise InputError(f"--{name.replace('_', '-')} applies to sequences, and none are given")
    count = given.matrix.shape[0]
    if ids is not None:
        names, given.ids = per_record(ids, count, "ids"), None
    else:
        names = None if given.ids is None else pa.array(given.ids, TEXT)
    labelling = Labelling(label_column, label_regex, label_rank, metadata, labels, keep_na, True)
    notes: list[str] = []
    table = record_table(
        filled_ids(names, count, "row"),
        np.full(count, OK, object),
        Table(given.name, [], []),
        labelling,
        notes,
        made_ids=lacks_ids(names),
        reserved=["length"],
    )
    return SequenceRecords(table, [""] * count, notes, PROTEIN, [])


@dataclass
class MatchedDistances:
    distance: GivenDistance
    items: list[str]  # for each record; "" where it is left out
    digest: str


def matched(given: GivenValues, table: pd.DataFrame, sequences: list[str]) -> MatchedDistances:
    """Give each record its row. Notes go to `given`, and statuses to the table.

    Rows are put in the order of the items, so that a tile reads rows that lie together.
    """
    rows = _rows_of_records(given, table)
    present = np.flatnonzero(rows >= 0)
    ids = table["id"].to_numpy()
    _refuse_shared_rows(
        given.name, rows[present], ids[present], np.array(sequences, object)[present]
    )
    used, first = np.unique(rows[present], return_index=True)
    records = present[first]
    used = used[np.lexsort((ids[records].astype(str), lengths_of(sequences)[records]))]
    place = dict(zip(used.tolist(), range(len(used)), strict=True))
    items = [
        given_item(place[row], sequence) if row >= 0 else ""
        for row, sequence in zip(rows.tolist(), sequences, strict=True)
    ]
    table["status"] = np.where(rows >= 0, OK, "not in the distances")
    if isinstance(given.matrix, np.ndarray):
        distance = GivenDistance.of(given.matrix[np.ix_(used, used)], given.far)
    else:
        distance = GivenDistance.of(given.matrix[used][:, used].sorted_indices(), given.far)
    digest = blake2b(digest_size=16)
    for values in distance.arrays().values():
        digest.update(np.ascontiguousarray(values).data)
    return MatchedDistances(distance, items, digest.hexdigest())


def _rows_of_records(given: GivenValues, table: pd.DataFrame) -> np.ndarray:
    """By ID, or by position if the rows have no names. -1 for a record that has no row."""
    n, ids = given.matrix.shape[0], table["id"].tolist()
    names = given.ids
    if names is not None and _only_count(names) and set(names) != set(ids) and n == len(ids):
        names = None
    if names is None:
        if n != len(ids):
            raise InputError(
                f"{given.name}: the matrix has {n:,} rows and no IDs, "
                f"but there are {counted(len(ids), 'record')}"
            )
        return np.arange(n)
    if max(map(len, names)) == matrix.PHYLIP_NAME and not set(ids) >= set(names):
        cut = [text[: matrix.PHYLIP_NAME] for text in ids]
        ids = cut if set(cut) >= set(names) else ids
    keys = Table(given.name, ["id"], [pa.array(names, TEXT)], typed=True)
    rows = join(keys, ids, "records' IDs").rows.fill_null(-1).to_numpy()
    if absent := int((rows < 0).sum()):
        example = shown(ids[int(rows.argmin())])
        given.notes.append(f"Left out {counted(absent, 'record')} with no distances, as {example}.")
    if unused := n - len(np.unique(rows[rows >= 0])):
        given.notes.append(f"Skipped {counted(unused, 'ID')} of the distances that no record has.")
    return rows


def _only_count(names: list[str]) -> bool:
    """Whether they are the numbers that pandas and R give to rows without names."""
    forms = [("", 0), ("", 1), ("V", 1), ("X", 1)]
    return any(
        names == [f"{prefix}{first + row}" for row in range(len(names))] for prefix, first in forms
    )


def _refuse_shared_rows(
    name: str, rows: np.ndarray, ids: np.ndarray, sequences: np.ndarray
) -> None:
    records = pd.DataFrame({"row": rows, "sequence": sequences}).drop_duplicates()
    if (repeated := records["row"].duplicated()).any():
        example = shown(ids[repeated.idxmax()])
        raise InputError(f"{name}: different sequences share the ID {example}; make IDs distinct")
