import shutil
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import zarr
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

import daskembed as de
from daskembed.store.writer import held

MAPS = {"maps": "isomap,laplacian"}
QUICK = {"maps": "laplacian", "audit": False}


@pytest.fixture
def copy(clean, tmp_path):
    return shutil.copytree(clean.path, tmp_path / "copy [1].zarr")


def test_table_has_every_record_in_order(clean, parts):
    table = clean.table()
    assert table["id"].tolist() == parts["id"].tolist()
    assert table.loc[7, "status"] == "empty sequence" and np.isnan(table.loc[7, "isomap_1"])
    ok = table["status"] == "ok"
    expected = de.Isomap().fit_transform(parts["sequence"][ok])
    np.testing.assert_allclose(table.loc[ok, ["isomap_1", "isomap_2"]], expected, atol=1e-6)
    assert de.clustering_accuracy(table["label"][ok], table["laplacian_cluster"][ok]) > 0.95
    pd.testing.assert_frame_equal(clean.table(rows=[9, 7, 2]), table.loc[[9, 7, 2]])
    assert clean.sequences() == parts["sequence"].tolist()


def test_distances_through_daskembed_and_through_plain_zarr(clean, parts):
    expected = cdist(parts["sequence"], parts["sequence"], scorer=Levenshtein.normalized_distance)
    expected[7] = expected[:, 7] = np.nan
    np.testing.assert_array_equal(clean.distances().compute(), expected)
    lower = da.from_zarr(clean.path, "distances/values")
    index = zarr.open_group(clean.path, mode="r")["records/0/index"][8:]
    np.testing.assert_array_equal(
        da.fmax(lower, lower.T).compute()[index][:, index], expected[8:, 8:]
    )


def test_neighbor_graph(clean, parts):
    kept = np.delete(np.arange(len(parts)), 7)
    expected = de.kneighbors_graph(parts["sequence"][kept], 15)
    graph = clean.neighbor_graph(15)
    np.testing.assert_array_equal(graph.indices, kept[expected.indices])
    np.testing.assert_array_equal(graph.data, expected.data)


def test_shuffled_input_gives_the_same_maps_and_clusters(clean, parts, tmp_path):
    shuffled = de.map_sequences(
        parts.sample(frac=1, random_state=0), tmp_path / "s", **MAPS, audit=False
    )
    columns = [name for name in clean.columns if name.startswith(("id", "isomap", "laplacian"))]
    found, expected = (s.table(columns).set_index("id").sort_index() for s in (shuffled, clean))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_a_rerun_that_differs_is_refused(copy, clean, parts_file, parts, assert_same):
    for source, options, cause in [
        (parts_file, {"sigma": 0.5}, r"sigma 0.3 \(not 0.5\)"),
        (parts_file, {"k": 3}, "k None"),
        (parts_file, {"both_strands": True}, "both_strands"),
        (parts_file, {"route": "landmark"}, "route exact"),
        (parts[1:], {}, "other sequences"),
        (parts.assign(label="x"), {}, "other labels"),
    ]:
        with pytest.raises(de.StoreError, match=cause):
            de.map_sequences(source, copy, **MAPS, **options)
    for source, options in (parts[:2], {}), (parts, {"dims": 7}), ("absent.fasta", {}):
        with pytest.raises(de.InputError):
            de.map_sequences(source, copy, overwrite=True, **options)
    assert_same(copy, clean)


def test_overwrite_spares_a_folder_that_is_not_a_store(parts, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(de.StoreError, match="not a daskembed store"):
        de.map_sequences(parts, tmp_path, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_two_jobs_on_one_store(copy, parts_file):
    with held(str(copy)), pytest.raises(de.StoreError, match="another job"):
        de.map_sequences(parts_file, copy, **MAPS)


@pytest.mark.parametrize("harm", [Path.unlink, lambda p: p.write_bytes(p.read_bytes()[:-9])])
def test_damage_is_named_and_repaired(copy, clean, parts_file, harm, assert_same, written_at):
    for chunk, read in {
        "distances/values/c/1/0": lambda store: store.distances().compute(),
        "maps/isomap/coordinates/c/0/0": de.Store.table,
        "records/0/table/id/c/0": lambda store: store.table(["id"]),
        "sequences/text/c/1": de.Store.sequences,
    }.items():
        harm(copy / chunk)
        with pytest.raises(de.DamagedStoreError, match=chunk):
            read(de.open(copy))
    before = written_at(copy)
    de.map_sequences(parts_file, copy, **MAPS)
    assert_same(copy, clean)
    rewritten = {chunk for chunk, at in written_at(copy).items() if before.get(chunk) != at}
    assert rewritten == {copy / "distances/values/c/1/0"}


def test_a_missing_tile_is_nan_to_plain_zarr(copy):
    (copy / "distances/values/c/1/0").unlink()
    assert np.isnan(zarr.open_array(copy / "distances/values")[-1, 0])


@pytest.mark.parametrize("step", ["Distances", "Fitting laplacian", "Auditing labels"])
def test_a_cancelled_job_is_unfinished_and_resumes(clean, parts_file, tmp_path, step, assert_same):
    def cancel(name, share):
        if name == step:
            raise de.Cancelled

    with de.progress.listening(cancel), pytest.raises(de.Cancelled):
        de.map_sequences(parts_file, tmp_path / "s", **MAPS)
    with pytest.raises(de.StoreError, match="unfinished"):
        de.open(tmp_path / "s")
    assert_same(de.map_sequences(parts_file, tmp_path / "s", **MAPS), clean)


def test_edits_have_history_and_undo(copy, parts):
    edits = de.open(copy).edits
    edits.set_label([2, 5], "new")
    edits.set_label(5, "newer", "accepted")
    table = de.open(copy).table(rows=[1, 2, 5])
    assert table["label"].tolist() == [parts["label"][1], "new", "newer"]
    assert table["original_label"].tolist() == parts["label"][[1, 2, 5]].tolist()
    assert table["review"].tolist() == ["", "set", "accepted"]
    assert de.open(copy).edits.undo().tolist() == [5]
    assert edits.current()["label"].to_dict() == {2: "new", 5: "new"}
    assert edits.history()["undone"].tolist() == [False, False, True]


@pytest.mark.parametrize("columns", [["id", "label", "sequence"], ["label", "sequence"]])
def test_edits_follow_their_records_through_an_overwrite(parts, tmp_path, columns):
    parts = parts[columns][:40]
    de.map_sequences(parts, tmp_path / "s", **QUICK).edits.set_label([1, 20], ["gone", "kept"])
    store = de.map_sequences(parts[:1:-1], tmp_path / "s", overwrite=True, **QUICK)
    assert store.edits.current()["label"].to_dict() == {19: "kept"}
    assert store.edits.unmatched()["label"].tolist() == ["gone"]


def test_the_next_audit_sees_edits(copy):
    store = de.open(copy)
    suspects = store.evidence().query("verdict == 'suspect'")
    assert len(suspects) > 10
    store.edits.set_label(suspects.index, suspects["suggested_label"], "accepted")
    assert (de.audit(copy).evidence(suspects.index)["verdict"] == "suspect").mean() < 0.2


def test_a_newer_format_is_refused(copy):
    root = zarr.open_group(copy)
    root.attrs["daskembed"] |= {"format": 99}
    with pytest.raises(de.StoreError, match="upgrade"):
        de.open(copy)


def test_repr(clean):
    assert "1,300" in repr(clean) and "isomap, laplacian" in clean._repr_html_()
