"""What the audit has to say about groups of records and about whole classes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from daskembed.labels.entries import BLANK, FEWEST_TO_JUDGE, Entries

_KIN = 16  # suspects are one family if they are among each other's nearest this many
_NEAR_DUPLICATE = 0.05  # of the usual distance to a record's last neighbour
_CONFUSABLE = 0.25  # the share taken for the other class; a coin would give 1/2


class Finding(NamedTuple):
    kind: str
    score: float
    label: str
    other_label: str
    records: np.ndarray
    text: str


def collect_findings(
    entries: Entries,
    score: np.ndarray,
    suggested: np.ndarray,
    suspect: np.ndarray,
    neighbors: np.ndarray,
    distances: np.ndarray,
    landmark_distances: np.ndarray,
) -> pd.DataFrame:
    """The first three arrays describe entries, and the last three describe items."""
    kinds = [
        _families(entries, score, suggested, suspect),
        _conflicts(entries),
        _confusable_classes(entries, suggested),
        _outliers(entries, distances, landmark_distances),
        _near_duplicates(entries, neighbors, distances),
        _small_classes(entries),
        _suggestions(entries, suggested),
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


def _names(entries: Entries, members: np.ndarray) -> list[str]:
    return [entries.names[label] for label in sorted(set(entries.label[members]) - {BLANK})]


def _quoted(names: list[str]) -> str:
    quoted = [f"'{name}'" for name in names[:5]] + [f"{len(names) - 5} more"] * (len(names) > 5)
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def _count(records: np.ndarray) -> str:
    return f"{len(records):,} record{'s' * (len(records) != 1)}"


def _families(
    entries: Entries, score: np.ndarray, suggested: np.ndarray, suspect: np.ndarray
) -> Iterator[Finding]:
    near = entries.neighbors[:, :_KIN]
    alike = suspect[:, None] & suspect[near] & (entries.label_of(near) == entries.label[:, None])
    family = _components(near, alike & (suggested[near] == suggested[:, None]))
    for members, records in _groups(entries, family, suspect, fewest=2):
        label, other = entries.names[[entries.label[members[0]], suggested[members[0]]]]
        alike_how = "identical" if len(members) == 1 else "similar"
        text = (
            f"{len(records):,} {alike_how} records are labelled '{label}' but look like '{other}'."
        )
        yield Finding("family", score[members].mean(), label, other, records, text)


def _conflicts(entries: Entries) -> Iterator[Finding]:
    for members, records in _groups(entries, entries.item, entries.in_conflict):
        names = _names(entries, members)
        text = f"{len(records):,} identical records are labelled {_quoted(names)}."
        yield Finding("conflict", len(records), names[0], names[1], records, text)


def _confusable_classes(entries: Entries, suggested: np.ndarray) -> Iterator[Finding]:
    names, known = entries.names, entries.judged & (suggested != BLANK)
    own, other = entries.label[known], suggested[known]
    right = np.bincount(own[own == other], minlength=len(names))
    pairs = np.minimum(entries.label, suggested) * len(names) + np.maximum(entries.label, suggested)
    crossed = known & (suggested != entries.label)
    for members, records in _groups(entries, pairs, crossed, fewest=5):
        a, b = pair = list(divmod(pairs[members[0]], len(names)))
        wrong = np.array([np.sum(entries.label[members] == label) for label in pair])
        share = np.mean(wrong / np.maximum(wrong + right[pair], 1))
        if share >= _CONFUSABLE and len(members) >= max(5, entries.class_sizes[pair].min() / 5):
            text = (
                f"'{names[a]}' and '{names[b]}' are hard to tell apart: "
                f"{_count(records)} of one look more like the other."
            )
            yield Finding("confusable_classes", share, names[a], names[b], records, text)


def _outliers(
    entries: Entries, distances: np.ndarray, landmark_distances: np.ndarray
) -> Iterator[Finding]:
    """Items whose nearest neighbour lies past Tukey's outer fence for such distances."""
    nearest = distances[:, :1].min(axis=1, initial=np.inf)
    known = np.isfinite(nearest)
    if known.sum() < 10:
        return
    low, high = np.quantile(nearest[known], [0.25, 0.75])
    typical = np.median(landmark_distances[entries.item[:: len(entries) // 1000 + 1]])
    fence = np.clip(high + 3 * (high - low), typical / 4, typical)
    alone = known & (nearest > fence)
    for members, records in _groups(entries, entries.item, alone[entries.item]):
        distance = nearest[entries.item[members[0]]]
        text = f"Nothing is near this record: the nearest other is {distance:.3g} away."
        yield Finding("outlier", distance, [*_names(entries, members), ""][0], "", records, text)


def _near_duplicates(
    entries: Entries, neighbors: np.ndarray, distances: np.ndarray
) -> Iterator[Finding]:
    limit = _NEAR_DUPLICATE * np.median(entries.reach)
    group = _components(neighbors, distances <= limit)[entries.item]
    for members, records in _groups(entries, group, np.ones(len(entries), bool), fewest=2):
        names, distinct = _names(entries, members), len(set(entries.item[members]))
        text = f"{_count(records)} are identical"
        if distinct > 1:
            text = (
                f"{_count(records)} ({distinct:,} distinct) each lie within {limit:.2g} of another"
            )
        text += f", labelled {_quoted(names)}." if names else "."
        label, other = [*names, "", ""][:2]
        yield Finding("near_duplicates", len(records), label, other, records, text)


def _small_classes(entries: Entries) -> Iterator[Finding]:
    small = np.append(entries.class_sizes < FEWEST_TO_JUDGE, False)[entries.label]
    for members, records in _groups(entries, entries.label, small):
        label = entries.names[entries.label[members[0]]]
        text = (
            f"'{label}' has {_count(records[: len(members)])} apart from copies, "
            f"and it takes {FEWEST_TO_JUDGE} to judge a class."
        )
        yield Finding("small_class", len(records), label, "", records, text)


def _suggestions(entries: Entries, suggested: np.ndarray) -> Iterator[Finding]:
    blank = (entries.label == BLANK) & (suggested != BLANK)
    for members, records in _groups(entries, suggested, blank):
        label = entries.names[suggested[members[0]]]
        text = f"'{label}' is suggested for {_count(records)} with no label."
        yield Finding("unlabelled", len(records), "", label, records, text)
