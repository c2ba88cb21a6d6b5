"""Choosing the few items that are mapped exactly when all of them cannot be."""

import numpy as np

from daskembed.errors import InputError

DEFAULT_LANDMARKS = 1536  # three full groups of the kernel's lanes
COSTLY_LANDMARKS = 512  # for long sequences, where more would take most of the job's time
MOST_EXACT = 30_000  # past this many items, shortest paths take longer than landmarks are worth
N_NEIGHBORS = 90  # enough for t-SNE at a perplexity of 30, and for the audit
N_FEATURES = 256  # the distances to this many items describe each one to the audit


def choose_landmarks(counts: np.ndarray, n_landmarks: int) -> tuple[np.ndarray, np.ndarray]:
    """Items at even steps through the records, and how many records each stands for.

    Items are ordered by length and then by letters, so every length and every family is met in
    proportion to its size. Both maps depend on those proportions.
    """
    if n_landmarks < 4:
        raise InputError("a map needs 4 landmarks or more")
    if n_landmarks >= len(counts):
        return np.arange(len(counts)), counts.astype(np.float64)
    # An item with more copies than a step is a landmark for itself alone.
    common = np.zeros(len(counts), bool)
    while True:
        n_steps = n_landmarks - common.sum()
        step = counts[~common].sum() / n_steps
        if not (more := ~common & (counts > step)).any():
            break
        common |= more
    weights = np.where(common, counts, 0.0)
    stepped = np.where(common, 0, counts).cumsum().searchsorted((np.arange(n_steps) + 0.5) * step)
    np.add.at(weights, stepped, step)
    return np.flatnonzero(weights), weights[weights > 0]


def evenly(n: int, count: int) -> np.ndarray:
    """At most `count` of the numbers below n, evenly spaced."""
    return np.unique(np.linspace(0, n - 1, min(n, count)).round().astype(np.int64))
