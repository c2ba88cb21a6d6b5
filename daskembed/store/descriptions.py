"""The column that says best in words what a record is."""

import re

import numpy as np
import pandas as pd

from daskembed.store.snapshot import Snapshot

_DESCRIBING = re.compile(r"(?i)desc|product(?!iv)|title|definition|annotation|name")


def description_column(table: pd.DataFrame) -> str | None:
    texts = [name for name in table if table[name].dtype.kind == "O"]
    named = [name for name in texts if _DESCRIBING.search(name)]
    return min(named, key=lambda name: "desc" not in name.lower(), default=None)


def descriptions(store: Snapshot, rows: np.ndarray) -> np.ndarray:
    """Of these records; all "" if the inputs have no such column."""
    table = store.records(list(filter(_DESCRIBING.search, store.record_columns)), rows)
    column = description_column(table)
    return np.full(len(rows), "", object) if column is None else table[column].to_numpy()
