"""Which samples make each point of a time course, and which points belong together."""

from dataclasses import dataclass, field
from itertools import chain, groupby

import numpy as np

from daskembed.errors import InputError
from daskembed.wording import listed


@dataclass(frozen=True)
class Design:
    """A point is one time in one condition. Points run through each condition's times in turn."""

    groups: list[list[int]]  #: for each point, the columns of its replicates
    times: list[float]
    conditions: list[str] = field(default_factory=list)  #: for each point; empty for one course
    control: str | None = None  #: the condition that is subtracted from each

    def __post_init__(self) -> None:
        if self.control is None:
            return
        names = list(dict.fromkeys(self.conditions))
        if len(names) < 2:
            raise InputError("--control needs two conditions or more, and there is one")
        if self.control not in names:
            raise InputError(f"--control is one of {listed(names, 8)}, not {self.control!r}")
        # A condition of one point is a baseline that the others share, and needs no control.
        courses = [self.times[course] for course in self.courses if course.stop - course.start > 1]
        if lacking := sorted(set(chain(*courses)) - set(self._control_points())):
            raise InputError(f"--control {self.control} has no sample at time {lacking[0]:g}")

    def _control_points(self) -> dict[float, int]:
        points = enumerate(zip(self.times, self.conditions, strict=True))
        return {time: point for point, (time, name) in points if name == self.control}

    @property
    def courses(self) -> list[slice]:
        """The points of each condition."""
        sizes = [len(list(run)) for _, run in groupby(self.conditions)] or [len(self.times)]
        ends = np.cumsum(sizes).tolist()
        return [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]

    @property
    def baselines(self) -> np.ndarray:
        """For each point, the control's point at its time. Points that share one are equal in a
        gene that does not change; so without a control, all share the first."""
        if self.control is None:
            return np.zeros(len(self.times), int)
        controls = self._control_points()
        return np.array([controls.get(time, point) for point, time in enumerate(self.times)])

    @property
    def free(self) -> np.ndarray:
        """Which points can differ from 0: all but the control's."""
        if self.control is None:
            return np.ones(len(self.times), bool)
        return self.baselines != np.arange(len(self.times))

    def less_control(self, points: np.ndarray) -> np.ndarray:
        """Each point's difference from the control at its time, if there is a control.

        The control's own points stay, as zeros: without them, a correlation could not tell a gene
        that is always above the control from one that is always below.
        """
        return points if self.control is None else points - points[:, self.baselines]

    @property
    def has_replicates(self) -> bool:
        return any(len(group) > 1 for group in self.groups)

    def halves(self) -> tuple["Design", "Design"] | None:
        """The odd and the even replicates, if every point has both."""
        if any(len(group) < 2 for group in self.groups):
            return None
        odd, even = ([group[first::2] for group in self.groups] for first in (0, 1))
        rest = self.times, self.conditions, self.control
        return Design(odd, *rest), Design(even, *rest)

    def totals(self, samples: np.ndarray) -> np.ndarray:
        """Each point's sum over its replicates. Missing values add nothing."""
        return _sums(samples, self.groups)

    def pooled(self, points: np.ndarray) -> np.ndarray:
        """For each point, the sum over all points that share its baseline."""
        shared, places = np.unique(self.baselines, return_inverse=True)
        pools = [np.flatnonzero(places == pool).tolist() for pool in range(len(shared))]
        return _sums(points, pools)[:, places]


def _sums(values: np.ndarray, groups: list[list[int]]) -> np.ndarray:
    ordered = values[:, np.concatenate(groups)].astype(np.float64)
    ordered[np.isnan(ordered)] = 0
    starts = np.cumsum([0, *map(len, groups[:-1])])
    return np.add.reduceat(ordered, starts, axis=1)
