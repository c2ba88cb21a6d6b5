"""Distances between sequences, a block at a time, by our kernel or by RapidFuzz."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from rapidfuzz import distance, process

from daskembed.errors import InputError
from daskembed.graphs.collection import lengths_of

DEFAULT_METRIC = "normalized_levenshtein"
_SCORERS = {
    "levenshtein": distance.Levenshtein,
    "indel": distance.Indel,
    "hamming": distance.Hamming,
    "osa": distance.OSA,
}
METRICS = (*_SCORERS, *(f"normalized_{name}" for name in _SCORERS), "jaro_winkler")

GROUP = 512  # the most lanes on any processor; tiles are cut at multiples of it
_FEWEST_LANES = 56  # a sweep takes as long as RapidFuzz does for about this many pairs
_LONGEST_IN_A_LANE = 200_000  # past this, the kernel's planes would take gigabytes

# Rough costs on one core, in seconds. They pick an engine and size the tiles; no result
# depends on them.
_KERNEL_CELL, _KERNEL_LETTER, _KERNEL_START = 0.5e-9, 2e-9, 0.6
_RAPIDFUZZ_CELL, _WEIGHTED_CELL = 1.7e-11, 1.5e-9
PAIR_OVERHEAD = 8  # in letters added to each length

_COMPLEMENT = str.maketrans("ACGTURYKMBDHVacgturykmbdhv", "TGCAAYRMKVHDBtgcaayrmkvhdb")


def reverse_complements(sequences: Sequence[str]) -> list[str]:
    return [sequence.translate(_COMPLEMENT)[::-1] for sequence in sequences]


def pack(sequences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The kernels' form of some ASCII sequences: their letters, and where each starts."""
    letters = np.frombuffer("".join(sequences).encode("ascii"), np.uint8)
    return letters, np.concatenate([[0], lengths_of(sequences).cumsum()])


def _wanted(n_rows: int, n_columns: int, diagonal: int | None) -> np.ndarray:
    """How many of the columns each row is compared with."""
    return (np.arange(n_rows) + (n_columns if diagonal is None else diagonal)).clip(0, n_columns)


def _fills_enough_lanes(rows: np.ndarray, columns: np.ndarray, diagonal: int | None) -> bool:
    """A row sweeps each group as far as the longest column that it wants, whatever the others."""
    wanted = _wanted(len(rows), len(columns), diagonal)
    rows, columns = rows + float(PAIR_OVERHEAD), np.concatenate([[0], columns + PAIR_OVERHEAD])
    swept = np.maximum.accumulate(columns)
    whole_groups = swept[::GROUP].cumsum()[(wanted - 1).clip(0) // GROUP]
    needed = columns.cumsum()[wanted]
    return bool(_FEWEST_LANES * rows @ (whole_groups + swept[wanted]) < rows @ needed)


@dataclass(frozen=True)
class Metric:
    """A named distance. `costs` are those of an insertion, a deletion and a substitution."""

    name: str = DEFAULT_METRIC
    costs: tuple[float, ...] = (1, 1, 1)
    both_strands: bool = False
    may_load_kernel: bool = True

    @classmethod
    def named(
        cls, name: str, costs: Sequence[float] | None = None, both_strands: bool = False
    ) -> "Metric":
        metric = cls(name, (1, 1, 1) if costs is None else tuple(map(float, costs)), both_strands)
        if name not in METRICS:
            raise InputError(f"unknown metric {name!r}; choose from {', '.join(METRICS)}")
        if len(metric.costs) != 3 or not all(1e-3 <= cost <= 1e3 for cost in metric.costs):
            raise InputError(
                "costs are three numbers from 0.001 to 1000: insertion, deletion, substitution"
            )
        if metric.weighted and metric.family != "levenshtein":
            raise InputError(f"costs apply to Levenshtein distance, not to {name}")
        if both_strands and metric.family in ("hamming", "jaro_winkler"):
            raise InputError(f"{name} has no symmetric form on both strands")
        return metric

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

    def strands(self, sequences: Sequence[str]) -> list[Sequence[str]]:
        return [sequences, reverse_complements(sequences)] if self.both_strands else [sequences]

    def rapidfuzz_seconds(self, rows: np.ndarray, columns: np.ndarray) -> float:
        """The time for all pairs of sequences with these lengths."""
        cells = float((rows + PAIR_OVERHEAD).sum()) * float((columns + PAIR_OVERHEAD).sum())
        return cells * (_WEIGHTED_CELL if self.weighted else _RAPIDFUZZ_CELL)

    def column_seconds(self, lengths: np.ndarray) -> np.ndarray:
        """What each column of a large block costs for every letter of a row."""
        if not self.has_kernel or len(lengths) < _FEWEST_LANES:
            return (lengths + PAIR_OVERHEAD) * (
                _WEIGHTED_CELL if self.weighted else _RAPIDFUZZ_CELL
            )
        # A group of lanes takes as long as its longest, however few of them are filled.
        starts = np.arange(0, len(lengths), GROUP)
        sizes = np.diff(starts, append=len(lengths))
        widths = np.maximum.reduceat(lengths, starts) + PAIR_OVERHEAD
        return np.repeat(widths * _KERNEL_CELL / sizes, sizes)

    def seconds(self, rows: np.ndarray, columns: np.ndarray) -> float:
        """The time for all pairs, with the columns in the lanes if the kernel serves."""
        filling = columns.sum() * _KERNEL_LETTER if self.has_kernel else 0
        return float((rows + PAIR_OVERHEAD).sum() * self.column_seconds(columns).sum() + filling)

    def for_job(self, rows: np.ndarray, columns: np.ndarray) -> "Metric":
        """This metric, kept from loading Numba for a job that RapidFuzz would finish first."""
        loaded = "daskembed.kernels.levenshtein" in sys.modules
        worthwhile = self.rapidfuzz_seconds(rows, columns) > (0.002 if loaded else _KERNEL_START)
        return replace(self, may_load_kernel=worthwhile)

    def kernel_serves(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None = None
    ) -> bool:
        """Whether the kernel can take these, with `columns` in its lanes, and is the faster."""
        if not self.has_kernel or len(columns) < _FEWEST_LANES:
            return False
        row_lengths = lengths_of(rows)
        if row_lengths.sum() * _RAPIDFUZZ_CELL < _KERNEL_LETTER:  # filling lanes would not pay
            return False
        column_lengths = lengths_of(columns)
        return bool(
            column_lengths.max() <= _LONGEST_IN_A_LANE
            and _fills_enough_lanes(row_lengths, column_lengths, diagonal)
            and all(map(str.isascii, rows))
            and all(map(str.isascii, columns))
        )

    def block(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None = None
    ) -> np.ndarray:
        """The float32 distances from each row to each column.

        In a block of a symmetric matrix, `diagonal` is the column that holds row 0's own sequence
        (it may lie outside the block). Entries right of the diagonal are then left as NaN.
        """
        if diagonal is not None and diagonal >= len(columns):
            diagonal = None
        if diagonal is None and self._prefers_rows_in_lanes(rows, columns):
            return np.ascontiguousarray(self.block(columns, rows).T)
        by_kernel = self.kernel_serves(rows, columns, diagonal)
        engine = self._by_kernel if by_kernel else self._by_rapidfuzz
        out, *others = (engine(strand, columns, diagonal) for strand in self.strands(rows))
        for other in others:
            np.minimum(out, other, out=out)
        if diagonal is not None:
            np.copyto(out, np.nan, where=~np.tri(len(rows), len(columns), diagonal, bool))
            np.fill_diagonal(out[max(-diagonal, 0) :, max(diagonal, 0) :], 0)
        return out

    def _prefers_rows_in_lanes(self, rows: Sequence[str], columns: Sequence[str]) -> bool:
        if not self.has_kernel or len(rows) < _FEWEST_LANES:
            return False
        row_lengths, column_lengths = lengths_of(rows), lengths_of(columns)
        swapped = self.seconds(column_lengths, row_lengths)
        return swapped < 0.7 * self.seconds(row_lengths, column_lengths)

    def _by_kernel(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None
    ) -> np.ndarray:
        from daskembed.kernels.levenshtein import fill_distances

        out = np.empty((len(rows), len(columns)), np.float32)
        wanted = _wanted(len(rows), len(columns), diagonal)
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
        # Given one list twice, RapidFuzz computes half of the square.
        square_rows = rows[top : top + size] if self.both_strands else square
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
