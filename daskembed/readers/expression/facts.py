"""Everything known of the samples: their names, sheets' columns, header rows, characteristics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daskembed.errors import InputError
from daskembed.readers.expression.numbered import counts_from_one
from daskembed.readers.expression.vocabulary import Role, role
from daskembed.readers.tables.table import Table, key
from daskembed.wording import listed, shown

NAMES = "sample"  # what options call the samples' own names
_BLANK = ("na", "n/a", "nan", "<na>", "null", "#n/a")  # 'none' and '-' are treatments


@dataclass(eq=False)
class Fact:
    """One thing that is said of every sample."""

    name: str
    cells: list[str]
    source: str  #: the file that says it
    is_given: bool = False  #: from the user's sample sheet, and not from the data's file

    @cached_property
    def role(self) -> Role:
        if key(self.name) == "n" and self.numbers is not None and counts_from_one(self.numbers):
            return Role.REPLICATE
        return role(self.name)

    @cached_property
    def levels(self) -> list[str]:
        return list(dict.fromkeys(self.cells))

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """The cells, if all are numbers."""
        if any("_" in level for level in self.levels):  # Python would read '1_5' as 15
            return None
        try:
            numbers = np.array([float(cell) for cell in self.cells])
        except ValueError:
            return None
        return numbers if np.isfinite(numbers).all() else None

    @property
    def is_numeric(self) -> bool:
        return self.numbers is not None


@dataclass
class Facts:
    """The facts about the chosen samples, each in the same order."""

    names: Fact
    columns: list[Fact]
    names_count: bool = True  #: false where the reader made the names up

    @property
    def source(self) -> str:
        return self.names.source

    def find(self, wanted: str | Sequence[str], option: str) -> list[Fact]:
        """The facts that an option names, in a list or separated by commas."""
        known = {key(fact.name): fact for fact in reversed([*self.columns, self.names])}
        if isinstance(wanted, str):
            wanted = [wanted] if key(wanted) in known else wanted.split(",")
        for name in wanted:
            if key(name) not in known:
                among = listed([fact.name for fact in (self.names, *self.columns)], 12)
                source = self.columns[0].source if self.columns else self.source
                raise InputError(f"{source}: {option} {shown(name)} is not among {among}")
        return [known[key(name)] for name in wanted]


def facts_of(sheet: Table, rows: Sequence[int], is_given: bool = False) -> list[Fact]:
    """The columns of a table that has a row for each sample."""
    sheet = sheet.rows(rows)
    return [
        Fact(name, list(map(_blanked, sheet.strings(index))), sheet.name, is_given)
        for index, name in enumerate(sheet.names)
    ]


def _blanked(cell: str) -> str:
    return "" if cell.lower() in _BLANK else cell
