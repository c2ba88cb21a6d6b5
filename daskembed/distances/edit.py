"""End-to-end edit distances, a block at a time, by our kernel or by RapidFuzz."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
from rapidfuzz import distance, process

from daskembed.distances.alignment import Alignment, align_whole, on_either_strand
from daskembed.distances.collection import lengths_of, pack
from daskembed.distances.lanes import KERNEL_LETTER, KERNEL_START, LONGEST_IN_A_LANE, LaneDistance
from daskembed.distances.protocol import GROUP, PAIR_OVERHEAD, wanted_columns
from daskembed.distances.selection import Selector, merged
from daskembed.errors import InputError

_SCORERS = {
    "levenshtein": distance.Levenshtein,
    "indel": distance.Indel,
    "hamming": distance.Hamming,
    "osa": distance.OSA,
}

_FEWEST_LANES = 56  # a sweep takes as long as RapidFuzz does for about this many pairs
_RAPIDFUZZ_CELL, _WEIGHTED_CELL = 1.7e-11, 1.5e-9  # rough seconds on one core


def _fills_enough_lanes(rows: np.ndarray, columns: np.ndarray, diagonal: int | None) -> bool:
    """A row sweeps each group as far as the longest column that it wants, whatever the others."""
    wanted = wanted_columns(len(rows), len(columns), diagonal)
    rows, columns = rows + float(PAIR_OVERHEAD), np.concatenate([[0], columns + PAIR_OVERHEAD])
    swept = np.maximum.accumulate(columns)
    whole_groups = swept[::GROUP].cumsum()[(wanted - 1).clip(0) // GROUP]
    needed = columns.cumsum()[wanted]
    return bool(_FEWEST_LANES * rows @ (whole_groups + swept[wanted]) < rows @ needed)


@dataclass(frozen=True)
class EditDistance(LaneDistance):
    """`costs` are those of an insertion, a deletion and a substitution."""

    name: str = "normalized_levenshtein"
    costs: tuple[float, ...] = (1, 1, 1)

    @classmethod
    def named(
        cls, name: str, costs: Sequence[float] | None = None, both_strands: bool = False
    ) -> Self:
        costs = (1, 1, 1) if costs is None else tuple(map(float, costs))
        metric = cls(name, costs, both_strands=both_strands)
        if len(metric.costs) != 3 or not all(1e-3 <= cost <= 1e3 for cost in metric.costs):
            raise InputError(
                "costs are three numbers from 0.001 to 1000: insertion, deletion, substitution"
            )
        if metric.weighted and metric.family != "levenshtein":
            raise InputError(f"costs apply to Levenshtein distance, not to {name}")
        if both_strands and metric.family in ("hamming", "jaro_winkler"):
            raise InputError(f"{name} has no symmetric form on both strands")
        return metric

    def settings(self) -> dict[str, Any]:
        return {"metric": self.name, "costs": list(self.costs), "both_strands": self.both_strands}

    def require_mappable(self) -> None:
        if not self.normalized:
            raise InputError(f"maps need distances from 0 to 1: use normalized_{self.name}")
        if not self.symmetric:
            raise InputError("a map needs insertions and deletions to cost the same")

    @property
    def family(self) -> str:
        return self.name.removeprefix("normalized_")

    @property
    def normalized(self) -> bool:
        return self.name not in _SCORERS

    @property
    def weighted(self) -> bool:
        return self.costs != (1, 1, 1)

    @property
    def symmetric(self) -> bool:
        return self.costs[0] == self.costs[1]

    @property
    def has_kernel(self) -> bool:
        return self.may_load_kernel and self.family == "levenshtein" and not self.weighted

    def rapidfuzz_seconds(self, rows: np.ndarray, columns: np.ndarray) -> float:
        """The time for all pairs of sequences with these lengths."""
        cells = float((rows + PAIR_OVERHEAD).sum()) * float((columns + PAIR_OVERHEAD).sum())
        return cells * (_WEIGHTED_CELL if self.weighted else _RAPIDFUZZ_CELL)

    def column_seconds(self, lengths: np.ndarray) -> np.ndarray:
        if self.has_kernel and len(lengths) >= _FEWEST_LANES:
            return super().column_seconds(lengths)
        return (lengths + PAIR_OVERHEAD) * (_WEIGHTED_CELL if self.weighted else _RAPIDFUZZ_CELL)

    def for_job(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        """This metric, kept from loading Numba for a job that RapidFuzz would finish first."""
        loaded = "daskembed.kernels.levenshtein" in sys.modules
        worthwhile = self.rapidfuzz_seconds(rows, columns) > (0.002 if loaded else KERNEL_START)
        return replace(self, may_load_kernel=worthwhile)

    def kernel_serves(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None = None
    ) -> bool:
        """Whether the kernel can take these, with `columns` in its lanes, and is the faster."""
        if not self.has_kernel or len(columns) < _FEWEST_LANES:
            return False
        row_lengths = lengths_of(rows)
        if row_lengths.sum() * _RAPIDFUZZ_CELL < KERNEL_LETTER:  # filling lanes would not pay
            return False
        column_lengths = lengths_of(columns)
        return bool(
            column_lengths.max() <= LONGEST_IN_A_LANE
            and _fills_enough_lanes(row_lengths, column_lengths, diagonal)
            and all(map(str.isascii, rows))
            and all(map(str.isascii, columns))
        )

    def selector(self, queries: Sequence[str], k: int = 0, radius: float = np.inf) -> Selector:
        if not self.has_kernel or not all(map(str.isascii, queries)):
            return super().selector(queries, k, radius)
        return PruningSelector(self, queries, k, radius)

    def alignment(self, query: str, target: str) -> Alignment:
        if self.both_strands:
            return on_either_strand(align_whole, query, target)
        return align_whole(query, target)

    def _one_strand(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None
    ) -> np.ndarray:
        if self.kernel_serves(rows, columns, diagonal):
            return self._by_kernel(rows, columns, diagonal)
        return self._by_rapidfuzz(rows, columns, diagonal)

    def _prefers_rows_in_lanes(self, rows: Sequence[str], columns: Sequence[str]) -> bool:
        return len(rows) >= _FEWEST_LANES and super()._prefers_rows_in_lanes(rows, columns)

    def _by_kernel(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None
    ) -> np.ndarray:
        from daskembed.kernels.levenshtein import fill_distances

        out = np.empty((len(rows), len(columns)), np.float32)
        wanted = wanted_columns(len(rows), len(columns), diagonal)
        fill_distances(*pack(rows), *pack(columns), wanted, self.normalized, out)
        return out

    def _by_rapidfuzz(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None
    ) -> np.ndarray:
        if diagonal is None:
            return self._cdist(rows, columns)
        out = np.zeros((len(rows), len(columns)), np.float32)
        top, left = max(-diagonal, 0), max(diagonal, 0)
        size = max(0, min(len(rows) - top, len(columns) - left))
        square, middle = columns[left : left + size], slice(left, left + size)
        square_rows = rows[top : top + size]
        if list(square_rows) == list(square):
            square_rows = square  # given one list twice, RapidFuzz computes half of the square
        out[:, :left] = self._cdist(rows, columns[:left])
        out[top : top + size, middle] = self._cdist(square_rows, square)
        out[top + size :, middle] = self._cdist(rows[top + size :], square)
        return out

    def _cdist(self, rows: Sequence[str], columns: Sequence[str]) -> np.ndarray:
        if self.weighted:
            return self._weighted_cdist(rows, columns)
        module: Any = _SCORERS.get(self.family, distance.JaroWinkler)
        scorer = module.normalized_distance if self.normalized else module.distance
        return process.cdist(rows, columns, scorer=scorer, dtype=np.float32)

    def _weighted_cdist(self, rows: Sequence[str], columns: Sequence[str]) -> np.ndarray:
        # RapidFuzz truncates fractional costs, and normalizes weighted distances another way.
        fractions = [Fraction(cost).limit_denominator(100_000) for cost in self.costs]
        scale = math.lcm(*(fraction.denominator for fraction in fractions))
        options = {"weights": tuple(int(fraction * scale) for fraction in fractions)}
        scorer = distance.Levenshtein.distance
        out = process.cdist(rows, columns, scorer=scorer, scorer_kwargs=options, dtype=np.float64)
        if self.normalized:
            out /= np.maximum.outer(lengths_of(rows), lengths_of(columns)).clip(1)
        return (out / scale).astype(np.float32)


class PruningSelector(Selector):
    """The k-th distance so far sets the kernel's band, and skips references by their length."""

    def __init__(self, distance: EditDistance, queries: Sequence[str], k: int, radius: float):
        super().__init__(distance.block, queries, k, radius)
        self.distance = distance
        self.strands = [pack(strand) for strand in distance.strands(queries)]
        # Each strand has its own heaps, or a reference could enter one twice.
        self.strand_heaps = [self.heaps] + [self.heaps.copy() for _ in self.strands[1:]]

    def offer(self, references: Sequence[str], first: int) -> None:
        from daskembed.kernels.levenshtein import select_near

        if not self.distance.kernel_serves(self.queries, references):
            super().offer(references, first)
            return
        targets = *pack(references), first, self.distance.normalized, self.radius
        for strand, heaps in zip(self.strands, self.strand_heaps, strict=True):
            self.pairs.append(select_near(*strand, *targets, heaps))

    def nearest(self) -> np.ndarray:
        if len(self.strand_heaps) == 1:
            return super().nearest()
        return merged(self.strand_heaps, self.heaps.shape[1])
