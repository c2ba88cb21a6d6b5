"""What is shown of genes and their clusters, alike in the figures, the report and the viewer."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from daskembed.output.selection import Selection, sample
from daskembed.store import Store

_MAX_PANELS = 48
_MAX_EXAMINED = 200_000  # genes among which a heatmap's rows are sought


@dataclass(frozen=True)
class Course:
    """One condition's part of every profile."""

    name: str  #: "" if it is the only one
    points: slice
    times: np.ndarray


@dataclass(frozen=True)
class TimeAxis:
    courses: list[Course]
    title: str  #: such as "time (min)"
    labels: list[str]  #: for each point of a profile, what its tick says

    @property
    def times(self) -> np.ndarray:
        """For each point of a profile."""
        return np.concatenate([course.times for course in self.courses])

    def ticks(self, room: int = 30) -> list[tuple[float, str]]:
        """Times whose labels do not touch, on an axis that is `room` letters long."""
        times, firsts = np.unique(self.times, return_index=True)
        labels = [self.labels[point] for point in firsts]
        letter = np.ptp(times) / room
        widths = [min(len(label), 12) + 1.5 for label in labels]
        if np.allclose(np.diff(times, 2), 0):  # even times get even ticks
            widths = [max(widths)] * len(widths)
        kept = [0]
        for place, time in enumerate(times):
            if place and time - times[kept[-1]] >= letter * (widths[kept[-1]] + widths[place]) / 2:
                kept.append(place)
        return [(float(times[place]), labels[place]) for place in kept]


@dataclass(frozen=True)
class Cluster:
    number: int
    size: int
    stability: float | None
    sets: list[str]  #: the gene sets that it is most enriched in, the best first
    mean: np.ndarray
    spread: np.ndarray
    rows: np.ndarray  #: of its typical genes, which the next two describe
    genes: list[str]
    gene_profiles: np.ndarray


@dataclass(frozen=True)
class Profiles:
    axis: TimeAxis
    clusters: list[Cluster]

    def reach(self) -> float:
        """How far from zero the plots must go. They share a scale, to be compared."""
        curves = [np.vstack([np.abs(c.mean) + c.spread, c.gene_profiles]) for c in self.clusters]
        return 1.05 * max([1.0, *(float(np.nanmax(np.abs(each), initial=1)) for each in curves)])


@dataclass(frozen=True)
class Heatmap:
    """Clusters in the order of their peaks, and within each the genes in the order of theirs."""

    rows: np.ndarray
    clusters: np.ndarray
    values: np.ndarray  #: standardized profiles
    sampled: bool


def time_axis(store: Store) -> TimeAxis:
    summary = store.summary("profiles")
    names = [str(name) for name in summary["time_points"]]
    times = np.array(summary.get("times") or range(len(names)), float)
    courses, start = [], 0
    for name, points in groupby(summary.get("conditions") or [""] * len(names)):
        stop = start + len(list(points))
        courses.append(Course(name, slice(start, stop), times[start:stop]))
        start = stop
    unit = summary.get("time_unit")  # stores of format 1 have it only in the points' names
    if unit is None or (not unit and (np.diff(np.unique(times)) == 1).all()):
        return TimeAxis(courses, "time point", names)
    return TimeAxis(courses, f"time ({unit})" if unit else "time", [f"{t:g}" for t in times])


def gene_names(store: Store, rows: np.ndarray) -> list[str]:
    """Each gene's symbol, or its ID where it has none."""
    if "symbol" not in store.columns:
        return store.table(["id"], rows)["id"].tolist()
    table = store.table(["id", "symbol"], rows).fillna("")
    return table["symbol"].where(table["symbol"] != "", table["id"]).astype(str).tolist()


def has_clusters(store: Store) -> bool:
    """Whether the store holds genes, and some of them are in a cluster."""
    return "clusters/profiles" in store.results and any(store.summary("clusters/profiles")["sizes"])


def cluster_sets(store: Store) -> list[list[str]]:
    """For each cluster, the best of the sets that `enrich` found in it."""
    if "enrichment" in store.results:
        return store.summary("enrichment")["best_sets"]
    return [[] for _ in store.summary("clusters/profiles")["sizes"]]


def enriched_sets(store: Store) -> pd.DataFrame:
    """The significant tests of `enrich`, the best of each cluster first, with their genes' rows."""
    columns = ["cluster", "set", "overlap", "p", "q", "rows"]
    if "enrichment" not in store.results:
        return pd.DataFrame(columns=columns)
    tests = store.enrichment().rename(columns={"records": "rows"})
    return tests.loc[tests["genes"] != "", columns].reset_index(drop=True)


def cluster_profiles(store: Store) -> Profiles:
    summary, sets = store.summary("clusters/profiles"), cluster_sets(store)
    if not summary["sizes"]:
        return Profiles(time_axis(store), [])
    means, spreads, typical = (
        store.array("clusters/profiles", name)[:]
        for name in ("means", "spreads", "representatives")
    )
    rows = np.unique(typical[typical >= 0])
    names, profiles = gene_names(store, rows), standardized(store.profiles(rows))
    stabilities = summary.get("stability") or [None] * len(means)
    clusters = []
    for number, size in enumerate(summary["sizes"]):
        own = typical[number][typical[number] >= 0]
        places = rows.searchsorted(own)
        clusters.append(
            Cluster(
                number=number,
                size=size,
                stability=stabilities[number],
                sets=sets[number],
                mean=means[number],
                spread=spreads[number],
                rows=own,
                genes=[names[place] for place in places],
                gene_profiles=profiles[places],
            )
        )
    return Profiles(time_axis(store), clusters)


def largest(clusters: list[Cluster]) -> list[Cluster]:
    """As many as can be shown, in the order of their numbers."""
    kept = sorted(clusters, key=lambda cluster: -cluster.size)[:_MAX_PANELS]
    return sorted(kept, key=lambda cluster: cluster.number)


def heatmap(store: Store, rows: Selection, max_rows: int) -> Heatmap:
    """Of the clustered genes among `rows`, or of an even sample of them."""
    examined = sample(rows, _MAX_EXAMINED)
    clusters = store.table(["cluster"], examined)["cluster"].to_numpy()
    clustered = np.flatnonzero(clusters >= 0)
    kept = sample(clustered, max_rows)
    sampled = len(kept) < len(clustered) or len(examined) < len(rows)
    clusters, values = clusters[kept], standardized(store.profiles(examined[kept]))
    if not len(kept):
        return Heatmap(kept, clusters, values, sampled)
    times = time_axis(store).times
    cluster_order = np.lexsort(_peaks(store.array("clusters/profiles", "means")[:], times))
    order = np.lexsort((*_peaks(values, times), cluster_order.argsort()[clusters]))
    return Heatmap(examined[kept][order], clusters[order], values[order], sampled)


def _peaks(profiles: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keys to sort by: the time of the highest point, and on a tie the centre of the high ones."""
    weights = np.maximum(profiles, 0) ** 2 + 1e-12
    return weights @ times / weights.sum(axis=1), times[profiles.argmax(axis=1)]


def standardized(profiles: np.ndarray) -> np.ndarray:
    spreads = profiles.std(axis=1, keepdims=True)
    return (profiles - profiles.mean(axis=1, keepdims=True)) / np.where(spreads > 0, spreads, 1)
