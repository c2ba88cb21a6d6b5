"""What the report holds of genes: profiles, clusters, the heatmap and enriched sets."""

from typing import Any

import numpy as np

from daskembed.output.colors import nth_color
from daskembed.output.profiles import cluster_profiles, standardized
from daskembed.output.report.packing import numbers
from daskembed.store import Store

_MAX_VALUES = 20_000_000  # of the genes' own profiles
_STEPS = 16  # in a standard deviation, so that a value takes one byte


def gene_data(store: Store, rows: np.ndarray) -> dict[str, Any]:
    course = store.summary("profiles")
    names = [str(name) for name in course["time_points"]]
    times = np.array(course.get("times") or range(len(names)), float)
    data = {
        "timePoints": names,
        "timeTitle": "time",
        "courses": [{"name": "", "points": list(range(len(names))), "times": times.tolist()}],
        "steps": _STEPS,
        "values": _bytes(store.profiles(rows)) if len(rows) * len(names) <= _MAX_VALUES else None,
        "validation": _validation(store),
        "clusters": [],
        "enriched": [],
        "choice": [],
        "heatmap": None,
    }
    if "clusters/profiles" in store.results:
        profiles = cluster_profiles(store)
        data["ticks"] = profiles.axis.ticks()
        data["reach"] = profiles.reach()
        data["clusters"] = [
            {
                "number": cluster.number,
                "size": int(cluster.size),
                "stability": cluster.stability,
                "color": nth_color(cluster.number),
                "mean": numbers(cluster.mean),
                "spread": numbers(cluster.spread),
                "typical": rows.searchsorted(cluster.rows).tolist(),
                "geneProfiles": numbers(cluster.gene_profiles),
            }
            for cluster in profiles.clusters
        ]
        data["choice"] = _choice(store)
    return data


def typical_rows(store: Store) -> np.ndarray:
    """The genes that the clusters are shown with, which a sample must hold."""
    if "clusters/profiles" not in store.results:
        return np.empty(0, np.int64)
    rows = store.array("clusters/profiles", "representatives")[:]
    return rows[rows >= 0]


def _bytes(profiles: np.ndarray) -> np.ndarray:
    return np.nan_to_num(standardized(profiles) * _STEPS).round().clip(-127, 127).astype(np.int8)


def _choice(store: Store) -> list[dict[str, Any]]:
    """A curve for each figure by which the numbers of clusters were compared."""
    tried = store.summary("clusters/profiles").get("evidence") or []
    if len(tried) < 2:
        return []
    return [
        {"name": name, "color": nth_color(place), "x": [each["k"] for each in tried]}
        | {"y": numbers([each[name] for each in tried])}
        for place, name in enumerate(
            ["gain", "needed"] if "gain" in tried[0] else ["silhouette", "stability"]
        )
    ]


def _validation(store: Store) -> list[dict[str, Any]]:
    judged = store.summary("validation") if "validation" in store.results else {}
    return [
        {"title": store.summary(f"maps/{name}")["title"], "color": nth_color(place)}
        | {key: numbers(judged[name][key]) for key in ("b", "d1", "d2")}
        for place, name in enumerate(store.maps)
        if judged.get(name, {}).get("b")
    ]
