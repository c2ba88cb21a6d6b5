"""The stored distances between distinct sequences: entry (i, j) for each j <= i."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from daskembed.distances.tiles import Tile, grid, size
from daskembed.parallel.execution import in_threads, spans
from daskembed.store import location
from daskembed.store.arrays import Position, StoredArray
from daskembed.store.manifest import unchanged

if TYPE_CHECKING:
    import dask.array as da


@dataclass(frozen=True)
class StoredDistances:
    """`shape` is (items, landmarks). On the exact route every item is a landmark."""

    stored: StoredArray
    shape: tuple[int, int]

    def tiles(self) -> list[Tile]:
        """One for each chunk."""
        return grid(self.shape, self.stored.chunks, lower=True)

    def position(self, tile: Tile) -> Position:
        height, width = self.stored.chunks
        return tile.rows.start // height, tile.columns.start // width

    def as_far_as_written(self, tile: Tile) -> tuple[np.ndarray, int]:
        """A tile's entries, and how many of its rows, from the top, are complete."""
        values = self.stored.chunk(self.position(tile))
        if values is None:
            return np.full((size(tile.rows), size(tile.columns)), np.nan, np.float32), 0
        values = values[: size(tile.rows), : size(tile.columns)]
        # Rows are written whole, so one entry tells: the last that belongs to the triangle.
        last = np.minimum(tile.diagonal + np.arange(len(values)), size(tile.columns) - 1)
        lacking = np.isnan(values[np.arange(len(values)), last.clip(0)]) & (last >= 0)
        return values, int(lacking.argmax()) if lacking.any() else len(values)

    def complete_rows(self, tile: Tile) -> int:
        return self.as_far_as_written(tile)[1]

    def read(self, tile: Tile) -> np.ndarray:
        with unchanged(self.stored.version):
            values, complete = self.as_far_as_written(tile)
            if complete < size(tile.rows):
                raise self.stored.damage(self.position(tile))
        return np.ascontiguousarray(values)

    def verify(self, tile: Tile) -> None:
        self.read(tile)

    def forget_rows_from(self, first: int) -> None:
        """Blank what an abandoned `add` wrote, or it would pass for another's distances."""
        self.stored.array.resize(self.shape)  # a chunk may hold rows past the array's end
        for tile in self.tiles():
            if tile.rows.stop <= first:
                continue
            position, kept = self.position(tile), first - tile.rows.start
            values = self.stored.chunk(position) if kept > 0 else None
            if values is None:
                location.remove(self.stored.path, self.stored.chunk_key(position))
            elif not np.isnan(values[kept:]).all():
                self.stored.array[first : tile.rows.stop, tile.columns] = np.nan

    def square(self, n: int) -> np.ndarray:
        """The symmetric matrix of the first n items."""
        out = np.empty((n, n), np.float32)

        def copy(tile: Tile) -> None:
            values = self.read(tile)
            below: np.ndarray | bool = True
            if tile.diagonal < size(tile.columns):
                below = np.tri(size(tile.rows), size(tile.columns), tile.diagonal, bool)
            np.copyto(out[tile], values, where=below)
            np.copyto(out[tile.columns, tile.rows].T, values, where=below)

        in_threads(copy, grid((n, n), self.stored.chunks, lower=True), "Reading distances")
        return out

    def row_blocks(self, rows: slice) -> list[slice]:
        """These rows, cut where the chunks are."""
        blocks = spans(rows.stop, self.stored.chunks[0])
        return [slice(max(b.start, rows.start), b.stop) for b in blocks if b.stop > rows.start]

    def rows(self, block: slice, n_columns: int) -> np.ndarray:
        """From one of the `row_blocks` past `n_columns` to the first `n_columns` items."""
        height, width = self.stored.chunks
        skipped = block.start % height
        whole = slice(block.start - skipped, block.stop)
        parts = [self.read(Tile(whole, columns)) for columns in spans(n_columns, width)]
        return np.hstack(parts)[skipped:] if len(parts) > 1 else parts[0][skipped:]

    def between(self, rows: np.ndarray, columns: np.ndarray) -> "da.Array":
        """A lazy array of the distances between these items, where -1 stands for none."""
        from dask.task_spec import Task
        from dask.tokenize import tokenize

        from daskembed.distances.assembly import Records, in_record_order

        name, tiles = f"read-{tokenize(repr(self.stored.version), self.shape)}", self.tiles()
        graph = {
            (name, n): Task((name, n), partial(self.read, tile)) for n, tile in enumerate(tiles)
        }
        sides = Records(rows, 16_384), Records(columns, 16_384)
        return in_record_order(graph, list(graph), tiles, *sides, lower=True)
