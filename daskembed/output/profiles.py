"""What is shown of each cluster of genes, alike in the figures and the report."""

from typing import NamedTuple

import numpy as np

from daskembed.store import Store

_MOST_PANELS = 48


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

    def ticks(self) -> list[int]:
        """Time points far enough apart for their names to be read."""
        most = 3 if max(map(len, self.time_points)) > 5 else 5
        ticks, gap = [0], np.ptp(self.times) / (most + 0.5)
        for place, time in enumerate(self.times):
            if time - self.times[ticks[-1]] >= gap:
                ticks.append(place)
        return ticks

    def reach(self) -> float:
        """How far from zero the plots must go. They share a scale, to be compared."""
        curves = [np.vstack([np.abs(c.mean) + c.spread, c.gene_profiles]) for c in self.clusters]
        return 1.05 * float(np.nanmax(np.abs(np.vstack(curves)), initial=1))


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


def largest(clusters: list[Cluster]) -> list[Cluster]:
    """As many as can be shown, in the order of their numbers."""
    kept = sorted(clusters, key=lambda cluster: -cluster.size)[:_MOST_PANELS]
    return sorted(kept, key=lambda cluster: cluster.number)


def standardized(profiles: np.ndarray) -> np.ndarray:
    spreads = profiles.std(axis=1, keepdims=True)
    return (profiles - profiles.mean(axis=1, keepdims=True)) / np.where(spreads > 0, spreads, 1)
