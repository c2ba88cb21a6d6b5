"""Writing a table that arrives in batches, and may not fit in memory."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from daskembed.errors import InputError
from daskembed.output.export.contents import Contents
from daskembed.output.export.tables import suffix_of, write_table
from daskembed.output.files import destination, replacing
from daskembed.store import Store


def write_batches(
    store: Store,
    batches: Iterable[pd.DataFrame],
    path: str | os.PathLike,
    title: str,
    sources: Iterable[str | os.PathLike],
) -> Path:
    """As the path's suffix says, whole or not at all, and never over one of the `sources`."""
    target = destination(store, path)
    if any(Path(source).expanduser().resolve() == target.resolve() for source in sources):
        raise InputError(f"{target} is being read; choose another name")
    n_rows = 0  # only a worksheet must know it beforehand
    if suffix_of(target) == ".xlsx":
        batches = list(batches)
        n_rows = sum(map(len, batches))
    with replacing(target) as draft:
        write_table(Contents(title, n_rows, batches), draft, escape=True)
    return target
