"""What samples' names say besides the time and the replicate. All of that is the condition."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from daskembed.readers.expression.marks import replicate_marks
from daskembed.readers.expression.mentions import MARK, MAX_NAME_LENGTH, Time
from daskembed.readers.expression.numbered import counts_from_one
from daskembed.readers.expression.times import Ambiguous, masked_names
from daskembed.readers.expression.vocabulary import (
    CONTROL,
    FACTOR,
    QUANTITY,
    SPREAD,
    words,
)
from daskembed.wording import listed, shown

_TIME = "\x02"  # stands where the time was
_SEPARATOR = rf"\s_.,;:/\\|()\[\]{MARK}-"
_PART = re.compile(
    rf"(?P<joint>[{_SEPARATOR}]*?)"
    rf"(?P<text>{_TIME}|[+-]/[+-]|(?:\d\.(?=\d)|[^{_TIME}{_SEPARATOR}])+)"
)
_INDEX = re.compile(
    r"(?<![\d.])\d+$|^([A-Za-z]|[Ii]{2,3}|IV)$|(?<=[a-z]{2})[A-Z]$|(?<=[A-Z]{2})[a-z]$"
)
_WELL = re.compile(r"[A-P](0[1-9]|1\d|2[0-4])")
_ROMAN = ("i", "ii", "iii", "iv")


@dataclass
class _Part:
    """A piece of a name between separators. 'WT2' has the stem 'WT' and the index '2'."""

    joint: str
    stem: str
    index: str

    @property
    def text(self) -> str:
        return (self.stem + self.index).casefold()

    def erase(self) -> None:
        self.stem = self.index = ""


Name = list[_Part]


def conditions_in(
    names: Sequence[str], mentioned: Sequence[Time | None], times: Sequence[float], check: bool
) -> list[str]:
    """Each name without its time, its replicate and its serial number.

    `mentioned` says where each name gives its time, if it does. With `check`, raises
    `Ambiguous` where what is left may be no condition.
    """
    if all(_WELL.fullmatch(name) for name in names):
        return [""] * len(names)
    parted = [_parts(*each) for each in zip(masked_names(names), mentioned, strict=True)]
    if not all(mentioned):
        _erase_words_for_times(parted, times)
    _erase_identifiers(parted)
    parted = _tidy(parted)
    _erase_serial_numbers(parted, times)
    parted = _tidy(parted)
    if len(replicate_marks(names)) < 2:
        _erase_replicate_indices(parted)
    parted = _tidy(parted)
    labels = _labels(parted)
    if check:
        _check_numbers(names, parted)
        _check_quantities(labels)
    return labels


def _parts(text: str, time: Time | None) -> Name:
    if time is not None:
        before = re.sub(r"(?i)(?<![a-z])(t|tp|time)[ _.=]*$|^x$", "", text[: time.start])
        text = before + _TIME + text[time.end :].lstrip(" #")  # '2h#1' is '2h_1'
    parts = []
    for match in _PART.finditer(text[:MAX_NAME_LENGTH]):
        piece = match["text"]
        cut = index.start() if (index := _INDEX.search(piece)) else len(piece)
        parts.append(_Part(match["joint"].replace(MARK, "")[:1], piece[:cut], piece[cut:]))
    return parts


def _tidy(parted: list[Name]) -> list[Name]:
    """Without the parts that were erased."""
    return [[part for part in name if part.text] for name in parted]


def _occurrences(parted: list[Name]) -> Counter[str]:
    return Counter(text for name in parted for text in {part.text for part in name})


def _erase_words_for_times(parted: list[Name], times: Sequence[float]) -> None:
    """'early' in 'WT_early, KO_early' is in all the names of one time, and in no other."""
    times_of, samples, occurrences = defaultdict(set), Counter(times), _occurrences(parted)
    for name, time in zip(parted, times, strict=True):
        for part in name:
            times_of[part.text].add(time)
    for name, time in zip(parted, times, strict=True):
        for part in name:
            whole_time = len(times_of[part.text]) == 1 and occurrences[part.text] == samples[time]
            if whole_time and samples[time] > 1:
                part.stem, part.index = _TIME, ""


def _erase_identifiers(parted: list[Name]) -> None:
    """Parts of which every name has its own: 'K01412', 'libA'. Of 'WT7, KO8' the letters stay."""
    occurrences = _occurrences(parted)
    own = [[part for part in name if occurrences[part.text] == 1] for name in parted]
    own = [sorted(parts, key=lambda part: not part.index) for parts in own]
    for parts in zip(*own, strict=False):
        letters = [re.sub(r"[\d.]", "", part.stem) for part in parts]
        counts = Counter(letters)
        shared = 2 * sum(counts[each] > 1 for each in letters) > len(letters)
        for part, stem in zip(parts, letters, strict=True):
            part.stem, part.index = stem if shared else "", ""


def _erase_serial_numbers(parted: list[Name], times: Sequence[float]) -> None:
    """Among names of one pattern, an index that never comes back at another time."""
    patterns = defaultdict(list)
    for name, time in zip(parted, times, strict=True):
        pattern = tuple((part.stem.casefold(), bool(part.index)) for part in name)
        patterns[pattern].append((name, time))
    for members in patterns.values():
        moments = [time for _, time in members]
        for parts in zip(*(name for name, _ in members), strict=True):
            indices = [part.index for part in parts]
            distinct, pairs = len(set(indices)), len(set(zip(indices, moments, strict=True)))
            one_each = distinct in (len(parts), len(set(moments)))  # for each sample, or each time
            if len(set(moments)) > 1 and distinct == pairs and one_each:
                for part in parts:
                    part.index = ""


def _erase_replicate_indices(parted: list[Name]) -> None:
    """The last index of each name, if these count 1, 2, 3 or A, B, C where replicates' do."""
    occurrences = _occurrences(parted)
    shared = {text for text, count in occurrences.items() if count == len(parted)} - {_TIME}
    # Parts that end every name, as in '0h_1_tpm', hide nothing.
    parted = [list(dropwhile(lambda p: p.text in shared, reversed(name)))[::-1] for name in parted]
    after_time = [name[-1] for name in parted if _ends_with_index(name) and _follows_time(name)]
    if after_time:
        unnumbered = len(after_time) < len(parted)  # '4h, 4h_2'
        if _are_counted([part.index for part in after_time], from_two=unnumbered):
            for part in after_time:
                part.erase()
        return
    places = [max((i for i, part in enumerate(name) if part.index), default=-1) for name in parted]
    if min(places) >= 0 and _count_replicates_of_words(parted, places):
        for name, place in zip(parted, places, strict=True):
            name[place].index = ""
    elif _start_with_a_count(parted):
        for name in parted:
            name[0].erase()


def _start_with_a_count(parted: list[Name]) -> bool:
    """True of '1_0h, 2_0h'; false of 'A_0h, B_0h'."""
    starts = [name[0].text if name else "" for name in parted]
    return all(map(str.isdecimal, starts)) and _are_counted(starts)


def _ends_with_index(name: Name) -> bool:
    return bool(name) and not name[-1].stem


def _follows_time(name: Name) -> bool:
    return len(name) > 1 and name[-2].stem == _TIME


def _count_replicates_of_words(parted: list[Name], places: list[int]) -> bool:
    """True of 'WT1, WT2, KO1, KO2' and 'liver_1, liver_2'; false of 'sh1, sh2' and 'A, B'."""
    indices = defaultdict(set)
    for name, place in zip(parted, places, strict=True):
        if name[place].stem and name[place].index.isalpha():
            return False  # the letter of 'IFNa' is part of its word
        word = name[place].stem.casefold() or (name[place - 1].text if place else "")
        indices[word].add(name[place].index)
    if "" in indices or _TIME in indices or not _are_counted(list(set.union(*indices.values()))):
        return False
    if sum(len(each) > 1 for each in indices.values()) > 1:
        return True
    numbered = [word for word, each in indices.items() if len(each) > 1]
    trailing = all(_ends_with_index(name) and name[-1].index.isdecimal() for name in parted)
    return all(CONTROL.fullmatch(w) or (trailing and not FACTOR.fullmatch(w)) for w in numbered)


def _are_counted(indices: list[str], from_two: bool = False) -> bool:
    indices = [index.lower() for index in indices]
    if all(index.isdecimal() for index in indices):
        numbers = [int(index) for index in indices]
    elif all(index in _ROMAN for index in indices):
        numbers = [_ROMAN.index(index) + 1 for index in indices]
    elif all(len(index) == 1 and index.isalpha() for index in indices):
        numbers = [ord(index) - ord("a") + 1 for index in indices]
    else:
        return False
    return counts_from_one([*numbers, 1] if from_two else numbers)


def _labels(parted: list[Name]) -> list[str]:
    """The names as they were spelt, less the parts that all share, if a word is then left."""
    parted = [[part for part in name if part.stem != _TIME] for name in parted]
    occurrences = _occurrences(parted)
    short = [[part for part in name if occurrences[part.text] < len(parted)] for name in parted]
    if any(part.stem for name in short for part in name):
        parted = short
    spellings: dict[tuple[str, ...], str] = {}
    for name in parted:
        pieces = [(part.joint or "_") + part.stem + part.index for part in name]
        spellings.setdefault(_key(name), "".join(pieces)[1:])
    return [spellings[_key(name)] for name in parted]


def _key(name: Name) -> tuple[str, ...]:
    return tuple(part.text for part in name)


def _check_numbers(names: Sequence[str], parted: list[Name]) -> None:
    """In 'D1_8' and 't1_5' the last number may be hours, or a fraction."""
    after = [
        next((b.index for a, b in pairwise(name) if _is_bare_after(a, b)), "") for name in parted
    ]
    if len(set(after)) > 1:
        example = names[after.index(max(after))]
        raise Ambiguous(f"the {max(after)} in {shown(example)} may be part of its time")


def _is_bare_after(first: _Part, second: _Part) -> bool:
    return first.stem == _TIME and not second.stem and second.index.isdecimal()


def _check_quantities(labels: list[str]) -> None:
    """'0h_tpm, 0h_count' and '0h, 0h_sd' are not two conditions."""
    distinct = list(dict.fromkeys(labels))
    quantities = {frozenset(filter(QUANTITY.fullmatch, words(label))) for label in distinct}
    spreads = "" in distinct and any(SPREAD.fullmatch(label.lower()) for label in distinct)
    if len(quantities) > 1 or spreads:
        raise Ambiguous(f"the columns hold different quantities: {listed(distinct, 4)}")
