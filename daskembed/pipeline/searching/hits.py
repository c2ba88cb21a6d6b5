"""From the items that a search found to a table of records, and how each lines up."""

import numpy as np
import pandas as pd

from daskembed.distances.alignment import Alignment
from daskembed.pipeline.searching.queries import Queries
from daskembed.store import Snapshot
from daskembed.store.strands import was_turned


def records_of(store: Snapshot, hits: pd.DataFrame, most: int | None) -> pd.DataFrame:
    """A row for each record of each hit's `item`, or for the first `most` of them."""
    index = store.index()
    rows = np.flatnonzero(np.isin(index, hits["item"], kind="table"))
    copies = pd.DataFrame({"item": index[rows], "row": rows})
    if most is not None:
        copies = copies.groupby("item").head(most)
    return hits.merge(copies, "left", on="item")


def alignment_columns(
    store: Snapshot, queries: Queries, hits: pd.DataFrame, alignments: list[Alignment]
) -> pd.DataFrame:
    """Places count from 1 and include both ends. They and the strand are of the inputs as given."""
    start = np.array([found.target_start + 1 for found in alignments], int)
    end = np.array([found.target_end for found in alignments], int)
    past_end = np.array([found.target_length + 1 for found in alignments], int)
    opposite = np.array([found.strand == "-" for found in alignments], bool)
    turned = was_turned(store, hits["row"].to_numpy())
    opposite ^= turned ^ queries.reversed[hits["query"]]
    return pd.DataFrame(
        {
            "identity": np.array([found.identity for found in alignments], float),
            "coverage": np.array([found.coverage for found in alignments], float),
            "start": np.where(turned, past_end - end, start),
            "end": np.where(turned, past_end - start, end),
            "strand": np.where(opposite, "-", "+").astype(object),
        }
    )
