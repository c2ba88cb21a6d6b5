"""From doubts and votes to a verdict, a suggestion and a reason for each entry."""

from dataclasses import dataclass

import numpy as np

from daskembed.defaults import CONFIDENCE
from daskembed.labels.entries import Entries
from daskembed.labels.evidence import case_against
from daskembed.labels.islands import Island
from daskembed.labels.naming import Names, expit, names_of
from daskembed.labels.taxonomy import BLANK
from daskembed.wording import counted

LIKELY = 0.5  # the confidence from which a suspect is offered another taxon
_ISLAND_SCORE = 0.6  # at least: a rule finds islands, so they follow the surest suspects


@dataclass
class Verdicts:
    """Each array has a row for each entry; those of two dimensions, a column for each rank."""

    score: np.ndarray
    verdict: np.ndarray
    reason: np.ndarray
    rank: np.ndarray  # the one in question; else the lowest that is judged, or suggested
    suggested: np.ndarray  # a lineage that holds the suggested taxon, or -1
    confidence: np.ndarray

    def own_taxon(self, entries: Entries) -> np.ndarray:
        """At the rank in question."""
        return entries.taxa[self.rank, np.arange(len(entries))]

    def suggested_taxon(self, entries: Entries) -> np.ndarray:
        """At the rank in question."""
        lineage = self.suggested[np.arange(len(entries)), self.rank]
        return np.where(lineage >= 0, entries.taxonomy.taxa[lineage, self.rank], BLANK)


def decide(entries: Entries, doubts: np.ndarray, names: Names, islands: list[Island]) -> Verdicts:
    ranks = range(len(entries.taxa))
    judged = np.column_stack([entries.judged(rank) for rank in ranks])
    has_name = entries.taxa.T != BLANK
    own_names = entries.taxonomy.names[entries.lineage]
    differs = (
        has_name & (names.lineage >= 0) & (names_of(entries.taxonomy, names.lineage) != own_names)
    )

    # At first each entry keeps its own names, and gains those that its neighbours are sure of.
    gains = (names.confidence >= CONFIDENCE) & ~differs.any(axis=1, keepdims=True)
    gains[~entries.labelled, 0] = names.lineage[~entries.labelled, 0] >= 0
    suggested = np.where(has_name, entries.lineage[:, None], np.where(gains, names.lineage, -1))
    too_few = entries.labelled & ~judged.any(axis=1)
    suggested[too_few] = -1
    verdicts = Verdicts(
        score=np.where(judged.any(axis=1), expit(doubts.max(axis=1).astype(float)), np.nan),
        verdict=np.select(
            [too_few, entries.labelled], ["too few to judge", "ok"], "unlabelled"
        ).astype(object),
        reason=np.where(
            too_few, "Too few other records are labelled to compare it with.", ""
        ).astype(object),
        rank=_last(np.where(entries.labelled[:, None], judged, suggested >= 0)),
        suggested=suggested,
        confidence=np.where((suggested >= 0) & ~differs, names.confidence, np.nan),
    )

    doubted = doubts.max(axis=1) > 0
    for entry in np.flatnonzero((differs & judged).any(axis=1)).tolist():
        confidence, wrong = names.confidence[entry], differs[entry] & (doubts[entry] > 0)
        # A mistake is as high as the highest rank at which another taxon is likely.
        rank = int((wrong | (differs[entry] & (confidence >= LIKELY))).argmax())
        case = ""
        if wrong.any():
            rival = entries.neighbors[entry, names.place[entry, rank]]
            case = case_against(entries, entry, rank, rival, doubted)
        if case:
            _accuse(verdicts, names, entry, rank, case)
        else:
            _question(
                verdicts, entries, names, entry, int((differs[entry] & judged[entry]).argmax())
            )

    _note_conflicts(verdicts, entries)
    for island in islands:
        _accuse_island(verdicts, entries, island)
    # Doubt that no fact bears out makes no suspect.
    np.minimum(verdicts.score, 0.5, out=verdicts.score, where=verdicts.verdict != "suspect")
    return verdicts


def _last(marks: np.ndarray) -> np.ndarray:
    """The last marked column of each row, or 0."""
    return (marks * np.arange(marks.shape[1])).max(axis=1)


def _suggest(verdicts: Verdicts, names: Names, entry: int, rank: int) -> None:
    """The vote's names down to this rank, and below it while they are sure."""
    kept = (np.arange(names.lineage.shape[1]) <= rank) | (names.confidence[entry] >= CONFIDENCE)
    verdicts.suggested[entry] = np.where(kept, names.lineage[entry], -1)
    verdicts.confidence[entry] = np.where(kept, names.confidence[entry], np.nan)


def _cut(verdicts: Verdicts, rows: int | np.ndarray, rank: int) -> None:
    verdicts.suggested[rows, rank:], verdicts.confidence[rows, rank:] = -1, np.nan


def _accuse(verdicts: Verdicts, names: Names, entry: int, rank: int, case: str) -> None:
    verdicts.verdict[entry], verdicts.rank[entry] = "suspect", rank
    if names.confidence[entry, rank] >= LIKELY:
        _suggest(verdicts, names, entry, rank)
        verdicts.reason[entry] = f"{case}."
    else:
        _cut(verdicts, entry, rank)
        verdicts.reason[entry] = f"{case}; no other label is likely either."


def _question(verdicts: Verdicts, entries: Entries, names: Names, entry: int, rank: int) -> None:
    verdicts.verdict[entry], verdicts.rank[entry] = "unclear", rank
    _suggest(verdicts, names, entry, rank)
    rival = entries.taxonomy.names[names.lineage[entry, rank], rank]
    verdicts.reason[entry] = (
        f"Neighbours favour '{rival}', but too weakly to rule out '{entries.name(entry, rank)}'."
    )


def conflicts(entries: Entries) -> np.ndarray:
    """For each entry, the highest rank at which its item has two names; or -1."""
    highest = np.full(entries.item[-1] + 1, -1)
    shared = np.flatnonzero(np.bincount(entries.item)[entries.item] > 1)
    for rank in reversed(range(len(entries.taxa))):
        named = shared[entries.taxa[rank, shared] != BLANK]
        names = entries.taxonomy.names[entries.lineage[named], rank]
        clash = (np.diff(entries.item[named]) == 0) & (names[1:] != names[:-1])
        highest[entries.item[named[1:][clash]]] = rank
    rank_of = highest[entries.item]
    return np.where(entries.taxa[rank_of, np.arange(len(entries))] != BLANK, rank_of, -1)


def _note_conflicts(verdicts: Verdicts, entries: Entries) -> None:
    rows = (conflicts(entries) >= 0) & np.isin(verdicts.verdict, ["ok", "unclear"])
    verdicts.verdict[rows] = "conflict"
    verdicts.reason[rows] = "An identical record has another label."


def _accuse_island(verdicts: Verdicts, entries: Entries, island: Island) -> None:
    members, rank = island.members, island.rank
    verdicts.score[members] = np.fmax(verdicts.score[members], _ISLAND_SCORE)
    verdicts.verdict[members], verdicts.rank[members] = "suspect", rank
    verdicts.suggested[members] = np.where(
        entries.taxa.T[members] != BLANK, entries.lineage[members, None], -1
    )
    _cut(verdicts, members, rank)
    verdicts.reason[members] = (
        f"It is one of {counted(len(members), 'distinct record')} that lie together, "
        f"{island.shore:.3g} or more from all others, under labels that all belong elsewhere."
    )
