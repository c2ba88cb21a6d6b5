"""The audit as users see it: its verdicts, its kinds of finding, and its columns."""

from typing import NamedTuple

import pandas as pd

from daskembed.labels.lineages import RANKS, join

FLAT = "label"  # the one rank of labels that are no lineages


class Term(NamedTuple):
    title: str
    meaning: str


VERDICTS = {
    "suspect": "Its label is probably wrong",
    "conflict": "An identical record has another label",
    "unclear": "Another label fits better, but the evidence is weak",
    "ok": "Its own label fits",
    "reviewed": "Its label was set, or its suggestion accepted or rejected, by an edit",
    "too few to judge": "No other record has its label, or no record has another",
    "unlabelled": "It has no label, and gets a suggestion if one fits",
    "left out": "It has no distances, or is a gene that does not change",
}

FINDINGS = {
    "unnamed_group": Term(
        "Groups that no label fits",
        "Records that belong together, filed under several labels that all belong elsewhere",
    ),
    "family": Term(
        "Suspects that share a mistake",
        "Identical or neighbouring suspects with the same label and the same suggestion",
    ),
    "split_taxon": Term(
        "Taxa that lie in pieces",
        "Records with names of their own that lie together, away from the rest of their taxon",
    ),
    "conflict": Term("Conflicts", "Identical records under different labels"),
    "confusable_classes": Term(
        "Labels that overlap", "Two labels whose records are often taken for each other"
    ),
    "outlier": Term("Outliers", "A record whose nearest neighbour is unusually far"),
    "near_duplicates": Term("Near duplicates", "Records that are identical, or nearly so"),
    "flanks": Term(
        "The same apart from flanks", "Sequences that hold another whole, with a few letters more"
    ),
    "small_class": Term("Labels too rare to judge", "A label that only one distinct record has"),
    "unlabelled": Term(
        "Suggestions for unlabelled records", "The unlabelled records that one label would fit"
    ),
}


def evidence_at(records: pd.DataFrame, rank: str) -> pd.DataFrame:
    """The audit's table as users see it, with `suggested_label` and `confidence` at this rank."""
    if rank != FLAT:
        records = records.assign(
            suggested_label=records[f"suggested_{rank}"], confidence=records[f"{rank}_confidence"]
        )
    records = records.rename(columns={f"{FLAT}_confidence": "confidence"})
    first = ["score", "suggested_label", "confidence", "verdict"]
    hidden = {*first, *(f"suggested_{name}" for name in RANKS)}
    return records[[*first, *(name for name in records if name not in hidden)]]


def join_columns(names: pd.DataFrame) -> pd.Series:
    """A lineage for each row, from a column for each rank."""
    return pd.Series(map(join, names.to_numpy().tolist()), names.index, object)
