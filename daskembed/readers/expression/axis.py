"""Find each sample's time. An axis is taken only if the sources that state one agree on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NoReturn

import numpy as np

from daskembed.errors import InputError
from daskembed.readers.expression.facts import NAMES, Fact, Facts
from daskembed.readers.expression.mentions import Time
from daskembed.readers.expression.times import Ambiguous, read_times, timed
from daskembed.readers.expression.vocabulary import DAY, SECONDS, Role, unit_named, words
from daskembed.wording import listed, shown

WAYS_OUT = "give their times with --samples, or take them in the order given with --keep-order"


class NoTimes(InputError):
    """Some or all of the samples have no time in their names, and nothing else gives one."""


@dataclass
class Axis:
    """Each sample's time, according to one source."""

    fact: Fact
    values: np.ndarray  #: in seconds if there is a unit
    unit: str
    labels: list[str]  #: each time as it was written
    mentions: list[Time]  #: empty where the times are words

    @property
    def times(self) -> np.ndarray:
        return self.values / SECONDS.get(self.unit, 1)

    @property
    def ranks(self) -> np.ndarray:
        return np.unique(self.values, return_inverse=True)[1]

    @property
    def is_order_only(self) -> bool:
        return not self.unit and bool((np.diff(np.unique(self.values)) == 1).all())


def find_axis(facts: Facts, time_column: str | None) -> Axis:
    """The time axis, from the named column or from the surest sources that there are."""
    if time_column is not None:
        return _named_axis(facts, time_column)
    varying = [fact for fact in facts.columns if len(set(fact.cells)) > 1]
    doubt = None
    try:
        in_names = _read(facts.names, facts) if facts.names_count else None
    except Ambiguous as error:
        in_names, doubt = None, error
    for is_source, is_as_sure in _SOURCES:
        sources = [fact for fact in varying if is_source(fact, facts)]
        axes = [axis for fact in sources if (axis := _read_column(fact, facts))]
        if in_names and len(set(in_names.values)) > 1 and is_as_sure(in_names.mentions):
            axes.append(in_names)
        if axes:
            return _agreed(axes, facts.source)
        if sources:
            return _in_order_of_words(sources[0], trusted=False)
    if doubt is not None:
        raise InputError(f"{facts.source}: {doubt}; {WAYS_OUT}")
    if in_names is None:
        _refuse(facts)
    return in_names


def _is_time(fact: Fact, facts: Facts) -> bool:
    return fact.role is Role.TIME or (_is_alone(fact, facts) and fact.is_numeric)


def _is_stage(fact: Fact, facts: Facts) -> bool:
    """Named so, or with a time in every cell, as a column 'group' of 'WT_0h, WT_2h' has."""
    if fact.role in (Role.UNKNOWN, Role.CONDITION, Role.REMARK) and not fact.is_numeric:
        found = timed(fact.levels)
        firm = len(found) == len(fact.levels) and any(time.is_firm for time in found.values())
        return firm and len({time.value for time in found.values()}) > 1
    return fact.role is Role.STAGE


def _is_alone(fact: Fact, facts: Facts) -> bool:
    """Whether a sample sheet says nothing else that could be the time."""
    others = [each for each in facts.columns if each.is_given and each.role is not Role.REPLICATE]
    if others != [fact]:
        return False
    if fact.role is Role.CONDITION:  # a `group` of 'D0, D3' is a time, and one of 'WT, KO' is not
        return not fact.is_numeric and len(timed(fact.levels)) == len(fact.levels)
    return fact.role in (Role.UNKNOWN, Role.REMARK)


def _is_last_resort(fact: Fact, facts: Facts) -> bool:
    return fact.role in (Role.AGE, Role.DATE) or _is_alone(fact, facts)


#: From the surest down: which columns give the time, and whether the names do so as surely.
_SOURCES: tuple[tuple[Callable[[Fact, Facts], bool], Callable[[list[Time]], bool]], ...] = (
    (_is_time, lambda times: any(time.is_firm for time in times)),
    (_is_stage, lambda times: any(time.word not in ("", "number") for time in times)),
    (_is_last_resort, lambda times: any(time.word != "number" for time in times)),
)


def _read(fact: Fact, facts: Facts) -> Axis | None:
    """The axis of a column whose cells all give a time."""
    cells = _with_units(fact, facts)
    # The names are read as they stand, since their repeats tell replicates from decimals.
    texts = cells if fact is facts.names else list(dict.fromkeys(cells))
    if fact is not facts.names and (numbers := fact.numbers) is not None and cells == fact.cells:
        return Axis(fact, numbers, "", cells, [])
    time_of = dict(zip(texts, read_times(texts), strict=True))
    mentions = [time for cell in cells if (time := time_of[cell])]
    if len(mentions) < len(cells):
        return None
    values = np.array([time.value for time in mentions]).round(6) + 0.0  # no minus zero
    if mentions[0].word == "date":
        values -= values.min()
    unit = min((time.unit for time in mentions), key=lambda unit: SECONDS.get(unit, 0))
    labels = [cell[time.start : time.end] for cell, time in zip(cells, mentions, strict=True)]
    return Axis(fact, values, unit, labels, mentions)


def _read_column(fact: Fact, facts: Facts) -> Axis | None:
    if "" in fact.cells:
        sample = facts.names.cells[fact.cells.index("")]
        raise InputError(
            f"{fact.source}: sample {shown(sample)} has no {shown(fact.name)}; fill it in, or "
            "choose samples with --columns or another column with --time-column"
        )
    try:
        return _read(fact, facts)
    except Ambiguous as doubt:
        raise InputError(
            f"{fact.source}: in {shown(fact.name)}, {doubt}; give plain numbers with --samples"
        ) from None


def _with_units(fact: Fact, facts: Facts) -> list[str]:
    """Numbers take their unit from a column such as 'time unit', or from their column's name."""
    if fact is facts.names or (numbers := fact.numbers) is None:
        return fact.cells
    own = words(fact.name)
    units = [next(filter(None, map(unit_named, reversed(own))), "")] * len(numbers)
    for other in facts.columns:
        if other.role is Role.UNIT and set(words(other.name)[:-1]) <= {*own, "time"}:
            stated = [unit_named(cell) for cell in other.cells]
            if all(unit or not number for unit, number in zip(stated, numbers, strict=True)):
                units = stated
            elif any(stated):
                raise Ambiguous(f"{shown(other.cells[stated.index('')])} is not a unit of time")
    if not any(units):
        return fact.cells
    written = (np.format_float_positional(number, trim="-") for number in numbers)
    return [f"{number} {unit}".strip() for number, unit in zip(written, units, strict=True)]


def _agreed(axes: list[Axis], source: str) -> Axis:
    best = min(axes, key=lambda axis: (not axis.unit, axis.is_order_only))
    for other in axes:
        if not _agree(best, other):
            names = (best.fact.name, other.fact.name)
            summed = {best.unit, other.unit} == {"d", "h"} and NAMES not in names
            raise InputError(
                f"{source}: {shown(best.fact.name)} and {shown(other.fact.name)} give different "
                "times; choose one with --time-column"
                + (
                    f", or add them up with --time-column {shown(','.join(names))}"
                    if summed
                    else ""
                )
            )
    return best


def _agree(first: Axis, second: Axis) -> bool:
    if not np.array_equal(first.ranks, second.ranks):
        return False
    if first.unit and second.unit:
        return np.allclose(first.values, second.values, rtol=0.02)  # 20 min is written '0.33 h'
    scale = abs(first.values).max() / abs(second.values).max()
    return second.is_order_only or np.allclose(first.values, scale * second.values, rtol=0.02)


def _named_axis(facts: Facts, time_column: str) -> Axis:
    """One column, whose word is final; or days and hours, which are added up."""
    chosen = facts.find(time_column, "--time-column")
    axes = [_read_column(fact, facts) for fact in chosen]
    if len(chosen) == 1:
        return axes[0] or _in_order_of_words(chosen[0], trusted=True)
    parts = [axis for axis in axes if axis and axis.unit]
    if len(parts) < len(chosen):
        raise InputError(f"{facts.source}: --time-column adds up only columns that have a unit")
    values = np.sum([axis.values for axis in parts], axis=0)
    values -= values.min() // DAY * DAY  # the first day may be called 1
    unit = min((axis.unit for axis in parts), key=SECONDS.__getitem__)
    labels = [f"{value / SECONDS[unit]:g} {unit}" for value in values]
    return Axis(Fact(time_column, labels, chosen[0].source), values, unit, labels, [])


def _in_order_of_words(fact: Fact, trusted: bool) -> Axis:
    """Words such as 'early' and 'late' have no order but that in which they are listed."""
    levels = fact.levels
    runs = [cell for cell, _ in groupby(fact.cells)]
    tidy = fact.is_given or runs == levels * (len(runs) // len(levels))
    sorted_by_letter = levels == sorted(levels, key=str.casefold) or levels == sorted(levels)
    by_chance = sorted_by_letter and len(levels) > (2 if fact.is_given else 1)
    cause = f"{fact.source}: cannot put {listed(levels)} of {shown(fact.name)} in order"
    way_out = "give numbers, or list the samples in time order, with --samples"
    if any(a.value >= b.value for a, b in _neighbors_of_one_kind(levels)):
        raise InputError(f"{cause}; {way_out}")
    if not trusted and (by_chance or not tidy):
        raise InputError(f"{cause}; {way_out}, or confirm this order with --time-column")
    ranks = {level: rank for rank, level in enumerate(levels)}
    return Axis(fact, np.array([ranks[cell] for cell in fact.cells], float), "", fact.cells, [])


def _neighbors_of_one_kind(levels: list[str]) -> Iterator[tuple[Time, Time]]:
    pairs = pairwise(timed(levels).values())
    return ((a, b) for a, b in pairs if a.word == b.word and a.start == b.start)


def _refuse(facts: Facts) -> NoReturn:
    names = facts.names.cells
    if given := [fact for fact in facts.columns if fact.is_given]:
        raise InputError(
            f"{given[0].source}: cannot tell which of {listed([fact.name for fact in given])} "
            "gives the time; name it with --time-column"
        )
    times = read_times(names)
    if sum(map(bool, times)) < 2:
        raise NoTimes(
            f"{facts.source}: samples {listed(names, 4)} do not name times; {WAYS_OUT} "
            "(if they are genes, say so with --genes-in)"
        )
    untimed = [name for name, time in zip(names, times, strict=True) if time is None]
    raise NoTimes(
        f"{facts.source}: cannot tell whether {listed(untimed, 4)} is a time point; name the time "
        f"points with --columns, {WAYS_OUT}"
    )
