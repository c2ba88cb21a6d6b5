"""Decide which samples are time points, in what order, and which are replicates."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from daskembed.errors import InputError
from daskembed.readers.expression.numbers import MISSING
from daskembed.readers.expression.times import Time, parse_times, without_replicate
from daskembed.readers.tables.table import Table, key
from daskembed.wording import counted, listed, shown

_UNITS = "hours?|hrs?|hp[if]|mins?|minutes?|days?|dp[if]|weeks?"
TIME_NAME = re.compile(
    rf"(sampling|collection|dev\w*)?(times?|timepoints?|tp|t|zt|ct|stage|age|date|{_UNITS})"
    rf"(in)?(s|sec|h|d|{_UNITS}|(post|after)\w+)?(ch1)?"
)
CONDITION_NAME = re.compile(
    r"(cond|condition|treatment|genotype|strain|tissue|cellline|celltype|group|dose|drug|agent"
    r"|infection|line|medium|media|diet|stimulus|stimulation|temperature|organ|genotypevariation)s?"
)
_WAYS_OUT = "give their times with --samples, or take them in the order given with --keep-order"


@dataclass
class Timeline:
    """Time points in order, each with the positions of its samples."""

    names: list[str]
    times: np.ndarray
    groups: list[list[int]]

    def notes(self, samples: Sequence[str]) -> list[str]:
        notes = [f"{counted(len(self.names), 'time point')} in order: {listed(self.names, 12)}."]
        sizes = [len(group) for group in self.groups]
        if max(sizes) > 1:
            size = max(sizes) if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
            point = sizes.index(max(sizes))
            members = listed([samples[i] for i in self.groups[point]], 4)
            example = f"{shown(self.names[point])} is {members}"
            notes.append(f"Replicates are averaged, {size} to a time point: {example}.")
        return notes


def in_given_order(names: Sequence[str], positions: Sequence[int]) -> Timeline:
    times = np.arange(len(positions), dtype=float)
    return Timeline([names[i] for i in positions], times, [[i] for i in positions])


def timed(names: Sequence[str]) -> dict[int, Time]:
    """The names that belong to a run of times. A lone 'chr1' or 'log2' does not."""
    times = {i: time for i, time in enumerate(parse_times(names)) if time is not None}
    with_unit = [time for time in times.values() if time.unit]
    values: dict[str, set[float]] = {}
    for time in times.values():
        values.setdefault(time.series, set()).add(time.value)
    if len({time.value for time in with_unit}) > 1:
        # Zero needs no unit: '0', '30min', '1h'.
        zero = Time(0, with_unit[0].unit, with_unit[0].series, True)
        zeros = {i: zero for i, time in times.items() if not time.unit and time.value == 0}
        zeros = {i: zero for i in zeros if times[i].series.strip("t ") in ("", zero.series)}
        return {i: zeros.get(i, time) for i, time in times.items() if time.unit or i in zeros}
    return {i: time for i, time in times.items() if len(values[time.series]) > 1}


def from_names(source: str, names: Sequence[str], positions: Sequence[int]) -> Timeline:
    """Order and group the samples at `positions`, all of which must name a time."""
    chosen = [names[i] for i in positions]
    times = timed(chosen)
    if not times:
        raise InputError(
            f"{source}: samples {listed(chosen, 4)} do not name times; {_WAYS_OUT} "
            "(if they are genes, say so with --genes-in)"
        )
    check_one_series(source, chosen, times)
    if untimed := [name for i, name in enumerate(chosen) if i not in times]:
        raise InputError(
            f"{source}: cannot tell whether {listed(untimed, 4)} is a time point; name the time "
            f"points with --columns, {_WAYS_OUT}"
        )
    return _grouped(chosen, positions, times)


def check_one_series(source: str, names: Sequence[str], times: dict[int, Time]) -> None:
    """Averaging a mutant with its control as if they were replicates would spoil both."""
    examples = {time.series: names[i] for i, time in reversed(times.items())}
    if len(examples) > 1:
        raise InputError(
            f"{source}: samples {listed(sorted(examples.values()), 4)} are not of one time course; "
            f"choose one with --columns, {_WAYS_OUT}"
        )


def _grouped(names: Sequence[str], positions: Sequence[int], times: dict[int, Time]) -> Timeline:
    members: dict[float, list[int]] = {}
    for index in sorted(times, key=lambda index: times[index].value):
        members.setdefault(round(times[index].value, 9), []).append(index)
    unit = min(time.unit or 1 for time in times.values())
    return Timeline(
        [_common_name([names[i] for i in group]) for group in members.values()],
        np.array(list(members)) / unit,
        [[positions[i] for i in group] for group in members.values()],
    )


def _common_name(names: list[str]) -> str:
    """'S9' for 'S9_R1' and 'S9_R2', and '2h' for '2h_a' and '2h_b'."""
    if len(names) == 1:
        return names[0]
    names = [without_replicate(name) for name in names]
    shared = os.path.commonprefix(names).rstrip(" _.-(")  # noqa: RUF071
    whole = not any(name[len(shared) :][:1].isdigit() for name in names)
    return shared if whole and re.search(r"\d", shared) else names[0]


def time_column(sheet: Table, wanted: str | None = None) -> int | None:
    """The column of a sample sheet that gives more than one time."""
    if wanted is not None:
        return sheet.find(wanted, "--time-column")
    found = [i for i, name in enumerate(sheet.names) if TIME_NAME.fullmatch(key(name))]
    found = [i for i in found if len(sheet.text(i).unique()) > 1]
    vague = ("stage", "age", "date")
    return min(found, key=lambda i: key(sheet.names[i]).endswith(vague), default=None)


def from_sheet(sheet: Table, column: int, positions: Sequence[int], in_order: bool) -> Timeline:
    """Row r describes the sample at positions[r]. `in_order` trusts the order of the rows."""
    cells = sheet.strings(column)
    if blank := [row for row, cell in enumerate(cells) if cell.lower() in MISSING]:
        raise InputError(
            f"{sheet.name}: sample {shown(sheet.strings(0)[blank[0]])} has no "
            f"{shown(sheet.names[column])}; fill it in, or choose samples with --columns"
        )
    distinct = list(dict.fromkeys(cells))
    times = timed(distinct)
    if len(times) < len(distinct) or len({time.series for time in times.values()}) > 1:
        # Words such as 'early' and 'late' have no order but that of the rows.
        runs = [cell for cell, _ in groupby(cells)]
        tidy = in_order or runs == distinct * (len(runs) // len(distinct))
        if not tidy or not _rising(times):
            raise InputError(
                f"{sheet.name}: cannot put {listed(distinct)} of {shown(sheet.names[column])} in "
                "order; give numbers, or list the samples in time order, with --samples"
            )
        times = {i: Time(i, None, "", False) for i in range(len(distinct))}
    time_of = {cell: times[i] for i, cell in enumerate(distinct)}
    _check_one_condition(sheet, column, cells)
    return _grouped(cells, positions, {row: time_of[cell] for row, cell in enumerate(cells)})


def _rising(times: dict[int, Time]) -> bool:
    return all(a.value < b.value or a.series != b.series for a, b in pairwise(times.values()))


def _check_one_condition(sheet: Table, column: int, times: list[str]) -> None:
    for index, name in enumerate(sheet.names):
        if index != column and CONDITION_NAME.fullmatch(key(name)):
            cells = [cell.lower() for cell in sheet.strings(index)]
            if len(set(zip(times, cells, strict=True))) > len(set(times)):
                raise InputError(
                    f"{sheet.name}: samples of one time differ in {shown(name)} "
                    f"({listed(sorted(set(cells)), 4)}); choose one course with --columns or "
                    "--samples, or take all in the order given with --keep-order"
                )
