from functools import partial

import dask
import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

import daskembed as de
from daskembed.distances.collection import reverse_complements, sort_sequences
from daskembed.distances.named import distance_named
from daskembed.neighbors import costs
from daskembed.neighbors.approximate import approximate_nearest, approximate_others
from daskembed.neighbors.costs import Costs
from daskembed.neighbors.exact import nearest_in_matrix, without_self
from daskembed.neighbors.index import Index
from daskembed.neighbors.landmarks import Landmarks
from daskembed.neighbors.recall import Recall
from daskembed.neighbors.scratch import Scratch

EDIT, K, LEAF = distance_named("normalized_levenshtein"), 20, 64


def oracle(queries, references):
    return cdist(queries, references, scorer=Levenshtein.normalized_distance, dtype=np.float32)


@pytest.fixture(scope="module")
def items():
    return sort_sequences(set(de.datasets.make_tree_sequences(4000, 60, divergence=0.5).sequence))


@pytest.fixture(scope="module")
def matrix(items):
    return oracle(items, items)


@pytest.fixture(scope="module")
def searched(items):
    return search(items)


def search(items, distance=EDIT, known=None, scratch=None):
    landmarks = partial(Landmarks.among, items, distance)
    return approximate_others(items, K, distance, LEAF, landmarks, known, scratch or Scratch())


def true_recall(found, matrix, others=True, tolerance=0):
    """Checks that the edges are real, distinct and sorted, and counts those that are the best."""
    rows = np.arange(len(matrix))[:, None]
    np.testing.assert_allclose(found.distances, matrix[rows, found.indices], atol=tolerance, rtol=0)
    assert (np.diff(found.distances) >= 0).all() and (np.diff(np.sort(found.indices)) > 0).all()
    assert not (others and (found.indices == rows).any())
    return (found.distances <= np.sort(matrix)[:, [K - 1 + others]] + tolerance).mean(axis=1)


def test_the_measured_recall_is_the_true_one(searched, matrix):
    found, recall = searched
    true = true_recall(found, matrix).mean()
    assert 0.96 < true < 1  # at 1, the search would not have been approximate
    assert recall.overall == pytest.approx(true, abs=0.02) and recall.is_enough


def test_workers_have_no_say(items, searched):
    with dask.config.set(num_workers=3):
        np.testing.assert_array_equal(search(items)[0], searched[0])


def test_a_stopped_search_resumes(items, searched):
    kept, computed = {}, []

    class Kept(Scratch):
        def once(self, name, compute):
            if name not in kept:
                computed.append(name)
                kept[name] = compute()
            return tuple(array.copy() for array in kept[name])

    search(items, scratch=Kept())
    lost = sorted(name for name in kept if name.startswith("round-2"))[1:]
    assert lost
    for name in lost:
        del kept[name]
    computed.clear()
    np.testing.assert_array_equal(search(items, scratch=Kept())[0], searched[0])
    assert sorted(computed) == lost


def test_added_items_are_found_from_both_sides(items, matrix):
    order = np.argsort(np.arange(len(items)) % 5 == 0, kind="stable")
    matrix, n_old = matrix[np.ix_(order, order)], len(items) * 4 // 5
    known = without_self(nearest_in_matrix(matrix[:n_old, :n_old], K + 1))
    found, _ = search([items[i] for i in order], known=known)
    assert true_recall(found, matrix)[n_old:].mean() > 0.96
    wanted = without_self(nearest_in_matrix(matrix, K + 1)).indices[:n_old] >= n_old
    assert (found.indices[:n_old] >= n_old).sum() > 0.93 * wanted.sum()


def test_queries_follow_the_graph(items, searched):
    queries = [sequence[3:] + "AC" for sequence in items[::8]]
    landmarks = Landmarks.among(items, EDIT)
    found, _ = approximate_nearest(queries, items, K, EDIT, LEAF, landmarks, searched[0].indices)
    assert true_recall(found, oracle(queries, items), others=False).mean() > 0.96


def test_both_strands(items):
    mixed = items[::2] + reverse_complements(items[1::2])
    matrix = np.minimum(oracle(mixed, mixed), oracle(reverse_complements(mixed), mixed))
    found, _ = search(mixed, distance_named("normalized_levenshtein", both_strands=True))
    assert true_recall(found, matrix).mean() > 0.96


def test_profiles_of_which_some_are_undefined():
    profiles = np.random.default_rng(0).gamma(2, size=(4000, 5))
    profiles[-100:] = 3
    measure = distance_named("pcc")
    found, _ = search(measure.points(profiles), measure)
    assert (found.indices[-100:] == -1).all()
    defined = type(found)(found.indices[:-100], found.distances[:-100])
    assert true_recall(defined, 1 - np.corrcoef(profiles[:-100]), tolerance=1e-6).mean() > 0.96


def test_noise_is_left_to_exact_search():
    points = np.random.default_rng(0).normal(size=(2000, 200)).astype(np.float32)
    assert search(points, distance_named("plain")) is None


def test_equal_sketches_still_make_full_leaves():
    leaves = Index.of(np.ones((1000, 8), np.float32), LEAF).leaves
    assert sorted(leaves.order) == list(range(1000))
    assert sorted(np.diff(leaves.starts)) == [1000 % LEAF] + [LEAF] * (1000 // LEAF)


def test_recall_counts_ties_and_ignores_unfilled_places():
    true = np.array([[1, 2, 2, 2], [1, np.inf, np.inf, np.inf]])
    found = np.array([[2, 2, 2, 3], [1, np.inf, np.inf, np.inf]])
    assert Recall.of(found, true).overall == (3 / 4 + 1) / 2


@pytest.mark.parametrize(
    ("n", "length", "exact"),
    [(5000, 1500, True), (100_000, 1500, False), (20_000, 250, True), (1_000_000, 250, False)],
)
def test_exact_search_is_kept_where_it_is_cheap(n, length, exact):
    assert Costs.of(np.full(8192, length), EDIT).prefer_exact_graph(n) == exact


def test_the_public_graph_ignores_input_order_and_counts_copies(items, monkeypatch, caplog):
    x = items + items[:300]
    exact = de.kneighbors_graph(x, 5)
    assert (de.kneighbors_graph(x, 5, exact=False) != exact).nnz == 0

    monkeypatch.setattr(costs, "_LEAF_SIZES", (LEAF,))
    monkeypatch.setattr(Costs, "prefer_exact", lambda *_, **__: False)
    with caplog.at_level("INFO", "daskembed"):
        graph = de.kneighbors_graph(x, 5, exact=False)
    assert "of the 5 nearest, on a sample of" in caplog.text
    assert np.mean(graph.data == exact.data) > 0.97
    backwards = de.kneighbors_graph(x[::-1], 5, exact=False)[::-1]
    texts = np.array(x)
    np.testing.assert_array_equal(texts[graph.indices], texts[::-1][backwards.indices])
