"""Naming a record by a vote of its neighbours, with a confidence for each rank.

The vote's bandwidth and the confidences are fitted to the collection itself: each of a sample of
its records is named with its own label held out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daskembed.labels.entries import RESOLUTION, Entries
from daskembed.labels.taxonomy import BLANK, Taxonomy
from daskembed.neighbors.exact import Neighbors

_BANDWIDTHS = (0.1, 0.05, 0.2, 0.025, 0.4, 0.0125)  # the first wins a tie
_MAX_HELD_OUT = 4000
_MAX_COPIES_HELD_OUT = 4
_BEYOND = 1.5  # times as far as the collection's own records lie from their taxa


class Voters(NamedTuple):
    """The neighbours of some records, nearest first."""

    lineages: np.ndarray  # -1 at a place that is unfilled, or whose witness is not heard
    distances: np.ndarray
    copies: np.ndarray  # the records that each stands for; they count only for an exact match
    coverage: np.ndarray  # of each record: a fragment's distances are the less exact

    @classmethod
    def of(
        cls, near: Neighbors, lineage: np.ndarray, copies: np.ndarray, coverage: np.ndarray
    ) -> "Voters":
        """`lineage` and `copies` describe the entries that `near` points to."""
        heard = near.indices >= 0
        return cls(
            np.where(heard, lineage[near.indices], -1),
            np.where(heard, near.distances, np.inf),
            copies[near.indices],
            coverage,
        )


def calibrate(entries: Entries, doubted: np.ndarray) -> "Calibration":
    """Hold out an even sample of the witnesses that are not `doubted`, one at a time."""
    trusted = np.flatnonzero(entries.witness & ~doubted)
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
    near = Neighbors(np.where(doubted[indices], -1, indices), distances)
    voters = Voters.of(near, entries.lineage, entries.copies, np.ones(len(indices)))
    voters.copies[len(rows) :, 0] -= 1
    own = entries.lineage[np.append(rows, repeated)]
    return Calibration.fit(entries.taxonomy, entries.lineage_sizes, voters, own, entries.unit)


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

    @classmethod
    def fit(
        cls, taxonomy: Taxonomy, sizes: np.ndarray, voters: Voters, own: np.ndarray, unit: float
    ) -> "Calibration":
        """From held-out records: their `voters` and their `own` lineages."""
        known = taxonomy.taxa[own] != BLANK

        def right(ballot: _Ballot) -> np.ndarray:
            return _at_ranks(taxonomy.paths, ballot.lineage) == taxonomy.paths[own]

        ballots = {width: _vote(taxonomy, sizes, voters, unit, width) for width in _BANDWIDTHS}
        bandwidth = max(ballots, key=lambda width: right(ballots[width])[known].sum())
        ballot = ballots[bandwidth]
        tried = known & (ballot.place >= 0)
        weights = [
            _logistic_regression(ballot.clues[rank][rows], right(ballot)[rows, rank]).tolist()
            for rank, rows in enumerate(tried.T)
        ]
        return cls(unit, bandwidth, _limits(taxonomy, voters, own), weights)

    def name(self, taxonomy: Taxonomy, sizes: np.ndarray, voters: Voters, new: np.ndarray) -> Names:
        """`sizes` counts each lineage's witnesses. A `new` record may be unlike all of them."""
        ballot = _vote(taxonomy, sizes, voters, self.unit, self.bandwidth)
        limits = np.array([limit or np.inf for limit in self.limits])
        too_far = new[:, None] & (voters.distances.min(axis=1, keepdims=True) > limits)
        named = (ballot.place >= 0) & ~too_far
        log_odds = [clues @ w for clues, w in zip(ballot.clues, self.weights, strict=True)]
        confidence = np.where(named, expit(np.column_stack(log_odds)), 1)
        confidence = np.minimum.accumulate(confidence, axis=1)
        return Names(
            np.where(named, ballot.place, -1),
            np.where(named, ballot.lineage, -1),
            np.where(named, confidence, np.nan).astype(np.float32),
        )


def _limits(taxonomy: Taxonomy, voters: Voters, own: np.ndarray) -> list[float]:
    """Past nearly every record's nearest neighbour, and past the usual width of a taxon."""
    rows = np.flatnonzero((voters.lineages >= 0).any(axis=1))
    if not len(rows):
        return [0.0] * len(taxonomy.ranks)
    lineages, distances, limits = voters.lineages[rows], voters.distances[rows], []
    loneliest = np.quantile(distances.min(axis=1), 0.999)
    for path in taxonomy.paths.T:
        same = (lineages >= 0) & (path[lineages] == path[own[rows], None])
        width = np.median(distances.max(axis=1, where=same, initial=0))
        limits.append(_BEYOND * float(max(loneliest, width)))
    return limits


def names_of(taxonomy: Taxonomy, lineages: np.ndarray) -> np.ndarray:
    """The name that each rank's lineage gives that rank; "" for -1."""
    return np.where(lineages >= 0, _at_ranks(taxonomy.names, lineages), "")


def expit(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


def _at_ranks(table: np.ndarray, lineages: np.ndarray) -> np.ndarray:
    return table[lineages, np.arange(table.shape[1])]


class _Ballot(NamedTuple):
    place: np.ndarray
    lineage: np.ndarray
    clues: list[np.ndarray]  # for each rank, a row for each record


def _vote(
    taxonomy: Taxonomy, sizes: np.ndarray, voters: Voters, unit: float, bandwidth: float
) -> _Ballot:
    """Choose the taxon with the most weight at the top rank, then among its children, and so on."""
    heard = voters.lineages >= 0
    distances = np.where(heard, voters.distances / unit, 0)
    rows = np.arange(len(heard))
    nearest = distances[rows, heard.argmax(axis=1)]
    # Edits come at random, so a distance's error grows with its root, and falls with the length.
    noise = np.sqrt((nearest + RESOLUTION) / voters.coverage)
    behind = np.maximum(distances - nearest[:, None], 0) / noise[:, None]
    weights = np.where(heard, np.exp(-behind / bandwidth), 0)
    exact = heard & (distances == 0) & (voters.coverage == 1)[:, None]
    weights[exact] *= voters.copies[exact]
    total = np.maximum(weights.sum(axis=1), 1)

    running = heard
    places, lineages, clues = [], [], []
    for rank in range(len(taxonomy.ranks)):
        path = taxonomy.paths[voters.lineages, rank]
        winner, support = _heaviest(np.where(running, path, -1), weights * running)
        running = running & (path == winner[:, None])
        place = running.argmax(axis=1)
        lineage = voters.lineages[rows, place]
        named = heard.any(axis=1) & (taxonomy.taxa[lineage, rank] != BLANK)
        places.append(np.where(named, place, -1))
        lineages.append(lineage)

        share = support / total
        log_odds = np.log((share + 0.05) / (1.05 - share))
        lead = behind.min(axis=1, where=heard & ~running, initial=np.inf) - behind[rows, place]
        # A fragment can match to the letter though the whole would not.
        far = distances[rows, place] + RESOLUTION / voters.coverage
        size = np.bincount(taxonomy.paths[:, rank], sizes)[winner]
        columns = [
            log_odds,  # first, since it stands alone where there is little to fit to
            np.ones(len(rows)),
            np.tanh(2 * lead),
            np.log(far),
            np.minimum(far, 4),
            np.minimum(far, 4) * (share - 0.5),
            np.log1p(support),
            np.log1p(np.minimum(size, 64)) - 2,
            exact[rows, place],
            exact[rows, place] * log_odds,
        ]
        clues.append(np.column_stack(columns))
    return _Ballot(np.column_stack(places), np.column_stack(lineages), clues)


def _heaviest(choices: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each row, the choice with the most weight, and that weight. Choices are -1 or more."""
    winner, support = choices.max(axis=1), weights.sum(axis=1)
    split = np.flatnonzero(((choices != winner[:, None]) & (choices >= 0)).any(axis=1))
    order = np.argsort(choices[split], axis=1, kind="stable")
    choices = np.take_along_axis(choices[split], order, axis=1)
    weights = np.take_along_axis(weights[split], order, axis=1)
    sums = weights.cumsum(axis=1)
    starts = np.diff(choices, axis=1, prepend=-2) != 0
    sums -= np.maximum.accumulate(np.where(starts, sums - weights, 0), axis=1)
    best = np.where(choices >= 0, sums, -1).argmax(axis=1)
    rows = np.arange(len(split))
    winner[split], support[split] = choices[rows, best], sums[rows, best]
    return winner, support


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
