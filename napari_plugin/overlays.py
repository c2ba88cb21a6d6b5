"""The layers drawn over a map: the selection, its neighbours, and the whole neighbour map."""

from typing import Any

import numpy as np
from napari.layers import Points, Vectors
from qtpy.QtCore import QTimer

from .layers import WORLD
from .state import State

_FEW = 30  # so few selected points are enlarged
_LINE_PIXELS = {"neighbours": 1.5, "neighbour map": 1.0}
_NEAREST, _SECOND = (0.85, 0.1, 0.1, 1), (0.1, 0.3, 0.9, 1)


class Overlays:
    """Each costs in proportion to what it shows, whatever the size of the map."""

    def __init__(self, state: State) -> None:
        self._state, self._viewer = state, state.viewer
        self._layers: dict[str, Any] = {}
        self._zoomed = QTimer(state, singleShot=True, interval=100, timeout=self._thin_lines)
        self._viewer.scene.camera.events.zoom.connect(self._on_zoom)

    def clear(self) -> None:
        for name in list(self._layers):
            self.remove(name)

    def remove(self, name: str) -> None:
        if (layer := self._existing(name)) is not None:
            self._viewer.layers.selection.discard(layer)
            self._viewer.layers.remove(layer)

    def highlight(self) -> None:
        """Draw the selected points again, on top, and let the others fade."""
        state, base = self._state, self._state.layer
        places = state.places(state.selection)
        places = places[places >= 0]
        faded = min(0.25, 20 / len(base.data) ** 0.5)  # fainter where many points pile up
        if base.opacity != (opacity := faded if len(places) > 1 else 1.0):
            base.opacity = opacity  # which goes over all points, for the thumbnail
        if not len(places) and self._existing("selection") is None:
            return
        layer = self._layer("selection", Points, border_color="black", size=base.size[0])
        few = len(places) <= _FEW
        with layer.events.set_data.blocker():  # each step would upload the points again
            layer.data = base.data[places]
        shades = state.coloring.shades[state.rows[places]]
        layer.face_color[:] = state.coloring.rgba[shades]
        layer.size[:] = WORLD / 50 / base.scale[-1] if few else 1.3 * base.size[0]
        layer.symbol[:] = "disc"
        layer.border_width[:] = 0.1 * few
        layer.canvas_size_limits = (10, 14) if few else base.canvas_size_limits
        layer.refresh()

    def link(self, row: int, others: np.ndarray, chosen: int = -1) -> None:
        """Join a record to its neighbours."""
        if len(others) or self._existing("neighbours") is not None:
            colors = np.where((others == chosen)[:, None], _NEAREST, (0.2, 0.2, 0.2, 0.7))
            self._lines("neighbours", np.full(len(others), row), others, colors)

    def neighbor_map(self, graph: Any) -> None:
        """Join every record to its nearest neighbour in red, and its second nearest in blue."""
        starts = np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))
        second = np.arange(len(starts)) > graph.indptr[starts]
        colors = np.where(second[:, None], _SECOND, _NEAREST) * (1, 1, 1, 0.5)
        order = np.argsort(~second, kind="stable")  # red on top
        self._lines("neighbour map", starts[order], graph.indices[order], colors[order])

    def _lines(self, name: str, starts: np.ndarray, ends: np.ndarray, colors: np.ndarray) -> None:
        points = self._state.layer.data
        starts, ends = self._state.places(starts), self._state.places(ends)
        drawn = (starts >= 0) & (ends >= 0)
        starts, ends = points[starts[drawn]], points[ends[drawn]]
        layer = self._layer(name, Vectors, vector_style="line", edge_width=self._width(name))
        layer.data = np.stack([starts, ends - starts], axis=1)
        if drawn.any():
            layer.edge_color = colors[drawn]

    def _existing(self, name: str) -> Any:
        layer = self._layers.get(name)
        return layer if layer is not None and layer in self._viewer.layers else None

    def _layer(self, name: str, kind: Any, **style: Any) -> Any:
        if self._existing(name) is None:
            base, layers = self._state.layer, self._viewer.layers
            frame = {"ndim": base.ndim, "scale": base.scale, "translate": base.translate}
            options = {"name": name, "blending": base.blending, "metadata": {"overlay": name}}
            layer = self._layers[name] = kind(**frame, **options, **style)
            # Lines go under the points, but for those of the selection.
            place = {"selection": len(layers), "neighbours": layers.index(base) + 1}.get(name, 0)
            layers.insert(place, layer)
            layer.editable, layers.selection.active = False, base
        return self._layers[name]

    def _width(self, name: str) -> float:
        """napari measures a line's width in the data's units, and not in pixels."""
        return _LINE_PIXELS[name] / self._viewer.scene.camera.zoom / self._state.layer.scale[-1]

    def _on_zoom(self) -> None:
        self._zoomed.start()

    def _thin_lines(self) -> None:
        for name in _LINE_PIXELS:
            if self._state.layer is not None and (layer := self._existing(name)) is not None:
                layer.edge_width = self._width(name)
