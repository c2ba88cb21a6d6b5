"""An open store's table, held in memory and kept in step with its label edits."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import daskembed as de
from daskembed.output import columns
from daskembed.output.coloring import Coloring, color_column
from daskembed.output.colors import label_colors
from daskembed.output.selection import cluster_column

from .search import TextSearch

SEPARATOR = " > "  # between the names of a lineage


class Records:
    """Shared by the layers of one store. `table` has a row for each record, mapped or not."""

    def __init__(self, store: de.Store) -> None:
        self.store, self.info = store, store.info()
        # For the thread that searches, as a Store caches its edits without a lock.
        self.background_store = de.open(store)
        self.ranks = list(store.ranks)
        self.table: pd.DataFrame = store.table()
        if "review" not in self.table:
            self.table["original_label"], self.table["review"] = self.table["label"].copy(), ""
        self.descriptive_columns = list(
            dict.fromkeys([*columns.descriptive_columns(store), "original_label", "review"])
        )
        self.description = columns.describing_column(
            store, self.table[:1][self.descriptive_columns]
        )
        self.search = TextSearch(self.table, self.descriptive_columns)
        editable = {"label", "lineage", *self.ranks, *columns.JUDGEMENTS} - {"status"}
        self.edited_columns = [name for name in self.table if name in editable]
        self._colorings: dict[str, Coloring] = {}

    def __len__(self) -> int:
        return len(self.table)

    def __deepcopy__(self, memo: Any) -> "Records":
        return self  # napari copies a layer's metadata when it duplicates or saves the layer

    @cached_property
    def findings(self) -> pd.DataFrame:
        return self.store.findings()

    @cached_property
    def label_colors(self) -> dict[str, str]:
        return label_colors(self.store)

    def default_column(self, map_name: str) -> str:
        return columns.default_column(self.table, self.ranks, cluster_column(self.store, map_name))

    def ranks_below(self, column: str) -> list[str]:
        return self.ranks[self.ranks.index(column) + 1 :] if column in self.ranks else []

    def doubted_rank(self, row: int) -> str:
        """The rank at which the audit doubts this record; "" if none, or if labels are flat."""
        return self.table.at[row, "suspect_rank"] if "suspect_rank" in self.table else ""

    def lineage(self, row: int) -> str:
        """For people to read. A flat label is a lineage of one name."""
        names = (self.table.at[row, rank] for rank in self.ranks or ["label"])
        return SEPARATOR.join(filter(None, names))

    def coloring(self, column: str) -> Coloring:
        if column not in self._colorings:
            self._colorings[column] = color_column(self.table[column], self.label_colors)
        return self._colorings[column]

    def reread_labels(self, rows: np.ndarray) -> None:
        """Catch up with an edit of these rows."""
        stored = self.store.columns  # which has no `review` once every edit is undone
        fresh = self.store.table([name for name in self.edited_columns if name in stored], rows)
        for name, values in ({"review": ""} | fresh.to_dict("list")).items():
            self.table.loc[rows, name] = values
        if not fresh["label"].isin(list(self.label_colors)).all():
            del self.label_colors
        for name in self.edited_columns:
            self._colorings.pop(name, None)
            self.search.forget(name)
