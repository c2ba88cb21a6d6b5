"""The mouse on the map: hover names a point, a click selects it, and the lasso selects many."""

import html
from typing import Any

import numpy as np
from qtpy.QtCore import QEvent, QPointF, Qt, QTimer
from qtpy.QtGui import QColor, QImage, QPainter, QPen, QPolygonF
from qtpy.QtWidgets import QToolTip, QWidget

from . import window
from .state import State

_REACH = 8  # pixels from the pointer within which a point counts as under it
_CLICK = 4  # pixels that the mouse may move during a click


class Pointer(QWidget):
    """A clear sheet over the canvas. It works in pixels, and so alike in 2-D and 3-D."""

    def __init__(self, state: State) -> None:
        self._canvas = window.canvas(state.viewer)
        super().__init__(self._canvas)
        self._state, self.lasso = state, False
        self._path: list[QPointF] = []
        self._at = QPointF()
        self._rest = QTimer(self, singleShot=True, interval=80, timeout=self._name_point)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setStyleSheet("background: transparent")
        self.hide()
        self._canvas.installEventFilter(self)

    def set_lasso(self, on: bool) -> None:
        self.lasso = on
        self._canvas.setCursor(Qt.CursorShape.CrossCursor if on else Qt.CursorShape.ArrowCursor)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Where points of the map are on the canvas: a row of x, and a row of y."""
        viewer, layer = self._state.viewer, self._state.layer
        camera, corners = viewer.scene.camera, np.eye(layer.ndim + 1, layer.ndim, -1)
        world = np.array([layer.data_to_world(corner) for corner in corners])
        world = np.pad(world, ((0, 0), (viewer.dims.ndim - layer.ndim, 0)))
        world = world[:, list(viewer.dims.displayed)]
        world = np.pad(world, ((0, 0), (3 - world.shape[1], 0))) - camera.center
        if viewer.dims.ndisplay == 3:
            right = np.cross(camera.view_direction, camera.up_direction)
            right *= 1 if camera.handedness == "right" else -1
            down = -np.array(camera.up_direction)
        else:
            vertical, horizontal = camera.orientation2d
            right = np.array([0, 0, 1 if horizontal == "right" else -1])
            down = np.array([0, 1 if vertical == "down" else -1, 0])
        centre = self._canvas.width() / 2, self._canvas.height() / 2
        seen = world @ np.column_stack([right, down]) * camera.zoom + centre
        return (seen[1:] - seen[0]).T @ points.T + seen[0][:, None]

    def bring_into_view(self) -> None:
        """Move the camera, and zoom out if need be, until the whole selection is on the canvas."""
        layer, places = self._state.layer, self._state.places(self._state.selection)
        points = layer.data[places[places >= 0]]
        pixels, size = (
            self.pixels(points).T,
            np.array([self._canvas.width(), self._canvas.height()]),
        )
        if ((pixels < 0) | (pixels > size)).any():
            camera = self._state.viewer.scene.camera
            camera.center = tuple(layer.data_to_world((points.min(0) + points.max(0)) / 2))
            camera.zoom /= max(1, np.max(np.ptp(pixels, axis=0) / size) / 0.9)

    def row_at(self, at: QPointF) -> int | None:
        layer = self._state.layer
        x, y = self.pixels(layer.data)
        near = np.flatnonzero((abs(x - at.x()) < _REACH) & (abs(y - at.y()) < _REACH) & layer.shown)
        if not len(near):
            return None
        return int(self._state.rows[near[np.hypot(x[near] - at.x(), y[near] - at.y()).argmin()]])

    def rows_within(self, path: list[QPointF]) -> np.ndarray:
        """Filling the shape and looking each point up costs the same for any length of path."""
        image = QImage(self._canvas.size(), QImage.Format.Format_Grayscale8)
        image.fill(0)
        painter = QPainter(image)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor("white"))
        painter.drawPolygon(QPolygonF(path), Qt.FillRule.WindingFill)
        painter.end()
        shape = image.height(), image.bytesPerLine()
        filled = np.ndarray(shape, np.uint8, _bytes_of(image))[:, : image.width()]
        filled = np.pad(filled > 0, 1)  # points off the canvas fall on this empty rim
        x, y = self.pixels(self._state.layer.data) + 1
        x, y = x.clip(0, filled.shape[1] - 1), y.clip(0, filled.shape[0] - 1)
        inside = filled[y.astype(np.int32), x.astype(np.int32)]
        return self._state.rows[inside & self._state.layer.shown]

    def eventFilter(self, source: Any, event: Any) -> bool:
        """While the lasso is on, the left button is kept from napari's camera."""
        kind = event.type()
        pressed = kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
        released, moved = kind == QEvent.Type.MouseButtonRelease, kind == QEvent.Type.MouseMove
        if not (pressed or released or moved) or not self._on_map():
            return False
        self._at, left = event.position(), event.button() == Qt.MouseButton.LeftButton
        if pressed and left:
            self._path = [self._at]
        elif moved and self._path:
            self._path.append(self._at)
            self.setGeometry(self._canvas.rect())
            self.setVisible(self.lasso)
            self.update()
        elif released and left and self._path:
            self._choose(add=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            self._rest.start()
            return False
        return self.lasso

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(0, 110, 200), 1.5))
        painter.setBrush(QColor(0, 110, 200, 40))
        painter.drawPolygon(QPolygonF(self._path), Qt.FillRule.WindingFill)

    def _on_map(self) -> bool:
        return self._state.layer is not None and self._state.layer.visible

    def _choose(self, add: bool) -> None:
        path, self._path = [*self._path, self._at], []
        self.hide()
        if all((point - path[0]).manhattanLength() <= _CLICK for point in path):
            row = self.row_at(self._at)
            rows = np.array([] if row is None else [row], np.int64)
        elif self.lasso:
            rows = self.rows_within(path)
        else:
            return
        self._state.select(np.union1d(self._state.selection, rows) if add else rows)

    def _name_point(self) -> None:
        row = self.row_at(self._at) if self._on_map() else None
        if row is None:
            QToolTip.hideText()
            return
        table, column = self._state.records.table, self._state.column
        lines = [table.at[row, "id"], table.at[row, "label"]]
        if column not in ("id", "label"):
            lines.append(f"{column}: {table.at[row, column]!s}")
        if description := self._state.records.description:
            lines.append(table.at[row, description])
        text = html.escape("\n".join(line[:200] for line in lines if line))
        at = self._canvas.mapToGlobal(self._at.toPoint())
        QToolTip.showText(at, f"<p style='white-space: pre'>{text}</p>", self._canvas)


def _bytes_of(image: QImage) -> bytes:
    bits = image.constBits()  # a pointer under PyQt, and a buffer under PySide
    return bits.asstring(image.sizeInBytes()) if hasattr(bits, "asstring") else bytes(bits)
