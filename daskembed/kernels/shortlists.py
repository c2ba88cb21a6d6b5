"""An inverted index of DNA words, and the references that share the most words with a query."""

import numpy as np

from daskembed.kernels.jit import kernel

WORD = 9
N_WORDS = 4**WORD


@kernel
def _distinct_words(codes: np.ndarray, stamp: int, stamps: np.ndarray, out: np.ndarray) -> int:
    """Write each word once, and return how many there are. `stamp` must be new to `stamps`."""
    word = run = count = 0
    for code in codes:
        run = run + 1 if code < 4 else 0
        word = (word << 2 | code & 3) & (N_WORDS - 1)
        if run >= WORD and stamps[word] != stamp:
            stamps[word], out[count] = stamp, word
            count += 1
    return count


@kernel
def count_words(codes: np.ndarray, starts: np.ndarray, counts: np.ndarray) -> None:
    """Add to each word's count the sequences that hold it."""
    stamps, words = np.full(N_WORDS, -1, np.int64), np.empty(N_WORDS, np.int32)
    for row in range(len(starts) - 1):
        sequence = codes[starts[row] : starts[row + 1]]
        for place in range(_distinct_words(sequence, row, stamps, words)):
            counts[words[place]] += 1


@kernel
def file_words(
    codes: np.ndarray, starts: np.ndarray, first: int, free: np.ndarray, holders: np.ndarray
) -> None:
    """List these references, numbered from `first`, at each word's `free` place, unless -1."""
    stamps, words = np.full(N_WORDS, -1, np.int64), np.empty(N_WORDS, np.int32)
    for row in range(len(starts) - 1):
        sequence = codes[starts[row] : starts[row + 1]]
        for place in range(_distinct_words(sequence, row, stamps, words)):
            word = words[place]
            if free[word] >= 0:
                holders[free[word]] = first + row
                free[word] += 1


@kernel
def most_shared(
    codes: np.ndarray,
    starts: np.ndarray,
    word_starts: np.ndarray,
    holders: np.ndarray,
    n_references: int,
    out: np.ndarray,
) -> None:
    """Fill each query's row with the references that share the most words."""
    stamps, words = np.full(N_WORDS, -1, np.int64), np.empty(N_WORDS, np.int32)
    shared, width = np.zeros(n_references, np.int32), out.shape[1]
    for row in range(len(out)):
        n_words = _distinct_words(codes[starts[row] : starts[row + 1]], row, stamps, words)
        for word in words[:n_words]:
            for place in range(word_starts[word], word_starts[word + 1]):
                shared[holders[place]] += 1

        histogram = np.zeros(n_words + 1, np.int64)
        for count in shared:
            histogram[count] += 1
        least, above = n_words, 0
        while above + histogram[least] < width:
            above += histogram[least]
            least -= 1

        taken, ties = 0, width - above
        for reference in range(n_references):
            count, shared[reference] = shared[reference], 0
            if count > least or (count == least and ties > 0):
                ties -= count == least
                out[row, taken] = reference
                taken += 1
