"""Each gene's F-point."""

from dataclasses import dataclass
from functools import partial

from daskembed.distances.costs import Cost, Size
from daskembed.parallel.blocks import Derived
from daskembed.pipeline.step import BulkyStep
from daskembed.pipeline.work import Work
from daskembed.profiles.points import block_points
from daskembed.store.draft import Draft


@dataclass(frozen=True, kw_only=True)
class PointsStep(BulkyStep):
    tag = "points"
    needs = ("profiles",)

    def cost(self, size: Size) -> Cost:
        return Cost(disk=8 * size.n_items * size.n_times)

    def make(self, work: Work, draft: Draft) -> None:
        _write(draft, draft.new_items)

    def extend(self, work: Work, draft: Draft) -> None:
        _write(draft, draft.new_items)

    def mend(self, work: Work, draft: Draft) -> None:
        _write(draft, slice(0, draft.new_items.stop))


def _write(draft: Draft, rows: slice) -> None:
    profiles = draft.store.array("profiles", "values").window(rows)
    points = Derived(profiles, partial(block_points, cumulative=True, widening=2))
    draft.write_items("f", points, rows.start, "F-points")
