"""Find the times that a name spells out: '30min', 'day 3', 'ZT4', 'T2', '06:00' or a date."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass

from daskembed.readers.expression.vocabulary import (
    DAY,
    HOUR,
    INCIDENTAL_MARK,
    MINUTE,
    REPLICATE_MARK,
    SECONDS,
    UNITS,
    unit_named,
)

MARK = "\x01"  # stands for each letter of a replicate's mark, so that places in a name hold
MAX_NAME_LENGTH = 300
NUMBER = r"(?<!\d)(?P<number>\d+(?:[.,p]\d+)?)"

_UNIT = "|".join(spellings for _, _, spellings in UNITS).replace("|zt|ct", "")
_END = r"(?:(?![a-z])|(?-i:(?<=[hrn])(?=[A-Z])))"  # '24hWT' holds a time, and '10mM' does not
_ALONE = r"(?![\d.,]\d|\d|[a-z]{2})"
_GENE_ENDING = re.compile(r"(?i)(?<!\bt)(?<!_t)(?<!\bx)(?<=[a-z])\d+[smdwy](?![a-z])")  # YAL053W
#: The letters of 'ZT4_M' and '4_D' are a sex and a replicate.
_LETTER_APART = re.compile(r"([\d.]+[ _.-][SMDWY]|(?<=[A-Za-z])[\d.]+[ _.-][smdwy])(?![A-Za-z])")


@dataclass(frozen=True)
class Time:
    """A time, and where in a name it stands."""

    value: float  #: in seconds if there is a unit
    unit: str
    start: int
    end: int
    digits: int  #: where its number starts
    word: str = ""  #: how the unit was spelt; 'clock' and 'date' for those

    @property
    def is_firm(self) -> bool:
        """Whether it can be nothing else. 'D1' may be a donor, 'CT1' a control and '5M' a dose."""
        return bool(self.unit) and self.word not in ("ct", "s", "m", "d", "w", "y", "date")


def amount(text: str) -> float:
    return float(re.sub("[,pP]", ".", text))


def masked(name: str) -> str:
    """The name with the marks of replicates blotted out."""
    for mark in (REPLICATE_MARK, INCIDENTAL_MARK):
        name = mark.sub(lambda match: MARK * len(match[0]), name)
    return name.replace("\u2212", "-")


def _time(match: re.Match[str], value: float, unit: str, word: str) -> Time:
    return Time(value, unit, match.start(), match.end(), match.start("number"), word.lower())


def _date(match: re.Match[str]) -> Time | None:
    try:
        moment = datetime.datetime.fromisoformat(match[0])
    except ValueError:
        return None
    return _time(match, (moment - datetime.datetime(1970, 1, 1)).total_seconds(), "d", "date")


def _clock(match: re.Match[str]) -> Time:
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups()[1:])
    value = days * DAY + hours * HOUR + minutes * MINUTE + seconds
    return _time(match, value, "h", "clock" if match["days"] is None else "duration")


def _days_and_hours(match: re.Match[str]) -> Time:
    return _time(match, int(match["number"]) * DAY + int(match["hours"]) * HOUR, "h", "h")


def _hours_and_minutes(match: re.Match[str]) -> Time:
    return _time(match, int(match["number"]) * HOUR + int(match["minutes"]) * MINUTE, "h", "h")


def _with_unit(match: re.Match[str]) -> Time | None:
    if any(pattern.match(match.string, match.start()) for pattern in (_GENE_ENDING, _LETTER_APART)):
        return None
    unit = unit_named(match["unit"])
    return _time(match, amount(match["number"]) * SECONDS[unit], unit, match["unit"])


def _without_unit(match: re.Match[str]) -> Time:
    return _time(match, amount(match["number"]), "", "t")


#: Where two overlap, the earlier holds.
_FORMS: tuple[tuple[str, Callable[[re.Match[str]], Time | None]], ...] = (
    (r"(?<!\d)(?P<number>\d{4})-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?(?!\d)", _date),
    (r"(?<!\d)(?P<number>(?:(?P<days>\d+) days?,? )?(\d+)):([0-5]\d)(?::([0-5]\d))?", _clock),
    (r"(?<![\d.])(?P<number>\d+) ?d ?(?P<hours>[01]?\d|2[0-3]) ?h(?![a-z])", _days_and_hours),
    (
        r"(?<![\d.])(?P<number>\d+) ?hr?(?: (?=\d\d ?m))?(?P<minutes>[0-5][05]|[0-5]\d(?= ?m))"
        r" ?(?:min|m)?(?![a-z\d])",
        _hours_and_minutes,
    ),
    # In 'Col-0_day3' and '2_D1' the unit belongs to the number after it.
    (rf"{NUMBER}(?:[ _.-](?![a-z]+\d|(?:d|day)-\d))?(?P<unit>{_UNIT}){_END}", _with_unit),
    (
        r"(?:(?<![a-z])|(?=day|week|zt))(?P<unit>days?|d|weeks?|wk|hours?|hr|min|month|year|zt|ct"
        rf"|div|[hd]p[fi])[ _.]?[-+]?{NUMBER}{_ALONE}",
        _with_unit,
    ),
    (
        rf"(?<![a-z])(?:time[ _.]?point|time|tp|t|stage)[ _.=]*[-+]?{NUMBER}{_ALONE}",
        _without_unit,
    ),
)
_COMPILED = [(re.compile(pattern, re.IGNORECASE), read) for pattern, read in _FORMS]


def mentions(text: str) -> list[Time]:
    """The times in a masked name, without their signs. Those with a unit outrank 'T1'."""
    found: list[Time] = []
    if len(text) > MAX_NAME_LENGTH or not re.search(r"\d", text):
        return found
    for pattern, read in _COMPILED:
        for match in pattern.finditer(text):
            overlaps = any(match.start() < time.end and time.start < match.end() for time in found)
            if not overlaps and (time := read(match)):
                found.append(time)
    return [time for time in found if time.unit] or found
