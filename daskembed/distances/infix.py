"""Infix distance, for sequences with ragged ends and for fragments.

It is the fewest edits that turn the shorter sequence into some stretch of the longer, over the
shorter's length. Equally long sequences take the lesser of the two ways round.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from daskembed.distances.alignment import Alignment, align_infix, edits_inside, on_either_strand
from daskembed.distances.collection import lengths_of, pack, reverse_complements
from daskembed.distances.edit import KERNEL_LETTER, KERNEL_START, lane_seconds
from daskembed.distances.protocol import (
    GROUP,
    PAIR_OVERHEAD,
    Distance,
    lower_triangle,
    wanted_columns,
)
from daskembed.distances.selection import Selector
from daskembed.errors import InputError
from daskembed.kernels.keys import split_keys
from daskembed.parallel.execution import spans

_PYTHON_LETTER = 1e-6  # seconds for each letter of the longer sequence, without the kernel
_WIDER_BAND = 1.8  # how much longer the kernel takes than it does end to end


@dataclass(frozen=True)
class InfixDistance(Distance):
    name: str = "infix"
    both_strands: bool = False
    may_load_kernel: bool = True

    @classmethod
    def named(
        cls, name: str, costs: Sequence[float] | None = None, both_strands: bool = False
    ) -> Self:
        if costs is not None:
            raise InputError(f"costs apply to Levenshtein distance, not to {name}")
        return cls(name, both_strands)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"both_strands": self.both_strands}

    @property
    def free_ends(self) -> bool:
        return True

    def row_work(self, lengths: np.ndarray) -> np.ndarray:
        return (lengths + PAIR_OVERHEAD) * (2 if self.both_strands else 1)

    def column_seconds(self, lengths: np.ndarray) -> np.ndarray:
        return lane_seconds(lengths) * _WIDER_BAND

    def seconds(self, rows: np.ndarray, columns: np.ndarray) -> float:
        """The time for all pairs, with the columns in the lanes."""
        return super().seconds(rows, columns) + float(columns.sum() * KERNEL_LETTER)

    def for_job(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        """This distance, kept from loading Numba for a job that Python would finish first."""
        letters = rows.sum() * len(columns) + columns.sum() * len(rows)
        loaded = "daskembed.kernels.infix" in sys.modules
        return replace(self, may_load_kernel=loaded or letters * _PYTHON_LETTER > KERNEL_START)

    def alignment(self, query: str, target: str) -> Alignment:
        if self.both_strands:
            return on_either_strand(align_infix, query, target)
        return align_infix(query, target)

    def selector(self, queries: Sequence[str], k: int = 0, radius: float = np.inf) -> Selector:
        return BandedSelector(self, queries, k, radius)

    def between(self, rows: Sequence[str], columns: Sequence[str]) -> np.ndarray:
        return self.block(rows, columns)

    def block(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None = None
    ) -> np.ndarray:
        if diagonal is not None and diagonal >= len(columns):
            diagonal = None
        if diagonal is None and self._prefers_rows_in_lanes(rows, columns):
            return np.ascontiguousarray(self.block(columns, rows).T)
        wanted = wanted_columns(len(rows), len(columns), diagonal)
        return lower_triangle(self.within(rows, columns, np.ones(len(rows)), wanted), diagonal)

    def within(
        self, rows: Sequence[str], columns: Sequence[str], limits: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        """The distances from each row to its `wanted` first columns, exact up to its limit."""
        out = self._one_strand(rows, columns, limits, wanted)
        if self.both_strands:
            other = self._one_strand(reverse_complements(rows), columns, limits, wanted)
            np.minimum(out, other, out=out)
        return out

    def _prefers_rows_in_lanes(self, rows: Sequence[str], columns: Sequence[str]) -> bool:
        row_lengths, column_lengths = lengths_of(rows), lengths_of(columns)
        swapped = self.seconds(column_lengths, row_lengths)
        return swapped < 0.7 * self.seconds(row_lengths, column_lengths)

    def _one_strand(
        self, rows: Sequence[str], columns: Sequence[str], limits: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        out = np.zeros((len(rows), len(columns)), np.float32)
        if self.may_load_kernel and all(map(str.isascii, [*rows, *columns])):
            from daskembed.kernels.infix import fill_infix

            fill_infix(*pack(rows), *pack(columns), wanted, limits, out)
        else:
            for row, query, count in zip(out, rows, wanted, strict=True):
                row[:count] = [_one_pair(query, target) for target in columns[:count]]
        return out


class BandedSelector(Selector):
    """Each query's k-th distance so far, or the radius, sets the kernel's band."""

    def __init__(self, distance: InfixDistance, queries: Sequence[str], k: int, radius: float):
        super().__init__(self._within_bounds, queries, k, radius)
        self.distance = distance

    def offer(self, references: Sequence[str], first: int) -> None:
        from daskembed.kernels.heaps import offer_block

        if not self.heaps.shape[1]:
            super().offer(references, first)
            return
        # A group of lanes at a time, so that each tightens the band for the next.
        for group in spans(len(references), GROUP):
            found = self._within_bounds(self.queries, references[group])
            offer_block(self.heaps, found, first + group.start)

    def _within_bounds(self, queries: Sequence[str], references: Sequence[str]) -> np.ndarray:
        if self.heaps.shape[1]:
            limits = split_keys(self.heaps[:, 0])[1].astype(np.float64)
        else:
            limits = np.full(len(queries), float(self.radius))
        wanted = wanted_columns(len(queries), len(references), None)
        return self.distance.within(queries, references, limits, wanted)


def _one_pair(first: str, second: str) -> float:
    shorter, longer = sorted((first, second), key=len)
    if not shorter:
        return float(bool(longer))
    edits = edits_inside(shorter, longer)
    if len(shorter) == len(longer):
        edits = min(edits, edits_inside(longer, shorter))
    return edits / len(shorter)
