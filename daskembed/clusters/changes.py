"""Which genes change, and whether they have any structure to be clustered."""

from dataclasses import dataclass, replace

import numpy as np

from daskembed.clusters import elbow
from daskembed.clusters.patterns import PatternRule, structure_score
from daskembed.profiles.design import Design

# In standard errors. Where replicates have ruled out noise already, less is asked.
_MIN_STRUCTURE, _MIN_REPLICATED_STRUCTURE = 5.0, 2.0
_SHARP_DROP = 6.0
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
            changes &= ~(q > self.fdr)  # a gene that could not be tested is kept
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
        least = _MIN_REPLICATED_STRUCTURE if design.has_replicates else _MIN_STRUCTURE
        found = score is None or score >= least or _has_groups(changing, seed)
        return cls(found, score)


@dataclass(frozen=True)
class Selection:
    """The rule for a course, and whether the genes that it keeps have any structure."""

    rule: ChangeRule
    structure: Structure

    @classmethod
    def fit(
        cls,
        profiles: np.ndarray,
        q: np.ndarray | None,
        rule: ChangeRule,
        design: Design,
        replicated: bool,
        seed: int,
    ) -> "Selection":
        """To usable `profiles` in a random order. Unless they are `replicated`, only a shared
        pattern shows that a gene changes, and the `rule` gains that test."""
        candidates = profiles[rule(profiles, q)]
        structure = Structure.of(candidates, len(profiles), design, seed)
        if replicated:
            return cls(rule, structure)
        if not structure.found:
            return cls(replace(rule, min_range=np.inf), structure)
        return cls(replace(rule, pattern=PatternRule.fit(candidates, design, seed)), structure)


def _has_groups(profiles: np.ndarray, seed: int) -> bool:
    """Shuffling cannot reveal groups that are shuffles of each other. An elbow does.

    Noise can have mild elbows too: at 2, and if it is skewed, at one cluster for each time point.
    """
    core = elbow.core(profiles)
    evidence = elbow.weigh(core, elbow.merged_centres(core, seed), seed)
    doubtful = 2, profiles.shape[1]
    elbows = {each.k: each.drop or 0 for each in evidence if each.is_elbow}
    return any(k not in doubtful or drop >= _SHARP_DROP for k, drop in elbows.items())
