"""Where on a map each class's name is written, alike in the report and the viewer."""

import numpy as np

from daskembed.output.selection import sample

_GRIDS = 4, 8, 16, 32, 64, 128, 256, 512  # cells along each axis
_MAJORITY, _FEWEST = 0.6, 3
_MAX_POINTS = 50_000


def name_places(points: np.ndarray, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """For each class that has a part of the map to itself, one point there; largest class first.

    A class takes its fullest cell in the coarsest grid where it is the majority of some cell, and
    is named at the member nearest the middle of those in that cell. A class that is mixed with
    others everywhere gets no name. Codes of `n_classes` or more are no class, and do not count.
    """
    places = sample(np.flatnonzero(np.isfinite(points[:, 0]) & (codes < n_classes)), _MAX_POINTS)
    if not len(places):
        return places
    points, codes = points[places], codes[places].astype(np.int64)
    shares = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(np.finfo(np.float32).tiny)
    sizes = np.bincount(codes, minlength=n_classes)
    anchors = np.full(len(sizes), -1)
    for side in _GRIDS:
        waiting = np.flatnonzero(anchors[codes] < 0)
        if not len(waiting):
            break
        cells = np.ravel_multi_index((shares * side).astype(int).T, [side + 1] * shares.shape[1])
        members = waiting[_in_best_cell(cells, waiting, codes[waiting], sizes)]
        central = members[_most_central(shares[members], codes[members])]
        anchors[codes[central]] = central
    anchors = anchors[np.argsort(-sizes, kind="stable")]
    return places[anchors[anchors >= 0]]


def _in_best_cell(
    cells: np.ndarray, waiting: np.ndarray, codes: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Which of the waiting points lie in the fullest cell of those that their class dominates."""
    _, cell_of, crowds = np.unique(cells, return_inverse=True, return_counts=True)
    pairs, pair_of, counts = np.unique(
        codes * len(crowds) + cell_of[waiting], return_inverse=True, return_counts=True
    )
    classes, cell = np.divmod(pairs, len(crowds))
    # A few strays in an empty corner are not the class's island.
    enough = counts >= np.maximum(sizes[classes] / 20, _FEWEST)
    own = np.flatnonzero(enough & (counts >= _MAJORITY * crowds[cell]))
    return np.isin(pair_of, own[_least_of_each(classes[own], -counts[own])])


def _most_central(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    sums = np.column_stack([np.bincount(codes, axis) for axis in points.T])
    middles = sums[codes] / np.bincount(codes)[codes, None]
    return _least_of_each(codes, np.linalg.norm(points - middles, axis=1))


def _least_of_each(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    order = np.lexsort((values, groups))
    return order[np.unique(groups[order], return_index=True)[1]]
