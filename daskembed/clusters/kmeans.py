"""k-means under any measure, on arrays of any size."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from dask import is_dask_collection

from daskembed import progress
from daskembed.clusters.lloyd import UNWEIGHTED, Assigner, iterate, own_costs, plus_plus
from daskembed.distances.measures import Measure
from daskembed.errors import InputError
from daskembed.kernels.lloyd import row_hashes
from daskembed.parallel.blocks import BLOCK_ROWS, map_rows
from daskembed.parallel.execution import in_threads, spans, stated_memory_limit

_SAMPLE = 30_000  # restarts compete on at most this many points, or 100 for each cluster
_GATHERED_BYTES = 512 << 20


def can_gather(shape: tuple[int, ...]) -> bool:
    return 4 * shape[0] * shape[1] <= min(_GATHERED_BYTES, (stated_memory_limit() or np.inf) / 4)


class Points:
    """The points of some profiles under a measure: gathered if they fit, else remade each pass."""

    def __init__(
        self,
        profiles: Any,
        measure: Measure,
        weights: np.ndarray | None = None,
        gather: bool = True,
    ) -> None:
        self.measure, self.source = measure, profiles
        self.weights = UNWEIGHTED if weights is None else np.array(weights, np.float64)
        self.gathered = gather and can_gather(profiles.shape)
        self._assigners: list[Assigner] = []
        if self.gathered:
            profiles = np.asarray(profiles) if is_dask_collection(profiles) else profiles
            self.source = np.empty(profiles.shape, np.float32)
            in_threads(
                lambda rows: np.copyto(self.source[rows], measure.points(profiles[rows])),
                spans(profiles.shape[0], BLOCK_ROWS),
            )

    def map(self, function: Callable[[np.ndarray, np.ndarray], Any]) -> list[Any]:
        """Call `function(points, weights)` on each block."""
        return self.map_with(function, self.weights)

    def map_with(self, function: Callable[[np.ndarray, Any], Any], values: Any) -> list[Any]:
        """Call `function` on each block's points, and its share of `values`."""
        measure = None if self.gathered else self.measure
        return map_rows(partial(_on_points, function, measure, values), self.source)

    def assign(
        self, function: Callable[[Assigner, np.ndarray], Any], centres: np.ndarray
    ) -> list[Any]:
        """Call `function` on each block's assigner. Gathered blocks keep theirs between passes."""
        if not self.gathered:
            return self.map(partial(_on_assigner, function, self.measure, centres))
        self._assigners = self._assigners or self.map(partial(Assigner, measure=self.measure))
        return in_threads(lambda assigner: function(assigner, centres), self._assigners)

    def sample(self, size: int, seed: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Up to `size` defined points and their weights, and how many there are in all."""
        points, rows, count = self.sample_rows(size, seed)
        return points, self.weights[rows] if len(self.weights) else UNWEIGHTED, count

    def sample_rows(self, size: int, seed: int) -> tuple[np.ndarray, np.ndarray, int]:
        """As `sample`, with row numbers for weights.

        Points are chosen and ordered by a hash of their values, so input order has no say.
        """
        n, depth = self.source.shape
        multipliers = np.random.default_rng(seed).integers(0, 2**63, depth) | 1
        share = min(1.0, 1.2 * size / max(n, 1))
        while True:
            parts = self.map_with(partial(_hashed_share, multipliers, share, size), range(n))
            hashes, points, rows, counts = (np.concatenate(p) for p in zip(*parts, strict=True))
            if share == 1 or len(hashes) >= min(size, counts.sum()):
                break
            share = min(1.0, 4 * share)  # many rows are undefined, or copies
        order = np.argsort(hashes, kind="stable")[:size]
        return points[order], rows[order], int(counts.sum())


def _on_points(
    function: Callable, measure: Measure | None, values: Any, rows: slice, block: np.ndarray
) -> Any:
    return function(measure.points(block) if measure else block, values[rows])


def _hashed_share(
    multipliers: np.ndarray, share: float, most: int, points: np.ndarray, rows: range
) -> tuple[np.ndarray, ...]:
    hashes, defined = row_hashes(points.view(np.int32), multipliers), ~np.isnan(points[:, 0])
    chosen = np.flatnonzero(defined & (hashes <= share * 2.0**63))
    chosen = chosen[np.argsort(hashes[chosen], kind="stable")[:most]]
    return hashes[chosen], points[chosen], rows.start + chosen, np.array([defined.sum()])


def _on_assigner(
    function: Callable, measure: Measure, centres: np.ndarray, points: np.ndarray, weights: Any
) -> Any:
    return function(Assigner(points, weights, measure), centres)


def _block_result(block: Assigner, centres: np.ndarray) -> Any:
    labels, sums = block(centres)
    costs = own_costs(block.points, centres, labels, block.measure)
    return labels, sums[:, -1], costs @ block.weights if len(block.weights) else costs.sum()


class Clustering:
    """Points assigned to given centres. A point for which the measure is undefined gets -1."""

    def __init__(self, points: Points, centres: np.ndarray, n_iter: int = 0) -> None:
        self.centres, self.n_iter = np.ascontiguousarray(centres, np.float64), n_iter
        parts = points.assign(_block_result, self.centres)
        labels, sizes, costs = zip(*parts, strict=True)
        self.labels, self.sizes = np.concatenate(labels), np.sum(sizes, axis=0)
        self.inertia = float(sum(costs))

    def largest_first(self) -> "Clustering":
        order = np.argsort(-self.sizes, kind="stable")
        self.labels = np.append(np.argsort(order), -1).astype(np.int32)[self.labels]
        self.centres, self.sizes = self.centres[order], self.sizes[order]
        return self


def kmeans(points: Points, k: int, *, init: np.ndarray | None = None, **options: Any) -> Clustering:
    """Assign the points to `fit_centres`. Unless `init` numbers them, the largest comes first."""
    found = Clustering(points, *fit_centres(points, k, init=init, **options))
    return found.largest_first() if init is None else found


def fit_centres(
    points: Points,
    k: int,
    *,
    init: np.ndarray | None = None,
    rival: np.ndarray | None = None,
    n_init: int = 10,
    max_iter: int = 300,
    max_passes: int | None = None,
    tol: float = 1e-4,
    seed: int = 0,
) -> tuple[np.ndarray, int]:
    """Centres from `init` or the best of `n_init` k-means++ starts, and the iterations it took.

    Starts compete on a sample, with `rival` as one more, and the winner is refined on all points.
    With `max_passes` over those, it first settles on a sample ten times as large. `tol` is
    relative to the points' variance, as in scikit-learn.
    """
    measure = points.measure
    n_starts = n_init if rival is None else n_init + 1
    if not isinstance(k, int | np.integer) or k < 1 or n_starts < 1 or max_iter < 1:
        raise InputError("the numbers of clusters, starts and iterations must be 1 or more")
    size = max(_SAMPLE if init is None else 4096, 100 * k)
    larger, larger_weights, n_defined = points.sample(10 * size if max_passes else size, seed)
    sample, weights = larger[:size], larger_weights[:size]
    if n_defined < k:
        raise InputError(f"cannot make {k} clusters of n_samples={n_defined} usable records")
    shapes = measure.centres(sample[:4096].astype(np.float64), np.ones(len(sample[:4096])))
    tolerance = tol * float(shapes.var(axis=0).mean())
    settle = partial(
        iterate, spares=sample, measure=measure, max_iter=max_iter, tolerance=tolerance
    )

    def restart(attempt: int) -> tuple[float, np.ndarray, int]:
        rng = np.random.default_rng([seed, attempt])
        return settled(plus_plus(sample, weights, k, measure, rng))

    def settled(start: np.ndarray) -> tuple[float, np.ndarray, int]:
        assigner = Assigner(sample, weights, measure)
        centres, passes = settle(assigner.sums, start)
        return _block_result(assigner, centres)[2], centres, passes

    def all_sums(centres: np.ndarray) -> np.ndarray:
        progress.report("k-means", 0)
        return np.sum(points.assign(Assigner.sums, centres), axis=0)

    if init is not None:
        return settle(all_sums, init)
    results = in_threads(restart, range(n_init))
    if rival is not None:
        results.append(settled(rival))
    _, centres, passes = min(results, key=lambda result: result[0])
    if len(larger) > size:
        centres, passes = settle(Assigner(larger, larger_weights, measure).sums, centres)
    if n_defined > len(larger):
        centres, passes = settle(all_sums, centres, max_iter=max_passes or max_iter)
    return centres, passes
