import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree

import daskembed as de
from daskembed.clusters.communities import communities, extend_communities


def nearest_of(points, k=10):
    return KDTree(points).query(points, min(k + 1, len(points)))[1][:, 1:]


def blobs(sizes):
    labels = np.arange(len(sizes)).repeat(sizes)
    return np.random.default_rng(0).normal(size=(len(labels), 30)) + 10 * np.eye(30)[labels], labels


@pytest.mark.parametrize("sizes", [[4, 4, 4], [10, 10], [300, 200, 200, 150, 100, 12]])
def test_families_are_found_and_numbered_from_the_largest(sizes):
    points, labels = blobs(sizes)
    np.testing.assert_array_equal(communities(nearest_of(points)), labels)


def test_modularity_is_that_of_networkx_and_resolution_splits():
    indices = nearest_of(np.random.default_rng(0).random((600, 2)))
    graph = nx.MultiGraph((item, other) for item, row in enumerate(indices) for other in row)
    found = communities(indices)
    ours = [set(np.flatnonzero(found == number)) for number in range(found.max() + 1)]
    theirs = nx.community.louvain_communities(graph, seed=0)
    assert nx.community.modularity(graph, ours) > nx.community.modularity(graph, theirs) - 0.01
    assert communities(indices, resolution=5).max() > found.max()


def test_added_items_join_a_community_or_found_their_own():
    points, labels = blobs([60, 50, 40, 30, 20])
    order = np.argsort((labels > 2) | (np.arange(len(labels)) % 5 == 0), kind="stable")
    found = extend_communities(labels[order][:120], nearest_of(points[order]))
    np.testing.assert_array_equal(found, labels[order])


def test_items_without_neighbours_are_alone():
    assert de.clustering_accuracy([0, 1, 2], communities(np.full((3, 2), -1))) == 1
