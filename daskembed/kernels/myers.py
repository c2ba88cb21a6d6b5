"""The last row of one pair's edit table, for when there are many hits to align."""

import numpy as np

from daskembed.kernels.jit import kernel


@kernel
def last_row(pattern: np.ndarray, text: np.ndarray, free_start: bool) -> np.ndarray:
    """As `distances.alignment.last_row`, with a column cut into words of 64 rows (Myers 1999)."""
    n_words = (len(pattern) + 63) // 64
    matches = np.zeros((128, n_words), np.int64)
    for place in range(len(pattern)):
        matches[pattern[place], place // 64] |= 1 << place % 64
    down_plus, down_minus = np.full(n_words, -1, np.int64), np.zeros(n_words, np.int64)
    row = np.full(len(text) + 1, len(pattern), np.int64)
    last_bit = (len(pattern) - 1) % 64
    for column in range(len(text)):
        plus_above, minus_above = 0 if free_start else 1, 0
        across_plus = across_minus = 0
        for word in range(n_words):
            plus, minus = down_plus[word], down_minus[word]
            equal = matches[text[column], word] | minus_above
            level = (((equal & plus) + plus) ^ plus) | equal | minus
            across_plus, across_minus = minus | ~(level | plus), level & plus
            shifted_plus = (across_plus << 1) | plus_above
            down_plus[word] = (across_minus << 1) | minus_above | ~(level | shifted_plus)
            down_minus[word] = level & shifted_plus
            plus_above, minus_above = (across_plus >> 63) & 1, (across_minus >> 63) & 1
        delta = ((across_plus >> last_bit) & 1) - ((across_minus >> last_bit) & 1)
        row[column + 1] = row[column] + delta
    return row
