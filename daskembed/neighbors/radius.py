"""Exact graphs of all pairs within a radius."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from daskembed.distances.collection import Items, as_strings
from daskembed.distances.edit import EditDistance
from daskembed.distances.named import DEFAULT_METRIC, distance_named
from daskembed.distances.protocol import GROUP, Distance
from daskembed.errors import InputError
from daskembed.kernels.keys import make_keys, split_keys
from daskembed.neighbors.exact import between_records, prepare
from daskembed.neighbors.few_edits import MAX_EDITS, graph_within_edits
from daskembed.parallel.execution import run, spans, total_threads

_FEWEST_HASHED = 3000  # with fewer on either side, comparing all pairs is as fast


def radius_neighbors_graph(
    x: Any,
    radius: float,
    *,
    y: Any = None,
    metric: str = DEFAULT_METRIC,
    costs: Sequence[float] | None = None,
    both_strands: bool = False,
) -> sparse.csr_matrix:
    """The distances from each of `x` to all that lie within `radius` of it.

    A Levenshtein radius that allows two edits at most takes near-linear time. Any other compares
    all pairs.

    Parameters
    ----------
    x
        Sequences, or rows of profiles if `metric` names an expression measure.
    radius
        The largest distance to keep.
    y
        The records to search among. By default, the others of `x`.
    metric
        The name of the distance.
    costs
        Those of an insertion, a deletion and a substitution.
    both_strands
        Whether to take the nearer of a sequence and its reverse complement.

    Returns
    -------
    A sparse matrix that stores its zeros. Each row is sorted by distance.

    >>> radius_neighbors_graph(["AAAA", "AAAC", "CCCC"], 1, metric="levenshtein").indices
    array([1, 0], dtype=int32)
    """
    if not radius >= 0:
        raise InputError("radius must be 0 or more")
    radius = float(str(radius))  # through its decimal form, 0.2 is the same in every float type
    distance = distance_named(metric, costs, both_strands)
    if _counts_edits(distance):
        x, y = as_strings(x), None if y is None else as_strings(y)
        if (graph := hashed_graph(x, x if y is None else y, radius, distance)) is not None:
            return graph
    queries, references, distance = prepare(x, y, metric, costs, both_strands)
    rows, keys = _scanned(queries.items, references.items, radius, distance)
    columns, distances = split_keys(keys)
    edges, copies = (rows, columns, distances), references.counts[columns]
    return between_records(edges, copies, queries, references, drop_self=y is None)


def _scanned(
    queries: Items, references: Items, radius: float, distance: Distance
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's query and its reference's key, sorted, by comparing all pairs."""
    mirrored = queries is references and distance.symmetric
    step = int(np.clip(len(queries) // (16 * total_threads() * GROUP), 1, 16)) * GROUP
    scan = partial(_scan, queries, references, radius, distance, mirrored)
    found = run(scan, spans(len(queries), step)[::-1], "Neighbours")  # the longest tasks first
    rows, keys = np.concatenate([np.empty((0, 2), np.int64), *found[::-1]]).T
    if not mirrored:
        return rows, keys
    columns, distances = split_keys(keys)
    other_half = columns // step < rows // step
    keys = np.concatenate([keys, make_keys(distances[other_half], rows[other_half])])
    rows = np.concatenate([rows, columns[other_half]])
    order = np.lexsort((keys, rows))
    return rows[order], keys[order]


def _scan(
    queries: Items,
    references: Items,
    radius: float,
    distance: Distance,
    mirrored: bool,
    span: slice,
) -> np.ndarray:
    selector = distance.selector(queries[span], radius=radius)
    for block in spans(span.stop if mirrored else len(references), 4 * GROUP):
        selector.offer(references[block], block.start)
    pairs = selector.within()
    pairs[:, 0] += span.start
    return pairs


def hashed_graph(
    queries: list[str], references: list[str], radius: float, distance: Distance
) -> sparse.csr_matrix | None:
    """The radius graph, if hashing can find it and is the faster way.

    Given one list twice, a record is not its own neighbour.
    """
    if not _counts_edits(distance) or min(len(queries), len(references)) < _FEWEST_HASHED:
        return None
    if not "".join(queries).isascii() or not (
        references is queries or "".join(references).isascii()
    ):
        return None
    rows = pa.array(queries, pa.large_string())
    columns = rows if references is queries else pa.array(references, pa.large_string())
    row_lengths, column_lengths = (pc.binary_length(side).to_numpy() for side in (rows, columns))
    longest, normalized = (
        max(row_lengths.max(), column_lengths.max()),
        distance.name != "levenshtein",
    )
    max_edits = int(min(radius * longest * (1 + 1e-6) if normalized else radius, longest))
    if max_edits > MAX_EDITS:
        return None
    graph = graph_within_edits(rows, columns, max_edits)
    return _normalized(graph, row_lengths, column_lengths, radius) if normalized else graph


def _counts_edits(distance: Distance) -> bool:
    return distance in (EditDistance("levenshtein"), EditDistance("normalized_levenshtein"))


def _normalized(
    edits: sparse.csr_matrix, row_lengths: np.ndarray, column_lengths: np.ndarray, radius: float
) -> sparse.csr_matrix:
    rows, columns = edits.tocoo().coords
    longer = np.maximum(row_lengths[rows], column_lengths[columns]).clip(1)
    distances = edits.data / longer.astype(np.float32)
    kept = np.flatnonzero(distances <= np.float32(radius))
    kept = kept[np.lexsort((distances[kept], rows[kept]))]
    starts = rows[kept].searchsorted(np.arange(len(row_lengths) + 1))
    return sparse.csr_matrix((distances[kept], columns[kept], starts), edits.shape)
