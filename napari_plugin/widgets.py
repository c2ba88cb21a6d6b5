"""Small parts that the docks share. All of them show text as it is, never as markup."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import QAbstractTableModel, Qt
from qtpy.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QTableView,
    QVBoxLayout,
    QWidget,
)


def note(text: str = "") -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setMinimumWidth(50)  # a long word must not widen the dock
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def button(text: str, action: Callable[[], Any], tip: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip)
    made.clicked.connect(lambda: action())
    return made


def choice(items: Iterable[str] = ()) -> QComboBox:
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    box.setMaxVisibleItems(25)
    box.addItems(list(items))
    return box


def refill(box: QComboBox, items: Iterable[str], current: str) -> None:
    box.clear()
    box.addItems(list(items))
    box.setCurrentText(current)


def row(*parts: QWidget) -> QWidget:
    return fill(QWidget(), QHBoxLayout(), parts, 0)


def stack(widget: QWidget, *parts: QWidget, margin: int = 6) -> QWidget:
    return fill(widget, QVBoxLayout(), parts, margin)


def fill(widget: QWidget, layout: Any, parts: Iterable[QWidget], margin: int) -> QWidget:
    layout.setContentsMargins(*[margin] * 4)
    layout.setSpacing(4)
    for part in parts:
        layout.addWidget(part)
    widget.setLayout(layout)
    return widget


def as_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)


class Rows(QAbstractTableModel):
    """Some rows of a DataFrame. Only the cells in sight are ever looked at."""

    def __init__(self) -> None:
        super().__init__()
        self.table, self.names, self.rows = pd.DataFrame(), list[str](), np.empty(0, np.int64)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.names)

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return as_text(self.table.at[self.rows[index.row()], self.names[index.column()]])

    def headerData(self, section: int, side: Any, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        named = role == Qt.ItemDataRole.DisplayRole and side == Qt.Orientation.Horizontal
        return self.names[section] if named else None

    def put(self, table: pd.DataFrame, names: list[str], rows: np.ndarray) -> None:
        self.beginResetModel()
        self.table, self.names, self.rows = table, names, rows
        self.endResetModel()


class RowsView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.listed = Rows()
        self.setModel(self.listed)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setStretchLastSection(True)
        # Else the header asks of every selected row whether its whole column is selected.
        self.horizontalHeader().setHighlightSections(False)

    def fit_columns(self) -> None:
        """By the first rows. Qt's own way would ask for thousands of cells."""
        width = self.fontMetrics().horizontalAdvance
        first = self.listed.table.iloc[self.listed.rows[:30]]
        for place, name in enumerate(self.listed.names):
            widest = max(width(text) for text in [f"{name}  ", *map(as_text, first[name])])
            self.setColumnWidth(place, min(widest + 20, 260))

    def chosen(self) -> np.ndarray:
        """The highlighted rows of the DataFrame."""
        marked = np.zeros(len(self.listed.rows), bool)
        for part in self.selectionModel().selection():
            marked[part.top() : part.bottom() + 1] = True
        return self.listed.rows[marked]
