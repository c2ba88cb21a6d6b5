"""Maps and k-means, beside scikit-learn and faiss."""

import faiss
import numpy as np
from harness import figure, race, ratio, real, sample, shown
from scipy.sparse.linalg import eigsh
from scipy.spatial import procrustes
from sklearn import cluster, manifold

import daskembed as de


def isomap():
    distances = de.pairwise_distances(sample(real("SCOP"), 3000)).compute().astype(np.float64)
    # The two break ties differently. Noise settles them, if float32 is fine enough to keep it.
    noise = np.triu(np.random.default_rng(0).uniform(0, 3e-3, distances.shape), 1)
    distances = (distances + noise + noise.T).astype(np.float32)
    for k, work, target in (900, "30%", 30), (15, "15", 3):
        options = {"n_neighbors": k, "metric": "precomputed"}
        ours, theirs = de.Isomap(**options), manifold.Isomap(**options, n_jobs=-1)
        (mine,), (found,) = race(lambda ours=ours: ours.fit_transform(distances))
        (peer,), (expected,) = race(
            lambda m=theirs: m.fit_transform(distances), repeats=1 + (k < 99)
        )
        assert procrustes(found, expected)[2] < 1e-6
        ratio(f"Isomap, 3,000 records, K = {work}", "scikit-learn", mine, peer, target)


def eigenmaps():
    distances = de.pairwise_distances(sample(real("SCOP"), 10_000)).compute()

    def affinities():
        return np.exp(distances**2 / np.float32(-2 * 0.3**2))

    def peer(solver):
        model = manifold.SpectralEmbedding(affinity="precomputed", eigen_solver=solver)
        return model.fit_transform(affinities())

    (ours, *theirs), (found, *_) = race(
        lambda: de.LaplacianEigenmaps(metric="precomputed").fit_transform(distances),
        lambda: peer("arpack"),
        lambda: peer("lobpcg"),
        repeats=2,
    )
    # scikit-learn drops each record's affinity with itself, so SciPy gives the answer.
    weights = affinities()
    scale = weights.sum(axis=1) ** -0.5
    expected = eigsh(weights * scale * scale[:, None], 3, which="LA")[1][:, :2] * scale[:, None]
    assert procrustes(found, expected)[2] < 1e-6
    ratio("Eigenmaps, 10,000 records", "scikit-learn's faster solver", ours, min(theirs), 4)


def landmarks():
    for name in "16S", "BioBricks":
        exact, approximate = (
            de.Isomap(n_landmarks=n).fit_transform(real(name)) for n in (None, 1536)
        )
        disparity = procrustes(exact, approximate)[2]
        figure(f"Landmark Isomap's disparity, {name}", f"{disparity:.4f}", "0.05", disparity < 0.05)


def numpy_f_points(X):
    X = X - np.minimum(0, X.min(axis=1, keepdims=True))
    shares = X / X.sum(axis=1, keepdims=True)
    return np.hstack([w.cumsum(axis=1) - w / 2 for w in (shares, shares[:, ::-1])])


def profiles():
    X = np.random.default_rng(0).gamma(2, size=(1_000_000, 36))
    (ours, theirs), (found, expected) = race(lambda: de.f_points(X), lambda: numpy_f_points(X))
    assert np.allclose(found, expected)
    ratio("F-points, 1,000,000 x 36", "NumPy", ours, theirs, 5)

    # Half of an F-point carries its whole correlation, so the peers also run on that.
    _kmeans(X, expected - 0.5, "unit F-points", 3)
    ours, labels = _kmeans(X, expected[:, :36] - 0.5, "their first halves", None)
    (seconds,), _ = race(lambda: de.silhouette_score(X, labels))
    figure("Its exact silhouette", shown(seconds), "under that k-means", seconds < ours)


def _kmeans(X, centred, what, target):
    units = (centred / np.linalg.norm(centred, axis=1, keepdims=True)).astype(np.float32)

    def by_faiss():
        options = {"niter": 50, "spherical": True, "max_points_per_centroid": len(X)}
        model = faiss.Kmeans(units.shape[1], 30, **options)
        model.train(units, init_centroids=units[:30])
        return model.assign(units)[1]

    def tightness(labels):
        return sum(np.linalg.norm(units[labels == c].sum(axis=0, dtype=float)) for c in range(30))

    model = de.KMeans(30, init=X[:30], max_iter=50, tol=0)
    (ours, *theirs), (found, _, expected) = race(
        lambda: model.fit_predict(X),
        lambda: cluster.KMeans(30, init=units[:30], max_iter=50, tol=0).fit_predict(units),
        by_faiss,
        repeats=2,
    )
    # Rounding sends 50 iterations on noise different ways, but to equally good clusters.
    assert model.n_iter_ == 50 and np.isclose(tightness(found), tightness(expected), rtol=1e-3)
    peer = f"{('scikit-learn', 'faiss')[np.argmin(theirs)]} on {what}"
    ratio("PCCF k-means, 1,000,000 x 36, k = 30, 50 iterations", peer, ours, min(theirs), target)
    return ours, found
