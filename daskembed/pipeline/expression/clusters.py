"""The clusters of an expression store, and the figures that describe them."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from daskembed import defaults, progress
from daskembed.clusters import validation
from daskembed.clusters.kmeans import Points, fit_centres
from daskembed.clusters.membership import (
    Membership,
    best_fitting,
    fuzzifier,
    nearest_centres,
    standardized,
)
from daskembed.clusters.silhouette import block_sum, silhouette
from daskembed.distances.costs import Cost, Size
from daskembed.distances.measures import Measure
from daskembed.errors import InputError
from daskembed.kernels.groups import moments
from daskembed.parallel.blocks import BLOCK_ROWS, map_rows
from daskembed.parallel.execution import local_threads
from daskembed.pipeline.expression.input import MAX_CLUSTERS
from daskembed.pipeline.space import ProfileSpace
from daskembed.pipeline.step import GrowingStep
from daskembed.pipeline.work import Work
from daskembed.profiles.preparation import STATUSES
from daskembed.store import Snapshot
from daskembed.store.arrays import StoredArray
from daskembed.store.draft import ClaimedArray, Draft, chunk_blocks
from daskembed.wording import counted

log = logging.getLogger(__name__)

MAX_MEMBERSHIPS = 50_000_000  # genes times clusters
MAX_SETTLED, MAX_PASSES = 1_000_000, 4  # past so many genes, k-means makes so many passes at most
_UNCORRELATED = "flat, so no Pearson correlation"


def require_shapes(name: str, n_shapes: int, measure: Measure, k: int | None) -> None:
    """`n_shapes` counts the usable profiles that the measure can tell apart."""
    if n_shapes < max(2, k or 0):
        wanted = f"-k {k}" if n_shapes >= 2 else "a map"
        found = f"{n_shapes} usable and distinct under {measure.name}"
        raise InputError(f"{name}: too few genes for {wanted}: {found}")


@dataclass(frozen=True, kw_only=True)
class ProfileClustersStep(GrowingStep):
    """k-means of the fitted genes. Later ones join the nearest cluster."""

    tag = "profile_clusters"
    name = "clusters/profiles"
    needs = ("profiles",)
    settings = ("measure",)

    k: int | None = None
    seed: int = defaults.SEED
    min_fit: float | None = None

    def __post_init__(self) -> None:
        if self.k is not None and self.k > MAX_CLUSTERS:
            raise InputError(f"-k must be from 1 to {MAX_CLUSTERS}, not {self.k}")

    def cost(self, size: Size) -> Cost:
        n, k = size.n_items, self.k or 20
        memberships = k if n * k <= MAX_MEMBERSHIPS else 0
        points = 3 * min(n, 360_000) + (0 if size.streamed else n)
        blocks = local_threads() * min(n, BLOCK_ROWS) * (24 * size.n_times + 32 * memberships)
        return Cost(
            memory=4 * size.n_times * points + blocks,
            disk=n * (8 + 4 * memberships),
            local_seconds=0 if self.k else 6,
            shared_seconds=1.5e-7 * n * (size.n_times + k / 4),
        )

    def make(self, work: Work, draft: Draft) -> None:
        space = ProfileSpace(work.store, self.n_fitted)
        profiles, summary = space.profiles(), draft.summary
        sample = validation.Sample.of(profiles, self.seed)
        summary |= _number_of_clusters(sample, space.measure, self.k, self.seed)
        summary["batches"] = self.n_fitted
        model, totals = self._fit(space, sample, summary)
        arrays = _arrays(draft, model, len(profiles))
        found = map_rows(partial(_write, model, arrays, totals), profiles, "Assigning genes")
        parts = {"centres": model.centres, "templates": model.templates}
        for name, values in (parts | _described(found, summary)).items():
            draft.write(name, values)
        draft.column("cluster", "labels")
        draft.column("fit", "fit")
        if "status" in arrays:
            draft.column("status", "status")
        _judge(summary, sample, model, self.seed)
        summary["label_agreement"] = _label_agreement(work.store, arrays["labels"].stored)
        if summary["unassigned"]:
            log.info("Left %s unassigned, under --min-fit.", counted(summary["unassigned"], "gene"))

    def extend(self, work: Work, draft: Draft) -> None:
        space, summary = ProfileSpace(work.store, self.n_fitted), draft.summary
        centres, templates = (work.store.array(self.name, n)[:] for n in ("centres", "templates"))
        model = Membership(space.measure, centres, templates, self.min_fit, summary["fuzzifier"])
        arrays = _arrays(draft, model, draft.new_items.stop)
        for rows in chunk_blocks(arrays["labels"].stored, draft.new_items):
            found = _assign(
                model, arrays, rows, *_views(space.measure, centres, space.profiles(rows)[:])
            )
            labels = found["labels"]
            sizes = summary["sizes"] + np.bincount(labels[labels >= 0], minlength=summary["k"])
            summary["sizes"] = sizes.tolist()
            summary["unassigned"] += int(np.count_nonzero((labels < 0) & ~np.isnan(found["fit"])))

    def _fit(
        self, space: ProfileSpace, sample: validation.Sample, summary: dict[str, Any]
    ) -> tuple[Membership, np.ndarray]:
        """The clusters, largest first, and the moments of their points."""
        profiles, measure, k = space.profiles(), space.measure, summary["k"]
        max_passes = None if len(profiles) <= MAX_SETTLED else MAX_PASSES
        progress.report("k-means", 0)
        starts, points = validation.restarts(k), Points(profiles, measure)
        centres, passes = fit_centres(
            points, k, n_init=starts, seed=self.seed, max_passes=max_passes
        )
        if passes == max_passes:
            summary["sampled"].append("centres")
        totals = np.sum(map_rows(partial(_tally, measure, centres), profiles, "Measuring"), axis=0)
        order = np.argsort(-totals[0, 0, :, 0], kind="stable")
        of_points, of_shapes = totals[:, :, order]
        summary["fuzzifier"] = None
        if len(profiles) * k <= MAX_MEMBERSHIPS:
            summary["fuzzifier"] = fuzzifier(sample.total, profiles.shape[1])
        else:
            log.info("Left out at this size: soft memberships.")
        templates = of_shapes[1] / np.maximum(of_shapes[0], 1)
        model = Membership(measure, centres[order], templates, self.min_fit, summary["fuzzifier"])
        return model, of_points


def _arrays(draft: Draft, model: Membership, n: int) -> dict[str, ClaimedArray]:
    arrays = {
        "labels": draft.items_array("labels", (n,), np.int32),
        "fit": draft.items_array("fit", (n,), np.float32),
    }
    if model.fuzzifier:
        shape = n, len(model.centres)
        arrays["memberships"] = draft.items_array("memberships", shape, np.float32)
    if model.measure.name == "pcc":
        categories = [*STATUSES, _UNCORRELATED]
        arrays["status"] = draft.items_array("status", (n,), np.int16, categories=categories)
    return arrays


def _assign(
    model: Membership,
    arrays: dict[str, ClaimedArray],
    rows: slice,
    points: np.ndarray,
    shapes: np.ndarray,
    nearest: np.ndarray,
) -> dict[str, np.ndarray]:
    """Write some genes' rows."""
    found = model.of(points, shapes, nearest)
    # A flat gene has a place on the maps, but Pearson's correlation gives it no cluster.
    flat = np.isnan(points[:, 0]) & ~np.isnan(shapes[:, 0])
    found["status"] = np.where(flat, len(STATUSES), 0)
    for name, array in arrays.items():
        array[rows] = found[name]
    return found


def _number_of_clusters(
    sample: validation.Sample, measure: Measure, k: int | None, seed: int
) -> dict[str, Any]:
    if k:
        return {"k": k, "k_from": "given", "evidence": [], "sampled": []}
    sampled = ["evidence"] if sample.total > validation.resampled_size(1) else []
    return validation.choose_k(sample.profiles, measure, seed) | {"sampled": sampled}


def _views(measure: Measure, centres: np.ndarray, profiles: np.ndarray) -> tuple[np.ndarray, ...]:
    points = measure.points(profiles)
    return points, standardized(profiles), nearest_centres(points, centres, measure)


def _tally(measure: Measure, centres: np.ndarray, _rows: slice, profiles: np.ndarray) -> np.ndarray:
    *views, nearest = _views(measure, centres, profiles)
    return np.array([moments(view, nearest, len(centres)) for view in views])


def _write(
    model: Membership,
    arrays: dict[str, ClaimedArray],
    totals: np.ndarray,
    rows: slice,
    profiles: np.ndarray,
) -> tuple[Any, ...]:
    """Write a block's rows, and return what it adds to the clusters' description."""
    points, shapes, nearest = _views(model.measure, model.centres, profiles)
    found, k = _assign(model, arrays, rows, points, shapes, nearest), len(model.centres)
    best = best_fitting(found["labels"], found["fit"], k)
    best = np.sort(best[best >= 0])
    exact = model.measure.geometry == "correlation" and np.count_nonzero(totals[0, :, 0]) > 1
    return (
        moments(shapes, found["labels"], k),
        np.array([rows.start + best, found["labels"][best], found["fit"][best]]),
        block_sum(totals, points, nearest) / totals[0, :, 0].sum() if exact else np.nan,
        np.count_nonzero(nearest != found["labels"]),
    )


def _described(found: list[Any], summary: dict[str, Any]) -> dict[str, np.ndarray]:
    """Join what the blocks found: figures go into `summary`, and arrays are returned."""
    totals, candidates, silhouettes, unassigned = zip(*found, strict=True)
    counts, sums, squares = np.sum(totals, axis=0)
    rows, labels, fit = np.hstack(candidates)
    best = best_fitting(labels.astype(np.int64), fit, summary["k"])
    summary["sizes"], summary["unassigned"] = (
        counts[:, 0].astype(int).tolist(),
        int(sum(unassigned)),
    )
    summary["s1"] = None if np.isnan(silhouettes[0]) else float(sum(silhouettes))
    means = sums / np.maximum(counts, 1)
    return {
        "means": means,
        "spreads": np.sqrt((squares / np.maximum(counts, 1) - means**2).clip(0)),
        "representatives": np.append(rows, -1).astype(np.int64)[best],
    }


def _judge(
    summary: dict[str, Any], sample: validation.Sample, model: Membership, seed: int
) -> None:
    """The figures that need more clustering, or all pairs, and so come from a sample."""
    progress.report("Judging the clusters", 0)
    profiles, measure, k = sample.profiles, model.measure, summary["k"]
    labels = nearest_centres(measure.points(profiles), model.centres, measure)
    summary["stability"] = validation.stability(profiles, labels, measure, k, seed).tolist()
    if sample.total > validation.resampled_size(k):
        summary["sampled"].append("stability")
    pearson = labels if measure.name == "pcc" else validation.pearson_clusters(profiles, k, seed)
    summary["pearson_agreement"] = (
        None if pearson is None else validation.agreement(labels, pearson)
    )
    if sample.partial:
        summary["sampled"].append("pearson_agreement")
    if summary["s1"] is None and (score := silhouette(profiles, labels, measure)) is not None:
        summary["s1"] = float(score)
        if sample.partial or score.sampled:
            summary["sampled"].append("s1")


def _label_agreement(store: Snapshot, clusters: StoredArray) -> float | None:
    if not store.inputs[0].has_table:
        return None
    labels = store.records(["label"], slice(len(clusters)))["label"]
    return validation.label_agreement(labels, clusters[:])
