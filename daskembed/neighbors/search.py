"""Neighbours by whichever search suits the size: exact where that is cheap, else approximate."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from daskembed.distances.collection import Items
from daskembed.distances.named import DEFAULT_METRIC
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.neighbors.costs import Costs
from daskembed.neighbors.exact import Neighbors, nearest, nearest_others, prepare, record_graph
from daskembed.neighbors.landmarks import Landmarks
from daskembed.neighbors.recall import Recall
from daskembed.neighbors.scratch import Scratch

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

log = logging.getLogger(__name__)

_MOST_NEIGHBORS = 512  # a longer list would not fill from a few leaves
_N_LINKED = 32  # the neighbours of a reference that lead a query on, where none are stored


def kneighbors_graph(
    x: Any,
    n_neighbors: int,
    *,
    y: Any = None,
    metric: str = DEFAULT_METRIC,
    costs: Sequence[float] | None = None,
    both_strands: bool = False,
    exact: bool = True,
) -> "csr_matrix":
    """The distances from each of `x` to its nearest in `y`, or among the others of `x`.

    Parameters
    ----------
    x
        Sequences, or profiles if `metric` is an expression measure.
    n_neighbors
        How many to find for each. Copies of a record count one by one.
    y
        The records to search, if they are not `x`.
    metric
        The name of a distance.
    costs
        Of an insertion, a deletion and a substitution, for Levenshtein distance.
    both_strands
        Whether to compare reverse complements too.
    exact
        If False, a large search compares only the likely pairs, in near-linear time, and logs the
        share of the true neighbours that it found in a sample. Its distances are still exact.

    Returns
    -------
    A matrix whose rows are sorted by distance, and store their zeros.

    >>> kneighbors_graph(["AAAA", "AAAC", "CCCC"], 1).indices
    array([1, 0, 1], dtype=int32)
    """
    queries, references, distance = prepare(x, y, metric, costs, both_strands)
    available = len(references.index) - (y is None)
    if not isinstance(n_neighbors, int | np.integer) or not 1 <= n_neighbors <= available:
        raise InputError(f"n_neighbors must be a whole number from 1 to {available}")
    k, items = int(n_neighbors), references.items
    needed = min(k + (y is None), len(items))
    if exact or needed == len(items):
        found = nearest(queries.items, items, needed, distance)
    elif y is None:
        found = _with_self(find_others(items, k, distance)[0])
    else:
        found = find_nearest(queries.items, items, k, distance)[0]
    return record_graph(found, queries, references, k, drop_self=y is None)


def find_others(
    items: Items,
    k: int,
    distance: Distance,
    *,
    known: Neighbors | None = None,
    costs: Costs | None = None,
    landmarks: Callable[[], Landmarks] | None = None,
    scratch: Scratch | None = None,
) -> tuple[Neighbors, Recall | None]:
    """Each item's k nearest others, and the recall unless the search was exact.

    `known` is the answer for the first items alone. The other options save work.
    """
    n, costs = len(items), costs or Costs.among(items, distance)
    n_old = 0 if known is None else len(known.indices)
    if k <= _MOST_NEIGHBORS and not costs.prefer_exact_graph(n, n_old):
        from daskembed.neighbors.approximate import approximate_others

        landmarks = landmarks or partial(Landmarks.among, items, distance)
        scratch, size = scratch or Scratch(), costs.leaf_size
        if result := approximate_others(items, k, distance, size, landmarks, known, scratch):
            return _reported(*result)
    return nearest_others(items, k, distance, known), None


def find_nearest(
    queries: Items,
    references: Items,
    k: int,
    distance: Distance,
    *,
    costs: Costs | None = None,
    graph: Callable[[], np.ndarray] | None = None,
    landmarks: Callable[[], Landmarks] | None = None,
) -> tuple[Neighbors, Recall | None]:
    """Each query's k nearest references, and the recall unless the search was exact.

    The options save work: `graph` gives the numbers of the references' own neighbours.
    """
    costs, n = costs or Costs.among(references, distance), len(references)
    setup = 0 if graph else costs.graph(n)
    if k <= _MOST_NEIGHBORS and not costs.prefer_exact(len(queries), n, setup):
        from daskembed.neighbors.approximate import approximate_nearest

        landmarks = cache(landmarks or partial(Landmarks.among, references, distance))
        if graph:
            linked = graph()
        else:
            linked = find_others(references, _N_LINKED, distance, landmarks=landmarks)[0].indices
        size = costs.leaf_size
        if result := approximate_nearest(
            queries, references, k, distance, size, landmarks(), linked
        ):
            return _reported(*result)
    return nearest(queries, references, k, distance), None


def _reported(found: Neighbors, recall: Recall) -> tuple[Neighbors, Recall]:
    if recall.is_enough:
        log.info("The approximate search found %s.", recall)
    else:
        log.warning("At its greatest effort, the approximate search found only %s.", recall)
    return found, recall


def _with_self(others: Neighbors) -> Neighbors:
    own = np.arange(len(others.indices), dtype=np.int32)
    distances = np.pad(others.distances, ((0, 0), (1, 0)))
    return Neighbors(np.column_stack([own, others.indices]), distances)
