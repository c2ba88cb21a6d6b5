import numpy as np

from daskembed.maps.cautions import cautions
from daskembed.maps.quality import map_quality

N = 400
rng = np.random.default_rng(0)
LABELS = np.where(np.arange(N) % 5 < 3, "a", np.where(np.arange(N) % 5 == 3, "b", "c"))
LENGTHS = rng.integers(20, 2000, N)
TRUTH = rng.normal(size=(N, 2)) + 9 * np.column_stack([LABELS == "b", LABELS == "c"])


def said(points, truth=TRUTH):
    items, distances = np.arange(N), np.linalg.norm(truth[:, None] - truth, axis=2)
    clusters = np.digitize(points[:, 0], np.quantile(points[:, 0], [1 / 3, 2 / 3]))
    return cautions(map_quality(points, items, LABELS, clusters, distances, items, items, LENGTHS))


def test_a_faithful_map_needs_no_caution():
    assert said(TRUTH) == []
    assert cautions({}) == []


def test_a_random_map_is_called_chance():
    neighbours, labels = said(np.random.default_rng(1).normal(size=(N, 2)))
    assert "chance: points that lie together" in neighbours
    assert "worse than chance at showing the labels" in labels and "60%" in labels


def test_a_map_of_length_is_called_that():
    points = np.column_stack([np.log(LENGTHS), TRUTH[:, 0]])
    (sentence,) = said(points, truth=points)
    assert sentence.startswith("shows little but length: length explains 100% of its first axis")
