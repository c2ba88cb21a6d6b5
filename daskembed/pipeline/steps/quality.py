"""How good each map is. The figures live in the manifest."""

from dataclasses import dataclass

from daskembed import defaults, progress
from daskembed.distances.costs import Cost, Size
from daskembed.pipeline.step import Step
from daskembed.pipeline.work import Work
from daskembed.store.draft import Draft


@dataclass(frozen=True, kw_only=True)
class QualityStep(Step):
    tag = "quality"
    needs = ("maps/*", "clusters/*", "neighbors")

    seed: int = defaults.SEED

    def depends_on(self, work: Work) -> str:
        return work.labels_digest

    def cost(self, size: Size) -> Cost:
        sample = 8 * min(size.n_items, 1000) * min(size.n_items, 30_000)
        return Cost(sample + 8 * size.n_items * size.n_times, local_seconds=1e-5 * size.n_records)

    def make(self, work: Work, draft: Draft) -> None:
        from daskembed.maps.quality import map_quality, true_neighbor_share

        store, space = work.store, work.space()
        index, (_, rows, columns) = space.index, space.sample
        neighbors = None
        if "neighbors" in store.results and len(columns) < len(space.usable):
            neighbors = store.array("neighbors", "indices")[rows]
        for done, name in enumerate(store.maps):
            progress.report("Judging the maps", done / len(store.maps))
            result = f"clusters/{name}" if store.kind == "sequences" else "clusters/profiles"
            clusters = store.array(result, "labels")[:] if result in store.results else None
            points = store.array(f"maps/{name}", "coordinates")[:]
            draft.summary[name] = map_quality(
                points, index, work.labels, clusters, *space.sample, space.lengths, self.seed
            )
            if neighbors is not None:
                draft.summary[name]["true_neighbors"] = true_neighbor_share(points, rows, neighbors)
