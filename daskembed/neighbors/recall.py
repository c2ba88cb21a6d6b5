"""How many of the true neighbours an approximate search has found."""

from dataclasses import dataclass
from typing import Self

import numpy as np

NEAR = 10  # the nearest few matter most, so they are counted apart
_WANTED_NEAR, _WANTED_OVERALL = 0.99, 0.95


@dataclass(frozen=True)
class Recall:
    """The shares found of the 10 nearest and of all `k`, on a sample that was searched exactly."""

    near: float
    overall: float
    k: int
    sampled: int

    @classmethod
    def of(cls, found: np.ndarray, true: np.ndarray) -> Self:
        """From the sorted distances of both searches. An equally near neighbour is as good."""
        k = true.shape[1]
        return cls(_share(found, true, min(NEAR, k)), _share(found, true, k), k, len(true))

    @property
    def is_enough(self) -> bool:
        return self.near >= _WANTED_NEAR and self.overall >= _WANTED_OVERALL

    def __str__(self) -> str:
        shares = f"{self.overall:.1%} of the {self.k} nearest"
        if self.k > NEAR:
            shares = f"{self.near:.1%} of the {NEAR} nearest and {shares}"
        return f"{shares}, on a sample of {self.sampled}"


def _share(found: np.ndarray, true: np.ndarray, k: int) -> float:
    found, true = found[:, :k], true[:, :k]
    # Matrix products round a distance a little differently in another block.
    hits = np.isfinite(found) & (found <= true[:, -1:] + 1e-6)
    wanted = np.isfinite(true).sum()
    return float(hits.sum() / wanted) if wanted else 1.0
