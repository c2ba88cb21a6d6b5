"""Find the marks of replicates that only a set of names can prove: 'R2', 'n2' and '1a'."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from daskembed.readers.expression.mentions import MARK, masked, mentions
from daskembed.readers.expression.numbered import counts_from_one
from daskembed.readers.expression.vocabulary import REPLICATE_MARK

_SHORT = re.compile(r"(?i)[bt]?r(\d+)")
_N = re.compile(r"(?<![^\W_])n=?(\d\d?)(?![^\W_])")  # a capital N may be nitrogen, or a strain
_NUMBER_AND_LETTER = re.compile(r"(?<=[ _.-])(\d\d?)([a-hA-H])$")

Mark = tuple[int, re.Match[str]]  # which name, and where in it


def masked_together(names: Sequence[str]) -> list[str]:
    """The names with the marks of replicates blotted out, and doses such as 'R10' left in."""
    texts = [masked(name) for name in names]
    for row, dose in _doses(names):
        texts[row] = _with(texts[row], dose, dose[0])
    for row, mark in (*_marked_by_n(names), *_marked_by_number_and_letter(names)):
        texts[row] = _with(texts[row], mark, MARK * len(mark[0]))
    return texts


def replicate_marks(names: Sequence[str]) -> set[str]:
    """Those such as 'rep2', 'R2' and 'n2'."""
    marks = {match[0] for name in names for match in REPLICATE_MARK.finditer(name)}
    marks |= {match[0] for _, match in _marked_by_n(names)}
    return marks - {match[0] for _, match in _doses(names)}


def may_count_replicates(numbers: Collection[int]) -> bool:
    """They count from 0, or from 1 with at most a library in three lost."""
    distinct = set(numbers)
    if 0 in distinct:
        return max(distinct) < len(distinct)
    return max(distinct) - len(distinct) <= max(1, max(distinct) // 3)


def _with(text: str, match: re.Match[str], piece: str) -> str:
    return text[: match.start()] + piece + text[match.end() :]


def _doses(names: Sequence[str]) -> Iterator[Mark]:
    """In 'R0_2h_R1, R10_2h_R2' each name's first R is a dose, and its last a replicate."""
    by_place = defaultdict(list)
    for row, name in enumerate(names):
        short = [match for match in REPLICATE_MARK.finditer(name) if _SHORT.fullmatch(match[0])]
        for place, match in enumerate(reversed(short)):
            by_place[place].append((row, match))
    for marks in by_place.values():
        numbers = {int(re.sub(r"\D", "", match[0])) for _, match in marks}
        if len(numbers) > 1 and not may_count_replicates(numbers):
            yield from marks


def _in_every_name(pattern: re.Pattern[str], names: Sequence[str]) -> list[Mark]:
    marks = [(row, match) for row, name in enumerate(names) if (match := pattern.search(name))]
    return marks if len(marks) == len(names) else []


def _marked_by_n(names: Sequence[str]) -> list[Mark]:
    marks = _in_every_name(_N, names)
    numbers = {int(match[1]) for _, match in marks}
    return marks if len(numbers) > 1 and counts_from_one(numbers) else []


def _marked_by_number_and_letter(names: Sequence[str]) -> list[Mark]:
    """'0h_1a, 0h_1b', where the mark follows the time; not 'day_1a', nor '0h_IL-1a, 0h_IL-1b'."""
    marks = _in_every_name(_NUMBER_AND_LETTER, names)
    for row, match in marks:
        before = names[row][: match.start() - 1]
        if not any(time.end == len(before) for time in mentions(before)):
            return []
    numbers = {int(match[1]) for _, match in marks}
    letters = {ord(match[2].lower()) - ord("a") + 1 for _, match in marks}
    return marks if counts_from_one(numbers) and counts_from_one(letters) else []
