"""How an input was laid out, so that an export can give it back in the same shape."""

from dataclasses import dataclass, field

# Columns of the table of records that serve only to write records back as they came.
BOOKKEEPING = ("header", "spelling")


@dataclass
class Layout:
    """Kept as a dict in the `attrs` of the table of records, so it holds only what JSON can."""

    #: the input's columns in order, each as [its own name, its name in the table of records].
    #: The second is None for the sequences, which that table does not hold.
    columns: list[list[str | None]] = field(default_factory=list)
    #: the table's columns that were read for "label", "pattern", "lineage" or a rank
    sources: dict[str, str] = field(default_factory=dict)
    label_regex: str | None = None
    labels_in_headers: bool = False
    #: whether the records came with headers, as in FASTA, and not as rows of a table
    has_headers: bool = False
    #: how the sequences were written, where the column `spelling` does not say otherwise
    spelling: str = ""
    is_known: bool = False  #: false for an input that was stored without its layout
