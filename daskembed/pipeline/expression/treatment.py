"""Deciding how an input's values are scaled and tested, and telling the user."""

from dataclasses import dataclass, replace
from typing import Self

import msgspec
import numpy as np

from daskembed.errors import InputError
from daskembed.pipeline.expression.course import Course
from daskembed.profiles import scaling
from daskembed.profiles.preparation import Preparation
from daskembed.profiles.significance import VariancePrior
from daskembed.store import Snapshot
from daskembed.store.manifest import Json
from daskembed.wording import listed

_MAX_PRIOR_GENES = 20_000
_UNEVEN = 1.5  # libraries that differ more can pass for a time course


@dataclass(frozen=True)
class Wishes:
    """What the user asked for. None leaves it to the values if `automatic`, and else means no."""

    automatic: bool
    normalize: bool | None = None
    log: bool | None = None
    min_variance: float | None = None
    control: str | None = None


@dataclass(frozen=True)
class Treatment:
    """What was decided. It is kept in the summary of `profiles`."""

    scale: scaling.Scale = "unknown"
    logged: bool = False
    size_factors: list[float | None] | None = None  #: None for a library that holds nothing
    variance_prior: VariancePrior | None = None

    @classmethod
    def fit(cls, samples: np.ndarray, course: Course, wishes: Wishes) -> Self:
        scale, normalize, log = scaling.recognize(samples), wishes.normalize, wishes.log
        if normalize is None:
            normalize = wishes.automatic and scale == "counts"
        if log is None:
            log = wishes.automatic and scale in ("counts", "intensities")
        treatment = cls(scale, log, _size_factors(samples) if normalize else None)
        if not course.design.has_replicates:
            return treatment
        some = samples[:: 1 + len(samples) // _MAX_PRIOR_GENES]
        prior = VariancePrior.fit(treatment.preparation(course).scaled(some), course.design)
        return replace(treatment, variance_prior=prior)

    @classmethod
    def stored(cls, store: Snapshot) -> Self:
        logged = bool(store.manifest.settings["log"])
        return msgspec.convert(store.summary("profiles") | {"logged": logged}, cls)

    def settings(self, wishes: Wishes) -> Json:
        """The store's. None stands for no, as does a setting that an older store lacks."""
        return {
            "normalize": True if self.size_factors else None,
            "log": "auto" if self.logged and wishes.log is None else self.logged,
            "min_variance": wishes.min_variance,
            "control": wishes.control,
        }

    def carried_over(self, samples: np.ndarray, course: Course, stored: Course) -> Self:
        """For more genes, which share the stored size factors if they are of the same libraries."""
        if self.size_factors is None:
            return self
        if self.logged and self.scale == "counts" and scaling.look_logged(samples):
            return replace(self, scale="logs", logged=False, size_factors=None)
        alike = list(map(len, course.groups)) == list(map(len, stored.groups))
        same = course.nameless or sorted(course.samples) == sorted(stored.samples)
        enough = len(samples) >= scaling.MIN_GENES
        if alike and (same or not enough):
            twins = np.concatenate(stored.groups)[np.concatenate(course.groups).argsort()]
            return replace(self, size_factors=[self.size_factors[twin] for twin in twins])
        return replace(self, size_factors=_size_factors(samples) if enough else None)

    def preparation(self, course: Course, min_variance: float | None = None) -> Preparation:
        factors = None if self.size_factors is None else np.array(self.size_factors, float)
        are_counts, prior = self.scale == "counts", self.variance_prior
        return Preparation(course.design, self.logged, min_variance, factors, are_counts, prior)

    def notes(self, samples: list[str], totals: np.ndarray) -> list[str]:
        """`totals` are the sums of the `samples`."""
        if self.scale in ("logs", "log-ratios") and self.size_factors is None:
            verb = "but are logged again, as --log asks" if self.logged else "and stay as they are"
            return [f"The values look like {self.scale}, {verb}."]
        notes = [] if self.scale == "unknown" else [f"The values look like {self.scale}."]
        if self.scale == "counts":
            notes.append(f"Library sizes: {totals.min():,.0f} to {totals.max():,.0f}.")
        if self.size_factors is not None:
            factors = np.array(self.size_factors, float)
            notes.append(
                f"Divided by size factors of {np.nanmin(factors):.2f} to {np.nanmax(factors):.2f}; "
                "--no-normalize turns that off."
            )
            if empty := [samples[number] for number in np.flatnonzero(np.isnan(factors))]:
                notes.append(f"Took libraries with no counts as missing: {listed(empty)}.")
        elif self.scale in ("counts", "intensities") and totals.max() > _UNEVEN * totals.min():
            notes.append(
                "Check: the samples' totals differ and are NOT evened out, so clusters may follow "
                "library size; --normalize scales them."
            )
        if self.logged:
            notes.append("Took log2(1 + x); --no-log turns that off.")
        return notes


def _size_factors(samples: np.ndarray) -> list[float | None]:
    if (samples < 0).any() or not (samples > 0).any():
        raise InputError("--normalize is for counts, which are 0 or more and not all 0")
    return [None if np.isnan(each) else float(each) for each in scaling.size_factors(samples)]
