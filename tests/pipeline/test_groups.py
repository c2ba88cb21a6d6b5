import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components
from typer.testing import CliRunner

import daskembed as de
from daskembed.cli import app

A, B = "ACGTTGCATGCCATAGGCTA", "TTGACCGGATATCGCGAATC"
READS = {
    "a;size=3": A,
    "a_copy;size=4": A,
    "a_one_off;size=6": "T" + A[1:],
    "a_two_off": "TT" + A[2:],
    "b;size=2": B,
    "b_longer;size=2": B + "A",
    "blank;size=9": "",
}


def make(source, folder, **options):
    options = {"maps": "laplacian", "metric": "normalized_levenshtein"} | options
    return de.map_sequences(source, folder / "s.zarr", audit=False, **options)


def columns(store):
    return store.table(["group", "representative", "group_size"]).to_dict("list")


def test_centroids_go_by_abundance_and_then_length(tmp_path):
    store = de.group(make(READS, tmp_path), identity=0.95)
    assert columns(store) == {
        "group": [0, 0, 0, 2, 1, 1, -1],
        "representative": [False, True, False, True, False, True, False],
        "group_size": [13, 13, 13, 1, 4, 4, 0],
    }
    assert columns(de.group(store, identity=0.95, linkage="single"))["group"][:4] == [0] * 4
    assert columns(de.group(store.path, identity=1))["group"] == [0, 0, 1, 4, 3, 2, -1]


def test_groups_follow_add(tmp_path):
    de.group(make(READS, tmp_path), max_distance=0.05)
    found = columns(de.add(tmp_path / "s.zarr", {"more;size=5": "T" + A[1:]}))
    assert found["group_size"] == [19, 19, 19, 19, 4, 4, 0, 19]
    assert np.flatnonzero(found["representative"]).tolist() == [2, 5]


def test_clones_within_genes(tmp_path):
    table = pd.DataFrame(
        {
            "junction": [A, A, A, "T" + A[1:], B, B + "A"],
            "v_call": ["IGHV1-2*01", "IGHV1-2*02,IGHV1-3*01", "IGHV3-7*01", *["IGHV1-2*01"] * 3],
            "duplicate_count": [1, 1, 7, 1, 2, 1],
        }
    )
    store = de.group(make(table, tmp_path), max_distance=0.1, within="v_call,length")
    assert columns(store)["group"] == [1, 1, 0, 1, 2, 3]
    with pytest.raises(de.InputError, match="'j_call' is not among"):
        de.group(store, within="j_call")
    with pytest.raises(de.InputError, match="not both"):
        de.group(store, identity=0.9, max_distance=0.1)


def test_single_linkage_of_crowded_families_in_any_order(families, tmp_path):
    x = families(500, 40, 3)
    store = make({str(i): x[i] for i in np.random.default_rng(0).permutation(500)}, tmp_path)
    graph = de.radius_neighbors_graph(x, 0.3)
    assert np.diff(graph.indptr).max() > 100
    graph.data[:] = 1
    table = de.group(store, max_distance=0.3, linkage="single").table()
    found = table.sort_values("id", key=lambda ids: ids.astype(int))["group"]
    assert pd.factorize(found)[0].tolist() == connected_components(graph)[1].tolist()


def test_identity_in_a_store_of_proteins_is_over_the_shorter(tmp_path):
    whole = "MKWVTFISLLHFYSRGCPWDEQN"
    x = [whole, whole[3:-3], whole.replace("LL", "AA"), whole.replace("FISL", "YVTM"), "PPGPPG"]
    named = dict(zip(["whole;size=2", *"bcde"], x, strict=True))
    store = de.group(make(named, tmp_path, metric="local"), identity=0.9)
    group = columns(store)["group"]
    assert group[0] == group[1] == group[2] and len(set(group)) == 3


def test_the_command_proposes_a_threshold(tmp_path):
    rng = np.random.default_rng(0)
    roots = ["".join(rng.choice(list("ACGT"), 60)) for _ in range(80)]
    store = make(roots + [root[:-2] + "NN" for root in roots[:30]], tmp_path)
    said = CliRunner().invoke(app, ["group", store.path]).output
    assert "80 groups" in said and "is the valley" in said


def test_a_read_that_many_genes_hold_links_them_all(tmp_path):
    """Its list has room for only 90 of them, and theirs leave fragments out."""
    rng = np.random.default_rng(0)
    root = rng.choice(list("ACGT"), 300)
    changed = (rng.random((120, 300)) < 0.08) & (np.arange(300) >= 100)
    genes = [
        "".join(gene) for gene in np.where(changed, rng.choice(list("ACGT"), (120, 300)), root)
    ]
    store = make([*genes, genes[0][:100]], tmp_path, metric="infix")
    assert "marker_length" in store.settings
    assert set(columns(de.group(store, identity=0.99, linkage="single"))["group"]) == {0}
