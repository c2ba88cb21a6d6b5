"""Deciding how a sequence job will run."""

from dataclasses import dataclass

import numpy as np

from daskembed.distances.edit import EditDistance
from daskembed.distances.landmarks import DEFAULT_LANDMARKS, MOST_EXACT, N_NEIGHBORS, evenly
from daskembed.distances.tiles import Workload
from daskembed.errors import InputError
from daskembed.maps.geodesics import UPDATE_SECONDS
from daskembed.parallel.execution import local_threads, total_threads
from daskembed.progress import duration
from daskembed.workflows.plan import Plan, memory_limit

ROUTES = ("auto", "exact", "landmark")
# By default, the landmark route finds exact neighbours only if that takes under this many seconds
# on one core, and t-SNE is drawn only up to this many items.
_AFFORDABLE_NEIGHBORS, _AFFORDABLE_TSNE = 120, 50_000
_LIBRARIES = 500e6  # bytes


@dataclass(frozen=True)
class SequencePlan(Plan):
    items: int
    landmarks: int

    def job(self) -> str:
        landmarks = f" with {self.landmarks:,} landmarks" if self.route == "landmark" else ""
        return f"{self.route} route{landmarks} for {self.items:,} distinct sequences"

    def remedies(self) -> tuple[str, str]:
        smaller = "--route landmark" if self.route == "exact" else "fewer --landmarks or records"
        return f"use {smaller}", f"write it elsewhere, or use {smaller}"


def make_plan(
    lengths: np.ndarray,
    n_records: int,
    metric: EditDistance,
    *,
    route: str = "auto",
    landmarks: int | None = None,
    maps: list[str] | None = None,
    audit: bool | None = None,
    labelled: bool = False,
) -> SequencePlan:
    """Plan for distinct sequences of these sorted lengths. None leaves a choice to the size."""
    if route not in ROUTES:
        raise InputError(f"--route is one of {', '.join(ROUTES)}")
    if route == "exact" and landmarks:
        raise InputError("--landmarks applies to the landmark route, not the exact one")
    n, held = len(lengths), _LIBRARIES + 2.5 * lengths.sum() + 700 * n_records
    if route == "auto":
        fits = n <= MOST_EXACT and held + 9 * n**2 <= memory_limit(held + 9 * n**2)
        route = "exact" if (fits or n <= DEFAULT_LANDMARKS) and not landmarks else "landmark"
    width = n if route == "exact" else min(n, landmarks or DEFAULT_LANDMARKS)
    distance_seconds = Workload(lengths, lengths[evenly(n, width)], metric, width == n).seconds()
    search_seconds = 0.0 if width == n else 0.6 * metric.seconds(lengths, lengths)

    affordable = search_seconds <= _AFFORDABLE_NEIGHBORS
    left_out = []
    if maps is None:
        maps = ["isomap", "laplacian", *["tsne"] * (affordable and n <= _AFFORDABLE_TSNE)]
        left_out += ["t-SNE (ask with --maps isomap,laplacian,tsne)"] * ("tsne" not in maps)
    neighbors = affordable or bool(audit) or "tsne" in maps
    if not neighbors and audit is None:
        steps = "the neighbour graph" + " and the label audit" * labelled
        extra = duration(search_seconds / total_threads())
        left_out.append(f"{steps} (ask with --audit; about {extra} more)")

    local_seconds = 4 + 2e-5 * n_records + 3e-8 * width**2
    local_seconds += ("tsne" in maps) * 5e-3 * n + (neighbors and labelled) * 7e-4 * n
    local_seconds += ("isomap" in maps) * UPDATE_SECONDS * width**3 / 2
    shared_seconds = distance_seconds + neighbors * search_seconds
    shared_seconds += (n - width) * width * (2e-8 + ("isomap" in maps) * UPDATE_SECONDS * width)
    graph = neighbors * 8 * N_NEIGHBORS * n
    return SequencePlan(
        route,
        n_records,
        maps,
        neighbors,
        items=n,
        landmarks=width,
        memory=int(held + 9 * width**2 + 8 * graph),
        disk=int(4 * width * (n - width / 2 + 512) + lengths.sum() + 150 * n_records + graph),
        seconds=local_seconds / local_threads() + shared_seconds / total_threads(),
        left_out=left_out,
    )
