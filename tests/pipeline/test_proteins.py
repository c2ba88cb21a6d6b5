"""`local` and `tcrdist`, through a store."""

import numpy as np
import pandas as pd
import pytest

import daskembed as de

RNG = np.random.default_rng(0)


def family(n, length, changes):
    root = RNG.choice(list("ACDEFGHIKLMNPQRSTVWY"), length)
    members = np.tile(root, (n, 1))
    for member in members:
        member[RNG.integers(3, length - 2, changes)] = RNG.choice(root, changes)
    return ["".join(member) for member in members]


PROTEINS = family(20, 80, 20) + family(20, 120, 30)
RECEPTORS = pd.DataFrame(
    {
        "cdr3.alpha": family(20, 12, 2) + family(20, 14, 2),
        "v.alpha": RNG.choice(["TRAV5*01", "TRAV27*01"], 40),
        "cdr3.beta": family(20, 15, 2) + family(20, 13, 2),
        "v.beta": ["TRBV19*01"] * 20 + ["TRBV9*01"] * 20,
    }
)
OPTIONS = {"maps": "laplacian", "k": 2, "audit": False}


def test_proteins_are_mapped_added_and_found(tmp_path):
    de.map_sequences(PROTEINS[:-4], tmp_path / "s", **OPTIONS)
    store = de.add(tmp_path / "s", PROTEINS[-4:])
    np.testing.assert_array_equal(
        store.distances(), de.pairwise_distances(PROTEINS, metric="local")
    )
    assert de.clustering_accuracy([0] * 20 + [1] * 20, store.table()["laplacian_cluster"]) == 1
    hit = de.search(store, PROTEINS[25][30:90], n=1).iloc[0]
    assert (hit["row"], hit["identity"], hit["start"], hit["end"]) == (25, 1, 31, 90)
    with pytest.raises(de.InputError, match="these are nucleotides"):
        de.map_sequences(["ACGTACGT"] * 4, tmp_path / "t", metric="local")


def test_receptors_keep_both_chains_in_the_store(tmp_path):
    de.map_sequences(RECEPTORS[:-4], tmp_path / "s", **OPTIONS)
    store = de.add(tmp_path / "s", RECEPTORS[-4:])
    expected = sum(
        de.pairwise_distances(RECEPTORS[f"cdr3.{chain}"], metric="tcrdist").compute()
        + 40 * np.not_equal.outer(*[RECEPTORS[f"v.{chain}"].to_numpy()] * 2)
        for chain in ("alpha", "beta")
    )
    np.testing.assert_array_equal(store.distances(), expected)
    assert store.sequences() == RECEPTORS["cdr3.beta"].tolist()
    assert de.clustering_accuracy(RECEPTORS["v.beta"], store.table()["laplacian_cluster"]) == 1
    for query in RECEPTORS["cdr3.alpha"][7], RECEPTORS["cdr3.beta"][7], RECEPTORS[7:8]:
        hits = de.search(store, query, n=5)
        assert 7 in hits.loc[hits["distance"] == 0, "row"].tolist()

    with_bare = de.add(store, {"bare": RECEPTORS["cdr3.beta"][7]}).distances().compute()
    assert with_bare[40, 7] == with_bare[7, 40] == 0
