"""Bringing a store's results up to a recipe, from whatever state they were left in."""

import logging

from daskembed import __version__
from daskembed.errors import DamagedStoreError
from daskembed.pipeline.inputs import Batch
from daskembed.pipeline.recipe import Recipe, digest
from daskembed.pipeline.step import BulkyStep, GrowingStep, Step
from daskembed.pipeline.work import Work
from daskembed.store.draft import Draft
from daskembed.store.manifest import Result, as_json
from daskembed.store.writer import StoreWriter

log = logging.getLogger(__name__)


def run(store: StoreWriter, recipe: Recipe, batch: Batch | None = None) -> None:
    """Make, extend or repair each result that needs it, and nothing else."""
    _adopt_unkeyed(store)
    store.manifest.settings, store.manifest.recipe = recipe.settings, recipe.stored()
    for name in set(store.results) - set(recipe.steps):
        del store.results[name]
        store.manifest.claims[name] = ""
    work = Work(store, batch)
    # Giving an input again is how a user asks for a repair.
    thorough = batch is not None and batch.number < len(store.inputs)
    try:
        _bring_up(work, recipe, thorough)
    except DamagedStoreError:
        if thorough:
            raise
        _bring_up(work, recipe, thorough=True)
    store.finish()
    store.tidy()


def _bring_up(work: Work, recipe: Recipe, thorough: bool) -> None:
    keys: dict[str, str] = {}
    for step in recipe.in_order():
        key = keys[step.name] = _key(work, recipe, step, keys)
        if not _is_current(work, step, key):
            _make(work, step, key)
        elif thorough or not isinstance(step, BulkyStep):
            _repair(work, step, key)
        if isinstance(step, GrowingStep):
            for n_inputs in range(work.store.result(step.name).n_inputs + 1, work.n_inputs + 1):
                draft = _draft(work, step, key, n_inputs, in_place=True)
                step.extend(work, draft)
                draft.publish()


def _key(work: Work, recipe: Recipe, step: Step, keys: dict[str, str]) -> str:
    # Inputs are only ever appended, so the first one's fingerprint and a count name them all.
    return recipe.key(step, keys, [work.fingerprints[0], step.depends_on(work)])


def _adopt_unkeyed(store: StoreWriter) -> None:
    """A store of format 1 has no keys. Its results are those of the recipe that it migrated to."""
    if all(result.key for result in store.results.values()):
        return
    work, recipe, keys = Work(store, None), Recipe.of(store.manifest), dict[str, str]()
    for step in recipe.in_order():
        keys[step.name] = _key(work, recipe, step, keys)
        if result := store.results.get(step.name):
            result.key = result.key or keys[step.name]


def _is_current(work: Work, step: Step, key: str) -> bool:
    result = work.store.results.get(step.name)
    if result is None:
        return False
    return result.key == key and (result.appends or result.n_inputs == work.n_inputs)


def _make(work: Work, step: Step, key: str) -> None:
    n_inputs = step.n_fitted if isinstance(step, GrowingStep) else work.n_inputs
    draft = _draft(work, step, key, n_inputs)
    step.make(work, draft)
    draft.publish()


def _repair(work: Work, step: Step, key: str) -> None:
    try:
        step.verify(work.store)
    except DamagedStoreError as error:
        log.warning("Repairing %s.", error.args[0])
        if isinstance(step, BulkyStep):
            n_inputs = work.store.result(step.name).n_inputs
            draft = _draft(work, step, key, n_inputs, in_place=True)
            step.mend(work, draft)
            draft.publish()
        else:
            work.store.withdraw(step.name)
            _make(work, step, key)


def _draft(work: Work, step: Step, key: str, n_inputs: int, in_place: bool = False) -> Draft:
    appends = isinstance(step, GrowingStep)
    result = Result(key, n_inputs, appends, as_json(step.parameters), __version__)
    token = digest([key, work.fingerprints[:n_inputs]])
    return Draft(work.store, step.name, result, token, in_place)
