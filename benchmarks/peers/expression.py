"""What `daskembed expression SERIES_MATRIX` replaces. Arguments: SERIES_MATRIX FOLDER [K].

It gives the same figures and files, and samples where daskembed does. Its tests of structure and of
each gene are simpler, and cheaper, than daskembed's.
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.neighbors import NearestNeighbors

folder, rng = Path(sys.argv[2]), np.random.default_rng(0)


def unit(points):
    points = points - points.mean(axis=1, keepdims=True)
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


def clusters_of(points, starts=10):
    return KMeans(K, n_init=starts, random_state=0).fit(points)


def chosen_k(points):
    """The last k that gains 9%."""
    misfits = [KMeans(k, n_init=1, random_state=0).fit(points).inertia_ for k in range(1, 25)]
    return 2 + np.flatnonzero(-np.diff(misfits) / misfits[:-1] >= 0.09).max()


def f_points_of(X):
    shares = X / X.sum(axis=1, keepdims=True)
    return np.hstack([w.cumsum(axis=1) - w / 2 for w in (shares, shares[:, ::-1])])


def prediction(X, points_of):
    """The share of the variance of held-out time points that the clusters predict."""
    error = total = 0
    for fold in range(4):
        held, shapes = np.arange(X.shape[1]) % 4 == fold, unit(X)
        targets = pd.DataFrame(shapes[:, held] - shapes[:, ~held].mean(axis=1, keepdims=True))
        groups = targets.groupby(clusters_of(unit(points_of(X[:, ~held])), 3).labels_)
        error += np.square(targets - groups.transform("mean")).to_numpy().sum()
        total += np.square(targets - targets.mean()).to_numpy().sum()
    return float(1 - error / total)


def jaccard(a, b):
    return (a & b).sum() / (a | b).sum()


def curves(points, rows, b=np.array([1, 2, 5, 10, 20, 50, 100])):  # noqa: B008
    """D1 and D2."""
    correlations, figures = profiles[rows] @ profiles.T, []
    apart = pairwise_distances(points[rows], points)
    for sign, skip in (1, 1), (-1, 0):
        ends = np.argpartition(sign * apart, b[-1] + 1)[:, : b[-1] + 1]
        ends = np.take_along_axis(ends, np.take_along_axis(sign * apart, ends, 1).argsort(), 1)
        found = np.take_along_axis(correlations, ends, 1).sum(axis=0)[skip:].cumsum()
        best = np.sort(np.partition(-sign * correlations, b[-1] + 1)[:, : b[-1] + 1]) * -sign
        figures.append((found / best.sum(axis=0)[skip:].cumsum())[b - 1].tolist())
    return figures


genes = pd.read_csv(sys.argv[1], sep="\t", comment="!", index_col=0)
X = np.log2(1 + genes.to_numpy())
f_points, profiles = f_points_of(X), unit(X)
some = rng.permutation(len(X))[:4000]
K = int(sys.argv[3]) if len(sys.argv) > 3 else chosen_k(profiles[some])

model = clusters_of(profiles)
labels = model.labels_
means = np.array([profiles[labels == c].mean(axis=0) for c in range(K)])
table = pd.DataFrame({"cluster": labels, "fit": (profiles * unit(means)[labels]).sum(axis=1)})
shuffled_fits = (rng.permuted(profiles[some], axis=1) @ unit(means).T).max(axis=1)
table["changes"] = table["fit"] > np.median(shuffled_fits)
closeness = model.transform(profiles) ** -2.0
halves = [rng.permutation(len(X))[:2000] for _ in range(8)]
redone = [(labels[half], clusters_of(profiles[half], 3).labels_) for half in halves]
summary = {
    "s1": float(silhouette_score(profiles, labels, metric="cosine")),
    "prediction": [prediction(X[some[:2000]], points) for points in (np.asarray, f_points_of)],
    "stability": [
        np.mean([max(jaccard(old == c, new == d) for d in range(K)) for old, new in redone])
        for c in range(K)
    ],
}
distances, neighbors = NearestNeighbors(n_neighbors=90).fit(profiles).kneighbors()
memberships = closeness / closeness.sum(axis=1, keepdims=True)
np.savez(folder / "arrays", f_points, memberships, distances, neighbors)

pcaf = PCA(2).fit_transform(f_points).astype(np.float32)
pcafo = (pcaf - pcaf.min(axis=0)) / np.ptp(pcaf, axis=0) + pd.DataFrame(pcaf).rank(pct=True)
page, sample = go.Figure(), rng.permutation(len(X))[:3000]
maps = {"pca": PCA(2).fit_transform(profiles), "pcaf": pcaf, "pcafo": pcafo.to_numpy(np.float32)}
for name, points in maps.items():
    table[[f"{name}_1", f"{name}_2"]] = points
    summary[name] = {
        "s2": float(silhouette_score(profiles, clusters_of(points).labels_, metric="cosine")),
        "curves": curves(points, sample),
        "trustworthiness": trustworthiness(profiles[sample], points[sample], n_neighbors=10),
    }
    plt.figure().add_subplot().scatter(*points.T, 4, labels)
    plt.savefig(folder / f"{name}.png", dpi=150)
    page.add_scattergl(x=points[:, 0], y=points[:, 1], text=genes.index, mode="markers", name=name)

for c, axes in enumerate(plt.subplots(1, K, figsize=(12, 4))[1]):
    spread = profiles[labels == c].std(axis=0)
    axes.fill_between(range(X.shape[1]), means[c] - spread, means[c] + spread, alpha=0.3)
    axes.plot(profiles[table[labels == c].nlargest(5, "fit").index].T)
plt.savefig(folder / "profiles.png", dpi=150)
by_peak = np.lexsort([profiles.argmax(axis=1), means.argmax(axis=1)[labels]])
plt.figure().add_subplot().imshow(profiles[by_peak], aspect="auto")
plt.savefig(folder / "heatmap.png", dpi=150)
page.write_html(folder / "report.html")
table.set_axis(genes.index).to_csv(folder / "table.csv")
(folder / "summary.json").write_text(json.dumps(summary))
