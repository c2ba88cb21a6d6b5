"""How strongly the rest of the collection speaks against each entry's taxon, at each rank.

Doubt is the log-odds that the taxon is wrong. Mistakes come in groups, whose members would vouch
for each other, so an entry is judged alone and with each of its groups, and the worst stands.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from daskembed.labels.clues import Case, Examiner
from daskembed.labels.entries import Entries
from daskembed.labels.hearing import Graph, Rank
from daskembed.labels.taxonomy import BLANK

NO_DOUBT = -20.0  # of an entry whose neighbours all share its taxon

Judge = Callable[[Case], np.ndarray]


class Doubts(NamedTuple):
    """A row for each entry and a column for each rank."""

    doubt: np.ndarray
    split_off: np.ndarray  # in a misplaced group that is the taxonomy's mistake, not its own


def find_doubts(entries: Entries, judge: Judge) -> Doubts:
    shape = len(entries), len(entries.taxa)
    found = Doubts(np.full(shape, NO_DOUBT, np.float32), np.zeros(shape, bool))
    graph = Graph.of(entries)
    for number in range(shape[1]):
        rank = Rank(entries, number, graph)
        if not rank.contested.any():
            continue
        examiner = Examiner(rank)
        above = found.doubt.max(axis=1)
        doubt, split_off = _worst(entries, examiner.cases(above), judge)
        # Again without the new suspects, so that their innocent neighbours are not blamed.
        if (doubt > np.maximum(above, 0)).any():
            doubt, split_off = _worst(entries, examiner.cases(np.maximum(above, doubt)), judge)
        found.doubt[:, number], found.split_off[:, number] = doubt, split_off
    return found


def _worst(entries: Entries, cases: Iterator[Case], judge: Judge) -> tuple[np.ndarray, np.ndarray]:
    worst, split_off = np.full(len(entries), NO_DOUBT, np.float32), np.zeros(len(entries), bool)
    for case in cases:
        rows, doubt = case.entries, judge(case)
        if case.together:
            apart = _named_apart(entries, case)
            misplaced = (np.bincount(case.group, doubt) > 0)[case.group]
            split_off[rows[apart & misplaced & ~case.scattered]] = True
            excused = apart | case.scattered
            rows, doubt = rows[~excused], doubt[~excused]
        worst[rows] = np.maximum(worst[rows], doubt)
    return worst, split_off


def _named_apart(entries: Entries, case: Case) -> np.ndarray:
    """Whether most of each entry's group have names at a lower rank that no outsider shares.

    Five species of one genus that lie among another are no slip in the labels. They were named
    so, and it is the genus that needs revising.
    """
    lineage = entries.lineage[case.entries]
    has_lower = (entries.taxonomy.taxa[lineage, case.rank + 1 :] != BLANK).any(axis=1)
    keys = case.group * len(entries.lineage_sizes) + lineage
    _, which, inside = np.unique(keys, return_inverse=True, return_counts=True)
    apart = has_lower & (inside[which] == entries.lineage_sizes[lineage])
    return (2 * np.bincount(case.group, apart) > np.bincount(case.group))[case.group]


def weighed(entries: Entries, doubt: np.ndarray) -> np.ndarray:
    """Multiply the odds by the names at stake, and by the share of the gene that was seen.

    A wrong phylum makes every name below it wrong. A fragment's label was usually given on more
    evidence than the fragment holds.
    """
    named = entries.taxonomy.taxa != BLANK
    at_stake = named[:, ::-1].cumsum(axis=1)[:, ::-1].clip(1)
    return doubt + np.log(at_stake[entries.lineage] * entries.coverage[:, None], dtype=np.float32)
