"""A store of lineages: its edits, the rank that it shows, and classifying by it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement
from typer.testing import CliRunner

import daskembed as de
from daskembed.cli import app
from daskembed.distances.infix import InfixDistance
from daskembed.neighbors.shortlist import Shortlists

RANKS = ["domain", "phylum", "family", "genus"]
HELD_OUT = slice(5, 162, 6)  # one gene of each genus


@pytest.fixture(scope="module")
def source(tree):
    given = tree.copy()
    given.loc[0, RANKS] = tree.loc[100, RANKS]
    given["taxonomy"] = given[RANKS].agg("; ".join, axis=1)
    return given.drop(index=tree.index[HELD_OUT])[["id", "taxonomy", "sequence"]]


@pytest.fixture(scope="module")
def made(source, tmp_path_factory):
    return de.map_sequences(source, tmp_path_factory.mktemp("tree") / "s.zarr", maps="laplacian")


@pytest.fixture
def store(made, tmp_path):
    return de.open(shutil.copytree(made.path, tmp_path / "s.zarr"))


def lineage(store, name):
    return store.table(["lineage"], name)["lineage"].item()


def files(store):
    return {path: path.stat().st_mtime_ns for path in Path(store.path).rglob("*") if path.is_file()}


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_accepting_a_suggestion_mends_the_whole_lineage(store):
    columns = ["label", "phylum", "verdict", "suspect_rank"]
    assert store.table(columns, "s0").iloc[0].tolist() == ["Bfyus", "Bota", "suspect", "phylum"]
    assert store.summary("audit")["suspect_ranks"] == {"phylum": 1}
    store.edits.accept("s0")
    assert lineage(store, "s0") == "Bacteria;Aota;Adaceae;Adxus"
    assert store.table(columns[:3], "s0").iloc[0].tolist() == ["Adxus", "Aota", "reviewed"]
    assert store.summary("audit")["suspect_ranks"] == {}
    store.edits.undo()
    store.edits.reject("s0")
    assert lineage(store, "s0") == "Bacteria; Bota; Bfaceae; Bfyus"


@pytest.mark.parametrize(
    ("name", "label", "rank", "expected"),
    [
        ("s6", "Bdxus", None, "Bacteria;Bota;Bdaceae;Bdxus"),
        ("s6", "Newus", None, "Bacteria;Aota;Adaceae;Newus"),
        ("s6", "Cdaceae", None, "Bacteria;Cota;Cdaceae"),  # its genus belongs elsewhere
        ("s162", "Adaceae", "family", "Bacteria;Aota;Adaceae;Solus"),  # its genus moves with it
        ("s6", "Newaceae", "family", "Bacteria;Aota;Newaceae;Adyus"),
        ("s6", None, "family", "Bacteria;Aota"),
        ("s6", "d__Bacteria; p__Cota; g__Newus", None, "Bacteria;Cota;;Newus"),
    ],
)
def test_setting_a_name(store, name, label, rank, expected):
    store.edits.set_label(name, label, rank=rank)
    assert lineage(store, name) == expected


def test_a_name_with_two_homes_needs_its_lineage(store):
    store.edits.set_lineage(["s6", "s7"], ["Bacteria;Aota;Adaceae;Twin", "Bacteria;Bota;;Twin"])
    with pytest.raises(de.InputError, match="several places"):
        store.edits.set_label("s130", "Twin")


def test_a_table_of_corrections_is_one_edit_or_none(store, tmp_path):
    table = tmp_path / "fixes.csv"
    table.write_text("id,genus,lineage\ns6,Bdxus,\ns7,,Bacteria;Cota\ns8,Adyus,\nabsent,Bdxus,\n")
    with pytest.raises(de.InputError, match="absent"):
        run("edit", store.path, table)
    assert store.edits.history().empty
    table.write_text(table.read_text().removesuffix("absent,Bdxus,\n"))
    assert "Edited 2 records" in run("edit", store.path, table)
    assert store.edits.current()["lineage"].tolist() == [
        "Bacteria;Bota;Bdaceae;Bdxus",
        "Bacteria;Cota",
    ]
    assert "2 records" in run("edit", store.path, "--undo")
    assert store.edits.current().empty


def test_showing_another_rank_recomputes_nothing_and_keeps_edits(store, source):
    before = files(store)
    shown = de.map_sequences(source, store.path, maps="laplacian", label_rank="family")
    changed = {path for path, time in files(shown).items() if before.get(path) != time}
    assert {path for path in changed if "lock" not in path.parts} == {Path(store.path, "zarr.json")}
    assert shown.results == store.results
    assert shown.table(["label", "suggested_label"], "s0").iloc[0].tolist() == [
        "Bfaceae",
        "Adaceae",
    ]

    shown.edits.set_label("s6", "Newaceae")
    again = de.map_sequences(source[::-1], store.path, maps="laplacian", overwrite=True)
    assert again.table(["label", "family"], "s6").iloc[0].tolist() == ["Adyus", "Newaceae"]


def test_a_record_added_with_one_name_takes_its_lineage(store, tree):
    added = de.add(store, {"new": tree["sequence"][5]}, labels=["Adxus"])
    assert lineage(added, "new") == "Bacteria;Aota;Adaceae;Adxus"


def test_classify_names_genes_fragments_and_either_strand_and_only_reads(store, tree):
    held_out, before = tree[HELD_OUT], files(store)
    genes = held_out["sequence"].tolist()
    forms = {"+": [gene[100:330] for gene in genes], "-": list(map(reverse_complement, genes))}
    for strand, sequences in forms.items():
        named = de.classify(store, sequences)
        assert named[RANKS].to_numpy().tolist() == held_out[RANKS].to_numpy().tolist()
        assert set(named["strand"]) == {strand}
    assert files(store) == before


def test_classify_leaves_blank_what_it_cannot_know(store, tree):
    rng = np.random.default_rng(1)
    noise = ["".join(rng.choice(list("ACGT"), size)) for size in (12, 25, 60, 150, 400)]
    siblings = tree["sequence"][[5, 11, 17]].tolist()
    novel = [max(letters, key=letters.count) for letters in zip(*siblings, strict=True)]
    novel[::20] = rng.choice(list("ACGT"), 20)  # another descendant of their ancestor
    named = de.classify(store, [*noise, "", "".join(novel)])
    assert named["lineage"].tolist() == [""] * 6 + ["Bacteria;Aota;Adaceae"]
    assert named["status"][5] == "empty sequence"


def test_classify_follows_edits_and_does_not_hear_suspects(store, tree):
    query = [tree["sequence"][0]]
    assert de.classify(store, query)["label"].item() == "Adxus"
    store.edits.set_label([f"s{row}" for row in range(5)], "Bacteria;Aota;Adaceae;Newus")
    assert de.classify(store, query)[["label", "nearest"]].iloc[0].tolist() == ["Newus", "s0"]


def test_classify_streams_a_file_into_a_table(store, tree, tmp_path):
    reads, output = tmp_path / "reads.fasta", tmp_path / "names.tsv"
    reads.write_text("".join(f">{r.id}\n{r.sequence}\n" for r in tree[HELD_OUT].itertuples()))
    assert "genus 27" in run("classify", store.path, reads, "-o", output)
    written = pd.read_csv(output, sep="\t")
    assert written[["id", "genus"]].equals(tree[HELD_OUT][["id", "genus"]].reset_index(drop=True))
    with pytest.raises(de.InputError, match="is being read"):
        run("classify", store.path, output, "-o", output)


def test_shortlists_hold_the_true_nearest_at_its_true_distance(tree):
    references = tree["sequence"].drop(index=tree.index[HELD_OUT]).tolist()
    queries = [gene[50:] for gene in tree["sequence"][HELD_OUT]]
    found = Shortlists(references, InfixDistance()).nearest(queries, 10)
    true = de.pairwise_distances(queries, references, metric="infix").compute()
    np.testing.assert_array_equal(found.distances, np.take_along_axis(true, found.indices, axis=1))
    np.testing.assert_array_equal(found.distances[:, :5], np.sort(true)[:, :5])
