"""`pairwise_distances`: the whole matrix as a lazy Dask array.

Distinct sequences are sorted by length and compared in tiles. Each chunk of the result then
picks its entries from those tiles, in input order.
"""

import uuid
from collections.abc import Sequence
from functools import partial
from itertools import chain, product
from typing import Any

import dask.array as da
import dask.base
import dask.local
import dask.threaded
import numpy as np
from dask.task_spec import DataNode, Task, TaskRef

from daskembed.errors import InputError
from daskembed.graphs.collection import Collection, as_strings, by_content, lengths_of
from daskembed.graphs.execution import local_threads, spans
from daskembed.graphs.measures import MEASURES, Measure
from daskembed.graphs.metrics import DEFAULT_METRIC, Metric
from daskembed.graphs.points import as_profiles
from daskembed.graphs.tiles import Tile, Workload, size

_CHUNK_AREA = 1 << 23
_WIDEST_BLOCK = 16_384


def pairwise_distances(
    x: Any,
    y: Any = None,
    metric: str = DEFAULT_METRIC,
    *,
    costs: Sequence[float] | None = None,
    both_strands: bool = False,
    block_size: int | None = None,
) -> da.Array:
    """The float32 distances from each of `x` to each of `y`, or of `x`, as a lazy Dask array.

    `x` and `y` are sequences, compared exactly as given, or rows of profiles if `metric` names an
    expression measure. `costs` are those of an insertion, a deletion and a substitution.
    Records are compared in blocks of `block_size`, so a slice computes only its own blocks.

    >>> pairwise_distances(["ATCAGTA", "TCGACTA"], metric="levenshtein").compute()
    array([[0., 3.],
           [3., 0.]], dtype=float32)
    """
    if block_size is not None and block_size < 1:
        raise InputError("block_size must be at least 1")
    if metric in MEASURES:
        return _between_profiles(x, y, MEASURES[metric], block_size or 2048)
    distance = Metric.named(metric, costs, both_strands)
    rows = as_strings(x)
    columns = rows if y is None else as_strings(y)
    if not rows or not columns:
        return da.zeros((len(rows), len(columns)), dtype=np.float32)
    row_lengths = lengths_of(rows)
    column_lengths = row_lengths if y is None else lengths_of(columns)
    distance = distance.for_job(row_lengths, column_lengths)
    seconds = distance.rapidfuzz_seconds(row_lengths, column_lengths)
    thin = min(len(rows), len(columns)) < 8 and seconds < 1e-5 * max(len(rows), len(columns))
    if block_size is None and (seconds < 0.002 or thin):
        return _as_given(rows, columns, distance, seconds)
    row_side = _Side(rows, block_size or _block_size(row_lengths))
    column_side = (
        row_side if y is None else _Side(columns, block_size or _block_size(column_lengths))
    )
    return _tiled(row_side, column_side, distance, lower=y is None and distance.symmetric)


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


def _array(graph: dict, name: str, rows: list[slice], columns: list[slice]) -> da.Array:
    chunks = tuple(map(size, rows)), tuple(map(size, columns))
    return _Distances(graph, name, chunks, meta=np.empty((0, 0), np.float32))


def _as_given(rows: list[str], columns: list[str], metric: Metric, seconds: float) -> da.Array:
    """For jobs so small or thin that sorting would take longer than comparing."""
    name, parts = f"distances-{uuid.uuid4().hex}", 1 if seconds < 0.002 else local_threads()
    row_spans, column_spans = (
        spans(n, -(-n // parts) if n == max(len(rows), len(columns)) else n)
        for n in (len(rows), len(columns))
    )
    graph = {
        (name, i, j): Task((name, i, j), partial(metric.block, rows[a], columns[b]))
        for (i, a), (j, b) in product(enumerate(row_spans), enumerate(column_spans))
    }
    return _array(graph, name, row_spans, column_spans)


def _block_size(lengths: np.ndarray) -> int:
    """Wide blocks sort into lanes of more even length; for short sequences, cache matters more."""
    widest = (
        np.clip(len(lengths) // 8, 2048, _WIDEST_BLOCK) if lengths.max() <= 64 else _WIDEST_BLOCK
    )
    return int(widest)


class _Side:
    """One side's distinct sequences, sorted within the block of records where each is first met."""

    def __init__(self, sequences: list[str], block_size: int) -> None:
        self.record_blocks = spans(len(sequences), block_size)
        seen: set[str] = set()
        blocks = []
        for block in self.record_blocks:
            blocks.append(by_content(set(sequences[block]) - seen))
            seen.update(blocks[-1])
        collection = Collection.of(sequences, list(chain(*blocks)))
        self.items, self.index = collection.items, collection.index
        ends = np.cumsum([len(block) for block in blocks]).tolist()
        self.item_blocks = [slice(end - len(b), end) for b, end in zip(blocks, ends, strict=True)]


def _tiled(rows: _Side, columns: _Side, metric: Metric, lower: bool) -> da.Array:
    token = uuid.uuid4().hex
    workload = Workload(lengths_of(rows.items), lengths_of(columns.items), metric, lower)
    seconds = workload.task_seconds()
    tiles = [
        tile
        for block in product(rows.item_blocks, columns.item_blocks)
        for tile in workload.split(Tile(*block), seconds)
    ]
    graph: dict[Any, Any] = {}

    def sequences(side: _Side, span: slice) -> TaskRef:
        key = (f"sequences-{token}", int(side is rows), span.start, span.stop)
        if key not in graph:
            graph[key] = DataNode(key, side.items[span])
        return TaskRef(key)

    for number, tile in enumerate(tiles):
        key = (f"tile-{token}", number)
        operands = sequences(rows, tile.rows), sequences(columns, tile.columns)
        graph[key] = Task(key, metric.block, *operands, tile.diagonal if lower else None)

    name = f"distances-{token}"
    height = max(1, _CHUNK_AREA // size(columns.record_blocks[0]))
    strips = [s for block in rows.record_blocks for s in spans(block.stop, height, block.start)]
    edges = np.array([(r.start, r.stop, c.start, c.stop) for r, c in tiles])
    row_picks = [_Pick(rows.index[strip], edges) for strip in strips]
    column_picks = [_Pick(columns.index[block], edges) for block in columns.record_blocks]
    for (i, a), (j, b) in product(enumerate(row_picks), enumerate(column_picks)):
        needed = np.flatnonzero((a.in_rows & b.in_columns) | (lower & a.in_columns & b.in_rows))
        assemble = partial(_assemble, a.order, b.order, [tiles[n] for n in needed], lower)
        inputs = (TaskRef((f"tile-{token}", int(n))) for n in needed)
        graph[name, i, j] = Task((name, i, j), assemble, *inputs)
    return _array(graph, name, strips, columns.record_blocks)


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


def _between_profiles(x: Any, y: Any, measure: Measure, block_size: int) -> da.Array:
    measure.require_pairwise()
    rows, columns = (
        da.asarray(as_profiles(profiles))
        .rechunk((block_size, -1))
        .map_blocks(measure.points, meta=np.empty((0, 0), np.float32))
        for profiles in (x, x if y is None else y)
    )
    if rows.shape[1] != columns.shape[1]:
        raise InputError(f"x has {rows.shape[1]} time points, but y has {columns.shape[1]}")
    meta = np.empty((0, 0), np.float32)
    out = da.blockwise(measure.block, "ij", rows, "it", columns, "jt", concatenate=True, meta=meta)
    return out if y is not None else out.map_blocks(_zero_diagonal, meta=meta)


def _zero_diagonal(block: np.ndarray, block_id: tuple[int, ...] = ()) -> np.ndarray:
    """Rounding leaves a profile a hair away from itself. An undefined one stays NaN."""
    if block_id[0] == block_id[1]:
        block = block.copy()
        np.fill_diagonal(block, block.diagonal() * 0)
    return block
