"""Filling a store's distances, a chunk to a task. Only what is missing is computed."""

import logging
from functools import partial

import numpy as np

from daskembed.distances.edit import EditDistance
from daskembed.distances.tiles import Tile, Workload, balanced, size
from daskembed.errors import DamagedStoreError
from daskembed.parallel.execution import run, total_threads
from daskembed.store import StoreWriter
from daskembed.store.arrays import StoredSequences, open_array
from daskembed.store.distances import StoredDistances

log = logging.getLogger(__name__)

PATH = "distances/values"


def fill_distances(
    store: StoreWriter,
    sequences: StoredSequences,
    lengths: np.ndarray,
    width: int,
    metric: EditDistance,
) -> None:
    """Complete the distances from every sequence to the first `width`."""
    shape = len(lengths), width
    metric = metric.for_job(lengths, lengths[:width])
    workload = Workload(lengths, lengths[:width], metric, lower=True)
    try:
        array, resumed = open_array(store.root, PATH), True
        if array.shape != shape:
            array.resize(shape)
    except DamagedStoreError:
        array, resumed = store.create(PATH, shape, np.float32, workload.chunk_shape()), False
    stored = StoredDistances(array, shape)
    tiles = stored.tiles()
    jobs = [(tile, 0) for tile in tiles]
    if resumed:
        complete = run(partial(_complete_rows, stored), tiles, "Checking stored distances")
        jobs = [(t, n) for t, n in zip(tiles, complete, strict=True) if n < size(t.rows)]
        if jobs:
            log.info("Computing %d of %d tiles; the others are stored.", len(jobs), len(tiles))
    seconds = [workload.by_row(tile)[skipped:].sum() for tile, skipped in jobs]
    groups, work = balanced(seconds, total_threads())
    tasks = [[jobs[number] for number in group] for group in groups]
    run(partial(_fill_tiles, stored, sequences, metric), tasks, "Distances", work)


def _complete_rows(stored: StoredDistances, tile: Tile) -> int:
    return stored.as_far_as_written(tile)[1]


def _fill_tiles(
    stored: StoredDistances,
    sequences: StoredSequences,
    metric: EditDistance,
    jobs: list[tuple[Tile, int]],
) -> None:
    for tile, skipped in jobs:
        rest = Tile(slice(tile.rows.start + skipped, tile.rows.stop), tile.columns)
        values = metric.block(sequences[rest.rows], sequences[rest.columns], rest.diagonal)
        if skipped:
            values = np.vstack([stored.as_far_as_written(tile)[0][:skipped], values])
        stored.write(tile, values)
