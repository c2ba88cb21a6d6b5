"""Rank records by how likely their labels are to be wrong, with the evidence."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from daskembed.errors import InputError
from daskembed.kernels.tallies import Judgement
from daskembed.labels.doubt import confidences, judge, scores
from daskembed.labels.entries import BLANK, Entries, make_entries
from daskembed.labels.evidence import Between, nearest_of_class
from daskembed.labels.findings import collect_findings
from daskembed.labels.forest import find_witnesses
from daskembed.labels.inputs import prepare


class Audit(NamedTuple):
    """One row for each record, in input order, and one row for each finding."""

    records: pd.DataFrame
    findings: pd.DataFrame


def audit_labels(
    x: Any, labels: ArrayLike, *, metric: str | None = None, seed: int = 0
) -> pd.DataFrame:
    """Score every record's label, in input order: a higher `score` is more suspect.

    `x` holds sequences (by default under normalized edit distance), rows of profiles (by default
    under "pccf"), or distances if `metric` is "precomputed". An empty or missing label gets a
    suggestion and no score. `suggested_label` has the type of `labels`.

    >>> sequences = ["AAAAAAAA", "AAAAAAAC", "AAAAAACA", "GGGGGGGG", "GGGGGGGT", "GGGGGGTG"]
    >>> audit_labels([*sequences, "AAAAACAA"], [*"aaaggg", ""])["suggested_label"].iloc[-1]
    'a'
    """
    index, neighbors, distances, landmark_distances, between = prepare(x, metric)
    return audit(
        labels, index, neighbors, distances, landmark_distances, between=between, seed=seed
    ).records


def audit(
    labels: ArrayLike,
    index: ArrayLike,
    neighbors: np.ndarray,
    distances: np.ndarray,
    landmark_distances: np.ndarray,
    *,
    between: Between | None = None,
    seed: int = 0,
) -> Audit:
    """Audit labels from a neighbour graph and distances to landmarks, with no full matrix.

    Parameters
    ----------
    labels
        One for each record; empty or missing where there is none.
    index
        Each record's item (a distinct sequence, or a gene), or -1 if it was left out.
    neighbors, distances
        Each item's nearest other items, nearest first. Unfilled places hold -1 and infinity.
    landmark_distances
        From each item to a few hundred well-spread items.
    between
        Gives the block of distances between two arrays of items. It finds a suspect's nearest
        record of a class that has none among its neighbours.
    """
    index = np.asarray(index, np.int64)
    labels = _one_each(labels, len(index))
    if not np.any(index >= 0):
        raise InputError("there are no usable records to audit")
    entries = make_entries(labels, index, neighbors, distances)
    judgement = _judge(entries, landmark_distances, seed)
    score = np.where(entries.judged, scores(judgement.doubt), np.nan)
    suggested = np.where(entries.judged | (entries.label == BLANK), judgement.best, BLANK)
    differs = entries.judged & (suggested != entries.label)
    suspect = differs & (score > 0.5)

    table = {
        "score": score,
        "suggested_label": np.append(entries.names, "")[suggested],
        "confidence": np.where(suggested == BLANK, np.nan, confidences(entries, judgement)),
        "verdict": np.select(
            [entries.label == BLANK, ~entries.judged, suspect, entries.in_conflict, differs],
            ["unlabelled", "too few to judge", "suspect", "conflict", "unclear"],
            "ok",
        ).astype(object),
    }
    for name, classes in ("own", entries.label), ("suggested", suggested):
        nearest, distance = nearest_of_class(entries, classes, suspect, between)
        table[f"{name}_record"] = np.append(entries.first_record, -1)[nearest]
        table[f"{name}_distance"] = distance
    findings = collect_findings(
        entries, score, suggested, suspect, neighbors, distances, landmark_distances
    )
    return Audit(_by_record(table, entries.of_record), findings)


def _one_each(labels: ArrayLike, count: int) -> np.ndarray:
    labels = np.asarray(labels, dtype=object)
    if labels.shape != (count,):
        raise InputError(f"expected a label for each of {count:,} records, not {labels.shape}")
    return labels


def _judge(entries: Entries, landmark_distances: np.ndarray, seed: int) -> Judgement:
    if not len(entries.names):
        return Judgement(np.zeros(len(entries)), entries.label, np.zeros(len(entries)))
    return judge(entries, find_witnesses(entries, landmark_distances, seed))


def _by_record(table: dict[str, np.ndarray], of_record: np.ndarray) -> pd.DataFrame:
    left_out = {
        "verdict": "left out",
        "suggested_label": "",
        "own_record": -1,
        "suggested_record": -1,
    }
    return pd.DataFrame(
        {
            name: np.append(column, np.array(left_out.get(name, np.nan), column.dtype))[of_record]
            for name, column in table.items()
        }
    )
