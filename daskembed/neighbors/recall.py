"""How many of the true neighbours an approximate search has found."""

from dataclasses import dataclass
from typing import Self

import numpy as np

NEAR = 10  # the nearest few matter most, so they are counted apart
_WANTED_NEAR, _WANTED_OVERALL = 0.98, 0.93


@dataclass(frozen=True)
class Recall:
    """The shares found of the 10 nearest and of all `k`, on a sample that was searched exactly."""

    near: float
    overall: float
    k: int
    sampled: int
    is_enough: bool  # whether both reach their goals, by a standard error or more

    @classmethod
    def of(cls, found: np.ndarray, true: np.ndarray) -> Self:
        """From the sorted distances of both searches. An equally near neighbour is as good."""
        near, near_error = _share(found[:, :NEAR], true[:, :NEAR])
        overall, error = _share(found, true)
        is_enough = near - near_error >= _WANTED_NEAR and overall - error >= _WANTED_OVERALL
        return cls(near, overall, true.shape[1], len(true), is_enough)

    def __str__(self) -> str:
        shares = f"{self.overall:.1%} of the {self.k} nearest"
        if self.k > NEAR:
            shares = f"{self.near:.1%} of the {NEAR} nearest and {shares}"
        return f"{shares}, on a sample of {self.sampled}"


def _share(found: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """The mean over the queries that have neighbours, and its standard error."""
    found, wanted = found[:, : true.shape[1]], np.isfinite(true).sum(axis=1)
    # A matrix product may round a distance differently in another block.
    hits = (np.isfinite(found) & (found <= true[:, -1:] + 1e-6)).sum(axis=1)
    shares = hits[wanted > 0] / wanted[wanted > 0]
    if not len(shares):
        return 1.0, 0.0
    return float(shares.mean()), float(shares.std() / np.sqrt(len(shares)))
