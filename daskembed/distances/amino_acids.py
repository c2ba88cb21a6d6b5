"""Amino acids as the rows of BLOSUM62, which both `local` and `tcrdist` score by."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from Bio.Align import substitution_matrices

from daskembed.distances.collection import lengths_of

BLOSUM62 = substitution_matrices.load("BLOSUM62")
SCORES = np.array(BLOSUM62, np.int32)


@cache
def _rows_of_bytes() -> bytes:
    rows = {letter: row for row, letter in enumerate(BLOSUM62.alphabet)}
    return bytes(rows.get(chr(byte).upper(), rows["X"]) for byte in range(256))


def encode(sequences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each letter's row of `SCORES`, and where each sequence starts. An unknown letter is X."""
    letters = "".join(sequences).encode("ascii", "replace").translate(_rows_of_bytes())
    return np.frombuffer(letters, np.uint8), np.concatenate([[0], lengths_of(sequences).cumsum()])
