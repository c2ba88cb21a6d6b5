"""What neighbours and maps see of the fragments among a marker's records.

Infix distance is not a metric. A read of a conserved region is near every gene, so it would be
everyone's neighbour and a shortcut across every map, while two reads of different regions of one
gene are as far apart as chance. Stored distances stay as they were measured.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from daskembed.distances.collection import lengths_of
from daskembed.distances.infix import BandedSelector, InfixDistance
from daskembed.distances.protocol import Distance
from daskembed.distances.selection import Selector
from daskembed.parallel.execution import spans

_LEAST_COVERAGE = 2 / 3
_FAR = 4  # times as far as a fragment is from its host


def full_length(lengths: np.ndarray) -> int:
    """The length of a whole gene: among the longest, but not that of an odd genome."""
    return int(np.quantile(lengths, 0.95, method="lower"))


def is_fragment(lengths: np.ndarray, whole: int | np.ndarray) -> np.ndarray:
    return lengths < _LEAST_COVERAGE * whole


def demoted(
    block: np.ndarray, row_lengths: np.ndarray, column_lengths: np.ndarray, full_length: int
) -> np.ndarray:
    """Infix distances, but where a column is a fragment of its row, missing letters are edits."""
    out, short = block.copy(), np.flatnonzero(is_fragment(column_lengths, full_length))
    lengths = column_lengths[short]
    for rows in spans(len(block), 512):
        whole, measured = row_lengths[rows, None].clip(1, full_length), block[rows, short]
        charged = (measured * lengths + whole - lengths) / whole
        out[rows, short] = np.where(is_fragment(lengths, whole), charged, measured)
    return out


@dataclass(frozen=True, kw_only=True)
class FragmentsLast(Distance):
    """The `demoted` distance, for ranking: a fragment has neighbours, but is no hub."""

    name: str = "infix"
    infix: InfixDistance
    full_length: int

    def between(self, rows: Sequence[str], columns: Sequence[str]) -> np.ndarray:
        block = self.infix.block(rows, columns)
        return demoted(block, lengths_of(rows), lengths_of(columns), self.full_length)

    def within(self, rows: Sequence[str], columns: Sequence[str], limits: np.ndarray) -> np.ndarray:
        block = self.infix.within(rows, columns, limits)
        return demoted(block, lengths_of(rows), lengths_of(columns), self.full_length)

    def selector(self, queries: Sequence[str], k: int = 0, radius: float = np.inf) -> Selector:
        return BandedSelector(self.within, queries, k, radius)

    @property
    def symmetric(self) -> bool:
        return False

    def row_work(self, sizes: np.ndarray) -> np.ndarray:
        return self.infix.row_work(sizes)

    def column_seconds(self, sizes: np.ndarray) -> np.ndarray:
        return self.infix.column_seconds(sizes)


@dataclass(frozen=True)
class Hosts:
    """For maps of a matrix, each fragment goes by its *host*: the nearest whole landmark.

    Its distances may differ from its host's by no more than the triangle inequality allows, and
    not at all towards records that are far off. So reads with no close host keep their own.
    """

    full_length: int
    square: np.ndarray  # among the landmarks; its entries between whole ones never change
    is_whole: np.ndarray
    hosts: np.ndarray  # a whole landmark is its own
    offsets: np.ndarray  # the distance to the host

    @classmethod
    def of(cls, measured: np.ndarray, lengths: np.ndarray, full_length: int) -> Self:
        """From the landmarks' measured distances and their lengths."""
        is_whole = ~is_fragment(lengths, min(full_length, lengths.max()))
        square = measured if is_whole.all() else measured.copy()
        hosts, offsets = np.arange(len(square)), np.zeros(len(square), np.float32)
        fragments = np.flatnonzero(~is_whole)
        parts = [fragments[part] for part in spans(len(fragments), 512)]
        for rows in parts:
            hosts[rows], offsets[rows] = _nearest_whole(square[rows], is_whole)
        self = cls(full_length, square, is_whole, hosts, offsets)
        wholes = np.flatnonzero(is_whole)
        for rows in parts:
            square[rows] = self._bounded(square[rows], hosts[rows], offsets[rows])
            square[np.ix_(wholes, rows)] = square[np.ix_(rows, wholes)].T
        return self

    def mended(self, block: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """From the measured distances of some later items, of these lengths, to the landmarks."""
        out, short = block.copy(), is_fragment(lengths, self.full_length)
        out[short] = self._bounded(block[short], *_nearest_whole(block[short], self.is_whole))
        out[~short] = _near(block[~short], block[np.ix_(~short, self.hosts)], self.offsets)
        return out

    def _bounded(self, block: np.ndarray, hosts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The rows of fragments with these hosts."""
        return _near(block, self.square[np.ix_(hosts, self.hosts)], offsets[:, None] + self.offsets)


def _near(measured: np.ndarray, between_hosts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    slack = (offsets - between_hosts / _FAR).clip(0)
    return measured.clip(between_hosts - slack, between_hosts + slack)


def _nearest_whole(block: np.ndarray, is_whole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    to_whole = np.where(is_whole, block, np.float32(np.inf))
    return to_whole.argmin(axis=1), to_whole.min(axis=1)
