"""One rank of a collection as a flat labelling: its groups, and the tallies of its witnesses."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from daskembed.kernels.tallies import N_CLUES, Hearing, Tallies, link_groups, tally
from daskembed.labels.entries import Entries, blocks
from daskembed.labels.taxonomy import BLANK
from daskembed.parallel.execution import in_threads

GROUP_SIZES = (6, 16, 48)
_LINKS = 16  # nearest of its own taxon that an entry may be grouped with
_CHOICES = 8  # neighbours that each witness chooses


class Graph(NamedTuple):
    """What the hearings at all ranks share."""

    handicap: np.ndarray
    chooser_starts: np.ndarray
    choosers: np.ndarray
    chooser_weights: np.ndarray

    @classmethod
    def of(cls, entries: Entries) -> "Graph":
        # A record on a long branch is far from all others, so its distances overstate how
        # remotely it is related. Neighbour joining makes the same correction, by a half.
        nearest = np.minimum(entries.distances[:, :_CHOICES], entries.reach[:, None])
        handicap = nearest.mean(axis=1) / 2

        # The neighbour graph reversed. A first choice counts 1, a second 1/2, and so on.
        chosen = entries.neighbors[:, :_CHOICES]
        chooser, place = np.nonzero((chosen >= 0) & entries.witness[:, None])
        chosen = chosen[chooser, place]
        order = np.argsort(chosen, kind="stable")
        starts = np.append(0, np.bincount(chosen, minlength=len(entries)).cumsum())
        weights = (1 / (place[order] + 1)).astype(np.float32)
        return cls(handicap, starts, chooser[order].astype(np.int32), weights)


class Rank:
    def __init__(self, entries: Entries, number: int, graph: Graph) -> None:
        self.entries, self.number, self._graph = entries, number, graph
        self.taxon = entries.taxa[number]
        self.sizes = entries.taxon_sizes(number)
        self.judged = entries.judged(number)
        self.alone = np.arange(len(entries))  # the grouping in which each entry is its own group
        self._taxon_or_blank = np.append(self.taxon, BLANK)  # for the unfilled place, -1

    @cached_property
    def contested(self) -> np.ndarray:
        """The judged entries that have a neighbour in another taxon. No others can be doubted."""

        def of_block(block: slice) -> np.ndarray:
            near = self._taxon_or_blank[self.entries.neighbors[block]]
            return ((near != self.taxon[block, None]) & (near != BLANK)).any(axis=1)

        return self.judged & np.concatenate(in_threads(of_block, blocks(len(self.entries))))

    @cached_property
    def groupings(self) -> list[np.ndarray]:
        """For each of GROUP_SIZES, a number for each entry that is shared within its group.

        A group is a largest single-linkage cluster within a taxon that stays within that size
        and leaves a third of the taxon outside, to judge it by.
        """
        entries, linkable = self.entries, self.entries.witness & self.contested
        sources, targets, lengths = [], [], []
        for block in blocks(len(entries)):
            same = self._taxon_or_blank[entries.neighbors[block]] == self.taxon[block, None]
            same &= linkable[block, None] & (same.cumsum(axis=1, dtype=np.int8) <= _LINKS)
            sources.append(same.nonzero()[0].astype(np.int32) + block.start)
            targets.append(entries.neighbors[block][same])
            lengths.append(entries.distances[block][same])
        order = np.argsort(np.concatenate(lengths), kind="stable")
        edges = np.concatenate(sources)[order], np.concatenate(targets)[order]
        room = np.where(linkable, 2 * self.sizes[self.taxon] // 3, 0)
        return [link_groups(*edges, np.minimum(room, size)) for size in GROUP_SIZES]

    def supporters(self, group: np.ndarray, doubt: np.ndarray) -> np.ndarray:
        """How many witnesses of each entry's taxon can be heard about it."""
        witness = self.entries.witness
        suspects = np.flatnonzero(witness & (doubt > 0) & (self.taxon != BLANK))
        # Keys that sort by taxon, and within a taxon by doubt.
        keys = self.taxon + np.maximum(doubt, 0).astype(float) / (max(doubt.max(), 0) + 1)
        ordered = np.sort(keys[suspects])
        more_doubted = ordered.searchsorted(self.taxon + 1) - ordered.searchsorted(keys, "right")
        members = np.bincount(group[witness], minlength=len(group))[group]
        return self.sizes[self.taxon] - members - more_doubted

    def hear(
        self, rows: np.ndarray, group: np.ndarray, doubt: np.ndarray, supporters: np.ndarray
    ) -> Tallies:
        entries = self.entries
        near = entries.neighbors, entries.distances, entries.reach
        hearing = Hearing(self.taxon, self.sizes, supporters, group, doubt, *near, *self._graph)
        own, rival = np.empty((2, len(rows), N_CLUES), np.float32)
        out = Tallies(own, rival, *np.empty((3, len(rows)), np.int32))

        def of_block(block: slice) -> None:
            tally(hearing, rows[block], Tallies(*(column[block] for column in out)))

        in_threads(of_block, blocks(len(rows)))
        return out
