"""What the audit reads: labels as ranks, and the space of sequences, profiles or a matrix."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from daskembed.distances.collection import Collection, Items, as_strings, lengths_of, take
from daskembed.distances.landmarks import N_NEIGHBORS
from daskembed.distances.measures import MEASURES, Measure
from daskembed.distances.named import DEFAULT_METRIC, distance_named
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.labels import lineages
from daskembed.labels.entries import Space
from daskembed.labels.taxonomy import BLANK, encode_labels
from daskembed.labels.terms import FLAT
from daskembed.neighbors.exact import Neighbors, nearest_in_matrix, without_self
from daskembed.neighbors.search import find_nearest, find_others
from daskembed.profiles.points import as_profiles

_MOST_IN_A_MATRIX = 8192  # up to here, half a matrix costs less than a search from every sequence


def rank_columns(labels: ArrayLike | pd.DataFrame) -> pd.DataFrame:
    """A column for each rank if these are lineages, and otherwise the one column FLAT."""
    if isinstance(labels, pd.DataFrame):
        if ranks := [rank for rank in lineages.RANKS if rank in labels]:
            return labels[ranks]
        raise InputError(f"a table of labels needs columns among {', '.join(lineages.RANKS)}")
    labels = np.asarray(labels, dtype=object)
    if labels.ndim != 1:
        raise InputError(f"expected one label for each record, not an array of {labels.shape}")
    codes, names = encode_labels(labels)
    texts = names.tolist()
    if not all(isinstance(text, str) for text in texts) or not lineages.are_lineages(texts[:1000]):
        return pd.DataFrame({FLAT: labels}, dtype=object)
    parsed = pd.DataFrame(lineages.parse(texts), dtype=object)
    parsed.loc[BLANK] = ""
    return parsed.loc[codes]


def space_of(x: ArrayLike, metric: str | None) -> Space:
    if metric == "precomputed":
        return _of_matrix(_checked_matrix(x))
    if metric in MEASURES or (metric is None and _holds_numbers(x)):
        return _of_profiles(np.asarray(as_profiles(x)), MEASURES[metric or "pccf"])
    return _of_sequences(
        as_strings(cast(Iterable[str], x)), distance_named(metric or DEFAULT_METRIC)
    )


def measured_space(
    index: np.ndarray, neighbors: Neighbors, items: Items, distance: Distance
) -> Space:
    """A space that computes whatever distances its neighbours lack."""

    def search(queries: np.ndarray, references: np.ndarray, k: int) -> Neighbors:
        return find_nearest(take(items, queries), take(items, references), k, distance)[0]

    def between(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return distance.block(take(items, rows), take(items, columns))

    return Space(index, neighbors, search, between)


def _holds_numbers(x: ArrayLike) -> bool:
    if isinstance(x, list | tuple):
        return len(x) > 0 and isinstance(x[0], list | tuple | np.ndarray)
    shape: tuple[int, ...] = getattr(x, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def _of_sequences(sequences: list[str], distance: Distance) -> Space:
    collection = Collection.of(sequences)
    items = collection.items
    if len(items) <= _MOST_IN_A_MATRIX:
        from daskembed.distances.pairwise import pairwise_distances

        space = matrix_space(
            collection.index, pairwise_distances(items, metric=distance.name).compute()
        )
    else:
        space = _by_search(collection.index, items, distance)
    return replace(space, lengths=lengths_of(items)) if distance.free_ends else space


def _of_profiles(profiles: np.ndarray, measure: Measure) -> Space:
    measure.require_pairwise()
    points = measure.points(profiles)
    defined = ~np.isnan(points[:, 0])
    index = np.full(len(points), -1)
    points, index[defined] = np.unique(points[defined], axis=0, return_inverse=True)
    if len(points) < 2:
        return matrix_space(index, np.zeros((len(points),) * 2, np.float32))
    return _by_search(index, points, measure)


def _by_search(index: np.ndarray, items: Items, distance: Distance) -> Space:
    neighbors = find_others(items, min(N_NEIGHBORS, len(items) - 1), distance)[0]
    return measured_space(index, neighbors, items, distance)


def _checked_matrix(x: ArrayLike) -> np.ndarray:
    try:
        matrix = np.asarray(x, np.float32)
    except (TypeError, ValueError):
        raise InputError('metric="precomputed" takes a dense matrix of distances') from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f'metric="precomputed" takes a square matrix, not {matrix.shape}')
    return matrix


def _of_matrix(matrix: np.ndarray) -> Space:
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
    return matrix_space(index, np.abs(matrix[np.ix_(firsts[order], firsts[order])]))


def matrix_space(index: np.ndarray, matrix: np.ndarray) -> Space:
    def between(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return matrix[np.ix_(rows, columns)]

    def search(queries: np.ndarray, references: np.ndarray, k: int) -> Neighbors:
        return nearest_in_matrix(between(queries, references), k)

    found = nearest_in_matrix(matrix, np.clip(len(matrix), 1, N_NEIGHBORS + 1))
    return Space(index, without_self(found), search, between)
