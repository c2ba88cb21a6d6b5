"""What the docks of one napari window share: the store, the map, the colours and the selection."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import QObject, Signal

import daskembed as de
from daskembed.output.coloring import Coloring

from . import window
from .records import Records

log = logging.getLogger(__name__)

NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Query:
    """A pasted sequence, its nearest records, and what it is taken for if there are labels."""

    sequence: str
    hits: pd.DataFrame
    classified: pd.Series | None


class State(QObject):
    """The selection is a set of records, not of points, so it holds in every map.

    It is kept apart from napari's `selected_data`, a Python set that is walked at every frame.
    """

    opened = Signal()
    map_changed = Signal()
    recolored = Signal()
    hid = Signal()
    selected = Signal(object)  # with the dock that chose, or None
    edited = Signal()
    said = Signal(str)

    records: Records  # there is none until `layer` is set

    def __init__(self, viewer: Any) -> None:
        super().__init__(window.main_window(viewer))
        self.viewer = viewer
        self.layer: Any = None
        self.column, self.selection = "label", NO_ROWS
        self.hidden = np.zeros(0, bool)  # for each record
        self.query: Query | None = None

    @property
    def rows(self) -> np.ndarray:
        """The record of each point of the map."""
        return self.layer.metadata["rows"]

    @property
    def coloring(self) -> Coloring:
        return self.records.coloring(self.column)

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Each record's point in the map, or -1."""
        places = self.rows.searchsorted(rows).clip(max=len(self.rows) - 1)
        return np.where(self.rows[places] == rows, places, -1)

    def select(self, rows: Any, source: Any = None, query: Query | None = None) -> None:
        self.selection, self.query = np.asarray(rows, np.int64), query
        self.selected.emit(source)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Tell the user of a failure that they can mend, such as a damaged store."""
        try:
            yield
        except de.DaskembedError as error:
            log.warning("%s", error)
            self.said.emit(str(error))
