"""How each gene belongs to a clustering: its cluster, its fit and its soft memberships."""

from dataclasses import dataclass

import numpy as np

from daskembed.clusters.lloyd import UNWEIGHTED, assigned
from daskembed.distances.measures import MEASURES, Measure

N_REPRESENTATIVES = 5


def standardized(profiles: np.ndarray) -> np.ndarray:
    """Each row at mean 0 and standard deviation 1. A flat row becomes zeros."""
    shapes = MEASURES["pcc"].points(profiles)
    shapes *= np.float32(np.sqrt(profiles.shape[1]))
    shapes[np.isnan(shapes[:, 0]) & ~np.isnan(profiles[:, 0])] = 0
    return shapes


def nearest_centres(points: np.ndarray, centres: np.ndarray, measure: Measure) -> np.ndarray:
    """-1 for a point of NaN, or if there are no centres."""
    if not len(centres):
        return np.full(len(points), -1, np.int32)
    return assigned(points, UNWEIGHTED, centres, measure).labels


def fuzzifier(n_genes: int, n_times: int) -> float:
    """How soft memberships should be, by the rule of Schwämmle and Jensen (2010), as in Mfuzz."""
    power = -0.0406 * np.log(n_genes) - 0.1134
    return float(
        1 + (1418 / n_genes + 22.05) / n_times**2 + (12.33 / n_genes + 0.243) * n_times**power
    )


@dataclass(frozen=True)
class Members:
    """A row for each of some genes."""

    points: np.ndarray
    shapes: np.ndarray  #: the standardized profiles
    nearest: np.ndarray  #: the nearest cluster of each gene that takes part, and else -1
    labels: np.ndarray  #: the same, less the poor fits
    fit: np.ndarray  #: to the nearest cluster, whether or not the gene takes part
    memberships: np.ndarray | None


@dataclass(frozen=True)
class Membership:
    """`templates` are the clusters' mean standardized profiles, before poor fits are dropped."""

    measure: Measure
    centres: np.ndarray
    templates: np.ndarray
    min_fit: float | None
    fuzzifier: float | None

    def of(self, profiles: np.ndarray, taking_part: np.ndarray | None = None) -> Members:
        points, shapes = self.measure.points(profiles), standardized(profiles)
        nearest = nearest_centres(points, self.centres, self.measure)
        fit = self._fit(shapes, nearest)
        if taking_part is not None:
            nearest[~taking_part] = -1
        labels = nearest if self.min_fit is None else np.where(fit >= self.min_fit, nearest, -1)
        return Members(points, shapes, nearest, labels, fit, self._memberships(points))

    def _fit(self, shapes: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        norms = np.linalg.norm(self.templates, axis=1, keepdims=True) * np.sqrt(shapes.shape[1])
        templates = self.templates / np.where(norms > 1e-6, norms, np.inf)
        # The cluster -1 finds a last row of NaN.
        padded = np.pad(templates, ((0, 1), (0, 0)), constant_values=np.nan).astype(np.float32)
        return np.einsum("it,it->i", shapes, padded[nearest]).clip(-1, 1)

    def _memberships(self, points: np.ndarray) -> np.ndarray | None:
        if self.fuzzifier is None:
            return None
        costs = np.maximum(self.measure.costs(points, self.centres), 1e-30)
        shares = (costs.min(axis=1, keepdims=True) / costs) ** (1 / (self.fuzzifier - 1))
        return (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)


def best_fitting(labels: np.ndarray, fit: np.ndarray, k: int) -> np.ndarray:
    """For each cluster, the places of the members that fit it best, padded with -1."""
    order = np.argsort(labels * 4.0 - fit)  # by cluster, then from the best fit down
    order = order[labels[order] >= 0]
    ranks = np.arange(len(order)) - labels[order].searchsorted(np.arange(k))[labels[order]]
    order, ranks = order[ranks < N_REPRESENTATIVES], ranks[ranks < N_REPRESENTATIVES]
    best = np.full((k, N_REPRESENTATIVES), -1)
    best[labels[order], ranks] = order
    return best
