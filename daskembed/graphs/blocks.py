"""Passes over the rows of an array, whether it is in memory, in Zarr or in Dask."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import dask
import numpy as np

from daskembed.graphs.execution import in_threads, run, serial_blas, spans

Result = TypeVar("Result")

BLOCK_ROWS = 1 << 16
"""Passes always cut here, so their sums do not depend on where the array is kept."""


def map_rows(
    function: Callable[[slice, np.ndarray], Result], array: Any, step: str | None = None
) -> list[Result]:
    """Call `function(rows, block)` for each block of rows, holding only a few at a time."""
    blocks = spans(array.shape[0], BLOCK_ROWS)
    if dask.is_dask_collection(array):
        parts = array.rechunk((BLOCK_ROWS, -1)).to_delayed().ravel()
        tasks = (
            dask.delayed(function)(rows, part) for rows, part in zip(blocks, parts, strict=False)
        )
        with serial_blas():
            return list(dask.compute(*tasks))
    where = in_threads if isinstance(array, np.ndarray) else run
    return where(partial(_read_and_call, function, array), blocks, step)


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
