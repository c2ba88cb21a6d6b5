"""Adding sequences to a finished store. Only new pairs are computed, and no old point moves."""

import logging
from typing import Any

import numpy as np

from daskembed.distances.collection import lengths_of, sort_sequences
from daskembed.store import StoreWriter
from daskembed.store.arrays import StoredSequences, open_array
from daskembed.workflows.sequence_distances import fill_distances
from daskembed.workflows.sequence_maps import assign_added, place_added
from daskembed.workflows.sequence_plan import make_plan
from daskembed.workflows.sequences import Batch
from daskembed.workflows.space import SequenceSpace

log = logging.getLogger(__name__)


def add_sequences(store: StoreWriter, source: Any, **reading: Any) -> None:
    batch = Batch(source, {"alphabet": store.settings["alphabet"], **reading})
    known = [entry["fingerprint"] for entry in store.inputs]
    if batch.fingerprint in known:
        log.info("These records are in the store already.")
        _mend(store, batch, known.index(batch.fingerprint))
        return
    space = SequenceSpace(store)
    old = space.items[:]
    new = sort_sequences(set(batch.records.sequences).difference(old, [""]))
    lengths = np.concatenate([space.lengths, lengths_of(new)])
    _require_room(store, space, lengths)
    log.info("%d of them are new distinct sequences.", len(new))

    if store.manifest.get("adding", batch.fingerprint) != batch.fingerprint:
        store.item_distances().forget_rows_past_the_end()  # they belong to an abandoned `add`
    store.manifest["adding"] = batch.fingerprint
    store.save()
    entry = batch.write(store, len(store.inputs), old + new, len(new))
    store.append("sequences/text", len(old), np.array(new, object))
    store.append("sequences/lengths", len(old), lengths[len(old) :])
    width = len(lengths) if space.exact else store.summary("distances")["landmarks"]
    sequences = StoredSequences(open_array(store.root, "sequences/text"))
    fill_distances(store, sequences, lengths, width, space.distance)  # type: ignore[arg-type]

    # From here the store in memory is ahead of its manifest, until one write publishes it all.
    store.inputs.append(entry)
    store.summary("distances")["landmarks"] = width
    space = SequenceSpace(store)
    for name in store.maps if new else []:
        coordinates = place_added(store, space, name, len(old)).astype(np.float32)
        store.append(f"maps/{name}/coordinates", len(old), coordinates)
        if f"clusters/{name}" in store.results:
            store.append(
                f"clusters/{name}/labels", len(old), assign_added(store, name, coordinates)
            )
    del store.manifest["adding"]
    store.withdraw("neighbors", "audit", "quality")
    store.save()


def _require_room(store: StoreWriter, space: SequenceSpace, lengths: np.ndarray) -> None:
    route = {name: store.settings[name] for name in ("route", "landmarks")}
    plan = make_plan(np.sort(lengths), len(lengths), space.distance, maps=store.maps, **route)  # type: ignore[arg-type]
    plan.require_room(store.path, "map old and new together with `daskembed sequences`")


def _mend(store: StoreWriter, batch: Batch, number: int) -> None:
    """Write an added input again, should any chunk of it be damaged."""
    if store.holds_batch(number) and store.holds("sequences", {}):
        return
    first = sum(entry["items"] for entry in store.inputs[:number])
    old = store.array("sequences", "text")[:first]
    new = sort_sequences(set(batch.records.sequences).difference(old, [""]))
    batch.write(store, number, old + new, len(new))
    store.overwrite("sequences/text", first, np.array(new, object))
    store.overwrite("sequences/lengths", first, lengths_of(new))
