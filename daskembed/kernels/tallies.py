"""The audit's inner loops. They visit only the taxa that an entry meets, however many exist."""

from typing import NamedTuple

import numpy as np

from daskembed.kernels.jit import kernel

# The columns of a taxon's tally. More is better in each, and a taxon never met has zeros.
NEAREST = 0  # how far within the entry's reach its nearest member lies
FEW_NEAREST = 1  # the mean of that for its few nearest
EARLINESS = 2  # the share of the neighbours that come no earlier than its nearest member
NARROW, MIDDLE, WIDE = 3, 4, 5  # its share of a vote in which weights fall with the place
CHOOSERS = 6  # the weight of its members that count this entry among their own nearest
CORRECTED = 7  # NEAREST, after each witness's handicap
N_CLUES = 8

FEW = 4
_VOTE_WIDTHS = (2.0, 8.0, 32.0)  # the places over which a weight falls to 1/e


class Hearing(NamedTuple):
    """Who testifies at one rank. A witness is not heard about its own group."""

    taxon: np.ndarray  # negative for an entry that has none
    taxon_sizes: np.ndarray
    supporters: np.ndarray  # the witnesses of each entry's own taxon that can be heard
    group: np.ndarray
    doubt: np.ndarray  # a suspect, with doubt over 0, is not heard about the less doubted
    neighbors: np.ndarray
    distances: np.ndarray
    reach: np.ndarray
    handicap: np.ndarray
    chooser_starts: np.ndarray
    choosers: np.ndarray
    chooser_weights: np.ndarray


class Tallies(NamedTuple):
    own: np.ndarray
    rival: np.ndarray  # the best of the other taxa on each clue
    nearest_own: np.ndarray  # entries, or -1
    nearest_rival: np.ndarray
    rivals_nearer: np.ndarray  # the taxa that are met before its own


@kernel
def tally(hearing: Hearing, rows: np.ndarray, out: Tallies) -> None:
    """Tally the witnesses of these entries."""
    taxon, group, doubt = hearing.taxon, hearing.group, hearing.doubt
    width = hearing.neighbors.shape[1]
    weights = np.empty((width, len(_VOTE_WIDTHS)))
    for place in range(width):
        for vote in range(len(_VOTE_WIDTHS)):
            weights[place, vote] = np.exp(-place / _VOTE_WIDTHS[vote])
    table = np.zeros((len(hearing.taxon_sizes), N_CLUES))
    seen = np.zeros(len(hearing.taxon_sizes), np.int32)
    met = np.empty(len(hearing.taxon_sizes), np.int32)

    for row in range(len(rows)):
        entry = rows[row]
        own, most_doubt = taxon[entry], max(doubt[entry], 0)
        met[0], n_met, heard = own, 1, 0
        out.nearest_own[row] = out.nearest_rival[row] = -1
        for place in range(width):
            other = hearing.neighbors[entry, place]
            if other < 0 or taxon[other] < 0:
                continue
            if group[other] == group[entry] or doubt[other] > most_doubt:
                continue
            label = taxon[other]
            nearness = hearing.reach[entry] - hearing.distances[entry, place]
            if seen[label] == 0:
                table[label, NEAREST], table[label, EARLINESS] = nearness, 1 - heard / width
                if label == own:
                    out.nearest_own[row], out.rivals_nearer[row] = other, n_met - 1
                else:
                    if n_met == 1:
                        out.nearest_rival[row] = other
                    met[n_met] = label
                    n_met += 1
            seen[label] += 1
            corrected = nearness + hearing.handicap[other] - hearing.handicap[entry]
            table[label, CORRECTED] = max(table[label, CORRECTED], corrected)
            few = min(
                FEW, hearing.supporters[entry] if label == own else hearing.taxon_sizes[label]
            )
            if seen[label] <= few:
                table[label, FEW_NEAREST] += nearness / few
            for vote in range(len(_VOTE_WIDTHS)):
                table[label, NARROW + vote] += weights[heard, vote]
            heard += 1
        if seen[own] == 0:
            out.rivals_nearer[row] = n_met - 1

        for place in range(hearing.chooser_starts[entry], hearing.chooser_starts[entry + 1]):
            other = hearing.choosers[place]
            label = taxon[other]
            if label < 0 or group[other] == group[entry] or doubt[other] > most_doubt:
                continue
            if label != own and seen[label] == 0:
                met[n_met], seen[label] = label, 1
                n_met += 1
            table[label, CHOOSERS] += hearing.chooser_weights[place]

        for clue in range(N_CLUES):
            total = best = 0.0
            for place in range(1, n_met):
                total += table[met[place], clue]
                best = max(best, table[met[place], clue])
            total += table[own, clue]
            scale = total if NARROW <= clue <= WIDE and total > 0 else 1.0
            out.own[row, clue], out.rival[row, clue] = table[own, clue] / scale, best / scale
            for place in range(n_met):
                table[met[place], clue] = 0
        for place in range(n_met):
            seen[met[place]] = 0


@kernel
def link_groups(sources: np.ndarray, targets: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Single linkage along the edges, in order. Clusters too large together both stop growing."""
    root, size = np.arange(len(room)), np.ones(len(room), np.int64)
    for edge in range(len(sources)):
        a, b = sources[edge], targets[edge]
        while root[a] != a:
            a = root[a]
        while root[b] != b:
            b = root[b]
        if a == b:
            continue
        if size[a] + size[b] <= room[a]:
            root[b], size[a] = a, size[a] + size[b]
        else:
            size[a] = size[b] = len(room)
    for entry in range(len(root)):
        while root[entry] != root[root[entry]]:
            root[entry] = root[root[entry]]
    return root
