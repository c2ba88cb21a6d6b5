"""What the report holds of genes: profiles, clusters, the heatmap and enriched sets."""

from typing import Any

import numpy as np
import pandas as pd

from daskembed.output.colors import nth_color
from daskembed.output.profiles import (
    Cluster,
    cluster_profiles,
    enriched_sets,
    heatmap,
    standardized,
    time_axis,
)
from daskembed.output.report.packing import numbers
from daskembed.store import Store

_MAX_VALUES = 20_000_000  # of the genes' own profiles
_HEATMAP_ROWS = 10_000
_STEPS = 16  # in a standard deviation, so that a value takes one byte


def gene_data(store: Store, rows: np.ndarray) -> dict[str, Any]:
    axis, index = time_axis(store), pd.Index(rows)
    points = range(len(axis.labels))
    small = len(rows) * len(points) <= _MAX_VALUES
    data = {
        "timePoints": axis.labels,
        "timeTitle": axis.title,
        "ticks": axis.ticks(room=42),
        "courses": [
            {"name": each.name, "points": list(points[each.points]), "times": each.times.tolist()}
            for each in axis.courses
        ],
        "conditionColors": ["#222222", *map(nth_color, range(len(axis.courses)))],
        "steps": _STEPS,
        "values": _bytes(standardized(store.profiles(rows))) if small else None,
        "validation": _validation(store),
        "clusters": [],
        "enriched": _enriched(store, index),
    }
    if "clusters/profiles" not in store.results:
        return data
    profiles, drawn = cluster_profiles(store), heatmap(store, rows, _HEATMAP_ROWS)
    data["reach"], data["choice"] = profiles.reach(), _choice(store)
    data["clusters"] = [_cluster(cluster, index) for cluster in profiles.clusters]
    if len(drawn.rows):
        records = index.get_indexer(drawn.rows).tolist()
        data["heatmap"] = {
            "records": records,
            "values": _bytes(drawn.values),
            "sampled": drawn.sampled,
        }
    return data


def _cluster(cluster: Cluster, index: pd.Index) -> dict[str, Any]:
    return {
        "number": cluster.number,
        "size": cluster.size,
        "stability": cluster.stability,
        "sets": cluster.sets[:2],
        "color": nth_color(cluster.number),
        "mean": numbers(cluster.mean),
        "spread": numbers(cluster.spread),
        "typical": index.get_indexer(cluster.rows).tolist(),
        "geneProfiles": numbers(cluster.gene_profiles),
    }


def _enriched(store: Store, index: pd.Index) -> list[dict[str, Any]]:
    sets = enriched_sets(store).astype({"cluster": int, "overlap": int, "p": float, "q": float})
    held = (index.get_indexer(rows) for rows in sets.pop("rows"))
    return [
        each | {"records": records[records >= 0].tolist()}
        for each, records in zip(sets.to_dict("records"), held, strict=True)
    ]


def typical_rows(store: Store) -> np.ndarray:
    """The genes that the clusters are shown with, which a sample must hold."""
    if "clusters/profiles" not in store.results:
        return np.empty(0, np.int64)
    rows = store.array("clusters/profiles", "representatives")[:]
    return rows[rows >= 0]


def _bytes(scores: np.ndarray) -> np.ndarray:
    return np.nan_to_num(scores * _STEPS).round().clip(-127, 127).astype(np.int8)


def _choice(store: Store) -> list[dict[str, Any]]:
    """A curve for each figure by which the numbers of clusters were compared."""
    tried = store.summary("clusters/profiles").get("evidence") or []
    if len(tried) < 2:
        return []
    names = ["gain", "needed"] if "gain" in tried[0] else ["silhouette", "stability"]
    return [
        {"name": name, "color": nth_color(place), "x": [each["k"] for each in tried]}
        | {"y": numbers([each[name] for each in tried])}
        for place, name in enumerate(names)
    ]


def _validation(store: Store) -> list[dict[str, Any]]:
    judged = store.summary("validation") if "validation" in store.results else {}
    return [
        {"title": store.summary(f"maps/{name}")["title"], "color": nth_color(place)}
        | {key: numbers(judged[name][key]) for key in ("b", "d1", "d2")}
        for place, name in enumerate(store.maps)
        if judged.get(name, {}).get("b")
    ]
