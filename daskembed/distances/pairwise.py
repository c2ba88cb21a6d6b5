"""`pairwise_distances`: the whole matrix as a lazy Dask array.

Distinct sequences are sorted by length and compared in tiles. Each chunk of the result then
picks its entries from those tiles, in input order.
"""

from collections.abc import Sequence
from functools import partial
from hashlib import blake2b
from itertools import chain, product
from typing import Any

import dask.array as da
import numpy as np
from dask.task_spec import DataNode, Task, TaskRef
from dask.tokenize import tokenize

from daskembed.distances.assembly import CHUNK_SIDE, Records, in_record_order
from daskembed.distances.collection import Collection, as_strings, lengths_of, sort_sequences
from daskembed.distances.measures import MEASURES, Measure
from daskembed.distances.named import DEFAULT_METRIC, distance_named
from daskembed.distances.protocol import Distance
from daskembed.distances.tiles import Tile, Workload, size
from daskembed.errors import InputError
from daskembed.parallel.execution import local_threads, spans
from daskembed.profiles.points import as_profiles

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

    Parameters
    ----------
    x, y
        Sequences, compared exactly as given; or rows of profiles, under an expression measure.
    metric
        The name of a distance or a measure.
    costs
        Of an insertion, a deletion and a substitution, for Levenshtein distance.
    both_strands
        Whether to compare reverse complements too.
    block_size
        Records are compared in blocks of this many, so a slice computes only its own blocks.

    Examples
    --------
    >>> pairwise_distances(["ATCAGTA", "TCGACTA"], metric="levenshtein").compute()
    array([[0., 3.],
           [3., 0.]], dtype=float32)
    """
    if block_size is not None and block_size < 1:
        raise InputError("block_size must be at least 1")
    if metric in MEASURES:
        return _between_profiles(x, y, MEASURES[metric], block_size or 2048)
    distance = distance_named(metric, costs, both_strands)
    return between_sequences(as_strings(x), y if y is None else as_strings(y), distance, block_size)


def between_sequences(
    rows: list[str], y: list[str] | None, distance: Distance, block_size: int | None = None
) -> da.Array:
    columns = rows if y is None else y
    if not rows or not columns:
        return da.zeros((len(rows), len(columns)), dtype=np.float32)
    row_lengths = lengths_of(rows)
    column_lengths = row_lengths if y is None else lengths_of(columns)
    token = _token(distance, block_size, rows, y)
    seconds = distance.seconds(row_lengths, column_lengths)
    distance = distance.for_job(row_lengths, column_lengths)
    thin = min(len(rows), len(columns)) < 8 and seconds < 1e-5 * max(len(rows), len(columns))
    if block_size is None and (seconds < 0.002 or thin):
        return _as_given(rows, columns, distance, seconds, token)
    row_side = _Side(rows, block_size or _block_size(row_lengths))
    column_side = (
        row_side if y is None else _Side(columns, block_size or _block_size(column_lengths))
    )
    return _tiled(row_side, column_side, distance, y is None and distance.symmetric, token)


def _token(distance: Distance, block_size: int | None, *sides: list[str] | None) -> str:
    """Equal calls give equal names. Dask's `tokenize` would take longer than a small job does."""
    digest = blake2b(repr((distance, block_size)).encode(), digest_size=16)
    for sequences in filter(None, sides):
        digest.update(lengths_of(sequences).tobytes())
        digest.update("".join(sequences).encode(errors="surrogatepass"))
    return digest.hexdigest()


def _as_given(
    rows: list[str], columns: list[str], metric: Distance, seconds: float, token: str
) -> da.Array:
    """For jobs so small or thin that sorting would take longer than comparing."""
    parts = 1 if seconds < 0.002 and max(len(rows), len(columns)) < 10_000 else local_threads()
    name = f"distances-{parts}-{token}"
    row_spans, column_spans = (
        spans(n, -(-n // parts) if n == max(len(rows), len(columns)) else n)
        for n in (len(rows), len(columns))
    )
    graph = {
        (name, i, j): Task((name, i, j), partial(metric.block, rows[a], columns[b]))
        for (i, a), (j, b) in product(enumerate(row_spans), enumerate(column_spans))
    }
    chunks = tuple(map(size, row_spans)), tuple(map(size, column_spans))
    return da.Array(graph, name, chunks, meta=np.empty((0, 0), np.float32))


def _block_size(lengths: np.ndarray) -> int:
    """Wide blocks sort into lanes of more even length; for short sequences, cache matters more."""
    if lengths.max() > 64:
        return _WIDEST_BLOCK
    return min(max(len(lengths) // 32, CHUNK_SIDE), _WIDEST_BLOCK)


class _Side:
    """One side's distinct sequences, sorted within the block of records where each is first met."""

    def __init__(self, sequences: list[str], block_size: int) -> None:
        seen: set[str] = set()
        blocks = []
        for block in spans(len(sequences), block_size):
            blocks.append(sort_sequences(set(sequences[block]) - seen))
            seen.update(blocks[-1])
        collection = Collection.of(sequences, list(chain(*blocks)))
        self.items, self.records = collection.items, Records(collection.index, block_size)
        ends = np.cumsum([len(block) for block in blocks]).tolist()
        self.item_blocks = [slice(end - len(b), end) for b, end in zip(blocks, ends, strict=True)]


def _tiled(rows: _Side, columns: _Side, metric: Distance, lower: bool, token: str) -> da.Array:
    workload = Workload(lengths_of(rows.items), lengths_of(columns.items), metric, lower)
    seconds = workload.task_seconds()
    tiles = [
        tile
        for block in product(rows.item_blocks, columns.item_blocks)
        for tile in workload.split(Tile(*block), seconds)
    ]
    token = tokenize(token, repr(tiles))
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

    keys = [(f"tile-{token}", number) for number in range(len(tiles))]
    return in_record_order(graph, keys, tiles, rows.records, columns.records, lower)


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
