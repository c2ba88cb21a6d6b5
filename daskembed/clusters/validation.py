"""Judging clusterings of profiles: agreement, stability and S2."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from daskembed.clusters.kmeans import Points, fit_centres, kmeans
from daskembed.clusters.membership import nearest_centres
from daskembed.clusters.silhouette import silhouette
from daskembed.distances.measures import MEASURES, Measure
from daskembed.errors import InputError
from daskembed.kernels.lloyd import row_hashes
from daskembed.parallel.execution import in_threads

SAMPLE = 30_000
MAX_CLUSTERS = 1000
_RESAMPLED, _ROUNDS = 4000, 8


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
    # Every job calls this, and to import scikit-learn's would add a quarter to a small one's time.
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


def n_distinct(profiles: np.ndarray, measure: Measure) -> int:
    """How many points the measure can tell apart. Past `MAX_CLUSTERS`, it may stop counting."""
    return len(_distinct(profiles, measure))


def _distinct(profiles: np.ndarray, measure: Measure) -> np.ndarray:
    """A sorted hash for each point that the measure can tell from the others."""
    for some in profiles[: 2 * MAX_CLUSTERS], profiles:  # the first few usually settle it
        points = measure.points(some)
        if measure.geometry == "counts":
            points = MEASURES["euclidean"].points(points)
        if measure.name != "plain":  # shares and unit vectors that differ by less are rounding
            points = points.round(6) + 0
        hashes = np.sort(content_hashes(points)[~np.isnan(points[:, 0])])
        hashes = hashes[np.diff(hashes, prepend=-1) != 0]
        if len(hashes) >= MAX_CLUSTERS or len(some) == len(profiles):
            break
    return hashes[:MAX_CLUSTERS].copy()


@dataclass(frozen=True)
class Shapes:
    """Hashes of distinct usable genes: enough to tell if there are too few for a job."""

    profiles: np.ndarray
    points: np.ndarray  #: under a measure

    @classmethod
    def of(cls, profiles: np.ndarray, measure: Measure) -> "Shapes":
        return cls(_distinct(profiles, MEASURES["plain"]), _distinct(profiles, measure))

    @classmethod
    def joined(cls, blocks: list["Shapes"]) -> "Shapes":
        profiles = np.unique(np.concatenate([block.profiles for block in blocks]))
        return cls(profiles, np.unique(np.concatenate([block.points for block in blocks])))

    def require(self, name: str, measure: str, k: int | None) -> None:
        if len(self.profiles) < 2:
            found = f"{len(self.profiles)} usable and distinct"
            raise InputError(f"{name}: too few genes for a map: {found}")
        if k is not None and len(self.points) < k:
            found = f"{len(self.points)} usable and distinct under {measure}"
            raise InputError(f"{name}: too few genes for -k {k}: {found}")


def content_hashes(rows: np.ndarray) -> np.ndarray:
    """Of each row's float32 values. Label edits find their genes by it, so it must never change."""
    steps = np.arange(1, rows.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    multipliers = ((steps ^ steps >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)).view(np.int64)
    return row_hashes(np.ascontiguousarray(rows, np.float32).view(np.int32), multipliers | 1)


def s2(profiles: np.ndarray, coordinates: np.ndarray, measure: Measure, k: int, seed: int) -> Any:
    """The silhouette, among the profiles, of the clusters that k-means finds on a map."""
    return silhouette(profiles, clustered(coordinates, MEASURES["plain"], k, seed), measure)
