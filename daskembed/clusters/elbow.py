"""How many clusters there are under Pearson's correlation, from what each further one gains."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from daskembed.clusters.kmeans import Points, fit_centres
from daskembed.clusters.lloyd import UNWEIGHTED, Assigner, iterate, own_costs, plus_plus
from daskembed.clusters.membership import nearest_centres
from daskembed.clusters.validation import n_distinct
from daskembed.defaults import MAX_LIKENESS, MIN_DROP, MIN_FIRST_DROP
from daskembed.distances.measures import MEASURES
from daskembed.parallel.execution import in_threads, serial_blas, spans

N_JUDGED = 4000
MAX_K = 24
MIN_GAIN = 0.09  # a continuum has no right k; slices that gain less move when the data do
_COMPANY, _STRAY = 4, 6  # a stray has fewer neighbours within so many times the usual distance
_N_LATER = 6  # gains past the last candidate, to show whether it is an elbow
_MAX_RESTARTED = 8  # merging finds separate groups, but may slice a continuum badly
_PEARSON = MEASURES["pcc"]


@dataclass(frozen=True)
class Evidence:
    """What is known of one k. The misfit is the mean of 1 - r between a gene and its centre."""

    k: int
    gain: float  #: the share of the misfit at k - 1 that the k-th cluster removes
    needed: float  #: `MIN_GAIN`, or if that is more, what a split of mere noise could gain
    drop: float | None  #: the gain over the largest later one; None if too few follow
    likeness: float  #: the highest correlation between two centres

    @property
    def is_elbow(self) -> bool:
        return self.drop is not None and self.drop >= (MIN_DROP if self.k > 2 else MIN_FIRST_DROP)

    @property
    def is_useful(self) -> bool:
        return self.gain >= self.needed and self.likeness < MAX_LIKENESS


def fine_k(evidence: list[Evidence]) -> int:
    """The largest k that is an elbow, or whose last cluster is still useful."""
    return max((each.k for each in evidence if each.is_elbow or each.is_useful), default=1)


def coarse_k(evidence: list[Evidence]) -> int:
    """The first elbow. Without one, the first split."""
    return min((each.k for each in evidence if each.is_elbow), default=min(2, fine_k(evidence)))


def core(profiles: np.ndarray) -> np.ndarray:
    """Some of the `profiles`, which vary and are in a random order, less those with no company.

    A few false discoveries always pass for genes that change. Beside tight groups they make most
    of the misfit, and each would get a cluster of its own.
    """
    profiles = profiles[:N_JUDGED]
    if len(profiles) < 10 * _COMPANY:
        return profiles
    points = _PEARSON.points(profiles)
    with serial_blas():
        usual = np.median(np.partition(1 - points[:200] @ points.T, _COMPANY)[:, _COMPANY])
        least = 1 - max(_STRAY * usual, 1 - MAX_LIKENESS)
        near = [(points[rows] @ points.T >= least).sum(axis=1) for rows in spans(len(points), 256)]
    return profiles[np.concatenate(near) > _COMPANY]


def merged_centres(profiles: np.ndarray, seed: int) -> dict[int, np.ndarray]:
    """Centres for each k, from many clusters down to one, for the profiles of a `core`.

    Each step joins the two clusters that cost least to join (Ward 1963), and lets k-means settle.
    That finds small groups which a fresh start misses, for every k at the price of a few starts.
    """
    points = _PEARSON.points(profiles)
    most = min(MAX_K + _N_LATER, n_distinct(profiles, _PEARSON), max(2, len(points) // 3))
    found = {}
    with serial_blas():
        centres = plus_plus(points, UNWEIGHTED, most, _PEARSON, np.random.default_rng(seed))
        for k in range(most, 0, -1):
            assigner = Assigner(points, UNWEIGHTED, _PEARSON)
            found[k] = iterate(assigner.sums, centres, points, _PEARSON, 30, 1e-5)[0]
            if k > 1:
                centres = _join_two(found[k], assigner.sums(found[k]))
    return found


def _join_two(centres: np.ndarray, sums: np.ndarray) -> np.ndarray:
    sizes = sums[:, -1]
    costs = (1 - centres @ centres.T) * np.outer(sizes, sizes) / np.add.outer(sizes, sizes).clip(1)
    np.fill_diagonal(costs, np.inf)
    kept, dropped = sorted(np.unravel_index(costs.argmin(), costs.shape))
    joined = np.delete(sums, dropped, axis=0)
    joined[kept] += sums[dropped]
    return _PEARSON.centres(joined[:, :-1], joined[:, -1])


def weigh(profiles: np.ndarray, merged: dict[int, np.ndarray], seed: int) -> list[Evidence]:
    """The evidence on each k from 2 up, given the profiles' `merged_centres`."""
    solutions = in_threads(lambda k: _Solution.of(profiles, merged[k], seed), sorted(merged))
    gains = [1 - after.misfit / before.misfit for before, after in pairwise(solutions)]
    # Noise spreads over all directions alike, and a split removes less than one direction's share.
    directions = max(profiles.shape[1] - 2, 2)
    evidence = []
    for k in range(2, min(MAX_K, len(solutions)) + 1):
        before, own = solutions[k - 2 : k]
        gain, *later = gains[k - 2 :]
        drop = gain / max(*later, 1e-3) if len(later) >= _N_LATER else None
        needed = max(MIN_GAIN, before.loosest / before.misfit / directions)
        evidence.append(Evidence(k, gain, needed, drop, own.likeness))
    return evidence


@dataclass(frozen=True)
class _Solution:
    misfit: float
    loosest: float  # the most that one cluster adds to it
    likeness: float

    @classmethod
    def of(cls, profiles: np.ndarray, centres: np.ndarray, seed: int) -> "_Solution":
        gathered, k = Points(profiles, _PEARSON), len(centres)
        if 1 < k <= _MAX_RESTARTED:
            centres = fit_centres(gathered, k, rival=centres, n_init=3, seed=seed)[0]
        points = gathered.source
        labels = nearest_centres(points, centres, _PEARSON)
        misfits = np.bincount(labels, own_costs(points, centres, labels, _PEARSON)) / len(points)
        likeness = (centres @ centres.T)[np.triu_indices(k, 1)].max(initial=-1)
        # Below a millionth, the misfit is rounding.
        return cls(float(misfits.sum()) + 1e-6, float(misfits.max()), float(likeness))
