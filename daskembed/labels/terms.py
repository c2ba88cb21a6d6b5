"""The audit's verdicts and kinds of finding, in the words that users are shown."""

from typing import NamedTuple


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
    "left out": "It has no distances",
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
    "conflict": Term("Conflicts", "Identical records under different labels"),
    "confusable_classes": Term(
        "Labels that overlap", "Two labels whose records are often taken for each other"
    ),
    "outlier": Term("Outliers", "A record whose nearest neighbour is unusually far"),
    "near_duplicates": Term("Near duplicates", "Records that are identical, or nearly so"),
    "small_class": Term("Labels too rare to judge", "A label that only one distinct record has"),
    "unlabelled": Term(
        "Suggestions for unlabelled records", "The unlabelled records that one label would fit"
    ),
}
