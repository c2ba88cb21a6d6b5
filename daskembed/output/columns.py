"""Which of a store's columns the report and the viewer show, and what daskembed's own ones mean."""

import numpy as np
import pandas as pd

from daskembed.output.colors import PALETTE
from daskembed.output.selection import sample
from daskembed.readers.layout import BOOKKEEPING
from daskembed.store import Store
from daskembed.store.descriptions import description_column

# What daskembed says of a record, and not what the record is. A search for text passes these by.
JUDGEMENTS = (
    "status", "review", "original_label", "original_lineage", "audit_score", "verdict",
    "suspect_rank", "suggested_label", "suggested_lineage",
)  # fmt: skip
MEANINGS = {
    "audit_score": "How poorly the label fits, from 0 to 1. A ranking, not a probability",
    "confidence": "How often a suggestion on evidence this strong is right",
    "suspect_rank": "The highest rank of the lineage that looks wrong",
    "fit": "How closely a gene follows the mean of its cluster; 1 is exactly",
    "changes": "Whether a gene changes by more than noise. One that does not is in no cluster",
    "p": "The chance of so large a change in a gene that does not change",
    "q": "That chance, corrected for the number of genes (a false discovery rate)",
    "group": "The OTU, clone or set of copies that `daskembed group` put a record in",
    "group_size": "The records in its group, counted by their abundance if the input gave one",
    "representative": "Whether a record stands for its group",
}


def descriptive_columns(store: Store) -> list[str]:
    """All but the maps' coordinates, and what is kept only to be written back."""
    hidden = {f"{name}_{axis}" for name in store.maps for axis in (1, 2, 3)} | set(BOOKKEEPING)
    names = store.columns
    if store.ranks and "description" in names:
        as_read = "original_lineage" if "original_lineage" in names else "lineage"
        some = store.table(["description", as_read], sample(range(store.n_records), 200))
        if some["description"].equals(some[as_read]):  # and would be stale after an edit
            hidden.add("description")
    return [name for name in names if name not in hidden]


def describing_column(store: Store, table: pd.DataFrame) -> str | None:
    """The column that says in words what a record is; failing one, a rank below its label's."""
    lowest = store.ranks[-1] if store.ranks and store.ranks[-1] != store.label_rank else None
    return description_column(table) or lowest


def default_column(table: pd.DataFrame, ranks: list[str], clusters: str | None) -> str:
    """What a map is coloured by at first.

    `clusters` names the map's own, which serve where a store has neither labels nor `cluster`.
    Of a lineage, it is the lowest rank at which the palette's colours cover nine records in ten.
    """
    if not ranks:
        clusters = "cluster" if "cluster" in table else clusters
        return clusters if clusters and (table["label"] == "").all() else "label"
    for rank in reversed(ranks):
        sizes = table[rank].value_counts().drop("", errors="ignore").to_numpy()
        if len(sizes) > 1 and np.sum(sizes[: len(PALETTE)]) >= 0.9 * len(table):
            return rank
    return next((rank for rank in ranks if table[rank].nunique() > len(PALETTE)), "label")
