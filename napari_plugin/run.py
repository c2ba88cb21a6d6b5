"""The Run dock: make a store from files, or recluster, remap or audit the open one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QScrollArea,
    QSpinBox,
    QWidget,
)

import daskembed as de

from .job import Job
from .session import Session
from .widgets import button, choice, note, row, stack

_DEFAULT = "default"
_MEASURES = "pccf", "pccp", "pcc", "euf", "eup", "euclidean", "poissonc", "transchisq"
_ONLY_FOR = {
    "sequences": {"sequence_column", "label_regex", "both_strands"},
    "expression": {"samples", "measure", "log"},
}
_MAPS = {"sequences": "isomap, laplacian, tsne", "expression": "pcaf, pcafo"}
_BETWEEN_FILES = " | "


class RunDock(QWidget):
    """`fields` are named as the library's options are. One that is left empty is not passed."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__()
        self.session = Session.of(napari_viewer)
        self.job: Job | None = None
        self.fields: dict[str, Any] = {}
        self._lines: dict[str, QWidget] = {}
        self._form = QFormLayout()
        self.kind = choice(_ONLY_FOR)
        self._add_fields()
        self.run = button("Run", self._run, "Make the store from the files, or resume it")
        self.cancel = button("Cancel", self._cancel)
        self.recluster = button("Recluster", self._recluster, "With the clusters given above")
        self.remap = button("Remap", self._remap, "With the maps and dimensions given above")
        self.audit = button("Audit again", self._audit, "Judge the labels as they now stand")
        self.step, self.bar, self.log = note(), QProgressBar(), QPlainTextEdit(readOnly=True)
        self.log.setMaximumHeight(130)
        options = QScrollArea(widgetResizable=True)
        options.setWidget(QWidget())
        options.widget().setLayout(self._form)
        self._changes = row(note("Open store:"), self.recluster, self.remap, self.audit)
        stack(
            self, options, row(self.run, self.cancel), self._changes, self.step, self.bar, self.log
        )
        self.kind.currentTextChanged.connect(self._refresh)
        self.session.opened.connect(self._on_opened)
        self._on_opened()

    def _add_fields(self) -> None:
        self._form.setSpacing(4)
        self._form.addRow("Job", self.kind)
        self._add("source", "Files", QLineEdit(maxLength=10**6), self._ask_files)
        self._add("store", "Store", QLineEdit(placeholderText="name.zarr"), self._ask_store)
        for name in "ID", "Sequence", "Label":
            column = QLineEdit(placeholderText="found from the file")
            self._add(f"{name.lower()}_column", f"{name} column", column)
        self._add("label_regex", "Label pattern", QLineEdit(placeholderText="a regular expression"))
        self._add("metadata", "Metadata table", QLineEdit(), partial(self._ask_file, "metadata"))
        self._add("samples", "Sample sheet", QLineEdit(), partial(self._ask_file, "samples"))
        self._add("both_strands", "Both strands", QCheckBox())
        self._add("log", "Take logarithms", QCheckBox())
        self._add("measure", "Measure", choice([_DEFAULT, *_MEASURES]))
        self._add("k", "Clusters", QSpinBox(maximum=10_000, specialValueText="automatic"))
        self._add("maps", "Maps", QLineEdit())
        self._add("dims", "Dimensions", choice([_DEFAULT, "2", "3"]))
        self._add("overwrite", "Overwrite", QCheckBox("Replace results; keep label edits"))
        self._add("workers", "Workers", QSpinBox(maximum=1024, specialValueText="threads"))
        self._add("scheduler", "Scheduler", QLineEdit(placeholderText="tcp://host:8786"))

    def _add(self, name: str, title: str, field: QWidget, browse: Any = None) -> None:
        self.fields[name] = field
        self._lines[name] = row(field, button("…", browse, "Browse")) if browse else field
        self._form.addRow(title, self._lines[name])

    def _given(self, *names: str) -> dict[str, Any]:
        values = {name: _value(self.fields[name]) for name in names if self._applies(name)}
        return {name: value for name, value in values.items() if value}

    def _applies(self, name: str) -> bool:
        kind = self.kind.currentText()
        return not any(name in own for other, own in _ONLY_FOR.items() if other != kind)

    def _run(self) -> None:
        options = self._given(*(set(self.fields) - {"workers", "scheduler"}))
        if not {"source", "store"} <= set(options):
            self.log.setPlainText("Choose the files to read, and the store to write.")
            return
        files = [name.strip() for name in options.pop("source").split(_BETWEEN_FILES)]
        source, job = files if len(files) > 1 else files[0], f"map_{self.kind.currentText()}"
        self._start(lambda: getattr(de, job)(source, **options))

    def _recluster(self) -> None:
        self._change("cluster", "k", "measure")

    def _remap(self) -> None:
        self._change("embed", "maps", "dims")

    def _audit(self) -> None:
        self._change("audit")

    def _change(self, step: str, *names: str) -> None:
        store = self.session.records.store
        self.kind.setCurrentText(store.kind)
        options = self._given(*names)
        self._start(lambda: getattr(de, step)(store.path, **options))

    def _start(self, work: Callable[[], Any]) -> None:
        """`work` names its function late, so that the slow import falls on the job's thread."""
        self.job = Job(work, self._given("workers", "scheduler"))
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
        for name, line in self._lines.items():
            self._form.setRowVisible(line, self._applies(name))
        self.fields["maps"].setPlaceholderText(_MAPS[self.kind.currentText()])
        idle = self.job is None
        self.run.setEnabled(idle)
        self.cancel.setEnabled(not idle)
        self.bar.setVisible(not idle)
        opened = self.session.layer is not None
        self._changes.setEnabled(idle and opened and self.session.records.store.edits.writable)

    def _ask_files(self) -> None:
        if files := QFileDialog.getOpenFileNames(self, "Files to map")[0]:
            self.fields["source"].setText(_BETWEEN_FILES.join(files))
            first = Path(files[0])
            self.fields["store"].setText(str(first.with_name(f"{first.name.split('.')[0]}.zarr")))

    def _ask_file(self, name: str) -> None:
        if path := QFileDialog.getOpenFileName(self, "Choose a table")[0]:
            self.fields[name].setText(path)

    def _ask_store(self) -> None:
        if path := QFileDialog.getSaveFileName(self, "The store", filter="Stores (*.zarr)")[0]:
            self.fields["store"].setText(path)


def _value(field: QWidget) -> Any:
    if isinstance(field, QCheckBox):
        return field.isChecked()
    if isinstance(field, QSpinBox):
        return field.value()
    if isinstance(field, QComboBox):
        text = field.currentText().replace(_DEFAULT, "")
        return int(text) if text.isdigit() else text
    return field.text().strip()
