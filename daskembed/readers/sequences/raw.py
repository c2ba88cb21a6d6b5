"""One source's records before cleaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from daskembed.readers.tables.table import TEXT, Table


@dataclass
class RawSequences:
    sequences: list[str]
    ids: pa.Array | None
    others: Table
    notes: list[str] = field(default_factory=list)
    derived: dict[str, pa.Array] = field(default_factory=dict)  #: columns of the reader's own
    left_out: dict[int, str] = field(
        default_factory=dict
    )  #: rows that are not to be mapped, and why
    #: A table's columns in order, each with what it is: "id", "sequence" or "other".
    #: Empty if the source is not a table.
    heading: list[tuple[str, str]] = field(default_factory=list)
    has_headers: bool = False
    are_cells: bool = False  #: so that a count of reads or molecules is no abundance
    widths: np.ndarray | None = None  #: of each FASTA record's lines; 0 if it has only one
    spaced: np.ndarray | None = None  #: whether a blank line follows each FASTA record
    reverse: np.ndarray | None = None  #: the records to be turned round


def filled_columns(name: str, columns: Mapping[str, Sequence[str] | pa.Array]) -> Table:
    """A table of the columns that are not empty throughout."""
    table = Table(name, list(columns), [pa.array(cells, TEXT) for cells in columns.values()])
    return table.select([i for i in range(len(columns)) if table.sample(i)])
