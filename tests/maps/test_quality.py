import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import manifold
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

import daskembed as de
from daskembed.maps import quality
from daskembed.output.selection import best_map


@given(st.lists(st.tuples(st.sampled_from(["", *"abcd"]), st.integers(-1, 3)), min_size=1))
def test_clustering_accuracy_is_the_best_matching(pairs):
    labelled = [pair for pair in pairs if pair[0]]
    best = max(
        sum(pair in zip("abcd", order, strict=True) for pair in labelled)
        for order in permutations(range(4))
    )
    expected = best / len(labelled) if labelled else np.nan
    accuracy = quality.clustering_accuracy(*zip(*pairs, strict=True))
    assert accuracy == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("k", [1, 10])
def test_trustworthiness_agrees_with_scikit_learn(k):
    x = np.random.default_rng(0).normal(size=(200, 5))
    matrix, rows = cdist(x, x), np.arange(200)
    expected = manifold.trustworthiness(x, x[:, :2], n_neighbors=k)
    assert quality.trustworthiness(matrix, rows, x[:, :2], k) == pytest.approx(expected)
    halves = [quality.trustworthiness(matrix[r], r, x[:, :2], k) for r in (rows[::2], rows[1::2])]
    assert np.mean(halves) == pytest.approx(expected)


def test_a_random_map_is_not_trusted_where_most_pairs_tie_as_unrelated():
    rows = np.arange(300)
    matrix = 1.0 - (rows[:, None] // 3 == rows // 3) * 0.5 - np.eye(300) * 0.5
    points = np.random.default_rng(0).normal(size=(300, 2))
    assert quality.trustworthiness(matrix, rows, points) == pytest.approx(0.5, abs=0.03)


def test_classification_accuracy_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 4000)
    points = rng.normal(size=(4000, 2)) + labels[:, None]
    expected = cross_val_score(KNeighborsClassifier(5), points, labels).mean()
    assert quality.classification_accuracy(points, labels) == pytest.approx(expected, abs=0.02)


def test_copies_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    groups = np.arange(400).repeat(10)
    points, labels = rng.normal(size=(400, 2))[groups], rng.integers(0, 2, 400)[groups]
    assert quality.classification_accuracy(points, labels) > 0.95
    assert quality.classification_accuracy(points, labels, groups) == pytest.approx(0.5, abs=0.08)


def test_length_shares_are_squared_correlations():
    rng = np.random.default_rng(0)
    lengths = rng.integers(10, 5000, 300)
    noisy = np.log(lengths) + rng.normal(size=300)
    points = np.column_stack([-3 * np.log(lengths), noisy, np.full(300, 0.1)])
    expected = [1, np.corrcoef(noisy, np.log(lengths))[0, 1] ** 2, 0]
    assert quality.length_shares(points, lengths) == pytest.approx(expected)
    assert quality.length_shares(points, np.full(300, 7)) == [0, 0, 0]


def two_classes(n):
    """Items that the first axis and the length both tell apart."""
    rng = np.random.default_rng(0)
    classes = np.arange(n) % 2
    points = rng.normal(size=(n, 2)) + classes[:, None] * [50, 0]
    return points, classes, rng.integers(20, 30, n) * 40**classes


def test_map_quality_counts_records_and_skips_those_left_out():
    points, classes, lengths = two_classes(40)
    index, items = np.r_[0:40, [0] * 10, -1], np.arange(40)
    labels = np.array(["a", "b"])[np.r_[classes, [1] * 10, 0]]
    figures = quality.map_quality(
        points, index, labels, classes, cdist(points, points), items, items, lengths
    )
    assert figures.pop("length_share") == pytest.approx([1, 0], abs=0.1)
    assert "little but length" in figures.pop("cautions")[0]
    assert json.loads(json.dumps(figures)) == {
        "chance_accuracy": 0.6,
        "trustworthiness": 1,
        "clustering_accuracy": 0.8,
        "classification_accuracy": 0.8,
        "length_accuracy": 0.8,
        "sampled": [],
    }


def test_large_maps_say_what_is_sampled():
    points, classes, _ = two_classes(70_000)
    columns = np.arange(0, 70_000, 77)
    rows = columns[::3]
    table = cdist(points[rows], points[columns])
    figures = quality.map_quality(points, np.arange(70_000), classes, None, table, rows, columns)
    assert figures["sampled"] == ["trustworthiness", "classification_accuracy"]
    assert figures["trustworthiness"] == figures["classification_accuracy"] == 1


@pytest.mark.parametrize("labels", [[""], ["a", "a"], ["a", ""]])
def test_figures_that_do_not_apply_are_none(labels):
    items = np.arange(len(labels))
    points = np.column_stack([items, items])
    figures = quality.map_quality(points, items, labels, items, cdist(points, points), items, items)
    assert figures.pop("sampled") == figures.pop("cautions") == []
    assert set(figures.values()) == {None}


def test_a_map_from_landmarks_is_judged_by_all_its_neighbours(tmp_path):
    records = de.datasets.make_tree_sequences(1500, 80)
    store = de.map_sequences(records["sequence"], tmp_path / "s", landmarks=40)
    true = store.array("neighbors", "indices")[:]
    for name in store.maps:
        points = store.array(f"maps/{name}", "coordinates")[:]
        nearest = NearestNeighbors(n_neighbors=10).fit(points).kneighbors()[1]
        expected = np.mean([np.isin(nearest[row], true[row]) for row in range(40)])
        assert store.summary("quality")[name]["true_neighbors"] == pytest.approx(expected, abs=0.01)
    assert best_map(store) == "tsne"
