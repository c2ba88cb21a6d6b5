"""What the job does by default: counts, genes that do not change, conditions, and no structure."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, zscore
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import daskembed as de
from daskembed.cli.summary import describe

CLUSTERS = "clusters/profiles"
QUICK = {"maps": "pca", "audit": False}


@pytest.fixture(scope="module")
def counts():
    return de.datasets.make_time_course(600, 4, 6, replicates=2, unchanged=0.6, counts=True)


@pytest.fixture(scope="module")
def counted(counts, tmp_path_factory):
    return de.map_expression(counts, tmp_path_factory.mktemp("counts") / "s", audit=False)


def test_counts_are_scaled_then_logged_then_averaged(counted, counts):
    X, summary = counts.iloc[:, 2:].to_numpy(), counted.summary("profiles")
    assert summary["library_sizes"] == X.sum(axis=0).tolist()
    expected = np.log2(1 + X / summary["size_factors"]).reshape(600, 6, 2).mean(axis=2)
    np.testing.assert_allclose(counted.profiles(), expected, 1e-6)
    assert f"{X[:, 0].sum():,}" in "\n".join(describe(counted))


def test_genes_that_do_not_change_keep_their_row_and_point(counted):
    table, summary = counted.table(), counted.summary(CLUSTERS)
    assert summary["coarse_k"] == 4 and adjusted_rand_score(table["label"], table["cluster"]) > 0.9
    np.testing.assert_allclose(table["q"], false_discovery_control(table["p"]))
    twofold = np.ptp(counted.profiles(), axis=1) >= 1
    assert table["changes"].equals((table["q"] <= 0.05) & twofold)
    assert table["changes"].equals(table["cluster"] >= 0) and (table["status"] == "ok").all()
    assert summary["unassigned"] == (~table["changes"]).sum()
    assert np.isfinite(table[["fit", "pca_1", "pcaf_1", "pcafo_2"]]).all(axis=None)
    assert summary["held_out"] == "replicates"
    assert summary["prediction"]["pcc"] >= summary["prediction"]["pccf"] > 0


def test_the_printed_verdicts_give_k(counted):
    (verdicts,) = [line.split()[1:] for line in describe(counted) if line.startswith("verdict")]
    last = max(k for k, verdict in enumerate(verdicts, 2) if verdict != "-")
    assert last == counted.summary(CLUSTERS)["k"]


def test_the_first_map_is_pca_of_standardized_profiles(counted):
    assert counted.maps[0] == "pca"
    expected = PCA(2).fit_transform(zscore(counted.profiles().astype(float), axis=1))
    np.testing.assert_allclose(abs(counted.coordinates("pca")), abs(expected), atol=1e-3)


def test_added_and_sought_counts_are_treated_as_the_stored_ones(counts, tmp_path):
    store = de.map_expression(counts, tmp_path / "s", **QUICK)
    more = counts[:20].assign(id=counts["id"][:20] + "'")
    assert de.search(store, more[:1], 1)["distance"][0] < 1e-6
    assert de.search(store, store.profiles(3)[0], 1)["distance"][0] < 1e-6  # logged already
    table = de.add(store, more[more.columns[::-1]]).table(["p", "q", "changes", "cluster"])
    np.testing.assert_allclose(table[600:].astype(float), table[:20].astype(float))


@pytest.mark.parametrize(
    ("options", "scaled", "logged"),
    [
        ({"measure": "pccf"}, False, False),
        ({"measure": "pccf", "normalize": True}, True, False),
        ({"normalize": False}, False, True),
        ({"log": False}, True, False),
    ],
)
def test_one_option_overrules_each(counts, tmp_path, options, scaled, logged):
    store = de.map_expression(counts[:100], tmp_path / "s", k=2, **QUICK, **options)
    factors = store.summary("profiles")["size_factors"]
    assert (factors is not None, store.profiles().max() < 20) == (scaled, logged)
    assert (store.table()["cluster"] >= 0).all() == ("measure" in options)


def test_the_papers_measures_undo_a_log_that_nobody_asked_for(tmp_path):
    X = 2 ** de.datasets.make_time_course(200, 3).iloc[:, 2:].to_numpy()
    store = de.cluster(de.map_expression(X, tmp_path / "s", **QUICK), 3, measure="pccf")
    np.testing.assert_allclose(store.profiles(), np.log2(1 + X), 1e-6)
    assert adjusted_rand_score(store.table()["cluster"], de.KMeans(3).fit_predict(X)) == 1
    expected = de.pairwise_distances(X, metric="pccf").compute()
    np.testing.assert_allclose(store.distances().compute(), expected, atol=1e-5)


def test_logs_are_not_logged_again_and_a_short_course_keeps_its_genes(tmp_path):
    genes = de.datasets.make_profiles()
    store = de.map_expression(genes, tmp_path / "s", **QUICK)
    np.testing.assert_allclose(store.profiles(), genes.iloc[:, 2:], 1e-6)
    table = store.table()
    assert adjusted_rand_score(table["label"], table["cluster"]) > 0.85 and "p" not in table
    assert table.query("label != 'HHHH'")["changes"].mean() > 0.97


def test_depth_is_not_a_time_course(tmp_path):
    rng, rise = np.random.default_rng(0), np.array([1, 1.2, 1.5, 2, 3])
    shapes = np.repeat([np.ones(5), rise, 1 / rise], [40, 10, 10], axis=0)
    X = rng.poisson(rng.uniform(200, 900, (60, 1)) * shapes * [4, 1, 1, 0.5, 0.25])
    store = de.map_expression(X, tmp_path / "s", **QUICK)
    clusters, folds = store.table()["cluster"], 2 ** (store.profiles() - store.profiles()[:, :1])
    assert adjusted_rand_score(shapes[:, -1].astype(str), clusters) == 1 and clusters[0] == -1
    np.testing.assert_allclose(folds[40:50].mean(axis=0), rise, 0.05)


NULLS = {
    "noise": lambda rng: rng.normal(8, 1, (500, 6)),
    "depth": lambda rng: rng.poisson(rng.lognormal(3, 2, (500, 1)) * np.geomspace(1, 16, 6)),
    "constants": lambda rng: rng.uniform(1, 9, (50, 1)) * np.ones(6),
}


@pytest.mark.parametrize(
    ("null", "replicated", "measure"),
    [
        *((null, replicated, "pcc") for null in ("noise", "depth") for replicated in (False, True)),
        ("constants", False, "pcc"),
        ("constants", False, "pccf"),
    ],
)
def test_no_structure_gives_no_clusters(tmp_path, null, replicated, measure):
    names = [f"{i // 2}h_r{i % 2 + 1}" if replicated else f"{i}h" for i in range(6)]
    genes = pd.DataFrame(NULLS[null](np.random.default_rng(0)), columns=names)
    store = de.map_expression(genes, tmp_path / "s", measure=measure, **QUICK)
    assert store.summary(CLUSTERS)["k"] == 0 and (store.table()["cluster"] == -1).all()
    assert any(line.startswith("No clusters") for line in describe(store))


def test_a_store_without_clusters_can_be_worked_on(tmp_path):
    noise = NULLS["noise"](np.random.default_rng(0))
    store = de.add(de.map_expression(noise[:400], tmp_path / "s", **QUICK), noise[400:])
    assert (store.table()["cluster"] == -1).all() and store.summary(CLUSTERS)["unassigned"] == 500
    with pytest.raises(de.InputError, match="no clusters to compare"):
        de.compare(store)
    store = de.cluster(store, 3)
    assert set(store.table()["cluster"]) == {0, 1, 2} and "slice noise" in str(describe(store))


@pytest.fixture(scope="module")
def strains():
    """Every gene rises. In the mutant, a quarter stay 2 higher, and a quarter 2 lower."""
    shift, rise = np.repeat([2, -2, 0, 0], 50), np.arange(4.0)
    means = 6 + np.hstack([rise + 0 * shift[:, None], rise + shift[:, None]])
    names = [f"{s}_{t}h_r{r}" for s in ("wt", "mut") for t in range(4) for r in (1, 2)]
    values = np.random.default_rng(0).normal(means.repeat(2, axis=1), 0.2)
    return pd.DataFrame(values, columns=names).assign(label=[f"by {s}" for s in shift])


def test_conditions_are_clustered_jointly_and_gaps_stay_within_one(strains, tmp_path):
    genes = strains.copy()
    genes.loc[0, ["wt_3h_r1", "wt_3h_r2"]] = np.nan
    genes.loc[1, genes.columns.str.match("mut_[012]")] = np.nan
    store = de.map_expression(genes, tmp_path / "s", **QUICK)
    table = store.table()
    assert store.summary("profiles")["conditions"] == ["wt"] * 4 + ["mut"] * 4
    assert store.profiles()[0, 3] == store.profiles()[0, 2]
    assert table["status"][1] == "too many missing values"
    assert adjusted_rand_score(table["label"][2:], table["cluster"][2:]) == 1


def test_differences_from_a_control(strains, tmp_path):
    store = de.map_expression(strains, tmp_path / "s", control="wt", **QUICK)
    table, profiles = store.table(), store.profiles()
    assert not profiles[:, :4].any() and profiles[:50, 4:].mean() == pytest.approx(2, abs=0.05)
    assert store.summary(CLUSTERS)["k"] == 2 and (table["cluster"][100:] < 0).mean() > 0.9
    assert adjusted_rand_score(table["label"][:100], table["cluster"][:100]) == 1


def test_compare_ranks_by_prediction_where_the_silhouette_flatters():
    waves = de.datasets.make_time_course(300, 6, 16, shapes="oscillations", noise=0.6)
    table = de.compare(waves, "pccf,pcc").set_index("measure")
    assert table["rank"].to_dict() == {"pccf": 2, "pcc": 1} and (table["k"] == 6).all()


def test_fission(data, tmp_path):
    store = de.map_expression(data / "expression/fission_counts.tsv.gz", tmp_path / "s", **QUICK)
    course, table = store.summary("profiles"), store.table().set_index("symbol")
    by_pydeseq2 = [1.58107325, 0.74458763, 1.22246002, 1.28637742]
    np.testing.assert_allclose(course["size_factors"][:4], by_pydeseq2, 1e-7)
    means, profiles = store.array(CLUSTERS, "means")[:], store.profiles()
    depths = [np.mean(np.log(course["size_factors"])[group]) for group in course["groups"]]
    assert abs(np.corrcoef(depths, means)[0, 1:]).max() < 0.7
    for gene in "hsp9", "gpd1", "tps1":
        assert 15 <= course["times"][means[table["cluster"][gene]].argmax()] <= 60
        assert table["changes"][gene]
    change = profiles[:, 2] - profiles[:, 0]
    induced, repressed = (
        np.bincount(table["cluster"][s * change > 2] + 1, minlength=25) for s in (1, -1)
    )
    assert np.minimum(induced, repressed)[1:].sum() <= 0.01 * induced.sum()


def test_the_coarse_answer_for_the_metabolic_cycle_is_three(data, tmp_path):
    file = data / "expression/GSE3431_setA_family.pcl.gz"
    store = de.map_expression(file, tmp_path / "s", coarse=True, **QUICK)
    assert store.summary(CLUSTERS)["k"] == 3
    # Mitochondrial translation, ribosome biogenesis and fatty acid oxidation, as in Tu et al.
    markers = store.table(rows=["YOR150W", "YNL061W", "YGL205W"])["cluster"]
    assert sorted(markers) == [0, 1, 2]


@pytest.mark.parametrize(("series", "least"), [("alpha", 0.30), ("cdc15", 0.35)])
def test_cell_cycle_phases(data, tmp_path, series, least):
    file = data / f"expression/spellman800_{series}.tsv"
    table = de.map_expression(file, tmp_path / "s", **QUICK).table().query("status == 'ok'")
    assert adjusted_rand_score(table["label"], table["cluster"]) >= least
