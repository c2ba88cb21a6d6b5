"""The vote of a record's neighbours on its taxon at each rank, and how clear each result is."""

from typing import NamedTuple

import numpy as np

from daskembed.labels.entries import RESOLUTION, Roster
from daskembed.labels.taxonomy import BLANK
from daskembed.neighbors.exact import Neighbors

_CIRCLE = 8  # the nearest neighbours, whose plain count is a clue too


class Voters(NamedTuple):
    """The neighbours of some records, nearest first."""

    lineages: np.ndarray  # -1 at a place that is unfilled, or whose witness is not heard
    distances: np.ndarray
    copies: np.ndarray  # the records that each stands for; they count only for an exact match
    coverage: np.ndarray  # of each record: a fragment's distances are the less exact
    held_out_of: np.ndarray  # the lineage of each record that is itself a witness; otherwise -1

    @classmethod
    def of(
        cls, roster: Roster, near: Neighbors, coverage: np.ndarray, held_out_of: np.ndarray
    ) -> "Voters":
        heard = near.indices >= 0
        lineages = np.where(heard, roster.lineage[near.indices], -1)
        distances = np.where(heard, near.distances, np.inf)
        return cls(lineages, distances, roster.copies[near.indices], coverage, held_out_of)


class Ballot(NamedTuple):
    """A row for each record and a column for each rank."""

    place: np.ndarray  # of the winning taxon's nearest voter; -1 if the winner has no name
    lineage: np.ndarray  # that voter's
    clues: list[np.ndarray]  # a table for each rank


def vote(roster: Roster, voters: Voters, unit: float, bandwidth: float) -> Ballot:
    """Choose the taxon with the most weight at the top rank, then among its children, and so on."""
    taxonomy, heard = roster.taxonomy, voters.lineages >= 0
    distances = np.where(heard, voters.distances / unit, 0)
    rows, reach = np.arange(len(heard)), distances.max(axis=1)
    nearest = distances[rows, heard.argmax(axis=1)]
    # Edits come at random, so a distance's error grows with its root, and falls with the length.
    noise = np.sqrt((nearest + RESOLUTION) / voters.coverage).astype(np.float32)
    behind = np.maximum(distances - nearest[:, None], 0) / noise[:, None]
    weights = np.where(heard, np.exp(-behind / bandwidth), 0)
    exact = heard & (distances == 0) & (voters.coverage == 1)[:, None]
    weights[exact] *= voters.copies[exact]
    total = np.maximum(weights.sum(axis=1), 1)
    circle = heard & (heard.cumsum(axis=1, dtype=np.int8) <= _CIRCLE)

    running, places, lineages, clues = heard, [], [], []
    for rank, paths in enumerate(taxonomy.paths.T):
        path = paths[voters.lineages]
        winner, support = _heaviest(np.where(running, path, -1), weights * running)
        running = running & (path == winner[:, None])
        place = running.argmax(axis=1)
        lineage = voters.lineages[rows, place]
        named = heard.any(axis=1) & (taxonomy.taxa[lineage, rank] != BLANK)
        places.append(np.where(named, place, -1))
        lineages.append(lineage)

        share, first = support / total, distances[rows, place]
        log_odds = np.log((share + 0.05) / (1.05 - share))
        lead = behind.min(axis=1, where=heard & ~running, initial=np.inf) - behind[rows, place]
        later = running & (np.arange(heard.shape[1]) > place[:, None])
        second = np.minimum(distances.min(axis=1, where=later, initial=np.inf), reach)
        size = np.bincount(paths, roster.lineage_sizes)[winner]
        # Counting the record itself would give its label away.
        size -= (voters.held_out_of >= 0) & (paths[voters.held_out_of] == winner)
        columns = [
            log_odds,  # first, since it stands alone where there is little to fit to
            np.ones(len(rows)),
            np.tanh(2 * lead),
            np.log(first + RESOLUTION),
            np.log((second + RESOLUTION) / (first + RESOLUTION)),
            np.minimum(first, 4),
            np.minimum(first, 4) * (share - 0.5),
            np.log1p(support),
            (running & circle).sum(axis=1) / _CIRCLE,
            np.log1p(size.clip(0, 64)) - 2,
            exact[rows, place],
            exact[rows, place] * log_odds,
        ]
        clues.append(np.column_stack(columns))
    return Ballot(np.column_stack(places), np.column_stack(lineages), clues)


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
