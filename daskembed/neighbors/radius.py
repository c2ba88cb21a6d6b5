"""Exact graphs of all pairs within a radius."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from daskembed.distances.collection import Block, Collection, as_strings
from daskembed.distances.edit import EditDistance
from daskembed.distances.named import DEFAULT_METRIC, distance_named
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.kernels.keys import split_keys
from daskembed.neighbors.exact import between_records, prepare, within
from daskembed.neighbors.few_edits import MAX_EDITS, pairs_within_edits

_FEWEST_HASHED = 3000  # with fewer on either side, comparing all pairs is as fast


class Edges(NamedTuple):
    """Pairs of items, and their distances."""

    rows: np.ndarray
    columns: np.ndarray
    distances: np.ndarray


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
    if texts := _hashable(x, x if y is None else y, radius, distance):
        queries = _collect(texts[0])
        references = queries if y is None else _collect(texts[1])
        edges = _hashed(queries.items, references.items, radius, distance)
    else:
        queries, references, distance = prepare(x, y, metric, costs, both_strands)
        rows, keys = within(queries.items, references.items, radius, distance).T
        edges = Edges(rows, *split_keys(keys))
    copies = references.counts[edges.columns]
    return between_records(edges, copies, queries, references, drop_self=y is None)


def hashed_edges(
    queries: Block, references: Block, radius: float, distance: Distance
) -> Edges | None:
    """All pairs of items within `radius`, if hashing can find them and is the faster way."""
    texts = _hashable(queries, references, radius, distance)
    return _hashed(*texts, radius, distance) if texts else None


def _counts_edits(distance: Distance) -> bool:
    return distance in (EditDistance("levenshtein"), EditDistance("normalized_levenshtein"))


def _hashable(
    queries: Block, references: Block, radius: float, distance: Distance
) -> tuple[pa.Array, pa.Array] | None:
    """Both sides as Arrow text, if hashing can find their pairs and is the faster way."""
    if not _counts_edits(distance) or min(len(queries), len(references)) < _FEWEST_HASHED:
        return None
    if not all(map(str.isascii, queries)) or not all(map(str.isascii, references)):
        return None
    rows = pa.array(queries, pa.large_string())
    columns = rows if references is queries else pa.array(references, pa.large_string())
    return (rows, columns) if _max_edits(rows, columns, radius, distance) <= MAX_EDITS else None


def _max_edits(queries: pa.Array, references: pa.Array, radius: float, distance: Distance) -> int:
    longest = max(pc.max(pc.binary_length(side)).as_py() for side in (queries, references))
    edits = radius if distance.name == "levenshtein" else min(radius, 1) * longest * (1 + 1e-6)
    return int(min(edits, longest))


def _collect(sequences: pa.Array) -> Collection:
    """Distinct sequences as they come: sorting them would take longer than the search."""
    encoded = sequences.dictionary_encode()
    return Collection(encoded.dictionary, encoded.indices.to_numpy())


def _hashed(queries: pa.Array, references: pa.Array, radius: float, distance: Distance) -> Edges:
    max_edits = _max_edits(queries, references, radius, distance)
    rows, columns, edits = pairs_within_edits(queries, references, max_edits)
    distances = edits.astype(np.float32)
    if distance.name == "levenshtein":
        return Edges(rows, columns, distances)
    row_lengths, column_lengths = (pc.binary_length(s).to_numpy() for s in (queries, references))
    distances /= np.maximum(row_lengths[rows], column_lengths[columns]).clip(1).astype(np.float32)
    kept = np.flatnonzero(distances <= np.float32(radius))
    kept = kept[np.lexsort((distances[kept], rows[kept]))]
    return Edges(rows[kept], columns[kept], distances[kept])
