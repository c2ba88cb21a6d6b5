"""Deciding how an expression job will run."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from daskembed.clusters.kmeans import can_gather
from daskembed.distances.landmarks import N_NEIGHBORS
from daskembed.parallel.blocks import BLOCK_ROWS
from daskembed.parallel.execution import local_threads, total_threads
from daskembed.progress import duration
from daskembed.workflows.expression_clusters import MOST_MEMBERSHIPS
from daskembed.workflows.expression_maps import MOST_PERPLEXITY
from daskembed.workflows.plan import Plan

# Past these numbers of genes, a step is left out unless it is asked for.
MOST_NEIGHBORS, MOST_JUDGED, MOST_RANKED = 50_000, 200_000, 2_000_000
_LIBRARIES = 350e6  # bytes


@dataclass(frozen=True)
class ExpressionPlan(Plan):
    time_points: int

    def job(self) -> str:
        return f"{self.records:,} genes by {self.time_points} time points, {self.route}"

    def remedies(self) -> tuple[str, str]:
        costly = [name for name in self.maps if name == "pcafo" or name.startswith("tsne")]
        hints = [f"leave {', '.join(costly)} out of --maps"] * bool(costly)
        hints += ["use fewer threads", "give the input as a Zarr array"]
        return ", ".join(hints), "write it elsewhere"


def make_plan(
    values: Any,
    n_times: int,
    maps: list[str] | None,
    dims: int,
    k: int | None,
    audit: bool | None = None,
    labelled: bool = False,
) -> ExpressionPlan:
    """Plan for genes by samples, in memory or not. None leaves a choice to the size."""
    (n, n_samples), left_out = values.shape, []
    if maps is None:
        maps = ["pcaf", "pcafo"] if n <= MOST_RANKED else ["pcaf"]
        left_out += ["PCA-FO (ask with --maps pcaf,pcafo)"] * (n > MOST_RANKED)
    neighbors = n <= MOST_NEIGHBORS or bool(audit)
    search_seconds = 1e-9 * n**2 * (3 + n_times / 20)
    if not neighbors and audit is None:
        steps = "the neighbour graph" + " and the label audit" * labelled
        extra = duration(search_seconds / total_threads())
        left_out.append(f"{steps} (ask with --audit; about {extra} more)")
    if n > MOST_JUDGED:
        left_out.append("the maps' trustworthiness (S2, D1 and D2 come from a sample)")

    gathered, n_tsne = can_gather((n, n_times)), sum(name.startswith("tsne") for name in maps)
    soft = (k or 20) * (n * (k or 20) <= MOST_MEMBERSHIPS)
    block = min(n, BLOCK_ROWS) * (8 * n_samples + 24 * n_times + 32 * soft)
    steps_memory = [
        4 * n_times * (n * gathered + 3 * min(n, 360_000)),
        ("pcafo" in maps) * n * (28 * dims + 32),
        bool(n_tsne) * n * (8 * n_times + 180 * min(2 * n_times, MOST_PERPLEXITY)),
        neighbors * n * (8 * n_times + 40 * N_NEIGHBORS + 3000 * labelled),
        (n <= MOST_JUDGED) * (8 * min(n, 1000) * min(n, 30_000) + 8 * n * n_times),
    ]
    held = values.nbytes if isinstance(values, np.ndarray) else 0
    held += local_threads() * max(block, 16 * int(np.prod(getattr(values, "chunksize", 0))))
    per_gene = 12 * n_times + 20 + 4 * soft + 4 * dims * (len(maps) + ("pcafo" in maps))
    shared_seconds = 1.5e-7 * n * (n_times + (k or 20) / 4) + (neighbors + n_tsne) * search_seconds
    local_seconds = 2 + 6 * (k is None) + (n_tsne * 5e-3 + neighbors * labelled * 7e-4) * n
    return ExpressionPlan(
        "gathered" if gathered else "streamed",
        n,
        maps,
        neighbors,
        time_points=n_times,
        memory=int(_LIBRARIES + held + max(steps_memory)),
        disk=int(n * (per_gene + neighbors * 8 * N_NEIGHBORS)),
        seconds=local_seconds / local_threads() + shared_seconds / total_threads(),
        left_out=left_out,
    )
