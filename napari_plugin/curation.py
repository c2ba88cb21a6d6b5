"""Stepping through the audit's suspects and findings, and accepting, rejecting or editing."""

from collections.abc import Callable
from functools import partial

import numpy as np
from qtpy.QtWidgets import QWidget

from daskembed.wording import counted

from .editor import Editor
from .queues import Queue, findings_by_record, queue_names
from .session import Session
from .state import NO_ROWS
from .widgets import button, choice, note, refill, row, stack
from .window import bind

_SUGGESTING = "suspect", "conflict", "unclear", "unlabelled"


class Curation(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._queue: Queue | None = None
        self._finding_of: dict[int, int] | None = None
        self.queues, self.editor = choice(), Editor(session)
        self.progress, self.message, self.finding = note(), note(), note()
        self.back = button("Back (B)", lambda: self.step(forward=False))
        self.next = button("Next (N)", self.step)
        self.accept = button(
            "Accept (A)", lambda: self._accept(session.selection), "Take the audit's suggestion"
        )
        self.reject = button(
            "Reject (R)",
            lambda: self._reject(session.selection),
            "Keep the label, and mark it as reviewed",
        )
        self.undo = button("Undo", self._undo, "Take back the last edit (Ctrl+Z)")
        self._steps = row(self.queues, self.back, self.next)
        decisions = row(self.accept, self.reject, self.undo)
        stack(
            self,
            self._steps,
            self.progress,
            decisions,
            self.editor,
            self.finding,
            self.message,
            margin=0,
        )
        keys = {"N": self.next, "B": self.back, "A": self.accept, "R": self.reject}
        for key, pressed in (keys | {"Ctrl+Z": self.undo}).items():
            bind(self, key, pressed.click)
        bind(self, "F", lambda: self._with_finding(self._show))
        bind(self, "Shift+A", lambda: self._with_finding(self._accept))
        bind(self, "Shift+R", lambda: self._with_finding(self._reject))
        self.editor.entered.connect(self._set)
        self.queues.activated.connect(self._restart)
        session.opened.connect(self._on_opened)
        session.selected.connect(self._on_selected)
        session.edited.connect(self._refresh)
        session.said.connect(self.message.setText)
        self._on_opened()

    def step(self, forward: bool = True) -> None:
        with self.session.reporting():
            if self._queue is None:
                self._queue = Queue(self.session.records, self.queues.currentText())
            if self._queue.forward() if forward else self._queue.back():
                self._show(self._queue.rows)
            self._refresh()

    def _show(self, rows: np.ndarray) -> None:
        self.session.select(rows)
        self.session.pointer.bring_into_view()

    def _unreviewed(self, rows: np.ndarray) -> np.ndarray:
        """A sweep must not overturn what was decided one by one."""
        return (
            rows if len(rows) == 1 else rows[self.session.records.table["review"].iloc[rows] == ""]
        )

    def _suggested(self, rows: np.ndarray) -> np.ndarray:
        """Those for which the audit suggests a change."""
        table = self.session.records.table
        if "verdict" not in table:
            return NO_ROWS
        return rows[table["verdict"].iloc[rows].isin(_SUGGESTING)]

    def _accept(self, rows: np.ndarray) -> None:
        rows = self._suggested(rows)
        change = partial(self.session.records.store.edits.accept, rows)
        self._decided(self.session.edit(rows, change), rows, "Accepted")

    def _reject(self, rows: np.ndarray) -> None:
        rows = self._unreviewed(rows)
        change = partial(self.session.records.store.edits.reject, rows)
        self._decided(self.session.edit(rows, change), rows, "Kept")

    def _set(self, name: str, rank: str | None) -> None:
        rows = self.session.selection
        self._decided(self.session.set_label(rows, name, rank), rows, "Set")

    def _decided(self, saved: bool, rows: np.ndarray, verb: str) -> None:
        """Move on, and then say what was done, naming the records as they are no longer shown."""
        if not saved or not len(rows):
            return
        records = self.session.records
        if self._queue is not None and self._queue.is_within(rows):
            self.step()
        if len(rows) == 1:
            done = (
                f"{records.table.at[rows[0], 'id']} as {records.lineage(rows[0]) or 'unlabelled'}"
            )
        else:
            done = f"labels for {counted(len(rows), 'record')}"
        self.session.said.emit(f"{verb} {done}.")

    def _undo(self) -> None:
        self.session.undo()
        rows = self.session.selection
        if self._queue is not None and len(rows) and not self._queue.move_to(rows[0]):
            # An edit from an earlier day may have brought back a suspect that the queue lacks.
            self._queue = Queue(self.session.records, self._queue.name)
            self._queue.move_to(rows[0])
        self._refresh()

    def _finding(self) -> int | None:
        """The finding that the selected record is blamed in."""
        records, rows = self.session.records, self.session.selection
        if len(rows) != 1 or "audit" not in records.store.results:
            return None
        if self._finding_of is None:
            self._finding_of = findings_by_record(records)
        return self._finding_of.get(int(rows[0]))

    def _with_finding(self, act: Callable[[np.ndarray], None]) -> None:
        if self.session.layer is not None and (number := self._finding()) is not None:
            act(self.session.records.findings.at[number, "records"])

    def _restart(self) -> None:
        self._queue = None
        self.step()
        self.session.pointer.parentWidget().setFocus()  # a letter would choose in the menu

    def _on_opened(self) -> None:
        self._queue = self._finding_of = None
        self.setEnabled(self.session.layer is not None)
        if self.session.layer is None:
            return
        records = self.session.records
        audited = "audit" in records.store.results
        refill(self.queues, queue_names(records) if audited else ["Suspects"], "Suspects")
        self._steps.setEnabled(audited)
        self._on_selected()
        if unmatched := records.info["edits"]["unmatched"]:
            self.message.setText(f"Kept {counted(unmatched, 'edit')} of records no longer here.")

    def _on_selected(self) -> None:
        writable = self.session.records.store.edits.writable
        self.message.setText(
            "" if writable else "This store is read-only, so edits cannot be saved."
        )
        self._refresh()

    def _refresh(self) -> None:
        records, rows = self.session.records, self.session.selection
        edits, suggested = records.store.edits, len(self._suggested(rows))
        self.accept.setEnabled(edits.writable and suggested > 0)
        self.accept.setText(f"Accept {suggested:,} (A)" if suggested > 1 else "Accept (A)")
        self.reject.setEnabled(
            edits.writable and len(rows) > 0 and "audit" in records.store.results
        )
        self.undo.setEnabled(edits.writable and not edits.history()["undone"].all())
        self.progress.setText(self._progress())
        with self.session.reporting():
            number = self._finding()
            self.finding.setVisible(number is not None)
            if number is not None:
                keys = "F shows them all, Shift+A accepts for all, and Shift+R rejects."
                self.finding.setText(f"{records.findings.at[number, 'text']} {keys}")

    def _progress(self) -> str:
        records, queue = self.session.records, self._queue
        if "audit" not in records.store.results:
            return "No audit yet. Given labels, the Run dock makes one."
        if queue is None:
            verdicts = records.table["verdict"].value_counts()
            listed = counted(verdicts.get("suspect", 0), "suspect")
            if verdicts.get("conflict"):
                listed += f" and {counted(verdicts['conflict'], 'record')} in conflict"
            caveat = records.store.summary("audit").get("caveat")
            return caveat or f"The audit has {listed} to review."
        text = f"{len(queue.waiting()):,} of {len(queue):,} left to review."
        if not queue.is_within(self.session.selection):
            return text
        return f"Number {queue.place + 1:,}; {text} {queue.text}".strip()
