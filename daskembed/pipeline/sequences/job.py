"""The sequence job: read, plan, compare, map, cluster and audit."""

import logging
from dataclasses import replace

import numpy as np

from daskembed import defaults
from daskembed.distances.costs import Size
from daskembed.distances.landmarks import COSTLY_LANDMARKS, DEFAULT_LANDMARKS, MOST_EXACT
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.neighbors.costs import CHEAP_SECONDS, Costs, graph_seconds
from daskembed.pipeline import jobs
from daskembed.pipeline.inputs import refuse_inputs_inside
from daskembed.pipeline.options import groups
from daskembed.pipeline.options.commands import Add, Cluster, SequenceJob
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.plan import Plan
from daskembed.pipeline.recipe import Recipe
from daskembed.pipeline.sequences.choosing import choose_distance, orient_added
from daskembed.pipeline.sequences.clusters import MapClustersStep
from daskembed.pipeline.sequences.communities import CommunitiesStep
from daskembed.pipeline.sequences.distances import DistancesStep
from daskembed.pipeline.sequences.given import GivenBatch, brings_distances, lacks_source
from daskembed.pipeline.sequences.input import SequenceBatch, SequencesStep
from daskembed.pipeline.space import SequenceSpace
from daskembed.pipeline.steps.audit import AuditStep
from daskembed.pipeline.steps.maps import MapStep, map_names, map_steps
from daskembed.pipeline.steps.neighbors import NeighborsStep
from daskembed.pipeline.steps.quality import QualityStep
from daskembed.store import Snapshot, Store, location
from daskembed.store.manifest import Json

log = logging.getLogger(__name__)

DEFAULT_MAPS = ("isomap", "laplacian", "tsne")
_COSTLY_PAIR = 1e-6  # seconds: sequences of about 1,000 letters, or 750 with free ends


@jobs.job_function
@taking(SequenceJob)
def map_sequences(job: SequenceJob) -> Store | Plan:
    """Map, cluster and audit sequences. Running it again resumes it.

    Returns the store, open; or with `dry_run`, the plan.
    """
    path = location.resolved(job.store)
    recorded = jobs.recorded_settings(path, "sequences", job)
    with jobs.running(job):
        batch: SequenceBatch
        distance: Distance
        if brings_distances(job):
            batch = GivenBatch(job, _reading(job))
            distance, settings = batch.distance, batch.distance.settings()
        elif lacks_source(job):
            raise InputError("give the files of sequences, or --distances")
        else:
            batch = SequenceBatch(job.source, _reading(job))
            distance, settings = choose_distance(job, batch, recorded)
        refuse_inputs_inside(path, [*batch.paths, job.metadata])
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
    if job.exact_neighbors or recorded.get("exact_neighbors"):
        size, settings = replace(size, exact_neighbors=True), settings | {"exact_neighbors": True}
    if route == "exact" or (route == "auto" and n <= MOST_EXACT):
        recipe, plan = _recipe(job, batch, size, settings | {"route": "exact", "landmarks": None})
        if route == "exact" or n <= DEFAULT_LANDMARKS or plan.fits_memory():
            return recipe, plan
    size = replace(size, n_landmarks=min(n, landmarks or _default_landmarks(size)))
    return _recipe(
        job, batch, size, settings | {"route": "landmark", "landmarks": size.n_landmarks}
    )


def _default_landmarks(size: Size) -> int:
    assert size.lengths is not None
    is_costly = Costs.of(size.lengths, size.distance).pair > _COSTLY_PAIR
    return COSTLY_LANDMARKS if is_costly and size.n_items > MOST_EXACT else DEFAULT_LANDMARKS


def _recipe(
    job: SequenceJob, batch: SequenceBatch, size: Size, settings: Json
) -> tuple[Recipe, Plan]:
    recipe = Recipe("sequences", settings)
    recipe.put(SequencesStep(), DistancesStep(), QualityStep(seed=job.seed))
    names = map_names("sequences", DEFAULT_MAPS if job.maps is None else job.maps)
    given = job.given(groups.MapParameters) | job.given(groups.SequenceMapParameters)
    options = dict.fromkeys(names, given | {"seed": job.seed})
    for step in map_steps(options, given.get("map_options", {}), size, n_fitted=1):
        recipe.put(MapClustersStep(map=step.map, k=job.k, seed=job.seed))
        put_map(recipe, step)
    if batch.labelled and job.audit is not False:
        recipe.put(AuditStep(seed=job.seed))
    # A job that asks for nothing that reads the graph is spared a costly one.
    wanted = job.audit is not False or job.resolution or "neighbors" in recipe.steps
    if wanted or graph_seconds(size) <= CHEAP_SECONDS:
        resolution = job.resolution or defaults.RESOLUTION
        recipe.put(NeighborsStep(), CommunitiesStep(resolution=float(resolution), seed=job.seed))
    plan = Plan.of(recipe.in_order(), size, batch.n_bytes())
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
    """`resolution` is for the communities, `k` and `maps` for k-means; none of them means both."""
    options.refuse(groups.ProfileClustering, "a store of sequences")
    _require_mappable(store.n_items, options.k)
    n_fitted, for_maps = len(store.inputs), bool(options.k or options.maps)
    if options.resolution or not for_maps:
        resolution = float(options.resolution or defaults.RESOLUTION)
        step = CommunitiesStep(resolution=resolution, seed=options.seed, n_fitted=n_fitted)
        recipe.put(NeighborsStep(), step)
    if options.resolution and not for_maps:
        return
    made = [step.map for step in recipe.of_type(MapStep)]
    for name in map_names("sequences", options.maps or made):
        if name not in made:
            raise InputError(f"{store.path} has no map {name!r}; make it with `daskembed embed`")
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
