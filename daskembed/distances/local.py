"""A distance between proteins, from their best local alignment.

The score becomes an E-value: how often chance would score as well at those lengths. The distance
is how far the evidence in that E-value falls short of a protein's own with itself. Evidence is on
a log scale, or every remote relative would lie as far away as the unrelated.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from Bio.Align import PairwiseAligner

from daskembed.distances.alignment import GAP, Alignment
from daskembed.distances.amino_acids import BLOSUM62, SCORES, encode
from daskembed.distances.collection import lengths_of
from daskembed.distances.protocol import PAIR_OVERHEAD, Distance, lower_triangle, wanted_columns
from daskembed.parallel.execution import spans

GAP_OPEN, GAP_EXTEND = 12, 1  # BLAST's 11 + 1 a letter
_LAMBDA, _K = 0.267, 0.041  # Karlin and Altschul's constants for those scores
_LENGTH_PRIOR = 2  # relatives are of like length: a twofold difference makes E four times larger

_CELL_SECONDS, _LANES = 3.5e-11, 32
_PAIR_CELLS = 40  # turning a score into a distance costs as if each length were this much more
_ROWS_AT_ONCE = 32  # so that the arithmetic on their scores stays in cache


@dataclass(frozen=True)
class LocalDistance(Distance):
    amino_acids_only = True

    name: str = "local"

    def between(self, rows: Sequence[str], columns: Sequence[str]) -> np.ndarray:
        return self.block(rows, columns)

    def block(
        self, rows: Sequence[str], columns: Sequence[str], diagonal: int | None = None
    ) -> np.ndarray:
        if diagonal is None and len(columns) < min(len(rows), _LANES):  # fill the lanes
            return np.ascontiguousarray(self.block(columns, rows).T)
        scores = local_scores(rows, columns, wanted_columns(len(rows), len(columns), diagonal))
        row_side, column_side = _Proteins.of(rows), _Proteins.of(columns)
        out = np.empty(scores.shape, np.float32)
        for part in spans(len(rows), _ROWS_AT_ONCE):
            out[part] = _distances(scores[part], row_side[part], column_side)
        # X scores below 0 even with itself, so a score alone cannot show that two are the same.
        texts = pd.factorize(np.array([*rows, *columns], object))[0]
        out[texts[: len(rows), None] == texts[len(rows) :]] = 0
        return lower_triangle(out, diagonal)

    def alignment(self, query: str, target: str) -> Alignment:
        aligner = PairwiseAligner(
            mode="local",
            substitution_matrix=BLOSUM62,
            open_gap_score=-GAP_OPEN,
            extend_gap_score=-GAP_EXTEND,
        )
        known = ["".join(BLOSUM62.alphabet[i] for i in encode([s])[0]) for s in (query, target)]
        best = next(aligner.align(*known), None) if query and target else None
        if best is None:
            return Alignment("", "", 0, 0, len(query), len(target))
        top, bottom = (
            "".join(text[place] if place >= 0 else GAP for place in places)
            for text, places in zip((query, target), best.indices, strict=True)
        )
        query_start, target_start = best.coordinates[:, 0].tolist()
        return Alignment(top, bottom, query_start, target_start, len(query), len(target))

    def row_work(self, lengths: np.ndarray) -> np.ndarray:
        return lengths + _PAIR_CELLS

    def column_seconds(self, lengths: np.ndarray) -> np.ndarray:
        return (lengths + PAIR_OVERHEAD) * _CELL_SECONDS


def local_scores(rows: Sequence[str], columns: Sequence[str], wanted: np.ndarray) -> np.ndarray:
    """Smith-Waterman scores of each row with its `wanted` first columns, and 0 for the others."""
    from daskembed.kernels.smith_waterman import UNKNOWN, fill_scores

    order = np.argsort(lengths_of(columns), kind="stable")
    scores = np.where(order < wanted[:, None], np.int32(UNKNOWN), np.int32(0))
    targets = encode([columns[i] for i in order.tolist()])
    fill_scores(encode(rows), targets, SCORES, (GAP_OPEN, GAP_EXTEND), scores)
    return scores.take(np.argsort(order), axis=1)


@dataclass(frozen=True)
class _Proteins:
    log_lengths: np.ndarray
    own_evidence: np.ndarray  # that of each with itself, which no other protein can exceed

    @classmethod
    def of(cls, sequences: Sequence[str]) -> "_Proteins":
        letters, offsets = encode(sequences)
        running = np.concatenate([[0], SCORES.diagonal().clip(0)[letters].cumsum()])
        log_lengths = np.log(np.diff(offsets).clip(1))
        return cls(log_lengths, _evidence(np.diff(running[offsets]), 2 * log_lengths))

    def __getitem__(self, part: slice) -> "_Proteins":
        return _Proteins(self.log_lengths[part], self.own_evidence[part])


def _evidence(scores: np.ndarray, log_search_space: np.ndarray) -> np.ndarray:
    """ln(1 + ln(1 + 1/E)). It rises as E falls, and is never below 0."""
    surprise = _LAMBDA * scores - np.log(_K) - log_search_space  # -ln E
    return np.log(1 + surprise.clip(0) + np.log(1 + np.exp(-np.abs(surprise).clip(max=50))))


def _distances(scores: np.ndarray, rows: _Proteins, columns: _Proteins) -> np.ndarray:
    a, b = rows.log_lengths[:, None], columns.log_lengths
    shared = _evidence(scores, a + b + _LENGTH_PRIOR * np.abs(a - b)) * (scores > 0)
    most = np.maximum.outer(rows.own_evidence, columns.own_evidence)
    return 1 - np.minimum(shared / most.clip(1e-9), 1)
