import dask.array as da
import numpy as np
import pytest
import zarr
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

import daskembed as de
from daskembed.distances.measures import MEASURES

GENE_MEASURES = [name for name in MEASURES if name != "plain"]


@pytest.mark.parametrize("measure", GENE_MEASURES)
def test_iterations_follow_the_formulas(profiles, formulas, measure):
    members = [profiles[[i]] for i in range(5)]
    for _ in range(4):
        costs = np.column_stack([formulas.cost(profiles, m, measure) for m in members])
        members = [profiles[costs.argmin(axis=1) == c] for c in range(5)]
    fitted = de.KMeans(5, measure, init=profiles[:5], max_iter=3, tol=0).fit(profiles)
    np.testing.assert_array_equal(fitted.labels_, costs.argmin(axis=1))
    assert fitted.inertia_ == pytest.approx(costs.min(axis=1).sum(), rel=1e-4)


@pytest.mark.parametrize(("measure", "expected"), [("poissonc", 2 / 3), ("transchisq", 8 / 9)])
def test_worked_examples_of_the_count_measures(measure, expected):
    costs = MEASURES[measure].costs(np.array([[2.0, 4, 6]]), np.array([[0.25, 0.25, 0.5]]))
    assert costs[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("k", [1, 7, 33, 70])
def test_agrees_with_scikit_learn(profiles, formulas, k):
    points, weights = formulas.points(profiles, "F"), np.arange(len(profiles)) % 3 + 1
    theirs = cluster.KMeans(k, init=points[:k], n_init=1, tol=0).fit(points, sample_weight=weights)
    ours = de.KMeans(k, "euf", init=profiles[:k], tol=0).fit(profiles, sample_weight=weights)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-4)


def test_own_starts_are_as_good_as_scikit_learns(profiles, formulas):
    theirs = cluster.KMeans(9, n_init=10, random_state=0).fit(formulas.points(profiles, "N"))
    assert de.KMeans(9, "euclidean").fit(profiles).inertia_ < 1.02 * theirs.inertia_


def test_euf_and_eup_are_one_clustering(profiles):
    euf, eup = (de.KMeans(9, measure).fit(profiles) for measure in ("euf", "eup"))
    np.testing.assert_array_equal(euf.labels_, eup.labels_)
    assert euf.inertia_ == pytest.approx(2 * eup.inertia_)


@pytest.mark.parametrize("measure", GENE_MEASURES)
def test_streamed_equals_gathered(course, small_blocks, monkeypatch, measure):
    monkeypatch.setattr("daskembed.clusters.kmeans._SAMPLE", 500)
    table = course(2500)
    X, model = table.iloc[:, 2:].to_numpy(), de.KMeans(4, measure, n_init=3)
    labels, centres = model.fit(X).labels_, model.cluster_centers_
    assert adjusted_rand_score(table["label"], labels) > 0.99
    with de.computing(memory_limit="1kB"):
        for lazy in (da.from_array(X, (700, 3)), zarr.array(X, chunks=(900, 8))):
            np.testing.assert_array_equal(model.fit(lazy).labels_, labels)
            np.testing.assert_array_equal(model.cluster_centers_, centres)
            np.testing.assert_array_equal(model.predict(lazy), labels)


def test_input_order_has_no_say(profiles):
    order = np.random.default_rng(1).permutation(len(profiles))
    labels = de.KMeans(9).fit_predict(profiles)
    np.testing.assert_array_equal(de.KMeans(9).fit_predict(profiles[order]), labels[order])


@pytest.mark.parametrize("measure", ["pccf", "euclidean", "poissonc"])
def test_empty_clusters_are_refilled(profiles, measure):
    fitted = de.KMeans(4, measure, init=profiles[[0, 0, 0, 0]]).fit(profiles)
    assert set(fitted.labels_) == {0, 1, 2, 3}


@pytest.mark.parametrize(("measure", "flat_counts"), [("pccf", True), ("pcc", False)])
def test_undefined_rows_change_nothing(profiles, measure, flat_counts):
    odd = np.array([[0.0] * 8, [-2] * 8, [np.nan] * 8])
    model = de.KMeans(4, measure).fit(np.vstack([odd, profiles]))
    assert model.labels_.tolist() == [-1] * 3 + de.KMeans(4, measure).fit_predict(profiles).tolist()
    assert (model.predict([[5.0] * 8])[0] >= 0) == flat_counts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 301}, "cannot make 301"),
        ({"n_clusters": 0}, "1 or more"),
        ({"measure": "cosine"}, "unknown measure"),
        ({"measure": "poissonc"}, "negative"),
        ({"init": [[1, 2]]}, "init must hold"),
    ],
)
def test_refusals(profiles, options, message):
    with pytest.raises(de.InputError, match=message):
        de.KMeans(**options).fit(profiles - 10)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [de.KMeans(3, n_init=2), de.KMeans(3, "plain"), de.PCAF()])
def test_scikit_learn_conventions(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
