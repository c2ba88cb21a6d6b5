"""Made-up files in the shapes that other tools write, each with its right reading."""

from pathlib import Path

import pandas as pd
import pytest
from Bio.Seq import reverse_complement

from daskembed.errors import InputError
from daskembed.readers import read_sequences

INPUTS = Path(__file__).parent / "inputs"
GENERA = ["Alphus", "Alphus", "Betus", "Betus"]


def read(name, metadata=None, **options):
    return read_sequences(INPUTS / name, metadata=metadata and INPUTS / metadata, **options)


@pytest.mark.parametrize(
    ("name", "metadata", "rank", "expected"),
    [
        ("kingdom_rank.gb", None, "genus", GENERA),
        ("four.fasta", "kingdom_rank.tsv", "phylum", ["Alphaota"] * 4),
        ("four.fasta", "pr2.tsv", "genus", GENERA),
        ("four.fasta", "silva132.tsv", "genus", GENERA),
        ("rdp_lineage.fasta", None, "genus", GENERA),
        ("bold.tsv", None, "genus", GENERA),
        ("four.fasta", "mothur.taxonomy", "genus", ["Alphus"] * 4),
        (
            "four.fasta",
            "greengenes_species.tsv",
            "species",
            ["Alphus brevis", "Alphus brevis", "Betus brevis", "Betus longa"],
        ),
        ("silva_missing_rank.fasta", None, "family", ["Alphaceae", "Betaceae", "", "Gammaceae"]),
        ("midori_raw.fasta", None, "family", ["Alphidae_14"] * 4),
        ("unite.fasta", None, "genus", ["Alphus", "Alphus", "", ""]),
    ],
)
def test_lineages(name, metadata, rank, expected):
    assert read(name, metadata, label_rank=rank).table["label"].tolist() == expected
    table = read(name, metadata).table
    assert table[rank].tolist() == expected
    assert table["label"].equals(table["genus"])


@pytest.mark.parametrize(
    ("name", "metadata", "expected"),
    [
        ("numbered.fasta", "numbered_meta.csv", ["beta", "beta", "alpha", "alpha"]),
        ("four.fasta", "header_repeats_meta.csv", ["Outgroup", "Group", "Group", "Outgroup"]),
        ("spaced.fasta", "spaced_meta.tsv", list("abab")),
        ("sized.fasta", "sized_meta.tsv", list("aabb")),
        ("uniprot.fasta", "uniprot_meta.tsv", list("aabb")),
    ],
)
def test_joins(name, metadata, expected):
    assert read(name, metadata).table["label"].tolist() == expected


@pytest.mark.parametrize(
    ("name", "column"), [("dada2_taxa.csv", "Genus"), ("na_genus.csv", "genus")]
)
def test_na_is_no_genus(name, column):
    labels = read(name, label_column=column).table["label"]
    assert labels.value_counts().to_dict() == {"Alphus": 8, "Betus": 8, "Gammus": 8, "": 6}


def test_na_is_no_peptide():
    table = read("mcpas.csv", sequence_column="CDR3.beta.aa", label_column="Epitope.peptide").table
    assert table["status"].value_counts().to_dict() == {"ok": 10, "empty sequence": 2}
    assert set(table["label"]) == {"AAGWLKTYV", "QQRMFDSPL", ""}


@pytest.mark.parametrize(
    ("name", "options", "column"),
    [
        ("iedb_epitopes.csv", {"skiprows": 1}, "Name"),
        ("iedb.csv", {"skiprows": 1}, "CDR3 Curated.1"),
        ("immunarch.tsv", {"sep": "\t"}, "CDR3.aa"),
        ("peptide_beside_tcr.tsv", {"sep": "\t"}, "cdr3_b_aa"),
    ],
)
def test_the_column_of_sequences(name, options, column):
    expected = pd.read_csv(INPUTS / name, **options)[column].tolist()
    assert read(name).sequences == expected and len(expected) == 8


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("iedb.csv", {"sequence_column": "CDR3 Curated"}, "columns 6 and 8 .* --sequence-column"),
        ("sbol3.nt", {}, "SBOL 3 is not read"),
    ],
)
def test_stops(name, options, cause):
    with pytest.raises(InputError, match=cause):
        read(name, **options)


def test_structure_is_no_protein():
    assert read("annotated.a3m").table["id"].tolist() == ["hit0", "hit1", "hit2", "hit3"]


def test_airr_rows_are_turned_round():
    rows = pd.read_table(INPUTS / "airr_rev_comp.tsv").itertuples()
    expected = [reverse_complement(r.sequence) if r.rev_comp == "T" else r.sequence for r in rows]
    assert read("airr_rev_comp.tsv").sequences == expected


def test_every_file_of_a_folder():
    assert read("mixed_folder").table["file"].value_counts().tolist() == [2] * 5


def test_missing_data():
    assert list(map(len, read("missing_data.phy").sequences)) == [16, 17, 16, 20]


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("locus_nodate.gb", ["pA1.1"]),
        ("locus_space.gb", ["pA1.1"]),
        ("locus_prokka.gb", ["NODE_7_length_40_cov_21.504200"]),
        ("snapgene", ["pFour", "pOne", "pThree", "pTwo"]),
    ],
)
def test_loose_genbank(name, ids):
    records = read(name)
    assert records.table["id"].tolist() == ids
    assert set(map(len, records.sequences)) == {40}
