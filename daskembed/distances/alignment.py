"""One pair of sequences, letter over letter: what search, the report and the viewer show."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from daskembed.distances.collection import reverse_complements

GAP = "-"

LastRow = Callable[[str, str, bool], np.ndarray]
"""`last_row`, or a faster function with the same result."""


@dataclass(frozen=True)
class Alignment:
    """The aligned stretches of a query and a target, equally long, with `GAP` where one has none.

    A start is the number of letters before the stretch. On strand "-" the query has been turned
    round, and its start counts from its new beginning; the target is always as it was given.
    """

    query: str
    target: str
    query_start: int
    target_start: int
    query_length: int
    target_length: int
    strand: str = "+"

    @property
    def query_end(self) -> int:
        """The place of the query's last aligned letter, from 1."""
        return self.query_start + len(self.query) - self.query.count(GAP)

    @property
    def target_end(self) -> int:
        """The place of the target's last aligned letter, from 1."""
        return self.target_start + len(self.target) - self.target.count(GAP)

    @property
    def edits(self) -> int:
        """The columns that hold a mismatch or a gap."""
        return sum(map(operator.ne, self.query, self.target))

    @property
    def identity(self) -> float:
        """The share of columns that match, as BLAST counts it."""
        return 1 - self.edits / len(self.query) if self.query else 0.0

    @property
    def coverage(self) -> float:
        """The share of the query that is aligned."""
        return (self.query_end - self.query_start) / max(self.query_length, 1)


def last_row(pattern: str, text: str, free_start: bool) -> np.ndarray:
    """The edits between `pattern` and the text up to each place, by Myers's bit vectors (1999).

    Python's integers hold a whole column, so this needs nothing compiled or loaded.
    """
    matches = dict.fromkeys(set(text) | set(pattern), 0)
    for place, letter in enumerate(pattern):
        matches[letter] |= 1 << place
    everywhere, last = (1 << len(pattern)) - 1, 1 << (len(pattern) - 1)
    top = 0 if free_start else 1
    down_plus, down_minus, edits = everywhere, 0, len(pattern)
    row = [edits]
    for letter in text:
        equal = matches[letter] | down_minus
        level = (((equal & down_plus) + down_plus) ^ down_plus) | equal
        across_plus = down_minus | ((level | down_plus) ^ everywhere)
        across_minus = level & down_plus
        if across_plus & last:
            edits += 1
        elif across_minus & last:
            edits -= 1
        row.append(edits)
        across_plus = (across_plus << 1) | top
        down_plus = ((across_minus << 1) | ((level | across_plus) ^ everywhere)) & everywhere
        down_minus = level & across_plus & everywhere
    return np.array(row)


def align_whole(query: str, target: str) -> Alignment:
    """End to end, with the fewest edits."""
    return _align_stretches(query, target, slice(0, len(query)), slice(0, len(target)))


def align_inside(query: str, target: str, engine: LastRow = last_row) -> Alignment:
    """The whole query, with the stretch of the target that takes the fewest edits."""
    return _align_stretches(query, target, slice(0, len(query)), _locate(query, target, engine))


def align_infix(query: str, target: str, engine: LastRow = last_row) -> Alignment:
    """The whole of the shorter, with a stretch of the longer. Of equals, the better way round."""
    found = []
    if len(query) <= len(target):
        found.append(align_inside(query, target, engine))
    if len(query) >= len(target):
        in_query = _locate(target, query, engine)
        found.append(_align_stretches(query, target, in_query, slice(0, len(target))))
    return found[0] if len(found) == 1 else min(found, key=lambda alignment: alignment.edits)


def on_either_strand(align: Callable[[str, str], Alignment], query: str, target: str) -> Alignment:
    """The better of the query's two strands; of equals, the one given."""
    forward = align(query, target)
    backward = replace(align(reverse_complements([query])[0], target), strand="-")
    return backward if backward.edits < forward.edits else forward


def edits_inside(pattern: str, text: str) -> int:
    """The fewest edits that turn `pattern` into some stretch of `text`."""
    return 0 if pattern in text else int(last_row(pattern, text, True).min())


def _align_stretches(query: str, target: str, in_query: slice, in_target: slice) -> Alignment:
    first, second = query[in_query], target[in_target]
    top, bottom = [], []
    for step in Levenshtein.opcodes(first, second):
        above, below = first[step.src_start : step.src_end], second[step.dest_start : step.dest_end]
        top.append(above.ljust(len(below), GAP))
        bottom.append(below.ljust(len(above), GAP))
    return Alignment(
        "".join(top), "".join(bottom), in_query.start, in_target.start, len(query), len(target)
    )


def _locate(pattern: str, text: str, engine: LastRow) -> slice:
    """The first stretch of `text` that is nearest to `pattern`."""
    start = text.find(pattern)
    if start >= 0:
        return slice(start, start + len(pattern))
    end = _first_minimum(engine(pattern, text, True))
    before = text[max(0, end - 2 * len(pattern)) : end]
    return slice(end - _first_minimum(engine(pattern[::-1], before[::-1], False)), end)


def _first_minimum(row: np.ndarray) -> int:
    """The far side of the first level minimum, so that a last letter is a mismatch, not a gap."""
    place = int(row.argmin())
    while place + 1 < len(row) and row[place + 1] == row[place]:
        place += 1
    return place
