"""Sequences that are given as Python objects, and how they are told from paths."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from daskembed.errors import InputError
from daskembed.readers.sequences import letters
from daskembed.readers.sequences.columns import ColumnOptions, from_table
from daskembed.readers.sequences.formats import from_biopython
from daskembed.readers.sequences.raw import RawSequences
from daskembed.readers.tables.table import Table, per_record, read_table
from daskembed.wording import shown

_OBJECTS = "the sequences"


def as_collection(source: Any) -> Any:
    """A list, unless the source has names of its own for its items."""
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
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


def are_paths(source: Any) -> bool:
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


def from_objects(source: Any, options: ColumnOptions) -> RawSequences:
    if isinstance(source, pd.DataFrame):
        return from_table(read_table(source, mark_quoted=True), options)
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
