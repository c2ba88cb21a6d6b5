"""The data that the report's scripts draw from, for as many records as a browser can take."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from daskembed.output import coloring
from daskembed.output.colors import GREY, cluster_colors
from daskembed.output.profiles import Profiles, cluster_profiles, largest, standardized
from daskembed.output.report.audit import AuditView
from daskembed.output.selection import cluster_column, sample
from daskembed.store import Store

MOST_POINTS = 40_000
MOST_SUSPECTS = 20_000
_MOST_LINKED = 2_000  # in a sample, the records whose neighbours are brought along
_MOST_COLUMNS = 12  # of the user's own
_MOST_CLASSES = 200
_MOST_LETTERS = 120
_MOST_PROFILE_VALUES = 1_000_000


def page_data(store: Store, audit: AuditView, colors: dict[str, str]) -> dict[str, Any]:
    profiles = cluster_profiles(store) if "clusters/profiles" in store.results else None
    typical = [cluster.rows for cluster in largest(profiles.clusters)] if profiles else []
    drawn = sample(range(store.n_records), MOST_POINTS)
    linked = drawn if len(drawn) == store.n_records else sample(drawn, _MOST_LINKED)
    nearest = _two_nearest(store, linked)
    suspects = audit.suspect_rows[:MOST_SUSPECTS]
    rows = np.unique(
        np.concatenate([drawn, suspects, audit.cited, nearest[nearest >= 0], *typical])
    )
    table = store.table(_shown_columns(store), rows)
    links = np.full((len(rows), 2), -1)
    links[rows.searchsorted(linked)] = np.where(nearest < 0, -1, rows.searchsorted(nearest))
    labelled = bool((table["label"] != "").any())
    return {
        "rows": rows.tolist(),
        "labelled": labelled,
        "grey": GREY,
        "ids": table["id"].tolist(),
        "columns": [_column(name, table[name], colors) for name in table if name != "id"],
        "maps": [_map(store, name, rows) for name in store.maps],
        "suspects": rows.searchsorted(suspects).tolist(),
        "links": links.T.tolist() if (links >= 0).any() else None,
        "profiles": profiles and _profiles(store, profiles, rows),
        "evidence": _listed(store, "clusters/profiles", "evidence"),
        "validation": _validation(store),
    }


def _two_nearest(store: Store, rows: np.ndarray) -> np.ndarray:
    """Each record's two nearest records, or -1."""
    nearest = np.full((len(rows), 2), -1)
    if "neighbors" not in store.results:
        return nearest
    if store.kind == "expression":  # genes are their own items, so only these rows need be read
        found = store.array("neighbors", "indices")[rows][:, :2]
        nearest[:, : found.shape[1]] = found
        return nearest
    graph = store.neighbor_graph(2)
    for rank in range(2):
        places = graph.indptr[rows] + rank
        known = places < graph.indptr[rows + 1]
        nearest[known, rank] = graph.indices[places[known]]
    return nearest


def _shown_columns(store: Store) -> list[str]:
    computed = {name for result in store.results.values() for name in result["columns"]}
    axes = {
        name for map_name in store.maps for name in store.results[f"maps/{map_name}"]["columns"]
    }
    columns = store.columns
    own = [name for name in columns if name not in computed | {"id", "label", "status"}]
    hidden = axes | set(own[_MOST_COLUMNS:])
    return [name for name in columns if name not in hidden]


def _column(name: str, values: pd.Series, colors: dict[str, str]) -> dict[str, Any]:
    """Numbers, classes with their colours, or free text."""
    if (numbers := coloring.quantity(values)) is not None:
        return {"name": name, "numbers": _numbers(numbers)}
    always = name in coloring.LABEL_COLUMNS or coloring.is_cluster(values)
    if always or values.nunique() <= min(_MOST_CLASSES, len(values) / 2):
        colored = coloring.color_column(values, colors)
        codes, names, palette = colored.codes, colored.names, colored.palette
        return {"name": name, "codes": codes.tolist(), "names": names, "colors": palette}
    texts = values.astype(str).where(values.notna(), "")
    cut = [text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…" for text in texts]
    return {"name": name, "texts": cut}


def _numbers(values: Any) -> list[Any]:
    """Fit for JSON, which has no NaN, and with decimals only up to the fifth significant digit."""
    values = np.asarray(values, float)
    with np.errstate(all="ignore"):
        scale = 10 ** (4 - np.floor(np.log10(np.abs(values)))).clip(0, 22)
        values = np.where(np.abs(values) < 1e-17, values, np.round(values * scale) / scale)
    fit = values.astype(object)
    fit[~np.isfinite(values)] = None
    return fit.tolist()


def _packed(values: np.ndarray) -> str:
    return b64encode(np.ascontiguousarray(values, "<f4").data).decode()


def _map(store: Store, name: str, rows: np.ndarray) -> dict[str, Any]:
    points = store.coordinates(name, rows)[:, :3]
    return {
        "title": coloring.MAP_TITLES.get(name, name),
        "axes": [_packed(axis) for axis in points.T],
        "axisTitles": coloring.axis_titles(name, store.summary(f"maps/{name}"), points.shape[1]),
        "clusters": cluster_column(store, name),
    }


def _profiles(store: Store, profiles: Profiles, rows: np.ndarray) -> dict[str, Any]:
    colors = cluster_colors(len(profiles.clusters))
    clusters = [
        {
            "number": cluster.number,
            "size": int(cluster.size),
            "stability": cluster.stability,
            "color": colors[cluster.number],
            "mean": _numbers(cluster.mean),
            "spread": _numbers(cluster.spread),
            "genes": list(zip(cluster.rows.tolist(), cluster.genes, strict=True)),
            "geneProfiles": _numbers(cluster.gene_profiles),
        }
        for cluster in largest(profiles.clusters)
    ]
    # Every gene's own profile too, where that keeps the page small and the store quick to read.
    small = store.n_records * len(profiles.times) <= _MOST_PROFILE_VALUES
    return {
        "times": profiles.times.tolist(),
        "timePoints": profiles.time_points,
        "ticks": profiles.ticks(),
        "reach": profiles.reach(),
        "clusters": clusters,
        "values": _packed(standardized(store.profiles(rows))) if small else None,
    }


def _listed(store: Store, result: str, key: str) -> list[Any]:
    return (store.summary(result).get(key) or []) if result in store.results else []


def _validation(store: Store) -> list[dict[str, Any]]:
    judged = store.summary("validation") if "validation" in store.results else {}
    colors = cluster_colors(len(store.maps))
    return [
        {"title": coloring.MAP_TITLES.get(name, name), "color": colors[place]}
        | {key: _numbers(judged[name][key]) for key in ("b", "d1", "d2")}
        for place, name in enumerate(store.maps)
        if judged.get(name, {}).get("b")
    ]
