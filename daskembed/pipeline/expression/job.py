"""The expression job: read, plan, prepare, cluster, map and validate."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from daskembed.clusters.kmeans import can_gather
from daskembed.clusters.validation import shape_hashes
from daskembed.distances.costs import Size
from daskembed.distances.measures import MEASURES, Measure
from daskembed.neighbors.costs import CHEAP_SECONDS, graph_seconds
from daskembed.parallel.blocks import map_rows
from daskembed.parallel.execution import total_threads
from daskembed.pipeline import jobs
from daskembed.pipeline.expression.clusters import ProfileClustersStep, require_shapes
from daskembed.pipeline.expression.input import MAX_CLUSTERS, ProfileBatch, ProfilesStep
from daskembed.pipeline.expression.points import PointsStep
from daskembed.pipeline.expression.validation import ValidationStep
from daskembed.pipeline.inputs import refuse_inputs_inside
from daskembed.pipeline.options import groups
from daskembed.pipeline.options.commands import Add, Cluster, ExpressionJob
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.plan import Plan
from daskembed.pipeline.recipe import Recipe
from daskembed.pipeline.steps.audit import AuditStep
from daskembed.pipeline.steps.maps import MapStep, map_names, map_steps
from daskembed.pipeline.steps.neighbors import NeighborsStep
from daskembed.pipeline.steps.quality import QualityStep
from daskembed.progress import duration
from daskembed.store import Snapshot, Store, location
from daskembed.store.manifest import Json

log = logging.getLogger(__name__)

DEFAULT_MEASURE = "pccf"
# Past these numbers of genes, a step is left out unless it is asked for.
MAX_NEIGHBORS_GENES, MAX_QUALITY_GENES, MAX_PCAFO_GENES = 1_000_000, 200_000, 2_000_000


@jobs.job_function
@taking(ExpressionJob)
def map_expression(job: ExpressionJob) -> Store | Plan:
    """Cluster and map a time course of expression. Running it again resumes it.

    Returns the store, open; or with `dry_run`, the plan.
    """
    path = location.resolved(job.store)
    sources = job.source[:1] if isinstance(job.source, list) else [job.source]
    refuse_inputs_inside(path, [*sources, job.metadata, job.samples])
    recorded = jobs.recorded_settings(path, "expression", job)
    measure = MEASURES[job.measure or recorded.get("measure", DEFAULT_MEASURE)]
    filters = {"log": job.log, "min_variance": job.min_variance or None}
    with jobs.running(job):
        batch = ProfileBatch(job.source, _reading(job), None, **filters)
        size = _size(measure, len(batch), len(batch.course["times"]))
        recipe = Recipe("expression", {"measure": measure.name, **filters})
        if job.exact_neighbors or recorded.get("exact_neighbors"):
            size, recipe.settings["exact_neighbors"] = replace(size, exact_neighbors=True), True
        left_out = _put_steps(recipe, job, size, batch.labelled)
        plan = Plan.of(recipe.in_order(), size, batch.n_bytes(), left_out)
        log.info("%s", plan)
        plan.require_room(path)
        if job.dry_run:
            return plan
        batch.survey(measure)
        require_shapes(batch.name, batch.n_shapes, measure, job.k)
        return jobs.start(path, recipe, batch, job)


def _reading(options: ExpressionJob | Add) -> Json:
    return options.given(groups.Reading) | options.given(groups.ExpressionReading)


def _size(measure: Measure, n_genes: int, n_times: int) -> Size:
    return Size(
        measure, n_genes, n_genes, n_times=n_times, streamed=not can_gather((n_genes, n_times))
    )


def _put_steps(recipe: Recipe, job: ExpressionJob, size: Size, labelled: bool) -> list[str]:
    """Fill the recipe, and say what is left out at this size."""
    n, left_out = size.n_items, []
    recipe.put(ProfilesStep(), PointsStep(), ValidationStep(seed=job.seed))
    recipe.put(ProfileClustersStep(k=job.k, seed=job.seed, min_fit=job.min_fit))
    if job.maps is not None:
        names = map_names("expression", job.maps)
    elif n <= MAX_PCAFO_GENES:
        names = ["pcaf", "pcafo"]
    else:
        names = ["pcaf"]
        left_out.append("PCA-FO (ask with --maps pcaf,pcafo)")
    given = job.given(groups.MapParameters)
    options = dict.fromkeys(names, given | {"seed": job.seed})
    recipe.put(*map_steps(options, given.get("map_options", {}), size, n_fitted=1))
    # Without an audit, the graph only makes `search` quicker.
    wanted = (labelled and job.audit is not False) or graph_seconds(size) <= CHEAP_SECONDS
    if (wanted and n <= MAX_NEIGHBORS_GENES) or job.audit:
        recipe.put(NeighborsStep())
        if labelled and job.audit is not False:
            recipe.put(AuditStep(seed=job.seed))
    elif wanted and job.audit is None:
        steps = "the neighbour graph and the label audit" if labelled else "the neighbour graph"
        extra = duration(graph_seconds(size) / total_threads())
        left_out.append(f"{steps} (ask with --audit; about {extra} more)")
    if n <= MAX_QUALITY_GENES:
        recipe.put(QualityStep(seed=job.seed))
    else:
        left_out.append("the maps' trustworthiness (S2, D1 and D2 come from a sample)")
    return left_out


# What the commands of pipeline/commands.py do to a store of expression.


def size_of(store: Snapshot, batch: ProfileBatch | None = None) -> Size:
    """With the genes of a batch that is about to be added."""
    n_genes = store.n_items
    if batch is not None and batch.number == len(store.inputs):
        n_genes += len(batch)
    measure = MEASURES[store.manifest.settings["measure"]]
    return _size(measure, n_genes, len(store.summary("profiles")["times"]))


def put_map(recipe: Recipe, step: MapStep) -> None:
    recipe.put(step)


def put_clusters(store: Snapshot, recipe: Recipe, options: Cluster) -> None:
    options.refuse(groups.MapChoice, "the clusters of genes")
    options.refuse(groups.Communities, "the clusters of genes")
    measure = MEASURES[options.measure or recipe.settings["measure"]]
    step = ProfileClustersStep(k=options.k, seed=options.seed, min_fit=options.min_fit)
    shapes = map_rows(partial(_shapes, measure), store.array("profiles", "values"), "Checking")
    require_shapes(store.path, len(np.unique(np.concatenate(shapes))), measure, options.k)
    recipe.settings["measure"] = measure.name
    recipe.put(replace(step, n_fitted=len(store.inputs)), ValidationStep(seed=options.seed))


def _shapes(measure: Measure, _rows: slice, profiles: np.ndarray) -> np.ndarray:
    return shape_hashes(profiles, measure)[:MAX_CLUSTERS].copy()


def read_added(store: Snapshot, recipe: Recipe, options: Add) -> ProfileBatch | None:
    options.refuse(groups.SequenceReading, "a store of expression")
    batch = ProfileBatch(options.source, _reading(options), store)
    batch.survey(MEASURES[recipe.settings["measure"]])
    if not batch.join(store):
        return None
    # A step that the store had only because it was small is not renewed.
    limits = dict.fromkeys(["neighbors", "audit"], MAX_NEIGHBORS_GENES)
    for name, limit in (limits | {"quality": MAX_QUALITY_GENES}).items():
        if store.n_items <= limit < size_of(store, batch).n_items and name in recipe.steps:
            del recipe.steps[name]
            log.info("Left out at this size: %s.", name)
    return batch
