"""Fitting the plugin into napari's window: the docks, the camera and the keys."""

from collections.abc import Callable
from typing import Any

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QDockWidget, QLabel, QOpenGLWidget, QShortcut, QWidget

from .layers import WORLD

_ROOM = 1600, 980


def main_window(viewer: Any) -> Any:
    return viewer.window.main_menu.window()


def canvas(viewer: Any) -> Any:
    return main_window(viewer).centralWidget().findChild(QOpenGLWidget)


def open_docks(viewer: Any) -> None:
    """Open those that are not open. The first time, lay the window out as well."""
    window, first = main_window(viewer), "Inspector (daskembed)" not in viewer.window.dock_widgets
    explorer, table, run, inspector = (
        viewer.window.add_plugin_dock_widget("daskembed", name)[0]
        for name in ("Explorer", "Table", "Run", "Inspector")
    )
    if not first:
        return
    viewer.canvas.background_color_override = "white"  # the colours are chosen for it
    # The status bar lists a point's features, and would draw any markup in them.
    for label in window.statusBar().findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
    screen = window.screen().availableSize()
    room = min(_ROOM[0], screen.width()), min(_ROOM[1], screen.height())
    window.resize(max(window.width(), room[0]), max(window.height(), room[1]))
    window.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
    window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
    own = {dock.windowTitle(): dock for dock in window.findChildren(QDockWidget)}
    window.tabifyDockWidget(own["layer controls"], explorer)
    window.tabifyDockWidget(run, inspector)
    for dock in explorer, inspector:
        dock.show()
        dock.raise_()
    window.resizeDocks([explorer, inspector], [320, 520], Qt.Orientation.Horizontal)
    heights = [room[1] * 7 // 10, room[1] // 4, room[1] // 5]
    window.resizeDocks([explorer, own["layer list"], table], heights, Qt.Orientation.Vertical)


def frame(viewer: Any, layer: Any) -> None:
    """Show the whole of a map, in as many dimensions as it has."""
    if viewer.dims.ndisplay != layer.ndim:
        viewer.dims.ndisplay = layer.ndim
        viewer.scene.camera.angles = (20, 25, 0) if layer.ndim == 3 else (0, 0, 0)
    if layer.ndim == 3:  # seen in 2-D, it is then flattened and not sliced
        viewer.dims.thickness = (*viewer.dims.thickness[:-3], *[2 * WORLD] * 3)
    # Every map is centred on the origin. napari's own fit fails if 2-D and 3-D maps are mixed.
    sides = np.ptp(layer.extent.world, axis=0).clip(WORLD / 100)
    sides = sides if layer.ndim == 2 else np.linalg.norm(sides)
    viewer.scene.camera.center = (0, 0, 0)
    viewer.scene.camera.zoom = 0.94 * np.min(np.array(viewer.canvas.size) / sides)


def bind(dock: QWidget, key: str, action: Callable[[], Any]) -> None:
    """A shortcut that works anywhere in the window, for as long as the dock is open."""
    shortcut = QShortcut(QKeySequence(key), dock)
    shortcut.setObjectName("daskembed")
    shortcut.setAutoRepeat(key in ("N", "B"))  # a held key must not edit on and on
    shortcut.activated.connect(action)


def offer_keys(viewer: Any) -> None:
    """The shortcuts give way while another kind of layer, with keys of its own, is active."""
    active = viewer.layers.selection.active
    ours = active is None or {"daskembed", "overlay"} & set(active.metadata)
    for shortcut in main_window(viewer).findChildren(QShortcut, "daskembed"):
        shortcut.setEnabled(bool(ours))
