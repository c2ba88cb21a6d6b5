"""Filling a store's distances, a chunk to a task. Only what is missing is computed."""

import logging
from dataclasses import dataclass
from functools import partial

import numpy as np

from daskembed.distances.collection import Items
from daskembed.distances.costs import Cost, Size
from daskembed.distances.landmarks import evenly
from daskembed.distances.protocol import Distance
from daskembed.distances.tiles import Tile, Workload, balanced, size
from daskembed.parallel.execution import run, total_threads
from daskembed.pipeline.space import SequenceSpace
from daskembed.pipeline.step import BulkyStep
from daskembed.pipeline.work import Work
from daskembed.store import Snapshot
from daskembed.store.distances import StoredDistances
from daskembed.store.draft import ClaimedArray, Draft

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class DistancesStep(BulkyStep):
    """From every item to the landmarks."""

    tag = "distances"
    needs = ("sequences",)
    settings = ("costs", "both_strands")

    def cost(self, size: Size) -> Cost:
        assert size.lengths is not None
        n, width = size.n_items, size.n_landmarks
        workload = Workload(size.lengths, size.lengths[evenly(n, width)], size.distance, size.exact)
        return Cost(disk=4 * width * (n - width / 2 + 512), shared_seconds=workload.seconds())

    def make(self, work: Work, draft: Draft) -> None:
        _fill(draft, resumed=draft.begin(resume=True))

    def extend(self, work: Work, draft: Draft) -> None:
        space, first = SequenceSpace(work.store, draft.result.n_inputs), draft.new_items.start
        grown = StoredDistances(
            work.store.array(self.name, "values"), (space.n_items, space.n_landmarks)
        )
        draft.begin(resume=True, clear=partial(grown.forget_rows_from, first))
        _fill(draft, resumed=True, first=first)

    def mend(self, work: Work, draft: Draft) -> None:
        _fill(draft, resumed=True)

    def verify(self, store: Snapshot) -> None:
        stored = store.item_distances()
        run(stored.verify, stored.tiles(), "Checking stored distances")


def _fill(draft: Draft, resumed: bool, first: int = 0) -> None:
    """Complete the rows from `first` on."""
    space = SequenceSpace(draft.store, draft.result.n_inputs)
    lengths, shape = space.lengths, (space.n_items, space.n_landmarks)
    distance = space.distance.for_job(lengths[first:], lengths[: space.n_landmarks])
    workload = Workload(lengths, lengths[: space.n_landmarks], distance, lower=True)
    array = draft.items_array("values", shape, np.float32, workload.chunk_shape())
    stored = StoredDistances(array.stored, shape)
    tiles = [tile for tile in stored.tiles() if tile.rows.stop > first]
    complete = [0] * len(tiles)
    if resumed:
        complete = run(stored.complete_rows, tiles, "Checking stored distances")
    jobs = [(tile, n) for tile, n in zip(tiles, complete, strict=True) if n < size(tile.rows)]
    if 0 < len(jobs) < len(tiles):
        log.info("Computing %d of %d tiles; the others are stored.", len(jobs), len(tiles))
    seconds = [workload.by_row(tile)[skipped:].sum() for tile, skipped in jobs]
    groups, work = balanced(seconds, total_threads())
    tasks = [[jobs[number] for number in group] for group in groups]
    run(partial(_fill_tiles, array, space.items, distance), tasks, "Distances", work)
    draft.summary |= {"route": draft.store.manifest.settings["route"], "landmarks": shape[1]}


def _fill_tiles(
    array: ClaimedArray, items: Items, distance: Distance, jobs: list[tuple[Tile, int]]
) -> None:
    """Each job is a tile, and how many of its rows are stored already."""
    for tile, skipped in jobs:
        rest = Tile(slice(tile.rows.start + skipped, tile.rows.stop), tile.columns)
        values = distance.block(items[rest.rows], items[rest.columns], rest.diagonal)
        if skipped:
            stored = StoredDistances(array.stored, (tile.rows.stop, tile.columns.stop))
            values = np.vstack([stored.as_far_as_written(tile)[0][:skipped], values])
        array[tile] = values
