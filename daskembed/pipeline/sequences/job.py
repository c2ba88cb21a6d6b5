"""The sequence job: read, plan, compare, map, cluster and audit."""

import logging
from dataclasses import replace

import numpy as np

from daskembed.distances.costs import Size
from daskembed.distances.landmarks import DEFAULT_LANDMARKS, MOST_EXACT
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.parallel.execution import total_threads
from daskembed.pipeline import jobs
from daskembed.pipeline.inputs import refuse_inputs_inside
from daskembed.pipeline.options import groups
from daskembed.pipeline.options.commands import Add, Cluster, SequenceJob
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.plan import Plan
from daskembed.pipeline.recipe import Recipe
from daskembed.pipeline.sequences.choosing import choose_distance, orient_added
from daskembed.pipeline.sequences.clusters import MapClustersStep
from daskembed.pipeline.sequences.distances import DistancesStep
from daskembed.pipeline.sequences.input import SequenceBatch, SequencesStep
from daskembed.pipeline.space import SequenceSpace
from daskembed.pipeline.steps.audit import AuditStep
from daskembed.pipeline.steps.maps import MapStep, map_names, map_steps
from daskembed.pipeline.steps.neighbors import NeighborsStep
from daskembed.pipeline.steps.quality import QualityStep
from daskembed.progress import duration
from daskembed.store import Snapshot, Store, location
from daskembed.store.manifest import Json

log = logging.getLogger(__name__)

# By default, the landmark route finds exact neighbours only if that takes under this many seconds
# on one core, and t-SNE is drawn only up to this many items.
_AFFORDABLE_NEIGHBORS, _AFFORDABLE_TSNE = 120, 50_000


@jobs.job_function
@taking(SequenceJob)
def map_sequences(job: SequenceJob) -> Store | Plan:
    """Map, cluster and audit sequences. Running it again resumes it.

    Returns the store, open; or with `dry_run`, the plan.
    """
    path = location.resolved(job.store)
    recorded = jobs.recorded_settings(path, "sequences", job)
    with jobs.running(job):
        batch = SequenceBatch(job.source, _reading(job))
        refuse_inputs_inside(path, [*batch.paths, job.metadata])
        distance, settings = choose_distance(job, batch, recorded)
        batch.find_items(distance, [])
        _require_mappable(len(batch.new_items), job.k)
        recipe, plan = _planned(job, batch, distance, settings, recorded)
        log.info("%s", plan)
        smaller = "--route landmark" if plan.route == "exact" else "fewer --landmarks or records"
        plan.require_room(path, f"use {smaller}")
        return plan if job.dry_run else jobs.start(path, recipe, batch, job)


def _reading(options: SequenceJob | Add) -> Json:
    return options.given(groups.Reading) | options.given(groups.SequenceReading)


def _require_mappable(n_items: int, k: int | None) -> None:
    if n_items < 4:
        raise InputError(
            f"too few to map: a map needs 4 distinct sequences, and there are {n_items}"
        )
    if k is not None and k > n_items:
        raise InputError(f"-k must be from 1 to {n_items}, the number of distinct sequences")


def _planned(
    job: SequenceJob, batch: SequenceBatch, distance: Distance, settings: Json, recorded: Json
) -> tuple[Recipe, Plan]:
    """On the route that was asked for or recorded, or else the exact one if it fits."""
    route, landmarks, n = job.route, job.landmarks, len(batch.new_items)
    if route == "exact" and landmarks:
        raise InputError("--landmarks applies to the landmark route, not the exact one")
    if route == "auto" and landmarks:
        route = "landmark"
    elif route == "auto" and recorded:
        route, landmarks = recorded["route"], recorded["landmarks"]
    size = Size(distance, len(batch.sequences), n, distance.sizes(batch.new_items), n)
    settings = settings | {"alphabet": batch.alphabet}
    if route == "exact" or (route == "auto" and n <= MOST_EXACT):
        recipe, plan = _recipe(job, batch, size, settings | {"route": "exact", "landmarks": None})
        if route == "exact" or n <= DEFAULT_LANDMARKS or plan.fits_memory():
            return recipe, plan
    size = replace(size, n_landmarks=min(n, landmarks or DEFAULT_LANDMARKS))
    return _recipe(
        job, batch, size, settings | {"route": "landmark", "landmarks": size.n_landmarks}
    )


def _recipe(
    job: SequenceJob, batch: SequenceBatch, size: Size, settings: Json
) -> tuple[Recipe, Plan]:
    recipe, left_out = Recipe("sequences", settings), []
    recipe.put(SequencesStep(), DistancesStep(), QualityStep(seed=job.seed))
    affordable = size.search_seconds() <= _AFFORDABLE_NEIGHBORS
    if job.maps is not None:
        names = map_names("sequences", job.maps)
    elif affordable and size.n_items <= _AFFORDABLE_TSNE:
        names = ["isomap", "laplacian", "tsne"]
    else:
        names = ["isomap", "laplacian"]
        left_out.append("t-SNE (ask with --maps isomap,laplacian,tsne)")
    given = job.given(groups.MapParameters) | job.given(groups.SequenceMapParameters)
    options = dict.fromkeys(names, given | {"seed": job.seed})
    for step in map_steps(options, given.get("map_options", {}), size, n_fitted=1):
        recipe.put(MapClustersStep(map=step.map, k=job.k, seed=job.seed))
        put_map(recipe, step)
    if affordable or job.audit:
        recipe.put(NeighborsStep())
    if "neighbors" in recipe.steps and batch.labelled and job.audit is not False:
        recipe.put(AuditStep(seed=job.seed))
    if "neighbors" not in recipe.steps and job.audit is None:
        steps = (
            "the neighbour graph and the label audit" if batch.labelled else "the neighbour graph"
        )
        extra = duration(size.search_seconds() / total_threads())
        left_out.append(f"{steps} (ask with --audit; about {extra} more)")
    plan = Plan.of(recipe.in_order(), size, batch.n_bytes(), left_out)
    return recipe, replace(plan, route=settings["route"])


# What the commands of pipeline/commands.py do to a store of sequences.


def size_of(store: Snapshot, batch: SequenceBatch | None = None) -> Size:
    """With the records of a batch that is about to be added."""
    space = SequenceSpace(store, len(store.inputs))
    n_records, lengths = store.n_records, space.lengths
    if batch is not None and batch.number == len(store.inputs):
        n_records += len(batch.sequences)
        lengths = np.concatenate([lengths, space.distance.sizes(batch.new_items)])
    n_landmarks = len(lengths) if space.exact else space.n_landmarks
    return Size(space.distance, n_records, len(lengths), np.sort(lengths), n_landmarks)


def put_map(recipe: Recipe, step: MapStep) -> None:
    """A map brings its clusters: as they were, or like those of the other maps."""
    others = recipe.of_type(MapClustersStep)
    clusters = next((each for each in others if each.map == step.map), None)
    clusters = clusters or next(iter(others), MapClustersStep(map=step.map))
    recipe.put(step, replace(clusters, map=step.map, n_fitted=step.n_fitted))
    if "neighbors" in step.needs:
        recipe.put(NeighborsStep())


def put_clusters(store: Snapshot, recipe: Recipe, options: Cluster) -> None:
    options.refuse(groups.ProfileClustering, "a store of sequences")
    _require_mappable(store.n_items, options.k)
    made = [step.map for step in recipe.of_type(MapStep)]
    for name in map_names("sequences", options.maps or made):
        if name not in made:
            raise InputError(f"{store.path} has no map {name!r}; make it with `daskembed embed`")
        n_fitted = len(store.inputs)
        recipe.put(MapClustersStep(map=name, k=options.k, seed=options.seed, n_fitted=n_fitted))


def read_added(store: Snapshot, recipe: Recipe, options: Add) -> SequenceBatch | None:
    options.refuse(groups.ExpressionReading, "a store of sequences")
    batch = SequenceBatch(
        options.source, {"alphabet": recipe.settings["alphabet"]} | _reading(options)
    )
    if not batch.join(store):
        return None
    old = store.array("sequences", "text")[: store.items_before(batch.number)]
    orient_added(store, batch)
    batch.find_items(store.distance, old)
    log.info("%d of them are new distinct sequences.", len(batch.new_items))
    return batch
