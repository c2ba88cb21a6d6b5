"""A store's labels and the audit's verdicts, in the light of what has been edited."""

from collections import Counter

import numpy as np
import pandas as pd

from daskembed.labels.terms import FLAT, evidence_at, join_columns
from daskembed.store.edits import Edits
from daskembed.store.manifest import Column, Json
from daskembed.store.ranks import ranks_of, shown_rank, source_names
from daskembed.store.snapshot import Snapshot

_DOUBTED = ("suspect", "conflict", "unclear")


def label_columns(snapshot: Snapshot, edits: Edits) -> list[str]:
    """The columns of the table that edits add or change."""
    ranks, edited = ranks_of(snapshot), len(edits.current()) > 0
    names = ["label"]
    if edited:
        names += ["original_label", "review"]
    if ranks:
        names += [*ranks, "lineage"]
    if ranks and edited:
        names.append("original_lineage")
    return names


def fill_labels(snapshot: Snapshot, edits: Edits, table: pd.DataFrame, names: list[str]) -> None:
    """Set those of the `label_columns` that are among these names."""
    rows, shown = table.index.to_numpy(), shown_rank(snapshot)
    wanted = set(names).intersection(label_columns(snapshot, edits))
    ranks = [rank for rank in ranks_of(snapshot) if rank in wanted]
    if ranks or "label" in wanted:
        edited = edits.names(rows, list(dict.fromkeys([shown, *ranks])))
        table["label"] = edited[shown].to_numpy()
        table[ranks] = edited[ranks].to_numpy()
    current = edits.current().reindex(rows) if wanted - {"label", *ranks} else None
    if "original_label" in wanted:
        table["original_label"] = source_names(snapshot, [shown], rows)[shown].to_numpy()
    if current is not None:
        table["review"] = current["review"].fillna("").to_numpy()
    if current is not None and wanted & {"lineage", "original_lineage"}:
        original = _lineages_as_read(snapshot, rows)
        changed = current["review"].notna().to_numpy(copy=True)
        as_read = join_columns(source_names(snapshot, ranks_of(snapshot), rows[changed]))
        changed[changed] = current["lineage"].to_numpy()[changed] != as_read.to_numpy()
        table["original_lineage"] = original
        table["lineage"] = np.where(changed, current["lineage"], original)


def _lineages_as_read(snapshot: Snapshot, rows: np.ndarray) -> np.ndarray:
    """In their own notation. Those that came as a column for each rank are joined."""
    read = snapshot.records(["lineage"], rows).reindex(columns=["lineage"], fill_value="")
    texts = read["lineage"].to_numpy(object, copy=True)
    if (missing := texts == "").any():
        texts[missing] = join_columns(source_names(snapshot, ranks_of(snapshot), rows[missing]))
    return texts


def audit_columns(snapshot: Snapshot) -> dict[str, Column]:
    """The audit's columns of the table. `suggested_label` follows the rank that is shown."""
    if "audit" not in snapshot.results:
        return {}
    rank = shown_rank(snapshot)
    arrays = {"audit_score": "score", "verdict": "verdict", "suggested_label": f"suggested_{rank}"}
    if rank != FLAT:
        arrays |= {name: name for name in ("suspect_rank", "suggested_lineage")}
    return {
        name: Column(f"audit/records/{array}", "record", None) for name, array in arrays.items()
    }


def settled(snapshot: Snapshot, edits: Edits, verdicts: pd.Series) -> pd.Series:
    """A doubt is settled by a decision on it, or by a label that the audit has not seen."""
    current = edits.current()
    current = current[current.index.isin(verdicts.index[verdicts.isin(_DOUBTED)])]
    if len(current) and "audit/records/label" in snapshot.result("audit").arrays:
        column = Column("audit/records/label", "record", None)  # format 1 did not keep it
        judged = snapshot.per_record("audit", column, current.index.to_numpy())
        now = current.get("lineage", current["label"])
        current = current[(current["review"] != "set") | (now != judged)]
    return verdicts.mask(verdicts.index.isin(current.index), "reviewed")


def evidence(snapshot: Snapshot, edits: Edits, rows: np.ndarray) -> pd.DataFrame:
    table = snapshot.result_table("audit", "records", rows).set_axis(rows)
    table["verdict"] = settled(snapshot, edits, table["verdict"])
    return evidence_at(table.drop(columns="label", errors="ignore"), shown_rank(snapshot))


def summary(snapshot: Snapshot, edits: Edits) -> Json:
    stored, rows = snapshot.summary("audit"), edits.current().index.to_numpy()
    if not len(rows):
        return stored
    found = snapshot.result_table("audit", "records", rows).set_axis(rows)
    reviewed = found[settled(snapshot, edits, found["verdict"]) == "reviewed"]
    verdicts = Counter[str](stored["verdicts"]) - Counter(reviewed["verdict"])
    live: Json = {"verdicts": dict(verdicts + Counter(reviewed=len(reviewed)))}
    if "suspect_ranks" in stored:
        live["suspect_ranks"] = dict(
            Counter(stored["suspect_ranks"]) - Counter(reviewed["suspect_rank"])
        )
    return stored | live
