"""Lloyd's iterations and k-means++ starts, on the points of any measure."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from daskembed.distances.measures import Measure
from daskembed.kernels.lloyd import assign, own_squared_distances
from daskembed.kernels.products import padded, strips

UNWEIGHTED = np.empty(0)


class Assignment(NamedTuple):
    labels: np.ndarray
    sums: np.ndarray  # of each cluster's weighted points, then of its weights


class Assigner:
    """Assigns one block of points again and again, re-examining only those that may have moved."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, measure: Measure) -> None:
        self.points, self.weights, self.measure = points, weights, measure
        self._labels = np.empty(len(points), np.int32)
        self._margins = np.empty(len(points), np.float32)
        self._centres: np.ndarray | None = None

    def __call__(self, centres: np.ndarray) -> Assignment:
        """Each point's cheapest cluster, or -1 if the measure is undefined for it."""
        if self._centres is None or len(self._centres) != len(centres):
            self._centres, self._labels[:], self._margins[:] = None, -1, 0
            # Later calls only move points between these sums.
            self._sums = np.zeros((padded(len(centres)), centres.shape[1] + 1))
        sums = self._sums
        (self._by_cost if self.measure.geometry == "counts" else self._by_distance)(centres, sums)
        return Assignment(self._labels, sums[: len(centres)])

    def sums(self, centres: np.ndarray) -> np.ndarray:
        return self(centres).sums

    def _by_cost(self, centres: np.ndarray, sums: np.ndarray) -> None:
        points, labels, defined = self.points, self._labels, ~np.isnan(self.points[:, 0])
        labels[defined] = self.measure.costs(points[defined], centres).argmin(axis=1)
        terms = np.column_stack([points, np.ones(len(points))])
        terms = terms * self.weights[:, None] if len(self.weights) else terms
        np.add.at(sums, labels[defined], terms[defined])

    def _by_distance(self, centres: np.ndarray, sums: np.ndarray) -> None:
        """Among unit vectors the nearest is the most correlated, so one rule serves both."""
        drifts = np.zeros(len(sums), np.float32)
        if self._centres is not None:
            steps = centres - self._centres
            moves = np.sqrt(np.einsum("kt,kt->k", steps, steps))
            drifts[: len(centres)] = moves + moves.max()
        self._centres = centres
        frame = _frame(centres.astype(np.float64, copy=False).tobytes(), len(centres))
        assign(self.points, self.weights, *frame, drifts, self._margins, self._labels, sums)


@lru_cache(maxsize=4)  # every block of a pass asks for the same
def _frame(values: bytes, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centres as the kernel takes them. Measuring from their mean spares float32's digits."""
    centres = np.frombuffer(values).reshape(k, -1)
    origin = centres.mean(axis=0)
    directions, biases = centres - origin, np.full(padded(k), -np.inf, np.float32)
    biases[:k] = -np.einsum("kt,kt->k", directions, directions / 2 + origin)
    return origin.astype(np.float32), strips(directions.T, 0), biases


def assigned(
    points: np.ndarray, weights: np.ndarray, centres: np.ndarray, measure: Measure
) -> Assignment:
    return Assigner(points, weights, measure)(centres)


def own_costs(
    points: np.ndarray, centres: np.ndarray, labels: np.ndarray, measure: Measure
) -> np.ndarray:
    """What each point costs in its own cluster; 0 for the label -1."""
    if measure.geometry == "counts":
        costs = measure.costs(points, centres)[np.arange(len(points)), labels]
        return np.where(labels < 0, 0, costs)
    return measure.scale * own_squared_distances(points, centres, labels)


def plus_plus(
    points: np.ndarray, weights: np.ndarray, k: int, measure: Measure, rng: np.random.Generator
) -> np.ndarray:
    """Greedy k-means++: each centre is the best of a few points drawn by their present cost."""
    weights = weights if len(weights) else np.ones(len(points))
    centres, costs = list[np.ndarray](), np.full(len(points), np.inf)
    for _ in range(k):
        chances = np.cumsum(weights * costs if centres else weights)
        draws = rng.random(2 + int(np.log(k)) if centres else 1) * chances[-1]
        drawn = points[chances.searchsorted(draws, "right").clip(max=len(points) - 1)]
        candidates = measure.centres(drawn.astype(np.float64), np.ones(len(drawn)))
        everyone = np.zeros(len(points), np.int32)
        trials = [
            np.minimum(costs, own_costs(points, c[None], everyone, measure)) for c in candidates
        ]
        best = int(np.argmin([trial @ weights for trial in trials]))
        centres.append(candidates[best])
        costs = trials[best]
    return np.array(centres)


def iterate(
    sums_for: Callable[[np.ndarray], np.ndarray],
    centres: np.ndarray,
    spares: np.ndarray,
    measure: Measure,
    max_iter: int,
    tolerance: float,
) -> tuple[np.ndarray, int]:
    """Move the centres until their squared shift is within `tolerance`; also count the passes.

    A cluster that empties restarts from whichever of the `spares` fits worst.
    """
    for passes in range(1, max_iter + 1):
        sums = sums_for(centres)
        moved = measure.centres(sums[:, :-1], sums[:, -1])
        if (empty := sums[:, -1] <= 1e-12 * sums[:, -1].sum()).any():
            labels = assigned(spares, UNWEIGHTED, centres, measure).labels
            worst = np.argsort(-own_costs(spares, centres, labels, measure), kind="stable")
            restarts = spares[np.resize(worst, empty.sum())].astype(np.float64)
            moved[empty] = measure.centres(restarts, np.ones(len(restarts)))
        shift, centres = np.square(moved - centres).sum(), moved
        if shift <= (0 if empty.any() else tolerance):
            return centres, passes
    return centres, max_iter
