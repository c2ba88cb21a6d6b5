"""Naming new sequences by their nearest labelled records."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from daskembed.distances.collection import lengths_of
from daskembed.labels.entries import N_WITNESSES, Roster, WitnessesByItem, coverage_of
from daskembed.labels.naming import Calibration, names_of
from daskembed.labels.voting import Voters
from daskembed.neighbors.exact import Neighbors

_PLAINLY_RELATED = 0.15  # a long sequence comes no nearer to another by chance
_SHORT, _SHORT_SHUFFLES = 60, 4
_CHANCE_ERRORS = 1.5  # standard errors by which a query must beat its own shuffled letters


class Classified(NamedTuple):
    """A row for each query; the first two have a column for each rank."""

    names: np.ndarray  # the likeliest, however unsure; "" where there is none
    confidence: np.ndarray
    nearest: np.ndarray  # the nearest witness's record, or -1
    distance: np.ndarray


@dataclass(frozen=True)
class Classifier:
    roster: Roster
    heard: np.ndarray  # the entries that vote
    calibration: Calibration
    search: Callable[[list[str]], Neighbors]  # gives the nearest items
    n_items: int
    may_shuffle: bool  # whether items are plain sequences, and distances run from 0 to 1

    def classify(self, queries: list[str]) -> Classified:
        roster, near = self.roster, self.nearest_voters(queries)
        coverage = coverage_of(lengths_of(queries), roster.whole_length)
        voters = Voters.of(roster, near, coverage, held_out_of=np.full(len(queries), -1))
        found = self.calibration.name(roster, voters, is_new=np.ones(len(queries), bool))
        nearest, distance = near.indices[:, 0], near.distances[:, 0]
        if self.may_shuffle:
            by_chance = self._near_by_chance(queries, distance, found.lineage.max(axis=1) >= 0)
            found.lineage[by_chance], found.confidence[by_chance] = -1, np.nan
        return Classified(
            names_of(roster.taxonomy, found.lineage),
            found.confidence,
            np.append(roster.first_record, -1)[nearest],
            np.where(nearest >= 0, distance, np.nan),
        )

    def nearest_voters(self, queries: list[str]) -> Neighbors:
        return self._voters.expand(self.search(queries), N_WITNESSES)

    @cached_property
    def _voters(self) -> WitnessesByItem:
        return WitnessesByItem.of(self.roster.item, self.heard, self.n_items)

    def _near_by_chance(
        self, queries: list[str], distance: np.ndarray, named: np.ndarray
    ) -> np.ndarray:
        """The named queries that would lie about as near with their letters in any other order."""
        lengths = lengths_of(queries)
        rows = np.flatnonzero(named & ((distance > _PLAINLY_RELATED) | (lengths < _SHORT)))
        if not len(rows):
            return rows
        # Chance varies more for a short query, so that is shuffled several times.
        repeats = np.where(lengths[rows] < _SHORT, _SHORT_SHUFFLES, 1)
        shuffles = [
            _shuffled(queries[row], seed)
            for row, count in zip(rows, repeats, strict=True)
            for seed in range(count)
        ]
        nearest = self.nearest_voters(shuffles).distances[:, 0]
        chance = np.minimum.reduceat(nearest, repeats.cumsum() - repeats)
        limit = chance * (1 - _CHANCE_ERRORS / np.sqrt(lengths[rows])) - 1 / lengths[rows]
        return rows[distance[rows] >= limit]


def _shuffled(sequence: str, seed: int) -> str:
    """The same shuffle for the same sequence, whatever else is classified with it."""
    letters = np.frombuffer(sequence.encode("utf-32-le"), np.uint32)
    return np.random.default_rng(seed).permutation(letters).tobytes().decode("utf-32-le")
