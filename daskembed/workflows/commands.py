"""One step on a finished store, of either kind."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from daskembed import progress
from daskembed.errors import InputError
from daskembed.store import Store, StoreWriter
from daskembed.store.writer import differences
from daskembed.workflows import sequence_maps
from daskembed.workflows.assessment import (
    current_labels,
    ensure_audit,
    ensure_neighbors,
    ensure_quality,
    stored_neighbors,
)
from daskembed.workflows.computing import check_workers
from daskembed.workflows.space import SequenceSpace, space_of

log = logging.getLogger(__name__)

StoreLike = str | os.PathLike | Store


@contextmanager
def changing(store: StoreLike) -> Iterator[StoreWriter]:
    """Hold a finished store, and say afterwards which results were made in another way."""
    with progress.shown(), StoreWriter.update(store) as writer:
        check_workers(writer)
        before = {name: result["parameters"] for name, result in writer.results.items()}
        yield writer
        for name, old in before.items():
            new = writer.results.get(name, {}).get("parameters", old)
            if name.startswith(("maps/", "clusters/")) and (changes := differences(new, old)):
                log.info("Replaced %s: it now has %s.", name, changes)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def embed(store: StoreLike, maps: str | list[str] | None = None, **options: Any) -> Store:
    """Make maps from what is stored; by default, those it has. Options not given stay as they were.

    Records that `add` placed now take part in the fit, so old points may move.
    """
    with changing(store) as writer:
        if writer.kind == "expression":
            from daskembed.workflows import expression

            expression.embed(writer, maps, **_given(options))
        else:
            _embed_sequences(writer, maps, _given(options))
    return Store(writer.path)


def _embed_sequences(store: StoreWriter, maps: Any, options: dict[str, Any]) -> None:
    def stored(result: str) -> dict[str, Any]:
        return store.results.get(result, {}).get("parameters", {})

    names, space = sequence_maps.map_names(maps or store.maps), SequenceSpace(store)
    wanted = {n: sequence_maps.MapOptions(**stored(f"maps/{n}") | options).of(n) for n in names}
    for name, parameters in wanted.items():
        clustering = stored(f"clusters/{name}") or {"k": None, "seed": options.get("seed", 0)}
        sequence_maps.ensure_map(store, space, name, parameters, len(store.inputs))
        sequence_maps.ensure_clusters(store, name, clustering)
    ensure_quality(store, space, options.get("seed", 0))


def cluster(store: StoreLike, k: int | None = None, *, seed: int = 0, **options: Any) -> Store:
    """Cluster again from what is stored. For sequences, `maps` limits which maps."""
    options = _given(options)
    with changing(store) as writer:
        if writer.kind == "expression":
            from daskembed.workflows import expression

            expression.cluster(writer, k, seed=seed, **options)
        else:
            names = sequence_maps.map_names(options.pop("maps", writer.maps))
            if options or (k is not None and k < 1):
                raise InputError("sequence maps are clustered by -k, 1 or more, and --seed alone")
            for name in names:
                sequence_maps.ensure_clusters(writer, name, {"k": k and int(k), "seed": seed})
            ensure_quality(writer, SequenceSpace(writer), seed)
    return Store(writer.path)


def audit(store: StoreLike, *, seed: int = 0) -> Store:
    """Audit the labels as they now stand, edits included."""
    with changing(store) as writer:
        if not any(current_labels(writer)):
            raise InputError(f"{writer.path} has no labels to audit")
        space = space_of(writer)
        ensure_audit(writer, space, seed)
        ensure_quality(writer, space, seed)
    return Store(writer.path)


def add(store: StoreLike, source: Any, **reading: Any) -> Store:
    """Add records to a store. Old points stay where they are; adding twice changes nothing."""
    with changing(store) as writer:
        # Noted in the manifest, so that a rerun after a crash still knows what to bring back.
        derived = [name for name in ("neighbors", "audit", "quality") if name in writer.results]
        writer.manifest["renewing"] = sorted({*derived, *writer.manifest.get("renewing", [])})
        seed = writer.results.get("quality", {}).get("parameters", {}).get("seed", 0)
        known = stored_neighbors(writer)
        if writer.kind == "expression":
            from daskembed.workflows import expression

            expression.add(writer, source, **_given(reading))
        else:
            from daskembed.workflows.sequence_growth import add_sequences

            add_sequences(writer, source, **_given(reading))
        space, derived = space_of(writer), writer.manifest["renewing"]
        if "neighbors" in derived:
            ensure_neighbors(writer, space, known)
        if "audit" in derived:
            ensure_audit(writer, space, seed)
        if "quality" in derived:
            ensure_quality(writer, space, seed)
        del writer.manifest["renewing"]
        writer.save()
    return Store(writer.path)
