"""Tell whether bare numbers in names, as in 'alpha7' or 'cdc15_10', are times."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import pairwise

from daskembed.readers.expression.mentions import MARK, MAX_NAME_LENGTH, NUMBER, Time, amount
from daskembed.readers.expression.vocabulary import COUNTED, FACTOR

_NUMBER = re.compile(rf"{NUMBER}(?!\d|[.,]\d|[a-zA-Zµμ°%]{{2}}|[g-zG-Z%])")  # not a dose: '10uM'
_INDEX = re.compile(rf"(?<=\d)[ _-](\d\d?){MARK}*$")
_PLACES = (0, 1, 2, -1, -2, -3)  # names may differ in how many numbers come before or after


def counts_from_one(numbers: Collection[float]) -> bool:
    return set(numbers) == set(range(1, len(set(numbers)) + 1))


def numbered_times(texts: list[str]) -> list[Time | None] | None:
    """The one number of each masked name that runs like a time course, if there is just one."""
    if not texts or max(map(len, texts)) > MAX_NAME_LENGTH:
        return None
    indices = [int(match[1]) if (match := _INDEX.search(text)) else 1 for text in texts]
    if counts_from_one(indices):
        texts = [_INDEX.sub(MARK, text) for text in texts]
    numbers = [list(_NUMBER.finditer(text)) for text in texts]
    readings = {}
    for place in _PLACES:
        if all(-len(each) <= place < len(each) for each in numbers):
            matches = [each[place] for each in numbers]
            if _run_like_times(matches):
                readings[tuple(match.span() for match in matches)] = matches
    # In 'cdc15_10' and '37C_10' the first number is part of a word.
    fitting = list(readings.values())
    fitting = [each for each in fitting if not any(map(_is_in_a_word, each))] or fitting
    if len(fitting) != 1:
        return None
    return [Time(amount(each[0]), "", *each.span(), each.start()) for each in fitting[0]]


def _is_in_a_word(number: re.Match[str]) -> bool:
    before, after = number.string[: number.start()], number.string[number.end() :]
    return bool(re.search(r"[A-Za-z]{2}$", before) or re.match(r"[A-Za-z][ _.-]", after))


def _word_before(number: re.Match[str]) -> str:
    return re.split(r"[\W\d_]", number.string[: number.start()].rstrip(" _.:-"))[-1].lower()


def _run_like_times(numbers: list[re.Match[str]]) -> bool:
    """Times start near zero or keep a step. Serial numbers and libraries' numbers do neither."""
    by_word = defaultdict(set)
    for number in numbers:
        by_word[_word_before(number)].add(amount(number[0]))
    values = sorted(set.union(*by_word.values()))
    # The conditions of one course share their times, unlike 'E12, E15, P0, P7'.
    shared = set.intersection(*by_word.values())
    if len(shared) < 2 or 2 * len(shared) <= min(map(len, by_word.values())) or values[-1] >= 1e4:
        return False
    if all(FACTOR.fullmatch(word) for word in by_word):
        return False
    step, repeats = Counter(round(b - a, 6) for a, b in pairwise(values)).most_common(1)[0]
    serial = step == 1 and 3 * repeats >= 2 * (len(values) - 1) and values[0].is_integer()
    if values[0] == 0 and values[-1] >= len(values):
        return True
    if values[0] >= 100 or any(COUNTED.fullmatch(word) for word in by_word):
        return False
    if serial and set(by_word) <= {"h", "e"} and values[0] != 1:  # hours, or an embryo's days
        return True
    if serial:  # stages such as 'S9_R1, S9_R2, S10_R1' have replicates
        replicated = len({number.string[: number.end()] for number in numbers}) < len(numbers)
        return replicated and len(by_word) == 1
    if len(values) == 2 and any(map(_is_in_a_word, numbers)):
        return False
    regular = 2 * repeats > len(values) - 1 or not all(value.is_integer() for value in values)
    return regular or values[0] <= min(30, values[-1] / 4)
