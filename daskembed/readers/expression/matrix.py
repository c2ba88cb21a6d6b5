"""The one layout that every input is brought to: genes in rows, samples in columns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.readers.expression.vocabulary import SAMPLE_NAMES
from daskembed.readers.tables.table import TEXT, Table


@dataclass
class Hints:
    """The options that settle a table's layout."""

    genes_in: str | None = None
    id_column: str | None = None
    time_column: str | None = None
    value_column: str | None = None
    decimal: str | None = None


@dataclass
class Matrix:
    """Until the samples are chosen, `table` holds them as well as the genes' own columns."""

    table: Table
    values: Any = None  #: the samples' values, where they are held apart from the table
    samples: list[str] = field(default_factory=list)  #: the names of the columns of `values`
    sheet: Table | None = None  #: what the file says of the samples: a row for each of `names`
    described: int = 0  #: how many columns precede the samples, if the format says so
    unordered: bool = False  #: the samples have no names, so their order is all there is
    names_are_made: bool = False  #: from the sheet, so they add nothing to it
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """The names of the columns among which the samples are."""
        return self.table.names if self.values is None else self.samples


def described_by(sheet: Table, genes: Table, values: np.ndarray, notes: list[str]) -> Matrix:
    """Name the samples by the sheet's column of names, or else by all that it says of them."""
    named = sheet.named(SAMPLE_NAMES)
    parts = map(sheet.text, range(len(sheet.names)) if named is None else [named])
    samples = pc.binary_join_element_wise(*parts, pa.scalar("_", TEXT)).to_pylist()
    sheet = sheet.select([index for index in range(len(sheet.names)) if index != named])
    return Matrix(genes, values, samples, sheet, names_are_made=named is None, notes=notes)
