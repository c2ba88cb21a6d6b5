"""How strongly the rest of the collection speaks against each entry's label.

Doubt is a weighted sum of the clues below, on roughly the scale of log odds. Each clue compares
a class with the best of the others, as a ratio, so the unit of distance does not matter.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from daskembed.graphs.execution import in_threads
from daskembed.kernels.jit import kernel
from daskembed.methods.audit_entries import BLANK, Entries, blocks
from daskembed.methods.audit_forest import FAMILY_TREES

# The columns of a class's tally. More is better in each, and a class never met has zeros.
_NEAREST, _FEW_NEAREST, _FOREST, _CHOOSERS = range(4)
_FEW = 4
_CHOICES = 8  # an entry chooses this many of its neighbours
_SMALLEST_FAMILY = 3
_CONFLICT = 3.0  # added to the doubt of an item that also has another label


class _Weights(NamedTuple):
    nearest: float  # the margin between the distances to the nearest of each class
    few_nearest: float  # the same for the mean distance to the few nearest
    forest_surprise: float  # -log of the class's share of witnesses
    forest_lead: float  # the rival's share less its own
    choosers: float  # entries that have this one among their own nearest
    base: float


_ALONE = _Weights(5.0, 1.0, 0.4, 1.3, 0.6, 0.0)
_AS_FAMILY = _Weights(3.0, 3.0, 0.2, 0.5, 0.0, -2.0)


class _Evidence(NamedTuple):
    label: np.ndarray
    item: np.ndarray
    class_sizes: np.ndarray
    neighbors: np.ndarray
    distances: np.ndarray
    witnesses: np.ndarray
    chooser_starts: np.ndarray
    choosers: np.ndarray
    chooser_weights: np.ndarray


class Judgement(NamedTuple):
    """For each entry: the doubt of its label, the least doubted class, and that one's doubt."""

    doubt: np.ndarray
    best: np.ndarray
    best_doubt: np.ndarray


def judge(entries: Entries, witnesses: np.ndarray) -> Judgement:
    """Judge each entry alone, then with each of its families left out, and keep the worst."""
    evidence = _Evidence(
        entries.label, entries.item, entries.class_sizes, entries.neighbors, entries.distances,
        witnesses, *_choosers(entries),
    )  # fmt: skip
    worst = _judge_all(evidence, entries.item, witnesses.shape[1], _ALONE)
    worst.doubt[entries.in_conflict] += _CONFLICT
    for family in entries.families:
        together = _judge_all(evidence, family, FAMILY_TREES, _AS_FAMILY)
        sizes = np.bincount(family)[family]
        together.doubt[:] = (
            together.doubt + np.bincount(family, together.doubt)[family] / sizes
        ) / 2
        worse = (sizes >= _SMALLEST_FAMILY) & (together.doubt > worst.doubt)
        for kept, new in zip(worst, together, strict=True):
            kept[worse] = new[worse]
    return worst


def _choosers(entries: Entries) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The neighbour graph reversed. A record's first choice counts 1, its second 1/2, and so on."""
    chosen = entries.neighbors[:, :_CHOICES]
    chooser, rank = np.nonzero((chosen >= 0) & (entries.label != BLANK)[:, None])
    shape = (len(entries), len(entries))
    graph = sparse.csr_array((1 / (rank + 1), (chosen[chooser, rank], chooser)), shape)
    return graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data


def _judge_all(evidence: _Evidence, kin: np.ndarray, trees: int, weights: _Weights) -> Judgement:
    count = len(kin)
    out = Judgement(np.zeros(count), np.full(count, BLANK), np.full(count, np.inf))
    in_threads(
        lambda block: _judge_block(evidence, kin, trees, weights, block.start, block.stop, out),
        blocks(count),
    )
    return out


@kernel
def _judge_block(
    evidence: _Evidence,
    kin: np.ndarray,
    trees: int,
    weights: _Weights,
    start: int,
    stop: int,
    out: Judgement,
) -> None:
    n_classes = len(evidence.class_sizes)
    tally, met = np.zeros((n_classes, 4)), np.full(n_classes, -1)
    counts = np.zeros(n_classes, np.int64)
    rival = np.empty(4)
    for entry in range(start, stop):
        classes, reach = _tally(evidence, kin, trees, entry, tally, counts, met)
        first, second = np.zeros(4), np.zeros(4)
        for label in classes:
            for clue in range(4):
                second[clue] = max(second[clue], min(first[clue], tally[label, clue]))
                first[clue] = max(first[clue], tally[label, clue])
        for label in classes:
            for clue in range(4):
                rival[clue] = second[clue] if tally[label, clue] == first[clue] else first[clue]
            doubt = _doubt(tally[label], rival, reach, weights)
            if label == evidence.label[entry]:
                out.doubt[entry] = doubt
            if doubt < out.best_doubt[entry]:
                out.best[entry], out.best_doubt[entry] = label, doubt
            tally[label], counts[label] = 0, 0


@kernel
def _tally(
    evidence: _Evidence,
    kin: np.ndarray,
    trees: int,
    entry: int,
    tally: np.ndarray,
    counts: np.ndarray,
    met: np.ndarray,
) -> tuple[list[int], float]:
    """Fill in the tallies. Returns the classes met, and the distance to the last neighbour."""
    classes, own = [0][:0], evidence.label[entry]

    def meet(label: int) -> int:
        if met[label] != entry:
            met[label] = entry
            classes.append(label)
        return label

    def speaks(other: int) -> bool:
        return (
            other >= 0 and kin[other] != kin[entry] and evidence.item[other] != evidence.item[entry]
        )

    if own != BLANK:
        meet(own)
    reach = 0.0
    for distance in evidence.distances[entry]:
        reach = distance if distance < np.inf else reach
    for place, other in enumerate(evidence.neighbors[entry]):
        if speaks(other):
            label = meet(evidence.label[other])
            nearness = reach - evidence.distances[entry, place]
            few = max(1, min(_FEW, evidence.class_sizes[label] - (label == own)))
            counts[label] += 1
            tally[label, _NEAREST] += nearness * (counts[label] == 1)
            tally[label, _FEW_NEAREST] += nearness * (counts[label] <= few) / few
    heard = 1
    for other in evidence.witnesses[entry, :trees]:
        if speaks(other):
            tally[meet(evidence.label[other]), _FOREST] += 1
            heard += 1
    for place in range(evidence.chooser_starts[entry], evidence.chooser_starts[entry + 1]):
        other = evidence.choosers[place]
        if speaks(other):
            tally[meet(evidence.label[other]), _CHOOSERS] += evidence.chooser_weights[place]
    for label in classes:
        tally[label, _FOREST] /= heard
    return classes, reach


@kernel
def _doubt(own: np.ndarray, rival: np.ndarray, reach: float, weights: _Weights) -> float:
    return (
        weights.base
        + weights.nearest * _margin(own[_NEAREST], rival[_NEAREST], reach)
        + weights.few_nearest * _margin(own[_FEW_NEAREST], rival[_FEW_NEAREST], reach)
        - weights.forest_surprise * np.log(own[_FOREST] + 0.005)
        + weights.forest_lead * (rival[_FOREST] - own[_FOREST])
        + weights.choosers * np.log((rival[_CHOOSERS] + 0.3) / (own[_CHOOSERS] + 0.3))
    )


@kernel
def _margin(own: float, rival: float, reach: float) -> float:
    """The difference of two distances over their sum, damped where both are tiny."""
    return (rival - own) / (2.2 * reach - own - rival) if reach > 0 else 0.0
