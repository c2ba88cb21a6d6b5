"""Telling whether sequences are copies of one marker gene, and turning reversed ones round."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from daskembed.distances.collection import Items, lengths_of, reverse_complements
from daskembed.distances.landmarks import evenly
from daskembed.distances.words import NO_WORD, base_codes, sampled_starts, words_at, words_of
from daskembed.parallel.execution import spans

_SAMPLED, _ANCHORS = 64, 8
_SHORTEST_MARKER = 60  # shorter sequences resemble each other by chance
_LONGEST_PIECE, _LONGEST_ANCHOR = 2000, 200_000
_SEED = 10  # the letters in a word that places one sequence on another
_DRIFT = 64  # how far indels may carry such words from one diagonal
_RELATED = 0.42  # edits a letter; unrelated DNA needs over 0.5
_CORE_SEEDS = 20

_WORD, _WORDS_READ = 12, 128  # the words that tell a strand, and how many a sequence gives
_REFERENCES = 256
_FORWARD, _BACKWARD = 1, 2


@dataclass(frozen=True)
class _Match:
    """A sequence on the strand that fits an anchor, and how well it fits."""

    sequence: str
    n_seeds: int
    distance: float


class _Anchor:
    """One sequence of a sample, which the others are laid along."""

    def __init__(self, sequence: str) -> None:
        self.sequence = _middle(sequence, _LONGEST_ANCHOR)
        self.words, self.places = np.unique(words_of(self.sequence, _SEED), return_index=True)

    def match(self, sequence: str) -> _Match:
        piece = _middle(sequence, _LONGEST_PIECE)
        strands = [piece, *reverse_complements([piece])]
        return max(map(self._match_strand, strands), key=lambda found: found.n_seeds)

    def _match_strand(self, piece: str) -> _Match:
        words = words_of(piece, _SEED)
        found = self.words.searchsorted(words).clip(max=len(self.words) - 1)
        seeds = np.flatnonzero((self.words[found] == words) & (words != NO_WORD))
        if not len(seeds):
            return _Match(piece, 0, 1.0)
        diagonals = np.sort(self.places[found[seeds]] - seeds)
        near = diagonals.searchsorted(diagonals + _DRIFT) - np.arange(len(diagonals))
        n_seeds, first = int(near.max()), int(near.argmax())
        shift = int(diagonals[first + n_seeds // 2])
        ours, theirs = piece[max(-shift, 0) :], self.sequence[max(shift, 0) :]
        overlap = min(len(ours), len(theirs))
        if 2 * overlap < min(len(piece), len(self.sequence)):
            return _Match(piece, n_seeds, 1.0)
        edits = Levenshtein.distance(ours[:overlap], theirs[:overlap])
        return _Match(piece, n_seeds, edits / overlap)


def marker_sample(items: Sequence[str]) -> list[str]:
    """A sample of the marker gene that `items` are copies of, all on one strand; or else [].

    `items` are distinct DNA sequences in order of length. They are a marker if three quarters
    align with one of them throughout, as 16S genes do. Spacers such as ITS do not align, but are
    of similar lengths, and nearly all share a conserved core.
    """
    sample = [items[i] for i in evenly(len(items), _SAMPLED)]
    lengths = lengths_of(sample)
    if not sample or np.median(lengths) < _SHORTEST_MARKER:
        return []
    short, long = np.quantile(lengths, [0.1, 0.9])
    candidates = [sequence for sequence in reversed(sample) if len(sequence) >= _SHORTEST_MARKER]
    for place in evenly(len(candidates), _ANCHORS):
        anchor = _Anchor(candidates[place])
        related, with_core = [], []
        for seen, sequence in enumerate(sample, 1):
            match = anchor.match(sequence)
            if match.distance < _RELATED:
                related.append(match.sequence)
            if match.n_seeds >= _CORE_SEEDS and long <= 2 * short:
                with_core.append(match.sequence)
            may_align = seen - len(related) <= 0.25 * len(sample)
            may_share_core = seen - len(with_core) <= 0.1 * len(sample)
            if not (may_align or may_share_core):
                break
        else:
            return max(related, with_core, key=len)
    return []


def reversed_in_collection(sequences: Sequence[str], marker: Sequence[str]) -> np.ndarray:
    """Which sequences of a marker lie on the other strand than most of them do."""
    strands = _strands(sequences, marker)
    return strands == (1 if strands.sum() < 0 else -1)


def reversed_against(sequences: Sequence[str], references: Items) -> np.ndarray:
    """Which sequences lie on the other strand than some references, such as a store's."""
    return _strands(sequences, references[evenly(len(references), _REFERENCES)]) < 0


def turned(sequences: Sequence[str], reverse: np.ndarray) -> list[str]:
    """The sequences, with those that are flagged replaced by their reverse complements."""
    out = list(sequences)
    for row in np.flatnonzero(reverse).tolist():
        out[row] = reverse_complements([out[row]])[0]
    return out


def _strands(sequences: Sequence[str], references: Sequence[str]) -> np.ndarray:
    """1 for the references' strand, -1 for the other, and 0 where shared words do not tell."""
    pieces = [_middle(reference, _LONGEST_PIECE) for reference in references]
    seen_on = np.zeros(4**_WORD + 1, np.uint8)
    seen_on[words_of(" ".join(pieces), _WORD)] = _FORWARD
    seen_on[words_of(" ".join(reverse_complements(pieces)), _WORD)] |= _BACKWARD
    seen_on[NO_WORD] = 0

    strands = np.zeros(len(sequences), np.int8)
    for part in spans(len(sequences), 1024):
        block = [_middle(sequence, _LONGEST_PIECE) for sequence in sequences[part]]
        owners, starts = sampled_starts(lengths_of(block), _WORD, _WORDS_READ)
        seen = seen_on[words_at(base_codes("".join(block)), starts, _WORD)]
        forward = np.bincount(owners[seen == _FORWARD], minlength=len(block))
        backward = np.bincount(owners[seen == _BACKWARD], minlength=len(block))
        strands[part][forward > 2 * backward + 3] = 1
        strands[part][backward > 2 * forward + 3] = -1
    return strands


def _middle(sequence: str, length: int) -> str:
    start = max(len(sequence) - length, 0) // 2
    return sequence[start : start + length]
