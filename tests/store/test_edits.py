"""An edit stays with its record and its label, or is set aside."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import daskembed as de

QUICK = {"maps": "laplacian", "audit": False, "overwrite": True}


@pytest.fixture
def records():
    return de.datasets.make_sequences(12, 30, 2).drop(columns="family")


@pytest.fixture
def store(records, tmp_path):
    return de.map_sequences(records, tmp_path / "s.zarr", **QUICK)


def edited(store, column):
    return store.table([column], store.edits.current().index)[column].tolist()


def test_a_store_that_was_overwritten_refuses_edits(store, records):
    de.map_sequences(records[::-1], store.path, **QUICK)
    with pytest.raises(de.StoreError, match="has changed"):
        store.edits.set_label([0], "new")
    assert de.open(store).edits.history().empty


def test_records_without_ids_are_told_apart_by_any_column(records, tmp_path):
    table = pd.concat([records[:1], records]).drop(columns="id").reset_index(drop=True)
    table["donor"] = [f"d{row}" for row in range(len(table))]
    de.map_sequences(table, tmp_path / "s", **QUICK).edits.set_label(0, "new")
    assert edited(de.map_sequences(table[::-1], tmp_path / "s", **QUICK), "donor") == ["d0"]
    for corrected in table[1:], table.assign(label=["other", *table["label"][1:]]):
        store = de.map_sequences(corrected, tmp_path / "s", **QUICK)
        assert edited(store, "donor") == [] and len(store.edits.unmatched()) == 1


def test_a_record_with_an_id_keeps_its_edit_when_other_columns_change(store, records):
    store.edits.set_label("seq3", "new")
    assert edited(de.map_sequences(records.assign(note="x"), store.path, **QUICK), "id") == ["seq3"]


def test_an_edit_belongs_to_the_column_that_it_was_made_on(records, tmp_path):
    table = records.drop(columns="label").assign(kind=["a", ""] * 6, site=["b", ""] * 6)

    def made(column):
        return de.map_sequences(table, tmp_path / "s", label_column=column, **QUICK)

    made("kind").edits.set_label([0, 1], "new")
    assert edited(made("site"), "label") == []
    assert edited(made("kind"), "label") == ["new", "new"]


def test_a_correction_in_the_source_wins(store, records):
    store.edits.set_label(0, records["label"][0], "rejected")
    records.loc[0, "label"] = "corrected"
    assert de.map_sequences(records, store.path, **QUICK).table()["label"][0] == "corrected"


def test_a_damaged_edit_is_named_and_skipped(store, caplog):
    store.edits.set_label(0, "lost")
    (file,) = Path(store.path).glob("edits/*/zarr.json")
    store.edits.set_label(1, "kept")
    file.write_bytes(b"")
    assert edited(de.open(store), "label") == ["kept"] and file.parent.name in caplog.text


def test_a_store_zipped_at_its_root_has_its_edits(store, tmp_path):
    store.edits.set_label(2, "new")
    archive = shutil.make_archive(tmp_path / "store", "zip", store.path)
    assert de.open(f"zip://::{archive}").table().equals(store.table())


def test_missing_labels_are_blank_and_a_short_mask_is_refused(store):
    store.edits.set_label([0, 1], [None, np.nan])
    store.edits.set_label(2, None)
    assert edited(store, "label") == ["", "", ""]
    with pytest.raises(de.InputError, match="mask"):
        store.edits.set_label(np.array([True, False]), "new")


def test_ids_serve_wherever_rows_do(store):
    assert store.table(rows=["seq5", "seq2"]).equals(store.table(rows=[4, 1]))
    assert store.sequences("seq1") == store.sequences(0)
    assert store.distances("seq1", ["seq2"]).compute() == store.distances(0, 1).compute()
    with pytest.raises(de.InputError, match="'absent'"):
        store.coordinates("laplacian", "absent")
