"""Starting a job of either kind: in a new store, in one that it began, or over another."""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, Protocol, cast, overload

import numpy as np

from daskembed import __version__, progress
from daskembed.errors import StoreError
from daskembed.parallel.computing import computing
from daskembed.pipeline.inputs import Batch
from daskembed.pipeline.options import commands, groups
from daskembed.pipeline.options.declaring import Arguments
from daskembed.pipeline.plan import Plan
from daskembed.pipeline.recipe import Recipe, differences
from daskembed.pipeline.runner import run
from daskembed.pipeline.workers import check_workers
from daskembed.store import Snapshot, Store
from daskembed.store.manifest import Json, Kind, Manifest, as_json, read_manifest
from daskembed.store.migrations import FORMAT
from daskembed.store.writer import StoreWriter, held
from daskembed.wording import counted

log = logging.getLogger(__name__)

_SETTINGS = "settings"  # their name among the parameters of a job's steps


class JobFunction(Protocol[Arguments]):
    """A job returns its store, open; or with `dry_run`, only its plan."""

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, source: Any, store: Any, *, dry_run: Literal[True], **options: Any
    ) -> Plan: ...

    @overload
    def __call__(self, *arguments: Arguments.args, **options: Arguments.kwargs) -> Store: ...


def job_function(function: Callable[Arguments, Store | Plan]) -> JobFunction[Arguments]:
    return cast(JobFunction[Arguments], function)


@contextmanager
def running(options: groups.Computing) -> Iterator[None]:
    with computing(**options.given(groups.Computing)), progress.shown():
        yield


def recorded_settings(path: str, kind: Kind, job: commands.Job) -> Json:
    """What a store has chosen already. A rerun keeps to it, on any machine."""
    manifest = read_manifest(path)
    if manifest is None or manifest.kind != kind or job.overwrite:
        return {}
    return manifest.first_command.get(_SETTINGS, manifest.settings)


def start(path: str, recipe: Recipe, batch: Batch, job: commands.Job) -> Store:
    """Run a job whose input has been read and planned."""
    with held(path, create=True) as store:
        if store is not None:
            check_workers(store)  # before anything is destroyed
        if store is None or (job.overwrite and not _was_stopped(store, recipe, batch)):
            if store is not None and not job.drop_added:
                _refuse_to_lose_added(store, batch)
            is_new, store = store is None, StoreWriter.afresh(path, _manifest(recipe, batch))
            if is_new:
                check_workers(store)
        else:
            recipe = _resumed(store, recipe, batch)
        store.manifest.label_rank = batch.label_rank
        store.tidy()
        run(store, recipe, batch)
        return Store(Snapshot(path))


def _parameters(recipe: Recipe) -> dict[str, Json]:
    steps = {name: step.parameters for name, step in recipe.steps.items()}
    return as_json({_SETTINGS: recipe.settings} | steps)


def _manifest(recipe: Recipe, batch: Batch) -> Manifest:
    return Manifest(
        format=FORMAT,
        version=__version__,
        id=uuid.uuid4().hex,
        kind=recipe.kind,
        fingerprint=batch.fingerprint,
        settings=recipe.settings,
        recipe=recipe.stored(),
        first_command=_parameters(recipe),
    )


def _was_stopped(store: Snapshot, recipe: Recipe, batch: Batch) -> bool:
    """Whether the store is this very job, unfinished, so that --overwrite has done its part."""
    manifest = store.manifest
    same = manifest.fingerprint == batch.fingerprint and len(store.inputs) <= 1
    same &= not differences(manifest.recipe, recipe.stored())
    return same and manifest.settings == recipe.settings and not manifest.finished


def _refuse_to_lose_added(store: Snapshot, batch: Batch) -> None:
    """Records that `add` brought may exist nowhere else."""
    added = np.arange(store.records_before(1), store.n_records)
    if len(added) and (lost := int((~batch.found_in(store, added)[1]).sum())):
        raise StoreError(
            f"{store.path} holds {counted(lost, 'added record')} that this input lacks; give "
            "their files too, change the maps with `daskembed embed`, or pass --drop-added"
        )


def _resumed(store: StoreWriter, wanted: Recipe, batch: Batch) -> Recipe:
    """The store's own recipe, with whatever later commands changed, and any steps that are new."""
    manifest, recipe = store.manifest, Recipe.of(store.manifest)

    def refusal(difference: str) -> StoreError:
        return StoreError(
            f"{store.path} was made with {difference}; choose another store, or pass --overwrite"
        )

    if _SETTINGS not in manifest.first_command:
        batch.read_as_in_format_1(store)
    for part, digest in batch.fingerprint.items():
        if manifest.fingerprint.get(part) != digest:
            raise refusal(f"other {part}")
    present = _parameters(recipe)
    for name, parameters in _parameters(wanted).items():
        if name not in present:
            recipe.put(wanted.steps[name])
            manifest.first_command[name] = parameters
        elif changes := differences(present[name], parameters):
            first = manifest.first_command.get(name, present[name])
            if differences(first, parameters):
                raise refusal(changes)
    return recipe
