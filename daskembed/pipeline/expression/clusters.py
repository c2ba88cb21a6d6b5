"""The clusters of an expression store."""

import logging
from dataclasses import asdict, dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from daskembed import defaults, progress
from daskembed.clusters import elbow, validation
from daskembed.clusters.choice import Choice, choose_k
from daskembed.clusters.kmeans import Points, fit_centres
from daskembed.clusters.membership import (
    Members,
    Membership,
    best_fitting,
    fuzzifier,
    nearest_centres,
    standardized,
)
from daskembed.clusters.silhouette import block_sum
from daskembed.distances.costs import Cost, Size
from daskembed.distances.measures import Measure
from daskembed.errors import InputError
from daskembed.kernels.groups import moments
from daskembed.parallel.blocks import BLOCK_ROWS, map_rows
from daskembed.parallel.execution import local_threads
from daskembed.pipeline.expression import judging
from daskembed.pipeline.expression.changes import ChangesStep, ClusteredGenes
from daskembed.pipeline.space import ProfileSpace
from daskembed.pipeline.step import GrowingStep
from daskembed.pipeline.work import Work
from daskembed.profiles.preparation import STATUSES
from daskembed.store import Snapshot
from daskembed.store.draft import ClaimedArray, Draft, chunk_blocks
from daskembed.store.manifest import Json

log = logging.getLogger(__name__)

MAX_MEMBERSHIPS = 50_000_000  # genes times clusters
MAX_SETTLED, MAX_PASSES = 1_000_000, 4  # past so many genes, k-means makes so many passes at most
_UNCORRELATED = "flat, so no Pearson correlation"


@dataclass(frozen=True, kw_only=True)
class ProfileClustersStep(GrowingStep):
    """k-means of the fitted genes, or of those that change. Later ones join the nearest cluster."""

    tag = "profile_clusters"
    name = "clusters/profiles"
    settings = ("measure",)

    k: int | None = None
    seed: int = defaults.SEED
    min_fit: float | None = None
    coarse: bool = False
    all_genes: bool = True

    def __post_init__(self) -> None:
        if self.k is not None and self.k > validation.MAX_CLUSTERS:
            raise InputError(f"-k must be from 1 to {validation.MAX_CLUSTERS}, not {self.k}")

    @property
    def needs(self) -> tuple[str, ...]:
        return ("profiles",) if self.all_genes else ("profiles", ChangesStep.tag)

    def cost(self, size: Size) -> Cost:
        n, k = size.n_items, self.k or elbow.MAX_K
        memberships = k if n * k <= MAX_MEMBERSHIPS else 0
        points = 3 * min(n, 360_000) + (0 if size.streamed else n)
        blocks = local_threads() * min(n, BLOCK_ROWS) * (24 * size.n_times + 32 * memberships)
        return Cost(
            memory=4 * size.n_times * points + blocks,
            disk=n * (10 + 4 * memberships),
            local_seconds=1 if self.k or size.distance.name == "pcc" else 6,
            shared_seconds=1.5e-7 * n * (size.n_times + k / 4),
        )

    def make(self, work: Work, draft: Draft) -> None:
        store, summary = work.store, draft.summary
        measure = ProfileSpace(store, self.n_fitted).measure
        genes, sample = self._genes(store, measure)
        if self.k is None and not self.all_genes and not store.summary("changes")["structure"]:
            choice, start = Choice(0, "no structure"), None
        else:
            choice, start = choose_k(sample.profiles, measure, self.seed, self.k, self.coarse)
        summary |= asdict(choice)
        summary |= {"all_genes": genes.changes is None, "batches": self.n_fitted, "sampled": []}
        if choice.evidence and sample.total > elbow.N_JUDGED:
            summary["sampled"].append("evidence")
        model, totals = self._fit(genes, measure, start, sample.total, summary)
        arrays = _arrays(draft, model, len(genes))
        write = partial(_write, model, arrays, genes, totals)
        described = _described(map_rows(write, genes.profiles, "Assigning genes"), summary)
        for name, values in {"centres": model.centres, "templates": model.templates}.items():
            draft.write(name, values)
        for name, values in described.items():
            draft.write(name, values)
        judging.judge(summary, store, sample, model, self.seed)
        summary["label_agreement"] = judging.label_agreement(store, arrays["labels"].stored)

    def extend(self, work: Work, draft: Draft) -> None:
        store, summary = work.store, draft.summary
        centres, templates = (store.array(self.name, name)[:] for name in ("centres", "templates"))
        measure = ProfileSpace(store, self.n_fitted).measure
        model = Membership(measure, centres, templates, self.min_fit, summary["fuzzifier"])
        genes, arrays = clustered_genes(store), _arrays(draft, model, draft.new_items.stop)
        for rows in chunk_blocks(arrays["labels"].stored, draft.new_items):
            members = _assign(model, arrays, genes, rows, genes.profiles[rows])
            sizes = np.bincount(members.labels[members.labels >= 0], minlength=summary["k"])
            summary["sizes"] = (summary["sizes"] + sizes).astype(int).tolist()
            summary["unassigned"] += _n_unassigned(members)

    def _genes(self, store: Snapshot, measure: Measure) -> tuple[ClusteredGenes, validation.Sample]:
        """Those to cluster, and a sample of them. A k that is given is always honoured."""
        profiles = ProfileSpace(store, self.n_fitted).profiles()
        if not self.all_genes:
            genes = ClusteredGenes(profiles, store.array("changes", "changes"))
            sample = validation.Sample.of(genes, self.seed)
            if self.k is None or validation.n_distinct(sample.profiles, measure) >= self.k:
                return genes, sample
        return ClusteredGenes(profiles), validation.Sample.of(profiles, self.seed)

    def _fit(
        self,
        genes: ClusteredGenes,
        measure: Measure,
        start: np.ndarray | None,
        n_genes: int,
        summary: Json,
    ) -> tuple[Membership, np.ndarray]:
        """The clusters, largest first, and the moments of their points."""
        k, summary["fuzzifier"] = summary["k"], None
        if k == 0:
            nothing = np.empty((0, genes.shape[1]))
            return Membership(measure, nothing, nothing, None, None), np.array([nothing] * 3)
        progress.report("k-means", 0)
        max_passes = None if len(genes) <= MAX_SETTLED else MAX_PASSES
        centres, passes = fit_centres(
            Points(genes, measure),
            k,
            rival=start,
            n_init=validation.restarts(k) if start is None else 0,
            seed=self.seed,
            max_passes=max_passes,
        )
        if passes == max_passes:
            summary["sampled"].append("centres")
        totals = np.sum(map_rows(partial(_tally, measure, centres), genes, "Measuring"), axis=0)
        order = np.argsort(-totals[0, 0, :, 0], kind="stable")
        of_points, of_shapes = totals[:, :, order]
        if len(genes) * k <= MAX_MEMBERSHIPS:
            summary["fuzzifier"] = fuzzifier(n_genes, genes.shape[1])
        else:
            log.info("Left out at this size: soft memberships.")
        templates = of_shapes[1] / np.maximum(of_shapes[0], 1)
        model = Membership(measure, centres[order], templates, self.min_fit, summary["fuzzifier"])
        return model, of_points


def clustered_genes(store: Snapshot) -> ClusteredGenes:
    """Those that take part in the stored clusters."""
    profiles = store.array("profiles", "values")
    if store.summary(ProfileClustersStep.name).get("all_genes", True):
        return ClusteredGenes(profiles)
    return ClusteredGenes(profiles, store.array("changes", "changes"))


def _tally(measure: Measure, centres: np.ndarray, _rows: slice, profiles: np.ndarray) -> np.ndarray:
    points = measure.points(profiles)
    nearest = nearest_centres(points, centres, measure)
    return np.array([moments(v, nearest, len(centres)) for v in (points, standardized(profiles))])


def _arrays(draft: Draft, model: Membership, n: int) -> dict[str, ClaimedArray]:
    arrays = {
        "labels": draft.items_array("labels", (n,), np.int32),
        "fit": draft.items_array("fit", (n,), np.float32),
    }
    draft.column("cluster", "labels")
    draft.column("fit", "fit")
    if model.fuzzifier:
        shape = n, len(model.centres)
        arrays["memberships"] = draft.items_array("memberships", shape, np.float32)
    if model.measure.name == "pcc":
        categories = [*STATUSES, _UNCORRELATED]
        arrays["status"] = draft.items_array("status", (n,), np.int16, categories=categories)
        draft.column("status", "status")
    return arrays


def _assign(
    model: Membership,
    arrays: dict[str, ClaimedArray],
    genes: ClusteredGenes,
    rows: slice,
    profiles: np.ndarray,
) -> Members:
    """Write some genes' rows."""
    members = model.of(profiles, genes.taking_part(rows))
    # A flat gene has a place on the maps, but Pearson's correlation gives it no cluster.
    flat = np.isnan(members.points[:, 0]) & ~np.isnan(profiles[:, 0])
    parts = vars(members) | {"status": np.where(flat, len(STATUSES), 0)}
    for name, array in arrays.items():
        array[rows] = parts[name]
    return members


def _n_unassigned(members: Members) -> int:
    return int(np.count_nonzero((members.labels < 0) & ~np.isnan(members.points[:, 0])))


class _Share(NamedTuple):
    """What a block adds to the clusters' description."""

    moments: np.ndarray  # of the members' standardized profiles
    best: np.ndarray  # the rows, labels and fits of the genes that fit best
    silhouette: float  # NaN unless it can be exact
    n_unassigned: int


def _write(
    model: Membership,
    arrays: dict[str, ClaimedArray],
    genes: ClusteredGenes,
    totals: np.ndarray,
    rows: slice,
    profiles: np.ndarray,
) -> _Share:
    members, k = _assign(model, arrays, genes, rows, profiles), len(model.centres)
    best = best_fitting(members.labels, members.fit, k)
    best = np.sort(best[best >= 0])
    sizes, silhouette = totals[0, :, 0], np.nan
    if model.measure.geometry == "correlation" and np.count_nonzero(sizes) > 1:
        silhouette = block_sum(totals, members.points, members.nearest) / sizes.sum()
    return _Share(
        moments(members.shapes, members.labels, k),
        np.array([rows.start + best, members.labels[best], members.fit[best]]),
        silhouette,
        _n_unassigned(members),
    )


def _described(shares: list[_Share], summary: Json) -> dict[str, np.ndarray]:
    """Join what the blocks found: figures go into `summary`, and arrays are returned."""
    counts, sums, squares = np.sum([share.moments for share in shares], axis=0)
    rows, labels, fit = np.hstack([share.best for share in shares])
    best = best_fitting(labels.astype(np.int64), fit, summary["k"])
    s1 = float(sum(share.silhouette for share in shares))
    summary["sizes"] = counts[:, 0].astype(int).tolist()
    summary["unassigned"] = sum(share.n_unassigned for share in shares)
    summary["s1"] = None if np.isnan(s1) else s1
    means = sums / np.maximum(counts, 1)
    return {
        "means": means,
        "spreads": np.sqrt((squares / np.maximum(counts, 1) - means**2).clip(0)),
        "representatives": np.append(rows, -1).astype(np.int64)[best],
    }
