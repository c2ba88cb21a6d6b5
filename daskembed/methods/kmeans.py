"""k-means under any measure, on arrays of any size."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from daskembed import progress
from daskembed.errors import InputError
from daskembed.graphs.blocks import map_rows
from daskembed.graphs.execution import in_threads, stated_memory_limit
from daskembed.graphs.measures import Measure
from daskembed.kernels.lloyd import row_hashes
from daskembed.methods.lloyd import UNWEIGHTED, assigned, iterate, own_costs, plus_plus

_SAMPLE = 30_000  # restarts compete on at most this many points, or 100 for each cluster
_GATHERED_BYTES = 512 << 20


class Points:
    """The points of some profiles under a measure: gathered if they fit, else remade each pass."""

    def __init__(self, profiles: Any, measure: Measure, weights: np.ndarray | None = None) -> None:
        self.measure, self.source = measure, profiles
        self.weights = UNWEIGHTED if weights is None else np.array(weights, np.float64)
        room = min(_GATHERED_BYTES, (stated_memory_limit() or np.inf) / 4)
        self.gathered = 4 * profiles.shape[0] * profiles.shape[1] <= room
        if self.gathered:
            profiles, self.source = np.asarray(profiles[:]), np.empty(profiles.shape, np.float32)
            map_rows(
                lambda rows, block: np.copyto(self.source[rows], measure.points(block)), profiles
            )

    def map(self, function: Callable[[np.ndarray, np.ndarray], Any]) -> list[Any]:
        """Call `function(points, weights)` on each block."""
        measure = None if self.gathered else self.measure
        return map_rows(partial(_on_points, function, measure, self.weights), self.source)

    def sample(self, size: int, seed: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Up to `size` defined points and their weights, and how many there are in all.

        Points are chosen and ordered by a hash of their values, so input order has no say.
        """
        n, depth = self.source.shape
        multipliers = np.random.default_rng(seed).integers(0, 2**63, depth) | 1
        share = min(1.0, 1.2 * size / max(n, 1))
        while True:
            parts = self.map(partial(_hashed_share, multipliers, share, size))
            hashes, points, weights, counts = (np.concatenate(p) for p in zip(*parts, strict=True))
            if share == 1 or len(hashes) >= min(size // 2, counts.sum()):
                break
            share = min(1.0, 8 * share)  # most rows are undefined, or copies
        order = np.argsort(hashes, kind="stable")[:size]
        return points[order], weights[order] if len(weights) else weights, int(counts.sum())


def _on_points(
    function: Callable, measure: Measure | None, weights: np.ndarray, rows: slice, block: np.ndarray
) -> Any:
    return function(measure.points(block) if measure else block, weights[rows])


def _hashed_share(
    multipliers: np.ndarray, share: float, most: int, points: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, ...]:
    hashes, defined = row_hashes(points.view(np.int32), multipliers), ~np.isnan(points[:, 0])
    chosen = np.flatnonzero(defined & (hashes <= share * 2.0**63))
    chosen = chosen[np.argsort(hashes[chosen], kind="stable")[:most]]
    count = np.array([defined.sum()])
    return hashes[chosen], points[chosen], weights[chosen] if len(weights) else weights, count


def _block_sums(
    centres: np.ndarray, measure: Measure, points: np.ndarray, weights: np.ndarray
) -> Any:
    return assigned(points, weights, centres, measure).sums


def _block_result(
    centres: np.ndarray, measure: Measure, points: np.ndarray, weights: np.ndarray
) -> Any:
    labels, sums = assigned(points, weights, centres, measure)
    costs = own_costs(points, centres, labels, measure)
    return labels, sums[:, -1], costs @ weights if len(weights) else costs.sum()


class Clustering:
    """Points assigned to given centres. A point for which the measure is undefined gets -1."""

    def __init__(self, points: Points, centres: np.ndarray, n_iter: int = 0) -> None:
        self.centres, self.n_iter = np.ascontiguousarray(centres, np.float64), n_iter
        parts = points.map(partial(_block_result, self.centres, points.measure))
        labels, sizes, costs = zip(*parts, strict=True)
        self.labels, self.sizes = np.concatenate(labels), np.sum(sizes, axis=0)
        self.inertia = float(sum(costs))

    def largest_first(self) -> "Clustering":
        order = np.argsort(-self.sizes, kind="stable")
        self.labels = np.append(np.argsort(order), -1).astype(np.int32)[self.labels]
        self.centres, self.sizes = self.centres[order], self.sizes[order]
        return self


def kmeans(
    points: Points,
    k: int,
    *,
    init: np.ndarray | None = None,
    n_init: int = 10,
    max_iter: int = 300,
    tol: float = 1e-4,
    seed: int = 0,
) -> Clustering:
    """Cluster from the centres `init`, or else from the best of `n_init` k-means++ starts.

    Starts compete on a sample, and the winner is refined on all points. `tol` is relative to the
    points' variance, as in scikit-learn.
    """
    measure = points.measure
    if not isinstance(k, int | np.integer) or k < 1 or n_init < 1 or max_iter < 1:
        raise InputError("the numbers of clusters, starts and iterations must be 1 or more")
    sample, weights, n_defined = points.sample(max(_SAMPLE, 100 * k), seed)
    if n_defined < k:
        raise InputError(f"cannot make {k} clusters of n_samples={n_defined} usable records")
    shapes = measure.centres(sample[:4096].astype(np.float64), np.ones(len(sample[:4096])))
    tolerance = tol * float(shapes.var(axis=0).mean())
    settle = partial(
        iterate, spares=sample, measure=measure, max_iter=max_iter, tolerance=tolerance
    )

    def restart(attempt: int) -> tuple[float, np.ndarray, int]:
        start = plus_plus(sample, weights, k, measure, np.random.default_rng([seed, attempt]))
        centres, passes = settle(lambda c: _block_sums(c, measure, sample, weights), start)
        return _block_result(centres, measure, sample, weights)[2], centres, passes

    def all_sums(centres: np.ndarray) -> np.ndarray:
        progress.report("k-means", 0)
        return np.sum(points.map(partial(_block_sums, centres, measure)), axis=0)

    if init is not None:
        return Clustering(points, *settle(all_sums, init))
    _, centres, passes = min(in_threads(restart, range(n_init)), key=lambda result: result[0])
    if n_defined > len(sample):
        centres, passes = settle(all_sums, centres)
    return Clustering(points, centres, passes).largest_first()
