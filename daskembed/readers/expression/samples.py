"""Choose the columns that are samples, and find their times in the best place that gives them."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from daskembed.errors import InputError
from daskembed.readers.expression import numbers, timeline
from daskembed.readers.expression.layouts import GENE_NAMES, Matrix
from daskembed.readers.expression.timeline import Timeline
from daskembed.readers.records import LABEL_NAMES, keyed_table
from daskembed.readers.tables.table import Table, as_column, from_frame, key, read_table
from daskembed.wording import counted, listed, shown

_IDENTIFIER = re.compile(r"|.*ids?|spot|entrez.*|index|rownames?|row|no|number|unnamed\d+|rn")
_ANNOTATION = re.compile(
    r"gweight|gorder|weight|.*length|len|width|start|end|stop|chr|chrom|chromosome|strand|position"
    r"|gc|gccontent|.*mean|ave?g?expr|average|avg|median|sum|total|min|max|sd|std|var|variance|cv"
    r"|(adj)?[pq](val|value|adj)?|fdr|(log2?)?(fc|foldchange)|lfcse|stat|.*score|rank|cluster"
    r"|module|amplitude|period|peak.*"
)


@dataclass
class Choice:
    """The options that choose and order samples."""

    sheet: Any = None
    columns: str | Sequence[str] | None = None
    keep_order: bool = False
    time_column: str | None = None
    reserved: set[int | None] = field(default_factory=set)  #: columns of IDs and labels


def is_identifier(name: str) -> bool:
    return key(name) in GENE_NAMES or bool(_IDENTIFIER.fullmatch(key(name)))


def choose_samples(matrix: Matrix, choice: Choice) -> tuple[list[str], Timeline]:
    """The names of all columns, and the time course that some of them form."""
    source = matrix.table.name
    names = matrix.table.names if matrix.values is None else matrix.samples
    if choice.columns is not None:
        positions = _requested(source, names, choice.columns)
    elif matrix.values is None:
        positions = _numeric_columns(matrix, choice)
    else:
        positions = list(range(len(names)))
    if len(positions) < 2:
        raise InputError(
            f"{source}: a time course needs two columns of numbers or more; found "
            f"{len(positions)} among {listed(names)}; name them with --columns"
        )
    if choice.sheet is not None:
        course = _from_given_sheet(matrix, names, positions, choice)
    elif choice.keep_order or matrix.unordered:
        course = timeline.in_given_order(names, positions)
    else:
        course = _from_file(matrix, names, positions, choice)
    if len(course.groups) < 2:
        raise InputError(f"{source}: all samples are of one time point, {shown(course.names[0])}")
    return names, course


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
    """The columns of numbers, less those that plainly describe the genes."""
    table = matrix.table
    columns = [i for i in range(matrix.described, len(table.names)) if i not in choice.reserved]
    if matrix.described:
        return columns
    kinds = {index: numbers.is_numeric(table, index) for index in columns}
    times = {
        columns[i]: time for i, time in timeline.timed([table.names[i] for i in columns]).items()
    }
    # A time point stays one even if it is empty or mistyped, so that this is reported.
    series = {time.series for index, time in times.items() if kinds[index]}
    times = {index: time for index, time in times.items() if time.series in series}
    others = [i for i in columns if kinds[i] and i not in times]
    others = [i for i in others if not _describes_genes(table.names[i])]
    whole = [index for index in others if numbers.is_whole(table, index)]
    if times and whole and not all(numbers.is_whole(table, index) for index in times):
        others = [index for index in others if index not in whole]
    elif 0 in whole and (times or len(whole) < len(others)) and table.is_distinct(0):
        others.remove(0)  # numeric IDs
    return sorted([*times, *others])


def _describes_genes(name: str) -> bool:
    return is_identifier(name) or key(name) in LABEL_NAMES or bool(_ANNOTATION.fullmatch(key(name)))


def _from_file(matrix: Matrix, names: list[str], positions: list[int], choice: Choice) -> Timeline:
    """Use the times that the file lists for its samples, or else those in their names."""
    source, chosen = matrix.table.name, [names[i] for i in positions]
    if matrix.sheet is not None:
        sheet, kept = _aligned(matrix.sheet, matrix.sheet.strings(0), names, positions)
        column = timeline.time_column(sheet, choice.time_column)
        if column is not None:
            stated = {i: time for i, time in timeline.timed(chosen).items() if time.unit}
            course = timeline.from_sheet(sheet, column, kept, in_order=False)
            if len(stated) == len(chosen) and len(course.groups) < len(kept):
                timeline.check_one_series(source, chosen, stated)
            matrix.notes.append(f"Times from {shown(sheet.names[column])}.")
            matrix.notes += _left_out(names, positions, kept, "with no time")
            return course
    if choice.columns is not None and len(timeline.timed(chosen)) < len(chosen):
        return timeline.in_given_order(names, positions)
    return timeline.from_names(source, names, positions)


def _aligned(
    sheet: Table, listed_names: list[str], names: list[str], positions: list[int]
) -> tuple[Table, list[int]]:
    """The rows of the sheet that name a sample, in the sheet's order, and those samples."""
    waiting: dict[str, list[int]] = {}
    for position in positions:
        waiting.setdefault(names[position], []).append(position)
    pairs = [
        (row, waiting[name].pop(0)) for row, name in enumerate(listed_names) if waiting.get(name)
    ]
    return sheet.rows([row for row, _ in pairs]), [position for _, position in pairs]


def _from_given_sheet(
    matrix: Matrix, names: list[str], positions: list[int], choice: Choice
) -> Timeline:
    source = choice.sheet
    if isinstance(source, dict | pd.Series):
        series = pd.Series(source)
        source = from_frame(pd.DataFrame({"sample": series.index, "time": series.array}), "samples")
    if in_turn := isinstance(source, list | tuple | range | np.ndarray):
        source = from_frame(pd.DataFrame({"time": source}), "samples")
    if in_turn or matrix.unordered:
        source = _named_in_turn(source, [names[i] for i in positions])
    spellings = _spellings(matrix, [names[i] for i in positions])
    sheet, index = keyed_table(source, list(spellings), "samples' names")
    sheet = sheet.select([index, *(i for i in range(len(sheet.names)) if i != index)])
    listed_names = [spellings.get(name, name) for name in sheet.strings(0)]
    if choice.columns is None and (absent := [each for each in listed_names if each not in names]):
        matrix.notes.append(f"{sheet.name}: not in the data: {listed(absent, 4)}.")
    sheet, kept = _aligned(sheet, listed_names, names, positions)
    matrix.notes += _left_out(names, positions, kept, f"not in {sheet.name}")
    if choice.keep_order:
        return timeline.in_given_order(names, kept)
    column = timeline.time_column(sheet, choice.time_column)
    if column is None:
        column = _only_timed_column(sheet)
    matrix.notes.append(f"Times from {shown(sheet.names[column])} in {sheet.name}.")
    return timeline.from_sheet(sheet, column, kept, in_order=True)


def _named_in_turn(source: Any, names: list[str]) -> Table:
    """Where the samples or the sheet lack names, the sheet has a row for each sample in turn."""
    sheet = source if isinstance(source, Table) else read_table(source)
    if len(sheet) != len(names):
        raise InputError(f"{sheet.name}: {counted(len(sheet), 'row')} for {len(names)} samples")
    columns = [as_column(names), *sheet.columns]
    return Table(sheet.name, ["sample", *sheet.names], columns, typed=True)


def _left_out(names: list[str], positions: list[int], kept: list[int], why: str) -> list[str]:
    lost = [names[position] for position in sorted(set(positions) - set(kept))]
    return [f"Left out {counted(len(lost), 'sample')} {why}: {listed(lost, 4)}."] if lost else []


def _spellings(matrix: Matrix, names: list[str]) -> dict[str, str]:
    """How a sheet may spell each sample: by its GEO accession, or as it was before R changed it."""
    spellings = {
        variant: name
        for name in names
        for plain in (name, re.sub(r"^X(?=\d)", "", name))
        for variant in (plain.lower(), plain.upper(), plain.replace(".", "-"), plain)
    }
    if matrix.sheet is not None and (index := matrix.sheet.named(["accession"])) is not None:
        spellings |= dict(zip(matrix.sheet.strings(index), matrix.sheet.strings(0), strict=True))
    return spellings | {name: name for name in names}


def _only_timed_column(sheet: Table) -> int:
    others = [i for i in range(1, len(sheet.names)) if not key(sheet.names[i]).startswith("rep")]
    timed = [i for i in others if len(timeline.timed(sheet.strings(i))) == len(sheet)]
    if len(found := timed or others) != 1:
        raise InputError(
            f"{sheet.name}: cannot tell which of {listed(sheet.names)} gives the time; "
            "name it with --time-column"
        )
    return found[0]
