"""The graph of each item's nearest others."""

import json
from dataclasses import asdict, dataclass

import numpy as np

from daskembed.distances.costs import Cost, Size
from daskembed.distances.landmarks import N_NEIGHBORS
from daskembed.neighbors.costs import graph_seconds
from daskembed.neighbors.exact import Neighbors
from daskembed.neighbors.recall import Recall
from daskembed.neighbors.scratch import Arrays
from daskembed.pipeline.scratch import StoredScratch
from daskembed.pipeline.step import Step
from daskembed.pipeline.work import Work
from daskembed.store.draft import Draft

_USUAL_ROUNDS = 3  # of the approximate search, each of which is kept on disk until the last ends


@dataclass(frozen=True, kw_only=True)
class NeighborsStep(Step):
    """The summary holds the `recall` of an approximate graph."""

    tag = "neighbors"
    needs = ("distances", "profiles")
    settings = ("measure", "exact_neighbors")

    def cost(self, size: Size) -> Cost:
        graph = 8 * N_NEIGHBORS * size.n_items
        items = 8 * size.n_times * size.n_items if size.lengths is None else size.lengths.sum()
        return Cost(
            memory=2 * graph + 1000 * size.n_items + items,
            disk=graph if size.exact else graph * (1 + _USUAL_ROUNDS),
            shared_seconds=graph_seconds(size),
        )

    def make(self, work: Work, draft: Draft) -> None:
        space, recall = work.space(), None
        if space.searches_exactly:
            k = min(N_NEIGHBORS, space.n_items - 1)
            found = space.search(k, self._stored(work) if draft.has_earlier else None)[0]
        else:
            found, recall = self._input_by_input(work, draft)
        for name, values in found._asdict().items():
            draft.write_items(name, values)
        if recall is not None:
            draft.summary["recall"] = asdict(recall)

    def _stored(self, work: Work) -> Neighbors:
        return Neighbors(*(work.store.array(self.name, name)[:] for name in Neighbors._fields))

    def _input_by_input(self, work: Work, draft: Draft) -> tuple[Neighbors, Recall | None]:
        """An approximate graph depends on the steps that it grew by, so they are always these."""
        n_done, found, recall = self._resume(work, draft)
        for n_inputs in range(n_done + 1, work.n_inputs + 1):
            space = work.space(n_inputs)
            if found is not None and len(found.indices) == space.n_items:
                continue
            k, scratch = min(N_NEIGHBORS, space.n_items - 1), StoredScratch.of(draft, n_inputs)
            found, latest = space.search(k, found, scratch)
            # The latest figure is of the new items alone, so the graph keeps its lowest.
            recall = min(filter(None, [recall, latest]), key=lambda r: r.near, default=None)
        assert found is not None
        return found, recall

    def _resume(self, work: Work, draft: Draft) -> tuple[int, Neighbors | None, Recall | None]:
        """How many inputs have a graph already. Drafting deletes it, so it moves to the scratch."""
        earlier: Arrays = ()
        if draft.has_earlier:
            result = work.store.result(self.name)
            recall = json.dumps(result.summary.get("recall"))
            earlier = np.array(result.n_inputs), np.array(recall), *self._stored(work)
        earlier = StoredScratch.of(draft, 0).once("earlier", lambda: earlier)
        if not earlier:
            return 0, None, None
        figures = json.loads(earlier[1].item())
        return int(earlier[0]), Neighbors(*earlier[2:]), figures and Recall(**figures)
