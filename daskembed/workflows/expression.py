"""The expression job: read, plan, prepare, cluster, map and validate; and its single steps."""

import logging
import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from daskembed import progress
from daskembed.clusters.validation import shape_hashes
from daskembed.distances.measures import Measure
from daskembed.errors import InputError
from daskembed.parallel.blocks import map_rows
from daskembed.store import Store, StoreWriter, location
from daskembed.workflows import expression_clusters as clusters
from daskembed.workflows.assessment import ensure_audit, ensure_neighbors, ensure_quality
from daskembed.workflows.computing import check_workers
from daskembed.workflows.expression_genes import (
    Genes,
    ensure_points,
    f_point_rule,
    stored_batches,
    stored_parameters,
)
from daskembed.workflows.expression_input import MOST_CLUSTERS, Batch, ensure_profiles, read_like
from daskembed.workflows.expression_maps import (
    ensure_map,
    ensure_validation,
    map_names,
    map_parameters,
    map_rule,
)
from daskembed.workflows.expression_plan import MOST_JUDGED, MOST_NEIGHBORS, make_plan
from daskembed.workflows.space import ProfileSpace

__all__ = ["add", "cluster", "embed", "map_expression", "read_like"]

logger = logging.getLogger(__name__)  # `log` is an option here


def map_expression(
    source: Any,
    store: str | os.PathLike,
    *,
    measure: str = "pccf",
    maps: str | list[str] | None = None,
    dims: int = 2,
    k: int | None = None,
    log: bool = False,
    min_variance: float | None = None,
    min_fit: float | None = None,
    perplexity: float | None = None,
    audit: bool | None = None,
    seed: int = 0,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Any,
) -> Any:
    """Cluster and map a time course into a store, and return it open. Running again resumes.

    Options are those of `daskembed expression`; `reading` goes to `read_expression`. With
    `dry_run`, nothing is written and the `ExpressionPlan` is returned.
    """
    distance, path = clusters.gene_measure(measure), location.resolved(store)
    clustering = clusters.cluster_parameters(distance, k, seed, min_fit)
    names = None if maps is None else map_names(maps)
    filters = {"log": bool(log), "min_variance": float(min_variance) if min_variance else None}
    if isinstance(source, str | os.PathLike) and location.resolved(source).startswith(f"{path}/"):
        raise InputError(f"{source} lies inside the store; write to another one")
    batch = Batch(source, reading, None, **filters)
    n_times = len(batch.course["times"])
    labelled = batch.table is not None and bool((batch.table["label"] != "").any())
    plan = make_plan(batch.values, n_times, names, dims, k, audit, labelled)
    wanted = {name: map_parameters(name, n_times, dims, perplexity, seed) for name in plan.maps}
    logger.info("%s", plan)
    plan.require_room(path)
    if dry_run:
        return plan

    settings = {"measure": distance.name, **filters}
    with progress.shown():
        batch.survey(distance)
        clusters.require_shapes(batch.name, batch.n_shapes, distance, k)
        with StoreWriter.start(
            path, "expression", batch.fingerprint, settings, overwrite
        ) as writer:
            for name, parameters in wanted.items():
                writer.require_same(f"maps/{name}", parameters)
            writer.require_same(clusters.RESULT, clustering)
            check_workers(writer)
            ensure_profiles(writer, batch)
            genes = Genes(writer)
            ensure_points(genes)
            clusters.ensure_clusters(genes, clustering, stored_batches(writer, clusters.RESULT))
            for name, parameters in wanted.items():
                ensure_map(genes, name, parameters, stored_batches(writer, f"maps/{name}"))
            audited = labelled and audit is not False
            _assess(genes, ["neighbors", *["audit"] * audited] * plan.neighbors)
            writer.finish()
    return Store(path)


def _assess(genes: Genes, steps: Iterable[str] = ()) -> None:
    """Validate the maps, after any of the `steps` "neighbors" and "audit"."""
    store = genes.store
    seed = _clustering(store)["seed"]
    ensure_validation(genes, seed)
    if not steps and store.n_items > MOST_JUDGED:
        return
    space = ProfileSpace(store)
    if "neighbors" in steps:
        ensure_neighbors(store, space)
    if "audit" in steps:
        ensure_audit(store, space, seed)
    if store.n_items <= MOST_JUDGED:
        ensure_quality(store, space, seed)


def _clustering(store: Store) -> dict[str, Any]:
    if clusters.RESULT not in store.results:
        raise InputError(f"{store.path} has lost its clusters; run `daskembed cluster` on it first")
    return stored_parameters(store, clusters.RESULT)


def _refuse_others(options: Iterable[str], allowed: Iterable[str] = ()) -> None:
    if others := set(options) - set(allowed):
        raise InputError(
            f"--{min(others).replace('_', '-')} does not apply to this expression step"
        )


def embed(store: StoreWriter, maps: str | list[str] | None = None, **options: Any) -> None:
    """Make maps from the stored profiles. Options that are not given stay as they were."""
    _refuse_others(options, ("dims", "perplexity", "seed"))
    k, profiles = _clustering(store)["k"], store.array("profiles", "values")
    wanted = {
        name: map_parameters(
            name, profiles.shape[1], **stored_parameters(store, f"maps/{name}") | options
        )
        for name in map_names(maps or store.maps)
    }
    dims = max(parameters["dims"] for parameters in wanted.values())
    make_plan(profiles, profiles.shape[1], list(wanted), dims, k).require_room(store.path)
    genes = Genes(store)
    for name, parameters in wanted.items():
        ensure_map(genes, name, parameters, len(store.inputs))
    _assess(genes)


def cluster(
    store: StoreWriter,
    k: int | None = None,
    *,
    seed: int = 0,
    measure: str | None = None,
    min_fit: float | None = None,
    **others: Any,
) -> None:
    """Cluster the stored profiles again. A new measure also renews the neighbours and the audit."""
    _refuse_others(others)
    distance = clusters.gene_measure(measure or store.settings["measure"])
    parameters = clusters.cluster_parameters(distance, k, seed, min_fit)
    found = map_rows(partial(_shapes, distance), store.array("profiles", "values"), "Checking")
    clusters.require_shapes(store.path, len(np.unique(np.concatenate(found))), distance, k)
    if distance.name != store.settings["measure"]:
        # Noted in the manifest, so that a rerun after a crash still knows what to bring back.
        derived = {"neighbors", "audit"} & {*store.results, *store.manifest.get("renewing", [])}
        store.manifest["renewing"] = sorted(derived)
        store.settings["measure"] = distance.name
        store.withdraw(clusters.RESULT, "neighbors", "audit", "quality", "validation")
    genes = Genes(store)
    clusters.ensure_clusters(genes, parameters, len(store.inputs))
    _assess(genes, store.manifest.get("renewing", []))
    store.manifest.pop("renewing", None)
    store.save()


def _shapes(measure: Measure, _rows: slice, profiles: np.ndarray) -> np.ndarray:
    return shape_hashes(profiles, measure)[:MOST_CLUSTERS].copy()


def add(store: StoreWriter, source: Any, **reading: Any) -> None:
    """Place new genes on the stored maps and in the stored clusters. Nothing old moves."""
    genes, first, seed = Genes(store), store.n_items, _clustering(store)["seed"]
    batch, (k, n_times) = Batch(source, reading, store), store.array(clusters.RESULT, "means").shape
    make_plan(batch.values, n_times, ["pcaf"], 3, k, audit=False).require_room(store.path)
    batch.survey(genes.measure)
    known = [entry["fingerprint"] for entry in store.inputs]
    if batch.fingerprint in known:
        logger.info("These genes are in the store already.")
        batch.mend(store, known.index(batch.fingerprint))
    else:
        # From here the store in memory is ahead of its manifest, until one write publishes it all.
        store.inputs.append(batch.write(store, len(store.inputs)))
        genes.append("points", f_point_rule, first)
        for name in store.maps:
            result = f"maps/{name}"
            genes.append(result, map_rule(genes, name, stored_batches(store, result)), first)
        clusters.assign_added(genes, first)
        _outgrow(store, first)
        store.withdraw("neighbors", "audit", "quality", "validation")
        store.save()
    ensure_validation(genes, seed)


def _outgrow(store: StoreWriter, n_old: int) -> None:
    """Do not renew a step that the store had only because it was small."""
    limits = {"neighbors": MOST_NEIGHBORS, "audit": MOST_NEIGHBORS, "quality": MOST_JUDGED}
    renewing = store.manifest.get("renewing", [])
    if outgrown := [step for step in renewing if n_old <= limits[step] < store.n_items]:
        logger.info("Left out at this size: %s.", ", ".join(outgrown))
        store.manifest["renewing"] = [step for step in renewing if step not in outgrown]
