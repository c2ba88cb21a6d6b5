"""What a job will need, and refusing one that cannot fit."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from daskembed.errors import InputError
from daskembed.parallel.execution import stated_memory_limit
from daskembed.progress import duration
from daskembed.store import location


@dataclass(frozen=True)
class Plan:
    """What a job will do, and rough estimates of what it needs: bytes, and seconds."""

    route: str
    records: int
    maps: list[str]
    neighbors: bool
    memory: int
    disk: int
    seconds: float
    left_out: list[str]

    def job(self) -> str:
        raise NotImplementedError

    def remedies(self) -> tuple[str, str]:
        """What to change for want of memory, and of disk."""
        raise NotImplementedError

    def __str__(self) -> str:
        needs = f"{_size(self.memory)} of memory, {_size(self.disk)} of disk"
        lines = [f"Plan: {self.job()}; about {needs} and {duration(self.seconds)}."]
        return "\n".join(lines + [f"Left out at this size: {step}." for step in self.left_out])

    def require_room(self, path: str, remedy: str | None = None) -> None:
        for_memory, for_disk = (remedy, remedy) if remedy else self.remedies()
        if self.memory > (limit := memory_limit(self.memory)):
            raise InputError(
                f"the {self.route} route needs about {_size(self.memory)} of memory, and the "
                f"limit is {_size(limit)}; {for_memory}, or raise --memory-limit"
            )
        if not location.is_local(path):
            return
        folder = next(each for each in (Path(path), *Path(path).parents) if each.exists())
        free = shutil.disk_usage(folder).free
        if self.disk > free and location.read_manifest(path):  # a rerun reuses or replaces it
            free += sum(file.stat().st_size for file in Path(path).rglob("*"))
        if self.disk > free:
            raise InputError(
                f"the store needs about {_size(self.disk)}, and {folder} has {_size(free)} free; "
                f"{for_disk}"
            )


def memory_limit(needed: float) -> float:
    """`--memory-limit`, or else most of what the machine or the batch job has."""
    if (stated := stated_memory_limit()) or needed < 1.5e9:  # looking it up is a slow import
        return stated or np.inf
    from distributed.system import MEMORY_LIMIT

    return 0.8 * MEMORY_LIMIT


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{max(n_bytes / 1e6, 1):.0f} MB"
