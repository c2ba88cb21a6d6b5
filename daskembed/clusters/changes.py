"""Which genes change, and whether they have any structure to be clustered."""

from dataclasses import dataclass

import numpy as np

from daskembed.clusters import elbow
from daskembed.clusters.patterns import PatternRule, structure_score
from daskembed.profiles.design import Design

MIN_STRUCTURE = 5.0  # standard errors
_MIN_SPIKE_DROP = 6.0
_MIN_DISCOVERIES = 10


@dataclass(frozen=True)
class ChangeRule:
    """A gene changes if it passes each test that its data allow."""

    fdr: float
    min_range: float
    pattern: PatternRule | None = None

    def __call__(self, profiles: np.ndarray, q: np.ndarray | None) -> np.ndarray:
        """`q` comes from replicates or counting noise, where the data have either."""
        ranges = np.ptp(profiles, axis=1)
        # A smaller range is float32's rounding, in which a correlation would still find a shape.
        changes = (ranges > 1e-6 * abs(profiles[:, 0])) & (ranges >= self.min_range)
        if q is not None:
            changes &= q <= self.fdr
        if self.pattern is not None:
            changes[changes] = self.pattern(profiles[changes])
        return changes


@dataclass(frozen=True)
class Structure:
    """Whether genes share patterns. Too few genes to tell are given the benefit of the doubt."""

    found: bool
    score: float | None = None  #: see `structure_score`

    @classmethod
    def of(cls, changing: np.ndarray, n_usable: int, design: Design, seed: int) -> "Structure":
        """Of the `changing` profiles, in a random order, that were found among `n_usable`."""
        # Even under a false discovery rate, noise yields a gene or two now and then.
        if len(changing) < max(2, min(_MIN_DISCOVERIES, n_usable / 4)):
            return cls(False)
        score = structure_score(changing, design, seed)
        found = score is None or score >= MIN_STRUCTURE or _has_groups(changing, seed)
        return cls(found, score)


def _has_groups(profiles: np.ndarray, seed: int) -> bool:
    """Shuffling cannot reveal groups that are shuffles of each other. An elbow does.

    Skewed noise has a mild elbow too, at one cluster of spikes for each time point.
    """
    evidence = elbow.weigh(profiles, elbow.merged_centres(profiles, seed), seed)
    drops = {each.k: each.drop or 0 for each in evidence if each.k > 2 and each.is_elbow}
    return any(k != profiles.shape[1] or drop >= _MIN_SPIKE_DROP for k, drop in drops.items())
