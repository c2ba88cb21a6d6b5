"""The clues by which a taxon is judged. None depends on the unit of distance.

Most compare an entry's own taxon with its *rival*: the best of the other taxa. The rest say what
is usual in those taxa and at that rank, so that labels which overlap by nature raise little doubt.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from daskembed.kernels.tallies import (
    CHOOSERS,
    CORRECTED,
    EARLINESS,
    FEW_NEAREST,
    MIDDLE,
    NARROW,
    NEAREST,
    WIDE,
    Tallies,
)
from daskembed.labels.entries import N_WITNESSES, RESOLUTION
from daskembed.labels.hearing import Rank

_SHRINKAGE = 5  # imagined members that draw a taxon's mean towards its rank's
_COHERENT = 0.6  # of a taxon's members, whose nearest neighbour must be another
_LARGE = 256  # past this many members, a taxon's size says no more
# A group's clues are its members' means. These also tell a member from the rest of it.
_OF_MEMBER = (
    "margin",
    "margin_of_few",
    "log_own_wide_vote",
    "gap_around_group",
    "purity_with_group",
)

Clues = dict[str, np.ndarray]


class Case(NamedTuple):
    """Some entries to be judged at one rank, alone or in groups."""

    rank: int
    together: bool
    entries: np.ndarray
    group: np.ndarray
    clues: Clues
    scattered: np.ndarray  # the rest of its taxon lies among others too, and so is no home


class Habit(NamedTuple):
    """A figure for each witness, and its means."""

    of_entry: np.ndarray
    of_taxon: np.ndarray
    of_rank: float


class Examiner:
    """Gathers the cases of one rank."""

    def __init__(self, rank: Rank) -> None:
        self._rank = rank
        rows = np.flatnonzero(rank.judged)
        no_doubt = np.zeros(len(rank.alone), np.float32)
        found = rank.hear(rows, rank.alone, no_doubt, rank.supporters(rank.alone, no_doubt))
        self._spacing = self._habit(rows, self._log_distance(rows, found.own[:, NEAREST]))
        self._purity = self._habit(rows, found.own[:, NARROW])
        self._wide_purity = self._habit(rows, found.own[:, WIDE])
        self._agreement = self._habit(rows, found.rivals_nearer == 0)

    def cases(self, doubt: np.ndarray) -> Iterator[Case]:
        """With no suspect heard about an entry that is less doubted."""
        rank = self._rank
        yield self._case(rank.contested, rank.alone, doubt)
        smaller = np.ones(len(doubt))
        for group in rank.groupings:
            members = np.bincount(group)[group]
            yield self._case(members > smaller, group, doubt)
            smaller = np.maximum(members, smaller)

    def _case(self, chosen: np.ndarray, group: np.ndarray, doubt: np.ndarray) -> Case:
        rank = self._rank
        supporters = rank.supporters(group, doubt)
        rows = np.flatnonzero(chosen & (supporters > 0))
        found = rank.hear(rows, group, doubt, supporters)
        clues = self._of_neighbors(rows, found) | self._of_taxa(rows, found)
        clues["log_supporters"] = np.log(np.minimum(supporters[rows], _LARGE))
        if group is rank.alone:
            clues["log_coverage"] = np.log(rank.entries.coverage[rows])
            return Case(rank.number, False, rows, rows, clues, np.zeros(len(rows), bool))

        clues["gap_around_group"] = clues["own_distance"] - self._spacing.of_entry[rows]
        clues["purity_with_group"] = self._purity.of_entry[rows]
        _, place, members = np.unique(group[rows], return_inverse=True, return_counts=True)
        pooled = {name: (np.bincount(place, each) / members)[place] for name, each in clues.items()}
        pooled |= {f"{name}_of_member": clues[name] for name in _OF_MEMBER}
        pooled["log_members"] = np.log(members)[place]
        return Case(rank.number, True, rows, place, pooled, self._scattered(rows, group))

    def _scattered(self, rows: np.ndarray, group: np.ndarray) -> np.ndarray:
        rank, witness = self._rank, self._rank.entries.witness & self._rank.judged
        agrees, taxon = self._agreement.of_entry[witness], rank.taxon[rows]
        in_taxon = np.bincount(rank.taxon[witness], agrees, len(rank.sizes))[taxon]
        in_group = np.bincount(group[witness], agrees, len(group))[group[rows]]
        n_outside = rank.sizes[taxon] - np.bincount(group)[group[rows]]
        # Two imagined members that agree keep a small taxon from seeming scattered by chance.
        return in_taxon - in_group + 2 < _COHERENT * (n_outside + 2)

    def _of_neighbors(self, rows: np.ndarray, found: Tallies) -> Clues:
        own, rival = found.own, found.rival
        to_own = self._log_distance(rows, own[:, NEAREST])
        to_few_own = self._log_distance(rows, own[:, FEW_NEAREST])
        # Edits come at random, so a distance's error grows with its root.
        error = self._rank.entries.unit * np.exp(to_own / 2)
        clues = {
            "own_distance": to_own,
            "margin": to_own - self._log_distance(rows, rival[:, NEAREST]),
            "margin_of_few": to_few_own - self._log_distance(rows, rival[:, FEW_NEAREST]),
            "margin_in_errors": (rival[:, NEAREST] - own[:, NEAREST]) / error,
            "corrected_margin": (rival[:, CORRECTED] - own[:, CORRECTED]) / error,
            "own_few_past_nearest": to_few_own - to_own,
            "reach_past_own": self._log_distance(rows, np.zeros(len(rows))) - to_own,
            "own_absent": (found.nearest_own < 0).astype(np.float32),
            "log_own_place": np.log1p(N_WITNESSES * (1 - own[:, EARLINESS])),
            "log_rivals_nearer": np.log1p(found.rivals_nearer),
            "log_own_choosers": np.log(own[:, CHOOSERS] + 0.3),
            "log_rival_choosers": np.log(rival[:, CHOOSERS] + 0.3),
        }
        for width, column in ("narrow", NARROW), ("middle", MIDDLE), ("wide", WIDE):
            clues[f"log_own_{width}_vote"] = np.log(own[:, column] + 0.01)
            clues[f"rival_{width}_vote"] = rival[:, column]
        return clues

    def _of_taxa(self, rows: np.ndarray, found: Tallies) -> Clues:
        """Here the rival is the nearest other taxon. If none is heard, its own stands in."""
        rank, spacing, purity = self._rank, self._spacing, self._purity
        own_witness = np.where(found.nearest_own < 0, rows, found.nearest_own)
        rival_witness = np.where(found.nearest_rival < 0, rows, found.nearest_rival)
        own, rival = rank.taxon[rows], rank.taxon[rival_witness]
        to_own = self._log_distance(rows, found.own[:, NEAREST])
        to_rival = self._log_distance(rows, found.rival[:, NEAREST])
        return {
            "own_past_usual": to_own - spacing.of_taxon[own],
            "rival_past_usual": to_rival - spacing.of_taxon[rival],
            "own_past_witness": to_own - spacing.of_entry[own_witness],
            "rival_past_witness": to_rival - spacing.of_entry[rival_witness],
            "rival_witness_purity": purity.of_entry[rival_witness],
            "log_rival_size": np.log(rank.sizes[rival].clip(1, _LARGE)),
            "own_purity": purity.of_taxon[own],
            "rival_purity": purity.of_taxon[rival],
            "own_wide_purity": self._wide_purity.of_taxon[own],
            "own_agreement": self._agreement.of_taxon[own],
            "rank_agreement": np.full(len(rows), self._agreement.of_rank),
        }

    def _log_distance(self, rows: np.ndarray, nearness: np.ndarray) -> np.ndarray:
        entries = self._rank.entries
        return np.log((entries.reach[rows] - nearness).clip(0) / entries.unit + RESOLUTION)

    def _habit(self, rows: np.ndarray, values: np.ndarray) -> Habit:
        rank = self._rank
        counts = rank.entries.witness[rows]
        mean = float(values[counts].mean() if counts.any() else values.mean())
        sums = np.bincount(rank.taxon[rows[counts]], values[counts], len(rank.sizes))
        sizes = np.bincount(rank.taxon[rows[counts]], minlength=len(rank.sizes))
        of_entry = np.full(len(rank.alone), mean, np.float32)
        of_entry[rows] = values
        return Habit(of_entry, (sums + _SHRINKAGE * mean) / (sizes + _SHRINKAGE), mean)
