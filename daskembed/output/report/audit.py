"""What the report holds of the label audit: every record's evidence, and every finding."""

from typing import Any

import numpy as np
import pandas as pd

from daskembed.labels.terms import FINDINGS, VERDICTS, Term
from daskembed.output.evidence import read_evidence
from daskembed.output.report.packing import coded
from daskembed.output.selection import blocks
from daskembed.store import Store

_SIDES = "own", "suggested"
_LISTED = "suspect", "conflict", "unclear", "reviewed"


def cited_rows(store: Store, most: int) -> np.ndarray:
    """What a sample must hold: the worst suspects, their evidence, and the findings' records."""
    if "audit" not in store.results:
        return np.empty(0, np.int64)
    parts = (store.evidence(block) for block in blocks(range(store.n_records)))
    suspects = pd.concat([part[part["verdict"] == "suspect"] for part in parts])
    suspects = suspects.nlargest(most, "score")
    members = np.concatenate([np.empty(0, np.int64), *store.findings()["records"]])[:most]
    witnesses = [suspects[f"{side}_record"] for side in _SIDES]
    rows = np.concatenate([suspects.index, *witnesses, members])
    return rows[rows >= 0]


def audit_data(store: Store, rows: np.ndarray) -> dict[str, Any]:
    evidence, index = read_evidence(store, rows), pd.Index(rows)
    # Evidence for a label that nobody doubts would be most of the page, and is its neighbours.
    doubted = (evidence["verdict"] != "ok").to_numpy()
    data: dict[str, Any] = {
        "verdict": coded(evidence["verdict"]),
        "reason": coded(evidence["reason"]),
        "confidence": coded(evidence["confidence"].where(doubted).astype(np.float32)),
        "meanings": VERDICTS,
        "listed": _LISTED,
        "findings": _findings(store, index),
    }
    for side in _SIDES:
        witnesses = index.get_indexer(evidence[f"{side}_record"].where(doubted, -1))
        distances = evidence[f"{side}_distance"].where(doubted).astype(np.float32)
        data[side] = {"records": witnesses.astype(np.int32), "distance": coded(distances)}
    return data


def _findings(store: Store, index: pd.Index) -> dict[str, Any]:
    findings = store.findings()
    sizes = [len(records) for records in findings["records"]]
    members = index.get_indexer(np.concatenate([np.empty(0, np.int64), *findings["records"]]))
    terms = {kind: FINDINGS.get(kind, Term(kind, "")) for kind in findings["kind"].unique()}
    return {
        "terms": {kind: term._asdict() for kind, term in terms.items()},
        "kind": coded(findings["kind"]),
        "texts": findings["text"].tolist(),
        "starts": np.cumsum([0, *sizes]).astype(np.uint32),
        "members": members.astype(np.int32),
    }
