"""S2, D1 and D2 of every map. The figures live in the manifest."""

from dataclasses import dataclass

from daskembed import defaults, progress
from daskembed.clusters import validation
from daskembed.maps.curves import d_curves
from daskembed.pipeline.space import ProfileSpace
from daskembed.pipeline.step import Step
from daskembed.pipeline.work import Work
from daskembed.store.draft import Draft


@dataclass(frozen=True, kw_only=True)
class ValidationStep(Step):
    tag = "validation"
    needs = ("clusters/profiles", "maps/*")

    seed: int = defaults.SEED

    def make(self, work: Work, draft: Draft) -> None:
        progress.report("Validating the maps", 0)
        store, space = work.store, ProfileSpace(work.store, work.n_inputs)
        k = store.summary("clusters/profiles")["k"]
        sample = validation.Sample.of(space.profiles(), self.seed)
        maps = {
            name: store.array(f"maps/{name}", "coordinates")[sample.rows] for name in store.maps
        }
        curves, partly_judged = d_curves(sample.profiles, maps)
        sampled = {"d1", "d2"} if partly_judged or sample.partial else set()
        for name, coordinates in maps.items():
            score = None
            if k > 1:
                score = validation.s2(sample.profiles, coordinates, space.measure, k, self.seed)
            curves[name]["s2"] = None if score is None else float(score)
            if score and (sample.partial or score.sampled):
                sampled.add("s2")
        draft.summary |= curves | {"sampled": sorted(sampled)}
