"""How faithful a map is, how well it separates the labels, and how much of it is only length."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from daskembed.distances.measures import MEASURES
from daskembed.labels.taxonomy import BLANK, encode_labels
from daskembed.maps.cautions import cautions

_FOLDS = 5
_VOTERS = 5
_MOST_CLASSIFIED = 20_000  # records tested; all the rest still vote


def clustering_accuracy(labels: ArrayLike, clusters: ArrayLike) -> float:
    """The share of labelled records that are right under the best one-to-one matching.

    A negative cluster means unassigned, which is never right. NaN if nothing is labelled.
    """
    return _matched_share(encode_labels(labels)[0], np.asarray(clusters))


def classification_accuracy(
    points: ArrayLike, labels: ArrayLike, groups: ArrayLike | None = None, seed: int = 0
) -> float:
    """Five-fold cross-validated accuracy of a vote among the five nearest on the map.

    Records of one group are copies: they share a fold, and vote once for each of their labels.
    NaN if fewer than two groups are labelled.
    """
    codes = encode_labels(labels)[0]
    groups = np.arange(len(codes)) if groups is None else np.asarray(groups)
    return _classified_share(np.asarray(points, float), codes, groups, seed)


def trustworthiness(
    distance_rows: ArrayLike, rows: ArrayLike, points: ArrayLike, n_neighbors: int = 10
) -> float:
    """1 if each point's nearest on the map are truly its nearest, and about 0.5 by chance.

    `distance_rows[i]` holds the true distances from `points[rows[i]]` to all the points.
    Equally distant points share the best of their ranks; but the farthest, which may be all those
    that a distance cannot tell apart, share their middle one. NaN unless there are more than
    `2 * n_neighbors` points.
    """
    from scipy.spatial import KDTree

    points, rows, k = np.asarray(points, float), np.asarray(rows), n_neighbors
    if not 0 < 2 * k < len(points) or not len(rows):
        return np.nan
    nearest = KDTree(points).query(points[rows], k + 1)[1]
    excess = 0
    for row, true, near in zip(rows, np.asarray(distance_rows), nearest, strict=True):
        limits = true[near[near != row][:k]]
        closer = np.searchsorted(np.sort(true), limits) - (true[row] < limits)
        closer = np.where(limits < true.max(), closer, (closer + len(true) - 2) // 2)
        excess += int(np.maximum(closer + 1 - k, 0).sum())
    return 1 - 2 * excess / (len(rows) * k * (2 * len(points) - 3 * k - 1))


def true_neighbor_share(points: np.ndarray, rows: np.ndarray, neighbors: np.ndarray) -> float:
    """How many of the 10 nearest on the map to each of `rows` are among its true `neighbors`.

    Trustworthiness among a few hundred landmarks sees only the coarse layout. This sees the fine.
    """
    from scipy.spatial import KDTree

    placed = np.flatnonzero(np.isfinite(points[:, 0]))
    tree = KDTree(points[placed], balanced_tree=False)
    nearest = placed[tree.query(points[rows], min(11, len(placed)))[1]]
    is_true = (nearest[:, :, None] == neighbors[:, None]).any(axis=2)
    return float(is_true[nearest != rows[:, None]].mean())


def length_shares(points: ArrayLike, lengths: ArrayLike) -> list[float]:
    """The share of each axis's variance that a line in log length explains."""
    centred = np.column_stack([_log(lengths), points]).astype(float)
    centred -= centred[0]  # so that a constant column is exactly zero
    centred -= centred.mean(axis=0)
    products = centred.T @ centred
    spread = products[0, 0] * products.diagonal()[1:]
    return (products[0, 1:] ** 2 / np.where(spread > 0, spread, 1)).tolist()


def map_quality(
    points: np.ndarray,
    index: np.ndarray,
    labels: ArrayLike,
    clusters: np.ndarray | None,
    distance_rows: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    lengths: np.ndarray | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Every figure for one map, ready for JSON: None where one does not apply.

    `points`, `clusters` and `lengths` describe items. `labels` and `index` describe records, and
    `index` gives a record's item, or -1. `distance_rows` holds the true distances from the items
    `rows` to the items `columns`, which include them. The key `sampled` lists the figures that
    come from a sample, and `cautions` says in words what is wrong with the map.
    """
    items = index[index >= 0]
    codes = encode_labels(labels)[0][index >= 0]
    labelled = len(np.unique(codes[codes != BLANK])) > 1
    place = np.empty(len(points), int)
    place[columns] = np.arange(len(columns))
    k = min(10, (len(columns) - 1) // 2)

    figures: dict[str, Any] = dict.fromkeys(
        ["clustering_accuracy", "classification_accuracy", "length_accuracy", "length_share"]
    )
    figures["trustworthiness"] = trustworthiness(distance_rows, place[rows], points[columns], k)
    if labelled and clusters is not None:
        figures["clustering_accuracy"] = _matched_share(codes, clusters[items])
    if labelled:
        figures["classification_accuracy"] = _classified_share(points[items], codes, items, seed)
        class_sizes = np.bincount(codes[codes != BLANK])
        figures["chance_accuracy"] = float(class_sizes.max() / class_sizes.sum())
    if lengths is not None and np.ptp(lengths) == 0:
        lengths = None
    if labelled and lengths is not None:
        figures["length_accuracy"] = _length_accuracy(lengths[items], codes, seed)
    if lengths is not None:
        figures["length_share"] = length_shares(points[items], lengths[items])

    figures = {name: None if value != value else value for name, value in figures.items()}
    sampled = {
        "trustworthiness": len(rows) < np.isfinite(points[:, 0]).sum(),
        "classification_accuracy": np.sum(codes != BLANK) > _MOST_CLASSIFIED,
    }
    figures["sampled"] = [
        name for name, was in sampled.items() if was and figures[name] is not None
    ]
    figures["cautions"] = cautions(figures)
    return figures


def _log(lengths: ArrayLike) -> np.ndarray:
    return np.log(np.maximum(lengths, 1))


def _matched_share(codes: np.ndarray, clusters: np.ndarray) -> float:
    from scipy import sparse
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    labelled = codes != BLANK
    counted = labelled & (clusters >= 0) if clusters.dtype.kind in "if" else labelled
    if not counted.any():
        return 0.0 if labelled.any() else np.nan
    columns = np.unique(clusters[counted], return_inverse=True)[1]
    table = sparse.csr_array((np.ones(len(columns)), (codes[counted], columns)))
    # Each label may instead take a spare column, at a gain of 1 that is added to every pair.
    table.data += 1
    table = sparse.hstack([table, sparse.eye_array(table.shape[0])], format="csr")
    matched = table[min_weight_full_bipartite_matching(table, maximize=True)] - 1
    return float(matched.sum() / labelled.sum())


def _classified_share(
    points: np.ndarray, codes: np.ndarray, groups: np.ndarray, seed: int
) -> float:
    from scipy.spatial import KDTree

    labelled = codes != BLANK
    points, codes = points[labelled], codes[labelled]
    distinct, groups = np.unique(groups[labelled], return_inverse=True)
    if len(distinct) < 2:
        return np.nan
    rng = np.random.default_rng(seed)
    folds = (rng.permutation(len(distinct)) % _FOLDS)[groups]
    voters = np.unique(groups * (codes.max() + 1) + codes, return_index=True)[1]
    tested = rng.permutation(len(codes))[:_MOST_CLASSIFIED]
    right = 0
    for fold in np.unique(folds[tested]):
        train, test = voters[folds[voters] != fold], tested[folds[tested] == fold]
        ranks = np.arange(min(_VOTERS, len(train))) + 1
        nearest = KDTree(points[train], balanced_tree=False).query(points[test], ranks)[1]
        votes = codes[train[nearest]]
        winners = (votes[:, :, None] == votes[:, None]).sum(axis=2).argmax(axis=1)  # ties: nearest
        right += int(np.sum(votes[np.arange(len(test)), winners] == codes[test]))
    return right / len(tested)


def _length_accuracy(lengths: np.ndarray, codes: np.ndarray, seed: int) -> float:
    distinct, clusters, counts = np.unique(lengths, return_inverse=True, return_counts=True)
    n_classes = len(np.unique(codes[codes != BLANK]))
    if 0 < n_classes < len(distinct):
        from daskembed.clusters.kmeans import Points, kmeans

        points = Points(_log(distinct)[:, None], MEASURES["plain"], counts)
        starts = min(10, 1 + 1000 // n_classes)
        clusters = kmeans(points, n_classes, n_init=starts, seed=seed).labels[clusters]
    return _matched_share(codes, clusters)
