"""The clusters of an expression store, and the figures that describe them."""

import logging
from functools import partial
from typing import Any

import numpy as np

from daskembed import progress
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
from daskembed.distances.measures import MEASURES, Measure
from daskembed.errors import InputError
from daskembed.kernels.groups import moments
from daskembed.parallel.blocks import BLOCK_ROWS, map_rows
from daskembed.parallel.execution import spans
from daskembed.profiles.preparation import STATUSES
from daskembed.store import Store
from daskembed.store.arrays import StoredArray, open_array
from daskembed.wording import counted
from daskembed.workflows.expression_genes import Genes
from daskembed.workflows.expression_input import MOST_CLUSTERS

log = logging.getLogger(__name__)

RESULT = "clusters/profiles"
GENE_MEASURES = [name for name in MEASURES if name != "plain"]
MOST_MEMBERSHIPS = 50_000_000  # genes times clusters
MOST_SETTLED, MOST_PASSES = 1_000_000, 4  # past so many genes, k-means makes so many passes at most
_UNCORRELATED = "flat, so no Pearson correlation"


def gene_measure(name: str) -> Measure:
    if (known := str(name).strip().lower()) not in GENE_MEASURES:
        raise InputError(f"a measure is one of {', '.join(GENE_MEASURES)}, not {name!r}")
    return MEASURES[known]


def cluster_parameters(measure: Measure, k: Any, seed: int, min_fit: Any) -> dict[str, Any]:
    if k is not None and not (isinstance(k, int | np.integer) and 1 <= k <= MOST_CLUSTERS):
        raise InputError(f"-k must be a whole number from 1 to {MOST_CLUSTERS}, not {k}")
    if min_fit is not None and not -1 <= min_fit <= 1:
        raise InputError(f"--min-fit is a correlation, from -1 to 1, not {min_fit}")
    if not 0 <= seed < 2**32:
        raise InputError("--seed must be from 0 to 4294967295")
    min_fit = None if min_fit is None else float(min_fit)
    return {"measure": measure.name, "k": k and int(k), "seed": int(seed), "min_fit": min_fit}


def require_shapes(name: str, n_shapes: int, measure: Measure, k: int | None) -> None:
    """`n_shapes` counts the usable profiles that the measure can tell apart."""
    if n_shapes < max(2, k or 0):
        wanted = f"-k {k}" if n_shapes >= 2 else "a map"
        found = f"{n_shapes} usable and distinct under {measure.name}"
        raise InputError(f"{name}: too few genes for {wanted}: {found}")


def ensure_clusters(genes: Genes, parameters: dict[str, Any], batches: int) -> None:
    """k-means of the first `batches` inputs. Later genes join the nearest cluster."""
    store, measure, seed = genes.store, genes.measure, parameters["seed"]
    if store.holds(RESULT, parameters) and store.summary(RESULT)["batches"] == batches:
        return
    profiles, sample = genes.fitted(batches), genes.sample(batches, seed)
    summary = _number_of_clusters(sample, measure, parameters["k"], seed)
    summary["batches"] = batches
    k, settled = summary["k"], len(profiles) <= MOST_SETTLED
    progress.report("k-means", 0)
    centres, passes = fit_centres(
        Points(profiles, measure), k, n_init=validation.restarts(k), seed=seed,
        max_passes=None if settled else MOST_PASSES,
    )  # fmt: skip
    summary["sampled"] += ["centres"] * (not settled and passes == MOST_PASSES)
    totals = np.sum(map_rows(partial(_tally, measure, centres), profiles, "Measuring"), axis=0)
    order = np.argsort(-totals[0, 0, :, 0], kind="stable")
    of_points, of_shapes = totals[:, :, order]
    soft = len(profiles) * k <= MOST_MEMBERSHIPS
    summary["fuzzifier"] = fuzzifier(sample.total, profiles.shape[1]) if soft else None
    if not soft:
        log.info("Left out at this size: soft memberships.")
    templates = of_shapes[1] / np.maximum(of_shapes[0], 1)
    model = Membership(
        measure, centres[order], templates, parameters["min_fit"], summary["fuzzifier"]
    )

    store.withdraw(RESULT, "validation", "quality")
    arrays = genes.create(RESULT, partial(_rows, model), len(profiles))
    columns = {"cluster": "labels", "fit": "fit"}
    found = map_rows(partial(_write, model, arrays, of_points), profiles, "Assigning genes")
    parts = {"centres": model.centres, "templates": templates, **_described(found, summary)}
    paths = [array.path for array in arrays.values()] + store.write_parts(RESULT, parts, ())
    if measure.name == "pcc":
        paths.append(_write_status(genes, 0))
        columns["status"] = "status"
    _judge(summary, sample, model, seed)
    summary["label_agreement"] = _label_agreement(store, StoredArray(arrays["labels"]))
    _append(genes, model, summary, len(profiles))
    if summary["unassigned"]:
        log.info("Left %s unassigned, under --min-fit.", counted(summary["unassigned"], "gene"))
    store.publish(RESULT, parameters, paths, summary, columns)


def _number_of_clusters(
    sample: validation.Sample, measure: Measure, k: int | None, seed: int
) -> dict[str, Any]:
    if k:
        return {"k": k, "k_from": "given", "evidence": [], "sampled": []}
    sampled = ["evidence"] * (sample.total > validation.resampled_size(1))
    return validation.choose_k(sample.profiles, measure, seed) | {"sampled": sampled}


def _views(measure: Measure, centres: np.ndarray, profiles: np.ndarray) -> tuple[np.ndarray, ...]:
    points = measure.points(profiles)
    return points, standardized(profiles), nearest_centres(points, centres, measure)


def _tally(measure: Measure, centres: np.ndarray, _rows: slice, profiles: np.ndarray) -> np.ndarray:
    *views, nearest = _views(measure, centres, profiles)
    return np.array([moments(view, nearest, len(centres)) for view in views])


def _rows(model: Membership, profiles: np.ndarray) -> dict[str, np.ndarray]:
    return model.of(*_views(model.measure, model.centres, profiles))


def _write(
    model: Membership, arrays: dict[str, Any], totals: np.ndarray, rows: slice, profiles: np.ndarray
) -> tuple[Any, ...]:
    """Write a block's rows, and return what it adds to the clusters' description."""
    points, shapes, nearest = _views(model.measure, model.centres, profiles)
    found, k = model.of(points, shapes, nearest), len(model.centres)
    for name, part in found.items():
        arrays[name][rows] = part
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
    summary["sampled"] += ["stability"] * (sample.total > validation.resampled_size(k))
    pearson = labels if measure.name == "pcc" else validation.pearson_clusters(profiles, k, seed)
    summary["pearson_agreement"] = (
        None if pearson is None else validation.agreement(labels, pearson)
    )
    summary["sampled"] += ["pearson_agreement"] * sample.partial
    if summary["s1"] is None and (score := silhouette(profiles, labels, measure)) is not None:
        summary["s1"] = float(score)
        summary["sampled"] += ["s1"] * bool(sample.partial or score.sampled)


def _label_agreement(store: Store, clusters: StoredArray) -> float | None:
    if not store.inputs[0]["has_table"]:
        return None
    labels = store.records(["label"], slice(len(clusters)))["label"]
    return validation.label_agreement(labels, clusters[:])


def _write_status(genes: Genes, first: int) -> str:
    """A flat gene has a place on the maps, but Pearson's correlation gives it no cluster."""
    store, path = genes.store, f"{RESULT}/status"
    if not first:
        store.create(path, (store.n_items,), np.int16, categories=[*STATUSES, _UNCORRELATED])
    profiles = store.array("profiles", "values"), store.array("profiles", "status")
    for rows in spans(store.n_items, BLOCK_ROWS, first):
        values, status = (array[rows] for array in profiles)
        flat = np.isnan(genes.measure.points(values)[:, 0]) & ~np.isnan(values[:, 0])
        store.append(path, rows.start, np.where(flat, len(STATUSES), status))
    return path


def _append(genes: Genes, model: Membership, summary: dict[str, Any], first: int) -> None:
    if first == genes.store.n_items:
        return
    genes.append(RESULT, partial(_rows, model), first)
    labels, fit = (
        StoredArray(open_array(genes.store.root, f"{RESULT}/{name}"))[first:]
        for name in ("labels", "fit")
    )
    sizes = summary["sizes"] + np.bincount(labels[labels >= 0], minlength=summary["k"])
    summary["sizes"] = sizes.tolist()
    summary["unassigned"] += int(np.count_nonzero((labels < 0) & ~np.isnan(fit)))


def assign_added(genes: Genes, first: int) -> None:
    """The genes from `first` on join the stored clusters, which do not move."""
    store = genes.store
    centres, templates = (store.array(RESULT, name)[:] for name in ("centres", "templates"))
    summary, min_fit = store.summary(RESULT), store.results[RESULT]["parameters"]["min_fit"]
    model = Membership(genes.measure, centres, templates, min_fit, summary["fuzzifier"])
    _append(genes, model, summary, first)
    if genes.measure.name == "pcc":
        _write_status(genes, first)
