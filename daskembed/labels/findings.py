"""What the audit has to say about groups of records and about whole labels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from daskembed.distances.landmarks import evenly
from daskembed.labels.entries import Entries, Space
from daskembed.labels.islands import Island
from daskembed.labels.taxonomy import BLANK
from daskembed.labels.verdicts import Verdicts, conflicts
from daskembed.wording import counted

_KIN = 16  # suspects share a mistake if they are among each other's nearest this many
_NEAR_DUPLICATE = 0.05  # of the usual distance to a record's last neighbour
_CONFUSABLE = 0.25  # the share taken for the other label; a coin would give 1/2


class Finding(NamedTuple):
    kind: str
    score: float
    label: str
    other_label: str
    records: np.ndarray
    text: str
    rank: str = ""  # that of the two labels; "" for flat labels


def collect_findings(
    entries: Entries, space: Space, verdicts: Verdicts, islands: list[Island], split_off: np.ndarray
) -> pd.DataFrame:
    kinds = [
        _unnamed_groups(entries, islands),
        _shared_mistakes(entries, verdicts, islands),
        _split_taxa(entries, split_off & (verdicts.verdict != "suspect")[:, None]),
        _conflicts(entries),
        _confusable_classes(entries, verdicts),
        _outliers(entries, space),
        _near_duplicates(entries, space),
        _same_cores(entries, space),
        _small_classes(entries, verdicts),
        _suggestions(entries, verdicts),
    ]
    rows = [row for kind in kinds for row in sorted(kind, key=lambda row: -row.score)]
    return pd.DataFrame(rows, columns=Finding._fields).astype({"score": float})


def _groups(
    entries: Entries, keys: np.ndarray, chosen: np.ndarray, fewest: int = 1
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The distinct entries and the records of each group of chosen entries that share a key."""
    records = np.flatnonzero(np.append(chosen, False)[entries.of_record])
    of_records = keys[entries.of_record[records]]
    order = np.argsort(of_records, kind="stable")
    _, starts, sizes = np.unique(of_records[order], return_index=True, return_counts=True)
    for start, size in zip(starts[sizes >= fewest], sizes[sizes >= fewest], strict=True):
        group = records[order[start : start + size]]
        yield np.unique(entries.of_record[group]), group


def _components(neighbors: np.ndarray, linked: np.ndarray) -> np.ndarray:
    edges = (np.ones(linked.sum(), bool), (linked.nonzero()[0], neighbors[linked]))
    return connected_components(sparse.coo_matrix(edges, (len(neighbors),) * 2), directed=False)[1]


def _neighboring_groups(entries: Entries, keys: np.ndarray) -> np.ndarray:
    """Chains of close neighbours that share a key. A key of -1 is shared with none."""
    near = entries.neighbors[:, :_KIN]
    return _components(near, (near >= 0) & (keys[near] == keys[:, None]) & (keys >= 0)[:, None])


def _names(entries: Entries, members: np.ndarray, rank: int) -> list[str]:
    return sorted(set(entries.taxonomy.names[entries.lineage[members], rank]) - {""}, key=str)


def _quoted(names: list[str]) -> str:
    quoted = [f"'{name}'" for name in names[:5]]
    if len(names) > 5:
        quoted.append(f"{len(names) - 5} more")
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def _labelled(names: list[str]) -> str:
    return f", labelled {_quoted(names)}" if names else ""


def _suggested_name(entries: Entries, verdicts: Verdicts, entry: int) -> str:
    rank = verdicts.rank[entry]
    lineage = verdicts.suggested[entry, rank]
    return entries.taxonomy.names[lineage, rank] if lineage >= 0 else ""


def _island_numbers(entries: Entries, islands: list[Island]) -> np.ndarray:
    numbers = np.full(len(entries), -1)
    for number, island in enumerate(islands):
        numbers[island.members] = number
    return numbers


def _unnamed_groups(entries: Entries, islands: list[Island]) -> Iterator[Finding]:
    numbers = _island_numbers(entries, islands)
    for members, records in _groups(entries, numbers, numbers >= 0):
        island = islands[numbers[members[0]]]
        names = _names(entries, members, island.rank)
        text = (
            f"{len(records):,} records lie together, {island.shore:.3g} or more from all others. "
            f"They are labelled {_quoted(names)}, and none of these fits."
        )
        rank = entries.taxonomy.rank_shown(island.rank)
        yield Finding("unnamed_group", len(records), names[0], "", records, text, rank)


def _shared_mistakes(
    entries: Entries, verdicts: Verdicts, islands: list[Island]
) -> Iterator[Finding]:
    suspect = (verdicts.verdict == "suspect") & (_island_numbers(entries, islands) < 0)
    rows = np.flatnonzero(suspect)
    rank = verdicts.rank[rows]
    mistakes = [rank, entries.taxa[rank, rows], verdicts.suggested_taxon(entries)[rows]]
    mistake = np.full(len(entries), -1)
    mistake[rows] = np.unique(mistakes, axis=1, return_inverse=True)[1].ravel()
    family = _neighboring_groups(entries, mistake)
    for members, records in _groups(entries, family, suspect, fewest=2):
        rank = verdicts.rank[members[0]]
        label, other = (
            entries.name(members[0], rank),
            _suggested_name(entries, verdicts, members[0]),
        )
        alike = "identical" if len(members) == 1 else "similar"
        looks = "fit no label" if other == "" else f"look like '{other}'"
        text = f"{len(records):,} {alike} records are labelled '{label}' but {looks}."
        score = verdicts.score[members].mean()
        yield Finding(
            "family", score, label, other, records, text, entries.taxonomy.rank_shown(rank)
        )


def _split_taxa(entries: Entries, split_off: np.ndarray) -> Iterator[Finding]:
    highest = np.where(split_off.any(axis=1), split_off.argmax(axis=1), -1)
    for rank in np.unique(highest[highest >= 0]):
        taxon, chosen = entries.taxa[rank], highest == rank
        piece = _neighboring_groups(entries, np.where(chosen, taxon, -1))
        for members, records in _groups(entries, piece, chosen, fewest=2):
            near = entries.neighbors[members]
            foreign = (near >= 0) & (taxon[near] != taxon[members[0]]) & (taxon[near] != BLANK)
            nearest = near.ravel()[np.where(foreign, entries.distances[members], np.inf).argmin()]
            label, other = entries.name(members[0], rank), entries.name(nearest, rank)
            text = (
                f"{len(records):,} records of '{label}' lie apart from the rest of it, beside "
                f"'{other}'. They have names of their own, so the taxon may need revising."
            )
            shown = entries.taxonomy.rank_shown(rank)
            yield Finding("split_taxon", len(records), label, other, records, text, shown)


def _conflicts(entries: Entries) -> Iterator[Finding]:
    ranks = conflicts(entries)
    for members, records in _groups(entries, entries.item, ranks >= 0):
        names = _names(entries, members, ranks[members[0]])
        text = f"{len(records):,} identical records are labelled {_quoted(names)}."
        rank = entries.taxonomy.rank_shown(ranks[members[0]])
        yield Finding("conflict", len(records), names[0], names[1], records, text, rank)


def _confusable_classes(entries: Entries, verdicts: Verdicts) -> Iterator[Finding]:
    suggested = verdicts.suggested_taxon(entries)
    for rank, own in enumerate(entries.taxa):
        sizes = entries.taxon_sizes(rank)
        crossed = (
            (verdicts.rank == rank) & (own != BLANK) & (suggested != BLANK) & (suggested != own)
        )
        right = np.bincount(own[(own != BLANK) & ~crossed], minlength=len(sizes))
        pairs = np.minimum(own, suggested).astype(np.int64) * len(sizes) + np.maximum(
            own, suggested
        )
        for members, records in _groups(entries, pairs, crossed, fewest=5):
            pair = list(divmod(pairs[members[0]], len(sizes)))
            wrong = np.array([np.sum(own[members] == taxon) for taxon in pair])
            share = np.mean(wrong / np.maximum(wrong + right[pair], 1))
            if share >= _CONFUSABLE and len(members) >= max(5, sizes[pair].min() / 5):
                names = (
                    entries.name(members[0], rank),
                    _suggested_name(entries, verdicts, members[0]),
                )
                a, b = sorted(names, key=str)
                text = (
                    f"'{a}' and '{b}' are hard to tell apart: "
                    f"{counted(len(records), 'record')} of one look more like the other."
                )
                shown = entries.taxonomy.rank_shown(rank)
                yield Finding("confusable_classes", share, a, b, records, text, shown)


def _outliers(entries: Entries, space: Space) -> Iterator[Finding]:
    """Items whose nearest neighbour lies past Tukey's outer fence for such distances."""
    nearest = space.neighbors.distances[:, :1].min(axis=1, initial=np.inf)
    known = np.flatnonzero(np.isfinite(nearest))
    if len(known) < 10:
        return
    low, high = np.quantile(nearest[known], [0.25, 0.75])
    typical = np.nanmedian(
        space.between(known[evenly(len(known), 32)], known[evenly(len(known), 255)])
    )
    fence = np.clip(high + 3 * (high - low), typical / 4, typical)
    alone = np.isfinite(nearest) & (nearest > fence)
    rank = entries.taxonomy.usual_rank
    for members, records in _groups(entries, entries.item, alone[entries.item]):
        distance = nearest[entries.item[members[0]]]
        text = f"Nothing is near this record: the nearest other is {distance:.3g} away."
        label = [*_names(entries, members, rank), ""][0]
        yield Finding(
            "outlier", distance, label, "", records, text, entries.taxonomy.rank_shown(rank)
        )


def _near_duplicates(entries: Entries, space: Space) -> Iterator[Finding]:
    neighbors, distances = space.neighbors
    limit, rank = _NEAR_DUPLICATE * entries.unit, entries.taxonomy.usual_rank
    linked = distances <= limit
    if space.lengths is not None:  # a fragment matches many records that differ elsewhere
        whole = np.zeros(len(neighbors), bool)
        whole[entries.item[entries.coverage == 1]] = True
        linked &= whole[:, None] & whole[neighbors]
    group = _components(neighbors, linked)[entries.item]
    for members, records in _groups(entries, group, np.ones(len(entries), bool), fewest=2):
        names, distinct = _names(entries, members, rank), len(set(entries.item[members]))
        text = f"{len(records):,} records are identical"
        if distinct > 1:
            text = f"{len(records):,} records ({distinct:,} distinct) each lie "
            text += f"within {limit:.2g} of another"
        text += f"{_labelled(names)}."
        label, other = [*names, "", ""][:2]
        shown = entries.taxonomy.rank_shown(rank)
        yield Finding("near_duplicates", len(records), label, other, records, text, shown)


def _same_cores(entries: Entries, space: Space) -> Iterator[Finding]:
    """Those under several labels come first."""
    rank = entries.taxonomy.usual_rank
    by_item = np.argsort(space.index, kind="stable")
    starts = space.index[by_item].searchsorted(np.arange(len(space.neighbors.indices) + 1))
    for group in space.same_cores():
        records = np.concatenate([by_item[starts[item] : starts[item + 1]] for item in group.items])
        if len(records) > 1:
            names = _names(entries, entries.of_record[records], rank)
            text = f"{len(records):,} records {group.phrase}{_labelled(names)}."
            label, other = [*names, "", ""][:2]
            shown = entries.taxonomy.rank_shown(rank)
            yield Finding("flanks", len(names), label, other, records, text, shown)


def _small_classes(entries: Entries, verdicts: Verdicts) -> Iterator[Finding]:
    top = (entries.taxa != BLANK).argmax(axis=0)
    alone = (verdicts.verdict == "too few to judge") & (entries.lineage_sizes[entries.lineage] <= 1)
    for members, records in _groups(entries, entries.lineage, alone):
        label, rank = entries.name(members[0], top[members[0]]), top[members[0]]
        text = f"'{label}' has no other distinct record to be judged by."
        shown = entries.taxonomy.rank_shown(rank)
        yield Finding("small_class", len(records), label, "", records, text, shown)


def _suggestions(entries: Entries, verdicts: Verdicts) -> Iterator[Finding]:
    taxon = verdicts.suggested_taxon(entries).astype(np.int64)
    keys = taxon * len(entries.taxa) + verdicts.rank
    for members, records in _groups(entries, keys, ~entries.labelled & (taxon != BLANK)):
        label = _suggested_name(entries, verdicts, members[0])
        text = f"'{label}' is suggested for {counted(len(records), 'record')} with no label."
        rank = entries.taxonomy.rank_shown(verdicts.rank[members[0]])
        yield Finding("unlabelled", len(records), "", label, records, text, rank)
