"""From samples to profiles: size factors, the log, means of replicates, and who is left out."""

from dataclasses import dataclass, replace

import numpy as np

from daskembed.errors import InputError
from daskembed.profiles.design import Design
from daskembed.profiles.significance import VariancePrior, moderated_f_test, poisson_test

STATUSES = ("", "no values", "too many missing values", "low variance", "flat at zero or below")


@dataclass
class Prepared:
    """A row for each gene. Those of a gene that is left out hold NaN."""

    values: np.ndarray  #: the profiles, float32
    status: np.ndarray  #: places in STATUSES
    interpolated: np.ndarray
    p: np.ndarray | None = None  #: that the gene does not change, given replicates or counts
    halves: np.ndarray | None = None  #: the profile of the odd replicates, then that of the even


@dataclass(frozen=True)
class Preparation:
    """What is done to each gene. Whatever depends on other genes has been fitted already."""

    design: Design
    log: bool = False
    min_variance: float | None = None
    size_factors: np.ndarray | None = None  #: NaN for a sample that is to be ignored
    are_counts: bool = False
    prior: VariancePrior | None = None

    def scaled(self, samples: np.ndarray) -> np.ndarray:
        if self.size_factors is not None:
            samples = samples / self.size_factors
        if self.log:
            if (samples < 0).any():
                raise InputError(
                    "--log needs values of 0 or more; negative ones suggest that these are logs"
                )
            samples = np.log1p(samples) / np.log(2)
        return samples

    def profiles(self, samples: np.ndarray) -> Prepared:
        """Without `p` and `halves`."""
        return self._profiles(self.scaled(samples))

    def __call__(self, samples: np.ndarray) -> Prepared:
        scaled = self.scaled(samples)
        prepared = self._profiles(scaled)
        if tests := self._tests(samples, scaled):
            prepared.p = np.where(prepared.status == 0, np.max(tests, axis=0), np.nan)
        if halves := self.design.halves():
            parts = [replace(self, design=half)._profiles(scaled).values for half in halves]
            prepared.halves = np.hstack(parts)
        return prepared

    def _tests(self, samples: np.ndarray, scaled: np.ndarray) -> list[np.ndarray]:
        """A gene must pass both: the log of a few counts depends on the library's depth, which
        replicates of equal depth would take for a change."""
        tests = []
        if self.prior is not None:
            tests.append(moderated_f_test(scaled, self.design, self.prior))
        if self.are_counts:
            depths = np.ones(samples.shape[1]) if self.size_factors is None else self.size_factors
            tests.append(poisson_test(samples, self.design, depths))
        return tests

    def _profiles(self, scaled: np.ndarray) -> Prepared:
        values = self._averaged(scaled)
        status, interpolated = np.zeros(len(values), np.int16), np.zeros(len(values), bool)
        gapped = np.flatnonzero(np.isnan(values).any(axis=1))
        known = ~np.isnan(values[gapped])
        enough = known.sum(axis=1) >= 2
        for course in self.design.courses:
            enough &= known[:, course].mean(axis=1) >= 0.5
        status[gapped] = np.select([enough, ~known.any(axis=1)], [0, 1], 2)
        interpolated[gapped[enough]] = True
        for course in self.design.courses:
            times = np.array(self.design.times[course])
            values[gapped[enough], course] = _filled(values[gapped[enough], course], times)
        values = self.design.less_control(values)
        if self.min_variance:
            status[values.var(axis=1, ddof=1, dtype=np.float64) < self.min_variance] = 3
        level = np.flatnonzero((values[:, 0] <= 0) & (values[:, 0] == values[:, -1]))
        status[level[np.ptp(values[level], axis=1) == 0]] = 4
        values[status > 0] = np.nan
        return Prepared(values, status, interpolated & (status == 0))

    def _averaged(self, samples: np.ndarray) -> np.ndarray:
        if self.design.groups == [[column] for column in range(samples.shape[1])]:
            return samples.astype(np.float32, order="C")
        with np.errstate(invalid="ignore"):
            means = self.design.totals(samples) / self.design.totals(~np.isnan(samples))
        return means.astype(np.float32, order="C")


def _filled(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Gaps are bridged by a line in time. At either end, the nearest value stands in."""
    n, known = values.shape[1], ~np.isnan(values)
    before = np.maximum.accumulate(np.where(known, np.arange(n), -1), axis=1)
    after = np.minimum.accumulate(np.where(known, np.arange(n), n)[:, ::-1], axis=1)[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after == n, before, after)
    first, last = (np.take_along_axis(values, ends, axis=1) for ends in (before, after))
    gap = times[after] - times[before]
    return first + (last - first) * (times - times[before]) / np.where(gap > 0, gap, np.inf)
