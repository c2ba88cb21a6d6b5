"""The legend: untick a class to hide it, and click its name to select it."""

from typing import Any

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QIcon, QPainter, QPixmap
from qtpy.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from .session import Session

_SHOWN, _NAME, _SIZE = range(3)
_CLASS = Qt.ItemDataRole.UserRole


class Legend(QTreeWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setStyleSheet("QTreeWidget::item { padding: 0; margin: 0; border: none }")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(_SHOWN, 26)
        self.setColumnWidth(_SIZE, self.fontMetrics().horizontalAdvance("0,000,000") + 12)
        self.itemChanged.connect(self._on_ticked)
        self.itemClicked.connect(self._on_clicked)
        session.recolored.connect(self.refresh)
        session.selected.connect(self._on_selected)

    def items_listed(self) -> list[Any]:
        return [self.topLevelItem(place) for place in range(self.topLevelItemCount())]

    def refresh(self) -> None:
        coloring, items = self._session.coloring, []
        for number, (name, color, size) in enumerate(
            zip(coloring.names, coloring.class_colors, coloring.sizes, strict=True)
        ):
            if size:
                item = QTreeWidgetItem(["", name, f"{size:,}"])
                item.setData(_SHOWN, _CLASS, number)
                item.setCheckState(_SHOWN, Qt.CheckState(2 * (name not in self._session.hidden)))
                item.setIcon(_NAME, _swatch(QColor(color)))
                item.setTextAlignment(_SIZE, Qt.AlignmentFlag.AlignRight)
                items.append(item)
        self.clear()
        self.addTopLevelItems(items)

    def show_all(self) -> None:
        self._session.hide(set())
        self.refresh()

    def show_only_chosen(self) -> None:
        if self.selectedItems():
            others = (item for item in self.items_listed() if not item.isSelected())
            self._session.hide({item.text(_NAME) for item in others})
            self.refresh()

    def _on_ticked(self) -> None:
        off = Qt.CheckState.Unchecked
        unticked = (item for item in self.items_listed() if item.checkState(_SHOWN) == off)
        self._session.hide({item.text(_NAME) for item in unticked})

    def _on_clicked(self, item: Any, column: int) -> None:
        if column == _SHOWN:
            self.clearSelection()
        else:
            classes = [item.data(_SHOWN, _CLASS) for item in self.selectedItems()]
            members = np.isin(self._session.coloring.codes, classes)
            self._session.select(np.flatnonzero(members), source=self)

    def _on_selected(self, source: Any) -> None:
        if source is not self:
            self.clearSelection()


def _swatch(color: QColor) -> QIcon:
    picture = QPixmap(28, 28)
    picture.fill(QColor("white"))  # a rim, as dark colours would vanish in napari's dark theme
    painter = QPainter(picture)
    painter.fillRect(2, 2, 24, 24, color)
    painter.end()
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon
