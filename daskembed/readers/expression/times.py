"""Read times out of samples' names, such as '30min', 'cdc15_10' or 'S9_R2'."""

import datetime
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

_DAY, _MONTH = 86_400, 2_629_800
_SECONDS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?|mn|'": 60,
    "h|hrs?|hours?|hp[a-z]|hai": 3600,
    "d|days?|dp[a-z]|da[fipg]": _DAY,
    "w|wks?|weeks?|wp[a-z]|pcw": 604_800,
    "mo|mos|months?": _MONTH,
    "y|yrs?|years?": 31_557_600,
}
_AMOUNT = r"((?:(?<![a-z\d])-)?\d+(?:[.,]\d+)?)"
_UNIT = "|".join(_SECONDS)
_AMOUNT_FIRST = re.compile(rf"{_AMOUNT}[ _.-]?({_UNIT})(?![a-z])(?:(\d\d) ?(?:min|m)?(?![a-z\d]))?")
_UNIT_FIRST = re.compile(rf"(?<![a-z])(days?|d|weeks?|wk|hours?|hr|min|month|year)[ _.]?{_AMOUNT}")
_THOUSANDS_OR_DECIMAL = re.compile(r"(?<!\d)[1-9]\d{0,2},\d{3}(?!\d)")
_BARE_M = re.compile(r"\d[ _.-]?m(?![a-z])")
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d))?")
_REPLICATE = re.compile(
    r"(?<![a-z])((bio|tech|biological|technical)?[ _.-]?rep(l|licate|eat)?[ _.#-]?(\d+|[a-z])"
    r"|(r|br|gsm|[sed]rr)\d+|(mouse|animal|donor|subject|patient|plant)[ _.-]?\d+)(?![a-z\d])",
    re.IGNORECASE,
)
_TRAILING_INDEX = re.compile(r"(?<=#)([ _.(-]*(0?\d|1[0-2]|[a-f])\)?|\.\.\.\d+|_s\d+)$")
_MEASURE = re.compile(r"([ _.]+\(?(tpm|[fr]pkm|cpm|counts?|sorted|bam|cel|txt|gz)\)?)+$")
_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?e[-+]?\d\d?")
_GENE_ENDING = re.compile(r"(?<!\bt)(?<!_t)(?<=[a-z])\d+[smdwy](?![a-z])")  # YAL053W, CD3D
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
    return _REPLICATE.sub("", name).strip(" _.-,()") or name


def parse_times(names: Sequence[str]) -> list[Time | None]:
    """The time that each name gives. Bare numbers are judged by the names beside them."""
    texts = [_plain(name) for name in _without_copy_marks(names)]
    if len({match[0] for text in texts if (match := _MEASURE.search(text))}) == 1:
        texts = [_MEASURE.sub("", text) for text in texts]
    present = set(texts)
    # After 'T1c', 'T1d' is a fourth replicate and not a day.
    texts = [re.sub(r"d$", "c", text) if text[:-1] + "c" in present else text for text in texts]
    times = _settle_months(texts, _past_midnight(texts, [_with_unit(text) for text in texts]))
    alike = defaultdict(list)
    for index, text in enumerate(texts):
        if times[index] is None and _NUMBER.search(text):
            pattern = _NUMBER.sub("#", text).rstrip(" _-")
            alike[re.sub(r"(?<=#)[ _.-]?[a-f]$", "", pattern)].append(index)
    for pattern, indices in alike.items():
        found = _numbered(pattern, [texts[index] for index in indices])
        for index, time in zip(indices, found, strict=False):
            times[index] = time
    return times


def _plain(name: str) -> str:
    if len(name) > 200 or _THOUSANDS_OR_DECIMAL.search(name):
        return ""
    text = _REPLICATE.sub("", name.lower()).strip(" _.,").replace("\u2212", "-")
    text = re.sub(r"^x(?=\d)", "", text)  # R writes '0h' as 'X0h'
    return f"{float(text):f}" if _SCIENTIFIC.fullmatch(text) else text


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
        return Time(since.total_seconds(), _DAY, "date", True)
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        return Time(3600 * hours + 60 * minutes + seconds, 3600, "", True)
    matches = list(_AMOUNT_FIRST.finditer(text))
    if matches := [each for each in matches if not _GENE_ENDING.match(text, each.start())]:
        match = matches[-1] if len(matches[0][2]) == 1 else matches[0]  # a dose in '5m_nacl_2h'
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


def _past_midnight(texts: list[str], times: list[Time | None]) -> list[Time | None]:
    """'22:00, 02:00, 06:00' are one night, and not three spans out of order."""
    clocks = {i: t for i, t in enumerate(times) if t and _CLOCK.fullmatch(texts[i])}
    given = list(dict.fromkeys(time.value for time in clocks.values()))
    if len(given) < 3 or max(given) >= _DAY:
        return times
    moved = [value + _DAY * (value < given[0]) for value in given]
    if moved != sorted(moved):
        return times
    later = {i: replace(t, value=t.value + _DAY) for i, t in clocks.items() if t.value < given[0]}
    return [later.get(i, time) for i, time in enumerate(times)]


def _settle_months(texts: list[str], times: list[Time | None]) -> list[Time | None]:
    """'3m' is in minutes, but in months beside weeks or years. Beside days alone it is in doubt."""
    bare = {i for i, t in enumerate(times) if t and t.unit == 60 and _BARE_M.search(texts[i])}
    finest = min((t.unit or 0 for i, t in enumerate(times) if t and i not in bare), default=0)
    if finest < _DAY:
        return times

    def settled(time: Time) -> Time | None:
        return (
            None if finest == _DAY else replace(time, value=time.value / 60 * _MONTH, unit=_MONTH)
        )

    return [settled(time) if time and i in bare else time for i, time in enumerate(times)]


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
    said = [slot for slot in range(len(slots)) if _SAYS_TIME.fullmatch(words[slot])]
    candidates = [slot for slot in varying if slot in said and words[slot]] or varying or said[:1]
    slot = candidates[-1] if candidates else len(slots) - 1
    values = [_number(number) for number in slots[slot]]
    before, after = words[slot], words[slot + 1].strip(" _)")
    if after or (_SAYS_OTHER.fullmatch(before) and not _like_a_course(values)):
        return []  # a dose such as '10um', or a count such as 'sample_3'
    certain = bool(_SAYS_TIME.fullmatch(before)) and (bool(varying) or pattern in ("#", "t#"))
    if (max(values) >= 10_000 and not certain) or re.fullmatch(r"gene|g|probe", before.strip(" _")):
        return []  # an accession
    rest = [other for other in varying if other != slot]
    # Beside 't1', 't1_2' is a replicate, but 't1_5' may be 1.5.
    rest += [i for i in range(slot + 1, len(slots)) if set(slots[i]) <= {"5", "25", "75"}]
    return [
        Time(value, None, " ".join([_series(pattern), *(slots[i][row] for i in rest)]), certain)
        for row, value in enumerate(values)
    ]


def _like_a_course(values: list[float]) -> bool:
    """'control_0, control_15, control_30' are times; 'sample_0, sample_1, sample_2' are not."""
    return min(values) == 0 and max(values) >= len(set(values))


def _counts(numbers: Sequence[str]) -> bool:
    """Whether the numbers are 1, 2, 3 and so on, as those of replicates are."""
    distinct = sorted({_number(number) for number in numbers})
    return len(distinct) <= 12 and distinct == list(range(1, len(distinct) + 1))
