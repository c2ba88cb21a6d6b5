import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

import daskembed as de
from daskembed.distances.collection import reverse_complements
from daskembed.errors import InputError


def oracle(x, y=None, both_strands=False):
    strands = [x, reverse_complements(x)] if both_strands else [x]
    out = np.min(
        [cdist(s, y or x, scorer=Levenshtein.normalized_distance) for s in strands], axis=0
    )
    if y is None:
        np.fill_diagonal(out, np.inf)
    return out


def assert_nearest(graph, matrix, references, k):
    by_content = sorted(range(len(references)), key=lambda j: (len(references[j]), references[j]))
    expected = np.array(by_content)[np.argsort(matrix[:, by_content], kind="stable")[:, :k]]
    np.testing.assert_array_equal(graph.indices.reshape(-1, k), expected)
    np.testing.assert_array_equal(
        graph.data.reshape(-1, k), np.take_along_axis(matrix, expected, 1)
    )


def assert_within(graph, matrix, radius):
    found, edges = np.full(matrix.shape, np.inf), graph.tocoo()
    found[edges.row, edges.col] = edges.data
    assert graph.nnz == np.isfinite(found).sum()
    np.testing.assert_array_equal(found, np.where(matrix <= np.float32(radius), matrix, np.inf))


@given(st.lists(st.text("ACé", max_size=6), min_size=4), st.integers(1, 3))
def test_small_sets_with_ties_and_copies(x, k):
    assert_nearest(de.kneighbors_graph(x, k), oracle(x), x, k)
    assert_within(de.radius_neighbors_graph(x, 0.5), oracle(x), 0.5)


@pytest.mark.parametrize("both_strands", [False, True])
@pytest.mark.parametrize(("n", "length"), [(1500, 14), (700, 200)])
def test_selection_inside_the_kernel(families, n, length, both_strands):
    x = families(n, length) + families(100, 2 * length) + [""]
    x += x[::9] + reverse_complements(x[:20])
    for queries, y in (x, None), (x[::3], x[100:]):
        matrix, options = oracle(queries, y, both_strands), {"y": y, "both_strands": both_strands}
        assert_nearest(de.kneighbors_graph(queries, 15, **options), matrix, y or x, 15)
        for radius in 0, 0.2, 0.55:
            assert_within(de.radius_neighbors_graph(queries, radius, **options), matrix, radius)


@pytest.mark.parametrize("float_type", [float, np.float64, np.float32, np.float16])
@pytest.mark.parametrize("others", [0, 900])
def test_a_distance_equal_to_the_radius_is_included(families, float_type, others):
    graph = de.radius_neighbors_graph(["AAAAA", "AAAAC", *families(others, 9)], float_type(0.2))
    assert graph[0, 1] == np.float32(0.2)


def test_few_queries_against_many_references(families):
    y = families(60_000, 24, 500)
    assert_nearest(de.kneighbors_graph(y[:3], 5, y=y), oracle(y[:3], y), y, 5)


def test_profiles():
    X = np.random.default_rng(0).random((700, 9))
    matrix = 1 - np.corrcoef(de.f_points(X))
    np.testing.assert_allclose(
        de.pairwise_distances(X, metric="pccf", block_size=300), matrix, atol=1e-6
    )
    found = de.kneighbors_graph(X, 5, metric="pccf").data.reshape(-1, 5)
    np.testing.assert_allclose(found, np.sort(matrix)[:, 1:6], atol=1e-6)


def test_too_many_neighbours():
    with pytest.raises(InputError, match="from 1 to 1"):
        de.kneighbors_graph(["A", "C"], 2)
