"""What is shown of each cluster of genes, alike in the figures and the report."""

from typing import NamedTuple

import numpy as np

from daskembed.store import Store


class Cluster(NamedTuple):
    number: int
    size: int
    stability: float | None
    mean: np.ndarray
    spread: np.ndarray
    rows: np.ndarray  # of its typical genes, which the next two describe
    genes: list[str]
    gene_profiles: np.ndarray


class Profiles(NamedTuple):
    times: np.ndarray
    time_points: list[str]
    clusters: list[Cluster]


def cluster_profiles(store: Store) -> Profiles:
    summary, course = store.summary("clusters/profiles"), store.summary("profiles")
    means, spreads, typical = (
        store.array("clusters/profiles", name)[:]
        for name in ("means", "spreads", "representatives")
    )
    rows = np.unique(typical[typical >= 0])
    ids, profiles = store.table(["id"], rows)["id"], standardized(store.profiles(rows))
    stabilities = summary.get("stability") or [None] * len(means)
    clusters = []
    for number, (size, stability) in enumerate(zip(summary["sizes"], stabilities, strict=True)):
        own = typical[number][typical[number] >= 0]
        genes = ids.loc[own].tolist(), profiles[rows.searchsorted(own)]
        clusters.append(
            Cluster(number, size, stability, means[number], spreads[number], own, *genes)
        )
    names = [str(name) for name in course["time_points"]]
    return Profiles(np.array(course.get("times") or range(len(names)), float), names, clusters)


def standardized(profiles: np.ndarray) -> np.ndarray:
    spreads = profiles.std(axis=1, keepdims=True)
    return (profiles - profiles.mean(axis=1, keepdims=True)) / np.where(spreads > 0, spreads, 1)
