"""What the distances on the bit-sliced kernels share: their costs, strands and long sequences."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daskembed.distances.collection import lengths_of, reverse_complements
from daskembed.distances.protocol import (
    GROUP,
    PAIR_OVERHEAD,
    Distance,
    lower_triangle,
    wanted_columns,
)

LONGEST_IN_A_LANE = 200_000  # past this, the kernel's planes would take gigabytes

# Rough costs on one core, in seconds. They pick an engine and size the tiles; no result
# depends on them.
KERNEL_CELL, KERNEL_LETTER, KERNEL_START = 0.5e-9, 2e-9, 0.6


@dataclass(frozen=True, kw_only=True)
class LaneDistance(Distance):
    """A distance whose kernel compares one row at a time with a group of columns, in its lanes."""

    both_strands: bool = False
    may_load_kernel: bool = True

    @abstractmethod
    def _one_strand(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None
    ) -> np.ndarray:
        """A block of the rows as they are. Entries from the diagonal on may hold anything."""

    @property
    def has_kernel(self) -> bool:
        return self.may_load_kernel

    def strands(self, sequences: Sequence[str]) -> list[Sequence[str]]:
        return [sequences, reverse_complements(sequences)] if self.both_strands else [sequences]

    def row_work(self, lengths: np.ndarray) -> np.ndarray:
        return (lengths + PAIR_OVERHEAD) * (2 if self.both_strands else 1)

    def column_seconds(self, lengths: np.ndarray) -> np.ndarray:
        """A row sweeps a group as far as the longest column that it wants, however few they are.

        So a column costs only what it adds to the width of those before it.
        """
        widths = np.zeros((-(-len(lengths) // GROUP), GROUP))
        widths.ravel()[: len(lengths)] = lengths + PAIR_OVERHEAD
        added = np.diff(np.maximum.accumulate(widths, axis=1), axis=1, prepend=0)
        return added.ravel()[: len(lengths)] * KERNEL_CELL

    def seconds(self, rows: np.ndarray, columns: np.ndarray) -> float:
        """The time for all pairs, with the columns in the lanes if the kernel serves."""
        filling = columns.sum() * KERNEL_LETTER if self.has_kernel else 0
        return super().seconds(rows, columns) + float(filling)

    def between(self, rows: Sequence[str], columns: Sequence[str]) -> np.ndarray:
        return self.block(rows, columns)

    def block(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None = None
    ) -> np.ndarray:
        if diagonal is not None and diagonal >= len(columns):
            diagonal = None
        too_long = np.flatnonzero(lengths_of(columns) > LONGEST_IN_A_LANE).tolist()
        if not too_long:
            return lower_triangle(self._either_way(rows, columns, diagonal), diagonal)

        # A genome among genes meets only the rows that want it, and never itself.
        others = [column if len(column) <= LONGEST_IN_A_LANE else "" for column in columns]
        out = self.block(rows, others, diagonal)
        wanted = wanted_columns(len(rows), len(columns), diagonal)
        for j in too_long:
            out[:, j] = 0
            meeting = [i for i, row in enumerate(rows) if wanted[i] > j and row != columns[j]]
            found = self._either_way([rows[i] for i in meeting], [columns[j]], None)
            out[meeting, j] = found[:, 0]
        return lower_triangle(out, diagonal)

    def _either_way(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None
    ) -> np.ndarray:
        """With whichever side fills the lanes better."""
        if diagonal is None and self._prefers_rows_in_lanes(rows, columns):
            return np.ascontiguousarray(self._nearer_strand(columns, rows, None).T)
        return self._nearer_strand(rows, columns, diagonal)

    def _prefers_rows_in_lanes(self, rows: Sequence[str], columns: Sequence[str]) -> bool:
        row_lengths, column_lengths = lengths_of(rows), lengths_of(columns)
        if not self.has_kernel or row_lengths.max(initial=0) > LONGEST_IN_A_LANE:
            return False
        if column_lengths.max(initial=0) > LONGEST_IN_A_LANE:
            return True
        swapped = self.seconds(column_lengths, row_lengths)
        return swapped < 0.7 * self.seconds(row_lengths, column_lengths)

    def _nearer_strand(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None
    ) -> np.ndarray:
        out, *others = (self._one_strand(s, columns, diagonal) for s in self.strands(rows))
        for other in others:
            np.minimum(out, other, out=out)
        return out
