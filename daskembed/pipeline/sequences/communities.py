"""The clusters of a store of sequences: communities of its neighbour graph."""

from dataclasses import dataclass

import numpy as np

from daskembed import defaults, progress
from daskembed.clusters.communities import N_EDGES, communities, extend_communities
from daskembed.distances.costs import Cost, Size
from daskembed.pipeline.step import GrowingStep
from daskembed.pipeline.work import Work
from daskembed.store.draft import Draft


@dataclass(frozen=True, kw_only=True)
class CommunitiesStep(GrowingStep):
    tag = "communities"
    needs = ("neighbors",)

    resolution: float = defaults.RESOLUTION
    seed: int = defaults.SEED

    def cost(self, size: Size) -> Cost:
        return Cost(1500 * size.n_items, disk=4 * size.n_items, local_seconds=4e-5 * size.n_items)

    def make(self, work: Work, draft: Draft) -> None:
        progress.report("Finding communities", 0)
        indices = work.space(self.n_fitted).neighbors(N_EDGES).indices
        labels = communities(indices, self.resolution, self.seed)
        draft.write_items("labels", labels)
        draft.column("cluster", "labels")
        draft.summary["k"] = int(labels.max()) + 1

    def extend(self, work: Work, draft: Draft) -> None:
        rows = draft.new_items
        if rows.stop > rows.start:
            old = work.store.array(self.name, "labels")[: rows.start]
            indices = work.space(draft.result.n_inputs).neighbors(N_EDGES).indices
            labels = extend_communities(old, indices, self.resolution, self.seed)
            draft.write_items("labels", labels[rows], rows.start)
            draft.summary["k"] = int(np.max(labels)) + 1
