"""Items arranged in leaves of similar ones, so that a search can skip most leaves.

An item's *sketch* is a point made from its distances to a few landmarks, so any distance will do.
Sketches only choose which leaves to visit: no reported distance comes from them.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from daskembed.parallel.execution import in_threads, serial_blas, spans

N_ROUTES = 32

_FITTED = 1024  # a split is fitted to at most this many of its items
_MOST_CENTRES, _CENTRES_IN_A_LEAF = 16_384, 8


@dataclass(frozen=True)
class Leaves:
    """Leaf i holds the items `order[starts[i] : starts[i + 1]]`."""

    order: np.ndarray
    starts: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def places(self) -> np.ndarray:
        """Where each item is in `order`. One more entry lets -1, an unfilled place, stay -1."""
        return np.append(np.argsort(self.order), -1).astype(np.int32)

    @cached_property
    def leaf_at(self) -> np.ndarray:
        return leaf_of_each_place(self.starts)


def leaf_of_each_place(starts: np.ndarray) -> np.ndarray:
    """As in `Leaves.places`, a last entry lets -1 stay -1."""
    return np.append(np.arange(len(starts) - 1).repeat(np.diff(starts)), -1).astype(np.int32)


@dataclass(frozen=True)
class Index:
    """Leaves, and what leads a query to the likeliest of them."""

    leaves: Leaves
    projection: np.ndarray  # from distances to the landmarks, to a sketch
    centres: np.ndarray  # a few sketches that stand for each leaf: (centre, leaf, axis)

    @classmethod
    def of(cls, to_landmarks: np.ndarray, leaf_size: int, n_old: int = 0) -> Self:
        """From each item's distances to the landmarks.

        The first `n_old` items share no leaf with the others, and their leaves come first.
        """
        with serial_blas():
            projection = _landmark_axes(to_landmarks)
        sketches = np.empty(to_landmarks.shape, np.float32)
        in_threads(
            lambda rows: np.matmul(_defined(to_landmarks[rows]), projection, out=sketches[rows]),
            spans(len(sketches), 4096),
        )
        parts = np.split(np.arange(len(sketches)), [n_old] if n_old else [])
        while max(map(len, parts)) > leaf_size:  # similar leaves end up side by side
            halves = in_threads(partial(_bisect, sketches, leaf_size), parts)
            parts = [np.sort(half) for pair in halves for half in pair]
        n_centres = int(np.clip(_MOST_CENTRES // len(parts), 1, _CENTRES_IN_A_LEAF))
        centres = np.stack(in_threads(partial(_centres, sketches, n_centres), parts), axis=1)
        leaves = Leaves(np.concatenate(parts), np.cumsum([0, *map(len, parts)]))
        return cls(leaves, projection, centres)

    def routes(self, to_landmarks: np.ndarray, own: np.ndarray | None = None) -> np.ndarray:
        """For each query, the leaves with the nearest centres, nearest first, after its `own`."""
        centres = self.centres.reshape(-1, self.centres.shape[2])
        half_norms = np.square(centres).sum(axis=1) / 2
        width = min(N_ROUTES, len(self.leaves))
        routes = np.empty((len(to_landmarks), width), np.int32)

        def route(rows: slice) -> None:
            scores = _defined(to_landmarks[rows]) @ self.projection @ centres.T
            np.subtract(half_norms, scores, out=scores)
            scores = scores.reshape(len(scores), -1, len(self.leaves)).min(axis=1)
            if own is not None:
                scores[np.arange(len(scores)), own[rows]] = -np.inf
            best = np.argpartition(scores, width - 1)[:, :width]
            ranks = np.argsort(np.take_along_axis(scores, best, 1), kind="stable")
            routes[rows] = np.take_along_axis(best, ranks, 1)

        in_threads(route, spans(len(routes), 256))
        return routes


def _defined(distances: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(distances), distances, np.float32(0))


def _landmark_axes(to_landmarks: np.ndarray) -> np.ndarray:
    """As in landmark MDS, principal axes that are scaled by the root of their spread."""
    sample = _defined(to_landmarks[:: max(1, len(to_landmarks) // 8192)]).astype(np.float64)
    sample -= sample.mean(axis=0)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    floor = max(1e-6 * variances[-1], 1e-30)  # below it, an axis holds only rounding
    return (axes / np.maximum(variances, floor) ** 0.25).astype(np.float32)


def _centres(sketches: np.ndarray, count: int, leaf: np.ndarray) -> np.ndarray:
    size, cells = -(-len(leaf) // count), [leaf]
    while max(map(len, cells)) > size:
        cells = [half for cell in cells for half in _bisect(sketches, size, cell)]
    return np.resize([sketches[cell].mean(axis=0) for cell in cells], (count, sketches.shape[1]))


def _bisect(sketches: np.ndarray, size: int, items: np.ndarray) -> list[np.ndarray]:
    """Cut near the boundary that 2-means finds, at a multiple of `size` so that leaves are full."""
    if len(items) <= size:
        return [items]
    direction, boundary = _two_means(sketches[items[:: -(-len(items) // _FITTED)]])
    along = np.concatenate([sketches[items[part]] @ direction for part in spans(len(items), 4096)])
    n_leaves = -(-len(items) // size)
    fewest = 1 + n_leaves // 16  # which bounds the depth of the tree
    cut = size * int(np.clip(round(np.sum(along <= boundary) / size), fewest, n_leaves - fewest))
    return np.split(items[np.argsort(along, kind="stable")], [cut])


def _two_means(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The direction from one mean to the other, and how far along it their boundary lies."""
    mean = points.mean(axis=0)
    points = points - mean
    direction, boundary = points[np.einsum("ij,ij->i", points, points).argmax()], 0.0
    for _ in range(4):  # power iteration, towards the principal axis
        direction = points @ direction @ points
        direction /= np.linalg.norm(direction) or 1
    for _ in range(4):
        above = points @ direction > boundary
        count = int(np.count_nonzero(above))
        if not 0 < count < len(points):
            break
        total = above.astype(np.float32) @ points  # the others sum to its opposite
        upper, lower = total / count, -total / (len(points) - count)
        direction = upper - lower
        boundary = (upper + lower) @ direction / 2
    return direction, float(boundary + mean @ direction)
