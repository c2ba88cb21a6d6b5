"""Whether a collection can support an audit at all."""

from typing import NamedTuple

import numpy as np

from daskembed.labels.entries import Entries
from daskembed.labels.naming import Names

_LEAST_JUDGED = 0.5  # of the labelled entries
_FEWEST_JUDGED = 10
_LEAST_SKILL = 0.5  # of the way from guessing the commonest label to being always right


class Support(NamedTuple):
    agreement: dict[str, float | None]  # for each rank, how often neighbours name a record's taxon
    caveat: str  # why few suspects would prove little; "" if the audit stands


class _Trial(NamedTuple):
    judged: int
    agreement: float
    chance: float

    @property
    def skill(self) -> float:
        return (self.agreement - self.chance) / (1 - self.chance) if self.chance < 1 else 0.0


def measure_support(entries: Entries, names: Names) -> Support:
    taxonomy, trials = entries.taxonomy, {}
    for number, rank in enumerate(taxonomy.ranks):
        rows = np.flatnonzero(entries.judged(number) & entries.witness)
        if len(rows):
            own, voted = entries.taxa[number, rows], names.lineage[rows, number]
            agreement = np.mean((voted >= 0) & (taxonomy.taxa[voted, number] == own))
            trials[rank] = _Trial(len(rows), float(agreement), np.bincount(own).max() / len(rows))
    shares = {rank: trials[rank].agreement if rank in trials else None for rank in taxonomy.ranks}
    return Support(shares, _caveat(entries, list(trials.values())))


def _caveat(entries: Entries, trials: list[_Trial]) -> str:
    n_labelled = int(entries.witness.sum())
    if not n_labelled:
        return "No record has a label, so there is nothing to audit."
    if np.count_nonzero(entries.lineage_sizes) == 1:
        return "All the labelled records have one label, so there is no other to compare it with."
    judged = max((trial.judged for trial in trials), default=0)
    enough = max(_LEAST_JUDGED * n_labelled, _FEWEST_JUDGED)
    if judged < enough:
        return (
            f"Only {judged:,} of {n_labelled:,} distinct labelled records share their label with "
            "another: too few to support an audit."
        )
    best = max((trial for trial in trials if trial.judged >= enough), key=lambda t: t.skill)
    if best.skill < _LEAST_SKILL:
        return (
            f"The labels follow the distances too loosely to support an audit: neighbours predict "
            f"{best.agreement:.0%} of them, and the commonest label alone {best.chance:.0%}. "
            "Most wrong labels would be missed."
        )
    return ""
