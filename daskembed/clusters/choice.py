"""The number of clusters of genes, under any measure."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from daskembed import progress
from daskembed.clusters import elbow
from daskembed.clusters.kmeans import Points, fit_centres
from daskembed.clusters.silhouette import silhouette
from daskembed.clusters.validation import clustered, n_distinct, restarts, stability
from daskembed.distances.measures import MEASURES, Measure

_CANDIDATE_KS = range(2, 21)
_STABLE, _NEARLY_BEST = 0.9, 0.9


@dataclass(frozen=True)
class Choice:
    k: int
    k_from: str  #: the reason, in words
    evidence: list[dict[str, Any]] = field(default_factory=list)  #: on each k that was tried
    coarse_k: int | None = None
    fine_k: int | None = None


def choose_k(
    profiles: np.ndarray, measure: Measure, seed: int, k: int | None = None, coarse: bool = False
) -> tuple[Choice, np.ndarray | None]:
    """For usable profiles in a random order; and under Pearson, the centres to start from."""
    varied = profiles[~np.isnan(MEASURES["pcc"].points(profiles)[:, 0])]
    if k is None and not len(varied):
        return Choice(0, "every gene is constant"), None
    if measure.name != "pcc":
        return Choice(k, "given") if k else _by_silhouette(profiles, measure, seed), None
    core = elbow.core(varied)
    merged = elbow.merged_centres(core, seed)
    choice = Choice(k, "given") if k else _by_gains(elbow.weigh(core, merged, seed), coarse)
    if choice.k not in merged:
        return choice, None
    starts, points = 2 * restarts(choice.k), Points(core, measure)
    return choice, fit_centres(points, choice.k, rival=merged[choice.k], n_init=starts, seed=seed)[
        0
    ]


def _by_gains(evidence: list[elbow.Evidence], coarse: bool) -> Choice:
    coarse_k, fine_k = elbow.coarse_k(evidence), elbow.fine_k(evidence)
    k, elbows = coarse_k if coarse else fine_k, [each.k for each in evidence if each.is_elbow]
    if k in elbows:
        reason = "the first elbow" if coarse else "the last elbow"
    elif k == 1:
        reason = "no split is useful"
    else:
        reason = "the first split, as there is no elbow" if coarse else "the last useful cluster"
    verdicts = [asdict(e) | {"elbow": e.is_elbow, "useful": e.is_useful} for e in evidence]
    return Choice(k, reason, verdicts, coarse_k, fine_k)


def _by_silhouette(profiles: np.ndarray, measure: Measure, seed: int) -> Choice:
    """The silhouette alone favours two clusters, and stability alone would slice a continuum. So it
    is the largest k at which every cluster is stable, of those whose silhouette is nearly the best.
    """
    profiles = profiles[: elbow.N_JUDGED]
    most = min(n_distinct(profiles, measure), max(2, len(profiles) // 3))
    evidence: list[dict[str, Any]] = []
    for k in (k for k in _CANDIDATE_KS if k <= most):
        progress.report("Choosing k", (k - 2) / len(_CANDIDATE_KS))
        labels = clustered(profiles, measure, k, seed)
        score = float(silhouette(profiles, labels, measure, elbow.N_JUDGED // 2) or 0)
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
    return Choice(k, reason, evidence)
