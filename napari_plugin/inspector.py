"""The Inspector dock: what is known of the selection, under the controls that relabel it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QPlainTextEdit, QSplitter, QWidget

import daskembed as de

from . import facts
from .alignment import AlignmentView
from .curation import Curation
from .session import Session
from .state import NO_ROWS
from .widgets import RowsView, stack

_NEIGHBORS = 10


class Inspector(QWidget):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__()
        session = self.session = Session.of(napari_viewer)
        self.curation, self.facts = Curation(session), QPlainTextEdit(readOnly=True)
        self.neighbors, self.alignment = RowsView(), AlignmentView()
        self.genes: Any = None
        self.neighbors.setSelectionMode(RowsView.SelectionMode.SingleSelection)
        self.neighbors.setToolTip("The true nearest neighbours. Double-click one to go to it.")
        self._panes = QSplitter(Qt.Orientation.Vertical)
        for pane in self.facts, self.neighbors, self.alignment:
            self._panes.addWidget(pane)
        self._panes.setSizes([290, 260, 170])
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
        self._hits = pd.DataFrame()
        self.neighbors.listed.put(self._hits, [], NO_ROWS)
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
            self._show_genes()
        if session.query:
            self._list_neighbors(session.query.hits)
        elif one:
            aligned = records.store.kind == "sequences"
            search = partial(de.search, rows=rows, n=_NEIGHBORS, alignments=aligned)
            session.in_background(search, self._list_neighbors)

    def _describe(self) -> None:
        records, rows = self.session.records, self.session.selection
        if self.session.query:
            lines = facts.about_query(records, self.session.query)
        elif len(rows) == 1:
            lines = facts.about_record(records, int(rows[0]))
        elif len(rows):
            lines = facts.about_selection(records, rows)
        else:
            lines = facts.about_store(records)
        self.facts.setPlainText("\n".join(lines))

    def _show_genes(self) -> None:
        expression = self.session.records.store.kind == "expression"
        if expression and self.genes is None:
            from .genes import GenePanes  # Matplotlib is slow to import

            self.genes = GenePanes(self.session)
            self._panes.addWidget(self.genes)
            self._panes.setSizes([140, 160, 250, 420])
        if self.genes is not None:
            self.genes.setVisible(expression)
            if expression:
                self.genes.refresh()

    def _list_neighbors(self, hits: pd.DataFrame) -> None:
        """With the rank that is doubted, so that one sees who agrees."""
        records, selection, self._hits = self.session.records, self.session.selection, hits
        own = [records.description or "label"]
        if records.description not in records.ranks:  # a species would tell its genus too
            own.insert(0, "label")
        if records.store.kind == "expression":
            own = ["symbol", "cluster", *own]
        elif not self.session.query and (rank := records.doubted_rank(selection[0])):
            own.insert(0, "label" if rank == records.store.label_rank else rank)
        own = [name for name in dict.fromkeys(own) if name in records.table]
        shown = hits.assign(**records.table.loc[hits["row"], own].reset_index(drop=True))
        shares = [name for name in ("identity", "coverage") if name in hits]
        for name in shares:
            shown[name] = hits[name].map("{:.1%}".format, na_action="ignore")
        names = ["id", *shares, *own, "distance"] if shares else ["id", "distance", *own]
        if "strand" in hits and (hits["strand"] == "-").any():
            names.append("strand")
        chosen = self.neighbors.chosen()
        self.neighbors.listed.put(shown, names, np.arange(len(hits)))
        self.neighbors.fit_columns()
        self.neighbors.selectRow(chosen[0] if len(chosen) else 0)

    def _compare(self) -> None:
        """Draw the lines to the neighbours, and align the chosen one."""
        session, hits, chosen = self.session, self.neighbors.listed.table, self.neighbors.chosen()
        if not len(chosen):
            session.overlays.link(0, NO_ROWS)
            return
        hit = hits.iloc[chosen[0]]
        if not session.query:
            session.overlays.link(session.selection[0], hits["row"].to_numpy(), hit["row"])
        if "alignment" in hit:
            self.alignment.compare(hit["query"], hit["id"], hit["strand"], hit["alignment"])

    def _go_to_neighbor(self, index: Any) -> None:
        self.session.select([self.neighbors.listed.table.at[index.row(), "row"]])
        self.session.pointer.bring_into_view()

    def _on_edited(self) -> None:
        self._describe()
        if len(self._hits):
            self._list_neighbors(self._hits)
