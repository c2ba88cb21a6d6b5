"""Stepping through the audit's suspects, and accepting, rejecting or setting labels."""

from typing import Any

import numpy as np
from qtpy.QtWidgets import QComboBox, QWidget

from daskembed.wording import counted

from .records import Records
from .session import Session
from .state import NO_ROWS
from .widgets import button, choice, note, refill, row, stack
from .window import bind

_QUEUES = {
    "Suspects": ("suspect", "conflict"),
    "Unclear": ("unclear",),
    "Unlabelled": ("unlabelled",),
}
_GROUPS, _GROUP_KINDS = "Suspect groups", ("family", "conflict")


class Queue:
    """What to review, most suspect first. A step is one record, or the group of a finding."""

    def __init__(self, records: Records, name: str) -> None:
        self.steps: Any
        if name == _GROUPS:
            findings = records.store.findings()
            findings = findings[findings["kind"].isin(_GROUP_KINDS)]
            self.steps, self.texts = findings["records"].tolist(), findings["text"].tolist()
        else:
            scores = records.evidence["score"][records.evidence["verdict"].isin(_QUEUES[name])]
            rows = scores.sort_values(ascending=False, kind="stable").index.to_numpy()
            self.steps, self.texts = rows[:, None], []
        self.records, self.place = records, -1

    def waiting(self) -> np.ndarray:
        """The places of the steps that have a record which nobody has reviewed."""
        reviews = self.records.table["review"]
        if isinstance(self.steps, list):
            return np.flatnonzero([(reviews.iloc[rows] == "").any() for rows in self.steps])
        return np.flatnonzero(reviews.iloc[self.steps[:, 0]] == "")

    def forward(self) -> bool:
        """To the next step that waits, and round again to those that were skipped."""
        if len(waiting := self.waiting()):
            self.place = waiting[waiting.searchsorted(self.place, "right") % len(waiting)]
        return len(waiting) > 0

    def back(self) -> bool:
        """To the step before, reviewed or not."""
        self.place = max(self.place - 1, min(self.place, 0))
        return self.place >= 0

    def is_at(self, rows: np.ndarray) -> bool:
        return self.place >= 0 and np.array_equal(self.steps[self.place], rows)


class Curation(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._queue: Queue | None = None
        self.queues, self.labels = choice(), choice()
        self.progress, self.message = note(), note()
        self.labels.setEditable(True)
        self.labels.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.labels.setCompleter(None)  # it would turn a new label into an old one that it begins
        self.labels.lineEdit().setPlaceholderText("A label (E)")
        self.back = button("Back (B)", lambda: self.step(forward=False))
        self.next = button("Next (N)", self.step)
        self.accept = button("Accept (A)", self._accept, "Take the audit's suggested label")
        self.reject = button("Reject (R)", self._reject, "Keep the label, and mark it as reviewed")
        self.set = button("Set label", self._set, "Give the selection this label")
        self.undo = button("Undo", session.undo, "Take back the last edit (Ctrl+Z)")
        self._steps = row(self.queues, self.back, self.next)
        edits = row(self.accept, self.reject, self.undo), row(self.labels, self.set)
        stack(self, self._steps, self.progress, *edits, self.message, margin=0)
        keys = {"N": self.next, "B": self.back, "A": self.accept, "R": self.reject}
        for key, pressed in (keys | {"Ctrl+Z": self.undo}).items():
            bind(self, key, pressed.click)
        bind(self, "E", self._start_typing)
        self.labels.lineEdit().returnPressed.connect(self.set.click)
        self.queues.activated.connect(self._restart)
        session.opened.connect(self._on_opened)
        session.selected.connect(self._refresh)
        session.edited.connect(self._on_edited)
        session.said.connect(self.message.setText)
        self._on_opened()

    def step(self, forward: bool = True) -> None:
        with self.session.reporting():
            self._queue = self._queue or Queue(self.session.records, self.queues.currentText())
            if self._queue.forward() if forward else self._queue.back():
                self.session.select(self._queue.steps[self._queue.place])
                self.session.pointer.bring_into_view()
            self._refresh()

    def _suggested(self) -> np.ndarray:
        """The selected records for which the audit suggests another label."""
        table, rows = self.session.records.table, self.session.selection
        if "suggested_label" not in table:
            return NO_ROWS
        if len(rows) > 1:  # a sweep must not overturn what was decided one by one
            rows = rows[table["review"].iloc[rows] == ""]
        suggested = table["suggested_label"].iloc[rows]
        return rows[(suggested != "") & (suggested != table["label"].iloc[rows])]

    def _accept(self) -> None:
        rows = self._suggested()
        self._save(rows, self.session.records.table["suggested_label"].iloc[rows], "accepted")

    def _reject(self) -> None:
        rows = self.session.selection
        self._save(rows, self.session.records.table["label"].iloc[rows], "rejected")

    def _set(self) -> None:
        if label := self.labels.currentText().strip():
            self._save(self.session.selection, label, "set")
            self.session.pointer.parentWidget().setFocus()  # keys curate again, and do not type
        else:
            self.message.setText("Type a label, or choose one.")

    def _save(self, rows: np.ndarray, labels: Any, review: str) -> None:
        stepping = self._queue is not None and self._queue.is_at(self.session.selection)
        if self.session.set_label(rows, labels, review) and stepping:
            self.step()

    def _start_typing(self) -> None:
        self.labels.setFocus()
        self.labels.lineEdit().selectAll()

    def _restart(self) -> None:
        self._queue = None
        self.step()

    def _on_opened(self) -> None:
        self._queue = None
        self.setEnabled(self.session.layer is not None)
        if self.session.layer is None:
            return
        store = self.session.records.store
        refill(self.queues, ["Suspects", _GROUPS, "Unclear", "Unlabelled"], "Suspects")
        self._steps.setEnabled("audit" in store.results)
        self._on_edited()
        self.message.clear()
        if not store.edits.writable:
            self.message.setText("This store is read-only, so edits cannot be saved.")
        elif unmatched := len(store.edits.unmatched()):
            self.message.setText(f"Kept {counted(unmatched, 'edit')} of records no longer here.")

    def _on_edited(self) -> None:
        known = sorted(filter(None, self.session.records.label_colors), key=str.casefold)
        refill(self.labels, known, self.labels.currentText())
        self._refresh()

    def _refresh(self) -> None:
        store, n = self.session.records.store, len(self.session.selection)
        writable, suggested = store.edits.writable, self._suggested()
        self.accept.setEnabled(writable and len(suggested) > 0)
        self.accept.setText(
            f"Accept {len(suggested):,} (A)" if n > 1 and len(suggested) else "Accept (A)"
        )
        self.reject.setEnabled(writable and n > 0 and "audit" in store.results)
        self.set.setEnabled(writable and n > 0)
        self.set.setText(f"Set {n:,} labels" if n > 1 else "Set label")
        self.undo.setEnabled(writable and not store.edits.history()["undone"].all())
        self.progress.setText(self._progress(store))

    def _progress(self, store: Any) -> str:
        if "audit" not in store.results:
            return "No audit yet. Given labels, the Run dock makes one."
        if (queue := self._queue) is None:
            verdicts = store.summary("audit")["verdicts"]
            suspects = sum(verdicts.get(name, 0) for name in _QUEUES["Suspects"])
            return f"The audit found {counted(suspects, 'suspect')}."
        text = f"{len(queue.waiting()):,} of {len(queue.steps):,} left to review."
        if not queue.is_at(self.session.selection):
            return text
        finding = queue.texts[queue.place] if queue.texts else ""
        return f"Number {queue.place + 1:,}; {text} {finding}"
