"""Keeping napari's layers and the store in step with the state that the docks share."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from qtpy.QtCore import QTimer, Signal

import daskembed as de
from daskembed.wording import counted

from . import window
from .layers import LayerData, map_layers
from .names import Names
from .overlays import Overlays
from .pointer import Pointer
from .records import Records
from .state import NO_ROWS, State


class Session(State):
    _answered = Signal(object, object)

    def __init__(self, viewer: Any) -> None:
        super().__init__(viewer)
        self.overlays, self.pointer = Overlays(self), Pointer(self)
        self.names = Names(self, self.pointer)
        self._searcher, self._search = ThreadPoolExecutor(1), Future[Any]()
        self._answered.connect(self._deliver)
        self.selected.connect(self._on_selected)
        self._arrival = QTimer(self, singleShot=True, timeout=self._adopt)
        self._settling = QTimer(self, singleShot=True, interval=50, timeout=self._reframe)
        viewer.layers.events.inserted.connect(self._on_inserted)
        viewer.layers.events.removing.connect(self._on_removing)
        viewer.layers.events.removed.connect(self._on_removed)
        viewer.layers.selection.events.active.connect(self._on_activated)
        for layer in self.layers():
            self._watch(layer)

    @classmethod
    def of(cls, viewer: Any) -> "Session":
        viewer = getattr(viewer, "__wrapped__", viewer)  # docks are given a slow proxy
        return window.main_window(viewer).findChild(cls) or cls(viewer)

    def layers(self, records: Records | None = None) -> list[Any]:
        """The maps of one store, or of all."""
        maps = [layer for layer in self.viewer.layers if "daskembed" in layer.metadata]
        return [layer for layer in maps if records in (None, layer.metadata["daskembed"])]

    def open(self, path: str) -> None:
        with self.reporting():
            self.add(map_layers(path))

    def add(self, layers: list[LayerData]) -> None:
        for data, options, _ in layers:
            self.viewer.add_points(data, **options)
        self._adopt()

    def show(self, layer: Any) -> None:
        """Switch to a map, of this store or another."""
        if layer is self.layer:
            return
        old = self.records if self.layer is not None else None
        self.overlays.clear()
        self.layer, self.records = layer, layer.metadata["daskembed"]
        if old is None or not _same_records(old, self.records):
            self.selection, self.column = NO_ROWS, ""
        if old is not self.records:
            self.hidden = np.zeros(len(self.records), bool)
        name = layer.metadata["map"]
        if self.column not in self.records.table:
            self.column = self.records.default_column(name)
        elif self.column.endswith("_cluster") and f"{name}_cluster" in self.records.table:
            self.column = f"{name}_cluster"
        for other in self.layers():
            if other is not layer and other.visible:
                other.visible = False
        window.frame(self.viewer, layer)
        self._paint()
        if not layer.visible:
            layer.visible = True
        self.viewer.layers.selection.active = layer
        layer.editable = False  # points are records: they may not be moved, added or deleted
        if old is not self.records:
            self.query = None
            self.opened.emit()
        self.map_changed.emit()
        self.recolored.emit()

    def color_by(self, column: str) -> None:
        self.column = column
        self._paint()
        self.recolored.emit()

    def hide(self, hidden: np.ndarray) -> None:
        """Hide the records of this mask, and show the others."""
        self.hidden = hidden
        self._paint()
        self.hid.emit()

    def edit(self, rows: np.ndarray, change: Callable[[], Any]) -> bool:
        """Make a change of these rows in the store, and show it. Whether it was saved."""
        with self.reporting():
            change()
            self._show_edit(rows)
            return True
        return False

    def set_label(self, rows: np.ndarray, label: str, rank: str | None = None) -> bool:
        return self.edit(rows, lambda: self.records.store.edits.set_label(rows, label, rank=rank))

    def undo(self) -> None:
        with self.reporting():
            if len(rows := self.records.store.edits.undo()):
                self._show_edit(rows)
                self.select(rows)
                self.pointer.bring_into_view()
            self.said.emit(f"Undid the last edit of {counted(len(rows), 'record')}.")

    def in_background(self, work: Callable[[de.Store], Any], then: Callable[[Any], None]) -> None:
        """Read the store off the window's thread. Only the latest request is answered."""
        self._search.cancel()
        self._search = self._searcher.submit(_quietly, work, self.records)
        self._search.add_done_callback(lambda future: self._answered.emit(future, then))

    def _on_selected(self) -> None:
        self._search.cancel()
        self._search = Future()  # so that an answer still on its way is dropped
        self.overlays.highlight()

    def _deliver(self, future: Future, then: Callable[[Any], None]) -> None:
        if future is self._search and not future.cancelled() and self.layer is not None:
            with self.reporting():
                then(future.result())

    def _paint(self) -> None:
        # Assigning `face_color` would validate the colours, and upload all points twice.
        self.layer.shown[:] = ~self.hidden[self.rows]
        colors = self.coloring.rgba.take(self.coloring.shades[self.rows], axis=0)
        colors[~self.layer.shown] = 0
        if not np.array_equal(self.layer.face_color, colors):
            self.layer.face_color[:] = colors
            if self.layer.visible:
                self.layer.events.face_color()
        self.overlays.highlight()

    def _show_edit(self, rows: np.ndarray) -> None:
        self.records.reread_labels(rows)
        for layer in self.layers(self.records):
            for name in self.records.edited_columns:
                layer.features[name] = self.records.table[name].array[layer.metadata["rows"]]
            layer.events.features()
        if self.column in self.records.edited_columns:
            self.color_by(self.column)
        self.edited.emit()

    def _on_inserted(self, event: Any) -> None:
        if "daskembed" in event.value.metadata:
            self._watch(event.value)

    def _watch(self, layer: Any) -> None:
        # napari turns every point's symbol into text at each redraw, slowly unless it is text.
        layer.symbol[:] = "disc"
        layer.events.visible.connect(self._on_visible)
        layer.events.data.connect(self._on_data)
        layer.selected_data.events.items_changed.connect(self._on_points_selected)
        # Laying out the docks would draw a million points many times over.
        window.canvas(self.viewer).setUpdatesEnabled(False)
        self._arrival.start()  # once the store's other maps are in as well

    def _adopt(self) -> None:
        """Show the store that came last, in the place of an earlier opening of it."""
        self._arrival.stop()
        self._settling.start()
        if not self.layers():
            return
        newest = self.layers()[-1].metadata["daskembed"]
        path, maps = newest.store.path, self.layers(newest)
        stale = [old for old in self.layers() if old.metadata["daskembed"].store.path == path]
        wanted = self.layer.metadata["map"] if self.layer in stale else None
        window.open_docks(self.viewer)
        self.show(next((new for new in maps if new.metadata["map"] == wanted), maps[-1]))
        for layer in stale:
            if layer not in maps:
                self.viewer.layers.remove(layer)
        for layer in maps:
            layer.name = layer.metadata["map"]

    def _reframe(self) -> None:
        """Once the docks have taken their room."""
        window.canvas(self.viewer).setUpdatesEnabled(True)
        if self.layer is not None:
            window.frame(self.viewer, self.layer)

    def _on_removing(self) -> None:
        # napari flushes its OpenGL commands into whichever context is current, and can crash.
        window.canvas(self.viewer).makeCurrent()

    def _on_removed(self, event: Any) -> None:
        if event.value is self.layer:
            self.layer, self.selection = None, NO_ROWS
            self.opened.emit()
            QTimer.singleShot(0, self._after_removal)

    def _after_removal(self) -> None:
        if self.layer is None:
            self.overlays.clear()
            if self.layers():
                self.show(self.layers()[-1])

    def _on_activated(self, event: Any) -> None:
        window.offer_keys(self.viewer)
        switching = self.layer is not None and self.layer in self.viewer.layers
        if switching and not self._arrival.isActive() and event.value in self.layers(self.records):
            self.show(event.value)

    def _on_visible(self, event: Any) -> None:
        if event.source.visible and event.source in self.viewer.layers:
            self.show(event.source)
        self.names.refresh_soon()

    def _on_data(self, event: Any) -> None:
        if event.action in ("added", "removed", "changed"):
            path = event.source.metadata["daskembed"].store.path
            self.said.emit("A map's points cannot be edited, so it was opened again.")
            QTimer.singleShot(0, lambda: self.open(path))

    def _on_points_selected(self) -> None:
        QTimer.singleShot(0, self._take_selected_points)

    def _take_selected_points(self) -> None:
        """A selection made through napari, or by another plugin, becomes ours."""
        if self.layer is not None and self.layer.selected_data:
            places = np.fromiter(self.layer.selected_data, np.int64)
            self.layer.selected_data = set()
            self.select(np.sort(self.rows[places]))


def _same_records(old: Records, new: Records) -> bool:
    return old.store.id == new.store.id and len(old) <= len(new)


def _quietly(work: Callable[[de.Store], Any], records: Records) -> Any:
    with de.progress.listening(lambda step, share: None):  # else a terminal would show a bar
        return work(records.background_store)
