"""Read times out of samples' names, such as '30min', 'cdc15_10' or 'S9_R2'."""

import datetime
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

_SECONDS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?|mn|'": 60,
    "h|hrs?|hours?|hp[a-z]|hai": 3600,
    "d|days?|dp[a-z]|da[fipg]": 86_400,
    "w|wks?|weeks?|wp[a-z]|pcw": 604_800,
    "mo|mos|months?": 2_629_800,
    "y|yrs?|years?": 31_557_600,
}
_AMOUNT = r"((?:(?<![a-z\d])-)?\d+(?:[.,]\d+)?)"
_UNIT = "|".join(_SECONDS)
_AMOUNT_FIRST = re.compile(rf"{_AMOUNT}[ _.-]?({_UNIT})(?![a-z])(?:(\d\d) ?(?:min|m)?(?![a-z\d]))?")
_UNIT_FIRST = re.compile(rf"(?<![a-z])(days?|d|weeks?|wk|hours?|hr|min|month|year)[ _.]?{_AMOUNT}")
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d))?")
_REPLICATE = re.compile(
    r"(?<![a-z])((bio|tech|biological|technical)?[ _.-]?(rep|repl|replicate|repeat)[ _.#-]?(\d+|[a-z])"
    r"|(r|br|gsm|[sed]rr)\d+|(mouse|animal|donor|subject|patient|plant)[ _.-]?\d+)(?![a-z\d])"
)
_TRAILING_INDEX = re.compile(r"(?<=#)([ _.(-]*(\d\d?|[a-f])\)?|\.\.\.\d+)$")
_NUMBER = re.compile(_AMOUNT)
_SAYS_TIME = re.compile(r"(x|(.*[^a-z])?(t|tp|zt|ct|time|timepoint|time point|stage))?[ _.=]*")
_SAYS_OTHER = re.compile(
    r"(.*[^a-z])?(sample|array|chip|lane|lib|library|cell|gene|g|probe|feature|col|column|v|var"
    r"|unnamed|cond|condition|exp|run|batch|well|pc|ctrl|control|tumou?r|normal|case)[ _.:-]*"
)


@dataclass(frozen=True)
class Time:
    value: float  #: in seconds if there is a unit
    unit: int | None  #: in seconds
    series: str  #: what is left of the name; names that differ in it are not replicates
    certain: bool  #: the name says that the number is a time


def without_replicate(name: str) -> str:
    """'S9' for 'S9_R1'."""
    pattern = re.compile(_REPLICATE.pattern, re.IGNORECASE)
    return pattern.sub("", name).strip(" _.-,()") or name


def parse_times(names: Sequence[str]) -> list[Time | None]:
    """The time that each name gives. Bare numbers are judged by the names beside them."""
    texts = [_REPLICATE.sub("", name.lower()).strip(" _.,") for name in _without_copy_marks(names)]
    texts = [re.sub(r"^x(?=\d)", "", text).replace("\u2212", "-") for text in texts]  # R's 'X0h'
    times = [_with_unit(text) if len(text) < 200 else None for text in texts]
    alike = defaultdict(list)
    for index, text in enumerate(texts):
        if times[index] is None and len(text) < 200 and _NUMBER.search(text):
            pattern = _NUMBER.sub("#", text).rstrip(" _-")
            alike[re.sub(r"(?<=#)[ _.-]?[a-f]$", "", pattern)].append(index)
    for pattern, indices in alike.items():
        found = _numbered(pattern, [texts[index] for index in indices])
        for index, time in zip(indices, found, strict=False):
            times[index] = time
    return times


def _without_copy_marks(names: Sequence[str]) -> list[str]:
    """R and pandas turn a repeated '10' into '10', '10.1', '10.2'."""
    copies = defaultdict(list)
    for name in names:
        base, copy = match.groups() if (match := re.fullmatch(r"(.+)\.(\d)", name)) else (name, "0")
        copies[base].append(int(copy))
    counts = [len(each) for each in copies.values() if len(each) > 1]
    in_turn = all(each == list(range(len(each))) for each in copies.values())
    if in_turn and len(counts) > 1 and max(counts) < 9:
        return [re.sub(r"\.\d$", "", name) for name in names]
    return list(names)


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _with_unit(text: str) -> Time | None:
    if re.fullmatch(r"\d{4}-\d\d-\d\d([ t]\d\d:\d\d(:\d\d)?)?", text):
        try:
            since = datetime.datetime.fromisoformat(text) - datetime.datetime(1970, 1, 1)
        except ValueError:
            return None
        return Time(since.total_seconds(), 86_400, "date", True)
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        return Time(3600 * hours + 60 * minutes + seconds, 3600, "", True)
    if matches := list(_AMOUNT_FIRST.finditer(text)):
        # In '5m_nacl_2h' the first is a dose, and in 'day1_6h' both count.
        match = matches[-1] if len(matches) > 1 and len(matches[0][2]) == 1 else matches[0]
        amount, word, extra = match.groups()
    elif found := _UNIT_FIRST.search(text):
        match, (word, amount), extra = found, found.groups(), None
    else:
        return None
    unit = next(seconds for words, seconds in _SECONDS.items() if re.fullmatch(words, word))
    if extra and unit != 3600:
        return None
    series = _series(f"{text[: match.start()]}#{text[match.end() :]}")
    return Time(_number(amount) * unit + 60 * int(extra or 0), unit, series, True)


def _series(pattern: str) -> str:
    pattern = _TRAILING_INDEX.sub("", pattern.rstrip(" _-"))
    pattern = re.sub(r"(?<![a-z])(t|time)[ _.=]*#", "", pattern)
    return re.sub(r"[\W_]+", " ", pattern).strip()


def _numbered(pattern: str, texts: list[str]) -> list[Time]:
    """Names that differ only in numbers: the number that varies is the time."""
    slots = list(zip(*(_NUMBER.findall(text) for text in texts), strict=False))
    varying = [slot for slot, numbers in enumerate(slots) if len(set(numbers)) > 1]
    words = pattern.split("#")
    if len(varying) == 2 and not words[varying[1]].strip(" _.-") and _counts(slots[varying[1]]):
        del varying[1]  # 'T4_1', 'T4_2'
    said = [slot for slot in varying if words[slot] and _SAYS_TIME.fullmatch(words[slot])]
    slot = (said or varying or [len(slots) - 1])[-1]
    values = [_number(number) for number in slots[slot]]
    if _SAYS_OTHER.fullmatch(words[slot]) and _counts(slots[slot], up_to=len(texts)):
        return []
    if re.fullmatch(r"gene|g|probe|sample", words[slot].strip(" _")) or words[slot + 1].strip(
        " _)"
    ):
        return []  # an identifier, or a dose such as '10um'
    certain = (bool(_SAYS_TIME.fullmatch(words[slot])) and len(varying) > 0) or pattern in (
        "#",
        "t#",
    )
    if not certain and max(values) >= 10_000:
        return []
    rest = [other for other in varying if other != slot]
    return [
        Time(value, None, " ".join([_series(pattern), *(slots[i][row] for i in rest)]), certain)
        for row, value in enumerate(values)
    ]


def _counts(numbers: Sequence[str], up_to: int = 12) -> bool:
    """Whether the numbers are 1, 2, 3 and so on, as replicates and samples are."""
    distinct = {_number(number) for number in numbers}
    return len(distinct) <= up_to and distinct == {
        min(*distinct, 1) + i for i in range(len(distinct))
    }
