"""Judging clusterings of profiles: agreement, stability, the choice of k, and S2."""

from typing import Any, NamedTuple

import numpy as np

from daskembed import progress
from daskembed.clusters.kmeans import Points, fit_centres, kmeans
from daskembed.clusters.membership import nearest_centres
from daskembed.clusters.silhouette import silhouette
from daskembed.distances.measures import MEASURES, Measure
from daskembed.kernels.lloyd import row_hashes
from daskembed.parallel.execution import in_threads

SAMPLE = 30_000
_CANDIDATE_KS = range(2, 21)
_RESAMPLED, _ROUNDS = 4000, 8
_STABLE, _NEARLY_BEST = 0.9, 0.9


class Sample(NamedTuple):
    """Usable profiles in a random order, their row numbers, and how many there are in all."""

    profiles: np.ndarray
    rows: np.ndarray
    total: int

    @classmethod
    def of(cls, profiles: Any, seed: int) -> "Sample":
        return cls(*Points(profiles, MEASURES["plain"], gather=False).sample_rows(SAMPLE, seed))

    @property
    def partial(self) -> bool:
        return len(self.rows) < self.total


def restarts(k: int) -> int:
    return int(np.clip(300 // k, 2, 10))


def clustered(profiles: np.ndarray, measure: Measure, k: int, seed: int) -> np.ndarray:
    return kmeans(Points(profiles, measure), k, n_init=restarts(k), seed=seed).labels


def pearson_clusters(profiles: np.ndarray, k: int, seed: int) -> np.ndarray | None:
    """None where too many of the profiles are flat."""
    pearson = MEASURES["pcc"]
    return clustered(profiles, pearson, k, seed) if n_distinct(profiles, pearson) >= k else None


def _overlaps(first: np.ndarray, second: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    both = (first >= 0) & (second >= 0)
    cells = first[both].astype(np.int64) * shape[1] + second[both]
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def agreement(first: np.ndarray, second: np.ndarray) -> float | None:
    """The adjusted Rand index, over the genes that both number from 0. None if there are none."""
    both = (first >= 0) & (second >= 0)
    if both.sum() < 2:
        return None
    first, second = first[both].astype(np.int64), second[both].astype(np.int64)

    def pairs(groups: np.ndarray) -> float:
        sizes = np.unique(groups, return_counts=True)[1].astype(np.float64)
        return float(sizes @ (sizes - 1))

    a, b, shared = pairs(first), pairs(second), pairs(first << 32 | second)
    chance = a * b / (len(first) * (len(first) - 1))
    return 1.0 if shared == a == b else (shared - chance) / ((a + b) / 2 - chance)


def label_agreement(labels: Any, clusters: np.ndarray) -> float | None:
    """With labels as text, of which blanks do not count. None unless there are two or more."""
    import pandas as pd

    codes, names = pd.factorize(labels.where(labels != ""))
    return agreement(codes, clusters) if len(names) > 1 else None


def resampled_size(k: int) -> int:
    return max(_RESAMPLED, 50 * k)


def stability(
    profiles: np.ndarray, labels: np.ndarray, measure: Measure, k: int, seed: int
) -> np.ndarray:
    """How well each cluster comes back when half of the genes are clustered anew, from 0 to 1.

    It is the mean Jaccard index with the most similar new cluster (Hennig 2007).
    """
    rows = np.flatnonzero(labels >= 0)[: resampled_size(k)]
    profiles, labels = profiles[rows], labels[rows]
    points = measure.points(profiles)

    def recovered(attempt: int) -> np.ndarray:
        rng = np.random.default_rng([seed, attempt])
        half = Points(profiles[rng.permutation(len(rows))[: max(k, len(rows) // 2)]], measure)
        centres = fit_centres(half, k, n_init=2, seed=int(rng.integers(2**31)))[0]
        shared = _overlaps(labels, nearest_centres(points, centres, measure), (k, k))
        union = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
        return (shared / np.maximum(union, 1)).max(axis=1)

    return np.mean(in_threads(recovered, range(_ROUNDS)), axis=0)


def choose_k(profiles: np.ndarray, measure: Measure, seed: int) -> dict[str, Any]:
    """`k`, the reason `k_from`, and the `evidence` on each k that was tried.

    The silhouette alone favours two clusters, and stability alone would slice a continuum. So it
    is the largest k at which every cluster is stable, of those whose silhouette is nearly the best.
    """
    profiles = profiles[:_RESAMPLED]
    most = min(n_distinct(profiles, measure), max(2, len(profiles) // 3))
    evidence: list[dict[str, Any]] = []
    for k in (k for k in _CANDIDATE_KS if k <= most):
        progress.report("Choosing k", (k - 2) / len(_CANDIDATE_KS))
        labels = clustered(profiles, measure, k, seed)
        score = float(silhouette(profiles, labels, measure, _RESAMPLED // 2) or 0)
        stable = stability(profiles, labels, measure, k, seed)
        figures = {"stability": float(stable.mean()), "least_stability": float(stable.min())}
        evidence.append({"k": k, "silhouette": score, **figures})
    best = max(evidence, key=lambda tried: tried["silhouette"], default={"k": 1})
    good = [
        tried["k"]
        for tried in evidence
        if tried["least_stability"] >= _STABLE
        and tried["silhouette"] >= _NEARLY_BEST * best["silhouette"]
    ]
    k = max(good, default=best["k"])
    reason = "the best silhouette" if k == best["k"] else "stability and the silhouette"
    return {"k": k, "k_from": reason, "evidence": evidence}


def n_distinct(profiles: np.ndarray, measure: Measure) -> int:
    return len(shape_hashes(profiles, measure))


def shape_hashes(profiles: np.ndarray, measure: Measure) -> np.ndarray:
    """A sorted hash for each point that the measure can tell from the others."""
    points = measure.points(profiles)
    if measure.geometry == "counts":
        points = measure.between_genes.points(points)
    hashes = np.sort(content_hashes(points)[~np.isnan(points[:, 0])])
    return hashes[np.diff(hashes, prepend=-1) != 0]


def content_hashes(rows: np.ndarray) -> np.ndarray:
    """Of each row's float32 values. Label edits find their genes by it, so it must never change."""
    steps = np.arange(1, rows.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    multipliers = ((steps ^ steps >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)).view(np.int64)
    return row_hashes(np.ascontiguousarray(rows, np.float32).view(np.int32), multipliers | 1)


def s2(profiles: np.ndarray, coordinates: np.ndarray, measure: Measure, k: int, seed: int) -> Any:
    """The silhouette, among the profiles, of the clusters that k-means finds on a map."""
    return silhouette(profiles, clustered(coordinates, MEASURES["plain"], k, seed), measure)
