"""How well clusters predict values that they never saw. Unlike a silhouette, this judges every
measure on the same scale."""

from dataclasses import dataclass

import numpy as np

from daskembed.clusters.kmeans import Points, kmeans
from daskembed.clusters.membership import standardized
from daskembed.clusters.validation import n_distinct
from daskembed.distances.measures import Measure
from daskembed.parallel.execution import in_threads

_N_FOLDS = 4


def n_predicted(k: int) -> int:
    """How many genes are enough to judge k clusters."""
    return max(2000, 20 * k)


@dataclass(frozen=True)
class HeldOut:
    """Folds of genes: in each, the profiles that are clustered, and the values to predict."""

    what: str
    folds: list[tuple[np.ndarray, np.ndarray]]

    @classmethod
    def of(cls, profiles: np.ndarray, halves: np.ndarray | None, k: int) -> "HeldOut":
        """Replicates, if there are the profiles of two `halves` of them; or else time points."""
        if halves is None:
            return cls.time_points(profiles[: n_predicted(k)])
        return cls.replicates(*np.hsplit(halves[: n_predicted(k)], 2))

    @classmethod
    def replicates(cls, odd: np.ndarray, even: np.ndarray) -> "HeldOut":
        """The profiles of each half of the replicates predict those of the other, standardized."""
        whole = ~np.isnan(odd[:, 0] + even[:, 0])
        odd, even = odd[whole], even[whole]
        return cls("replicates", [(odd, standardized(even)), (even, standardized(odd))])

    @classmethod
    def time_points(cls, profiles: np.ndarray) -> "HeldOut":
        """Every fourth point is held out in turn. It is measured from the mean of the others, in
        the gene's standard deviations. Fewer than four points give no folds."""
        shapes, folds = standardized(profiles), []
        for fold in range(_N_FOLDS if profiles.shape[1] >= _N_FOLDS else 0):
            held = np.arange(profiles.shape[1]) % _N_FOLDS == fold
            targets = shapes[:, held] - shapes[:, ~held].mean(axis=1, keepdims=True)
            folds.append((profiles[:, ~held], targets))
        return cls("time points", folds)

    def score(self, measure: Measure, k: int, seed: int) -> float | None:
        """The share of the held-out variance that is predicted by the rest of a gene's cluster.

        It is 0 for one cluster, and about 0 for noise. None where k clusters cannot be made.
        """
        if not self.folds or any(n_distinct(seen, measure) < k for seen, _ in self.folds):
            return None

        def errors(fold: tuple[np.ndarray, np.ndarray]) -> tuple[float, float]:
            seen, targets = fold
            labels = kmeans(Points(seen, measure), k, n_init=3, seed=seed).labels
            return _squared_error(targets, labels), _squared_error(targets, np.zeros_like(labels))

        error, total = np.sum(in_threads(errors, self.folds), axis=0)
        return float(1 - error / total) if total > 0 else None


def _squared_error(targets: np.ndarray, labels: np.ndarray) -> float:
    """Of predicting each row by the mean of the others in its cluster; if it is alone, of all."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    targets = targets - targets.mean(axis=0, dtype=np.float64)
    sums = np.zeros((len(sizes), targets.shape[1]))
    np.add.at(sums, labels, targets)
    predicted = (sums[labels] - targets) / np.maximum(sizes[labels] - 1, 1)[:, None]
    return float(np.square(targets - predicted).sum())
