"""The Inspector's panes for genes: profiles, the heatmap, and the enriched sets."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from qtpy.QtWidgets import QTabWidget

from daskembed.output.colors import nth_color
from daskembed.output.profiles import enriched_sets, heatmap, time_axis

from .curves import Curves
from .records import Records
from .session import Session
from .widgets import RowsView

_HEATMAP_ROWS = 1500
_REACH = 2  # standard deviations, at which the colours are full


class GenePanes(QTabWidget):
    """Only the pane in sight is drawn. With nothing selected, the last two show all clusters."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.curves, self.heatmap, self.sets = Curves(), Heatmap(), RowsView()
        self.addTab(self.curves, "Profiles")
        self.addTab(self.heatmap, "Heatmap")
        self.addTab(self.sets, "Enriched sets")
        self.sets.setToolTip("Double-click a set to select its genes in that cluster")
        self.currentChanged.connect(self.refresh)
        self.sets.doubleClicked.connect(self._select_set)

    def refresh(self) -> None:
        records, selection = self._session.records, self._session.selection
        self.setTabVisible(self.indexOf(self.heatmap), "cluster" in records.table)
        self.setTabVisible(self.indexOf(self.sets), "enrichment" in records.store.results)
        with self._session.reporting():
            if self.currentWidget() is self.curves:
                self.curves.plot(records, selection)
            elif self.currentWidget() is self.heatmap:
                self.heatmap.plot(records, selection)
            else:
                self._list_sets(records, selection)

    def _list_sets(self, records: Records, selection: np.ndarray) -> None:
        sets = enriched_sets(records.store)
        if len(selection):
            sets = sets[sets["cluster"].isin(records.table["cluster"].iloc[selection])]
        names = ["cluster", "set", "overlap", "q"]
        self.sets.listed.put(sets.reset_index(drop=True), names, np.arange(len(sets)))
        self.sets.fit_columns()

    def _select_set(self, index: Any) -> None:
        self._session.select(self.sets.listed.table.at[index.row(), "rows"])


class Heatmap(FigureCanvasQTAgg):
    def __init__(self) -> None:
        super().__init__(Figure(figsize=(4, 4)))
        self.axes = self.figure.add_axes((0.1, 0.12, 0.87, 0.8))

    def plot(self, records: Records, selection: np.ndarray) -> None:
        rows = selection if len(selection) else range(len(records))
        genes, axis = heatmap(records.store, rows, _HEATMAP_ROWS), time_axis(records.store)
        axes = self.axes
        axes.clear()
        sample = "A sample of " if genes.sampled else ""
        axes.set_title(f"{sample}{len(genes.rows):,} clustered genes, by peak time", fontsize=9)
        if len(genes.rows):
            axes.imshow(
                genes.values,
                "RdBu_r",
                vmin=-_REACH,
                vmax=_REACH,
                aspect="auto",
                interpolation="none",
            )
        numbers, starts, sizes = np.unique(genes.clusters, return_index=True, return_counts=True)
        for number, start, size in zip(numbers, starts, sizes, strict=True):
            axes.axhspan(
                start - 0.5,
                start + size - 0.5,
                -0.03,
                0,
                color=nth_color(number),
                lw=0,
                clip_on=False,
            )
        named = sizes > len(genes.rows) / 30
        axes.set_yticks((starts + sizes / 2 - 0.5)[named], numbers[named])
        points = range(0, len(axis.labels), -(-len(axis.labels) // 12))
        axes.set_xticks(points, [axis.labels[point][:8] for point in points], parse_math=False)
        for course in axis.courses[1:]:
            axes.axvline(course.points.start - 0.5, color="black", linewidth=1)
        conditions = " | ".join(course.name for course in axis.courses)
        axes.set_xlabel(f"{axis.title}   {conditions}", fontsize=7, parse_math=False)
        axes.tick_params(labelsize=7, length=0)
        axes.tick_params("y", pad=14)
        self.draw_idle()
