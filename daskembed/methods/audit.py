"""Rank records by how likely their labels are to be wrong, with the evidence."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from daskembed.errors import InputError
from daskembed.methods.audit_doubt import Judgement, judge
from daskembed.methods.audit_entries import BLANK, Entries, make_entries
from daskembed.methods.audit_evidence import Between, nearest_of_class
from daskembed.methods.audit_findings import collect_findings
from daskembed.methods.audit_forest import find_witnesses

N_NEIGHBORS = 90
N_LANDMARKS = 256
_SUSPECT = 3.0  # the doubt at which the score passes one half


class Audit(NamedTuple):
    """One row for each record, in input order, and one row for each finding."""

    records: pd.DataFrame
    findings: pd.DataFrame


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
    if np.shape(labels) != index.shape:
        raise InputError(f"there are {np.size(labels):,} labels for {len(index):,} records")
    entries = make_entries(labels, index, neighbors, distances)
    judgement = _judge(entries, landmark_distances, seed)
    score = np.where(entries.judged, _score(entries, judgement.doubt), np.nan)
    suggested = np.where(entries.judged | (entries.label == BLANK), judgement.best, BLANK)
    differs = entries.judged & (suggested != entries.label)
    suspect = differs & (score > 0.5)

    table = {
        "score": score,
        "suggested_label": np.append(entries.names, "")[suggested],
        "confidence": np.where(suggested == BLANK, np.nan, _confidence(entries, judgement)),
        "verdict": np.select(
            [entries.label == BLANK, ~entries.judged, suspect, differs],
            ["unlabelled", "too few to judge", "suspect", "unclear"],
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


def _judge(entries: Entries, landmark_distances: np.ndarray, seed: int) -> Judgement:
    if not len(entries.names):
        return Judgement(np.zeros(len(entries)), entries.label, np.zeros(len(entries)))
    return judge(entries, find_witnesses(entries, landmark_distances, seed))


def _score(entries: Entries, doubt: np.ndarray) -> np.ndarray:
    """Doubt on a scale of 0 to 1, less an allowance for classes that are mixed by nature."""
    usual = pd.Series(doubt).groupby(entries.label).quantile(0.9)[entries.label].to_numpy()
    sizes = np.append(entries.class_sizes, 0)[entries.label]
    allowance = 0.3 * usual * sizes / (sizes + 50)
    return 1 / (1 + np.exp((_SUSPECT + allowance - doubt) / 2))


def _confidence(entries: Entries, judgement: Judgement) -> np.ndarray:
    """How often a suggestion on evidence this strong agrees with the label that was given."""
    from scipy.optimize import isotonic_regression

    known = entries.judged
    if not known.any():
        return np.full(len(entries), np.nan)
    doubts, which, counts = np.unique(
        judgement.best_doubt[known], return_inverse=True, return_counts=True
    )
    agreed = np.bincount(which, (judgement.best == entries.label)[known])
    fit = isotonic_regression(agreed / counts, weights=counts, increasing=False)
    return np.interp(judgement.best_doubt, doubts, fit.x)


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
