"""The ranks of a store whose labels are lineages, and its records' names as they were read."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from daskembed.labels.lineages import RANKS
from daskembed.labels.mending import KnownTaxa
from daskembed.labels.terms import FLAT
from daskembed.store.snapshot import Snapshot


def ranks_of(store: Snapshot) -> tuple[str, ...]:
    """Highest first. There are none if the first input's labels are flat."""
    if first_rank(store) == FLAT:
        return ()
    present = {rank for entry in store.inputs for rank in entry.attrs.get("ranks", ())}
    return tuple(rank for rank in RANKS if rank in present)


def first_rank(store: Snapshot) -> str:
    """The rank that the labels showed when the store was made, or FLAT."""
    attrs = store.inputs[0].attrs if store.inputs else {}
    return attrs["label_rank"] if attrs.get("ranks") else FLAT


def shown_rank(store: Snapshot) -> str:
    """The rank that the labels show now, or FLAT."""
    return store.manifest.label_rank or first_rank(store)


def source_names(store: Snapshot, ranks: Sequence[str], rows: np.ndarray | None) -> pd.DataFrame:
    """A column for each of these ranks, or the column FLAT, before any edit."""
    if list(ranks) == [FLAT]:
        return store.records([FLAT], rows)
    names = store.records(ranks, rows).reindex(columns=ranks, fill_value="")
    has_lineages = np.array([bool(entry.attrs.get("ranks")) for entry in store.inputs])
    flat = names.index[~has_lineages[store.input_of(names.index.to_numpy())]].unique()
    if len(flat) and ranks_of(store):
        names.loc[flat] = _completed(store, flat.to_numpy()).reindex(columns=ranks, fill_value="")
    return names


def _completed(store: Snapshot, rows: np.ndarray) -> pd.DataFrame:
    """Records that were added with one name each take the lineage that the first input gives it."""
    ranks, labels = ranks_of(store), store.records([FLAT], rows)[FLAT]
    blank = [""] * len(ranks)
    lineages = {"": blank}
    if names := set(labels) - {""}:
        known = KnownTaxa(source_names(store, ranks, np.arange(store.records_before(1))))
        lineages |= {name: known.lineage_of(name, first_rank(store)) for name in names}
    return pd.DataFrame([lineages[name] for name in labels], rows, ranks)
