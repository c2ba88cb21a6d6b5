"""From tiles of distances between distinct sequences to a Dask array in the records' order."""

import uuid
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import dask.array as da
import dask.base
import dask.local
import dask.threaded
import numpy as np
from dask.task_spec import Task, TaskRef

from daskembed.graphs.execution import spans
from daskembed.graphs.tiles import Tile, size

_CHUNK_AREA = 1 << 23


class Records(NamedTuple):
    """One side of the result: each record's item (-1 for NaN), and the most in a chunk."""

    items: np.ndarray
    block_size: int


def in_record_order(
    graph: dict, keys: list[Any], tiles: list[Tile], rows: Records, columns: Records, lower: bool
) -> da.Array:
    """Extend a graph in which `keys` compute `tiles`. A `lower` matrix is mirrored."""
    name = f"distances-{uuid.uuid4().hex}"
    row_blocks, column_blocks = (
        spans(len(side.items), side.block_size) for side in (rows, columns)
    )
    height = max(1, _CHUNK_AREA // size(column_blocks[0]))
    strips = [strip for block in row_blocks for strip in spans(block.stop, height, block.start)]
    edges = np.array([(r.start, r.stop, c.start, c.stop) for r, c in tiles])
    row_picks = [_Pick(rows.items[strip], edges) for strip in strips]
    column_picks = [_Pick(columns.items[block], edges) for block in column_blocks]
    for (i, a), (j, b) in product(enumerate(row_picks), enumerate(column_picks)):
        needed = np.flatnonzero((a.in_rows & b.in_columns) | (lower & a.in_columns & b.in_rows))
        assemble = partial(_assemble, a.order, b.order, [tiles[n] for n in needed], lower)
        graph[name, i, j] = Task((name, i, j), assemble, *(TaskRef(keys[n]) for n in needed))
    return chunked_array(graph, name, strips, column_blocks)


class _Distances(da.Array):
    """Dask would join the chunks on one thread at the end; this has each task copy its own."""

    def compute(self, **options: Any) -> np.ndarray:
        scheduler = dask.base.get_scheduler(scheduler=options.get("scheduler"), collections=[self])
        if scheduler not in (dask.threaded.get, dask.local.get_sync) or options:
            return super().compute(**options)
        out = np.empty(self.shape, self.dtype)
        places = zip(
            np.ndindex(self.numblocks), da.core.slices_from_chunks(self.chunks), strict=True
        )
        copies = {
            ("copy", *at): Task(
                ("copy", *at), partial(np.copyto, out[place]), TaskRef((self.name, *at))
            )
            for at, place in places
        }
        scheduler({**self.dask, **copies}, list(copies))
        return out


def chunked_array(graph: dict, name: str, rows: list[slice], columns: list[slice]) -> da.Array:
    chunks = tuple(map(size, rows)), tuple(map(size, columns))
    return _Distances(graph, name, chunks, meta=np.empty((0, 0), np.float32))


class _Pick:
    """The items that some records need, and the tiles whose rows or columns hold any of them."""

    def __init__(self, index: np.ndarray, tile_edges: np.ndarray) -> None:
        self.order = np.unique(index, return_inverse=True)
        places = self.order[0].searchsorted(tile_edges)
        self.in_rows, self.in_columns = places[:, 0] < places[:, 1], places[:, 2] < places[:, 3]


def _within(items: np.ndarray, span: slice) -> tuple[slice, Any]:
    """Where the sorted `items` that lie in `span` are, and how to take them from it."""
    first, last = items.searchsorted([span.start, span.stop])
    whole = last - first == size(span)
    return slice(first, last), slice(None) if whole else items[first:last] - span.start


def _assemble(rows: Any, columns: Any, tiles: list[Tile], lower: bool, *values: Any) -> np.ndarray:
    (row_items, row_index), (column_items, column_index) = rows, columns
    ordered = np.full((len(row_items), len(column_items)), np.nan, np.float32)
    for tile, value in zip(tiles, values, strict=True):
        for (a, b), entries in [(tile, value), (tile[::-1], value.T)][: 1 + lower]:
            (to_rows, from_rows), (to_columns, from_columns) = (
                _within(row_items, a),
                _within(column_items, b),
            )
            if size(to_rows) and size(to_columns):
                # Past the diagonal a tile holds NaN, which `fmax` lets its mirror image fill.
                target = ordered[to_rows, to_columns]
                np.fmax(target, entries[from_rows][:, from_columns], out=target)
    return ordered.take(column_index, axis=1)[row_index]
