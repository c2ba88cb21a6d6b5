"""k-means on a map of sequences, as in the paper."""

from dataclasses import dataclass

import numpy as np

from daskembed import defaults, progress
from daskembed.clusters.kmeans import Clustering, Points, kmeans
from daskembed.clusters.silhouette import silhouette_score
from daskembed.distances.costs import Cost, Size
from daskembed.distances.measures import MEASURES
from daskembed.pipeline.step import GrowingStep
from daskembed.pipeline.steps.maps import map_method
from daskembed.pipeline.work import Work
from daskembed.store.draft import Draft
from daskembed.store.manifest import Json

_CANDIDATE_KS = range(2, 13)
# k-means takes time in records times k. So many labels are names, and not classes to recover.
MAX_K_FROM_LABELS = 1000


@dataclass(frozen=True, kw_only=True)
class MapClustersStep(GrowingStep):
    """Without a k, it is the number of labels as they stand, or else the best by silhouette."""

    tag = "map_clusters"

    map: str
    k: int | None = None
    seed: int = defaults.SEED

    @property
    def name(self) -> str:
        return f"clusters/{self.map}"

    @property
    def needs(self) -> tuple[str, ...]:
        return (f"maps/{self.map}",)

    @property
    def parameters(self) -> Json:
        return {"k": self.k, "seed": self.seed}

    def depends_on(self, work: Work) -> int | None:
        return None if self.k else self._n_labels(work)

    def cost(self, size: Size) -> Cost:
        return Cost(disk=4 * size.n_items, local_seconds=1e-7 * size.n_items * (self.k or 20))

    def make(self, work: Work, draft: Draft) -> None:
        progress.report(f"Clustering {self.map}", 0)
        space = work.space(self.n_fitted)
        points = self._points(work, slice(space.n_items), space.counts)
        if self.k:
            k, reason = self.k, "given"
        elif 1 < (n_labels := self._n_labels(work)) <= MAX_K_FROM_LABELS:
            k, reason = min(n_labels, space.n_items), "the number of labels"
        else:
            k, reason = _best_k(points, self.seed), "the best silhouette"
        found = kmeans(points, k, n_init=int(np.clip(300 // k, 1, 10)), seed=self.seed)
        draft.write_items("labels", found.labels)
        draft.write("centres", found.centres)
        draft.column(f"{self.map}_cluster", "labels")
        draft.summary |= {"k": k, "k_from": reason}

    def extend(self, work: Work, draft: Draft) -> None:
        rows = draft.new_items
        if rows.stop > rows.start:
            centres = work.store.array(self.name, "centres")[:]
            labels = Clustering(self._points(work, rows), centres).labels
            draft.write_items("labels", labels, rows.start)

    def _points(self, work: Work, rows: slice, weights: np.ndarray | None = None) -> Points:
        result = f"maps/{self.map}"
        method = map_method(self.map, work.store.result(result).parameters)
        coordinates = work.store.array(result, "coordinates")[rows]
        return Points(method.for_clustering(coordinates), MEASURES["plain"], weights)

    def _n_labels(self, work: Work) -> int:
        index = work.store.index(slice(work.store.records_before(self.n_fitted)))
        return len(set(work.labels[: len(index)][index >= 0]) - {""})


def _best_k(points: Points, seed: int) -> int:
    sample = points.sample(1500, seed)[0]
    ks = [k for k in _CANDIDATE_KS if k < len(sample)]
    found = (kmeans(Points(sample, points.measure), k, n_init=3, seed=seed).labels for k in ks)
    scores = [silhouette_score(sample, labels, "plain") if labels.any() else -1 for labels in found]
    return ks[int(np.argmax(scores))]
