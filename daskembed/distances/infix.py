"""Infix distance, for sequences with ragged ends and for fragments.

It is the fewest edits that turn the shorter sequence into some stretch of the longer, over the
shorter's length. Equally long sequences take the lesser of the two ways round.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from daskembed.distances.alignment import Alignment, align_infix, edits_inside, on_either_strand
from daskembed.distances.collection import lengths_of, pack
from daskembed.distances.lanes import KERNEL_START, LONGEST_IN_A_LANE, LaneDistance
from daskembed.distances.protocol import GROUP, wanted_columns
from daskembed.distances.selection import Selector
from daskembed.errors import InputError
from daskembed.kernels.keys import split_keys
from daskembed.parallel.execution import spans

_PYTHON_LETTER = 1e-6  # seconds for each letter of the longer sequence, without the kernel
_WIDER_BAND = 1.8  # how much longer the kernel takes than it does end to end


@dataclass(frozen=True)
class InfixDistance(LaneDistance):
    name: str = "infix"

    @classmethod
    def named(
        cls, name: str, costs: Sequence[float] | None = None, both_strands: bool = False
    ) -> Self:
        if costs is not None:
            raise InputError(f"costs apply to Levenshtein distance, not to {name}")
        return cls(name, both_strands=both_strands)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"both_strands": self.both_strands}

    @property
    def free_ends(self) -> bool:
        return True

    def column_seconds(self, lengths: np.ndarray) -> np.ndarray:
        return super().column_seconds(lengths) * _WIDER_BAND

    def for_job(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        """This distance, kept from loading Numba for a job that Python would finish first."""
        letters = rows.sum() * len(columns) + columns.sum() * len(rows)
        loaded = "daskembed.kernels.infix" in sys.modules
        return replace(self, may_load_kernel=loaded or letters * _PYTHON_LETTER > KERNEL_START)

    def alignment(self, query: str, target: str) -> Alignment:
        compiled = self.may_load_kernel and query.isascii() and target.isascii()
        align = partial(align_infix, engine=_last_row_by_kernel) if compiled else align_infix
        return on_either_strand(align, query, target) if self.both_strands else align(query, target)

    def selector(self, queries: Sequence[str], k: int = 0, radius: float = np.inf) -> Selector:
        return BandedSelector(self.within, queries, k, radius)

    def within(self, rows: Sequence[str], columns: Sequence[str], limits: np.ndarray) -> np.ndarray:
        """A block in which any distance over its row's limit may be too large."""
        too_long = lengths_of(columns).max(initial=0) > LONGEST_IN_A_LANE
        if too_long or 4 * len(columns) < min(len(rows), GROUP):  # the lanes would be nearly empty
            return self.block(rows, columns)
        wanted = wanted_columns(len(rows), len(columns), None)
        return np.minimum.reduce(
            [self._fill(s, columns, wanted, limits) for s in self.strands(rows)]
        )

    def _one_strand(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None
    ) -> np.ndarray:
        wanted = wanted_columns(len(rows), len(columns), diagonal)
        return self._fill(rows, columns, wanted, np.ones(len(rows)))

    def _fill(
        self, rows: Sequence[str], columns: Sequence[str], wanted: np.ndarray, limits: np.ndarray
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

    def __init__(
        self,
        within: Callable[[Sequence[str], Sequence[str], np.ndarray], np.ndarray],
        queries: Sequence[str],
        k: int,
        radius: float,
    ) -> None:
        super().__init__(self._within_bounds, queries, k, radius)
        self._within = within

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
        return self._within(queries, references, limits)


def _last_row_by_kernel(pattern: str, text: str, free_start: bool) -> np.ndarray:
    from daskembed.kernels.myers import last_row

    letters = (np.frombuffer(each.encode("ascii"), np.uint8) for each in (pattern, text))
    return last_row(*letters, free_start)


def _one_pair(first: str, second: str) -> float:
    shorter, longer = sorted((first, second), key=len)
    if not shorter:
        return float(bool(longer))
    edits = edits_inside(shorter, longer)
    if len(shorter) == len(longer):
        edits = min(edits, edits_inside(longer, shorter))
    return edits / len(shorter)
