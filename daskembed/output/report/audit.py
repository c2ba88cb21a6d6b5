"""What the report shows of the label audit: the top suspects, and top findings of each kind."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from daskembed.output.selection import blocks
from daskembed.store import Store

MOST_LISTED = 1_000
_MOST_FINDINGS = 50  # of each kind
_MOST_NAMED = 4  # records of each finding
_MOST_MARKED = 500
_HEADINGS = {
    "family": "Families of similar records under one doubtful label",
    "conflict": "Identical records under different labels",
    "confusable_classes": "Classes that are hard to tell apart",
    "outlier": "Outliers, near nothing",
    "near_duplicates": "Groups of duplicates and near-duplicates",
    "small_class": "Classes too small to judge",
    "unlabelled": "Suggestions for unlabelled records",
}


class AuditView(NamedTuple):
    suspect_rows: np.ndarray  # all of them, most suspect first
    suspects: list[dict[str, Any]]  # those listed
    findings: list[dict[str, Any]]  # one for each kind
    cited: np.ndarray  # the records that the tables link to


def read_audit(store: Store) -> AuditView:
    if "audit" not in store.results:
        return AuditView(np.empty(0, np.int64), [], [], np.empty(0, np.int64))
    parts = (store.evidence(block) for block in blocks(range(store.n_records)))
    ranked = pd.concat([part[part["verdict"] == "suspect"] for part in parts])
    ranked = ranked.sort_values("score", ascending=False, kind="stable")
    listed = ranked[:MOST_LISTED]
    findings = store.result_table("audit", "findings")
    totals = findings["kind"].value_counts()
    findings = findings.groupby("kind").head(_MOST_FINDINGS)
    members = [
        list(map(int, text.split(None, _MOST_MARKED)[:_MOST_MARKED]))
        for text in findings["records"]
    ]
    named = [row for rows in members for row in rows[:_MOST_NAMED]]
    cited = np.concatenate([listed.index, listed["own_record"], listed["suggested_record"], named])
    cited = np.unique(cited[cited >= 0]).astype(np.int64)
    shown = [name for name in ("id", "label", "original_label", "review") if name in store.columns]
    records = store.table(shown, cited).assign(row=cited).to_dict("index")

    suspects = [
        records[row]
        | verdict
        | {side: records.get(verdict[f"{side}_record"]) for side in ("own", "suggested")}
        for row, verdict in listed.to_dict("index").items()
    ]
    kinds: dict[str, dict[str, Any]] = {}
    for kind, text, rows in zip(findings["kind"], findings["text"], members, strict=True):
        heading = {"heading": _HEADINGS.get(kind, kind), "total": totals[kind], "shown": []}
        finding = {"text": text, "rows": rows, "named": [records[r] for r in rows[:_MOST_NAMED]]}
        kinds.setdefault(kind, heading)["shown"].append(finding)
    return AuditView(ranked.index.to_numpy(), suspects, list(kinds.values()), cited)
