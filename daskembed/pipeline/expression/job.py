"""The expression job: read, plan, prepare, cluster, map and validate."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from daskembed import defaults
from daskembed.clusters.kmeans import can_gather
from daskembed.clusters.validation import Shapes
from daskembed.distances.costs import Size
from daskembed.distances.measures import MEASURES, Measure, stored_measure
from daskembed.errors import InputError
from daskembed.neighbors.costs import CHEAP_SECONDS, graph_seconds
from daskembed.parallel.blocks import map_rows
from daskembed.parallel.execution import total_threads
from daskembed.pipeline import jobs
from daskembed.pipeline.expression.changes import ChangesStep
from daskembed.pipeline.expression.clusters import ProfileClustersStep
from daskembed.pipeline.expression.input import ProfileBatch, ProfilesStep
from daskembed.pipeline.expression.points import PointsStep
from daskembed.pipeline.expression.treatment import Wishes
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

PEARSON = "pcc"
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
    measure = MEASURES[job.measure or recorded.get("measure", PEARSON)]
    automatic = _is_automatic(measure, recorded)
    wishes = Wishes(automatic, job.normalize, job.log, job.min_variance or None, job.control)
    with jobs.running(job):
        batch = ProfileBatch(job.source, _reading(job), wishes)
        size = _size(measure, len(batch), len(batch.course.times))
        recipe = Recipe("expression", {"measure": measure.name})
        if job.exact_neighbors or recorded.get("exact_neighbors"):
            size, recipe.settings["exact_neighbors"] = replace(size, exact_neighbors=True), True
        _put_clusters(recipe, job, all_genes=not automatic, n_fitted=1)
        left_out = _put_steps(recipe, job, size, batch.labelled)
        plan = Plan.of(recipe.in_order(), size, batch.n_bytes(), left_out)
        log.info("%s", plan)
        plan.require_room(path)
        if job.dry_run:
            return plan
        batch.survey(measure)
        batch.shapes.require(batch.name, measure.name, job.k)
        recipe.settings |= batch.treatment.settings(wishes)
        return jobs.start(path, recipe, batch, job)


def _is_automatic(measure: Measure, settings: Json) -> bool:
    """Whether the data decide what is scaled, logged and clustered. The paper's measures take all
    genes as they come, and so do stores of format 1, whose `settings` lack `normalize`."""
    return measure.name == PEARSON and (not settings or "normalize" in settings)


def _put_clusters(
    recipe: Recipe, options: ExpressionJob | Cluster, all_genes: bool, n_fitted: int
) -> None:
    """`all_genes` holds unless the options say otherwise."""
    tested = options.fdr is not None or options.min_change is not None
    if options.all_genes is not None:
        all_genes = options.all_genes
    elif tested:
        all_genes = False
    if all_genes and tested:
        raise InputError("--fdr and --min-change choose among the genes, and --all-genes does not")
    if options.coarse and (options.k or recipe.settings["measure"] != PEARSON):
        raise InputError("--coarse chooses k under pcc, so it goes with no -k or other --measure")
    recipe.steps.pop(ChangesStep.tag, None)
    if not all_genes:
        fdr = defaults.FDR if options.fdr is None else options.fdr
        changes = ChangesStep(
            fdr=fdr, min_change=options.min_change, seed=options.seed, n_fitted=n_fitted
        )
        recipe.put(changes)
    clusters = ProfileClustersStep(
        k=options.k,
        seed=options.seed,
        min_fit=options.min_fit,
        coarse=options.coarse,
        all_genes=all_genes,
        n_fitted=n_fitted,
    )
    recipe.put(clusters, ValidationStep(seed=options.seed))


def _reading(options: ExpressionJob | Add) -> Json:
    return options.given(groups.Reading) | options.given(groups.ExpressionReading)


def _size(measure: Measure, n_genes: int, n_times: int) -> Size:
    return Size(
        measure, n_genes, n_genes, n_times=n_times, streamed=not can_gather((n_genes, n_times))
    )


def _put_steps(recipe: Recipe, job: ExpressionJob, size: Size, labelled: bool) -> list[str]:
    """Fill the recipe, and say what is left out at this size."""
    n, left_out = size.n_items, []
    recipe.put(ProfilesStep(), PointsStep())
    if job.maps is not None:
        names = map_names("expression", job.maps)
    else:
        names = ["pca", "pcaf"] if recipe.settings["measure"] == PEARSON else ["pcaf"]
        if n <= MAX_PCAFO_GENES:
            names.append("pcafo")
        else:
            left_out.append(f"PCA-FO (ask with --maps {','.join(names)},pcafo)")
    given = job.given(groups.MapParameters)
    options = dict.fromkeys(names, given | {"seed": job.seed})
    recipe.put(*map_steps(options, given.get("map_options", {}), size, n_fitted=1))
    # Without an audit, the graph only makes `search` quicker.
    wanted = (labelled and job.audit is not False) or graph_seconds(size) <= CHEAP_SECONDS
    if (wanted and n <= MAX_NEIGHBORS_GENES) or job.audit:
        recipe.put(NeighborsStep())
        if labelled and job.audit is not False:
            recipe.put(AuditStep(seed=job.seed))
    elif job.audit is None:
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
    measure = stored_measure(store.manifest.settings)
    return _size(measure, n_genes, len(store.summary("profiles")["times"]))


def put_map(recipe: Recipe, step: MapStep) -> None:
    recipe.put(step)


def put_clusters(store: Snapshot, recipe: Recipe, options: Cluster) -> None:
    options.refuse(groups.MapChoice, "the clusters of genes")
    options.refuse(groups.Communities, "the clusters of genes")
    measure = stored_measure(recipe.settings, options.measure)
    blocks = map_rows(partial(_shapes, measure), store.array("profiles", "values"), "Checking")
    Shapes.joined(blocks).require(store.path, measure.name, options.k)
    all_genes = not _is_automatic(measure, recipe.settings)
    if measure.name == recipe.settings["measure"]:
        all_genes = recipe.of_type(ProfileClustersStep)[0].all_genes
    recipe.settings["measure"] = measure.name
    _put_clusters(recipe, options, all_genes, n_fitted=len(store.inputs))


def _shapes(measure: Measure, _rows: slice, profiles: np.ndarray) -> Shapes:
    return Shapes.of(profiles, measure)


def read_added(store: Snapshot, recipe: Recipe, options: Add) -> ProfileBatch | None:
    options.refuse(groups.SequenceReading, "a store of expression")
    batch = ProfileBatch(options.source, _reading(options), store)
    batch.survey(stored_measure(recipe.settings))
    if not batch.join(store):
        return None
    # A step that the store had only because it was small is not renewed.
    limits = dict.fromkeys(["neighbors", "audit"], MAX_NEIGHBORS_GENES)
    for name, limit in (limits | {"quality": MAX_QUALITY_GENES}).items():
        if store.n_items <= limit < size_of(store, batch).n_items and name in recipe.steps:
            del recipe.steps[name]
            log.info("Left out at this size: %s.", name)
    return batch
