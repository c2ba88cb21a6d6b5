import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zarr

import daskembed as de


@pytest.fixture(scope="session")
def parts():
    """Families of sequences, with copies, an empty record and some wrong labels."""
    table = de.datasets.make_sequences(1300, 70, 5, mislabelled=0.02).drop(columns="family")
    table.loc[::50, "sequence"] = table["sequence"][3]
    table.loc[7, "sequence"] = ""
    return table


@pytest.fixture(scope="session")
def parts_file(parts, tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "parts.csv"
    parts.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def clean(parts_file, tmp_path_factory):
    """An undisturbed run, to compare others with. Tests must not change it."""
    path = tmp_path_factory.mktemp("clean") / "parts.zarr"
    return de.map_sequences(parts_file, path, maps="isomap,laplacian")


@pytest.fixture(scope="session")
def assert_same():
    def check(path, expected):
        found = de.open(path)
        inputs = expected.info()["inputs"]
        assert found.results == expected.results and found.info()["inputs"] == inputs
        ours, theirs = (zarr.open_group(store.path, mode="r") for store in (found, expected))
        for array in (a for each in [*expected.results.values(), *inputs] for a in each["arrays"]):
            np.testing.assert_array_equal(ours[array][:], theirs[array][:], array)

    return check


@pytest.fixture(scope="session")
def written_at():
    """When each chunk of a store's distances was last written."""

    def stamps(path):
        chunks = Path(path, "distances/values/c").glob("*/*")
        return {chunk: chunk.stat().st_mtime_ns for chunk in chunks if chunk.name.isdigit()}

    return stamps


@pytest.fixture
def start():
    """Starts `python -m ...`, and kills whatever is left of it afterwards."""
    started = []

    def launch(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(
            subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **pipes | options)
        )
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.wait()
