"""The audit's evidence, as the report and the viewer show it."""

import numpy as np
import pandas as pd

from daskembed.store import Store


def read_evidence(store: Store, rows: np.ndarray | None = None) -> pd.DataFrame:
    """`store.evidence`, with the `confidence` of the name at the rank that is in doubt.

    It has a `reason` even where the audit is too old to have given one.
    """
    evidence = store.evidence(rows)
    for rank in store.ranks:
        at_rank = evidence["suspect_rank"] == rank
        evidence["confidence"] = evidence["confidence"].mask(
            at_rank, evidence[f"{rank}_confidence"]
        )
    if "reason" in evidence:
        return evidence
    doubted = evidence[evidence["verdict"].isin(["suspect", "unclear"])]
    reasons = pd.Series([_reason(record) for record in doubted.itertuples()], doubted.index, object)
    return evidence.assign(reason=reasons.reindex(evidence.index, fill_value=""))


def _reason(record: pd.Series) -> str:
    if record.suggested_distance < record.own_distance:
        return f"It is nearer to a '{record.suggested_label}' than to any record of its own label."
    return (
        f"The records around it fit '{record.suggested_label}' better as a whole, "
        "whichever single record is nearest."
    )
