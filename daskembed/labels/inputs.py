"""The neighbours and landmark distances of sequences, of profiles, or of a given matrix."""

from typing import Any, NamedTuple

import numpy as np

from daskembed.distances.collection import Collection, as_strings
from daskembed.distances.landmarks import N_FEATURES, N_NEIGHBORS, evenly
from daskembed.distances.measures import MEASURES, Measure
from daskembed.distances.named import DEFAULT_METRIC, distance_named
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.labels.evidence import Between
from daskembed.neighbors.exact import nearest_in_matrix, nearest_others, without_self
from daskembed.parallel.execution import in_threads, spans
from daskembed.profiles.points import as_profiles

_MOST_IN_A_MATRIX = 8192  # up to here, half a matrix costs less than a search from every sequence


class Inputs(NamedTuple):
    """The arguments of `audit`, apart from the labels."""

    items: np.ndarray
    neighbors: np.ndarray
    distances: np.ndarray
    landmark_distances: np.ndarray
    between: Between


def prepare(x: Any, metric: str | None) -> Inputs:
    if metric == "precomputed":
        return _of_matrix(_checked_matrix(x))
    if metric in MEASURES or (metric is None and _holds_numbers(x)):
        return _of_profiles(np.asarray(as_profiles(x)), MEASURES[metric or "pccf"])
    return _of_sequences(as_strings(x), distance_named(metric or DEFAULT_METRIC))


def _holds_numbers(x: Any) -> bool:
    if isinstance(x, list | tuple):
        return len(x) > 0 and isinstance(x[0], list | tuple | np.ndarray)
    return len(getattr(x, "shape", ())) == 2 and x.shape[1] > 1


def _of_sequences(sequences: list[str], metric: Distance) -> Inputs:
    collection = Collection.of(sequences)
    items = collection.items
    if len(items) <= _MOST_IN_A_MATRIX:
        from daskembed.distances.pairwise import pairwise_distances

        matrix = pairwise_distances(items, metric=metric.name).compute()
        return _of_items(collection.index, matrix)

    def between(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return metric.block([items[row] for row in rows], [items[column] for column in columns])

    return _by_search(collection.index, items, metric, between)


def _of_profiles(profiles: np.ndarray, measure: Measure) -> Inputs:
    measure.require_pairwise()
    points = measure.points(profiles)
    defined = ~np.isnan(points[:, 0])
    index = np.full(len(points), -1)
    points, index[defined] = np.unique(points[defined], axis=0, return_inverse=True)
    if len(points) < 2:
        return _of_items(index, np.zeros((len(points),) * 2, np.float32))
    return _by_search(index, points, measure, lambda a, b: measure.block(points[a], points[b]))


def _by_search(index: np.ndarray, items: Any, distance: Distance, between: Between) -> Inputs:
    everything, landmarks = np.arange(len(items)), evenly(len(items), N_FEATURES)
    columns = in_threads(lambda rows: between(everything[rows], landmarks), spans(len(items), 2048))
    found = nearest_others(items, min(N_NEIGHBORS, len(items) - 1), distance)
    return Inputs(index, *found, np.concatenate(columns), between)


def _checked_matrix(x: Any) -> np.ndarray:
    try:
        matrix = np.asarray(x, np.float32)
    except (TypeError, ValueError):
        raise InputError('metric="precomputed" takes a dense matrix of distances') from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f'metric="precomputed" takes a square matrix, not {matrix.shape}')
    return matrix


def _of_matrix(matrix: np.ndarray) -> Inputs:
    """Records at distance 0 are copies. One with NaN on the diagonal is left out."""
    defined = ~np.isnan(matrix.diagonal())
    matrix = matrix if defined.all() else matrix[np.ix_(defined, defined)]
    rounding = 1e-5 * matrix.max(initial=0)
    if not np.isfinite(rounding) or matrix.min(initial=0) < -rounding:
        raise InputError("precomputed distances must be finite, and 0 or more")
    if np.any(matrix.diagonal() > 100 * rounding):
        raise InputError("precomputed distances must be 0 on the diagonal; are these similarities?")
    same = (matrix <= 0) | np.eye(len(matrix), dtype=bool)
    firsts = same.argmax(axis=1) if len(matrix) else np.empty(0, int)
    firsts, copy_of = np.unique(firsts, return_inverse=True)
    # Ordered by a sum that is the same in any input order.
    order = np.argsort(matrix.sum(axis=1, dtype=float)[firsts], kind="stable")
    index = np.full(len(defined), -1)
    index[defined] = np.argsort(order)[copy_of]
    return _of_items(index, np.abs(matrix[np.ix_(firsts[order], firsts[order])]))


def _of_items(index: np.ndarray, matrix: np.ndarray) -> Inputs:
    found = without_self(nearest_in_matrix(matrix, np.clip(len(matrix), 1, N_NEIGHBORS + 1)))
    landmark_distances = matrix[:, evenly(len(matrix), N_FEATURES)]
    return Inputs(index, *found, landmark_distances, lambda a, b: matrix[np.ix_(a, b)])
