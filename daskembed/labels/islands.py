"""Groups that none of the labels fits.

An *island* is a set of records that are all nearer to each other than to any other. If its members
bear several labels, and each of those labels has its home elsewhere, then every one is wrong: the
group needs a name that the collection lacks.
"""

from typing import NamedTuple

import numpy as np

from daskembed.labels.entries import Entries
from daskembed.labels.taxonomy import BLANK

_FEWEST_MEMBERS = 5
_FEWEST_LINEAGES = 3
_MOST = 0.8  # the share of the members that counts as nearly all


class Island(NamedTuple):
    members: np.ndarray
    rank: int  # the highest at which they disagree
    shore: float  # the distance to the nearest record outside


def find_unnamed_islands(entries: Entries, doubted: np.ndarray) -> list[Island]:
    """Each holds a doubted entry, and is smaller than a list of neighbours."""
    trusted = entries.witness & ~doubted
    homes = np.bincount(entries.lineage[trusted], minlength=len(entries.lineage_sizes))
    owner = np.full(len(entries), -1)
    islands: list[Island] = []
    for seed in np.flatnonzero(doubted & entries.witness):
        if owner[seed] >= 0:
            continue
        around = np.append(seed, entries.neighbors[seed][entries.neighbors[seed] >= 0])
        for size in _island_sizes(entries, around)[::-1]:
            members = around[:size]
            if (owner[members] < 0).all() and (
                island := _if_unnamed(entries, members, homes, trusted)
            ):
                owner[members] = len(islands)
                islands.append(island)
                break
    return islands


def _island_sizes(entries: Entries, around: np.ndarray) -> np.ndarray:
    """The sizes at which the first of these entries are an island."""
    # Members of an island have the same circle of that size, and so the same sum of its numbers.
    circles = np.column_stack([around, entries.neighbors[around, : len(around) - 1]])
    sums = circles.cumsum(axis=1, dtype=np.int64)
    alike = np.triu(sums != sums[0]).sum(axis=0) == 0
    sizes = np.flatnonzero(alike[:-1]) + 1
    sizes = sizes[sizes >= _FEWEST_MEMBERS]
    return sizes[[np.isin(circles[:size, :size], around[:size]).all() for size in sizes]]


def _if_unnamed(
    entries: Entries, members: np.ndarray, homes: np.ndarray, trusted: np.ndarray
) -> Island | None:
    """`homes` counts the `trusted` witnesses of each lineage."""
    lineages, which, inside = np.unique(
        entries.lineage[members], return_inverse=True, return_counts=True
    )
    if len(lineages) < _FEWEST_LINEAGES or inside.max() > _MOST * len(members):
        return None
    has_home = (homes[lineages] > np.bincount(which, trusted[members]))[which]
    nearest_outside = entries.neighbors[members, len(members) - 1]
    is_foreign = ~np.isin(entries.lineage[nearest_outside], lineages)
    if has_home.mean() < _MOST or is_foreign.mean() < _MOST:
        return None
    taxa = entries.taxa[:, members]
    rank = int((taxa != taxa[:, :1]).any(axis=1).argmax())
    if (taxa[rank] == BLANK).any():
        return None
    return Island(members, rank, float(entries.distances[members, len(members) - 1].min()))
