"""What a command will need, and refusing one that cannot fit."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from daskembed.distances.costs import Cost, Size
from daskembed.errors import InputError
from daskembed.parallel.execution import local_threads, stated_memory_limit, total_threads
from daskembed.pipeline.step import Step
from daskembed.progress import duration
from daskembed.store import location
from daskembed.store.manifest import read_manifest

_LIBRARIES = 350e6  # bytes


@dataclass(frozen=True)
class Plan:
    """The steps that will run, and rough estimates of what they need: bytes, and seconds."""

    description: str
    route: str
    records: int
    items: int
    landmarks: int
    steps: list[str]
    memory: int
    disk: int
    seconds: float
    largest: str  # the step that takes the most memory
    left_out: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, steps: Iterable[Step], size: Size, held: float = 0, left_out: Iterable[str] = ()
    ) -> Self:
        """`held` is the memory that the input takes."""
        costs = {step.name: step.cost(size) for step in steps} or {"": Cost()}
        largest = max(costs, key=lambda name: costs[name].memory)
        held += _LIBRARIES + size.held_bytes()
        local = sum(cost.local_seconds for cost in costs.values())
        shared = sum(cost.shared_seconds for cost in costs.values())
        return cls(
            description=size.description(),
            route=size.route,
            records=size.n_records,
            items=size.n_items,
            landmarks=size.n_landmarks,
            steps=list(filter(None, costs)),
            memory=int(held + costs[largest].memory),
            disk=int(sum(cost.disk for cost in costs.values())),
            seconds=2 + local / local_threads() + shared / total_threads(),
            largest=largest,
            left_out=list(left_out),
        )

    @property
    def maps(self) -> list[str]:
        return [name.removeprefix("maps/") for name in self.steps if name.startswith("maps/")]

    def __str__(self) -> str:
        needs = f"{_size(self.memory)} of memory, {_size(self.disk)} of disk"
        lines = [f"Plan: {self.description}; about {needs} and {duration(self.seconds)}."]
        return "\n".join(lines + [f"Left out at this size: {step}." for step in self.left_out])

    def fits_memory(self) -> bool:
        return self.memory <= memory_limit(self.memory)

    def require_room(self, path: str, remedy: str = "") -> None:
        """`remedy` says how the user could make the job smaller."""
        if not self.fits_memory():
            if not remedy and self.largest.startswith("maps/"):
                remedy = f"leave {self.largest.removeprefix('maps/')} out of --maps"
            raise InputError(
                f"the {self.route} route needs about {_size(self.memory)} of memory, and the "
                f"limit is {_size(memory_limit(self.memory))}; "
                f"{_or('raise --memory-limit', remedy)}"
            )
        if not location.is_local(path):
            return
        folder = next(each for each in (Path(path), *Path(path).parents) if each.exists())
        free = shutil.disk_usage(folder).free
        if self.disk > free and read_manifest(path):  # a rerun reuses or replaces it
            free += sum(file.stat().st_size for file in Path(path).rglob("*"))
        if self.disk > free:
            raise InputError(
                f"the store needs about {_size(self.disk)}, and {folder} has {_size(free)} free; "
                f"{_or('write it elsewhere', remedy)}"
            )


def memory_limit(needed: float) -> float:
    """`--memory-limit`, or else most of what the machine or the batch job has."""
    if (stated := stated_memory_limit()) or needed < 1.5e9:  # looking it up is a slow import
        return stated or np.inf
    from distributed.system import MEMORY_LIMIT

    return 0.8 * MEMORY_LIMIT


def _or(*remedies: str) -> str:
    return ", or ".join(filter(None, remedies))


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{max(n_bytes / 1e6, 1):.0f} MB"
