"""The sequence job: read, plan, compare, map, cluster and audit."""

import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from daskembed import progress
from daskembed.distances.collection import Collection, lengths_of, sort_sequences
from daskembed.distances.edit import EditDistance
from daskembed.distances.landmarks import choose_landmarks
from daskembed.distances.named import DEFAULT_METRIC
from daskembed.errors import InputError
from daskembed.readers import read_sequences
from daskembed.store import Store, StoreWriter, location
from daskembed.workflows import provenance
from daskembed.workflows.assessment import (
    current_labels,
    ensure_audit,
    ensure_neighbors,
    ensure_quality,
)
from daskembed.workflows.computing import check_workers
from daskembed.workflows.sequence_distances import PATH, fill_distances
from daskembed.workflows.sequence_maps import MapOptions, ensure_clusters, ensure_map, map_names
from daskembed.workflows.sequence_plan import SequencePlan, make_plan
from daskembed.workflows.space import SequenceSpace

log = logging.getLogger(__name__)


def map_sequences(
    source: Any,
    store: str | os.PathLike,
    *,
    maps: str | list[str] | None = None,
    dims: int = 2,
    k: int | None = None,
    n_neighbors: float = 0.3,
    sigma: float = 0.3,
    perplexity: float = 30.0,
    metric: str = DEFAULT_METRIC,
    costs: Sequence[float] | None = None,
    both_strands: bool = False,
    route: str = "auto",
    landmarks: int | None = None,
    audit: bool | None = None,
    seed: int = 0,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Any,
) -> Any:
    """Map files or sequences into a store, and return it open. Running again resumes.

    Options are those of `daskembed sequences`; `reading` goes to `read_sequences`. With
    `dry_run`, nothing is written and the `SequencePlan` is returned.
    """
    options, path = MapOptions(dims, n_neighbors, sigma, perplexity, seed), location.resolved(store)
    distance = _map_metric(metric, costs, both_strands)
    names = None if maps is None else map_names(maps)
    batch = Batch(source, reading)
    items = sort_sequences(set(batch.records.sequences) - {""})
    _require_mappable(len(items), k, seed)

    wish: dict[str, Any] = {"route": route, "landmarks": landmarks}
    if route == "auto" and landmarks is None and not overwrite:
        wish |= _recorded_route(path)
    table = batch.records.table
    wish |= {"maps": names, "audit": audit, "labelled": bool((table["label"] != "").any())}
    plan = make_plan(lengths_of(items), len(table), distance, **wish)
    log.info("%s", plan)
    plan.require_room(path)
    if dry_run:
        return plan

    items, weights = _landmarks_first(batch, items, plan)
    settings = {"metric": metric, "costs": list(distance.costs), "both_strands": both_strands}
    settings |= {"alphabet": batch.records.alphabet, "route": plan.route}
    settings["landmarks"] = plan.landmarks if plan.route == "landmark" else None
    clustering = {"k": k and int(k), "seed": int(seed)}
    with (
        progress.shown(),
        StoreWriter.start(path, "sequences", batch.fingerprint, settings, overwrite) as writer,
    ):
        for name in plan.maps:
            writer.require_same(f"maps/{name}", options.of(name))
            writer.require_same(f"clusters/{name}", clustering)
        check_workers(writer)
        _ensure_input(writer, batch, items, weights)
        del batch, table, items  # a million records need not outlive this step
        space = SequenceSpace(writer)
        width = writer.n_items if plan.route == "exact" else len(weights)
        fill_distances(writer, space.items, space.lengths, width, distance)
        writer.publish("distances", {}, [PATH], {"route": plan.route, "landmarks": width})
        if plan.neighbors:
            ensure_neighbors(writer, space)
        for name in plan.maps:
            batches = writer.results.get(f"maps/{name}", {}).get("summary", {}).get("batches", 1)
            ensure_map(writer, space, name, options.of(name), batches)
            ensure_clusters(writer, name, clustering)
        if plan.neighbors and audit is not False and any(current_labels(writer)):
            ensure_audit(writer, space, seed)
        ensure_quality(writer, space, seed)
        writer.finish()
    return Store(path)


class Batch:
    """One input, as read."""

    def __init__(self, source: Any, reading: dict[str, Any]) -> None:
        self.records = records = read_sequences(source, **reading)
        for note in records.notes:
            log.info("%s", note)
        self.files = provenance.file_names(*records.paths, reading.get("metadata"))
        self.contents = provenance.content_hashes(records.sequences)
        self.fingerprint = provenance.fingerprint("sequences", self.contents, records.table)

    def index(self, items: list[str]) -> np.ndarray:
        """Each record's place among `items`; -1 for one that was left out."""
        return Collection.of(self.records.sequences, ["", *items]).index - 1

    def write(
        self, store: StoreWriter, number: int, items: list[str], n_new: int
    ) -> dict[str, Any]:
        table = self.records.table
        table = table.rename(columns={"length": "length_input"}).assign(
            length=lengths_of(self.records.sequences)
        )
        return store.write_batch(
            number,
            table,
            {"content": self.contents, "index": self.index(items)},
            records=len(table),
            items=n_new,
            has_ids=provenance.has_ids(self.records.table),
            fingerprint=self.fingerprint,
            files=self.files,
            notes=self.records.notes,
        )


def _map_metric(name: str, costs: Sequence[float] | None, both_strands: bool) -> EditDistance:
    metric = EditDistance.named(name, costs, both_strands)
    if not metric.normalized:
        raise InputError(f"maps need distances from 0 to 1: use normalized_{name}")
    if not metric.symmetric:
        raise InputError("a map needs insertions and deletions to cost the same")
    return metric


def _require_mappable(n_items: int, k: int | None, seed: int) -> None:
    if n_items < 4:
        raise InputError(
            f"too few to map: a map needs 4 distinct sequences, and there are {n_items}"
        )
    if k is not None and not 1 <= k <= n_items:
        raise InputError(f"-k must be from 1 to {n_items}, the number of distinct sequences")
    if not 0 <= seed < 2**32:
        raise InputError("--seed must be from 0 to 4294967295")


def _recorded_route(path: str) -> dict[str, Any]:
    """A job resumes on the route that it began, even where there is more or less memory."""
    manifest = location.read_manifest(path)
    if manifest is None or manifest["kind"] != "sequences":
        return {}
    return {name: manifest["settings"][name] for name in ("route", "landmarks")}


def _landmarks_first(
    batch: Batch, items: list[str], plan: SequencePlan
) -> tuple[list[str], np.ndarray]:
    index = batch.index(items)
    chosen, weights = choose_landmarks(np.bincount(index[index >= 0]), plan.landmarks)
    order = np.concatenate([chosen, np.delete(np.arange(len(items)), chosen)])
    return [items[i] for i in order.tolist()], weights


def _ensure_input(store: StoreWriter, batch: Batch, items: list[str], weights: np.ndarray) -> None:
    if store.holds_batch(0) and store.holds("sequences", {}):
        return
    entry = batch.write(store, 0, items, len(items))
    if len(store.inputs) > 1:  # mend in place, as the added sequences are nowhere else
        store.overwrite("sequences/text", 0, np.array(items, object))
        store.overwrite("sequences/lengths", 0, lengths_of(items))
        store.overwrite("sequences/weights", 0, weights)
        return
    store.withdraw("sequences")
    store.inputs[:] = [entry]
    chunks = (1024 if len(items) < 100_000 else 4096,)  # small for tiles, large for searches
    store.create("sequences/text", (len(items),), object, chunks)[:] = np.array(items, object)
    parts = {"lengths": lengths_of(items), "weights": weights}
    paths = ["sequences/text", *store.write_parts("sequences", parts, ("lengths",))]
    store.publish("sequences", {}, paths)
