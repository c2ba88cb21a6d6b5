"""Which of a store's records were turned round to match the others."""

import numpy as np

from daskembed.store.snapshot import Rows, Snapshot


def turns_records(store: Snapshot) -> bool:
    """Whether the store holds one marker gene, all on one strand."""
    settings = store.manifest.settings
    return bool(settings.get("marker_length")) and not settings["both_strands"]


def was_turned(store: Snapshot, rows: Rows = None) -> np.ndarray:
    """For each record, whether its stored sequence is the reverse complement of the input's."""
    if not turns_records(store):  # then any column named `strand` may be the user's own
        return np.zeros(len(store.row_numbers(rows)), bool)
    return (store.records(["strand"], rows)["strand"] == "-").to_numpy()
