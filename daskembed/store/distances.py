"""The stored distances between distinct sequences: entry (i, j) for each j <= i."""

import uuid
from functools import partial
from typing import Any

import numpy as np
import zarr

from daskembed.distances.tiles import Tile, grid, size
from daskembed.parallel.execution import in_threads, spans
from daskembed.store.arrays import damage, read_chunk


class StoredDistances:
    """`shape` is (items, landmarks). On the exact route every item is a landmark."""

    def __init__(self, array: zarr.Array, shape: tuple[int, int]) -> None:
        self.array, self.shape = array, shape

    def tiles(self) -> list[Tile]:
        """One for each chunk."""
        return grid(self.shape, self.array.chunks, lower=True)

    def _position(self, tile: Tile) -> tuple[int, ...]:
        return tuple(span.start // step for span, step in zip(tile, self.array.chunks, strict=True))

    def as_far_as_written(self, tile: Tile) -> tuple[np.ndarray, int]:
        """A tile's entries, and how many of its rows, from the top, are complete."""
        values = read_chunk(self.array, self._position(tile))
        if values is None:
            return np.full((size(tile.rows), size(tile.columns)), np.nan, np.float32), 0
        values = values[: size(tile.rows), : size(tile.columns)]
        # Rows are written whole, so one entry tells: the last that belongs to the triangle.
        last = np.minimum(tile.diagonal + np.arange(len(values)), size(tile.columns) - 1)
        lacking = np.isnan(values[np.arange(len(values)), last.clip(0)]) & (last >= 0)
        return values, int(lacking.argmax()) if lacking.any() else len(values)

    def read(self, tile: Tile) -> np.ndarray:
        values, complete = self.as_far_as_written(tile)
        if complete < len(values):
            raise damage(self.array, self.array.metadata.encode_chunk_key(self._position(tile)))
        return np.ascontiguousarray(values)

    def write(self, tile: Tile, values: np.ndarray) -> None:
        self.array[tile] = values

    def forget_rows_past_the_end(self) -> None:
        """Blank what an unfinished `add` wrote, or it would pass for another's distances."""
        n, height = self.shape[0], self.array.chunks[0]
        if self.array.shape[0] > n:
            self.array[n : min(self.array.shape[0], -(-n // height) * height)] = np.nan
            self.array.resize(self.shape)

    def square(self, n: int) -> np.ndarray:
        """The symmetric matrix of the first n items."""
        out = np.empty((n, n), np.float32)

        def copy(tile: Tile) -> None:
            values = self.read(tile)
            below: Any = True
            if tile.diagonal < size(tile.columns):
                below = np.tri(size(tile.rows), size(tile.columns), tile.diagonal, bool)
            np.copyto(out[tile], values, where=below)
            np.copyto(out[tile[::-1]].T, values, where=below)

        in_threads(copy, grid((n, n), self.array.chunks, lower=True), "Reading distances")
        return out

    def row_blocks(self, first: int) -> list[slice]:
        """The rows from `first` on, cut where the chunks are."""
        blocks = spans(self.shape[0], self.array.chunks[0])
        return [slice(max(b.start, first), b.stop) for b in blocks if b.stop > first]

    def rows(self, block: slice, n_columns: int) -> np.ndarray:
        """From one of the `row_blocks` past `n_columns` to the first `n_columns` items."""
        skipped = block.start % self.array.chunks[0]
        whole = slice(block.start - skipped, block.stop)
        parts = [self.read(Tile(whole, c)) for c in spans(n_columns, self.array.chunks[1])]
        return np.hstack(parts)[skipped:] if len(parts) > 1 else parts[0][skipped:]

    def between(self, rows: np.ndarray, columns: np.ndarray) -> Any:
        """A lazy array of the distances between these items, where -1 stands for none."""
        from dask.task_spec import Task

        from daskembed.distances.assembly import Records, in_record_order

        name, tiles = f"read-{uuid.uuid4().hex}", self.tiles()
        graph = {
            (name, n): Task((name, n), partial(self.read, tile)) for n, tile in enumerate(tiles)
        }
        sides = Records(rows, 16_384), Records(columns, 16_384)
        return in_record_order(graph, list(graph), tiles, *sides, lower=True)
