"""The classes' names, on their islands. Zooming into a taxonomy brings out the ranks below."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt, QTimer
from qtpy.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen
from qtpy.QtWidgets import QWidget

from daskembed.output.coloring import shortened
from daskembed.output.columns import JUDGEMENTS
from daskembed.output.islands import name_places

from . import window
from .layers import WORLD
from .pointer import Pointer
from .state import State

_AREA_FOR_A_NAME = 14_000  # pixels
_ZOOM_FOR_LOWER_RANKS = 1.5
_N_BOLD = 16  # the largest classes


@dataclass(frozen=True)
class Name:
    text: str
    font: QFont
    box: QRectF


class Names(QWidget):
    """A clear sheet over the canvas, as napari's own text has no halo and cannot give way."""

    def __init__(self, state: State, pointer: Pointer) -> None:
        self._canvas = window.canvas(state.viewer)
        super().__init__(self._canvas)
        self._state, self._pointer = state, pointer
        self.wanted, self.written = True, list[Name]()
        self._places: dict[str, np.ndarray] = {}
        self._soon = QTimer(self, singleShot=True, timeout=self.refresh)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setStyleSheet("background: transparent")
        state.viewer.scene.camera.events.connect(self.refresh_soon)
        self._canvas.resized.connect(self.refresh_soon)
        for changed in state.opened, state.recolored, state.edited, state.hid:
            changed.connect(self._forget)
        self.show()

    def set_wanted(self, wanted: bool) -> None:
        self.wanted = wanted
        self.refresh()

    def refresh_soon(self) -> None:
        self._soon.start()

    def refresh(self) -> None:
        """Larger classes are named first, and a name that would cover another is left out."""
        self.setGeometry(self._canvas.rect())
        self.written, layer = [], self._state.layer
        if self.wanted and layer is not None and layer.visible:
            for name in self._candidates():
                if len(self.written) >= self.width() * self.height() / _AREA_FOR_A_NAME:
                    break
                room = name.box.adjusted(-3, 0, 3, 0)
                if not any(room.intersects(other.box) for other in self.written):
                    self.written.append(name)
        self.update()

    def draw(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        halo = QPen(QColor(255, 255, 255, 220), 3.5, join=Qt.PenJoinStyle.RoundJoin)
        for name in self.written:
            start = QPointF(name.box.left(), name.box.top() + QFontMetricsF(name.font).ascent())
            outline = QPainterPath()
            outline.addText(start, name.font, name.text)
            painter.strokePath(outline, halo)
            painter.fillPath(outline, QColor("#111820"))

    def paintEvent(self, event: Any) -> None:
        self.draw(QPainter(self))

    def _forget(self) -> None:
        self._places.clear()
        self.refresh_soon()

    def _columns(self) -> list[str]:
        state = self._state
        if state.coloring.ends or state.column in JUDGEMENTS:
            return []
        zoom = state.viewer.scene.camera.zoom * WORLD / min(state.viewer.canvas.size)
        columns = [state.column, *state.records.ranks_below(state.column)]
        if state.hidden.any():  # one taxon alone is better told by the ranks within it
            shown = state.records.table.loc[~state.hidden, columns]
            columns = [name for name in columns if shown[name].nunique() > 1] or columns[-1:]
        return columns if zoom > _ZOOM_FOR_LOWER_RANKS else columns[:1]

    def _candidates(self) -> Iterator[Name]:
        state = self._state
        for depth, column in enumerate(self._columns()):
            coloring, places = state.records.coloring(column), self._places_of(column)
            pixels = self._pointer.pixels(state.layer.data[places]).T
            in_view = ((pixels >= 0) & (pixels < (self.width(), self.height()))).all(axis=1)
            for order in np.flatnonzero(in_view):
                text = coloring.names[coloring.codes[state.rows[places[order]]]]
                x, y = pixels[order]
                bold = depth == 0 and int(order) < _N_BOLD
                yield self._name(shortened(text, 28), x, y, bold=bold, italic=depth > 0)

    def _name(self, text: str, x: float, y: float, bold: bool, italic: bool) -> Name:
        """Just above its point, and within the canvas."""
        font = QFont(self.font())
        font.setPixelSize(12 if bold else 11)
        font.setBold(bold)
        font.setItalic(italic)
        metrics = QFontMetricsF(font)
        width, height = metrics.horizontalAdvance(text), metrics.height()
        left = min(max(x - width / 2, 2), self.width() - width - 2)
        return Name(text, font, QRectF(left, max(y - height - 2, 0), width, height))

    def _places_of(self, column: str) -> np.ndarray:
        if column not in self._places:
            state, coloring = self._state, self._state.records.coloring(column)
            shown = np.flatnonzero(state.layer.shown)
            points, codes = state.layer.data[shown], coloring.codes[state.rows[shown]]
            self._places[column] = shown[name_places(points, codes, len(coloring.names) - 1)]
        return self._places[column]
