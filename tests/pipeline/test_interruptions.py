"""Steps that are interrupted, repeated or overlapping."""

import logging
import shutil
from contextlib import contextmanager
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import zarr
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

import daskembed as de
from daskembed.pipeline.sequences import distances

FIRST = {"maps": "isomap", "k": 7}


@pytest.fixture(scope="module")
def records():
    return de.datasets.make_sequences(160, 50, 4, mislabelled=0.04).drop(columns="family")


@pytest.fixture(scope="module")
def made(records, tmp_path_factory):
    return de.map_sequences(records[:100], tmp_path_factory.mktemp("made") / "s.zarr", **FIRST)


@pytest.fixture
def path(made, tmp_path):
    return shutil.copytree(made.path, tmp_path / "s.zarr")


@contextmanager
def cancelled_at(step, share=0):
    def cancel(*report):
        if report == (step, share):
            raise de.Cancelled

    with de.progress.listening(cancel), pytest.raises(de.Cancelled):
        yield


def assert_right_distances(store):
    x = store.sequences()
    expected = cdist(x, x, scorer=Levenshtein.normalized_distance)
    np.testing.assert_array_equal(store.distances().compute(), expected)


def written(path):
    files = (file for file in Path(path).rglob("*") if file.is_file() and file.name.isdigit())
    return {file: file.stat().st_mtime_ns for file in files}


@pytest.mark.parametrize("cut_back", [False, True])
def test_a_cancelled_add_lends_its_distances_to_no_other(path, records, made, cut_back):
    with cancelled_at("Distances", 1):
        de.add(path, records[100:140])
    if cut_back:  # as a rerun under format 1 left it, with the rows still in their chunk
        zarr.open_array(path / "distances/values").resize(made.array("distances", "values").shape)
    de.map_sequences(records[:100], path, **FIRST)
    assert_right_distances(de.add(path, records[140:150]))
    store = de.add(path, records[150:])
    assert store.n_records == 120
    assert_right_distances(store)


@pytest.mark.parametrize("moment", ["before its check", "between its check and its write"])
def test_a_task_that_outlives_its_job_cannot_write(records, tmp_path, monkeypatch, moment):
    path, tasks = tmp_path / "s", []

    def keep(*task):
        tasks.append(task)
        raise de.Cancelled

    with monkeypatch.context() as patch, pytest.raises(de.Cancelled):
        patch.setattr(distances, "_fill_tiles", keep)
        de.map_sequences(records, path, costs=(2, 2, 1), **FIRST)
    store = de.map_sequences(records, path, overwrite=True, **FIRST)
    if moment == "before its check":
        with pytest.raises(de.StoreError, match="taken over"):
            distances._fill_tiles(*tasks[0])
    else:
        with monkeypatch.context() as patch:
            answers = iter([True, False])
            patch.setattr(type(tasks[0][0]), "_is_claimed", lambda _: next(answers))
            distances._fill_tiles(*tasks[0])
        with pytest.raises(de.DamagedStoreError):
            store.distances().compute()
        store = de.map_sequences(records, path, **FIRST)
    assert_right_distances(store)


@pytest.mark.parametrize("step", ["Fitting isomap", "Clustering isomap", "Judging the maps"])
def test_a_stopped_embed_ends_as_if_never_stopped(path, records, tmp_path, step):
    with cancelled_at(step):
        de.embed(path, n_neighbors=20)
    expected = de.map_sequences(records[:100], tmp_path / "t", n_neighbors=20, **FIRST)
    store = de.embed(path, n_neighbors=20)
    assert store.results == expected.results and store.table().equals(expected.table())


def test_a_reader_sees_one_version_or_an_error(path, made):
    store, outcomes = de.open(path), set()

    def read(*_):
        for reader in store.table, lambda: de.open(path).table():
            try:
                outcomes.add(reader().equals(made.table()))
            except de.StoreError as error:
                outcomes.add("unfinished" in str(error) or "has changed" in str(error) or None)
                outcomes.add(type(error))

    with de.progress.listening(read):
        de.cluster(path, 3)
    assert outcomes == {True, de.StoreError}
    with pytest.raises(de.StoreError, match="has changed since it was opened"):
        store.table()
    np.testing.assert_array_equal(store.coordinates("isomap"), made.coordinates("isomap"))


def test_the_first_command_repairs_a_store_that_was_changed_since(path, records):
    expected = de.cluster(path, 2).table()
    lost = path / "maps/isomap/coordinates/c/0/0"
    lost.unlink()
    before = written(path)
    assert de.map_sequences(records[:100], path, **FIRST).table().equals(expected)
    rewritten = {file for file, at in written(path).items() if before.get(file) != at}
    assert lost in rewritten and all(file.is_relative_to(path / "maps") for file in rewritten)


def test_any_command_repairs_what_it_needs(path, made):
    (path / "distances/values/c/0/0").unlink()
    (path / "audit/records/score/c/0").write_bytes(b"")
    store = de.embed(path, "laplacian")
    assert_right_distances(store)
    assert store.evidence().equals(made.evidence())


def test_overwrite_does_not_lose_added_records_unasked(path, records):
    de.add(path, records[100:])
    with pytest.raises(de.StoreError, match="60 added records"):
        de.map_sequences(records[:100], path, dims=3, overwrite=True)
    assert de.open(path).n_records == 160
    both = de.map_sequences(records, shutil.copytree(path, f"{path}2"), overwrite=True, **FIRST)
    assert both.n_records == 160
    dropped = de.map_sequences(records[:100], path, overwrite=True, drop_added=True, **FIRST)
    assert dropped.n_records == 100 and not (path / "records/1").exists()


def test_a_stopped_overwrite_resumes(path, records):
    with cancelled_at("Fitting isomap"):
        de.map_sequences(records, path, overwrite=True, **FIRST)
    before = written(path / "distances")
    de.map_sequences(records, path, overwrite=True, **FIRST)
    assert before and written(path / "distances") == before


@pytest.mark.parametrize("job", [de.map_sequences, de.map_expression])
@pytest.mark.parametrize(
    "way", ["other/../s.zarr/maps/in.csv", "link/in.csv", "s.zarr//maps/in.csv"]
)
def test_an_input_inside_the_store_is_refused(path, records, job, way):
    table = records if job is de.map_sequences else de.datasets.make_profiles()[:30]
    table.to_csv(path / "maps/in.csv", index=False)
    (path.parent / "other").mkdir()
    (path.parent / "link").symlink_to(path / "maps")
    with pytest.raises(de.InputError, match="inside the store"):
        job(f"{path.parent}/{way}", path, overwrite=True)
    assert (path / "maps/in.csv").exists()


def test_a_lazy_array_of_the_store_is_refused(path):
    with pytest.raises(de.InputError, match="inside the store"):
        de.map_expression(da.from_zarr(path / "neighbors/distances") + 1, path, overwrite=True)


def test_metadata_may_be_the_stores_own_export(records, tmp_path):
    source = records[:30].assign(length=1)
    first = de.map_sequences(source, tmp_path / "s", **FIRST)
    export = de.export(first, tmp_path / "table.csv", style="label")
    assert {"length", "length_input"} <= set(pd.read_csv(export))
    store = de.map_sequences(source, tmp_path / "s", metadata=export, overwrite=True, **FIRST)
    assert store.table()["length"].tolist() == source["sequence"].str.len().tolist()


@pytest.mark.parametrize("columns", [["id", "label", "sequence"], ["label", "sequence"]])
def test_add_skips_and_counts_stored_records(path, records, caplog, columns):
    with caplog.at_level(logging.INFO, "daskembed"):
        store = de.add(path, records[columns][90:110])
    assert store.sequences() == records["sequence"][:110].tolist()
    assert "Skipped 10 records" in caplog.text
    assert de.add(path, records[columns][95:105]).n_records == 110


def test_add_skips_stored_genes(tmp_path):
    genes = de.datasets.make_profiles()[::30]
    store = de.add(de.map_expression(genes[:40], tmp_path / "s", k=2, audit=False), genes[30:])
    assert store.table()["id"].tolist() == genes["id"].tolist()


def test_embed_gives_what_was_asked_for(path, records):
    ones = [de.embed(path, n_neighbors=k).coordinates("isomap") for k in (1, 1.0)]
    for k, found in zip((1, 1.0), ones, strict=True):
        expected = de.Isomap(k).fit_transform(records["sequence"][:100])
        np.testing.assert_allclose(found, expected, atol=1e-5)
    de.add(path, records[100:])
    usual, wider = (de.embed(path, "tsne", perplexity=p).coordinates("tsne") for p in (30, 45))
    assert not np.allclose(usual, wider)


def test_k_is_kept_and_counts_the_labels_as_they_stand(path):
    store = de.embed(path, "laplacian")
    assert store.summary("clusters/laplacian")["k"] == 7
    labels = store.table(["label"])["label"]
    store.edits.set_label(labels == "family 1", "family 2")
    assert de.cluster(path).summary("clusters/isomap")["k"] == labels.nunique() - 1


def test_reviewed_records_are_no_longer_suspects(path):
    store = de.open(path)
    suspects = store.evidence().query("verdict == 'suspect'")
    assert len(suspects)
    store.edits.set_label(suspects.index, suspects["suggested_label"], "accepted")
    assert set(store.evidence(suspects.index)["verdict"]) == {"reviewed"}
    assert "suspect" not in store.info()["results"]["audit"]["summary"]["verdicts"]
    store.edits.undo()
    assert store.summary("audit")["verdicts"]["suspect"] == len(suspects)


def test_options_of_the_other_kind_are_refused(path, records):
    with pytest.raises(de.InputError, match="--keep-order does not apply"):
        de.add(path, records[100:], keep_order=True)
    with pytest.raises(de.InputError, match="--landmarks must be 4 or more"):
        de.map_sequences(records, path, landmarks=-1)
