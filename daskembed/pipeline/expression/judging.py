"""The figures on a store's clusters that need more clustering, or all pairs, and so a sample."""

import numpy as np

from daskembed import progress
from daskembed.clusters import validation
from daskembed.clusters.membership import Membership, nearest_centres
from daskembed.clusters.prediction import HeldOut, n_predicted
from daskembed.clusters.silhouette import silhouette
from daskembed.distances.measures import stored_measure
from daskembed.store import Snapshot
from daskembed.store.arrays import StoredArray
from daskembed.store.manifest import Json


def judge(
    summary: Json, store: Snapshot, sample: validation.Sample, model: Membership, seed: int
) -> None:
    """Add them to the clusters' `summary`."""
    profiles, measure, k = sample.profiles, model.measure, summary["k"]
    summary |= {"stability": [], "pearson_agreement": None, "prediction": {}, "held_out": None}
    if k == 0:
        return
    progress.report("Judging the clusters", 0)
    labels = nearest_centres(measure.points(profiles), model.centres, measure)
    summary["stability"] = validation.stability(profiles, labels, measure, k, seed).tolist()
    pearson = labels if measure.name == "pcc" else validation.pearson_clusters(profiles, k, seed)
    if pearson is not None:
        summary["pearson_agreement"] = validation.agreement(labels, pearson)
    held_out = HeldOut.of(profiles, stored_halves(store, sample.rows[: n_predicted(k)]), k)
    summary["held_out"] = held_out.what
    for name in dict.fromkeys([measure.name, "pcc", "pccf"]):
        rival = stored_measure(store.manifest.settings, name)
        summary["prediction"][name] = held_out.score(rival, k, seed)
    sampled = {
        "stability": sample.total > validation.resampled_size(k),
        "pearson_agreement": sample.partial and measure.name != "pcc",
        "prediction": sample.total > n_predicted(k),
    }
    if summary["s1"] is None and (score := silhouette(profiles, labels, measure)) is not None:
        summary["s1"], sampled["s1"] = float(score), bool(sample.partial or score.sampled)
    summary["sampled"] += [name for name, is_sampled in sampled.items() if is_sampled]


def stored_halves(store: Snapshot, rows: np.ndarray) -> np.ndarray | None:
    """Only a course with replicates at every point has them."""
    if "profiles/halves" not in store.result("profiles").arrays:
        return None
    return store.array("profiles", "halves")[rows]


def label_agreement(store: Snapshot, clusters: StoredArray) -> float | None:
    if not store.inputs[0].has_table:
        return None
    labels = store.records(["label"], slice(len(clusters)))["label"]
    return validation.label_agreement(labels, np.asarray(clusters))
