"""What goes in comes out, with only the corrections applied."""

import numpy as np
import pandas as pd

import daskembed as de
from daskembed.readers import read_sequences

DNA = de.datasets.make_sequences(12, 90, 2, seed=3).sort_values("label")["sequence"].tolist()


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
