"""What the Inspector says of a record, a selection or a pasted sequence, as lines of plain text."""

import numpy as np
import pandas as pd

from daskembed.labels.terms import VERDICTS
from daskembed.output.columns import JUDGEMENTS
from daskembed.output.evidence import read_evidence
from daskembed.wording import counted

from .records import SEPARATOR, Records
from .state import Query
from .widgets import as_text

_MAX_LISTED = 8
_DOUBTED = "suspect", "unclear", "conflict", "unlabelled"


def about_store(records: Records) -> list[str]:
    notes = [note for batch in records.info["inputs"] for note in batch["notes"]]
    return ["Click a point, draw a lasso, search, or press N for the next suspect.", "", *notes]


def about_record(records: Records, row: int) -> list[str]:
    facts = {name: as_text(records.table.at[row, name]) for name in records.descriptive_columns}
    lines = [": ".join(filter(None, [facts["id"], facts["label"]]))]
    if records.description and facts[records.description]:
        lines.append(facts[records.description])
    if records.ranks:
        lines.append(records.lineage(row))
    if facts["status"] != "ok":
        lines.append(f"status: {facts['status']}")
    elif "audit" in records.store.results:
        lines += ["", *_verdict(records, row), ""]
    told = {"id", "label", "lineage", records.description, *records.ranks, *JUDGEMENTS}
    lines += _edits(records, row)
    return lines + [f"{name}: {text}" for name, text in facts.items() if text and name not in told]


def _verdict(records: Records, row: int) -> list[str]:
    audit = read_evidence(records.store, np.array([row])).iloc[0]
    verdict, rank = audit["verdict"], records.doubted_rank(row)
    lines = [f"{verdict.capitalize()}{f' {rank}' if rank else ''}: {VERDICTS[verdict].lower()}."]
    if pd.notna(audit["score"]):
        lines[0] += f" Score {audit['score']:.2f}."
    if verdict not in _DOUBTED:
        return lines
    suggested = audit.get("suggested_lineage", audit["suggested_label"])
    if records.ranks:
        suggested = SEPARATOR.join(filter(None, suggested.split(";")))
    confidence = ""
    if audit["confidence"] >= 0:
        confidence = f" (confidence in the {rank or 'label'}: {audit['confidence']:.0%})"
    lines += [audit["reason"], f"Suggested: {suggested or 'none of these labels'}{confidence}"]
    roles = {
        "own": f"Nearest with its own {rank or 'label'}",
        "suggested": "Nearest of the suggested",
    }
    for side, role in roles.items():
        if (other := audit[f"{side}_record"]) >= 0:
            name, label, review = records.table.loc[other, ["id", "label", "review"]]
            if review in ("set", "accepted"):
                label = f"now {label or 'unlabelled'}"
            lines.append(f"{role}: {name} ({label}) at {audit[f'{side}_distance']:.3g}")
    return list(filter(None, lines))


def _edits(records: Records, row: int) -> list[str]:
    history, lines = records.store.edits.history(), []
    column = "lineage" if records.ranks else "label"
    for edit in history[history["row"] == row].to_dict("records"):
        change = f"{edit['review']}, now {edit[column]!r} (read as {edit[f'original_{column}']!r})"
        lines.append(f"Edit at {edit['time']}: {change}{', undone' if edit['undone'] else ''}")
    return lines


def about_selection(records: Records, rows: np.ndarray) -> list[str]:
    lines = [counted(len(rows), "record")]
    for name in *(records.ranks or ["label"]), "verdict", "suggested_label", "cluster", "group":
        if name in records.table:
            sizes = records.table[name].iloc[rows].value_counts().drop(["", -1], errors="ignore")
            listed = [f"{value} ({size:,})" for value, size in sizes.head(_MAX_LISTED).items()]
            if len(sizes) > len(listed):
                listed.append(f"and {len(sizes) - len(listed):,} more")
            if listed:
                lines.append(f"{name}: {', '.join(listed)}")
    return lines


def about_query(records: Records, query: Query) -> list[str]:
    lines = [
        f"A pasted sequence of {len(query.sequence):,} letters. Its nearest records are below."
    ]
    if query.classified is None:
        return lines
    lines.append("")
    for rank in records.ranks or ["label"]:
        confidence = query.classified[f"{rank}_confidence" if records.ranks else "confidence"]
        name = query.classified[rank]
        lines.append(f"{rank}: {name} ({confidence:.0%})" if name else f"{rank}: not sure")
    return lines
