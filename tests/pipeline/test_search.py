import edlib
import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement

import daskembed as de
from daskembed.errors import InputError

J23100 = "TTGACGGCTAGCTCAGTCCTAGGTACAGTGCTAGC"
R0040 = "TCCCTATCAGTGATAGAGATTGACATCCCTATCAGTGATAGAGATACTGAGCAC"
QUICK = {"maps": "laplacian", "audit": False}
rng = np.random.default_rng(0)


def dna(length):
    return "".join(rng.choice(list("ACGT"), length))


def substituted(sequence, places):
    return "".join("CA"[base == "C"] if i in places else base for i, base in enumerate(sequence))


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Devices 0 to 13 hold the promoter after 100 letters, and 14 holds a variant."""
    inserts = [J23100] * 12 + [reverse_complement(J23100)] * 2 + [substituted(J23100, [5, 20])]
    devices = [dna(100) + insert + dna(40 * i) for i, insert in enumerate(inserts)]
    table = pd.DataFrame({"sequence": [*devices, J23100[:15], *map(dna, range(30, 600, 60))]})
    table["id"] = [f"BBa_{i}" for i in table.index]
    table["short_desc"] = [f"device number {i}" for i in table.index]
    return de.map_sequences(table, tmp_path_factory.mktemp("parts") / "s", **QUICK)


@pytest.fixture(scope="module")
def genes(tmp_path_factory):
    """Copies of one gene, as given: the fourth is reversed."""
    root = dna(400)
    x = [substituted(root, rng.choice(400, 30))[i : 400 - i] for i in range(20)]
    x[3] = reverse_complement(x[3])
    table = pd.DataFrame({"id": [f"g{i}" for i in range(20)], "sequence": x})
    return x, de.map_sequences(table, tmp_path_factory.mktemp("genes") / "s", **QUICK)


def test_contains_lists_every_holder_on_either_strand_and_then_variants(parts):
    hits = de.search(parts, J23100.lower(), contains=True)
    assert hits["row"].tolist() == list(range(15))
    assert hits["strand"].tolist() == [*"+" * 12, *"--+"]
    assert (hits["start"] == 101).all() and (hits["end"] == 135).all()
    assert hits["identity"].tolist() == pytest.approx([1] * 14 + [33 / 35])
    assert hits["distance"].iloc[-1] == pytest.approx(2 / 35) and (hits["coverage"] == 1).all()
    assert hits["description"][3] == "device number 3"
    assert len(de.search(parts, J23100, 5, contains=True)) == 5
    assert len(de.search(parts, J23100, contains=True, mismatches=1)) == 14
    assert len(de.search(parts, "BBa_15", contains=True, mismatches=0)) == 15


def test_nothing_found_is_an_empty_table(parts):
    hits = de.search(parts, R0040, contains=True)
    assert hits.empty and list(hits) == list(de.search(parts, R0040))


def test_several_ids_and_sequences_at_once(parts):
    hits = de.search(parts, ["BBa_2", J23100, "BBa_1"], 2)
    assert hits["query"].tolist() == ["BBa_2"] * 2 + ["query 2"] * 2 + ["BBa_1"] * 2
    pd.testing.assert_frame_equal(de.search(parts, "BBa_2,BBa_1"), de.search(parts, rows=[2, 1]))


@pytest.mark.parametrize("word", ["Escherichia", "mantis", "bba_1", ["BBa_1", "promoter"]])
def test_a_word_is_no_sequence(parts, word):
    with pytest.raises(InputError, match="is not an ID in the store, a file or a nucleotide"):
        de.search(parts, word)


@pytest.mark.parametrize("contains", [False, True])
@pytest.mark.parametrize("row", [2, 3])
@pytest.mark.parametrize("strand", "+-")
def test_places_and_strands_are_those_of_the_inputs(genes, row, strand, contains):
    x, store = genes
    read = substituted(x[row][50:250], [100])
    query = read if strand == "+" else reverse_complement(read)
    best = de.search(store, query, contains=contains, alignments=True).iloc[0]
    assert best[["row", "start", "end", "strand"]].tolist() == [row, 51, 250, strand]
    assert best[["identity", "distance", "coverage"]].tolist() == pytest.approx([0.995, 0.005, 1])
    assert best["alignment"].edits == 1


def test_the_nearest_are_those_of_edlib(genes):
    _, store = genes
    x = store.sequences()
    hits = de.search(store, x[0], 20)
    expected = [edlib.align(each, x[0], "HW")["editDistance"] / len(each) for each in x]
    np.testing.assert_allclose(hits["distance"], np.sort(expected), rtol=1e-6)
    assert hits["coverage"].min() < 0.92
    assert (de.search(store, "g3")["strand"] == "-").all()


def test_a_store_of_the_users_distances(tmp_path):
    x = [*map(dna, range(50, 59)), dna(9) + J23100]
    matrix = abs(np.arange(10)[:, None] - np.arange(10)) / 10
    store = de.map_sequences(x, tmp_path / "a", distances=matrix, **QUICK)
    assert de.search(store, J23100, contains=True)[["row", "start"]].values.tolist() == [[9, 10]]
    bare = de.map_sequences(None, tmp_path / "b", distances=matrix, **QUICK)
    assert de.search(bare, rows=[0], n=2)["row"].tolist() == [1, 2]
    with pytest.raises(InputError, match="distances alone"):
        de.search(bare, J23100, contains=True)


def test_a_repeated_record_is_one_query_and_a_flag_is_no_description(tmp_path):
    x = [dna(50) for _ in range(5)]
    table = pd.DataFrame({"id": [*"abcde", "a"], "sequence": [*x, x[0]], "productive": "yes"})
    hits = de.search(de.map_sequences(table, tmp_path / "s", **QUICK), "a", 1)
    assert hits[["row", "distance", "description"]].values.tolist() == [[5, 0, ""]]
