"""The maps of a sequence store, and their clusters."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from daskembed import progress
from daskembed.clusters.kmeans import Clustering, Points, kmeans
from daskembed.distances.measures import MEASURES
from daskembed.errors import InputError
from daskembed.maps.isomap import NeighborGraph, check_neighbors, fit_isomap
from daskembed.maps.laplacian import check_sigma, fit_laplacian, place, unit_rows
from daskembed.maps.tsne import check_perplexity, place_by_neighbors, tsne
from daskembed.neighbors.exact import nearest
from daskembed.store import StoreWriter
from daskembed.workflows.assessment import ensure_neighbors
from daskembed.workflows.space import SequenceSpace

log = logging.getLogger(__name__)

MAPS = ("isomap", "laplacian", "tsne")
_CANDIDATE_KS = range(2, 13)


@dataclass(frozen=True)
class MapOptions:
    dims: int = 2
    n_neighbors: float = 0.3
    sigma: float = 0.3
    perplexity: float = 30.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.dims not in (2, 3):
            raise InputError(f"--dims is 2 or 3, not {self.dims}")
        check_neighbors(self.n_neighbors)
        check_sigma(self.sigma)
        check_perplexity(self.perplexity)

    def of(self, name: str) -> dict[str, Any]:
        """The parameters that this map depends on."""
        own = {"isomap": ["n_neighbors"], "laplacian": ["sigma"], "tsne": ["perplexity", "seed"]}
        return {option: np.asarray(getattr(self, option)).item() for option in ["dims", *own[name]]}


def map_names(maps: str | list[str] | tuple[str, ...]) -> list[str]:
    names = [name.strip().lower() for name in (maps.split(",") if isinstance(maps, str) else maps)]
    if not names or set(names) - set(MAPS):
        raise InputError(f"--maps takes some of {','.join(MAPS)}, not {','.join(names)!r}")
    return list(dict.fromkeys(names))


def ensure_map(
    store: StoreWriter, space: SequenceSpace, name: str, parameters: dict[str, Any], batches: int
) -> None:
    """Fit a map to the first `batches` inputs, or their landmarks, and place all other items."""
    result = f"maps/{name}"
    if store.holds(result, parameters) and store.summary(result)["batches"] == batches:
        return
    summary, parts = dict[str, Any](batches=batches), {}
    if name == "tsne":
        points = tsne(ensure_neighbors(store, space), space.features, **parameters)
    else:
        model = _fit(space, name, parameters, batches)
        placed = space.beyond(len(model.embedding), model.place, f"Placing on {name}")
        points = np.vstack([model.embedding, *placed])
        model, points = model.settled(points, space.counts(batches, len(points)))
        parts["projection"] = model.projection
        summary["eigenvalues"] = model.eigenvalues.tolist()
        if name == "isomap":
            summary["components"] = model.graph.geodesics.components
    store.withdraw(f"clusters/{name}", "quality")
    parts["coordinates"] = points.astype(np.float32)
    store.write(result, parameters, parts, summary, {name: "coordinates"}, ("coordinates",))


def _fit(space: SequenceSpace, name: str, parameters: dict[str, Any], batches: int) -> Any:
    progress.report(f"Fitting {name}", 0)
    weights = space.weights(batches)
    distances = np.ascontiguousarray(space.square[: len(weights), : len(weights)])
    if name == "isomap":
        return fit_isomap(distances, weights, sampled=not space.exact, **parameters)
    return fit_laplacian(distances, weights, **parameters)


def place_added(store: StoreWriter, space: SequenceSpace, name: str, n_old: int) -> np.ndarray:
    """Coordinates for the items from `n_old` on, in the frame of the stored map."""
    result = store.results[f"maps/{name}"]
    if name == "tsne":
        old = store.array("maps/tsne", "coordinates")[:n_old]
        return place_by_neighbors(
            old, nearest(space.items[n_old:], space.items[:n_old], 3, space.distance)
        )
    parameters, weights = result["parameters"], space.weights(result["summary"]["batches"])
    projection = store.array(f"maps/{name}", "projection")[:]
    if name == "laplacian":
        rule = partial(place, projection, weights, parameters["sigma"])
    else:  # shortest paths would double the store, so they are found again
        k, n_new = parameters["n_neighbors"], store.n_items - n_old
        graph = NeighborGraph.of(space.square, weights, k, sampled=not space.exact, n_placed=n_new)
        rule = partial(graph.place, projection)
    # The exact route's graph is too large to send to workers.
    return np.vstack(space.beyond(len(weights), rule, f"Placing on {name}", n_old, space.exact))


def _clustered(name: str, coordinates: np.ndarray, weights: np.ndarray | None = None) -> Points:
    return Points(
        unit_rows(coordinates) if name == "laplacian" else coordinates, MEASURES["plain"], weights
    )


def assign_added(store: StoreWriter, name: str, coordinates: np.ndarray) -> np.ndarray:
    centres = store.array(f"clusters/{name}", "centres")[:]
    return Clustering(_clustered(name, coordinates), centres).labels


def ensure_clusters(store: StoreWriter, name: str, parameters: dict[str, Any]) -> None:
    """k-means on a map. Without a k, it is the number of labels, or else the best by silhouette."""
    if store.holds(f"clusters/{name}", parameters):
        return
    progress.report(f"Clustering {name}", 0)
    index, seed = store.index(), parameters["seed"]
    coordinates = store.array(f"maps/{name}", "coordinates")[:]
    points = _clustered(name, coordinates, np.bincount(index[index >= 0]))
    n_labels = len(set(store.records(["label"])["label"][index >= 0]) - {""})
    if parameters["k"]:
        k, reason = parameters["k"], "given"
    elif n_labels > 1:
        k, reason = min(n_labels, len(coordinates)), "the number of labels"
    else:
        k, reason = _best_k(points, seed), "the best silhouette"
    found = kmeans(points, k, n_init=int(np.clip(300 // k, 1, 10)), seed=seed)
    store.write(
        f"clusters/{name}",
        parameters,
        {"labels": found.labels, "centres": found.centres},
        {"k": k, "k_from": reason},
        {f"{name}_cluster": "labels"},
        ("labels",),
    )


def _best_k(points: Points, seed: int) -> int:
    from daskembed.clusters.silhouette import silhouette_score

    sample = points.sample(1500, seed)[0]
    ks = [k for k in _CANDIDATE_KS if k < len(sample)]
    found = (kmeans(Points(sample, points.measure), k, n_init=3, seed=seed).labels for k in ks)
    scores = [silhouette_score(sample, labels, "plain") if labels.any() else -1 for labels in found]
    return ks[int(np.argmax(scores))]
