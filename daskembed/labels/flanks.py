"""Sequences that are the same apart from their flanks: a cloning site, a primer, a stop codon."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from daskembed.distances.collection import Items, reverse_complements
from daskembed.parallel.execution import spans

LONGEST_FLANK = 30  # a BioBrick's prefix has 22 letters, and most primers fewer than 30
_SHORTEST_CORE = 20
_WORD_SIZES = (256, 64, 16)


@dataclass(frozen=True)
class SameCore:
    """The first of `items` is a core, which each of the others holds whole between its flanks."""

    items: np.ndarray
    core_length: int
    longest: int

    @property
    def phrase(self) -> str:
        """What to say after the number of records."""
        return (
            f"are the same apart from their flanks: they share {self.core_length:,} letters, "
            f"and have up to {self.longest - self.core_length} more"
        )


def same_cores(sequences: Items, both_strands: bool) -> list[SameCore]:
    """Each of some distinct sequences that others hold with at most `LONGEST_FLANK` on each side.

    A group that lies within another is left out. Time is linear: a sequence is looked up by the
    word at its centre, which short flanks cannot move far.
    """
    by_hash, lengths_by_centre = {}, defaultdict[int, set[int]](set)
    for item, sequence in _numbered(sequences):
        if len(sequence) >= _SHORTEST_CORE:
            size = _word_size(len(sequence))
            centre = (len(sequence) - size) // 2
            by_hash[hash(sequence)] = item
            lengths_by_centre[hash(sequence[centre : centre + size])].add(len(sequence))

    holders = defaultdict[tuple[int, int], dict[int, int]](dict)  # each with its length
    for item, sequence in _numbered(sequences):
        for strand in [sequence, *reverse_complements([sequence])] if both_strands else [sequence]:
            for stretch in _possible_cores(strand, lengths_by_centre):
                if (core := by_hash.get(hash(stretch))) is not None:
                    holders[len(stretch), core][item] = len(sequence)

    found, groups_of = [], defaultdict[int, list[set[int]]](list)
    for (length, core), held in sorted(holders.items()):
        if not any(held.keys() <= group for group in groups_of[core]):
            found.append(SameCore(np.array([core, *held]), length, max(held.values())))
            group = set(held)
            for item in held:
                groups_of[item].append(group)
    return found


def _numbered(sequences: Items) -> Iterator[tuple[int, str]]:
    for span in spans(len(sequences), 16_384):
        yield from enumerate(sequences[span], span.start)


def _word_size(length: int) -> int:
    """Long words seldom match in vain."""
    return next(size for size in _WORD_SIZES if size <= length)


def _possible_cores(sequence: str, lengths_by_centre: dict[int, set[int]]) -> Iterator[str]:
    """The shorter stretches that have the centre and the length of some sequence."""
    if len(sequence) <= _SHORTEST_CORE:
        return
    shortest = max(len(sequence) - 2 * LONGEST_FLANK, _SHORTEST_CORE)
    for size in {_word_size(n) for n in (shortest, len(sequence) - 1)}:
        middle, reach = (len(sequence) - size) // 2, LONGEST_FLANK // 2 + 1
        for centre in range(max(middle - reach, 0), middle + reach + 1):
            for length in lengths_by_centre.get(hash(sequence[centre : centre + size]), ()):
                before = centre - (length - size) // 2
                flanks = before, len(sequence) - length - before
                if length < len(sequence) and 0 <= min(flanks) <= max(flanks) <= LONGEST_FLANK:
                    yield sequence[before : before + length]
