import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pwseqdist.matrices import seqs2mat
from pwseqdist.nb_metrics import nb_vector_tcrdist

import daskembed as de
from daskembed.distances.tcrdist import TCRdist, gene_names, is_receptor_table

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def oracle(x, y):
    pairs = np.argwhere(np.ones((len(x), len(y)))) + np.array([0, len(x)])
    found = nb_vector_tcrdist(pairs, *seqs2mat(x + y), dist_weight=3, gap_penalty=12)
    return found.reshape(len(x), len(y))


cdr3s = st.lists(st.text(AMINO_ACIDS, min_size=1, max_size=30), min_size=1)


@given(cdr3s, cdr3s)
def test_kernel_equals_pwseqdist(x, y):
    np.testing.assert_array_equal(TCRdist().between(x, y), oracle(x, y))


def test_kernel_in_tiles_and_neighbours():
    rng = np.random.default_rng(0)
    x = ["".join(rng.choice(list(AMINO_ACIDS), n)) for n in rng.integers(8, 22, 1100)]
    expected = oracle(x, x)
    np.testing.assert_array_equal(de.pairwise_distances(x, metric="tcrdist"), expected)
    nearest = de.kneighbors_graph(x, 3, metric="tcrdist").data.reshape(-1, 3)
    np.testing.assert_array_equal(nearest, np.sort(expected)[:, 1:4])


BETA, ALPHA = "CASSIRSSYEQYF", "CAGAGSQGNLIF"


def receptors(*rows):
    table = pd.DataFrame(rows, columns=["cdr3_beta", "v_beta", "cdr3_alpha", "v_alpha"])
    sequences = [beta or alpha for beta, _, alpha, _ in rows]
    distance = TCRdist().for_records(sequences, table)
    items = distance.items_of(sequences, table)
    assert distance.sequences_of(items) == sequences
    return distance, items


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ((BETA, "Homsap TRBV19*02 F", ALPHA, "TRAV27*03"), 0),
        ((BETA, "TRBV9", ALPHA, "TRAV35"), 80),
        (("CASSIRSAYEQYF", "TRBV19", "CAGAGSWQGNLIF", "TRAV27"), 9 + 12),
        (("CASSIRSAYEQYF", "", ALPHA, "TRAV27"), 9 + 9),
        ((BETA, "TRBV19", "", ""), 0),
        (("CASSIRSAYEQYF", "TRBV19", "", ""), 9 + 18),
        (("", "", "CAGWWWWWWWIF", "TRAV35"), 124 + 150),
    ],
)
def test_chains_and_genes_add_up(other, expected):
    distance, items = receptors((BETA, "TRBV19*01", ALPHA, "TRAV27*01"), other)
    assert distance.between(items, items).tolist() == [[0, expected], [expected, 0]]


def test_receptors_with_no_chain_in_common_are_unrelated():
    distance, items = receptors((BETA, "", ALPHA, ""), (BETA, "", "", ""), ("", "", ALPHA, ""))
    assert distance.between(items[1:2], items).tolist() == [[0, 0, 300]]


def test_one_chain_with_genes():
    distance, items = receptors((BETA, "TRBV19", "", ""), ("CASSIRSAYEQYF", "TRBV9", "", ""))
    assert distance.between(items[:1], items).tolist() == [[0, 49]]


def test_a_bare_cdr3_meets_the_nearer_chain():
    distance, items = receptors((BETA, "TRBV19", ALPHA, "TRAV27"), ("", "", ALPHA, "TRAV9"))
    found = distance.between([ALPHA, "CASSIRSAYEQYF", items[0]], items)
    assert found[:, 0].tolist() == [0, 9, 0] and found[0, 1] == 0
    assert distance.alignment(ALPHA, items[0]).target == ALPHA


def test_alignment_puts_the_gap_in_its_fixed_place():
    distance, items = receptors((BETA, "", ALPHA, ""), (BETA, "", "CAGAGSWWQGNLIF", ""))
    found = distance.alignment(*items)
    assert (found.query, found.edits, found.coverage) == (f"{BETA}/CAGAGS--QGNLIF", 2, 1)


def test_other_sequences_beside_receptor_columns_are_no_receptors():
    table = pd.DataFrame({"cdr3_beta": [BETA], "cdr3_alpha": [ALPHA]})
    assert is_receptor_table([BETA], table) and not is_receptor_table(["GILGFVFTL"], table)
    with pytest.raises(de.InputError, match="compares CDR3s"):
        de.pairwise_distances(["A" * 1500, BETA], metric="tcrdist").compute()


def test_gene_names():
    calls = [
        "TRAV14/DV4*01",
        "trbv5-1",
        "TRBV6-2,TRBV6-3",
        "TRBV9(1203.5)",
        "Homsap IGHJ4*02 F",
        "",
    ]
    assert gene_names(calls) == ["TRAV14/DV4", "TRBV5-1", "TRBV6-2", "TRBV9", "IGHJ4", ""]
