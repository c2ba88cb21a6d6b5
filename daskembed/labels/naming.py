"""Naming a record by its neighbours' vote, with a confidence for each rank.

The vote's bandwidth and the confidences are fitted to the collection itself: each of a sample of
its records is named with its own label held out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daskembed.labels.entries import Entries, Roster
from daskembed.labels.taxonomy import BLANK, Taxonomy
from daskembed.labels.voting import Ballot, Voters, vote
from daskembed.neighbors.exact import Neighbors

_BANDWIDTHS = (0.1, 0.05, 0.2, 0.025, 0.4, 0.0125)  # the first wins a tie
_KNOTS = (-1, 0, 1, 2)
_MAX_HELD_OUT = 4000
_MAX_COPIES_HELD_OUT = 4
_SURELY_WRONG = 0.95  # a label with such a score is no fair test of a suggestion
_BEYOND = 1.5  # times as far as the collection's own records lie from their taxa


class Names(NamedTuple):
    """For each record and rank, the winning taxon and the chance that it is right."""

    place: np.ndarray  # of the taxon's nearest voter; -1 where the vote gives no name
    lineage: np.ndarray  # that voter's
    confidence: np.ndarray  # never more than at a higher rank; NaN where there is no name


@dataclass(frozen=True)
class Calibration:
    unit: float
    bandwidth: float
    limits: list[float]  # for each rank, the distance past which a vote says nothing; 0 if unknown
    weights: list[list[float]]  # of a logistic regression for each rank
    bends: list[list[float]]  # of another, on a linear spline of the first one's log-odds

    def name(self, roster: Roster, voters: Voters, is_new: np.ndarray) -> Names:
        """A record that `is_new` may be unlike all the witnesses, and then gets no name."""
        ballot = vote(roster, voters, self.unit, self.bandwidth)
        limits = np.array([limit or np.inf for limit in self.limits])
        too_far = is_new[:, None] & (voters.distances.min(axis=1, keepdims=True) > limits)
        named = (ballot.place >= 0) & ~too_far
        fits = zip(ballot.clues, self.weights, self.bends, strict=True)
        log_odds = [_spline(clues @ weights) @ bends for clues, weights, bends in fits]
        confidence = np.where(named, expit(np.column_stack(log_odds)), 1)
        confidence = np.minimum.accumulate(confidence, axis=1)
        return Names(
            np.where(named, ballot.place, -1),
            np.where(named, ballot.lineage, -1),
            np.where(named, confidence, np.nan).astype(np.float32),
        )


def calibrate(entries: Entries, score: np.ndarray) -> Calibration:
    """From an even sample of the witnesses. `score` is the audit's, for each entry."""
    taxonomy = entries.taxonomy
    voters, own = _held_out(entries, score)
    known = taxonomy.taxa[own] != BLANK

    def right(ballot: Ballot) -> np.ndarray:
        return _at_ranks(taxonomy.paths, ballot.lineage) == taxonomy.paths[own]

    ballots = {width: vote(entries, voters, entries.unit, width) for width in _BANDWIDTHS}
    bandwidth = max(ballots, key=lambda width: right(ballots[width])[known].sum())
    ballot = ballots[bandwidth]
    weights, bends = [], []
    for rank, rows in enumerate((known & (ballot.place >= 0)).T):
        clues, outcome = ballot.clues[rank][rows], right(ballot)[rows, rank]
        weights.append(_logistic_regression(clues, outcome).tolist())
        bends.append(_logistic_regression(_spline(clues @ weights[-1]), outcome).tolist())
    return Calibration(entries.unit, bandwidth, _limits(taxonomy, voters, own), weights, bends)


def names_of(taxonomy: Taxonomy, lineages: np.ndarray) -> np.ndarray:
    """The name that each rank's lineage gives that rank; "" for -1."""
    return np.where(lineages >= 0, _at_ranks(taxonomy.names, lineages), "")


def expit(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


def _held_out(entries: Entries, score: np.ndarray) -> tuple[Voters, np.ndarray]:
    """The voters of some records, and those records' own lineages."""
    trusted = np.flatnonzero(entries.witness & (score < _SURELY_WRONG))
    rows = trusted[:: len(trusted) // _MAX_HELD_OUT + 1]
    # A new record may be a copy of a known one, so a copy is also held out from among its copies.
    repeated = rows[entries.copies[rows] > 1]
    repeated = repeated.repeat(np.minimum(entries.copies[repeated], _MAX_COPIES_HELD_OUT))
    indices = np.vstack(
        [entries.neighbors[rows], np.column_stack([repeated, entries.neighbors[repeated, :-1]])]
    )
    distances = np.vstack(
        [entries.distances[rows], np.pad(entries.distances[repeated, :-1], ((0, 0), (1, 0)))]
    )
    near = Neighbors(np.where(score[indices] > 0.5, -1, indices), distances)
    own = entries.lineage[np.append(rows, repeated)]
    held_out_of = np.where(np.arange(len(own)) < len(rows), own, -1)
    voters = Voters.of(entries, near, np.ones(len(own)), held_out_of)
    voters.copies[len(rows) :, 0] -= 1
    return voters, own


def _limits(taxonomy: Taxonomy, voters: Voters, own: np.ndarray) -> list[float]:
    """Past nearly every record's nearest of its own taxon, and past the usual width of a taxon."""
    limits = []
    for path in taxonomy.paths.T:
        same = (voters.lineages >= 0) & (path[voters.lineages] == path[own, None])
        distances, same = voters.distances[same.any(axis=1)], same[same.any(axis=1)]
        if not len(same):
            limits.append(0.0)
            continue
        loneliest = np.quantile(distances.min(axis=1, where=same, initial=np.inf), 0.999)
        width = np.median(distances.max(axis=1, where=same, initial=0))
        limits.append(_BEYOND * float(max(loneliest, width)))
    return limits


def _at_ranks(table: np.ndarray, lineages: np.ndarray) -> np.ndarray:
    return table[lineages, np.arange(table.shape[1])]


def _spline(log_odds: np.ndarray) -> np.ndarray:
    hinges = [np.maximum(log_odds - knot, 0) for knot in _KNOTS]
    return np.column_stack([log_odds, np.ones(len(log_odds)), *hinges])


def _logistic_regression(clues: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By Newton's method, with a standard normal prior about the weights 1, 0, 0, ..."""
    identity = np.eye(clues.shape[1])
    weights = np.zeros(clues.shape[1])
    for _ in range(50):
        chance = expit(clues @ weights)
        gradient = clues.T @ (chance - right) + weights - identity[0]
        step = np.linalg.solve((clues.T * chance * (1 - chance)) @ clues + identity, gradient)
        weights -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            break
    return weights
