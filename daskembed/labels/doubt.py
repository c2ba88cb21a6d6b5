"""How strongly the rest of the collection speaks against each entry's label.

Doubt is a weighted sum of clues, each of which compares a class with the best of the others.
None depends on the unit of distance. The weights were fitted to labels flipped in sequences and
in time courses; `benchmarks/audit.py` tries them on fresh draws.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from daskembed.kernels.tallies import Evidence, Judgement, Weights, judge_block
from daskembed.labels.entries import BLANK, Entries, blocks
from daskembed.labels.forest import FAMILY_TREES
from daskembed.parallel.execution import in_threads

_SUSPECT = 4.5  # the doubt at which the score passes one half
_ALONE = Weights(nearest=5.0, few_nearest=0.5, forest_lead=3.0, forest_ratio=0.5, choosers=0.9)
_AS_FAMILY = Weights(nearest=5.0, few_nearest=8.0, forest_lead=3.0, forest_ratio=0.4, choosers=0.6)
_CONFLICT = 2.5  # added where a copy has a less doubted label
_CHOICES = 8  # neighbours that each entry chooses
_SMALLEST_FAMILY = 3
# For each size of family. Most families are rightly labelled, so they start with some credit.
# A large one crowds other classes out of its neighbours, so those may lie well past the last.
_FAMILY_CREDIT = (6.0, 4.5, 5.5)
_FAMILY_HORIZON = (1.0, 1.15, 1.8)
_CLOSEST = 1.3  # the most that close neighbours can multiply doubt by


def judge(entries: Entries, witnesses: np.ndarray) -> Judgement:
    """Judge twice, so that the innocent neighbours of a wrong label are not blamed for it."""
    evidence = Evidence(
        entries.label,
        entries.item,
        np.zeros(len(entries), bool),
        entries.class_sizes,
        entries.neighbors,
        entries.distances,
        entries.reach,
        witnesses,
        *_choosers(entries),
    )
    judgement = _judge_once(entries, evidence)
    accused = entries.judged & (judgement.doubt > _SUSPECT)
    if accused.any():
        judgement = _judge_once(entries, evidence._replace(accused=accused))
    _settle_copies(entries, judgement)
    return judgement


def _judge_once(entries: Entries, evidence: Evidence) -> Judgement:
    """Judge each entry alone, then with each of its families left out, and keep the worst."""
    worst = _judge_without(entries.item, evidence, _ALONE)
    allowance = _allowance(entries, worst.doubt)
    evidence = evidence._replace(witnesses=evidence.witnesses[:FAMILY_TREES])
    # Once a family is left out, a small class has few members to speak for it.
    sizes = entries.class_sizes
    rarity = -0.8 * np.log(np.append(sizes / sizes.mean(), 1).clip(max=1))[entries.label]
    levels = zip(entries.families, _FAMILY_CREDIT, _FAMILY_HORIZON, strict=True)
    for family, credit, horizon in levels:
        evidence = evidence._replace(reach=entries.reach * horizon)
        together = _judge_without(family, evidence, _AS_FAMILY)
        members = np.bincount(family)[family]
        doubt = np.bincount(family, together.doubt)[family] / members - credit - rarity
        worse = (members >= _SMALLEST_FAMILY) & (doubt > worst.doubt)
        worst.doubt[worse] = doubt[worse]
        overruled = worse & (doubt > _SUSPECT / _CLOSEST)
        worst.best[overruled] = together.best[overruled]
        worst.best_doubt[overruled] = together.best_doubt[overruled]
    return worst._replace(doubt=worst.doubt * _closeness(entries) - allowance)


def _closeness(entries: Entries) -> np.ndarray:
    """The same clues say more where the neighbours are close than where nothing is."""
    reach = entries.reach / (np.median(entries.reach) or 1)
    return np.clip(np.maximum(reach, 0.1) ** -0.7, 1 / _CLOSEST, _CLOSEST)


def _allowance(entries: Entries, doubt: np.ndarray) -> np.ndarray:
    """A class that is mixed by nature, such as "Other", must not fill the top of the list."""
    usual = pd.Series(doubt).groupby(entries.label).quantile(0.9)[entries.label].to_numpy()
    sizes = np.append(entries.class_sizes, 0)[entries.label]
    return 0.5 * usual.clip(0, _SUSPECT) * sizes / (sizes + 50)


def scores(doubt: np.ndarray) -> np.ndarray:
    """Doubt on a scale of 0 to 1."""
    return 1 / (1 + np.exp((_SUSPECT - doubt) / 2))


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
