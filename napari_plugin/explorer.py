"""The Explorer dock: choose the map and its colours, search, select and export."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from Bio.Seq import reverse_complement
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QLineEdit, QSlider, QWidget

import daskembed as de
from daskembed.wording import counted, listed

from .legend import Legend
from .picture import save_picture
from .search import pasted_sequence
from .session import Session
from .state import Query
from .widgets import button, choice, note, refill, row, stack
from .window import bind

_FASTA = "FASTA (*.fasta)"
_STYLES = {
    "FASTA, with the headers as they came (*.fasta)": "original",
    "FASTA for SINTAX (*.fasta)": "sintax",
    "FASTA for DADA2 (*.fasta)": "dada2",
    "FASTA for QIIME, with a taxonomy table (*.fasta)": "qiime",
}
_TABLES = ["CSV (*.csv)", "TSV (*.tsv)", "Excel (*.xlsx)", "Parquet (*.parquet)"]
_SIZE_STEP = 2**0.25


class Explorer(QWidget):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__()
        session = self.session = Session.of(napari_viewer)
        self.maps, self.columns, self.legend = choice(), choice(), Legend(session)
        self.query = QLineEdit(placeholderText="IDs, text or a sequence", maxLength=10**7)
        self.sizes = QSlider(Qt.Orientation.Horizontal, minimum=-6, maximum=6, tracking=False)
        self.lasso = QCheckBox("Lasso (L)", toolTip="Drag round points. Shift adds to them.")
        self.neighbor_map = QCheckBox("Neighbour map")
        self.neighbor_map.setToolTip("Lines to each nearest (red) and second nearest (blue)")
        self.names = QCheckBox("Names", checked=session.names.wanted)
        self.names.setToolTip("Write each class's name on its island")
        self.reference = button("Export reference…", self._ask_reference, "Every record, corrected")
        self.message = note()
        self._lay_out()
        self.maps.textActivated.connect(self.show_map)
        self.columns.textActivated.connect(session.color_by)
        self.query.returnPressed.connect(self.search)
        self.sizes.valueChanged.connect(self._resize_points)
        self.lasso.toggled.connect(session.pointer.set_lasso)
        self.names.toggled.connect(session.names.set_wanted)
        self.neighbor_map.toggled.connect(self._draw_neighbor_map)
        bind(self, "L", self.lasso.click)
        bind(self, "G", self.select_group)
        bind(self, "Ctrl+F", self._start_search)
        session.opened.connect(self._on_opened)
        session.map_changed.connect(self._on_map)
        session.recolored.connect(self._on_recolored)
        session.selected.connect(self._on_selected)
        session.said.connect(self.message.setText)
        self._on_opened()
        if session.layer is not None:
            self._on_map()
            self._on_recolored()
            self.legend.refresh()

    def _lay_out(self) -> None:
        fields, form = QWidget(), QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.setSpacing(4)
        form.addRow("Map", self.maps)
        form.addRow("Colour", self.columns)
        form.addRow("Size", self.sizes)
        form.addRow("Search", self.query)
        fields.setLayout(form)
        classes = row(
            button("Show all", self.legend.show_all),
            button("Show only", self.legend.show_only_chosen, "Hide all but the selection"),
            button("Deselect", lambda: self.session.select([])),
        )
        files = row(
            button("Export…", self._ask_export, "The selection, or all, as FASTA or a table"),
            button("Save picture…", self._ask_picture),
        )
        tools = row(self.lasso, self.names, self.neighbor_map)
        stack(self, fields, tools, self.legend, classes, files, self.reference, self.message)

    def show_map(self, name: str) -> None:
        layers = self.session.layers(self.session.records)
        if layer := next((each for each in layers if each.metadata["map"] == name), None):
            self.session.show(layer)

    def search(self) -> None:
        session, text = self.session, self.query.text()
        if not text.strip():
            session.select([])
            return
        found, store = session.records.search.find(text), session.records.store
        if len(found.rows):
            self._show(found.rows)
            if found.missing:
                self.message.setText(f"{self.message.text()} Not found: {listed(found.missing)}.")
        elif store.kind == "sequences" and (
            letters := pasted_sequence(text, store.settings["alphabet"])
        ):
            self.message.setText("Comparing the sequence with the records…")
            labelled = len(session.records.label_colors) > 1
            session.in_background(partial(_look_up, letters, labelled), self._show_query)
        else:
            session.select([])
            self.message.setText(f"No record matches {text.strip()[:60]!r}.")

    def select_group(self) -> None:
        """Widen the selection to its groups or, in a store with none, to its clusters."""
        table = self.session.records.table
        if column := next((name for name in ("group", "cluster") if name in table), None):
            chosen = table[column].iloc[self.session.selection]
            self._show(np.flatnonzero(table[column].isin(chosen[chosen >= 0])))

    def export(self, path: str) -> None:
        records, rows = self.session.records, self.session.selection
        with self.session.reporting():
            de.export(records.store, path, rows=rows if len(rows) else None)
            self.message.setText(f"Wrote {counted(len(rows) or len(records), 'record')} to {path}.")

    def export_reference(self, path: str, style: str) -> None:
        """Every record, whatever is selected."""
        table = self.session.records.table
        with self.session.reporting():
            de.export(self.session.records.store, path, style=style)
            corrected = int(table["review"].isin(["set", "accepted"]).sum())
            self.message.setText(f"Wrote the reference to {path}, with {corrected:,} corrected.")

    def save_picture(self, path: str) -> None:
        with self.session.reporting():
            save_picture(self.session, path)
            self.message.setText(f"Wrote {path}.")

    def _ask_export(self) -> None:
        sequences = self.session.records.store.kind == "sequences"
        path, _ = self._ask_path("Export records", [*_TABLES, _FASTA] if sequences else _TABLES)
        if path:
            self.export(path)

    def _ask_reference(self) -> None:
        styles = list(_STYLES) if self.session.records.ranks else list(_STYLES)[:1]
        path, kind = self._ask_path("Export the corrected reference", styles)
        if path:
            self.export_reference(path, _STYLES[kind])

    def _ask_picture(self) -> None:
        path, _ = self._ask_path("Save the view", ["PNG (*.png)", "JPEG (*.jpg)"])
        if path:
            self.save_picture(path)

    def _ask_path(self, title: str, kinds: list[str]) -> tuple[str, str]:
        """The dialog adds the suffix itself, so that it warns before it replaces that file."""
        dialog = QFileDialog(self, title, filter=";;".join(kinds))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

        def use_suffix(kind: str) -> None:
            dialog.setDefaultSuffix(kind[kind.index("*.") + 2 : -1])

        use_suffix(kinds[0])
        dialog.filterSelected.connect(use_suffix)
        path = dialog.selectedFiles()[0] if dialog.exec() else ""
        return path, dialog.selectedNameFilter()

    def _start_search(self) -> None:
        self.parentWidget().raise_()
        self.query.setFocus()
        self.query.selectAll()

    def _show(self, rows: np.ndarray, query: Query | None = None) -> None:
        self.session.select(rows, query=query)
        self.session.pointer.bring_into_view()
        self.session.pointer.parentWidget().setFocus()  # so that keys curate, and do not type

    def _show_query(self, query: Query) -> None:
        self._show(query.hits["row"].to_numpy(), query)
        self.message.setText(f"Selected the {len(query.hits)} records nearest to the sequence.")

    def _resize_points(self, step: int) -> None:
        layer = self.session.layer
        factor = _SIZE_STEP ** (step - layer.metadata.get("size_step", 0))
        layer.metadata["size_step"] = step
        if factor != 1:
            layer.canvas_size_limits = [limit * factor for limit in layer.canvas_size_limits]
            layer.size = layer.size * factor
            self.session.overlays.highlight()

    def _draw_neighbor_map(self) -> None:
        if not self.neighbor_map.isChecked():
            self.session.overlays.remove("neighbour map")
        elif "neighbors" not in self.session.records.store.results:
            self.message.setText("This store was made without neighbours, so it has no such map.")
            self.neighbor_map.setChecked(False)
        else:
            with self.session.reporting():
                self.session.overlays.neighbor_map(self.session.records.store.neighbor_graph(2))

    def _on_opened(self) -> None:
        self.setEnabled(self.session.layer is not None)
        if self.session.layer is None:
            self.legend.clear()
            self.message.setText("Drop a store on the window, or make one in the Run dock.")
        else:
            self.reference.setVisible(self.session.records.store.kind == "sequences")
            self._on_selected()

    def _on_map(self) -> None:
        layer, layers = self.session.layer, self.session.layers(self.session.records)
        refill(self.maps, [each.metadata["map"] for each in layers[::-1]], layer.metadata["map"])
        self._resize_points(self.sizes.value())
        self._draw_neighbor_map()

    def _on_recolored(self) -> None:
        records = self.session.records
        names = dict.fromkeys([*records.ranks, *records.descriptive_columns[1:]])
        refill(self.columns, names, self.session.column)

    def _on_selected(self) -> None:
        session = self.session
        text = f"{Path(session.records.store.path).name}: {counted(len(session.records), 'record')}"
        if left_out := len(session.records) - len(session.rows):
            text += f", {left_out:,} left out"
        if len(session.selection):
            text = f"Selected {len(session.selection):,} of {len(session.records):,} records"
        self.message.setText(f"{text}.")


def _look_up(sequence: str, labelled: bool, store: de.Store) -> Query:
    """Classifying tries both strands, even in a store whose search compares only one."""
    classified = de.classify(store, {"query": sequence}).iloc[0] if labelled else None
    source = {"query": sequence}
    if classified is not None and classified.get("strand") == "-":
        source = {"the query's reverse complement": reverse_complement(sequence)}
    return Query(sequence, de.search(store, source, alignments=True), classified)
