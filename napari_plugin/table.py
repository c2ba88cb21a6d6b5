"""The Table dock."""

from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QWidget

from .session import Session
from .state import NO_ROWS
from .widgets import RowsView, stack


class RecordTable(QWidget):
    """Lists the selection, or every record. Choosing rows here selects them, and keeps the list."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__()
        self.session, self.view = Session.of(napari_viewer), RowsView()
        stack(self, self.view, margin=0)
        self._sorted_by = -1, False
        self.view.horizontalHeader().sectionClicked.connect(self.sort)
        self.view.selectionModel().selectionChanged.connect(self._on_chosen)
        self.session.opened.connect(self._on_opened)
        self.session.selected.connect(self._on_selected)
        self.session.edited.connect(self.view.viewport().update)
        self._on_opened()

    def sort(self, column: int) -> None:
        """By this column; the other way round if it is clicked again."""
        descending, listed = self._sorted_by == (column, False), self.view.listed
        self._sorted_by = column, descending
        values = listed.table[listed.names[column]].iloc[listed.rows]
        order = values.sort_values(ascending=not descending, kind="stable").index.to_numpy()
        listed.put(listed.table, listed.names, order)
        header = self.view.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(column, Qt.SortOrder(int(descending)))

    def _on_opened(self) -> None:
        if self.session.layer is None:
            self.view.listed.put(pd.DataFrame(), [], NO_ROWS)
        else:
            self._on_selected(None)

    def _on_selected(self, source: Any) -> None:
        if source is self:
            return
        records, rows = self.session.records, self.session.selection
        first = ["id", "symbol", "label", "verdict", "suspect_rank", "suggested_label"]
        first += ["audit_score", "review", "group", "cluster", "fit"]
        names = [name for name in first if name in records.table]
        names = list(dict.fromkeys([*names, *records.descriptive_columns, *records.table]))
        self.view.listed.put(records.table, names, rows if len(rows) else np.arange(len(records)))
        self.view.fit_columns()
        self.view.horizontalHeader().setSortIndicatorShown(False)

    def _on_chosen(self) -> None:
        if len(rows := self.view.chosen()):
            self.session.select(rows, source=self)
