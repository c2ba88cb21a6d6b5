"""Typing a label, or a name at any rank of a lineage, with completion from the known ones."""

from qtpy.QtCore import QStringListModel, Qt, Signal
from qtpy.QtWidgets import QCompleter, QHBoxLayout, QLineEdit, QWidget

from .session import Session
from .widgets import button, choice, fill, refill
from .window import bind


class Editor(QWidget):
    entered = Signal(str, object)  # the name, and its rank or None

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.ranks, self.name = choice(), QLineEdit()
        self.set = button("Set", self._enter, "Give the selection this name")
        self.ranks.setMaximumWidth(110)
        self.ranks.setToolTip("The rank to edit (Page Up, Page Down). Those above it follow.")
        # Known names are only offered: a new one must not turn into an old one that it begins.
        self._known = QStringListModel(self)
        completer = QCompleter(self._known, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.name.setCompleter(completer)
        fill(self, QHBoxLayout(), [self.ranks, self.name, self.set], 0)
        bind(self, "E", self._start_typing)
        bind(self.ranks, "PgUp", lambda: self._shift_rank(-1))
        bind(self.ranks, "PgDown", lambda: self._shift_rank(1))
        bind(self, "Escape", self._stop_typing)
        self.name.returnPressed.connect(self.set.click)
        self.name.textEdited.connect(self._offer_names)
        self.ranks.currentTextChanged.connect(self._on_rank)
        session.opened.connect(self._on_opened)
        session.selected.connect(self._on_selected)
        session.edited.connect(self._on_rank)
        self._on_opened()

    def _enter(self) -> None:
        if name := self.name.text().strip():
            self._stop_typing()
            self.entered.emit(name, self.ranks.currentText() or None)
        else:
            self._session.said.emit("Type a name first.")

    def _start_typing(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def _stop_typing(self) -> None:
        """So that keys curate again, and do not type."""
        self.name.clear()
        self.name.completer().popup().hide()
        self._session.pointer.parentWidget().setFocus()

    def _shift_rank(self, by: int) -> None:
        self.ranks.setCurrentIndex(min(max(self.ranks.currentIndex() + by, 0), len(self.ranks) - 1))

    def _offer_names(self) -> None:
        if not self._known.rowCount():
            column = self._session.records.table[self.ranks.currentText() or "label"]
            self._known.setStringList(sorted(filter(None, column.unique()), key=str.casefold))

    def _on_rank(self) -> None:
        """The field shows in grey what the selected record has there now."""
        self._known.setStringList([])
        column, rows = self.ranks.currentText() or "label", self._session.selection
        now = self._session.records.table.at[rows[0], column] if len(rows) == 1 else ""
        self.name.setPlaceholderText(f"{now or 'A name'} (E to edit)")

    def _on_opened(self) -> None:
        if self._session.layer is not None:
            ranks = self._session.records.ranks
            refill(self.ranks, ranks, "")
            self.ranks.setVisible(bool(ranks))
            self._on_selected()

    def _on_selected(self) -> None:
        records, rows = self._session.records, self._session.selection
        self.name.clear()
        if records.ranks:
            doubted = records.doubted_rank(rows[0]) if len(rows) else ""
            self.ranks.setCurrentText(doubted or records.store.label_rank)
        self.set.setText(f"Set {len(rows):,}" if len(rows) > 1 else "Set")
        self.setEnabled(records.store.edits.writable and len(rows) > 0)
        self._on_rank()
