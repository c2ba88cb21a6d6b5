"""The audit's verdicts, in the light of what has been reviewed."""

from collections import Counter

import numpy as np
import pandas as pd

from daskembed.store.edits import Edits
from daskembed.store.manifest import Json
from daskembed.store.snapshot import Snapshot

_DOUBTED = ("suspect", "conflict", "unclear")


def evidence(snapshot: Snapshot, edits: Edits, rows: np.ndarray) -> pd.DataFrame:
    """A doubt is settled by a decision on it, or by a label that the audit has not seen."""
    table = snapshot.result_table("audit", "records", rows).set_axis(rows)
    judged = table.pop("label") if "label" in table else None  # format 1 did not keep it
    if len(current := edits.current()):
        current = current.reindex(rows)
        settled = current["review"].notna()
        if judged is not None:
            settled &= (current["review"] != "set") | (current["label"] != judged)
        table["verdict"] = table["verdict"].mask(
            settled & table["verdict"].isin(_DOUBTED), "reviewed"
        )
    return table


def summary(snapshot: Snapshot, edits: Edits) -> Json:
    stored, rows = snapshot.summary("audit"), edits.current().index.to_numpy()
    if not len(rows):
        return stored
    counts = Counter[str](stored["verdicts"])
    counts.subtract(snapshot.result_table("audit", "records", rows)["verdict"])
    counts.update(evidence(snapshot, edits, rows)["verdict"])
    return stored | {"verdicts": dict(+counts)}
