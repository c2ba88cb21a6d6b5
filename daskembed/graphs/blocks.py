"""Passes over the rows of an array, whether it is in memory, in Zarr or in Dask."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import dask
import numpy as np

from daskembed.graphs.execution import in_threads, run, spans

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
        return list(dask.compute(*tasks))
    where = in_threads if isinstance(array, np.ndarray) else run
    return where(partial(_read_and_call, function, array), blocks, step)


def _read_and_call(
    function: Callable[[slice, np.ndarray], Result], array: Any, rows: slice
) -> Result:
    return function(rows, array[rows])
