"""Values from plain NumPy, SciPy and scikit-learn on the paper's data sets."""

import pytest

import daskembed as de
from daskembed.readers import read_expression

MEASURES = "pccf,pccp,pcc,euf,euclidean"
PAPER = {"measure": "pccf", "maps": "pcaf,pcan"}


def check(store, variances, s1):
    found = [store.summary(f"maps/{name}")["cumulative_variance"][1] for name in store.maps]
    assert found == pytest.approx(variances, abs=0.005)
    assert store.summary("clusters/profiles")["s1"] == pytest.approx(s1[0], abs=0.02)
    assert de.compare(store, MEASURES)["s1"].tolist() == pytest.approx(s1, abs=0.02)


def test_yeast_metabolic_cycle(data, tmp_path):
    X = read_expression(data / "expression/GSE3431_series_matrix.txt.gz").values
    store = de.map_expression(X[X.max(axis=1) > 5], tmp_path / "s", k=3, **PAPER)
    assert store.n_records == 2923
    check(store, [0.890, 0.766], [0.541, 0.418, 0.475, 0.358, 0.260])
    curves = store.summary("validation")["pcaf"]
    at = curves["b"].index(10)
    assert (curves["d1"][at], curves["d2"][at]) == pytest.approx((0.68, 0.20), abs=0.01)


@pytest.mark.parametrize(
    ("apart", "variances", "s1"),
    [
        (True, [0.993, 0.849], [0.680, 0.561, 0.308, 0.458, 0.232]),
        (False, [0.996, 0.933], [0.698, 0.607, 0.453, 0.473, 0.298]),
    ],
)
def test_human_embryo(data, tmp_path, apart, variances, s1):
    file = data / "expression/fang2010_embryo.tsv.gz"
    store = de.map_expression(file, tmp_path / "s", k=6, **PAPER, keep_replicates=apart)
    check(store, variances, s1)


def test_simulated_set(tmp_path):
    genes = de.datasets.make_profiles()
    store = de.map_expression(genes, tmp_path / "s", k=14, **PAPER, audit=False)
    check(store, [0.976, 0.704], [0.52, 0.62, 0.75, 0.42, 0.56])


@pytest.mark.parametrize("series", ["alpha", "cdc15"])
def test_pearson_finds_cell_cycle_phases_that_pccf_blurs(data, series):
    file = data / f"expression/spellman800_{series}.tsv"
    pccf, pearson = de.compare(file, "pccf,pcc", k=5)["label_agreement"]
    assert pccf < 0.2 and pearson > 0.3


@pytest.mark.parametrize(
    ("name", "genes", "times"),
    [
        ("GSE3431_setA_family.pcl.gz", 4693, list(range(1, 37))),
        ("mfuzz_yeast.table.txt", 2951, list(range(0, 170, 10))),
        ("stem_g27_1.txt.gz", 24192, [0, 0.5, 3, 6, 12]),
    ],
)
def test_files_run_as_they_are(data, tmp_path, name, genes, times):
    store = de.map_expression(data / "expression" / name, tmp_path / "s", k=4)
    table = store.table()
    assert (len(table), store.summary("profiles")["times"]) == (genes, times)
    assert (table["changes"] == (table["cluster"] >= 0)).all() and table["changes"].mean() > 0.5
    assert (table["status"] == "ok").mean() > 0.98
