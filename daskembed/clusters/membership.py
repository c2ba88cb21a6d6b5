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
    return assigned(points, UNWEIGHTED, centres, measure).labels


def fuzzifier(n_genes: int, n_times: int) -> float:
    """How soft memberships should be, by the rule of Schwämmle and Jensen (2010), as in Mfuzz."""
    power = -0.0406 * np.log(n_genes) - 0.1134
    return float(
        1 + (1418 / n_genes + 22.05) / n_times**2 + (12.33 / n_genes + 0.243) * n_times**power
    )


@dataclass(frozen=True)
class Membership:
    """`templates` are the clusters' mean standardized profiles, before poor fits are dropped."""

    measure: Measure
    centres: np.ndarray
    templates: np.ndarray
    min_fit: float | None
    fuzzifier: float | None

    def of(
        self, points: np.ndarray, shapes: np.ndarray, nearest: np.ndarray
    ) -> dict[str, np.ndarray]:
        """From genes' points, their standardized profiles and their `nearest_centres`."""
        norms = np.linalg.norm(self.templates, axis=1, keepdims=True) * np.sqrt(shapes.shape[1])
        templates = (self.templates / np.where(norms > 1e-6, norms, np.inf)).astype(np.float32)
        fit = np.einsum("it,it->i", shapes, templates[nearest]).clip(-1, 1)
        fit[nearest < 0] = np.nan
        labels = nearest if self.min_fit is None else np.where(fit >= self.min_fit, nearest, -1)
        found = {"labels": labels, "fit": fit}
        if self.fuzzifier:
            costs = np.maximum(self.measure.costs(points, self.centres), 1e-30)
            shares = (costs.min(axis=1, keepdims=True) / costs) ** (1 / (self.fuzzifier - 1))
            found["memberships"] = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
        return found


def best_fitting(labels: np.ndarray, fit: np.ndarray, k: int) -> np.ndarray:
    """For each cluster, the places of the members that fit it best, padded with -1."""
    order = np.argsort(labels * 4.0 - fit)  # by cluster, then from the best fit down
    order = order[labels[order] >= 0]
    ranks = np.arange(len(order)) - labels[order].searchsorted(np.arange(k))[labels[order]]
    order, ranks = order[ranks < N_REPRESENTATIVES], ranks[ranks < N_REPRESENTATIVES]
    best = np.full((k, N_REPRESENTATIVES), -1)
    best[labels[order], ranks] = order
    return best
