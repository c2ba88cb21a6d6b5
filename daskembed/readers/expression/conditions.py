"""Find each sample's condition.

Samples of one time are averaged only if every fact about them agrees, or is shown to differ as
it does between replicates. Any other fact that splits them is a condition.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise

from daskembed.errors import InputError
from daskembed.readers.expression.axis import WAYS_OUT, Axis
from daskembed.readers.expression.facts import Fact, Facts
from daskembed.readers.expression.marks import masked_together, may_count_replicates
from daskembed.readers.expression.mentions import Time, masked
from daskembed.readers.expression.names import conditions_in
from daskembed.readers.expression.times import Ambiguous, parse_times
from daskembed.readers.expression.vocabulary import (
    INCIDENTAL_MARK,
    ORGANISMS,
    Role,
    only_ends_like_a_batch,
    words,
)
from daskembed.wording import listed, shown

_YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "+", "-"}


def find_conditions(
    facts: Facts, axis: Axis, wanted: str | Sequence[str] | None
) -> tuple[list[str], list[str]]:
    """Each sample's condition, all '' if there is but one, and the facts that tell them apart."""
    times = axis.values.tolist()
    candidates: Iterable[tuple[Fact, list[str]]]
    if wanted is None:
        candidates = _candidates(facts, axis)
    else:
        chosen = [] if wanted == "none" else facts.find(wanted, "--condition-column")
        candidates = [(fact, _levels(fact, facts, axis, check=False)) for fact in chosen]
    conditions: list[tuple[str, ...]] = [()] * len(times)
    used = []
    for fact, levels in candidates:
        if _determines(conditions, levels):
            continue
        if wanted is not None or _is_condition(fact, levels, conditions, times, facts):
            conditions = [(*each, level) for each, level in zip(conditions, levels, strict=True)]
            used.append(fact)
    labels = [", ".join(filter(None, each)) or ("unmarked" if used else "") for each in conditions]
    if wanted is None and not _recur(labels, times):
        raise _in_doubt(used[-1], labels)
    return labels, [fact.name for fact in used]


def _candidates(facts: Facts, axis: Axis) -> Iterator[tuple[Fact, list[str]]]:
    """The facts that are not known to differ between replicates; plain columns come first."""
    times = axis.values.tolist()
    columns = [fact for fact in _merged_indicators(facts.columns) if len(fact.levels) > 1]
    individuals = [fact for fact in columns if fact.role is Role.REPLICATE]
    columns = [fact for fact in columns if not _is_incidental(fact, facts, times)]
    columns.sort(key=lambda fact: (fact.role is not Role.CONDITION, not _recur(fact.cells, times)))
    if facts.names_count:
        columns.append(facts.names)
    for fact in columns:
        yield fact, _levels(fact, facts, axis, check=True)
    for fact in individuals:
        if kinds := _kinds_of_individuals(fact, times):
            yield fact, kinds


def _merged_indicators(columns: list[Fact]) -> list[Fact]:
    """maSigPro gives each condition a column of 0 and 1."""
    marks = [f for f in columns if set(f.levels) == {"0", "1"} and f.role is Role.UNKNOWN]
    rows = zip(*(fact.cells for fact in marks), strict=True)
    cells = [
        "+".join(fact.name for fact, cell in zip(marks, row, strict=True) if cell == "1")
        for row in rows
    ]
    if len(marks) < 2 or not all(cells):
        return columns
    merged = Fact(", ".join(fact.name for fact in marks), cells, marks[0].source)
    merged.role = Role.CONDITION
    return [merged, *(fact for fact in columns if fact not in marks)]


def _is_incidental(fact: Fact, facts: Facts, times: list[float]) -> bool:
    """Whether the fact differs only as it would between replicates."""
    if fact.role is Role.TECHNICAL and only_ends_like_a_batch(fact.name):
        return _are_numbered_things(fact.levels) or not _recur(fact.cells, times)
    if fact.role in (Role.REPLICATE, Role.TECHNICAL, Role.DATE):
        # 'infected plant' is named like an individual, but no individual is called 'yes'.
        return fact.role is not Role.REPLICATE or not _is_yes_or_no(fact)
    if fact.role is Role.CONDITION:
        return False
    if not any(re.search(r"[^\W_]|[+-]$", text) for text in masked_together(fact.levels)):
        return True  # 'rep1', 'rep2'
    if fact.role is Role.AGE and len(fact.levels) > 2:
        return any(
            _determines(each, fact.cells) and 2 * len(fact.levels) > len(set(each))
            for each in _individuals(facts)
        )
    measured = fact.is_numeric and 2 * len(fact.levels) > len(times)
    return measured and not _recur(fact.cells, times)


def _are_numbered_things(levels: list[str]) -> bool:
    """True of '1, 2', 'A, B' and 'A01, B07'; false of '0, 1', '10, 50', 'y, n' and 'top, low'."""
    if all(map(str.isdecimal, levels)):
        return "0" not in levels and may_count_replicates([int(level) for level in levels])
    if all(len(level) == 1 for level in levels):
        return "".join(sorted(levels)).lower() in "abcdefghijklmnop"
    return all(re.fullmatch(r"[^\W\d]+[ _.#-]?\d+", level) for level in levels)


def _is_yes_or_no(fact: Fact) -> bool:
    return {level.lower() for level in fact.levels} <= _YES_OR_NO


def _individuals(facts: Facts) -> Iterator[list[str]]:
    """Who each sample came from, by a column such as 'donor' or by names such as 'donor1_2h'."""
    yield from (fact.cells for fact in facts.columns if fact.role is Role.REPLICATE)
    marks = (INCIDENTAL_MARK.search(name) for name in facts.names.cells)
    yield [mark[0] if mark else "" for mark in marks]


def _kinds_of_individuals(fact: Fact, times: list[float]) -> list[str]:
    """'WT' and 'KO', where the mice are 'WT, KO' or 'WT1, WT2, KO1, KO2'."""
    if any(word in ORGANISMS for word in words(fact.name)[-1:]) and min(map(len, fact.levels)) > 1:
        # 'B6' and '129' are strains if each is sampled several times over at every time.
        unlike = len({re.sub(r"\d", "", level) for level in fact.levels}) == len(fact.levels)
        repeated = min(Counter(zip(fact.cells, times, strict=True)).values()) > 1
        if all(map(str.isalpha, fact.levels)) or (unlike and repeated):
            return fact.cells
    kinds = {level: re.sub(r"[\W_]*\d+$", "", masked(level)) for level in fact.levels}
    members = Counter(kinds.values())
    if all(kind.isalpha() and count > 1 for kind, count in members.items()):
        return [kinds[cell] for cell in fact.cells]
    return []


def _levels(fact: Fact, facts: Facts, axis: Axis, check: bool) -> list[str]:
    """What a fact says of each sample's condition. Cells such as 'WT_2h' are read as names are."""
    times = axis.values.tolist()
    if fact is not facts.names and (fact.is_numeric or _recur(fact.cells, times)):
        if fact.is_numeric or _is_yes_or_no(fact):
            return [f"{fact.name} {cell}" for cell in fact.cells]
        spellings = {_folded(level): level for level in reversed(fact.levels)}
        return [spellings[_folded(cell)] or f"no {fact.name}" for cell in fact.cells]
    cells, mentioned = _with_mentions(_without_individuals(fact, facts), times)
    try:
        return conditions_in(cells, mentioned, times, check and axis.fact is fact)
    except Ambiguous as doubt:
        raise InputError(f"{fact.source}: {doubt}; choose with --columns, {WAYS_OUT}") from None


def _folded(cell: str) -> str:
    """'WT', 'wt' and 'WT.' are one level."""
    return unicodedata.normalize("NFKC", cell).casefold().rstrip(".")


def _without_individuals(fact: Fact, facts: Facts) -> list[str]:
    """'Ann_2h' says no more than '2h' where a column says that the donor is Ann."""
    cells = fact.cells
    for other in facts.columns:
        if other.role in (Role.REPLICATE, Role.TECHNICAL) and not other.is_numeric:
            found = [
                re.subn(rf"(?<![^\W_]){re.escape(own)}(?![^\W_])", "rep1", cell, count=1)
                for own, cell in zip(other.cells, cells, strict=True)
            ]
            whole = other.role is Role.TECHNICAL and cells == other.cells
            if all(other.cells) and all(count for _, count in found) and not whole:
                cells = [cell for cell, _ in found]
    return cells


def _with_mentions(cells: list[str], times: list[float]) -> tuple[list[str], list[Time | None]]:
    """The cells, and where each gives the time, if what they mention does go with the time."""
    for spelling in (cells, [cell.replace(".", "_") for cell in cells]):  # 'cdc15.2h' is at 2 h
        mentioned = parse_times(spelling)
        pairs = {(each.value, time) for each, time in zip(mentioned, times, strict=True) if each}
        if len(pairs) == len({value for value, _ in pairs}) == len({time for _, time in pairs}):
            return spelling, mentioned
    return cells, [None] * len(cells)


def _is_condition(
    fact: Fact,
    levels: list[str],
    conditions: Sequence[Hashable],
    times: list[float],
    facts: Facts,
) -> bool:
    """Whether a fact parts the course in two. Raises where it may or may not."""
    times_of = _times_of(levels, times)
    if not _determines(list(zip(conditions, times, strict=True)), levels):
        if not _recur(levels, times) or _is_patchy(fact, times_of):
            raise _in_doubt(fact, levels)
        return True
    # No two samples of one time differ in it, but it may mark courses that share no time.
    spans = sorted((min(each), max(each)) for each in times_of.values() if len(each) > 1)
    if len(spans) < 2 or fact.role in (Role.REMARK, Role.TIME, Role.STAGE, Role.UNIT):
        return False
    if any(later[0] < earlier[1] for earlier, later in pairwise(spans)):
        return _recur(levels, times) and (fact.role is Role.CONDITION or not fact.is_numeric)
    if fact is facts.names and not facts.columns:
        raise _in_doubt(fact, levels)
    return False


def _is_patchy(fact: Fact, times_of: dict[str, set[float]]) -> bool:
    """Whether levels come and go as measurements, remarks and stray numbers do."""
    if fact.role is Role.CONDITION:
        return False
    if fact.is_numeric:
        cells = len(times_of) * len(set.union(*times_of.values()))
        return 2 * sum(map(len, times_of.values())) < cells
    if fact.role is Role.REMARK:
        return any(len(times) == 1 for times in times_of.values())
    # 'WT_2' at just the times that 'WT' lacks: the number is a time that was not recognised.
    return any(
        times.isdisjoint(times_of.get(level[: cut.start()], times))
        for level, times in times_of.items()
        for cut in re.finditer(r"[\W_]\d", level)
    )


def _determines(keys: Sequence[Hashable], levels: Sequence[Hashable]) -> bool:
    return len(set(zip(keys, levels, strict=True))) == len(set(keys))


def _times_of(levels: Sequence[str], times: list[float]) -> dict[str, set[float]]:
    times_of = defaultdict(set)
    for level, time in zip(levels, times, strict=True):
        times_of[level].add(time)
    return times_of


def _recur(levels: Sequence[str], times: list[float]) -> bool:
    """Whether most samples' levels are met at several times. A shared baseline need not be."""
    times_of, first = _times_of(levels, times), min(times)
    later = [level for level, time in zip(levels, times, strict=True) if time > first]
    return 2 * sum(len(times_of[level]) > 1 for level in later) > len(later)


def _in_doubt(fact: Fact, levels: list[str]) -> InputError:
    examples = listed(list(dict.fromkeys(levels)), 4)
    return InputError(
        f"{fact.source}: cannot tell whether {examples} of {shown(fact.name)} are conditions; say "
        "which columns are with --condition-column (or none), or take each sample as a time "
        "point with --keep-order"
    )
