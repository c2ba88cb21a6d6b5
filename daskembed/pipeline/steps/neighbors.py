"""The graph of each item's nearest others."""

from dataclasses import dataclass

from daskembed.distances.costs import Cost, Size
from daskembed.distances.landmarks import N_NEIGHBORS
from daskembed.neighbors.exact import Neighbors
from daskembed.pipeline.step import Step
from daskembed.pipeline.work import Work
from daskembed.store.draft import Draft


@dataclass(frozen=True, kw_only=True)
class NeighborsStep(Step):
    tag = "neighbors"
    needs = ("distances", "profiles")
    settings = ("measure",)

    def cost(self, size: Size) -> Cost:
        graph = 8 * N_NEIGHBORS * size.n_items
        memory = 6 * graph + 8 * size.n_times * size.n_items
        return Cost(memory, disk=graph, shared_seconds=size.search_seconds())

    def make(self, work: Work, draft: Draft) -> None:
        space, known = work.space(), None
        if draft.has_earlier:  # old pairs need not be compared again
            known = Neighbors(*(work.store.array(self.name, name)[:] for name in Neighbors._fields))
        found = space.search(min(N_NEIGHBORS, space.n_items - 1), known)
        for name, values in found._asdict().items():
            draft.write_items(name, values)
