"""What goes in comes out, with only the corrections applied."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import daskembed as de
from daskembed.readers import read_sequences

FAMILIES = de.datasets.make_sequences(40, 90, 2, seed=3).sort_values("label")
DNA = FAMILIES.groupby("label").head(6)["sequence"].tolist()


def mapped(path, text, **options):
    path.write_text(text)
    return de.map_sequences(path, path.with_suffix(".zarr"), maps="laplacian", **options)


def wrapped(sequence, width):
    return "\n".join(sequence[start : start + width] for start in range(0, len(sequence), width))


def test_a_fasta_comes_back_as_it_was_spelled(tmp_path):
    bodies = [wrapped(each.lower(), 30) for each in DNA]
    bodies[1] = wrapped(DNA[1].replace("T", "U"), 30) + "\n"
    bodies[2] = wrapped(DNA[2][:20] + "--" + DNA[2][20:].lower(), 50)
    bodies[3], bodies[4] = DNA[3], "not % a sequence"
    headers = [f"s{row} OS=Alphus OX=1" for row in range(12)]
    headers[5], headers[6] = "s5\tOS=Betus  OX=2 ", "s6"
    text = "".join(f">{header}\n{body}\n" for header, body in zip(headers, bodies, strict=True))
    store = mapped(tmp_path / "in.fa", text + ">empty\n", label_regex=r"OS=(\w+)")
    assert de.export(store, tmp_path / "out.fa").read_text() == text + ">empty\n"
    store.edits.set_label([5, 6], "Gammus")
    expected = text.replace("Betus", "Gammus").replace(">s6", ">s6 label=Gammus") + ">empty\n"
    assert de.export(store, tmp_path / "out.fa").read_text() == expected
    table = pd.read_csv(de.export(store, tmp_path / "out.csv"))
    assert table["sequence"][0] == DNA[0].lower() and not {"header", "spelling"} & set(table)


def test_an_airr_table_comes_back(tmp_path):
    table = pd.DataFrame(
        {
            "sequence_id": [f"r{row}" for row in range(12)],
            "sequence": DNA,
            "rev_comp": ["T", "F"] * 6,
            "sequence_alignment": [f"--{each}" for each in DNA],
            "duplicate_count": "2",
            "length": "long",
            "status": "NA",
            "family": ["one", "two"] * 6,
        }
    )
    store = mapped(tmp_path / "in.tsv", table.to_csv(sep="\t", index=False))
    store.edits.set_label([4], "two")
    table.loc[4, "family"] = "two"
    found = pd.read_table(de.export(store, tmp_path / "out.tsv"), dtype=str, na_filter=False)
    pd.testing.assert_frame_equal(found.iloc[:, :8], table)
    assert found["id"].equals(table["sequence_id"]) and set(found["status_daskembed"]) == {"ok"}
    again = read_sequences(tmp_path / "out.tsv")
    assert (
        again.table["label"].equals(table["family"])
        and again.sequences == read_sequences(table).sequences
    )


def test_an_export_that_is_mapped_again_gives_the_new_results(tmp_path):
    table = pd.DataFrame({"sequence": DNA, "status": "old", "laplacian_1": 99.0})
    store = mapped(tmp_path / "in.csv", table.to_csv(index=False))
    found = pd.read_csv(de.export(store, tmp_path / "out.csv"))
    assert set(found["status"]) == {"ok"} and set(found["laplacian_1_input"]) == {99}
    np.testing.assert_allclose(found["laplacian_1"], store.table()["laplacian_1"], rtol=1e-5)


@pytest.mark.parametrize(
    ("fields", "corrected"),
    [
        (
            "family_name=Alphidae; genus=7; genus_name=%sus; taxid=7; a gene",
            "family_name=Alphidae; genus_name=Bus; a gene",
        ),
        (
            '{"family_name":"Alphidae","genus_name":"%sus","taxid":7}',
            '{"family_name":"Alphidae","genus_name":"Bus"}',
        ),
    ],
)
def test_a_correction_goes_into_the_fields_of_obitools(tmp_path, fields, corrected):
    headers = [f"s{row} {fields % 'AB'[row // 6]}" for row in range(11)] + ["s11 count=2;"]
    store = mapped(tmp_path / "in.fa", "".join(map(">{}\n{}\n".format, headers, DNA)))
    store.edits.set_label([0, 11], "Bus")
    path = de.export(store, tmp_path / "out.fa")
    found = path.read_text().splitlines()[::2]
    assert found[:11] == [f">s0 {corrected}", *(f">{each}" for each in headers[1:11])]
    assert read_sequences(path).table["label"].tolist() == ["Bus", *["Aus"] * 5, *["Bus"] * 6]


def test_paired_chains_come_back_as_two_rows(tmp_path):
    cdr3s = [f"CASS{letter * 4}EQYF" for letter in "ADEFGHIKLMNPQRSTVWYC"]
    table = pd.DataFrame(
        {"cell_id": np.arange(20) // 2 + 1, "sequence": "ACGT", "junction_aa": cdr3s}
    )
    table["locus"] = ["TRA", "TRB"] * 10
    store = mapped(tmp_path / "in.tsv", table.to_csv(sep="\t", index=False))
    found = pd.read_table(de.export(store, tmp_path / "out.tsv"))
    pd.testing.assert_frame_equal(found.iloc[:, :4], table)


def test_added_records_keep_their_own_spelling(tmp_path):
    first = "".join(f">s{row}\n{wrapped(each, 40)}\n" for row, each in enumerate(DNA[:10]))
    second = f">t1\tnew\n{DNA[10].lower()}\n"
    (tmp_path / "more.fa").write_text(second)
    store = de.add(mapped(tmp_path / "in.fa", first), tmp_path / "more.fa")
    assert de.export(store, tmp_path / "out.fa").read_text() == first + second


ALPHUS = "Bacteria;Alphaota;Alphia;Alphidae;Alphales;Alphaceae;Alphus;Alphus prima"
BETUS = "Bacteria;Betaota;Betia;Betales;Betus;Betus prima"  # no family
REFERENCE = "".join(
    f">s{row};size=2 {ALPHUS if row < 6 else BETUS}\n{sequence}\n"
    for row, sequence in enumerate(DNA)
)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return mapped(tmp_path_factory.mktemp("reference") / "in.fa", REFERENCE)


def test_one_correction_changes_one_header(reference, tmp_path):
    store = de.open(shutil.copytree(reference.path, tmp_path / "copy.zarr"))
    store.edits.set_label([7], "Alphus")
    corrected = f"s7;size=2 {ALPHUS.rpartition(';')[0]}"
    expected = REFERENCE.replace(f"s7;size=2 {BETUS}", corrected)
    assert de.export(store, tmp_path / "out.fa").read_text() == expected
    table = pd.read_csv(de.export(store, tmp_path / "out.csv"))
    assert f"{table['id'][7]} {table['description'][7]}" == corrected


@pytest.mark.parametrize(
    ("style", "header"),
    [
        ("sintax", "s11;tax=d:Bacteria,p:Betaota,c:Betia,o:Betales,g:Betus,s:Betus_prima;"),
        ("dada2", "Bacteria;Betaota;Betia;Betales;unclassified_Betales;Betus;Betus prima;"),
        (
            "qiime",
            "s11 d__Bacteria; p__Betaota; c__Betia; o__Betales; f__; g__Betus; s__Betus prima",
        ),
    ],
)
def test_references_for_classifiers(reference, tmp_path, style, header):
    path = de.export(reference, tmp_path / "out.fa", style=style)
    assert path.read_text().endswith(f">{header}\n{DNA[11]}\n")
    taxonomy = tmp_path / "out.taxonomy.tsv" if style == "qiime" else None
    above_species = list(reference.ranks[:-1])
    found = read_sequences(path, metadata=taxonomy).table[above_species]
    assert found.to_dict("list") == reference.table(above_species).to_dict("list")


@pytest.mark.skipif(not shutil.which("vsearch"), reason="needs vsearch")
def test_vsearch_classifies_with_the_sintax_export(reference, tmp_path):
    database = de.export(reference, tmp_path / "db.fa", style="sintax")
    queries = de.export(reference, tmp_path / "queries.fa", style="label")
    command = ["vsearch", "--sintax", queries, "--db", database, "--threads", "1", "--quiet"]
    subprocess.run([*command, "--randseed", "1", "--tabbedout", tmp_path / "hits"], check=True)
    genera = pd.read_table(tmp_path / "hits", header=None)[1].str.extract(r"g:(\w+)")[0]
    assert genera.tolist() == reference.table()["genus"].tolist()


def test_representatives_carry_their_groups_sizes(reference, tmp_path):
    store = de.group(shutil.copytree(reference.path, tmp_path / "copy.zarr"), identity=0.6)
    path = de.export(store, tmp_path / "out.fa", representatives=True)
    found = read_sequences(path).table
    assert sorted(zip(found["genus"], found["abundance"], strict=True)) == [
        ("Alphus", 12),
        ("Betus", 12),
    ]


def test_columns_of_ranks_are_corrected(tmp_path):
    taxa = [["f__Alphaceae", "g__Alphus", "s__prima"]] * 6 + [["f__Betaceae", "g__Betus", "NA"]] * 6
    table = pd.DataFrame(taxa, columns=["Family", "Genus", "Species"]).assign(ASV=DNA)
    store = mapped(tmp_path / "in.csv", table.to_csv(index=False))
    store.edits.set_lineage([11], "Alphaceae;Alphus;Alphus prima")
    table.iloc[11, :3] = taxa[0]
    found = pd.read_csv(de.export(store, tmp_path / "out.csv"), na_filter=False)
    pd.testing.assert_frame_equal(found.iloc[:, :4], table)
