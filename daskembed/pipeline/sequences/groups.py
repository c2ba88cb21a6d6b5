"""Groups at a threshold: copies, OTUs and clones."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.clusters.groups import Entries, RadiusGraph, greedy_centroids
from daskembed.clusters.linkage import single_linkage
from daskembed.clusters.threshold import nearest_in_partition, propose_threshold
from daskembed.distances.costs import Cost, Size
from daskembed.distances.landmarks import N_NEIGHBORS
from daskembed.distances.named import distance_named
from daskembed.distances.protocol import Distance
from daskembed.distances.tcrdist import gene_names
from daskembed.errors import InputError
from daskembed.pipeline.commands import changing
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.options.grouping import Group
from daskembed.pipeline.step import Step
from daskembed.pipeline.steps.neighbors import NeighborsStep
from daskembed.pipeline.work import Work
from daskembed.store import Snapshot, Store
from daskembed.store.draft import Draft
from daskembed.wording import listed, shown

_LINKAGES = {"greedy": greedy_centroids, "single": single_linkage}
_SHARES_OF_EDITS = ("infix", "normalized_levenshtein", "normalized_hamming", "normalized_osa")
_GENE_COLUMN = re.compile(r"(?i)[vdj][._ ]?(call|gene|alpha|beta|segm|name)")


@taking(Group)
def group(options: Group) -> Store:
    """Put the records that lie within a threshold into groups: copies, OTUs or clones.

    The store's table gains group, representative and group_size. With no threshold, one is
    proposed from each record's distance to its nearest.
    """
    step = GroupsStep(
        identity=options.identity,
        max_distance=options.max_distance,
        linkage=options.linkage,
        within=tuple(dict.fromkeys(options.within or ())),
    )
    with changing(options) as change:
        step.require_possible(change.store)
        change.recipe.steps.setdefault("neighbors", NeighborsStep())
        change.recipe.put(step)
        return change.apply()


@dataclass(frozen=True, kw_only=True)
class GroupsStep(Step):
    """With neither `identity` nor `max_distance`, it proposes a threshold."""

    tag = "groups"
    needs = ("neighbors",)

    identity: float | None = None
    max_distance: float | None = None
    linkage: str = "greedy"
    within: tuple[str, ...] = ()

    def require_possible(self, store: Snapshot) -> None:
        if store.kind != "sequences":
            raise InputError("group is for sequences; for a store of expression, use cluster")
        if self.identity is not None and self.max_distance is not None:
            raise InputError("give --identity or --max-distance, not both")
        if self.identity is not None and not store.array("sequences", "lengths")[:].all():
            raise InputError("--identity needs every record's sequence; use --max-distance")
        for name in self.within:
            if name not in store.record_columns:
                columns = listed(list(store.record_columns), 12)
                raise InputError(f"--within {shown(name)} is not among {columns}")

    def depends_on(self, work: Work) -> str | None:
        return work.labels_digest if "label" in self.within else None

    def cost(self, size: Size) -> Cost:
        letters = 0 if size.lengths is None else size.lengths.sum()
        memory = 4 * letters + 24 * N_NEIGHBORS * size.n_items
        return Cost(memory, disk=17 * size.n_records, local_seconds=3e-5 * size.n_records)

    def make(self, work: Work, draft: Draft) -> None:
        space = work.space()
        rows = np.flatnonzero(space.index >= 0)
        items, distance, neighbors = space.items[:], space.distance, space.neighbors(N_NEIGHBORS)
        sequences, abundance = distance.sequences_of(items), _abundances(work.store)[rows]
        partition = self._partitions(work)[rows]
        entries = Entries.of(space.index[rows], partition, abundance, _ranks(sequences, items))

        threshold, origin = self.max_distance, "given"
        if self.identity is not None:
            threshold = round(1 - self.identity, 12)
        elif threshold is None:
            proposal = propose_threshold(nearest_in_partition(entries, neighbors))
            threshold, origin = proposal.threshold, "valley" if proposal.in_valley else "median"
        if self.identity is not None and (other := _for_identity(distance)):
            graph = RadiusGraph.of(entries, sequences, other, threshold, None)
        else:
            graph = RadiusGraph.of(entries, items, distance, threshold, neighbors)
            if marker_length := work.store.manifest.settings.get("marker_length"):
                graph = graph.with_fragments(marker_length)

        table = _per_record(_LINKAGES[self.linkage](graph), entries.of_record, abundance)
        sizes = table.loc[table["representative"], "group_size"]
        for name, blank in ("group", -1), ("representative", False), ("group_size", 0):
            values = np.full(space.n_records, blank)
            values[rows] = table[name]
            draft.write(name, values)
            draft.column(name, name)
        draft.summary |= {
            "groups": len(sizes),
            "singletons": int((sizes == 1).sum()),
            "largest": int(sizes.max()),
            "metric": graph.distance.name,
            "linkage": self.linkage,
            "max_distance": threshold,
            "max_distance_from": origin,
        }

    def _partitions(self, work: Work) -> np.ndarray:
        """A number for each combination of the `within` columns, whatever the records' order."""
        if not self.within:
            return np.zeros(work.store.n_records, np.int64)
        table = work.store.records(self.within).astype(str)
        for name in self.within:
            if name == "label":
                table[name] = work.labels
            elif _GENE_COLUMN.fullmatch(name):
                table[name] = gene_names(table[name].tolist())
        return table.groupby(list(table)).ngroup().to_numpy()


def _for_identity(distance: Distance) -> Distance | None:
    """What measures identity, in a store whose own distance does not."""
    settings = distance.settings()
    if distance.name in _SHARES_OF_EDITS and settings["costs"] in (None, [1, 1, 1]):
        return None
    name = "infix" if distance.name in ("local", "precomputed") else "normalized_levenshtein"
    return distance_named(name, None, settings["both_strands"])


def _abundances(store: Snapshot) -> np.ndarray:
    """The readers' column, where an input has it. A user's own may be text, and is ignored."""
    abundances = np.ones(store.n_records, np.int64)
    for number in range(len(store.inputs)):
        rows = np.arange(store.records_before(number), store.records_before(number + 1))
        column = store.input_table(number, ["abundance"], rows).get("abundance")
        if column is not None and column.dtype.kind in "iu":
            abundances[rows] = column
    return abundances


def _ranks(sequences: list[str], items: list[str]) -> np.ndarray:
    """Each item's place, with the longest sequence first and then alphabetically."""
    lengths = pa.array(map(len, sequences), pa.int64())
    table = pa.table({"length": lengths, "item": pa.array(items, pa.large_string())})
    order = pc.sort_indices(table, [("length", "descending"), ("item", "ascending")])
    return np.argsort(order.to_numpy())


def _per_record(first: np.ndarray, entry: np.ndarray, abundance: np.ndarray) -> pd.DataFrame:
    """From the `first` entry of each entry's group, and each record's entry and abundance."""
    firsts, groups = np.unique(first[entry], return_inverse=True)
    sizes = np.bincount(groups, abundance).astype(np.int64)
    numbers = np.argsort(np.argsort(-sizes, kind="stable"))
    by_entry = np.lexsort((-abundance, entry))
    representative = np.zeros(len(entry), bool)
    representative[by_entry[entry[by_entry].searchsorted(firsts)]] = True
    return pd.DataFrame(
        {"group": numbers[groups], "representative": representative, "group_size": sizes[groups]}
    )
