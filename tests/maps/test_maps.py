import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform
from sklearn import manifold
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import daskembed as de
from daskembed.distances.landmarks import choose_landmarks
from daskembed.maps import geodesics
from daskembed.maps.isomap import fit_isomap
from daskembed.readers import read_sequences

BOTH = pytest.mark.parametrize("estimator", [de.Isomap, de.LaplacianEigenmaps])


def matrix(x):
    return de.pairwise_distances(x).compute()


def untied(n):
    return squareform(pdist(np.random.default_rng(n).random((n, 4)) * [1, 0.6, 0.3, 0.1]))


def sklearn_isomap(distances, k, dims=2):
    model = manifold.Isomap(n_neighbors=k, n_components=dims, metric="precomputed")
    return model.set_params(eigen_solver="dense").fit(distances.astype(float))


def dense_eigenmap(distances, sigma=0.3, dims=2):
    affinities = np.exp(-(distances.astype(float) ** 2) / (2 * sigma**2))
    degrees = np.diag(affinities.sum(axis=1))
    return linalg.eigh(degrees - affinities, degrees, subset_by_index=(1, dims))


def assert_same_axes(found, expected, tolerance=1e-4):
    signs = np.sign((found * expected).sum(axis=0))
    np.testing.assert_allclose(found * signs, expected, atol=tolerance * abs(expected).max())


def chain(n, length):
    """Each sequence is one substitution from the last."""
    return [("C" * i).ljust(length, "A") for i in range(n)]


@pytest.mark.parametrize(("n", "k", "dims"), [(60, 8, 2), (700, 210, 2), (601, 10, 3)])
def test_isomap_agrees_with_scikit_learn(n, k, dims):
    distances = untied(n + 20)
    expected = sklearn_isomap(distances[:n, :n], k, dims)
    model = de.Isomap(k, dims, metric="precomputed").fit(distances[:n, :n])
    assert procrustes(model.embedding_, expected.embedding_)[2] < 1e-6
    assert_same_axes(model.embedding_, expected.embedding_)
    assert_same_axes(model.transform(distances[n:, :n]), expected.transform(distances[n:, :n]))


@pytest.mark.parametrize("node_seconds", [-1, 1], ids=["dijkstra", "floyd_warshall"])
def test_shortest_paths_agree_with_scipy(monkeypatch, node_seconds):
    monkeypatch.setattr(geodesics, "_NODE_SECONDS", node_seconds)
    distances = untied(555).astype(np.float32)
    near = distances <= np.sort(distances)[:, [9]]
    expected = shortest_path(sparse.csr_array(distances * near), directed=False)
    found = geodesics.geodesics(distances, np.ones(555), np.arange(555), 9).paths
    np.testing.assert_allclose(found[:555, :555], expected, rtol=1e-5)


@pytest.mark.parametrize("n", [40, 500])
def test_eigenmaps_agree_with_a_dense_solver_with_copies(families, n):
    x = families(n, 60) + families(n // 4, 90, seed=1)
    x += x[:7] * 5
    values, vectors = dense_eigenmap(matrix(x), dims=3)
    model = de.LaplacianEigenmaps(n_components=3).fit(x)
    np.testing.assert_allclose(model.eigenvalues_, values, atol=1e-6)
    assert_same_axes(model.embedding_, vectors)


def test_copies_count_towards_k():
    distances = untied(90).astype(np.float32)
    index = np.concatenate([np.arange(90), np.arange(30).repeat(3)])
    weighted = fit_isomap(distances, np.bincount(index).astype(float), 2, 25).embedding[index]
    assert_same_axes(weighted, sklearn_isomap(distances[index][:, index] + 1e-9, 25).embedding_)


@BOTH
def test_fitted_records_are_placed_where_they_are(families, estimator):
    x = families(300, 50)
    model = estimator().fit(x)
    assert_same_axes(model.transform(x[::5]), model.embedding_[::5])


@BOTH
@pytest.mark.parametrize("precomputed", [False, True])
def test_shuffling_changes_nothing(families, estimator, precomputed):
    x = np.array(families(400, 12) + families(100, 20, seed=1))
    order = np.random.default_rng(0).permutation(len(x))
    model = estimator(metric="precomputed") if precomputed else estimator()
    first, second = (model.fit_transform(matrix(s) if precomputed else s) for s in (x, x[order]))
    np.testing.assert_allclose(second, first[order], atol=1e-5 * abs(first).max() * precomputed)


@BOTH
@pytest.mark.parametrize(
    "x", [["ACGT"] * 9, ["A", "C"], ["A", "AC", "ACG"], ["AAAA"] * 40 + ["CCCC", "CCCA", "GGGG"]]
)
def test_degenerate_inputs_give_a_finite_map(estimator, x):
    model = estimator(n_components=3)
    points = model.fit_transform(x)
    assert points.shape == (len(x), 3) and np.isfinite(points).all()
    assert np.isfinite(model.transform(["ACGTT"])).all()
    with pytest.raises(de.InputError, match="2 sequences"):
        model.fit(x[:1])


@BOTH
def test_five_thousand_copies(families, estimator):
    points = estimator().fit_transform(["ACGT" * 10] * 5000 + families(50, 40))
    assert np.isfinite(points).all() and len(np.unique(points[:5000], axis=0)) == 1


def test_distant_families_are_joined_by_their_closest_pair():
    x = chain(10, 40) + [s.replace("A", "G").replace("C", "T") for s in chain(10, 40)]
    model = de.Isomap(3).fit(x)
    assert model.n_graph_components_ == 2
    assert model.model_.graph.geodesics.paths[:10, 10:20].min() == matrix(x)[:10, 10:].min() == 1


def test_a_ring_has_repeated_and_negative_eigenvalues():
    ring = chain(200, 200) + [s.translate(str.maketrans("AC", "CA")) for s in chain(200, 200)]
    distances = matrix(ring)
    model, expected = de.Isomap(4, 3).fit(ring), sklearn_isomap(distances, 4, 3)
    np.testing.assert_allclose(model.eigenvalues_, expected.kernel_pca_.eigenvalues_, rtol=1e-5)
    assert procrustes(model.embedding_[:, :2], expected.embedding_[:, :2])[2] < 1e-6
    found = de.LaplacianEigenmaps(n_components=3).fit(ring).eigenvalues_
    np.testing.assert_allclose(found, dense_eigenmap(distances, dims=3)[0], atol=1e-6)


def test_a_long_chain_converges(caplog):
    distances = abs(np.subtract.outer(np.arange(2000), np.arange(2000))) / 2000
    line = de.Isomap(2, metric="precomputed").fit_transform(distances)
    np.testing.assert_allclose(abs(line[:, 0]), abs(np.arange(2000) - 999.5) / 2000, atol=1e-4)
    found = de.LaplacianEigenmaps(0.02, metric="precomputed").fit_transform(distances)
    assert_same_axes(found, dense_eigenmap(distances, 0.02)[1], 1e-3)
    assert "uncertain" not in caplog.text


@BOTH
def test_landmarks_approximate_the_exact_map(families, estimator):
    x = [s for length in (30, 45, 70, 100) for s in families(300, length, 3, length)]
    exact, approximate = (estimator(n_landmarks=n).fit(x) for n in (None, 400))
    assert len(approximate.landmarks_) == 400
    assert procrustes(exact.embedding_, approximate.embedding_)[2] < 0.05


def test_landmark_weights_add_up_to_the_records():
    counts = np.array([1] * 300 + [5000] + [2] * 100)
    chosen, weights = choose_landmarks(counts, 51)
    assert len(chosen) == 51 and weights.sum() == counts.sum() and weights[chosen == 300] == 5000


@BOTH
def test_pipeline_and_clone(families, estimator):
    table = de.datasets.make_sequences(90, 60, 3)
    pipeline = clone(make_pipeline(estimator(), de.KMeans(3, "plain")))
    assert de.clustering_accuracy(table["label"], pipeline.fit_predict(table["sequence"])) == 1


@parametrize_with_checks([e(metric="precomputed") for e in (de.Isomap, de.LaplacianEigenmaps)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_isomap_with_ties_on_real_parts(data):
    x = read_sequences(sorted(data.glob("biobricks/[PR][rB]*.xlsx"))).sequences
    expected = sklearn_isomap(matrix(x) + 1e-9, round(0.3 * len(x))).embedding_
    assert procrustes(de.Isomap().fit_transform(x), expected)[2] < 0.01
