"""`--metric auto`: the distance that finds relatives in this kind of collection."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Choice:
    metric: str
    reason: str

    def __str__(self) -> str:
        return f"Distance: {self.metric}, as {self.reason}. --metric chooses another."


def choose_metric(
    sequences: list[str], table: "pd.DataFrame", *, nucleotide: bool, marker: bool, weighted: bool
) -> Choice:
    """`marker` says whether the sequences are copies of one gene; see `markers.marker_sample`."""
    if weighted:
        return Choice("normalized_levenshtein", "--costs applies to it alone")
    if marker:
        return Choice("infix", "these are copies of one gene, whose ragged ends should not count")
    if nucleotide:
        return Choice("normalized_levenshtein", "these are mixed sequences, not copies of one gene")

    from daskembed.distances.tcrdist import is_receptor_table  # it loads Biopython's matrices

    if is_receptor_table(sequences, table):
        return Choice("tcrdist", "these are T-cell receptors")
    return Choice("local", "these are proteins, whose relatives may share only a domain")
