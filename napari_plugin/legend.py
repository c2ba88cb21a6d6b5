"""The legend: untick a class to hide it, click its name to select it, and unfold a taxon."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtGui import QColor, QIcon, QPainter, QPixmap
from qtpy.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from .session import Session

_SHOWN, _NAME, _SIZE = range(3)
_MAX_ENTRIES = 3000  # side by side; the search finds the others


class Entry(QTreeWidgetItem):
    """A class of some column, and its records."""

    def __init__(self, column: str, name: str, color: str, rows: np.ndarray) -> None:
        super().__init__(["", name, f"{len(rows):,}"])
        self.column, self.name, self.color, self.rows = column, name, color, rows
        self.setIcon(_NAME, _swatch(color))
        self.setTextAlignment(_SIZE, Qt.AlignmentFlag.AlignRight)


class Legend(QTreeWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._unfolded: set[tuple[str, str]] = set()
        self.setColumnCount(3)
        self.setTreePosition(_NAME)
        self.setIndentation(12)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setStyleSheet("QTreeWidget::item { padding: 0; margin: 0; border: none }")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(_SHOWN, 26)
        self.setColumnWidth(_SIZE, self.fontMetrics().horizontalAdvance("0,000,000") + 12)
        self.itemChanged.connect(self._on_ticked)
        self.itemClicked.connect(self._on_clicked)
        self.itemActivated.connect(self._on_clicked)
        self.itemExpanded.connect(self._unfold)
        self.itemCollapsed.connect(self._on_folded)
        session.recolored.connect(self.refresh)
        session.selected.connect(self._on_selected)

    def entries(self, parent: Any = None) -> Iterator[Entry]:
        """Those that have been listed so far, each before the ones below it."""
        parent = parent or self.invisibleRootItem()
        for child in map(parent.child, range(parent.childCount())):
            if isinstance(child, Entry):
                yield child
                yield from self.entries(child)

    def refresh(self) -> None:
        session, scrolled = self._session, self.verticalScrollBar().value()
        self.clear()
        self.setRootIsDecorated(bool(session.records.ranks_below(session.column)))
        everything = np.arange(len(session.records))
        self._add(self.invisibleRootItem(), self._classes(session.column, everything, None))
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def show_all(self) -> None:
        self._hide(np.zeros(len(self._session.records), bool))

    def show_only_chosen(self) -> None:
        """The selection, whether it was made here or anywhere else."""
        if len(self._session.selection):
            hidden = np.ones(len(self._session.records), bool)
            hidden[self._session.selection] = False
            self._hide(hidden)

    def _classes(self, column: str, rows: np.ndarray, parent: Entry | None) -> list[Entry]:
        """Taxa with no name at this rank are passed over, so that those below can be reached."""
        records, entries = self._session.records, []
        coloring, below = records.coloring(column), records.ranks_below(column)
        members = pd.Series(rows).groupby(coloring.codes[rows]).indices
        blank = members.pop(len(coloring.names) - 1, None)
        for number in sorted(members)[:_MAX_ENTRIES]:
            color = parent.color if parent else coloring.class_colors[number]
            entries.append(Entry(column, coloring.names[number], color, rows[members[number]]))
        if parent:
            entries.sort(key=lambda entry: -len(entry.rows))
        if blank is not None and not parent:
            entries.append(Entry(column, coloring.names[-1], coloring.palette[-1], rows[blank]))
        elif blank is not None and below:
            entries += self._classes(below[0], rows[blank], parent)
        return entries

    def _add(self, parent: Any, entries: list[Entry]) -> None:
        for entry in entries:
            self._tick(entry)
            if self._session.records.ranks_below(entry.column):
                entry.setToolTip(_NAME, entry.column)
                entry.setChildIndicatorPolicy(Entry.ChildIndicatorPolicy.ShowIndicator)
        parent.addChildren(entries)
        for entry in entries:
            if (entry.column, entry.name) in self._unfolded:
                entry.setExpanded(True)

    def _unfold(self, entry: Entry) -> None:
        self._unfolded.add((entry.column, entry.name))
        if not entry.childCount():
            below = self._session.records.ranks_below(entry.column)[0]
            self._add(entry, self._classes(below, entry.rows, entry))

    def _on_folded(self, entry: Entry) -> None:
        self._unfolded.discard((entry.column, entry.name))

    def _tick(self, entry: Entry) -> None:
        hidden, state = self._session.hidden[entry.rows], Qt.CheckState.Checked
        if hidden.any():
            state = Qt.CheckState.Unchecked if hidden.all() else Qt.CheckState.PartiallyChecked
        entry.setCheckState(_SHOWN, state)

    def _hide(self, hidden: np.ndarray) -> None:
        self._session.hide(hidden)
        with QSignalBlocker(self):
            for entry in self.entries():
                self._tick(entry)

    def _on_ticked(self, entry: Entry) -> None:
        hidden = self._session.hidden.copy()
        hidden[entry.rows] = entry.checkState(_SHOWN) == Qt.CheckState.Unchecked
        self._hide(hidden)

    def _on_clicked(self, entry: Entry, column: int) -> None:
        if column == _SHOWN:
            self.clearSelection()
        elif chosen := [item.rows for item in self.selectedItems()]:
            self._session.select(np.unique(np.concatenate(chosen)), source=self)

    def _on_selected(self, source: Any) -> None:
        if source is not self:
            self.clearSelection()


@lru_cache(4096)
def _swatch(color: str) -> QIcon:
    picture = QPixmap(28, 28)
    picture.fill(QColor("white"))  # a rim, as dark colours would vanish in napari's dark theme
    painter = QPainter(picture)
    painter.fillRect(2, 2, 24, 24, QColor(color))
    painter.end()
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon
