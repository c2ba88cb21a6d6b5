"""The audit's inner loops. They visit only the classes that an entry meets, however many exist."""

from typing import NamedTuple

import numpy as np

from daskembed.kernels.jit import kernel

BLANK = -1  # the label of an entry that has none

# The columns of a class's tally. More is better in each, and a class never met has zeros.
_NEAREST, _FEW_NEAREST, _FOREST, _CHOOSERS, _SEEN = range(5)
_FEW = 4


class Weights(NamedTuple):
    nearest: float  # the margin between the distances to the nearest entry of each class
    few_nearest: float  # the same for the mean distance to the few nearest
    forest_lead: float  # the rival's share of the witnesses, less the class's own
    forest_ratio: float  # the log of their ratio, where the rival leads
    choosers: float  # the log ratio of the entries that count this one among their nearest


class Evidence(NamedTuple):
    label: np.ndarray
    item: np.ndarray
    accused: np.ndarray  # such an entry may speak for its label, but not against another
    class_sizes: np.ndarray
    neighbors: np.ndarray
    distances: np.ndarray
    reach: np.ndarray
    witnesses: np.ndarray
    chooser_starts: np.ndarray
    choosers: np.ndarray
    chooser_weights: np.ndarray


class Judgement(NamedTuple):
    """For each entry: the doubt of its label, the least doubted class, and that one's doubt."""

    doubt: np.ndarray
    best: np.ndarray
    best_doubt: np.ndarray


@kernel
def link_families(sources: np.ndarray, targets: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Follow the edges in order. Clusters that are too large together both stop growing."""
    root, size = np.arange(len(room)), np.ones(len(room), np.int64)
    for edge in range(len(sources)):
        a, b = sources[edge], targets[edge]
        while root[a] != a:
            a = root[a]
        while root[b] != b:
            b = root[b]
        if size[a] + size[b] <= room[a]:
            root[b], size[a] = a, size[a] + size[b]
        else:
            size[a] = size[b] = len(room)
    for entry in range(len(root)):
        while root[entry] != root[root[entry]]:
            root[entry] = root[root[entry]]
    return root


@kernel
def judge_block(
    evidence: Evidence, kin: np.ndarray, weights: Weights, start: int, stop: int, out: Judgement
) -> None:
    """Judge some entries, hearing none that shares their item or their number in `kin`."""
    tally, met = np.zeros((len(evidence.class_sizes), 5)), np.full(len(evidence.class_sizes), -1)
    first, second, rival = np.empty(_SEEN), np.empty(_SEEN), np.empty(_SEEN)
    for entry in range(start, stop):
        classes = _tally(evidence, kin, entry, tally, met)
        for clue in range(_SEEN):
            first[clue] = second[clue] = 0
            for label in classes:
                second[clue] = max(second[clue], min(first[clue], tally[label, clue]))
                first[clue] = max(first[clue], tally[label, clue])
        for label in classes:
            for clue in range(_SEEN):
                rival[clue] = second[clue] if tally[label, clue] == first[clue] else first[clue]
            doubt = _doubt(tally[label], rival, evidence.reach[entry], weights)
            if label == evidence.label[entry]:
                out.doubt[entry] = doubt
            if doubt < out.best_doubt[entry]:
                out.best[entry], out.best_doubt[entry] = label, doubt
            tally[label] = 0


@kernel
def _tally(
    evidence: Evidence, kin: np.ndarray, entry: int, tally: np.ndarray, met: np.ndarray
) -> list[int]:
    """Fill in the tallies, and return the classes met: the entry's own first, so it wins ties."""
    labels, items = evidence.label, evidence.item
    classes = [0 for _ in range(0)]

    def meet(other: int) -> int:
        if met[labels[other]] != entry:
            met[labels[other]] = entry
            classes.append(labels[other])
        return labels[other]

    def speaks(other: int) -> bool:
        if other < 0 or kin[other] == kin[entry] or items[other] == items[entry]:
            return False
        return labels[other] == labels[entry] or not evidence.accused[other]

    if labels[entry] != BLANK:
        meet(entry)
    for place, other in enumerate(evidence.neighbors[entry]):
        if speaks(other):
            label = meet(other)
            nearness = evidence.reach[entry] - evidence.distances[entry, place]
            few = max(1, min(_FEW, evidence.class_sizes[label] - (label == labels[entry])))
            tally[label, _SEEN] += 1
            tally[label, _NEAREST] += nearness * (tally[label, _SEEN] == 1)
            tally[label, _FEW_NEAREST] += nearness * (tally[label, _SEEN] <= few) / few
    heard = 1
    for other in evidence.witnesses[:, entry]:
        if speaks(other):
            tally[meet(other), _FOREST] += 1
            heard += 1
    for place in range(evidence.chooser_starts[entry], evidence.chooser_starts[entry + 1]):
        if speaks(evidence.choosers[place]):
            tally[meet(evidence.choosers[place]), _CHOOSERS] += evidence.chooser_weights[place]
    for label in classes:
        tally[label, _FOREST] /= heard
    return classes


@kernel
def _doubt(own: np.ndarray, rival: np.ndarray, reach: float, weights: Weights) -> float:
    lead = rival[_FOREST] - own[_FOREST]
    return (
        weights.nearest * _margin(own[_NEAREST], rival[_NEAREST], reach)
        + weights.few_nearest * _margin(own[_FEW_NEAREST], rival[_FEW_NEAREST], reach)
        + weights.forest_lead * lead
        + weights.forest_ratio * np.log1p(max(lead, 0) / (own[_FOREST] + 0.005))
        + weights.choosers * np.log((rival[_CHOOSERS] + 0.3) / (own[_CHOOSERS] + 0.3))
    )


@kernel
def _margin(own_nearness: float, rival_nearness: float, reach: float) -> float:
    """The difference of two distances over their sum, damped where both are tiny."""
    own, rival = reach - own_nearness, reach - rival_nearness
    return (own - rival) / (own + rival + 0.2 * reach) if reach > 0 else 0.0
