"""Short words of DNA as numbers, to tell without aligning whether and where two sequences match."""

import numpy as np

_NOT_A_BASE = 4
_CODES = np.full(256, _NOT_A_BASE, np.uint8)
_CODES[list(b"ACGT")] = range(4)

NO_WORD = -1


def base_codes(text: str) -> np.ndarray:
    """A, C, G and T as 0 to 3, and anything else as 4."""
    return _CODES[np.frombuffer(text.encode("ascii", "replace"), np.uint8)]


def words_at(codes: np.ndarray, starts: np.ndarray, size: int) -> np.ndarray:
    """The word of `size` bases at each start, or `NO_WORD` where a letter is not a base."""
    words, letters = np.zeros(starts.shape, np.int32), np.zeros(starts.shape, np.uint8)
    for offset in range(size):
        column = codes[offset:][starts]
        letters |= column
        words <<= 2
        words |= column
    words[letters >= _NOT_A_BASE] = NO_WORD
    return words


def words_of(sequence: str, size: int) -> np.ndarray:
    """Every word of a sequence, in order."""
    return words_at(base_codes(sequence), np.arange(len(sequence) - size + 1), size)


def sampled_starts(lengths: np.ndarray, size: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` evenly spaced words of each of some joined sequences: whose, and where."""
    available = (lengths - size + 1).clip(0)
    counts = available.clip(max=most)
    owners = np.arange(len(lengths)).repeat(counts)
    ranks = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    return owners, (lengths.cumsum() - lengths)[owners] + ranks * available[owners] // counts[
        owners
    ]
