"""The steps that both kinds of job share: neighbours, the label audit and map quality."""

from hashlib import blake2b
from typing import Any

import numpy as np

from daskembed import progress
from daskembed.distances.landmarks import N_NEIGHBORS
from daskembed.neighbors.exact import Neighbors
from daskembed.store import Store, StoreWriter
from daskembed.workflows.space import Space


def stored_neighbors(store: StoreWriter) -> Neighbors | None:
    """The graph of all the items, if it is here and whole."""
    if not store.holds("neighbors", _neighbor_parameters(store)):
        return None
    return Neighbors(*(store.array("neighbors", name)[:] for name in Neighbors._fields))


def _neighbor_parameters(store: Store) -> dict[str, int]:
    return {"k": min(N_NEIGHBORS, store.n_items - 1), "items": store.n_items}


def ensure_neighbors(store: StoreWriter, space: Space, known: Neighbors | None = None) -> Neighbors:
    """`known` is the graph from before the latest items were added."""
    if stored := stored_neighbors(store):
        return stored
    parameters = _neighbor_parameters(store)
    found = space.neighbors(parameters["k"], known)
    store.write("neighbors", parameters, found._asdict(), per_item=Neighbors._fields)
    return found


def current_labels(store: Store) -> np.ndarray:
    """With the user's edits."""
    return store.table(["label"])["label"].to_numpy(object)


def mapped_index(store: Store) -> np.ndarray:
    """Each record's item, or -1 if it was left out for any reason."""
    return np.where(store.table(["status"])["status"] == "ok", store.index(), -1)


def _digest(labels: np.ndarray) -> str:
    return blake2b("\0".join(labels).encode(), digest_size=8).hexdigest()


def ensure_audit(store: StoreWriter, space: Space, seed: int) -> None:
    """Audit the labels as they now stand, unless that is done."""
    from daskembed.labels.audit import audit

    labels = current_labels(store)
    parameters = {"labels": _digest(labels), "seed": seed}
    if store.holds("audit", parameters):
        return
    neighbors = ensure_neighbors(store, space)
    progress.report("Auditing labels", 0)
    records, findings = audit(
        labels, mapped_index(store), *neighbors, space.features, between=space.between, seed=seed
    )
    summary = {
        "verdicts": records["verdict"].value_counts().to_dict(),
        "findings": findings["kind"].value_counts().to_dict(),
    }
    findings["records"] = [" ".join(map(str, rows)) for rows in findings["records"]]
    columns = {"audit_score": "records/score", "suggested_label": "records/suggested_label"}
    store.write("audit", parameters, {"records": records, "findings": findings}, summary, columns)


def ensure_quality(store: StoreWriter, space: Space, seed: int) -> None:
    """Judge every map. The figures live in the manifest, under `quality`."""
    from daskembed.maps.quality import map_quality

    labels = current_labels(store)
    judged = (name for name in store.results if name.startswith(("maps/", "clusters/")))
    parameters = {name: store.results[name]["parameters"] for name in judged}
    parameters |= {"labels": _digest(labels), "seed": seed}
    if store.holds("quality", parameters):
        return
    index, figures = mapped_index(store), dict[str, Any]()
    for done, name in enumerate(store.maps):
        progress.report("Judging the maps", done / len(store.maps))
        result = f"clusters/{name if store.kind == 'sequences' else 'profiles'}"
        clusters = store.array(result, "labels")[:] if result in store.results else None
        points = store.array(f"maps/{name}", "coordinates")[:]
        figures[name] = map_quality(
            points, index, labels, clusters, *space.sample, space.lengths, seed
        )
    store.write("quality", parameters, summary=figures)
