"""Passes over the rows of an array, whether it is in memory, in Zarr or in Dask."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import dask
import numpy as np

from daskembed import progress
from daskembed.parallel.execution import active_client, compute, in_threads, run, spans

Result = TypeVar("Result")

BLOCK_ROWS = 1 << 16
"""Passes always cut here, so their sums do not depend on where the array is kept."""


@dataclass(frozen=True)
class Derived:
    """The rows that `function` makes of an array's rows, computed when they are sliced."""

    source: Any
    function: Callable[[np.ndarray], np.ndarray]

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.function(self.source[rows])

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self._first.shape[1:]

    @property
    def dtype(self) -> np.dtype:
        return self._first.dtype

    @cached_property
    def _first(self) -> np.ndarray:
        return self[:1]


def map_rows(
    function: Callable[[slice, np.ndarray], Result], array: Any, step: str | None = None
) -> list[Result]:
    """Call `function(rows, block)` for each block of rows, holding only a few at a time."""
    blocks = spans(array.shape[0], BLOCK_ROWS)
    if dask.is_dask_collection(array):
        return _through_graph(function, array, blocks, step)
    where = in_threads if isinstance(array, np.ndarray) else run
    return where(partial(_read_and_call, function, array), blocks, step)


def _through_graph(function: Callable, array: Any, blocks: list[slice], step: str | None) -> list:
    """One graph for all blocks, so that chunks which they share are computed once.

    Each task joins its own block: those that `rechunk` makes would pile up in memory.
    """
    chunks, edges = array.to_delayed(), np.cumsum([0, *array.chunks[0]])
    tasks = []
    for rows in blocks:
        first, stop = edges.searchsorted(rows.start, "right") - 1, edges.searchsorted(rows.stop)
        grid, top = chunks[first:stop].tolist(), int(edges[first])
        tasks.append(dask.delayed(partial(_join_and_call, function, rows, top))(grid))
    waiting = {task.key for task in tasks}

    def finished(key: object, _result: object) -> None:
        if step and key in waiting:
            waiting.remove(key)
            progress.report(step, 1 - len(waiting) / len(tasks))

    if active_client():
        return list(dask.compute(*tasks))
    graph = dask.delayed(tasks).__dask_graph__().cull(set(waiting))
    return list(compute(graph, [task.key for task in tasks], finished))


def _join_and_call(function: Callable, rows: slice, top: int, grid: list[list[Any]]) -> Any:
    """`grid` holds the chunks that cover `rows`, and starts at the row `top`."""
    pieces = []
    for band in grid:
        pieces.append([chunk[max(rows.start - top, 0) : rows.stop - top] for chunk in band])
        top += len(band[0])
    return function(rows, np.block(pieces))


def lazy_rows(
    function: Callable[[np.ndarray], np.ndarray], array: Any, width: int, dtype: Any
) -> Any:
    """The Dask array of `function` on blocks of whole rows of a Dask or Zarr array."""
    import dask.array as da

    lazy = dask.is_dask_collection(array)
    array = array.rechunk({1: -1}) if lazy else da.from_array(array, (BLOCK_ROWS, -1))
    chunks = array.chunks[0], (width,)
    return array.map_blocks(function, chunks=chunks, meta=np.empty((0, 0), dtype))


def _read_and_call(
    function: Callable[[slice, np.ndarray], Result], array: Any, rows: slice
) -> Result:
    return function(rows, array[rows])
