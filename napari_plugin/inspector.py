"""The Inspector dock: what is known of the selection, under the controls that relabel it."""

from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QPlainTextEdit, QSplitter, QWidget

from daskembed.wording import counted

from .alignment import Alignment
from .curation import Curation
from .records import Records
from .session import Session
from .state import NO_ROWS
from .widgets import RowsView, as_text, stack

_NEIGHBORS = 10
_MOST_LISTED = 12


class Inspector(QWidget):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__()
        session = self.session = Session.of(napari_viewer)
        self.curation, self.facts = Curation(session), QPlainTextEdit(readOnly=True)
        self.neighbors, self.alignment = RowsView(), Alignment()
        self.curves: Any = None
        self.neighbors.setSelectionMode(RowsView.SelectionMode.SingleSelection)
        self.neighbors.setToolTip("The true nearest neighbours. Double-click one to go to it.")
        self._panes = QSplitter(Qt.Orientation.Vertical)
        for pane in self.facts, self.neighbors, self.alignment:
            self._panes.addWidget(pane)
        self._panes.setSizes([230, 240, 250])
        stack(self, self.curation, self._panes)
        self.neighbors.selectionModel().selectionChanged.connect(self._compare)
        self.neighbors.doubleClicked.connect(self._go_to_neighbor)
        session.opened.connect(self.refresh)
        session.selected.connect(self.refresh)
        session.edited.connect(self._on_edited)
        session.map_changed.connect(self._compare)
        self.refresh()

    def refresh(self) -> None:
        session = self.session
        self.neighbors.listed.put(pd.DataFrame(), [], NO_ROWS)
        self.alignment.clear()
        if session.layer is None:
            self.facts.clear()
            return
        rows, records = session.selection, session.records
        one = len(rows) == 1 and records.table.at[rows[0], "status"] == "ok"
        self.neighbors.setVisible(bool(one or session.query))
        self.alignment.setVisible(bool(one or session.query) and records.store.kind == "sequences")
        self._compare()
        with session.reporting():
            self._describe()
            self._show_curves()
        if session.query:
            self._list_neighbors(session.query[1])
        elif one:
            session.search(self._list_neighbors, rows=rows, n=_NEIGHBORS)

    def _describe(self) -> None:
        records, rows = self.session.records, self.session.selection
        if self.session.query:
            lines = [
                f"The records nearest to a sequence of {len(self.session.query[0]):,} letters."
            ]
        elif len(rows) == 1:
            lines = _about_record(records, int(rows[0]))
        elif len(rows):
            lines = _about_selection(records, rows)
        else:
            lines = ["Click a point, draw a lasso, search, or press N for the next suspect.", ""]
            lines += [note for batch in records.store.info()["inputs"] for note in batch["notes"]]
        self.facts.setPlainText("\n".join(lines))

    def _show_curves(self) -> None:
        genes = self.session.records.store.kind == "expression" and len(self.session.selection) > 0
        if genes and self.curves is None:
            from .curves import Curves  # Matplotlib is slow to import

            self.curves = Curves()
            self._panes.addWidget(self.curves)
            self._panes.setSizes([140, 160, 250, 420])
        if self.curves is not None:
            self.curves.setVisible(genes)
            if genes:
                self.curves.plot(self.session.records, self.session.selection)

    def _list_neighbors(self, hits: pd.DataFrame) -> None:
        if self.session.records.store.kind == "expression":
            hits["cluster"] = self.session.records.table["cluster"].to_numpy()[hits["row"]]
        names = [name for name in ("id", "distance", "strand", "cluster", "label") if name in hits]
        self.neighbors.listed.put(hits, names, np.arange(len(hits)))
        self.neighbors.fit_columns()
        self.neighbors.selectRow(0)

    def _compare(self) -> None:
        """Draw the lines to the neighbours, and align the chosen one."""
        session, hits, chosen = self.session, self.neighbors.listed.table, self.neighbors.chosen()
        if not len(chosen):
            session.overlays.link(0, NO_ROWS)
            return
        hit, store = hits.iloc[chosen[0]], session.records.store
        if not session.query:
            session.overlays.link(session.selection[0], hits["row"].to_numpy(), hit["row"])
        if store.kind == "sequences":
            with session.reporting():
                own, other = store.sequences([session.selection[0], hit["row"]])
                own = session.query[0] if session.query else own
                names = hit["query"], hit["id"]
                self.alignment.compare(names, own, other, reverse=hit.get("strand") == "-")

    def _go_to_neighbor(self, index: Any) -> None:
        self.session.select([self.neighbors.listed.table.at[index.row(), "row"]])

    def _on_edited(self) -> None:
        self._describe()
        if len(hits := self.neighbors.listed.table):
            hits["label"] = self.session.records.table["label"].array[hits["row"].to_numpy()]
            self.neighbors.viewport().update()


def _about_record(records: Records, row: int) -> list[str]:
    table, store = records.table, records.store
    facts = {name: as_text(table.at[row, name]) for name in records.descriptive_columns}
    lines = [": ".join(filter(None, [facts["id"], facts["label"]]))]
    told = {"id", "label", "review", "original_label", "audit_score", "suggested_label"}
    if facts["status"] == "ok":
        told.add("status")
        if "audit" in store.results:
            lines += _verdict(table, store.evidence([row]).iloc[0])
    history = store.edits.history()
    for edit in history[history["row"] == row].itertuples():
        change = f"{edit.review}, now {edit.label!r} (read as {edit.original_label!r})"
        lines.append(f"Edit at {edit.time}: {change}{', undone' * edit.undone}")
    return lines + [f"{name}: {text}" for name, text in facts.items() if text and name not in told]


def _verdict(table: pd.DataFrame, audit: pd.Series) -> list[str]:
    lines = [f"Audit: {audit['verdict']}"]
    if pd.notna(audit["score"]):
        lines[0] += f", score {audit['score']:.2f}"
    sides = {"own": "Nearest of its class"}
    if audit["suggested_label"] and audit["verdict"] != "ok":
        lines[0] += f"; looks like {audit['suggested_label']} ({audit['confidence']:.0%})"
        sides["suggested"] = f"Nearest {audit['suggested_label']}"
    for side, title in sides.items():
        if (other := audit[f"{side}_record"]) >= 0:
            lines.append(f"{title}: {table.at[other, 'id']} at {audit[f'{side}_distance']:.3g}")
    return lines


def _about_selection(records: Records, rows: np.ndarray) -> list[str]:
    lines = [counted(len(rows), "record")]
    for name in "label", "suggested_label", "cluster":
        if name in records.table:
            sizes = records.table[name].iloc[rows].value_counts().drop("", errors="ignore")
            listed = [f"{value} ({size:,})" for value, size in sizes.head(_MOST_LISTED).items()]
            if listed:
                lines.append(f"{name}: {', '.join(listed)}{', …' * (len(sizes) > len(listed))}")
    return lines
