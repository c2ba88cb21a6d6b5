"""How strongly the rest of the collection speaks against each entry's label.

Doubt is a weighted sum of clues, each of which compares a class with the best of the others.
None depends on the unit of distance. The weights were fitted to labels flipped in sequences and
in time courses; `benchmarks/audit.py` tries them on fresh draws.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from daskembed.graphs.execution import in_threads
from daskembed.methods.audit_entries import BLANK, Entries, blocks
from daskembed.methods.audit_forest import FAMILY_TREES
from daskembed.methods.audit_tally import Evidence, Judgement, Weights, judge_block

_SUSPECT = 4.5  # the doubt at which the score passes one half
_ALONE = Weights(nearest=5.0, few_nearest=0.5, forest_lead=3.0, forest_ratio=0.4, choosers=0.6)
_AS_FAMILY = _ALONE._replace(few_nearest=8.0)
_FAMILY_CREDIT = (5.5, 4.0, 5.5)  # for each family size: most families are rightly labelled
_SMALLEST_FAMILY = 3
_CONFLICT = 2.5
_CHOICES = 8


def judge(entries: Entries, witnesses: np.ndarray) -> Judgement:
    """Judge each entry alone, then with each of its families left out, and keep the worst."""
    evidence = Evidence(
        entries.label,
        entries.item,
        entries.class_sizes,
        entries.neighbors,
        entries.distances,
        entries.reach,
        witnesses,
        *_choosers(entries),
    )
    worst = _judge_without(entries.item, evidence, _ALONE)
    evidence = evidence._replace(witnesses=witnesses[:FAMILY_TREES])
    # Once a family is left out, a small class has few members to speak for it.
    sizes = entries.class_sizes
    rarity = -0.8 * np.log(np.append(sizes / sizes.mean(), 1).clip(max=1))[entries.label]
    for family, credit in zip(entries.families, _FAMILY_CREDIT, strict=True):
        together = _judge_without(family, evidence, _AS_FAMILY)
        members = np.bincount(family)[family]
        doubt = np.bincount(family, together.doubt)[family] / members - credit - rarity
        worse = (members >= _SMALLEST_FAMILY) & (doubt > worst.doubt)
        worst.doubt[worse] = doubt[worse]
        overruled = worse & (doubt > _SUSPECT * 0.8)
        worst.best[overruled] = together.best[overruled]
        worst.best_doubt[overruled] = together.best_doubt[overruled]
    _settle_copies(entries, worst)
    return worst


def scores(entries: Entries, doubt: np.ndarray) -> np.ndarray:
    """Doubt on a scale of 0 to 1, weighed by the entry's surroundings and by its class."""
    # The same clues say more where the neighbours are close than where nothing is.
    usual_reach = np.median(entries.reach) or 1
    doubt = doubt / np.sqrt(np.clip(entries.reach / usual_reach, 2 / 3, 3 / 2))
    # A class that is mixed by nature, such as "Other", would otherwise fill the top of the list.
    usual = pd.Series(doubt).groupby(entries.label).quantile(0.9)[entries.label].to_numpy()
    sizes = np.append(entries.class_sizes, 0)[entries.label]
    allowance = 0.5 * np.maximum(usual, 0) * sizes / (sizes + 50)
    return 1 / (1 + np.exp((_SUSPECT + allowance - doubt) / 2))


def confidences(entries: Entries, judgement: Judgement) -> np.ndarray:
    """How often a suggestion on evidence this strong agrees with the label that was given."""
    from scipy.optimize import isotonic_regression

    known = entries.judged
    if not known.any():
        return np.full(len(entries), np.nan)
    doubts, which, counts = np.unique(
        judgement.best_doubt[known], return_inverse=True, return_counts=True
    )
    agreed = np.bincount(which, (judgement.best == entries.label)[known])
    fit = isotonic_regression(agreed / counts, weights=counts, increasing=False)
    # Half an imagined miss and half a hit keep a short run of agreement from meaning certainty.
    shares = (fit.x[fit.blocks[:-1]] * fit.weights + 0.5) / (fit.weights + 1)
    return np.interp(judgement.best_doubt, doubts, shares.repeat(np.diff(fit.blocks)))


def _choosers(entries: Entries) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The neighbour graph reversed. A first choice counts 1, a second 1/2, and so on."""
    chosen = entries.neighbors[:, :_CHOICES]
    chooser, rank = np.nonzero((chosen >= 0) & (entries.label != BLANK)[:, None])
    shape = (len(entries), len(entries))
    graph = sparse.csr_array((1 / (rank + 1), (chosen[chooser, rank], chooser)), shape)
    return graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data


def _judge_without(kin: np.ndarray, evidence: Evidence, weights: Weights) -> Judgement:
    out = Judgement(np.zeros(len(kin)), np.full(len(kin), BLANK), np.full(len(kin), np.inf))
    in_threads(
        lambda block: judge_block(evidence, kin, weights, block.start, block.stop, out),
        blocks(len(kin)),
    )
    return out


def _settle_copies(entries: Entries, judgement: Judgement) -> None:
    """Where copies are labelled differently, or only some are, the least doubted label wins."""
    doubt, labelled = judgement.doubt, entries.label != BLANK
    order = np.lexsort((doubt, ~labelled, entries.item))
    winner = order[np.searchsorted(entries.item, entries.item)]
    loses = winner != np.arange(len(entries))
    follows = loses & ((doubt < _SUSPECT) | ~entries.judged)[winner]
    judgement.best[follows] = entries.label[winner[follows]]
    judgement.best_doubt[follows] = doubt[winner[follows]]
    doubt[loses & labelled] += _CONFLICT
