"""From samples to profiles: the log, the mean of replicates, filled gaps, and who is left out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daskembed.errors import InputError

STATUSES = ("", "no values", "too many missing values", "low variance", "flat at zero or below")


class Prepared(NamedTuple):
    values: np.ndarray  # float32; a row of NaN for a gene that is left out
    status: np.ndarray  # places in STATUSES
    interpolated: np.ndarray


@dataclass(frozen=True)
class Preparation:
    """`groups` lists the samples of each of the `times`."""

    groups: list[list[int]]
    times: list[float]
    log: bool = False
    min_variance: float | None = None

    def __post_init__(self) -> None:
        if self.min_variance is not None and not 0 <= self.min_variance < np.inf:
            raise InputError(f"--min-variance must be 0 or more, not {self.min_variance}")

    def __call__(self, samples: np.ndarray) -> Prepared:
        if self.log:
            if (samples < 0).any():
                raise InputError(
                    "--log needs values of 0 or more; negative ones suggest that these are logs"
                )
            samples = np.log1p(samples) / np.log(2)
        values = self._averaged(samples)
        status, interpolated = np.zeros(len(values), np.int16), np.zeros(len(values), bool)
        gapped = np.flatnonzero(np.isnan(values).any(axis=1))
        measured = np.count_nonzero(~np.isnan(values[gapped]), axis=1)
        enough = measured >= max(2, values.shape[1] / 2)
        status[gapped] = np.select([enough, measured == 0], [0, 1], 2)
        interpolated[gapped[enough]] = True
        values[interpolated] = _filled(values[interpolated], np.array(self.times))
        if self.min_variance:
            status[values.var(axis=1, ddof=1, dtype=np.float64) < self.min_variance] = 3
        level = np.flatnonzero((values[:, 0] <= 0) & (values[:, 0] == values[:, -1]))
        status[level[np.ptp(values[level], axis=1) == 0]] = 4
        values[status > 0] = np.nan
        return Prepared(values, status, interpolated & (status == 0))

    def _averaged(self, samples: np.ndarray) -> np.ndarray:
        if self.groups == [[column] for column in range(samples.shape[1])]:
            return samples.astype(np.float32, order="C")
        values = np.empty((len(samples), len(self.groups)), np.float32)
        for point, group in enumerate(self.groups):
            replicates = samples[:, group].astype(np.float64)
            with np.errstate(invalid="ignore"):
                values[:, point] = np.nansum(replicates, axis=1) / (~np.isnan(replicates)).sum(1)
        return values


def _filled(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Gaps are bridged by a line in time. At either end, the nearest value stands in."""
    n, known = values.shape[1], ~np.isnan(values)
    before = np.maximum.accumulate(np.where(known, np.arange(n), -1), axis=1)
    after = np.minimum.accumulate(np.where(known, np.arange(n), n)[:, ::-1], axis=1)[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after == n, before, after)
    first, last = (np.take_along_axis(values, ends, axis=1) for ends in (before, after))
    gap = times[after] - times[before]
    return first + (last - first) * (times - times[before]) / np.where(gap > 0, gap, np.inf)
