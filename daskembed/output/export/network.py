"""The neighbour graph as GraphML, which Cytoscape, Gephi and NetworkX open."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd

from daskembed.errors import InputError
from daskembed.output.colors import label_colors
from daskembed.output.export.contents import bookkeeping
from daskembed.output.selection import Selection, blocks, chosen_map, listed
from daskembed.store import Store

_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SIDE = 2000  # of the layout, in the pixels that network viewers count in


def write_network(
    store: Store, rows: Selection, path: Path, map_name: str | None, n_neighbors: int
) -> None:
    """A node for each record, and an edge where either end is among the other's nearest."""
    if "neighbors" not in store.results:
        raise InputError(f"{store.path} holds no neighbour graph; export a table instead")
    rows = np.unique(listed(rows))
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        file.write('<key id="distance" for="edge" attr.name="distance" attr.type="double"/>\n')
        for place, table in enumerate(_node_tables(store, rows, map_name)):
            if place == 0:
                file.writelines(_keys(table))
                file.write('<graph id="daskembed" edgedefault="undirected">\n')
            file.writelines(_nodes(table))
        file.writelines(_edges(store.neighbor_graph(n_neighbors), rows))
        file.write("</graph>\n</graphml>\n")


def _node_tables(store: Store, rows: np.ndarray, map_name: str | None) -> Iterator[pd.DataFrame]:
    """The records' columns, with those that give a viewer their name, colour and place."""
    colors = label_colors(store)
    points = store.coordinates(chosen_map(store, map_name), rows)[:, :2]
    points = np.nan_to_num(points) * [1, -1]  # y runs down a screen
    points *= _SIDE / (np.ptp(points, axis=0).max() or 1)
    for block in blocks(rows):
        table = store.table(rows=block).drop(columns=list(bookkeeping(store)), errors="ignore")
        x, y = points[rows.searchsorted(block)].round(1).T
        own = {"name": table["id"], "color": table["label"].map(colors), "x": x, "y": y}
        moved = {name: f"input_{name}" for name in own}
        yield table.rename(columns=moved).assign(**own)


def _keys(table: pd.DataFrame) -> Iterator[str]:
    for key, (name, column) in enumerate(table.items()):
        name, kind = quoteattr(_NOT_XML.sub(" ", name)), _TYPES.get(column.dtype.kind, "string")
        yield f'<key id="d{key}" for="node" attr.name={name} attr.type="{kind}"/>\n'


def _nodes(table: pd.DataFrame) -> Iterator[str]:
    def cells(key: int, column: pd.Series) -> list[str]:
        texts = column.astype(str).where(column.notna(), "")
        if column.dtype.kind == "b":
            texts = texts.str.lower()
        elif column.dtype.kind not in _TYPES:
            texts = [escape(_NOT_XML.sub(" ", text)) for text in texts]
        return [text and f'<data key="d{key}">{text}</data>' for text in texts]

    columns = [cells(key, column) for key, (_, column) in enumerate(table.items())]
    # IDs may repeat, so a node goes by its row number.
    for row, *data in zip(table.index, *columns, strict=True):
        yield f'<node id="n{row}">{"".join(data)}</node>\n'


def _edges(graph: Any, rows: np.ndarray) -> Iterator[str]:
    graph = graph[rows][:, rows].tocoo()
    low, high = np.sort([rows[graph.row], rows[graph.col]], axis=0)
    once = np.unique(low * (rows[-1] + 1) + high, return_index=True)[1]
    for part in blocks(once):
        for a, b, distance in zip(low[part], high[part], graph.data[part], strict=True):
            data = f'<data key="distance">{distance:.7g}</data>'
            yield f'<edge source="n{a}" target="n{b}">{data}</edge>\n'
