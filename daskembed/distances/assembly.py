"""From tiles of distances between distinct sequences to a Dask array in the records' order."""

from functools import partial
from itertools import product
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.task_spec import Task, TaskRef
from dask.tokenize import tokenize

from daskembed.distances.tiles import Tile, size
from daskembed.parallel.execution import scheduler, shares_memory, spans

CHUNK_SIDE = 1536  # a square of this fits in cache, and is a whole number of lane groups


class Records(NamedTuple):
    """One side of the result: each record's item (-1 for NaN), and the most in a chunk."""

    items: np.ndarray
    block_size: int


def in_record_order(
    graph: dict, keys: list[Any], tiles: list[Tile], rows: Records, columns: Records, lower: bool
) -> da.Array:
    """Extend a graph in which `keys` compute `tiles`. A `lower` matrix is mirrored."""
    name = f"distances-{tokenize(keys, *rows, *columns, lower)}"
    row_blocks, column_blocks = (
        spans(len(side.items), side.block_size) for side in (rows, columns)
    )
    height = max(1, CHUNK_SIDE**2 // size(column_blocks[0]))
    strips = [strip for block in row_blocks for strip in spans(block.stop, height, block.start)]
    edges = np.array([(r.start, r.stop, c.start, c.stop) for r, c in tiles])
    row_picks = [_Pick(rows.items[strip], edges) for strip in strips]
    column_picks = [_Pick(columns.items[block], edges) for block in column_blocks]
    for (i, a), (j, b) in product(enumerate(row_picks), enumerate(column_picks)):
        needed = np.flatnonzero((a.in_rows & b.in_columns) | (lower & a.in_columns & b.in_rows))
        assemble = partial(_assemble, a, b, [tiles[n] for n in needed], lower)
        graph[name, i, j] = Task((name, i, j), assemble, *(TaskRef(keys[n]) for n in needed))
    chunks = tuple(map(size, strips)), tuple(map(size, column_blocks))
    return _Distances(graph, name, chunks, meta=np.empty((0, 0), np.float32))


class _Distances(da.Array):
    """Dask would hold every chunk and then join them on one thread. Here each is made in place."""

    def compute(self, **options: Any) -> np.ndarray:
        graph, corner = dict(self.dask), (self.name, 0, 0)
        assembled = getattr(getattr(graph.get(corner), "func", None), "func", None) is _assemble
        if options or not assembled or not shares_memory():
            return super().compute(**options)
        out, keys = np.empty(self.shape, self.dtype), []
        tops, lefts = (np.cumsum([0, *sizes[:-1]]).tolist() for sizes in self.chunks)
        for (i, top), (j, left) in product(enumerate(tops), enumerate(lefts)):
            task = graph[self.name, i, j]
            graph[task.key] = Task(task.key, partial(task.func, into=(out, top, left)), *task.args)
            keys.append(task.key)
        scheduler()(graph, keys)
        return out


class _Pick:
    """The items that some records need, and the tiles whose rows or columns hold any of them."""

    def __init__(self, items: np.ndarray, tile_edges: np.ndarray) -> None:
        self.items, index = np.unique(items, return_inverse=True)
        self.index = index.astype(np.uint32)
        places = self.items.searchsorted(tile_edges)
        self.in_rows, self.in_columns = places[:, 0] < places[:, 1], places[:, 2] < places[:, 3]


def _assemble(
    rows: _Pick, columns: _Pick, tiles: list[Tile], lower: bool, *values: Any, into: Any = None
) -> np.ndarray:
    from daskembed.kernels.gathering import expand, take_from_tile

    ordered = np.empty((len(rows.items), len(columns.items)), np.float32)
    ordered[rows.items < 0] = ordered[:, columns.items < 0] = np.nan
    sides = (False, True) if lower else (False,)
    for mirrored, (tile, value) in product(sides, zip(tiles, values, strict=True)):
        corner, value = (tile.rows.start, tile.columns.start), np.require(value, None, ["C", "W"])
        take_from_tile(value, *corner, mirrored, rows.items, columns.items, ordered)
    into = into or (np.empty((len(rows.index), len(columns.index)), np.float32), 0, 0)
    expand(ordered, rows.index, columns.index, *into)
    return into[0]
