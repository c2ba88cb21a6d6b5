"""Read the times of a set of names together, since each name says how to read the others."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from daskembed.errors import InputError
from daskembed.readers.expression.marks import masked_together
from daskembed.readers.expression.mentions import MARK, Time, amount, masked, mentions
from daskembed.readers.expression.numbered import counts_from_one, numbered_times
from daskembed.readers.expression.vocabulary import DAY, MONTH, SECONDS
from daskembed.wording import listed, shown

_PLAIN_NUMBER = re.compile(r"[Xx]?(-?\d+(?:[.,]\d+)?(?:e[-+]?\d\d?)?)")  # R writes '0' as 'X0'
_ZERO = re.compile(r"(?i)(?<![a-z\d.,])[tx]?0+(?![a-z\d]|[.,]\d)")
_SEPARATORS = " _.-(=:,/"

Times = list[Time | None]


class Ambiguous(InputError):
    """Two readings fit. The message gives the cause; whoever catches it adds the way out."""


@dataclass
class _Found:
    """A name that gives a time."""

    name: str
    text: str  #: the name, masked
    time: Time

    @property
    def before(self) -> str:
        return self.text[: self.time.digits]

    @property
    def number(self) -> str:
        return re.split(r"[^\d.,]", self.text[self.time.digits : self.time.end])[0].rstrip(".,")


def read_times(names: Sequence[str]) -> Times:
    """The time that each name gives. Raises `Ambiguous` rather than choose between readings."""
    texts = masked_names(names)
    times = _chosen(names, [_mentioned(text) for text in texts])
    if _prove_little(times):
        times = numbered_times(texts) or times
    times = _with_zeros(texts, times)
    times = _signed(names, texts, times)
    times = _past_midnight(_with_months(names, times))
    found = [_Found(names[i], texts[i], time) for i, time in enumerate(times) if time]
    for check in (_check_sign, _check_decimals, _check_points, _check_origins):
        check(found)
    return times


def _prove_little(times: Times) -> bool:
    """As one weak mention does, or 'T0, T6' beside 'C0, C6', where T is a condition."""
    found = [time for time in times if time]
    if any(time.is_firm for time in found):
        return False
    are_only_some = len(found) < len(times) and all(time.word == "t" for time in found)
    return are_only_some or len({time.value for time in found}) < 2


def timed(names: Sequence[str]) -> dict[int, Time]:
    """The names that spell out a time or are a number, however they are to be read."""
    found = (_mentioned(masked(name)) for name in names)
    return {index: times[0] for index, times in enumerate(found) if times}


def parse_times(names: Sequence[str]) -> Times:
    """As `read_times`; but where two readings fit, the first time that each name spells out."""
    try:
        return read_times(names)
    except Ambiguous:
        found = timed(names)
        return [found.get(index) for index in range(len(names))]


def masked_names(names: Sequence[str]) -> list[str]:
    """Blot out replicates' marks, with those that only the other names reveal."""
    texts = masked_together(names)
    if _end_in_copy_numbers(texts):
        texts = [re.sub(r"\.\d$", MARK * 2, text) for text in texts]
    # After 'T1c', 'T1d' is a fourth replicate and not a day.
    present = {text.lower() for text in texts}
    lettered = [re.search(r"(?i)\d[ _.-]?d$", text) for text in texts]
    return [
        text[:-1] + MARK if match and text[:-1].lower() + "c" in present else text
        for text, match in zip(texts, lettered, strict=True)
    ]


def _end_in_copy_numbers(texts: list[str]) -> bool:
    """R turns a repeated '10' into '10', '10.1', '10.2', and people write 'CT2.1', 'CT2.2'."""
    copies = defaultdict(list)
    for text in texts:
        base, copy = match.groups() if (match := re.fullmatch(r"(.+)\.(\d)", text)) else (text, 0)
        copies[base].append(int(copy))
    numbers = {number for each in copies.values() for number in each}
    if sum(len(each) > 1 for each in copies.values()) < 2 or max(numbers) > 8:
        return False
    in_turn = all(sorted(each) == list(range(len(each))) for each in copies.values())
    return in_turn or counts_from_one(numbers)


def _mentioned(text: str) -> list[Time]:
    if number := _PLAIN_NUMBER.fullmatch(text.rstrip(MARK + " _")):
        digits = number.start(1) + number[1].startswith("-")
        return [Time(abs(amount(number[1])), "", 0, number.end(), digits, "number")]
    return mentions(text)


def _chosen(names: Sequence[str], found: list[list[Time]]) -> Times:
    """One time for each name. The age in '8wk_2h, 8wk_4h' stays the same while the time moves."""
    values, partners = defaultdict(set), defaultdict(set)
    for times in found:
        for time in times:
            values[time.unit].add(time.value)
            partners[time.value].add(tuple(each.value for each in times))
    chosen: Times = []
    for name, times in zip(names, found, strict=True):
        if len(times) > 1:
            times = [t for t in times if len(values[t.unit]) > 1 or len(partners[t.value]) == 1]
            if len(times) != 1:
                raise Ambiguous(f"{shown(name)} names two times")
        chosen.append(times[0] if times else None)
    if any(time and time.word == "number" for time in chosen) and not all(chosen):
        return _with_indexed_numbers(names, chosen)
    return chosen


def _with_indexed_numbers(names: Sequence[str], times: Times) -> Times:
    """Beside the plain numbers '2' and '4', the name '4_2' starts with its time."""
    starts = (re.match(r"[Xx]?(\d+(?:\.\d+)?)[ _-]?(?:\d+|[A-Za-z])$", name) for name in names)
    return [
        time or (match and Time(amount(match[1]), "", 0, match.end(1), match.start(1), "number"))
        for time, match in zip(times, starts, strict=True)
    ]


def _with_zeros(texts: list[str], times: Times) -> Times:
    """Among times with a unit, zero needs none: '0', '30min', '1h'. Other numbers do."""
    units = [time.unit for time in times if time and time.unit]
    if not units:
        return times

    def zero(text: str) -> Time | None:
        match = _ZERO.search(text)
        return match and Time(0, units[0], match.start(), match.end(), match.end() - 1)

    return [t if t and t.unit else zero(text) for text, t in zip(texts, times, strict=True)]


def _lead(text: str, time: Time) -> str:
    """The word before a time's number, with what joins them."""
    return re.split(rf"[ _.,/-](?=[^\W_]|{MARK})", text[: time.digits])[-1]


def _signed(names: Sequence[str], texts: list[str], times: Times) -> Times:
    """A hyphen is a minus in '-2h', 'WT_-2h' and 'ZT-2, ZT2', but not in 'WT-0h, WT-2h'."""
    before = {i: _lead(texts[i], time) for i, time in enumerate(times) if time}
    others = {text.removesuffix("+") for text in before.values() if not text.endswith("-")}
    apart = {text[:-1] for text in others if text[-1:] in tuple(_SEPARATORS)}
    signed, joined = list(times), []
    for index, text in before.items():
        time, stem = times[index], text[:-1]
        if time is None or not text.endswith("-"):
            continue
        if not stem or stem[-1] in _SEPARATORS or stem in others:
            signed[index] = replace(time, value=-time.value, start=min(time.start, time.digits - 1))
        elif stem in apart and time.value:
            raise Ambiguous(f"the hyphen in {shown(names[index])} may be a minus")
        elif time.start < time.digits:
            joined.append(time.value)
    if len(falling := list(dict.fromkeys(joined))) > 1 and all(a > b for a, b in pairwise(falling)):
        raise Ambiguous(f"the hyphens in {listed(names, 3)} may be minus signs")
    if any(time and time.value < 0 for time in signed):  # only then is '+' no mark of a treatment
        for index, text in before.items():
            if text.endswith("+") and (time := signed[index]):
                signed[index] = replace(time, start=min(time.start, time.digits - 1))
    return signed


def _with_months(names: Sequence[str], times: Times) -> Times:
    """'3m' is in minutes, but in months beside weeks or years. Beside days alone it is in doubt."""
    bare = [index for index, time in enumerate(times) if time and time.word == "m"]
    units = (SECONDS[time.unit] for time in times if time and time.value and time.word != "m")
    finest = min(units, default=0) if bare else 0
    if finest < DAY:
        return times
    if finest == DAY:
        raise Ambiguous(f"{shown(names[bare[0]])} may be in minutes or in months")
    return [
        replace(t, value=t.value / 60 * MONTH, unit="months") if t and t.unit == "min" else t
        for t in times
    ]


def _past_midnight(times: Times) -> Times:
    """'22:00, 02:00, 06:00' are one night, and not three spans out of order."""
    given = list(dict.fromkeys(time.value for time in times if time and time.word == "clock"))
    if len(given) < 3 or max(given) >= DAY:
        return times
    moved = [value + DAY * (value < given[0]) for value in given]
    if moved != sorted(moved):
        return times
    return [replace(t, value=t.value + DAY) if t and t.value < given[0] else t for t in times]


def _check_sign(found: list[_Found]) -> None:
    """Stop at 'minus2h', '2h before', and R's spelling of '-2h', which is 'X.2h'."""
    before = r"(?i)(?<![a-z])((minus|pre|before|prior)[ _.-]?|t?(?-i:m))$|^x\.$"
    after = r"(?i)[ _.-]?(before|prior|pre)(?![a-z])"
    worded = [
        each
        for each in found
        if re.search(before, each.before) or re.match(after, each.text[each.time.end :])
    ]
    if len(worded) < len(found) and any(each.time.value for each in worded):
        raise Ambiguous(f"the time in {shown(worded[0].name)} may be negative")


def _check_decimals(found: list[_Found]) -> None:
    """Stop at '0_5h', '1,440 min' and 'H1.0.5h'."""
    split = [each for each in found if re.search(r"(?i)(?<![a-su-wyz\d])\d+[_-]$", each.before)]
    if 0 < len(split) < len(found) and {each.number for each in split} <= {"5", "25", "75"}:
        raise Ambiguous(f"the time in {shown(split[0].name)} may be a fraction")
    for each in found:
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", each.number):
            raise Ambiguous(f"the comma in {shown(each.name)} may mark decimals or thousands")
        if re.search(r"\d\.$", each.before):
            raise Ambiguous(f"either point in {shown(each.name)} may be the decimal one")


def _check_points(found: list[_Found]) -> None:
    """Stop at 'sh1.2h, sh1.4h' and 'WT.1.2h, WT.2.2h', whose points need not be decimal."""
    whole = {_lead(each.text, each.time) for each in found if "." not in each.number}
    for each in found:
        lead = _lead(each.text, each.time)
        ends_a_word = re.fullmatch(r"(?i)(?![xt]$).*[a-z]-?", lead)
        if (
            ends_a_word
            and each.time.unit
            and each.time.start == each.time.digits
            and lead not in whole
        ):
            raise Ambiguous(f"the point in {shown(each.name)} may only part two numbers")
    if not whole:
        pairs = {tuple(map(int, re.findall(r"\d+", each.number))) for each in found}
        wholes, fractions = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
        crossed = len(pairs) == len(wholes) * len(fractions) and any(each.before for each in found)
        if crossed and not fractions <= {0, 5, 25, 50, 75}:
            raise Ambiguous(f"the point in {shown(found[0].name)} may only part two numbers")


def _check_origins(found: list[_Found]) -> None:
    """Weeks after conception ('pcw') and months after birth do not lie on one axis."""
    examples = {}
    for each in found:
        if each.time.value and each.time.unit not in ("s", "min"):
            event = re.fullmatch(r"[hdw][pa]([a-x])|p(c)w|(date)", each.time.word)
            examples["".join(event.groups("")) if event else ""] = each.name
    if len(examples) > 1:
        raise Ambiguous(f"{listed(list(examples.values()))} count from different events")
