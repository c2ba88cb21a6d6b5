"""Give ranks to names that state none, by their endings and by what the collection agrees on.

A name whose ending gives its rank is an anchor. The names between two anchors take the ranks
between them if there are as many of each. Otherwise they take the ranks that they have in the
lineages that did fit, and where that is not known either, only what position makes sure.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from daskembed.labels.lineages.names import (
    BETWEEN,
    CLASS,
    DOMAIN,
    DOMAINS,
    FAMILY,
    GENUS,
    KINGDOM,
    KINGDOMS,
    ORDER,
    PHYLUM,
    PROKARYOTES,
    RANKS,
    ROOTS,
    SPECIES,
    is_placeholder,
    rank_by_ending,
    stem,
)

Names = tuple[str, ...]
Ranks = list[str | None]

_USUAL = (DOMAIN, PHYLUM, CLASS, ORDER, FAMILY, GENUS)
_EPITHET = re.compile(r"[ _]([a-z]{2,})(?![^\W_])")
# PR2 has a supergroup, and since version 5 a subdivision. Its endings do not follow its ranks.
_PR2: dict[int, Ranks] = {
    8: [DOMAIN, None, PHYLUM, CLASS, ORDER, FAMILY, GENUS, SPECIES],
    9: [DOMAIN, None, PHYLUM, None, CLASS, ORDER, FAMILY, GENUS, SPECIES],
}


def rank_names(lineages: Sequence[Names]) -> list[Ranks]:
    """The rank of each name of each lineage, or None for a name that has no column.

    There may be more ranks than names.
    """
    if fixed := _pr2_ranks(lineages):
        return [fixed] * len(lineages)
    sample = lineages[:: len(lineages) // 1000 + 1]
    ends_in_species = 2 * sum(map(_ends_in_binomial, sample)) > len(sample)
    # Most lineages differ only in the species, so what is above it is ranked once.
    numbers: dict[tuple[Names, bool], int] = {}
    head_of = [
        numbers.setdefault(_without_species(names, ends_in_species), len(numbers))
        for names in lineages
    ]
    _fill_gaps(heads := [_Lineage(*key) for key in numbers])
    ranks = [[*head.ranks, SPECIES] for head in heads]
    return [ranks[number] for number in head_of]


def _pr2_ranks(lineages: Sequence[Names]) -> Ranks | None:
    """PR2 is known by its 8 or 9 names, of which the last is written 'Genus_species'."""
    depth = max(map(len, lineages), default=0)
    if depth not in _PR2:
        return None
    named = [names for names in lineages[:1000] if len(names) > 3]
    joined = [names for names in named if names[-1].startswith(f"{_stem(names[-2])}_")]
    whole = [names for names in joined if len(names) == depth]
    has_subranks = any(
        _ending(names[1], True) == KINGDOM
        or names[1] in KINGDOMS
        or (names[0] in PROKARYOTES and names[3].endswith("idae"))
        for names in whole
    )
    # A name such as 'Dinophyceae_X' may end a lineage that stops early.
    are_whole = all(len(names) == depth or is_placeholder(names[-1]) for names in joined)
    is_usual = 2 * len(whole) > sum(len(names) == depth for names in named)
    return _PR2[depth] if is_usual and are_whole and not has_subranks else None


def _ends_in_binomial(names: Names) -> bool:
    """As 'Vibrio cholerae' and 'uncultured bacterium' do, and the genus 'Bacillus a' does not."""
    return re.match(r"(?!Candidatus)\S+ [a-z]{2}", names[-1]) is not None and not _is_group(
        names[-1]
    )


def _is_group(name: str) -> bool:
    return " sensu " in name or name.endswith((" group", " complex", " clade"))


def _without_species(names: Names, ends_in_species: bool) -> tuple[Names, bool]:
    """The names above the species, and whether the species shows the last to be its genus."""
    if len(names) < 2 or _is_group(names[-1]):
        return names, False
    last, genus = names[-1], _stem(names[-2])
    epithet = _EPITHET.match(last, len(genus)) if genus and last.startswith(genus) else None
    if epithet and (epithet[1] == "sp" or not is_placeholder(epithet[0])):
        return names[:-1], True
    if ends_in_species and (" " in last or last[:1].islower()):
        misspelt = last[:5] == genus[:5] and not is_placeholder(last)
        return names[:-1], misspelt
    return names, False


_stem = cache(stem)


@cache
def _ending(name: str, prokaryote: bool) -> str | None:
    return None if is_placeholder(name) else rank_by_ending(name, prokaryote=prokaryote)


@dataclass
class _Gap:
    """The names between two anchors, and the ranks between them."""

    places: list[int]
    ranks: list[str]


class _Lineage:
    """The names above a species, and the ranks found so far."""

    def __init__(self, names: Names, ends_in_genus: bool) -> None:
        self.names = names
        self.ranks: Ranks = [None] * len(names)
        self.top = sum(_stem(name) in ROOTS for name in names[:2])
        highest = _stem(names[self.top]) if self.top < len(names) else ""
        self.prokaryote = highest in PROKARYOTES
        self.endings = [_ending(name, self.prokaryote) for name in names]
        if highest in DOMAINS:
            self.endings[self.top] = DOMAIN
        if ends_in_genus and self.endings[-1] in (None, BETWEEN):
            self.endings[-1] = GENUS
        self._anchor()

    def _anchor(self) -> None:
        """From the genus up, so that a plant's subclass in -idae is not taken for its family."""
        end = len(self.names)
        for rank in reversed(RANKS):
            places = [i for i in range(self.top, end) if self.endings[i] == rank]
            if rank == FAMILY and ORDER in self.endings:
                places = [i for i in places if i > self.endings.index(ORDER)]
            if places:
                usual = self.top + _USUAL.index(rank) if rank in _USUAL[:-1] else None
                nearest = places[-1] if rank in (FAMILY, ORDER) else places[0]
                end = usual if usual in places else nearest
                self.ranks[end] = rank

    def gaps(self) -> Iterator[_Gap]:
        anchors = [(i, RANKS.index(rank)) for i, rank in enumerate(self.ranks) if rank]
        ends = [(self.top - 1, -1), *anchors, (len(self.names), len(RANKS))]
        for (start, above), (stop, below) in pairwise(ends):
            ranks = [rank for rank in RANKS[above + 1 : below] if rank != KINGDOM]
            places = [i for i in range(start + 1, stop) if not self._is_between(i)]
            if places:
                yield _Gap(places, ranks)

    def _is_between(self, place: int) -> bool:
        # SILVA's 'NS5 marine group' is a genus, and NCBI's 'Bacillus cereus group' is not.
        if self.prokaryote and " " in self.names[place] and self._has_usual_shape():
            return False
        if self.names[place] == "None" and FAMILY in self.ranks[:place]:
            return True  # BOLD's subfamily or tribe
        return self.endings[place] == BETWEEN

    def _has_usual_shape(self) -> bool:
        ranks = self.ranks[self.top :]
        in_place = all(rank in (None, usual) for rank, usual in zip(ranks, _USUAL, strict=False))
        return in_place and len(ranks) <= len(_USUAL) and self.endings[self.top + 1] != BETWEEN

    def fill(self, places: Sequence[int], ranks: Sequence[str]) -> None:
        for place, rank in zip(places, ranks, strict=False):
            self.ranks[place] = rank


def _fill_gaps(lineages: list[_Lineage]) -> None:
    others = [lineage for lineage in lineages if not lineage.prokaryote]
    # NCBI and SILVA give eukaryotes any number of clades, so there position proves nothing.
    extra = [sum(max(len(g.places) - len(g.ranks), 0) for g in each.gaps()) for each in others]
    with_kingdom = set(extra) == {1} and all(KINGDOM not in each.ranks for each in others)
    ragged = not with_kingdom and 10 * sum(map(bool, extra)) > len(others)
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for lineage in lineages:
        if with_kingdom and not lineage.prokaryote and lineage.ranks[lineage.top + 1] is None:
            lineage.ranks[lineage.top + 1] = KINGDOM
        if lineage.prokaryote or not ragged:
            for gap in list(lineage.gaps()):
                if len(gap.places) == len(gap.ranks) or _is_under_family(gap):
                    lineage.fill(gap.places, _ranks_of(gap, lineage))
        for name, rank in zip(lineage.names, lineage.ranks, strict=True):
            if rank and not is_placeholder(name):
                votes[name][rank] += 1
    for lineage in lineages:
        for gap in list(lineage.gaps()):
            _fill_by_votes(lineage, gap, votes)
        for gap in list(lineage.gaps()):
            if _is_under_family(gap) or lineage.prokaryote or not ragged:
                lineage.fill(gap.places, _ranks_of(gap, lineage))


def _is_under_family(gap: _Gap) -> bool:
    return gap.ranks == [GENUS, SPECIES]


def _ranks_of(gap: _Gap, lineage: _Lineage) -> list[str]:
    """The ranks for a gap's names, from the highest."""
    if SPECIES not in gap.ranks or len(gap.places) < len(gap.ranks):
        return gap.ranks
    # A capitalised word under the genus is a subgenus.
    name = lineage.names[gap.places[len(gap.ranks) - 1]]
    return gap.ranks[:-1] if name.istitle() and name.isalpha() else gap.ranks


def _fill_by_votes(lineage: _Lineage, gap: _Gap, votes: dict[str, Counter[str]]) -> None:
    free = gap.ranks
    for place in gap.places:
        known = votes.get(lineage.names[place], ())
        if rank := next((rank for rank in free if rank in known), None):
            lineage.ranks[place] = rank
            free = free[free.index(rank) + 1 :]
