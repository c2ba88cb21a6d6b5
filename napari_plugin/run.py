"""The Run dock: make a store from files, or recluster, remap or audit the open one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QPlainTextEdit, QProgressBar, QScrollArea, QWidget

import daskembed as de
from daskembed.pipeline.options import commands
from daskembed.pipeline.options.declaring import Options

from .form import OptionsForm
from .job import Job
from .session import Session
from .widgets import button, choice, note, row, stack

_JOBS: dict[str, type[Options]] = {
    "sequences": commands.SequenceJob,
    "expression": commands.ExpressionJob,
}


class RunDock(QWidget):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__()
        self.session = Session.of(napari_viewer)
        self.job: Job | None = None
        self.kind = choice(_JOBS)
        self.form = OptionsForm(*_JOBS.values(), without=("dry_run",))
        self.fields = self.form.fields
        self.fields["source"].textChanged.connect(self._suggest_store)
        self.run = button("Run", self._run, "Make the store from the files, or resume it")
        self.cancel = button("Cancel", self._cancel)
        self.recluster = button("Recluster", self._recluster, "With the clusters given above")
        self.remap = button("Remap", self._remap, "With the maps and dimensions given above")
        self.audit = button("Audit again", self._audit, "Judge the labels as they now stand")
        self.step, self.bar, self.log = note(), QProgressBar(), QPlainTextEdit(readOnly=True)
        self.log.setMaximumHeight(130)
        options = QScrollArea(widgetResizable=True)
        options.setWidget(self.form)
        self._changes = row(note("Open store:"), self.recluster, self.remap, self.audit)
        job, actions = row(note("Job"), self.kind), row(self.run, self.cancel)
        stack(self, job, options, actions, self._changes, self.step, self.bar, self.log)
        self.kind.currentTextChanged.connect(self._refresh)
        self.session.opened.connect(self._on_opened)
        self._on_opened()

    def _run(self) -> None:
        kind = self.kind.currentText()
        options = self._given(_JOBS[kind])
        if options is None:
            return
        if {"source", "store"} <= set(options):
            self._start(lambda: getattr(de, f"map_{kind}")(**options))
        else:
            self.log.setPlainText("Choose the files to read, and the store to write.")

    def _recluster(self) -> None:
        self._change("cluster", commands.Cluster, without="maps")

    def _remap(self) -> None:
        self._change("embed", commands.Embed)

    def _audit(self) -> None:
        self._change("audit", commands.Audit)

    def _change(self, name: str, command: type[Options], without: str = "") -> None:
        store = self.session.records.store
        self.kind.setCurrentText(store.kind)
        options = self._given(command)
        if options is not None:
            options.pop(without, None)
            self._start(lambda: getattr(de, name)(**options | {"store": store.path}))

    def _given(self, command: type[Options]) -> dict[str, Any] | None:
        try:
            return self.form.given(command)
        except de.InputError as error:
            self.log.setPlainText(str(error))
            return None

    def _start(self, work: Callable[[], "de.Store"]) -> None:
        """`work` names its function late, so that the slow import falls on the job's thread."""
        self.job = Job(work)
        self.job.progressed.connect(self._on_progress)
        self.job.said.connect(self.log.appendPlainText)
        self.job.ended.connect(self._on_ended)
        self.destroyed.connect(self.job.cancel)
        self.log.clear()
        self._on_progress("Starting", 0)
        self._refresh()
        self.job.start()

    def _cancel(self) -> None:
        if self.job is not None:
            self.job.cancel()
            self.step.setText("Stopping…")

    def _on_progress(self, step: str, share: float) -> None:
        self.step.setText(step)
        self.bar.setRange(0, 100 if share else 0)
        self.bar.setValue(round(100 * share))

    def _on_ended(self, path: str) -> None:
        self.job = None
        self.step.setText("Done." if path else "Stopped.")
        self._refresh()
        if path:
            self.session.open(path)

    def _on_opened(self) -> None:
        if self.session.layer is not None:
            self.kind.setCurrentText(self.session.records.store.kind)
        self._refresh()

    def _refresh(self) -> None:
        self.form.show_only(_JOBS[self.kind.currentText()])
        idle = self.job is None
        self.run.setEnabled(idle)
        self.cancel.setEnabled(not idle)
        self.bar.setVisible(not idle)
        opened = self.session.layer is not None
        self._changes.setEnabled(idle and opened and self.session.records.store.edits.writable)

    def _suggest_store(self, files: str) -> None:
        first = Path(files.split("|")[0].strip())
        if first.is_file() and not self.fields["store"].isModified():
            self.fields["store"].setText(str(first.with_name(f"{first.name.split('.')[0]}.zarr")))
