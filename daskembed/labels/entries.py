"""What the audit judges, and who may testify.

An *entry* is one item under one lineage. Copies of a sequence share an entry, so they are judged
once, vote once, and cannot vouch for each other. A *witness* is an entry that has a label and is
no fragment. Only witnesses are anyone's neighbours, so no other record can change a verdict.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from daskembed.distances.fragments import full_length, is_fragment
from daskembed.labels.flanks import SameCore
from daskembed.labels.taxonomy import BLANK, Taxonomy
from daskembed.neighbors.exact import Neighbors
from daskembed.parallel.execution import spans

N_WITNESSES = 64  # fewer than a store keeps, so a few unlabelled neighbours need no new search
RESOLUTION = 0.05  # of the unit: distances much below this are all alike


@dataclass(frozen=True)
class Space:
    """The distances among a collection's items: its distinct sequences, or its genes."""

    index: np.ndarray  # each record's item, or -1 if it was left out
    neighbors: Neighbors  # each item's nearest other items
    search: Callable[[np.ndarray, np.ndarray, int], Neighbors]
    """For some items, the places of the k nearest among some others."""
    between: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """The block of distances from some items to some others."""
    lengths: np.ndarray | None = None
    """Each item's length, if the distance has free ends, so that a fragment is near its whole."""
    same_cores: Callable[[], list[SameCore]] = list
    """The items that are the same apart from their flanks, if they are sequences."""


@dataclass(frozen=True)
class Roster:
    """A collection's entries, sorted by item and then by lineage."""

    taxonomy: Taxonomy
    of_record: np.ndarray  # -1 for a record that was left out
    first_record: np.ndarray
    item: np.ndarray
    lineage: np.ndarray
    whole_length: int  # of a gene, where a record can be a fragment; otherwise 0
    coverage: np.ndarray  # a fragment's share of that length; 1 for the others

    @classmethod
    def of(cls, taxonomy: Taxonomy, index: np.ndarray, lengths: np.ndarray | None) -> "Roster":
        """`index` and `lengths` are as in a `Space`."""
        kept = np.flatnonzero(index >= 0)
        keys = index[kept].astype(np.int64) * len(taxonomy.taxa) + taxonomy.of_record[kept]
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        of_record = np.full(len(index), -1)
        of_record[kept] = inverse
        item, lineage = index[kept[first]].astype(np.int64), taxonomy.of_record[kept[first]]
        whole, coverage = 0, np.ones(len(item))
        if lengths is not None and (labelled := taxonomy.labelled[lineage]).any():
            whole = full_length(lengths[item[labelled]])
            coverage = coverage_of(lengths[item], whole)
        return Roster(taxonomy, of_record, kept[first], item, lineage, whole, coverage)

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def taxa(self) -> np.ndarray:
        """For each rank, each entry's taxon."""
        return np.ascontiguousarray(self.taxonomy.taxa[self.lineage].T)

    @cached_property
    def labelled(self) -> np.ndarray:
        return self.taxonomy.labelled[self.lineage]

    @cached_property
    def witness(self) -> np.ndarray:
        witness = self.labelled & (self.coverage == 1)
        # A copy under a label of its own, such as a misspelt one, could accuse the other copies
        # and never be doubted itself.
        for taxon in self.taxa:
            named = witness & (taxon != BLANK)
            sizes = np.bincount(taxon[named], minlength=taxon.max() + 2)[taxon]
            has_shared_label = np.bincount(self.item, named & (sizes > 1))[self.item] > 0
            witness &= ~(named & (sizes == 1) & has_shared_label)
        return witness

    @cached_property
    def copies(self) -> np.ndarray:
        """The records of each entry."""
        return np.bincount(self.of_record[self.of_record >= 0]).astype(np.int32)

    @cached_property
    def lineage_sizes(self) -> np.ndarray:
        """The witnesses of each lineage."""
        return np.bincount(self.lineage[self.witness], minlength=len(self.taxonomy.paths))

    def taxon_sizes(self, rank: int) -> np.ndarray:
        """The witnesses in each taxon. The last place is BLANK's, and holds 0."""
        taxon = self.taxa[rank]
        named = taxon[self.witness & (taxon != BLANK)]
        return np.bincount(named, minlength=self.taxonomy.taxa[:, rank].max() + 2)

    def judged(self, rank: int) -> np.ndarray:
        """Whether each entry's taxon has another witness, and the rank has another taxon."""
        sizes = self.taxon_sizes(rank)
        return (sizes[self.taxa[rank]] - self.witness > 0) & (np.count_nonzero(sizes) > 1)

    def name(self, entry: int, rank: int) -> str:
        return self.taxonomy.names[self.lineage[entry], rank]


@dataclass(frozen=True)
class Entries(Roster):
    """The entries with their nearest other witnesses."""

    neighbors: np.ndarray  # an unfilled place holds -1
    distances: np.ndarray  # and infinity

    @cached_property
    def reach(self) -> np.ndarray:
        """The distance to each entry's last neighbour."""
        return self.distances.max(axis=1, where=self.neighbors >= 0, initial=0)

    @cached_property
    def unit(self) -> float:
        """The usual reach. Distances are measured in it, so their own unit does not matter."""
        reach = self.reach[self.witness & (self.reach > 0)]
        return float(np.median(reach)) if len(reach) else 1.0


def blocks(count: int) -> list[slice]:
    """Row ranges that keep the temporary tables small."""
    return spans(count, 16384)


def make_entries(taxonomy: Taxonomy, space: Space) -> Entries:
    roster = Roster.of(taxonomy, space.index, space.lengths)
    near = _nearest_witnesses(roster.item, roster.witness, space)
    columns = {field.name: getattr(roster, field.name) for field in fields(roster)}
    return Entries(**columns, neighbors=near.indices, distances=near.distances)


def coverage_of(lengths: np.ndarray, whole: int) -> np.ndarray:
    return np.where(is_fragment(lengths, whole), lengths / max(whole, 1), 1.0)


def _nearest_witnesses(item: np.ndarray, witness: np.ndarray, space: Space) -> Neighbors:
    """From the items' neighbours where those hold enough witnesses, and by search elsewhere."""
    witnesses = WitnessesByItem.of(item, witness, len(space.neighbors.indices))
    found = Neighbors(
        np.full((len(item), N_WITNESSES), -1, np.int32),
        np.full((len(item), N_WITNESSES), np.inf, np.float32),
    )

    def fill(rows: np.ndarray, near: Neighbors) -> None:
        # An entry's own item comes first, for the sake of its copies under other labels.
        items = np.where(near.indices == item[rows, None], -1, near.indices)
        near = Neighbors(
            np.column_stack([item[rows], items]), np.pad(near.distances, ((0, 0), (1, 0)))
        )
        entries, distances = witnesses.expand(near, N_WITNESSES + 1)
        others = entries != rows[:, None]
        others[others.all(axis=1), -1] = False
        found.indices[rows] = entries[others].reshape(len(rows), -1)
        found.distances[rows] = distances[others].reshape(len(rows), -1)

    for block in blocks(len(item)):
        near = Neighbors(*(table[item[block]] for table in space.neighbors))
        fill(np.arange(block.start, block.stop), near)

    wanted = np.minimum(witness.sum() - witness, N_WITNESSES)
    short = np.flatnonzero((found.indices >= 0).sum(axis=1) < wanted)
    if len(short):
        references = np.unique(item[witness])
        k = min(N_WITNESSES + 1, len(references))
        places, distances = space.search(item[short], references, k)
        for block in blocks(len(short)):
            items = np.append(references, -1)[places[block]]
            fill(short[block], Neighbors(items, distances[block]))
    return found


@dataclass(frozen=True)
class WitnessesByItem:
    """Turns neighbouring items into their witnesses: none, one or several each."""

    entries: np.ndarray
    counts: np.ndarray  # of each item, and 0 at place -1
    ends: np.ndarray

    @classmethod
    def of(cls, item: np.ndarray, witness: np.ndarray, n_items: int) -> "WitnessesByItem":
        counts = np.bincount(item[witness], minlength=n_items + 1)
        return cls(np.flatnonzero(witness), counts, counts.cumsum())

    def expand(self, near: Neighbors, width: int) -> Neighbors:
        counts = self.counts[near.indices]
        starts = counts.cumsum(axis=1) - counts
        taken = np.clip(width - starts, 0, counts)
        filled = np.arange(width) < taken.sum(axis=1)[:, None]
        # A place in a row, less where its item starts there, counts through that item's entries.
        offsets = self.ends[near.indices] - counts - starts
        entries = np.full(filled.shape, -1, np.int32)
        entries[filled] = self.entries[offsets.repeat(taken.ravel()) + filled.nonzero()[1]]
        distances = np.full(filled.shape, np.inf, np.float32)
        distances[filled] = near.distances.repeat(taken.ravel())
        return Neighbors(entries, distances)
