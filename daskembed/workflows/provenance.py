"""What a store records of its input, so that a rerun can tell whether it is the same."""

import os
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def content_hashes(sequences: Iterable[str]) -> np.ndarray:
    digests = (blake2b(text.encode(), digest_size=8).digest() for text in sequences)
    return np.frombuffer(b"".join(digests), "<i8")


def fingerprint(what: str, contents: np.ndarray, table: pd.DataFrame | None) -> dict[str, str]:
    """A digest of each part of an input. `what` names the part that `contents` are hashes of."""
    parts = {what: blake2b(np.ascontiguousarray(contents).data, digest_size=16)}
    parts |= {name: blake2b(digest_size=16) for name in ("IDs", "labels", "columns")}
    for name, column in () if table is None else table.items():
        text = "\0".join(map(str, [name, *column.tolist()]))
        parts[{"id": "IDs", "label": "labels"}.get(str(name), "columns")].update(text.encode())
    return {name: digest.hexdigest() for name, digest in parts.items()}


def file_names(*sources: Any) -> list[str]:
    """The names of those sources that are paths. `export` will not write over such a file."""
    return [Path(each).name for each in sources if isinstance(each, str | os.PathLike)]


def has_ids(table: pd.DataFrame | None) -> bool:
    """Whether the IDs came with the input, and were not made from row numbers."""
    return table is not None and not table.attrs.get("made_ids", False)
