"""The maps of an expression store, and their validation."""

from functools import partial
from typing import Any

import numpy as np

from daskembed import progress
from daskembed.clusters import validation
from daskembed.distances.measures import MEASURES
from daskembed.errors import InputError
from daskembed.maps.curves import d_curves
from daskembed.maps.pca import Projection, Spreading, fit_pca, variance_shares
from daskembed.maps.tsne import check_perplexity, place_by_neighbors, tsne
from daskembed.neighbors.exact import nearest, nearest_others
from daskembed.store.arrays import StoredArray, open_array
from daskembed.workflows.expression_genes import Genes, Rule

#: The points that each map is made of.
SPACES = {"pcaf": "F", "pcafo": "F", "pcap": "P", "pcan": "N", "tsnef": "F", "tsnen": "N"}
_EUCLIDEAN = {"F": MEASURES["euf"], "N": MEASURES["euclidean"]}
MOST_PERPLEXITY = 100


def map_names(maps: str | list[str] | tuple[str, ...]) -> list[str]:
    given = maps.split(",") if isinstance(maps, str) else maps
    names = [name.strip().lower().replace("-", "") for name in given]
    if not names or set(names) - set(SPACES):
        raise InputError(f"--maps takes some of {','.join(SPACES)}, not {','.join(names)!r}")
    return list(dict.fromkeys(names))


def map_parameters(
    name: str, n_times: int, dims: int = 2, perplexity: float | None = None, seed: int = 0
) -> dict[str, Any]:
    """Those that this map depends on. The paper's perplexity is the points' dimension."""
    if dims not in (2, 3):
        raise InputError(f"--dims is 2 or 3, not {dims}")
    if perplexity is None:
        perplexity = min(n_times * (2 if SPACES[name] == "F" else 1), MOST_PERPLEXITY)
    check_perplexity(perplexity)
    own = {"perplexity": float(perplexity), "seed": int(seed)} if name.startswith("tsne") else {}
    return {"dims": int(dims), **own}


def ensure_map(genes: Genes, name: str, parameters: dict[str, Any], batches: int) -> None:
    store, result = genes.store, f"maps/{name}"
    if store.holds(result, parameters) and store.summary(result)["batches"] == batches:
        return
    profiles, summary = genes.fitted(batches), dict[str, Any](batches=batches)
    if name.startswith("tsne"):
        parts = {"coordinates": _tsne(profiles[:], SPACES[name], **parameters)}
    else:
        projection, variances = fit_pca(profiles, SPACES[name], parameters["dims"])
        shares = variance_shares(variances, parameters["dims"])
        summary["cumulative_variance"] = shares.cumsum().clip(max=1).tolist()
        parts = {"mean": projection.mean, "axes": projection.axes}
        if name == "pcafo":
            parts["ordered"] = Spreading.fit(projection, profiles).ordered
    store.withdraw(result, "validation", "quality")
    paths = store.write_parts(result, parts, per_item=("coordinates",))
    if not name.startswith("tsne"):
        paths += genes.fill(result, map_rule(genes, name, batches), f"Placing on {name}")
    elif len(profiles) < store.n_items:
        genes.append(result, map_rule(genes, name, batches), len(profiles))
    store.publish(result, parameters, paths, summary, {name: "coordinates"})


def _tsne(profiles: np.ndarray, space: str, dims: int, perplexity: float, seed: int) -> np.ndarray:
    usable, measure = ~np.isnan(profiles[:, 0]), _EUCLIDEAN[space]
    points = measure.points(profiles[usable])
    neighbors = nearest_others(points, min(int(3 * perplexity), len(points) - 1), measure)
    coordinates = np.full((len(profiles), dims), np.nan, np.float32)
    coordinates[usable] = tsne(neighbors, points, dims, perplexity, seed)
    return coordinates


def map_rule(genes: Genes, name: str, batches: int) -> Rule:
    """What places a gene on a map that is in the store."""

    def stored(part: str) -> StoredArray:
        return StoredArray(open_array(genes.store.root, f"maps/{name}/{part}"))

    if name.startswith("tsne"):
        fitted, measure = genes.fitted(batches), _EUCLIDEAN[SPACES[name]]
        known = measure.points(fitted[:]), stored("coordinates")[: len(fitted)]
        return partial(_coordinates, partial(_beside_neighbors, measure, *known))
    projection = Projection(SPACES[name], stored("mean")[:], stored("axes")[:])
    place = Spreading(projection, stored("ordered")[:]) if name == "pcafo" else projection
    return partial(_coordinates, place)


def _coordinates(place: Any, profiles: np.ndarray) -> dict[str, np.ndarray]:
    return {"coordinates": place(profiles).astype(np.float32)}


def _beside_neighbors(
    measure: Any, points: np.ndarray, coordinates: np.ndarray, profiles: np.ndarray
) -> np.ndarray:
    placed = place_by_neighbors(coordinates, nearest(measure.points(profiles), points, 3, measure))
    return np.where(np.isnan(profiles[:, :1]), np.nan, placed)


def ensure_validation(genes: Genes, seed: int) -> None:
    """S2, D1 and D2 of every map. The figures live in the manifest, under `validation`."""
    store = genes.store
    k = store.summary("clusters/profiles")["k"]
    parameters = {"measure": genes.measure.name, "k": k, "seed": seed, "items": store.n_items}
    if store.holds("validation", parameters):
        return
    progress.report("Validating the maps", 0)
    sample = genes.sample(len(store.inputs), seed)
    maps = {name: store.array(f"maps/{name}", "coordinates")[sample.rows] for name in store.maps}
    summary, some = d_curves(sample.profiles, maps)
    sampled = ["d1", "d2"] * (some or sample.partial)
    for name, coordinates in maps.items():
        score = validation.s2(sample.profiles, coordinates, genes.measure, k, seed)
        summary[name]["s2"] = None if score is None else float(score)
        sampled += ["s2"] * bool(score and (sample.partial or score.sampled))
    store.write("validation", parameters, summary=summary | {"sampled": sorted(set(sampled))})
