"""Choose the columns that are samples, and gather what is known of them."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from daskembed.errors import InputError
from daskembed.readers.expression import numbers
from daskembed.readers.expression.axis import NoTimes
from daskembed.readers.expression.design import Design, find_design, in_given_order
from daskembed.readers.expression.facts import NAMES, Fact, Facts, facts_of
from daskembed.readers.expression.genes import describes_genes
from daskembed.readers.expression.matrix import Matrix
from daskembed.readers.expression.sheets import SheetSource, match_sheet, states_only_times
from daskembed.readers.expression.times import timed
from daskembed.readers.tables.table import Table
from daskembed.wording import listed, shown


@dataclass
class Choice:
    """The options that choose and order samples."""

    sheet: SheetSource | None = None
    columns: str | Sequence[str] | None = None
    keep_order: bool = False
    time_column: str | None = None
    condition_column: str | Sequence[str] | None = None
    reserved: set[int | None] = field(default_factory=set)  #: columns of IDs and labels


def choose_samples(matrix: Matrix, choice: Choice) -> Design:
    """The time course that some of the matrix's columns form."""
    source, names = matrix.table.name, matrix.names
    if choice.columns is not None:
        positions = _requested(source, names, choice.columns)
    elif matrix.values is None:
        positions = _numeric_columns(matrix, choice)
    else:
        positions = list(range(len(names)))
    columns, time_column = [], choice.time_column
    if choice.sheet is not None and len(positions) > 1:
        sheet, positions = match_sheet(choice.sheet, matrix, positions, choice.columns is None)
        columns = facts_of(sheet, range(len(sheet)), is_given=True)
        if states_only_times(choice.sheet):
            time_column = "time"
    if len(positions) < 2:
        raise InputError(
            f"{source}: a time course needs two columns of numbers or more; found "
            f"{len(positions)} among {listed(names)}; name them with --columns"
        )
    if choice.keep_order or (matrix.unordered and choice.sheet is None):
        return in_given_order(names, positions)
    if matrix.sheet is not None:
        columns += facts_of(matrix.sheet, positions)
    chosen = [names[position] for position in positions]
    say_nothing = matrix.unordered or matrix.names_are_made
    facts = Facts(Fact(NAMES, chosen, source), columns, names_count=not say_nothing)
    try:
        return find_design(facts, positions, time_column, choice.condition_column)
    except NoTimes:
        if choice.columns is None:
            raise
        return in_given_order(names, positions)


def _requested(source: str, names: list[str], columns: str | Sequence[str]) -> list[int]:
    """Names or wildcards, in a list or separated by commas."""
    wanted = [columns] if isinstance(columns, str) else list(map(str, columns))
    wanted = [part for each in wanted for part in ([each] if each in names else each.split(","))]
    positions: list[int] = []
    for pattern in map(str.strip, wanted):
        found = [i for i, name in enumerate(names) if name == pattern] or [
            i for i, name in enumerate(names) if fnmatch.fnmatchcase(name.lower(), pattern.lower())
        ]
        if not found:
            raise InputError(
                f"{source}: --columns {shown(pattern)} is not among {listed(names, 12)}"
            )
        positions += found
    return list(dict.fromkeys(positions))


def _numeric_columns(matrix: Matrix, choice: Choice) -> list[int]:
    """The columns of numbers, less those that are shown to describe the genes."""
    table = matrix.table
    columns = [i for i in range(matrix.described, len(table.names)) if i not in choice.reserved]
    if matrix.described:
        return columns
    numeric = [i for i in columns if numbers.is_numeric(table, i)]
    if matrix.unordered:
        has_ids = _starts_with_ids(table, numeric, others_name_times=False)
        return numeric[1:] if has_ids else numeric
    times = timed(table.names)
    numeric = [i for i in numeric if i in times or not describes_genes(table.names[i])]
    # A time point stays one even if it is empty or mistyped, so that this is reported.
    patterns = [re.sub(r"[\d.]+", "0", name) for name in table.names]
    usual = {patterns[index] for index in numeric if re.search(r"\d", table.names[index])}
    samples = sorted({*numeric, *(index for index in columns if patterns[index] in usual)})
    stands_apart = 0 not in times and patterns.count(patterns[0]) == 1
    has_ids = stands_apart and _starts_with_ids(table, numeric, others_name_times=bool(times))
    return samples[1:] if has_ids else samples


def _starts_with_ids(table: Table, numeric: list[int], others_name_times: bool) -> bool:
    """Whether the first column's numbers are IDs: whole, distinct and unlike the other columns."""
    if numeric[:1] != [0] or not (numbers.is_whole(table, 0) and table.is_distinct(0)):
        return False
    return others_name_times or not all(numbers.is_whole(table, index) for index in numeric)
