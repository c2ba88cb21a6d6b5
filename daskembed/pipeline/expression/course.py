"""A store's time course, and matching another input's samples to it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, Self

import msgspec
import numpy as np

from daskembed.errors import InputError
from daskembed.profiles.design import Design
from daskembed.readers import ExpressionRecords, read_expression
from daskembed.readers.expression.times import parse_times
from daskembed.store import Snapshot
from daskembed.wording import listed


@dataclass(frozen=True)
class Course:
    """As `ExpressionRecords` describes it. It is kept in the summary of `profiles`."""

    time_points: list[str]
    times: list[float]
    samples: list[str]
    groups: list[list[int]]
    conditions: list[str] = field(default_factory=list)
    time_unit: str = ""
    control: str | None = None

    @classmethod
    def of(cls, records: ExpressionRecords, control: str | None = None) -> Self:
        return cls(
            list(records.time_points),
            np.asarray(records.times, float).tolist(),
            list(records.samples),
            [[int(sample) for sample in group] for group in records.groups],
            list(records.conditions),
            records.time_unit,
            control,
        )

    @classmethod
    def stored(cls, store: Snapshot) -> Self:
        return msgspec.convert(store.summary("profiles"), cls)

    @property
    def design(self) -> Design:
        return Design(self.groups, self.times, self.conditions, self.control)

    @property
    def nameless(self) -> bool:
        return self.samples == [str(number + 1) for number in range(len(self.samples))]

    @property
    def point_names(self) -> list[str]:
        if not any(self.conditions):
            return self.time_points
        return [" ".join(point) for point in zip(self.conditions, self.time_points, strict=True)]

    def digest(self) -> str:
        parts = [self.time_points, self.times, self.groups]
        if any(self.conditions):
            parts.append(self.conditions)
        return blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()

    def moments(self) -> tuple[list[str | float], list[str]]:
        """What two courses share if they differ only in how they spell their times."""
        times = zip(self.time_points, parse_times(self.time_points), strict=True)
        values = [text.casefold() if time is None else round(time.value, 6) for text, time in times]
        return values, [name.casefold() for name in self.conditions if name]


def read_matching(
    stored: Course, name: str, source: Any, reading: dict[str, Any]
) -> tuple[ExpressionRecords, Course]:
    """An input that has the store's samples needs no sample sheet or choice of columns again."""
    try:
        records = read_expression(source, **reading)
        in_order = bool(reading.get("keep_order")) and not any(parse_times(records.samples))
        return records, _matched(name, Course.of(records), stored, in_order)
    except InputError:
        with suppress(InputError):
            as_stored: dict[str, Any] = {"columns": stored.samples, "keep_order": True}
            records = read_expression(source, **as_stored | reading)
            return records, _matched(name, Course.of(records), stored)
        raise


def _matched(name: str, new: Course, stored: Course, in_order: bool = False) -> Course:
    """The stored time course, with the new input's samples. `in_order` disregards their names."""
    if new.samples == stored.samples:
        return stored
    if sorted(set(new.samples)) == sorted(stored.samples):
        places = [new.samples.index(sample) for sample in stored.samples]
        groups = [[places[sample] for sample in group] for group in stored.groups]
        return replace(stored, samples=new.samples, groups=groups)
    in_order |= new.nameless
    as_many = len(new.times) == len(stored.times)
    if new.moments() == stored.moments() or (as_many and (in_order or stored.nameless)):
        return replace(stored, samples=new.samples, groups=new.groups)
    if in_order and len(new.samples) == len(stored.samples):
        return stored
    raise InputError(
        f"{name} has the time points {listed(new.point_names, 8)}, but the store has "
        f"{listed(stored.point_names, 8)}; match them with --columns or --samples"
    )
