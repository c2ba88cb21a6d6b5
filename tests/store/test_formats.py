"""Stores that were written in each released format still open, whole."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import daskembed as de


@pytest.mark.parametrize("kind", ["sequences", "expression"])
def test_format_1(tmp_path, kind):
    shutil.unpack_archive(Path(__file__).parent / "format1.zip", tmp_path)
    store = de.open(tmp_path / f"{kind}.zarr")
    found = pd.read_csv(io.StringIO(store.table().to_csv(index=False)))
    found = found.drop(columns="verdict", errors="ignore")  # the table has gained it since
    pd.testing.assert_frame_equal(found, pd.read_csv(tmp_path / f"{kind}.csv"))
    assert "edited" in found["label"].tolist() and len(store.evidence()) == len(found)
    nearest = np.nanmin(store.distances([0]).compute()[0, 1:])
    assert de.search(store, rows=[0])["distance"][0] == pytest.approx(nearest, abs=1e-6)

    new = ["ACGTACGTTTGACCA"] if kind == "sequences" else np.array([[1.0, 5, 2, 9]])
    grown = de.add(store, new)
    assert np.isfinite(grown.coordinates(grown.maps[0])[-1]).all()
