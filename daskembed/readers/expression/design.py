"""Group samples into the time points of conditions."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from daskembed.errors import InputError
from daskembed.readers.expression.axis import WAYS_OUT, Axis, find_axis
from daskembed.readers.expression.conditions import find_conditions
from daskembed.readers.expression.facts import Facts
from daskembed.readers.expression.vocabulary import REPLICATE_MARK
from daskembed.wording import counted, listed, shown


@dataclass
class Design:
    """Time points by condition and then by time, each with the positions of its samples."""

    time_points: list[str]
    times: np.ndarray
    groups: list[list[int]]
    conditions: list[str]
    time_unit: str = ""
    sources: list[str] = field(default_factory=list)  #: notes on where all this was found

    def notes(self, samples: Sequence[str]) -> list[str]:
        in_order = [self.time_points[i] for i in np.unique(self.times, return_index=True)[1]]
        notes = [*self.sources]
        notes.append(f"{counted(len(in_order), 'time point')} in order: {listed(in_order, 12)}.")
        sizes = [len(group) for group in self.groups]
        if max(sizes) > 1:
            size = max(sizes) if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
            point = sizes.index(max(sizes))
            name = f"{self.conditions[point]} {self.time_points[point]}".strip()
            example = f"{shown(name)} is {listed([samples[i] for i in self.groups[point]], 4)}"
            notes.append(f"Replicates are averaged, {size} to a time point: {example}.")
        return notes

    def with_replicates_apart(self, samples: Sequence[str]) -> "Design":
        """Each replicate as a point of its own. Only their order within a condition is kept."""
        positions = [position for group in self.groups for position in group]
        conditions = np.repeat(self.conditions, [len(group) for group in self.groups]).tolist()
        times = [place - conditions.index(name) for place, name in enumerate(conditions)]
        apart = in_given_order(samples, positions)
        apart.times = np.array(times, float)
        return replace(apart, conditions=conditions, sources=self.sources)


def in_given_order(samples: Sequence[str], positions: Sequence[int]) -> Design:
    names, groups = [samples[i] for i in positions], [[i] for i in positions]
    return Design(names, np.arange(len(positions), dtype=float), groups, [""] * len(positions))


def find_design(
    facts: Facts,
    positions: Sequence[int],
    time_column: str | None,
    condition_column: str | Sequence[str] | None,
) -> Design:
    """The design of the samples at `positions`, which `facts` describe in that order."""
    axis = find_axis(facts, time_column)
    if len(set(axis.values)) < 2:
        point = shown(axis.labels[0])
        raise InputError(f"{facts.source}: all samples are of one time point, {point}; {WAYS_OUT}")
    conditions, told_by = find_conditions(facts, axis, condition_column)
    names = list(dict.fromkeys(conditions))
    rank = {name: place for place, name in enumerate(names)}
    members: dict[tuple[int, float], list[int]] = {}
    for row, time in enumerate(axis.times):
        members.setdefault((rank[conditions[row]], time), []).append(row)
    groups = [members[point] for point in sorted(members)]
    sources = []
    if axis.fact is not facts.names:
        sheet = f" in {axis.fact.source}" if axis.fact.is_given else ""
        sources.append(f"Times from {shown(axis.fact.name)}{sheet}.")
    if told_by:
        sources.append(
            f"{counted(len(names), 'condition')}, told by {listed(told_by)}, are kept apart: "
            f"{listed(names, 8)}. --condition-column chooses others, or none."
        )
    return Design(
        [axis.labels[rows[0]] if told_by else _point_name(axis, rows) for rows in groups],
        axis.times[[rows[0] for rows in groups]],
        [[positions[row] for row in rows] for rows in groups],
        [conditions[rows[0]] for rows in groups],
        axis.unit,
        sources,
    )


def _point_name(axis: Axis, rows: list[int]) -> str:
    """'S9' for 'S9_R1' and 'S9_R2', and 'WT_2h' for 'WT_2h_a' and 'WT_2h_b'."""
    label, names = axis.labels[rows[0]], [axis.fact.cells[row] for row in rows]
    if axis.fact.is_numeric and len({time.unit for time in axis.mentions}) == 1:
        return names[0]  # as written, without the unit from its column's name
    if len(rows) > 1:
        names = [REPLICATE_MARK.sub("", name).strip(" _.-,()") for name in names]
    shared = os.path.commonprefix(names)  # noqa: RUF071
    if label not in shared:
        return label
    if len(set(names)) == 1:
        return shared
    return shared[: shared.rindex(label) + len(label)]
