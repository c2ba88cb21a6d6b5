"""The commands that change a store of either kind. Each only edits the recipe."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, cast

from daskembed.distances.costs import Size
from daskembed.errors import InputError
from daskembed.pipeline import jobs
from daskembed.pipeline.inputs import Batch
from daskembed.pipeline.options import groups
from daskembed.pipeline.options.commands import Add, Audit, Cluster, Embed, OnStore
from daskembed.pipeline.options.declaring import taking
from daskembed.pipeline.plan import Plan
from daskembed.pipeline.recipe import Recipe, differences
from daskembed.pipeline.runner import run
from daskembed.pipeline.steps.audit import AuditStep
from daskembed.pipeline.steps.maps import MapStep, map_names, map_steps
from daskembed.pipeline.steps.neighbors import NeighborsStep
from daskembed.pipeline.workers import check_workers
from daskembed.store import Snapshot, Store
from daskembed.store.store import path_of
from daskembed.store.writer import StoreWriter, held

log = logging.getLogger(__name__)


class JobKind(Protocol):
    """Where the two kinds of store differ. Each one's `job` module has these functions."""

    def size_of(self, store: Snapshot, batch: Any = None) -> Size: ...

    def put_map(self, recipe: Recipe, step: MapStep) -> None: ...

    def put_clusters(self, store: Snapshot, recipe: Recipe, options: Cluster) -> None: ...

    def read_added(self, store: Snapshot, recipe: Recipe, options: Add) -> Batch | None: ...


@dataclass
class Change:
    """A store that is held, and its recipe for a command to edit."""

    store: StoreWriter
    recipe: Recipe
    kind: JobKind

    def apply(self, batch: Batch | None = None) -> Store:
        """Plan what differs, run it, and open the store anew."""
        before = Recipe.of(self.store.manifest)
        steps = self.recipe.changed_since(before) if batch is None else self.recipe.in_order()
        size = self.kind.size_of(self.store, batch)
        Plan.of(steps, size, batch.n_bytes() if batch else 0).require_room(self.store.path)
        check_workers(self.store)
        run(self.store, self.recipe, batch)
        for name, old in before.steps.items():
            new = self.recipe.steps.get(name, old)
            if changes := differences(new.parameters, old.parameters):
                log.info("Replaced %s: it now has %s.", name, changes)
        return Store(Snapshot(self.store.path))


@contextmanager
def changing(options: OnStore) -> Iterator[Change]:
    """A command that was stopped left its recipe, so the next one finishes that too."""
    with jobs.running(options), held(path_of(options.store)) as store:
        assert store is not None
        if not store.inputs:
            store.require_finished()
        kind = cast(JobKind, import_module(f"daskembed.pipeline.{store.kind}.job"))
        yield Change(store, Recipe.of(store.manifest), kind)


@taking(Embed)
def embed(options: Embed) -> Store:
    """Make or replace maps, from what is stored. Options that are not given stay as they were.

    Records that `add` placed now take part in the fit, so old points may move.
    """
    with changing(options) as change:
        store, recipe = change.store, change.recipe
        if store.kind == "expression":
            options.refuse(groups.SequenceMapParameters, "a store of expression")
        given = options.given(groups.MapParameters) | options.given(groups.SequenceMapParameters)
        if options.seed is not None:
            given["seed"] = options.seed
        stored = {step.map: step.options for step in recipe.of_type(MapStep)}
        names = map_names(store.kind, options.maps or list(stored))
        wanted = {name: stored.get(name, {}) | given for name in names}
        size, others = change.kind.size_of(store), given.get("map_options", {})
        for step in map_steps(wanted, others, size, n_fitted=len(store.inputs)):
            change.kind.put_map(recipe, step)
        return change.apply()


@taking(Cluster)
def cluster(options: Cluster) -> Store:
    """Cluster again, from what is stored. For sequences, `maps` limits which maps."""
    with changing(options) as change:
        change.kind.put_clusters(change.store, change.recipe, options)
        return change.apply()


@taking(Audit)
def audit(options: Audit) -> Store:
    """Find the labels that are probably wrong, edits included."""
    with changing(options) as change:
        store = change.store
        if not (Store(store).edits.names() != "").any(axis=None):
            raise InputError(f"{store.path} has no labels to audit")
        change.recipe.put(NeighborsStep(), AuditStep(seed=options.seed))
        return change.apply()


@taking(Add)
def add(options: Add) -> Store:
    """Add records to a store. Only new pairs are computed, and old points stay put.

    Records that the store has already are skipped, and counted.
    """
    with changing(options) as change:
        return change.apply(change.kind.read_added(change.store, change.recipe, options))
