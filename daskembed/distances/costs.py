"""How large a job is, and what a step of it roughly needs."""

from dataclasses import dataclass

import numpy as np

from daskembed.distances.protocol import Distance


@dataclass(frozen=True)
class Size:
    distance: Distance
    n_records: int
    n_items: int
    lengths: np.ndarray | None = None  # of the distinct sequences, sorted
    n_landmarks: int = 0  # the items that every other is compared with; all on the exact route
    n_times: int = 0
    streamed: bool = False  # whether the profiles are too many to gather
    exact_neighbors: bool = False  # whether the user has asked for them, whatever they cost

    @property
    def exact(self) -> bool:
        return self.n_landmarks == self.n_items

    @property
    def route(self) -> str:
        if self.lengths is None:
            return "streamed" if self.streamed else "gathered"
        return "exact" if self.exact else "landmark"

    def description(self) -> str:
        if self.lengths is None:
            return f"{self.n_records:,} genes by {self.n_times} time points, {self.route}"
        landmarks = "" if self.exact else f" with {self.n_landmarks:,} landmarks"
        return f"{self.route} route{landmarks} for {self.n_items:,} distinct sequences"

    def held_bytes(self) -> float:
        """What stays in memory whichever step runs: the landmarks' matrix, and the labels."""
        if self.lengths is None:
            return 0
        return 150e6 + 4 * self.n_landmarks**2 + 100 * self.n_records


@dataclass(frozen=True)
class Cost:
    """Bytes, and seconds on one core."""

    memory: float = 0  # while the step runs
    disk: float = 0
    local_seconds: float = 0
    shared_seconds: float = 0  # work that a cluster shares
