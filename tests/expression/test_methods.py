import dask.array as da
import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn import metrics
from sklearn.decomposition import PCA

import daskembed as de
from daskembed.clusters import validation
from daskembed.distances.measures import MEASURES
from daskembed.maps.curves import d_curves
from daskembed.profiles.design import Design
from daskembed.profiles.preparation import STATUSES, Preparation

PAIRWISE = ["pccf", "pccp", "pcc", "euf", "eup", "euclidean"]


def test_worked_examples():
    X = [[1, 2, 3, 4], [-1, 0, 1, 2], [4, 3, 2, 1]]
    np.testing.assert_allclose(de.f_points(X)[1] * 12, [0, 1, 4, 9, 3, 8, 11, 12], atol=1e-12)
    pccf = 1 - de.pairwise_distances(X, metric="pccf").compute()[0]
    np.testing.assert_allclose(pccf, [1, 0.97422017, 0.62337662], atol=1e-6)


@given(
    arrays(float, st.tuples(st.integers(1, 9), st.integers(2, 40)), elements=st.integers(-9, 99))
)
def test_points_follow_the_formulas(formulas, X):
    for space, function in {"F": de.f_points, "P": de.p_points, "N": de.n_points}.items():
        with np.errstate(invalid="ignore"):
            np.testing.assert_allclose(function(X), formulas.points(X, space), atol=1e-12)


def test_lazy_arrays_stay_lazy(profiles):
    for lazy in (da.from_array(profiles, (70, 3)), zarr.array(profiles)):
        for function in (de.f_points, de.PCAF().fit(lazy).transform):
            assert isinstance(function(lazy), da.Array)
            np.testing.assert_allclose(function(lazy).compute(), function(profiles), atol=1e-12)


@pytest.mark.parametrize("measure", PAIRWISE)
def test_distances_follow_the_formulas(profiles, formulas, measure):
    found = de.pairwise_distances(profiles, metric=measure).compute()
    np.testing.assert_allclose(found, formulas.distances(profiles, measure), atol=1e-6)


@pytest.mark.parametrize("measure", [*PAIRWISE, "poissonc"])
def test_silhouette_agrees_with_scikit_learn(profiles, formulas, measure):
    labels = de.KMeans(5).fit_predict(profiles) * 2
    labels[0] = 77  # a cluster of one
    distances = formulas.distances(profiles, measure)
    expected = metrics.silhouette_score(distances, labels, metric="precomputed")
    assert de.silhouette_score(profiles, labels, measure) == pytest.approx(expected, abs=1e-6)
    assert de.silhouette_score(profiles, labels.astype(str), measure) == pytest.approx(expected)
    padded = np.vstack([profiles, np.zeros(8), profiles[:9]]), [*labels, 0, *[-1] * 9]
    assert de.silhouette_score(*padded, measure) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("measure", "sampled"), [("pccf", 0), ("euf", 600)])
def test_silhouette_streams_and_says_what_it_sampled(course, small_blocks, measure, sampled):
    table = course(2500)
    X, labels = table.iloc[:, 2:].to_numpy(), table["label"]
    exact = de.silhouette_score(X, labels, measure)
    with de.computing(memory_limit="1kB"):
        for lazy in (da.from_array(X, 700), zarr.array(X)):
            score = de.silhouette_score(lazy, labels, measure, sample_size=600)
            assert (exact.sampled, score.sampled) == (0, sampled)
            assert score == pytest.approx(exact, abs=0.02 if sampled else 1e-12)


def test_silhouette_of_copies_and_refusals(profiles):
    assert de.silhouette_score([[1, 2, 3]] * 6, [0, 1] * 3) == 0
    with pytest.raises(de.InputError, match="two clusters"):
        de.silhouette_score(profiles, np.ones(300))
    with pytest.raises(de.InputError, match="one label for each"):
        de.silhouette_score(profiles, [0, 1])


def test_pca_agrees_with_scikit_learn(course, formulas, small_blocks):
    X = course(2500, noise=2).sort_values("label").iloc[:, 2:].to_numpy()
    theirs, ours = PCA(3).fit(formulas.points(X, "F")), de.PCAF(3).fit(np.vstack([X, np.zeros(8)]))
    signs = np.sign((theirs.components_ * ours.components_).sum(axis=1))
    np.testing.assert_allclose(ours.components_, signs[:, None] * theirs.components_, atol=1e-9)
    for name in ("mean_", "explained_variance_", "explained_variance_ratio_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name))
    expected = signs * theirs.transform(formulas.points(X, "F"))
    np.testing.assert_allclose(ours.transform(X), expected, atol=1e-9)


def test_pca_of_few_genes_on_a_long_course(formulas):
    X = np.random.default_rng(0).gamma(2, size=(10, 300))
    expected = PCA(2, svd_solver="full").fit_transform(formulas.points(X, "F"))
    np.testing.assert_allclose(abs(de.PCAF().fit_transform(X)), abs(expected), atol=1e-9)


def test_spreading_follows_the_formula(profiles):
    X = np.vstack([profiles, profiles[:20]])
    axes, spread = de.PCAF().fit_transform(X), de.PCAF(spread=True).fit_transform(X)
    ranks = rankdata(axes.astype(np.float32), axis=0)
    expected = (axes - axes.min(axis=0)) / np.ptp(axes, axis=0) + ranks / len(X)
    np.testing.assert_allclose(spread, expected, atol=1e-6)
    assert np.diff(np.unique(spread[:, 0])).min() >= 1 / len(X)


def test_d_curves_follow_the_definition(profiles):
    points, correlations = de.PCAF().fit_transform(profiles), np.corrcoef(profiles)
    curves, sampled = d_curves(profiles, {"map": points})
    others = ~np.eye(300, dtype=bool)
    true, gaps = (m[others].reshape(300, 299) for m in (correlations, cdist(points, points)))
    by_map, by_truth = np.take_along_axis(true, gaps.argsort(), 1), np.sort(true)[:, ::-1]
    for b, d1, d2 in zip(*curves["map"].values(), strict=True):
        assert d1 == pytest.approx(by_map[:, :b].sum() / by_truth[:, :b].sum(), abs=1e-4)
        assert d2 == pytest.approx(by_map[:, -b:].sum() / by_truth[:, -b:].sum(), abs=1e-4)
    assert not sampled


@given(arrays(int, st.tuples(st.just(2), st.integers(2, 30)), elements=st.integers(0, 4)))
def test_agreement_is_the_adjusted_rand_index(pair):
    assert validation.agreement(*pair) == pytest.approx(metrics.adjusted_rand_score(*pair))


def test_stability_tells_shapes_from_noise(course):
    def least(X):
        labels = validation.clustered(X, MEASURES["pcc"], 4, 0)
        return validation.stability(X, labels, MEASURES["pcc"], 4, 0).min()

    assert least(course().iloc[:, 2:].to_numpy()) == 1
    assert least(np.random.default_rng(0).normal(size=(200, 8))) < 0.7


@given(arrays(float, (5, 6), elements=st.sampled_from([1, 2, 7, 30, np.nan]), fill=st.nothing()))
def test_gaps_are_interpolated_in_time(X):
    times = np.array([0, 0.5, 3, 6, 12, 48])
    found = Preparation(Design([[i] for i in range(6)], times.tolist()))(X)
    for row, values, status, flag in zip(
        X, found.values, found.status, found.interpolated, strict=True
    ):
        known = ~np.isnan(row)
        if known.sum() < 3:
            assert "values" in STATUSES[status] and np.isnan(values).all() and not flag
        else:
            np.testing.assert_allclose(values, np.interp(times, times[known], row[known]), 1e-6)
            assert (status, flag) == (0, not known.all())
