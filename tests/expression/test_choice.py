"""Which genes change, how many clusters they make, and how well those predict."""

import numpy as np
import pytest

from daskembed.clusters.changes import Structure
from daskembed.clusters.choice import choose_k
from daskembed.clusters.patterns import PatternRule
from daskembed.clusters.prediction import HeldOut
from daskembed.datasets import make_time_course
from daskembed.distances.measures import MEASURES
from daskembed.profiles.design import Design


def planted(*sizes, **options):
    table = make_time_course(*sizes, **options)
    return table.iloc[:, 2:].to_numpy(np.float32), table["label"].to_numpy()


def unreplicated(X):
    return Design([[point] for point in range(X.shape[1])], list(range(X.shape[1])))


def answers(X):
    choice = choose_k(X, MEASURES["pcc"], 0)[0]
    return choice.coarse_k, choice.fine_k


@pytest.mark.parametrize(
    ("k", "n_times", "shapes"),
    [(1, 8, "pulses"), (2, 4, "trends"), (7, 6, "random"), (16, 24, "oscillations")],
)
def test_planted_groups_are_counted(k, n_times, shapes):
    assert answers(planted(800, k, n_times, shapes=shapes, imbalance=5)[0])[1] == k


def test_stray_genes_get_no_clusters_of_their_own():
    assert answers(planted(300, 6, 12, noise=0.15, unchanged=0.04)[0]) == (6, 6)


def test_families_are_the_coarse_answer_and_their_members_the_fine():
    rng = np.random.default_rng(0)
    shapes = np.repeat(rng.normal(size=(3, 12)), 2, axis=0) + rng.normal(0, 0.3, (6, 12))
    assert answers(rng.normal(shapes[rng.integers(0, 6, 600)], 0.2)) == (3, 6)


@pytest.mark.parametrize("n_times", [4, 20])
@pytest.mark.parametrize("draw", ["normal", "uniform", "exponential"])
def test_noise_has_no_structure(draw, n_times):
    X = getattr(np.random.default_rng(0), draw)(size=(600, n_times)).astype(np.float32)
    assert not Structure.of(X, len(X), unreplicated(X), 0).found


def test_shuffles_of_one_pattern_copies_and_rare_patterns_are_structure():
    rng = np.random.default_rng(0)
    spikes = rng.normal(np.eye(6)[rng.integers(0, 6, 600)], 0.15).astype(np.float32)
    for X in spikes, np.tile(spikes[:3], (50, 1)), planted(2000, 3, 10, unchanged=0.9)[0]:
        assert Structure.of(X, len(X), unreplicated(X), 0).found


@pytest.mark.parametrize("n_times", [4, 12])
@pytest.mark.parametrize("unchanged", [0, 0.6])
def test_real_genes_are_kept_and_flat_ones_are_not(n_times, unchanged):
    X, labels = planted(1000, 5, n_times, unchanged=unchanged, noise=0.25)
    kept = PatternRule.fit(X, unreplicated(X), 0)(X)
    assert kept[labels != "flat"].mean() > 0.97
    assert kept[labels == "flat"].sum() <= 0.05 * (labels == "flat").sum()


def test_noise_is_found_by_shape_where_amplitude_says_nothing():
    X, labels = planted(1000, 4, 16, unchanged=0.5)
    X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    assert (PatternRule.fit(X, unreplicated(X), 0)(X) == (labels != "flat")).mean() > 0.95


def test_prediction_is_the_explained_share_of_held_out_variance():
    rng, pearson = np.random.default_rng(0), MEASURES["pcc"]
    wave = np.sin(np.arange(60)) * np.sqrt(2)
    odd, even = rng.normal(rng.choice([-1, 1], (400, 1)) * wave, 0.5, (2, 400, 60))
    for held_out in HeldOut.replicates(odd, even), HeldOut.time_points(odd):
        assert held_out.score(pearson, 2, 0) == pytest.approx(1 / 1.25, abs=0.02)
    assert HeldOut.time_points(rng.normal(size=(400, 12))).score(pearson, 8, 0) < 0.02
    assert HeldOut.time_points(odd[:, :3]).score(pearson, 2, 0) is None
