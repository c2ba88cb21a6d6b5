from concurrent.futures import ThreadPoolExecutor

import dask
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.manifold import TSNE, trustworthiness

from daskembed.maps.affinities import conditional_affinities
from daskembed.maps.descent import Forces
from daskembed.maps.tsne import place_by_neighbors, tsne
from daskembed.neighbors.exact import Neighbors, nearest_in_matrix, without_self


def graph_of(points, k=90):
    return without_self(nearest_in_matrix(cdist(points, points), min(k + 1, len(points))))


def purity(embedding, labels):
    return np.mean(labels[KDTree(embedding).query(embedding, 6)[1][:, 1:]] == labels[:, None])


@pytest.mark.parametrize("scale", [1e-4, 1, 400])
def test_each_row_has_the_perplexity(scale):
    graph = graph_of(np.random.default_rng(0).normal(size=(300, 5)) * scale)
    weights = conditional_affinities(graph, 20, 300)
    weights.data *= -np.log(weights.data)
    np.testing.assert_allclose(np.exp(weights.sum(axis=1)), 20, rtol=0.15)


@pytest.mark.parametrize(("dims", "spread"), [(2, 0.01), (2, 30), (3, 5)])
def test_forces_agree_with_all_pairs(dims, spread):
    rng = np.random.default_rng(0)
    points = np.pad(rng.normal(0, spread, (700, dims)), ((0, 0), (0, 3 - dims))).astype(np.float32)
    affinities = sparse.csr_array(rng.random((700, 700)) * (rng.random((700, 700)) < 0.02))
    forces = Forces(affinities, 2)
    forces.reorder(points)
    with ThreadPoolExecutor(1) as pool:
        attraction, repulsion = forces.on(points, pool)
    offsets = points[:, None].astype(float) - points
    similar = 1 / (1 + np.square(offsets).sum(axis=2)) - np.eye(700)
    expected = np.einsum("ij,ijk->ik", affinities.toarray() * similar, offsets)
    np.testing.assert_allclose(attraction, expected, atol=1e-5)
    expected = np.einsum("ij,ijk->ik", similar**2, offsets) / similar.sum()
    assert np.linalg.norm(repulsion - expected) < 0.03 * np.linalg.norm(expected)


def test_as_trustworthy_as_scikit_learn():
    points = make_blobs(300, 10, centers=8, cluster_std=3, random_state=0)[0]
    ours, theirs = (
        tsne(graph_of(points), points, 2, 30, 0),
        TSNE(max_iter=400).fit_transform(points),
    )
    assert trustworthiness(points, ours) > trustworthiness(points, theirs) - 0.005


def test_threads_have_no_say():
    points = make_blobs(2000, 6, random_state=0)[0]
    graph, maps = graph_of(points, 15), []
    for threads in 1, 2:
        with dask.config.set(num_workers=threads):
            maps.append(tsne(graph, points, 2, 5, 0))
    np.testing.assert_array_equal(*maps)


def test_a_sample_is_fitted_and_the_rest_join_their_clusters():
    points, labels = make_blobs([700, 500, 400, 40, 40, 31], 10, random_state=0)
    embedding = tsne(graph_of(points, 30), points, 2, 10, 0, most_fitted=170)
    assert purity(embedding, labels) > 0.99
    assert len(np.unique(embedding, axis=0)) > 0.9 * len(points)


@pytest.mark.parametrize("n", [2, 3, 5, 40])
@pytest.mark.parametrize("dims", [2, 3])
def test_tiny_and_equidistant_sets_are_finite(n, dims):
    for points in np.eye(n), np.zeros((n, 3)):
        embedding = tsne(graph_of(points), points, dims, 30, 0)
        assert embedding.shape == (n, dims) and np.isfinite(embedding).all()


def test_a_new_point_is_not_left_between_two_clusters():
    embedding = np.array([[0, 0], [1, 0], [100, 0], [101, 0]], np.float32)
    near = Neighbors(np.array([[0, 2, 3, 1]] * 2), np.array([[0.1, 0.1, 0.1, 0.2], [0, 1, 1, 1]]))
    between, twin = place_by_neighbors(embedding, near)
    assert 0 < between[0] < 1 and (twin == 0).all()
