"""Exact neighbour graphs that never hold the matrix.

Among equally near sequences, the shorter and then the alphabetically first wins, so a graph
does not depend on input order, tiles or workers.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from daskembed.distances.collection import Collection, Items, as_strings
from daskembed.distances.measures import MEASURES
from daskembed.distances.named import distance_named
from daskembed.distances.protocol import GROUP, Distance
from daskembed.distances.selection import Selector
from daskembed.distances.tiles import size
from daskembed.kernels.keys import empty_heaps, make_keys, split_keys
from daskembed.parallel.execution import in_threads, run, spans, total_threads
from daskembed.profiles.points import as_profiles

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_REFERENCES_AT_ONCE = 4096


class Neighbors(NamedTuple):
    """Each item's nearest items, nearest first. An unfilled place holds -1 and infinity."""

    indices: np.ndarray
    distances: np.ndarray


def record_graph(
    found: Neighbors, queries: Collection, references: Collection, k: int, drop_self: bool
) -> "csr_matrix":
    """The k nearest records, from the nearest items. Copies count one by one."""
    copies = np.where(found.indices < 0, 0, references.counts[found.indices])
    taken = np.diff(copies.cumsum(axis=1).clip(max=k + drop_self), axis=1, prepend=0)
    rows = np.arange(len(taken)).repeat(taken.shape[1])
    edges = rows, found.indices.ravel(), found.distances.ravel()
    return between_records(edges, taken.ravel(), queries, references, drop_self, k)


class _Task(NamedTuple):
    """Some queries, against a share of the blocks of references from `first` on."""

    queries: slice
    share: slice = slice(None)
    first: int = 0
    keys: np.ndarray | None = None  # the nearest references before `first`


def nearest(queries: Items, references: Items, k: int, distance: Distance) -> Neighbors:
    """The k nearest references of each query. Both are anything that slices into blocks."""
    blocks = _query_spans(len(queries))
    # Too few queries to go round share out the references instead.
    ways = min(total_threads(), 1 + len(references) // 50_000) if len(blocks) == 1 else 1
    tasks = [_Task(block, slice(way, None, ways)) for block in blocks for way in range(ways)]
    keys = run(partial(_nearest, queries, references, k, distance), tasks, "Neighbours")
    keys = [np.sort(np.hstack(keys))[:, :k]] if ways > 1 else keys
    return Neighbors(*split_keys(np.concatenate([empty_heaps(0, k), *keys])))


def nearest_others(
    items: Items, k: int, distance: Distance, known: Neighbors | None = None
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
    from daskembed.kernels.heaps import offer_block

    heaps = empty_heaps(len(distances), k)

    def search(rows: slice) -> None:
        offer_block(heaps[rows], np.ascontiguousarray(distances[rows], np.float32), 0)
        heaps[rows].sort()

    in_threads(search, spans(len(distances), 1024))
    return Neighbors(*split_keys(heaps))


def without_self(found: Neighbors, items: np.ndarray | None = None) -> Neighbors:
    """Drop each item from its own row, or the farthest entry where ties have pushed it out.

    `items` are those of the rows, if they are not all the items in order.
    """
    n, k = found.indices.shape
    keep = found.indices != (np.arange(n) if items is None else items)[:, None]
    keep[keep.all(axis=1), -1] = False
    return Neighbors(*(values[keep].reshape(n, k - 1) for values in found))


def prepare(
    x: Any, y: Any, metric: str, costs: Sequence[float] | None, both_strands: bool
) -> tuple[Collection, Collection, Distance]:
    def collect(records: Any) -> Collection:
        if metric not in MEASURES:
            return Collection.of(as_strings(records))
        points: Any = MEASURES[metric].points(np.asarray(as_profiles(records)))
        return Collection(points, np.arange(len(points)))

    distance = distance_named(metric, costs, both_strands)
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
    queries: Items, references: Items, k: int, distance: Distance, task: _Task
) -> np.ndarray:
    selector = distance.selector(queries[task.queries], k)
    if task.keys is not None:
        selector.start_from(task.keys)
    _scan(selector, references, task, len(queries))
    return selector.nearest()


def _scan(selector: Selector, references: Items, task: _Task, n_queries: int) -> None:
    place = (task.queries.start + task.queries.stop) / 2 / n_queries
    blocks = _likeliest_first(task.first, len(references), place, size(task.queries))
    for block in blocks[task.share]:
        selector.offer(references[block], block.start)


def _ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`arange(start, start + size)` for each pair, joined."""
    return np.arange(sizes.sum()) + np.repeat(starts - sizes.cumsum() + sizes, sizes)


def between_records(
    edges: tuple[np.ndarray, np.ndarray, np.ndarray],
    copies: np.ndarray,
    queries: Collection,
    references: Collection,
    drop_self: bool,
    most: int | None = None,
) -> "csr_matrix":
    """Expand sorted edges between items, each to its first `copies` records, into a graph."""
    from scipy.sparse import csr_matrix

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
    return csr_matrix((distances[entries], columns[entries], starts), shape=shape)
