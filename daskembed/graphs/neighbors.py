"""Exact neighbour graphs that never hold the matrix.

Among equally near sequences, the shorter and then the alphabetically first wins, so a graph
does not depend on input order, tiles or workers.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from daskembed.errors import InputError
from daskembed.graphs.collection import Collection, as_strings
from daskembed.graphs.execution import in_threads, run, spans, total_threads
from daskembed.graphs.measures import MEASURES, Measure
from daskembed.graphs.metrics import DEFAULT_METRIC, GROUP, Metric, pack
from daskembed.graphs.points import as_profiles
from daskembed.graphs.tiles import size
from daskembed.kernels.heaps import empty_heaps, make_keys, offer_block, split_keys

_REFERENCES_AT_ONCE = 4096


class Neighbors(NamedTuple):
    """Each item's nearest items, nearest first. An unfilled place holds -1 and infinity."""

    indices: np.ndarray
    distances: np.ndarray


def kneighbors_graph(
    x: Any,
    n_neighbors: int,
    *,
    y: Any = None,
    metric: str = DEFAULT_METRIC,
    costs: Sequence[float] | None = None,
    both_strands: bool = False,
) -> sparse.csr_matrix:
    """The distances from each of `x` to its nearest in `y`, or among the others of `x`.

    Each row of the result is sorted by distance, and stores its zeros.

    >>> kneighbors_graph(["AAAA", "AAAC", "CCCC"], 1).indices
    array([1, 0, 1], dtype=int32)
    """
    queries, references, distance = _prepare(x, y, metric, costs, both_strands)
    available = len(references.index) - (y is None)
    if not isinstance(n_neighbors, int | np.integer) or not 1 <= n_neighbors <= available:
        raise InputError(f"n_neighbors must be a whole number from 1 to {available}")
    needed = int(n_neighbors) + (y is None)
    found = nearest(queries.items, references.items, min(needed, len(references.items)), distance)
    return record_graph(found, queries, references, int(n_neighbors), drop_self=y is None)


def record_graph(
    found: Neighbors, queries: Collection, references: Collection, k: int, drop_self: bool
) -> sparse.csr_matrix:
    """The k nearest records, from the nearest items. Copies count one by one."""
    copies = np.where(found.indices < 0, 0, references.counts[found.indices])
    taken = np.diff(copies.cumsum(axis=1).clip(max=k + drop_self), axis=1, prepend=0)
    rows = np.arange(len(taken)).repeat(taken.shape[1])
    edges = rows, found.indices.ravel(), found.distances.ravel()
    return _between_records(edges, taken.ravel(), queries, references, drop_self, k)


def radius_neighbors_graph(
    x: Any,
    radius: float,
    *,
    y: Any = None,
    metric: str = DEFAULT_METRIC,
    costs: Sequence[float] | None = None,
    both_strands: bool = False,
) -> sparse.csr_matrix:
    """The distances from each of `x` to all within `radius`, inclusive. See `kneighbors_graph`."""
    queries, references, distance = _prepare(x, y, metric, costs, both_strands)
    if not radius >= 0:
        raise InputError("radius must be 0 or more")
    # Through its decimal form, 0.2 is the same radius in every float type.
    search = partial(_within, queries.items, references.items, np.float32(str(radius)), distance)
    found = run(search, _query_spans(len(queries.items)), "Neighbours")
    rows, keys = np.concatenate([np.empty((0, 2), np.int64), *found]).T
    columns, distances = split_keys(keys)
    copies = references.counts[columns]
    return _between_records((rows, columns, distances), copies, queries, references, y is None)


class _Task(NamedTuple):
    """Some queries, against a share of the blocks of references from `first` on."""

    queries: slice
    share: slice = slice(None)
    first: int = 0
    keys: np.ndarray | None = None  # the nearest references before `first`


def nearest(queries: Any, references: Any, k: int, distance: Metric | Measure) -> Neighbors:
    """The k nearest references of each query. Both are anything that slices into blocks."""
    blocks = _query_spans(len(queries))
    # Too few queries to go round share out the references instead.
    ways = min(total_threads(), 1 + len(references) // 50_000) if len(blocks) == 1 else 1
    tasks = [_Task(block, slice(way, None, ways)) for block in blocks for way in range(ways)]
    keys = run(partial(_nearest, queries, references, k, distance), tasks, "Neighbours")
    keys = [np.sort(np.hstack(keys))[:, :k]] if ways > 1 else keys
    return Neighbors(*split_keys(np.concatenate([empty_heaps(0, k), *keys])))


def nearest_others(
    items: Any, k: int, distance: Metric | Measure, known: Neighbors | None = None
) -> Neighbors:
    """`known` is the answer for the first items alone. They are then not compared again."""
    if known is None:
        return without_self(nearest(items, items, k + 1, distance))
    n_old = len(known.indices)
    own = np.arange(n_old)  # as keys: each item, at distance 0
    keys = np.column_stack([own, make_keys(known.distances, known.indices.view(np.uint32))])
    new = [_Task(block) for block in _query_spans(len(items), n_old)]
    old = [_Task(block, first=n_old, keys=keys[block]) for block in _query_spans(n_old)]
    found = run(partial(_nearest, items, items, k + 1, distance), new + old, "Neighbours")
    return without_self(Neighbors(*split_keys(np.vstack(found[len(new) :] + found[: len(new)]))))


def nearest_in_matrix(distances: np.ndarray, k: int) -> Neighbors:
    """The k nearest columns of each row of a gathered block."""
    heaps = empty_heaps(len(distances), k)

    def search(rows: slice) -> None:
        offer_block(heaps[rows], np.ascontiguousarray(distances[rows], np.float32), 0)
        heaps[rows].sort()

    in_threads(search, spans(len(distances), 1024))
    return Neighbors(*split_keys(heaps))


def without_self(found: Neighbors) -> Neighbors:
    """Drop each item from its own row, or the farthest entry where ties have pushed it out."""
    n, k = found.indices.shape
    keep = found.indices != np.arange(n)[:, None]
    keep[keep.all(axis=1), -1] = False
    return Neighbors(*(values[keep].reshape(n, k - 1) for values in found))


def _prepare(
    x: Any, y: Any, metric: str, costs: Sequence[float] | None, both_strands: bool
) -> tuple[Collection, Collection, Metric | Measure]:
    def collect(records: Any) -> Collection:
        if metric not in MEASURES:
            return Collection.of(as_strings(records))
        points: Any = MEASURES[metric].points(np.asarray(as_profiles(records)))
        return Collection(points, np.arange(len(points)))

    distance = MEASURES.get(metric) or Metric.named(metric, costs, both_strands)
    queries = collect(x)
    return queries, queries if y is None else collect(y), distance


def _query_spans(n: int, first: int = 0) -> list[slice]:
    """Every task fills its own lanes, which only many queries repay."""
    return spans(n, int(np.clip((n - first) // (8 * total_threads()), 256, 8192)), first)


def _likeliest_first(first: int, n_references: int, place: float, n_queries: int) -> list[slice]:
    """Blocks of references, starting at the queries' own place, as a share of the way through.

    Both sides are sorted by length, so the likeliest neighbours come first, and a tight bound
    prunes the rest.
    """
    step = int(np.clip(n_references // 8192 * GROUP, GROUP, _REFERENCES_AT_ONCE))
    step *= 8 if n_queries < 16 else 1  # then reading is the cost, and large reads are cheaper
    middle = place * n_references - step / 2
    return sorted(spans(n_references, step, first), key=lambda block: abs(block.start - middle))


def _nearest(
    queries: Any, references: Any, k: int, distance: Metric | Measure, task: _Task
) -> np.ndarray:
    start = empty_heaps(size(task.queries), k)
    if task.keys is not None:
        start[:, -task.keys.shape[1] :] = np.sort(task.keys)[:, ::-1]  # descending is a heap
    # Each strand has its own heaps, or a reference could enter one twice.
    heaps = [start.copy() for _ in range(1 + distance.both_strands)]
    _search(queries, references, distance, task, np.float32(np.inf), heaps)
    keys = np.hstack(heaps)
    keys.sort()
    if len(heaps) > 1:
        by_index = np.argsort(keys & 0xFFFFFFFF, axis=1, kind="stable")
        keys = np.take_along_axis(keys, by_index, axis=1)
        repeated = np.diff(keys & 0xFFFFFFFF, axis=1, prepend=-1) == 0
        keys = np.sort(np.where(repeated, empty_heaps(1, 1), keys))
    return keys[:, :k]


def _within(
    queries: Any, references: Any, radius: np.float32, distance: Metric | Measure, span: slice
) -> np.ndarray:
    no_heaps = [empty_heaps(size(span), 0)] * (1 + distance.both_strands)
    pairs = np.concatenate(_search(queries, references, distance, _Task(span), radius, no_heaps))
    pairs = pairs[np.lexsort(pairs.T[::-1])] + [span.start, 0]
    if distance.both_strands:
        _, nearer_strand = np.unique(
            pairs[:, 0] << 32 | pairs[:, 1] & 0xFFFFFFFF, return_index=True
        )
        pairs = pairs[np.sort(nearer_strand)]
    return pairs


def _search(
    queries: Any,
    references: Any,
    distance: Any,
    task: _Task,
    radius: np.float32,
    heaps: list[np.ndarray],
) -> list[np.ndarray]:
    """Fill the heaps, or if they have no room, collect the (query, key) pairs within `radius`."""
    from daskembed.kernels.levenshtein import select_near

    rows, pairs = queries[task.queries], [np.empty((0, 2), np.int64)]
    packable = isinstance(distance, Metric) and all(map(str.isascii, rows))
    packed = [pack(strand) for strand in distance.strands(rows)] if packable else []
    place = (task.queries.start + task.queries.stop) / 2 / len(queries)
    for block in _likeliest_first(task.first, len(references), place, len(rows))[task.share]:
        start, items = block.start, references[block]
        if packable and distance.kernel_serves(rows, items):
            targets = *pack(items), start, distance.normalized, radius
            pairs += [select_near(*q, *targets, h) for q, h in zip(packed, heaps, strict=True)]
            continue
        for part in spans(len(rows), 512):
            found = np.ascontiguousarray(distance.block(rows[part], items))
            if heaps[0].size:
                offer_block(heaps[0][part], found, start)
            else:
                i, j = np.nonzero(found <= radius)
                keys = make_keys(found[i, j], start + j)
                pairs.append(np.column_stack([part.start + i, keys]))
    return pairs


def _ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`arange(start, start + size)` for each pair, joined."""
    return np.arange(sizes.sum()) + np.repeat(starts - sizes.cumsum() + sizes, sizes)


def _between_records(
    edges: tuple[np.ndarray, np.ndarray, np.ndarray],
    copies: np.ndarray,
    queries: Collection,
    references: Collection,
    drop_self: bool,
    most: int | None = None,
) -> sparse.csr_matrix:
    """Expand sorted edges between items, each to its first `copies` records, into a graph."""
    rows, columns, distances = edges
    counts = references.counts
    records = np.argsort(references.index, kind="stable")
    columns = records[_ranges((counts.cumsum() - counts)[columns], copies)]
    distances = distances.repeat(copies)
    item_sizes = np.bincount(rows, copies, len(queries.items)).astype(np.int64)

    sizes = item_sizes[queries.index]
    entries = _ranges((item_sizes.cumsum() - item_sizes)[queries.index], sizes)
    owners = np.arange(len(sizes)).repeat(sizes)
    if drop_self:
        others = columns[entries] != owners
        entries, owners = entries[others], owners[others]
        sizes = np.bincount(owners, minlength=len(sizes))
    if most is not None and sizes.max(initial=0) > most:
        entries = entries[_ranges(sizes.cumsum() - sizes, sizes.clip(max=most))]
        sizes = sizes.clip(max=most)
    starts = np.concatenate([[0], sizes.cumsum()])
    shape = len(queries.index), len(references.index)
    return sparse.csr_matrix((distances[entries], columns[entries], starts), shape=shape)
