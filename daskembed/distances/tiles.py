"""Cutting a matrix of distances into tiles of about equal work."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from daskembed.distances.protocol import GROUP, Distance
from daskembed.parallel.execution import local_threads, spans

_LARGEST_AREA = 1 << 23
_ROWS = 4  # RapidFuzz takes as long for one long row as for this many
_SHORTEST_TASK, _LONGEST_TASK = (0.003, 0.1), 4.0  # seconds


class Tile(NamedTuple):
    rows: slice
    columns: slice

    @property
    def diagonal(self) -> int:
        """As `Distance.block` takes it, for a tile of a symmetric matrix."""
        return int(self.rows.start - self.columns.start)


def size(span: slice) -> int:
    return int(span.stop - span.start)


def grid(shape: tuple[int, int], chunks: tuple[int, ...], lower: bool) -> list[Tile]:
    """The tiles of a regular grid; if `lower`, only those that reach the diagonal or below."""
    return [
        Tile(rows, columns)
        for rows in spans(shape[0], chunks[0])
        for columns in spans(shape[1], chunks[1])
        if not lower or columns.start < rows.stop
    ]


def balanced(seconds: list[float], threads: int) -> tuple[list[list[int]], list[float]]:
    """Group tiles into tasks, and give each task's seconds. The heaviest come first.

    Light tiles share a task, the more so the more threads one scheduler has to feed.
    """
    tasks: list[list[int]] = []
    work: list[float] = []
    enough = min(max(0.2, 0.01 * threads), sum(seconds) / max(64, 4 * threads))
    for number in np.argsort(seconds)[::-1].tolist():
        if not tasks or work[-1] >= enough:
            tasks.append([])
            work.append(0)
        tasks[-1].append(number)
        work[-1] += seconds[number]
    return tasks, work


class Workload:
    """The estimated seconds of any part of a matrix. A `lower` one stops at its diagonal."""

    def __init__(
        self, rows: np.ndarray, columns: np.ndarray, distance: Distance, lower: bool
    ) -> None:
        self.shape, self.lower = (len(rows), len(columns)), lower
        self._rows = distance.row_work(rows)
        self._columns_before = np.concatenate([[0], distance.column_seconds(columns).cumsum()])

    def by_row(self, tile: Tile) -> np.ndarray:
        rows, columns = tile
        ends = columns.stop
        if self.lower:
            ends = np.arange(rows.start, rows.stop).clip(columns.start, columns.stop)
        return self._rows[rows] * (self._columns_before[ends] - self._columns_before[columns.start])

    def seconds(self, tile: Tile | None = None) -> float:
        return float(self.by_row(tile or Tile(*(slice(0, n) for n in self.shape))).sum())

    def task_seconds(self) -> float:
        """Long enough to hide the scheduler, and short enough to keep every worker busy."""
        total = self.seconds()
        shortest = np.clip(total / (3 * local_threads()), *_SHORTEST_TASK)
        return float(np.clip(total / 64, shortest, _LONGEST_TASK))

    def split(self, tile: Tile, seconds: float) -> Iterator[Tile]:
        """Halve a tile until each part takes at most `seconds`. Lane groups stay whole."""
        rows, columns = tile
        if self.lower:
            rows = slice(max(rows.start, columns.start), rows.stop)
            columns = slice(columns.start, min(columns.stop, rows.stop))
        if size(rows) <= 0 or size(columns) <= 0:
            return
        work = self.by_row(Tile(rows, columns)).cumsum()
        small = work[-1] <= seconds and size(rows) * size(columns) <= _LARGEST_AREA
        if small or (size(rows) <= _ROWS and size(columns) <= GROUP):
            yield Tile(rows, columns)
            return
        if size(columns) > GROUP and 2 * size(columns) >= size(rows):
            cut = columns.start + -(-size(columns) // (2 * GROUP)) * GROUP
            halves = Tile(rows, slice(columns.start, cut)), Tile(rows, slice(cut, columns.stop))
        else:
            below = size(rows) - max(1, int(work.searchsorted(work[-1] / 2)))
            cut = rows.stop - max(_ROWS, below // _ROWS * _ROWS)
            halves = Tile(slice(rows.start, cut), columns), Tile(slice(cut, rows.stop), columns)
        for half in halves:
            yield from self.split(half, seconds)

    def chunk_shape(self) -> tuple[int, int]:
        """The largest regular chunks of which none holds more than a small share of the work."""
        allowed = max(min(self.seconds() / 32, 60.0), 0.25)
        width = np.diff(self._columns_before)
        for height, n_columns in (1024, 2048), (1024, 1024), (512, 512), (256, 512), (128, 512):
            tallest = np.add.reduceat(self._rows, np.arange(0, self.shape[0], height)).max()
            widest = np.add.reduceat(width, np.arange(0, self.shape[1], n_columns)).max()
            if tallest * widest <= allowed:
                break
        return height, min(n_columns, max(self.shape[1], 128))
