"""The sequences that hold a whole query somewhere, give or take a few edits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Self

import numpy as np
from Bio.Data.IUPACData import ambiguous_dna_values

from daskembed.distances.alignment import Alignment, align_inside
from daskembed.distances.collection import Items, lengths_of, reverse_complements
from daskembed.distances.infix import InfixDistance
from daskembed.distances.protocol import Distance
from daskembed.parallel.execution import in_threads, spans

_MOST_EDITED = 0.25  # by default, of the query's letters
_LONGEST_PRIMER, _MOST_SPELLINGS = 100, 64


@dataclass(frozen=True)
class Pattern:
    """A query in every form that counts as a match: each strand of each spelling."""

    forward: list[str]
    backward: list[str]

    @classmethod
    def of(cls, query: str, nucleotide: bool) -> Self:
        """In DNA, a code such as a primer's Y matches itself, and each base that it stands for."""
        if not nucleotide:
            return cls([query], [])
        choices = [ambiguous_dna_values.get(letter, letter) for letter in query]
        spellings = [query]
        if len(query) <= _LONGEST_PRIMER and 1 < math.prod(map(len, choices)) <= _MOST_SPELLINGS:
            spellings += map("".join, product(*choices))
        return cls(spellings, reverse_complements(spellings))

    def __len__(self) -> int:
        return len(self.forward[0])

    @property
    def forms(self) -> list[str]:
        return self.forward + self.backward

    def edits_beyond_chance(self, n_letters: int) -> int:
        """The most edits at which less than one match is expected in that many random letters."""
        alphabet = 4 if self.backward else 20
        ways = 2 * alphabet - 2  # to substitute, insert or delete; some give the same text
        spare = len(self) * math.log(alphabet) - math.log(max(n_letters, 1) * len(self.forms))
        edits = 0
        while edits + 1 <= _MOST_EDITED * len(self):
            edits += 1
            spare -= math.log(ways * (len(self) - edits + 1) / edits)
            if spare < 0:
                return edits - 1
        return edits

    def alignment(self, form: int, target: str) -> Alignment:
        """Of one of `forms`."""
        found = align_inside(self.forms[form], target)
        return found if form < len(self.forward) else replace(found, strand="-")


@dataclass(frozen=True)
class Holders:
    """Items in order of their `edits`, and which of the pattern's `forms` each holds."""

    items: np.ndarray
    edits: np.ndarray
    forms: np.ndarray


def holders(
    patterns: Sequence[Pattern], most_edits: Sequence[int], items: Items, distance: Distance
) -> list[Holders]:
    """For each pattern, all the items whose sequence holds it within its `most_edits`."""
    search = partial(_search_block, patterns, most_edits, items, distance)
    by_block = in_threads(search, spans(len(items), 4096))
    found = []
    for parts in zip(*by_block, strict=True):
        numbers, edits, forms = np.hstack(parts)
        order = np.argsort(edits, kind="stable")
        found.append(Holders(numbers[order], edits[order], forms[order]))
    return found


def _search_block(
    patterns: Sequence[Pattern],
    most_edits: Sequence[int],
    items: Items,
    distance: Distance,
    span: slice,
) -> list[np.ndarray]:
    sequences = distance.sequences_of(list(items[span]))
    if any(most_edits):
        forms = [form for pattern in patterns for form in pattern.forms]
        edits = _edits_inside(forms, sequences)
    else:
        edits = np.array([[f not in s for s in sequences] for p in patterns for f in p.forms], int)
    ends = np.cumsum([len(pattern.forms) for pattern in patterns])
    found = []
    for of_forms, most in zip(np.split(edits, ends[:-1]), most_edits, strict=True):
        fewest = of_forms.min(axis=0)
        held = np.flatnonzero(fewest <= most)
        found.append(np.array([span.start + held, fewest[held], of_forms[:, held].argmin(axis=0)]))
    return found


def _edits_inside(forms: list[str], sequences: list[str]) -> np.ndarray:
    lengths = lengths_of(forms)
    # Padding matches nothing, and makes the query the shorter of every pair.
    padded = [sequence.ljust(lengths.max() + 1, "\0") for sequence in sequences]
    infix = InfixDistance().for_job(lengths, lengths_of(padded))
    return (infix.block(forms, padded) * lengths[:, None]).round().astype(int)
