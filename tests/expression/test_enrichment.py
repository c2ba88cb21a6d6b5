import logging
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import daskembed as de
from daskembed.clusters.enrichment import enrichment, match_genes

SETS = {
    "rising": [f"g{row}" for row in (*range(20), 50, 95)] + ["not measured"],
    "falling": [f"SYM{row}" for row in range(30, 45)],
    "everywhere": [f"g{row}" for row in range(0, 100, 7)],
    "tiny": ["g1", "g2"],
}


def courses(seed=0):
    """30 genes each rise, fall and peak; 10 are flat, and the last has no values."""
    shapes = np.array([[1, 2, 4, 6, 8, 9], [9, 8, 6, 4, 2, 1], [1, 4, 9, 9, 4, 1]]).repeat(30, 0)
    values = shapes + np.random.default_rng(seed).normal(0, 0.2, shapes.shape)
    values = np.vstack([values, np.full((10, 6), 3.5), np.full((1, 6), np.nan)])
    table = pd.DataFrame(values, columns=["0h", "1h", "2h", "4h", "8h", "12h"])
    return table.assign(id=[f"g{n}" for n in range(101)], symbol=[f"Sym{n}" for n in range(101)])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("enrich") / "genes.zarr"
    return de.map_expression(courses(), path, k=3, measure="pcc", maps="pcaf")


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original.path, tmp_path / "genes.zarr")


def assert_is_fishers_test(found, background, sets):
    """`background` has each gene's cluster, by its ID."""
    expected = []
    for cluster, name in zip(found["cluster"], found["set"], strict=True):
        inside, member = background == cluster, background.index.isin(sets[name])
        cells = [[sum(a & b) for a in (inside, ~inside)] for b in (member, ~member)]
        expected.append((cells[0][0], stats.fisher_exact(cells, "greater").pvalue))
    assert found["overlap"].tolist() == [overlap for overlap, _ in expected]
    np.testing.assert_allclose(found["p"], [p for _, p in expected], rtol=1e-9)
    np.testing.assert_allclose(found["q"], stats.false_discovery_control(found["p"]))


def usable(store):
    return de.open(store).table().query("status == 'ok'").set_index("id")["cluster"]


@pytest.mark.parametrize("background", ["usable", "annotated", "clustered"])
def test_p_is_fishers_against_the_background(store, background):
    found, genes = de.enrich(store, SETS, background=background), usable(store)
    by_id = SETS | {"falling": [f"g{row}" for row in range(30, 45)]}
    if background == "annotated":
        genes = genes[genes.index.isin([gene for each in by_id.values() for gene in each])]
    if background == "clustered":
        genes = genes[genes >= 0]
    assert_is_fishers_test(found, genes, by_id)
    assert (len(found), set(found["set"])) == (9, {"rising", "falling", "everywhere"})


def test_the_best_sets_name_the_clusters(store):
    found, genes, opened = de.enrich(store, SETS), usable(store), de.open(store)
    best = opened.summary("enrichment")["best_sets"]
    assert [best[genes[f"g{row}"]] for row in (0, 30, 60)] == [["rising"], ["falling"], []]
    rising = opened.enrichment().query("set == 'rising' and q < 0.05").iloc[0]
    assert rising["records"].tolist() == list(range(20))
    assert rising["genes"].split() == [f"Sym{row}" for row in range(20)]
    assert list(found.columns[:5]) == ["cluster", "set", "overlap", "p", "q"]


def test_the_tests_follow_the_clusters(store, tmp_path):
    file = tmp_path / "sets.gmt"
    file.write_text("\t".join(["rising", "", *SETS["rising"], "new0", "new1"]))
    sets = {"rising": [*SETS["rising"], "new0", "new1"]}
    de.enrich(store, SETS)
    de.enrich(store, file)
    file.unlink()
    assert len(list((store / "gene_sets").glob("*/members"))) == 1
    assert_is_fishers_test(de.cluster(store, 2).enrichment(), usable(store), sets)
    added = courses(1)[:40].assign(id=[f"new{n}" for n in range(40)], symbol="")
    found = de.add(store, added).enrichment()
    assert_is_fishers_test(found, usable(store), sets)
    assert (len(found), found["overlap"].max()) in [(2, 22), (2, 23)]
    again = de.map_expression(courses(), store, k=3, maps="pcaf", overwrite=True, drop_added=True)
    assert "enrichment" not in again.results and not (store / "gene_sets").exists()


def test_sets_that_cannot_be_tested_change_nothing(store):
    with pytest.raises(de.InputError, match=r"no gene of the sets \('TP53'\).*'g0'"):
        de.enrich(store, {"human": ["TP53"]})
    with pytest.raises(de.InputError, match="lower --min-size"):
        de.enrich(store, {"tiny": SETS["tiny"]})
    assert "enrichment" not in de.open(store).results


def test_sets_of_another_species_get_a_warning(store, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("daskembed"), "propagate", True)
    de.enrich(store, {"other": ["g1", "g2", "g3", *(f"x{n}" for n in range(60))]})
    assert "Only 3 of the sets' 63 genes" in caplog.text


def test_probes_of_one_gene_count_once():
    ids = pd.Series(["1_at", "2_at", "ENSG00000141510.7", "x", "y", "z"])
    symbols = pd.Series(["Actb", "ACTB", "", "other", "other", ""])
    known = pd.Series({"ACTB": "ACTB", "ENSG00000141510": "TP53"})
    members = pd.DataFrame({"set": "s", "gene": ["ACTB", "TP53"]})
    genes, members = match_genes(ids, symbols, known, members)
    assert genes.tolist() == ["ACTB", "ACTB", "TP53", "other", "other", "z"]
    test = enrichment(genes.to_numpy(), np.array([0, 0, 0, -1, -1, -1]), members, 1).table.iloc[0]
    assert (test["overlap"], test["background"], test["p"]) == (2, 4, pytest.approx(1 / 6))


def test_no_clusters_give_no_tests():
    members = pd.DataFrame({"set": ["s"], "gene": ["a"]})
    assert enrichment(np.array(["a", "b"], object), np.array([-1, -1]), members, 1).table.empty


def test_the_metabolic_cycle(data, tmp_path):
    folder = data / "expression"
    pcl, store = folder / "GSE3431_setA_family.pcl.gz", tmp_path / "cycle.zarr"
    de.map_expression(pcl, store, k=3, measure="pcc", maps="pcaf")
    found = de.enrich(store, folder / "yeast_go_slim.gmt.gz").query("q < 1e-10")
    homes = found.groupby("set")["cluster"].agg(set)
    assert homes["mitochondrial translation"].isdisjoint(homes["rRNA processing"])


def test_the_tests_go_with_the_clusters(tmp_path):
    noise = courses()[:100]
    noise.iloc[:, :6] = np.random.default_rng(0).normal(5, 1, (100, 6))
    store = de.map_expression(noise, tmp_path / "noise.zarr", maps="pca")
    with pytest.raises(de.InputError, match="no clusters to test"):
        de.enrich(store, SETS)
    assert len(de.enrich(de.cluster(store, 2), SETS)) == 6
    store = de.cluster(store.path)
    assert store.enrichment().empty and store.summary("enrichment")["best_sets"] == []
    assert [path.name for path in de.output.save_figures(store, tmp_path / "n")] == ["n.pca.png"]
