import json
import subprocess
import sys
from pathlib import Path

import napari_daskembed
import numpy as np
import pandas as pd
import pytest
import zarr
from napari_daskembed.layers import map_layers
from napari_daskembed.reader import get_reader
from npe2 import PluginManifest

import daskembed as de


def test_the_manifest_is_valid_and_its_commands_import(qapp):
    manifest = PluginManifest.from_distribution("daskembed")
    manifest.validate_imports()
    assert len(manifest.contributions.widgets) == 4


def test_only_stores_are_claimed(sequence_store, tmp_path):
    zarr.open_group(tmp_path / "image.ome.zarr", mode="w", attributes={"ome": {"multiscales": []}})
    zarr.open_group(tmp_path / "old.zarr", mode="w", zarr_format=2)
    for other in "image.ome.zarr", "old.zarr", "absent.zarr", ".":
        assert get_reader(str(tmp_path / other)) is None
    assert get_reader([sequence_store] * 2) is None
    assert get_reader(sequence_store) is not None


def test_reading_needs_no_qt(sequence_store):
    code = (
        "import sys; from napari_daskembed.reader import get_reader;"
        "print(len(get_reader(sys.argv[1])(sys.argv[1])), 'qtpy.QtWidgets' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code, sequence_store], capture_output=True)
    assert done.stdout.split() == [b"2", b"False"], done.stderr


def test_each_map_is_a_layer_of_the_records_that_have_a_place(sequence_store):
    store = de.open(sequence_store)
    table = store.table().query("status == 'ok'")
    layers = map_layers(sequence_store)
    assert [options["visible"] for _, options, _ in layers] == [False, True]
    for data, options, kind in layers:
        assert kind == "points"
        assert np.array_equal(data[:, ::-1], store.coordinates(options["name"], table.index))
        pd.testing.assert_frame_equal(options["features"][table.columns], table)
        assert 0.002 < options["size"] / np.ptp(data, axis=0).max() < 0.02


def test_an_unfinished_store_is_refused_before_any_window(sequence_store):
    root = Path(sequence_store, "zarr.json")
    manifest = json.loads(root.read_text())
    manifest["attributes"]["daskembed"]["finished"] = False
    root.write_text(json.dumps(manifest))
    with pytest.raises(de.StoreError, match="unfinished"):
        get_reader(sequence_store)(sequence_store)
    with pytest.raises(de.StoreError, match="unfinished"):
        napari_daskembed.view(sequence_store)


def test_a_lost_chunk_is_named(sequence_store):
    Path(sequence_store, "maps/isomap/coordinates/c/0/0").unlink()
    with pytest.raises(de.DamagedStoreError, match="maps/isomap/coordinates/c/0/0"):
        napari_daskembed.view(sequence_store)
