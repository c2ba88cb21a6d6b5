import shutil

import numpy as np
import pandas as pd
import pytest

import daskembed as de

AWKWARD_LABELS = ["</script><img src=x onerror=alert(1)>", "=1+1", r"$\nosuch{$", "_leading"]
AWKWARD_NOTES = ["@SUM(A1)", "-2+3", "-1.5", "+", 'a "b", c\td\ne', "007", "NA", "é\x01&", "{=1}"]


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A file of 200 records with awkward texts, a few wrong labels, a copy and an empty record."""
    table = de.datasets.make_sequences(200, 60, 4, seed=1)[["id", "label", "sequence"]]
    names = dict(zip(sorted(set(table["label"])), AWKWARD_LABELS, strict=True))
    table["label"] = table["label"].map(names)
    for row in 20, 40, 60:
        right = AWKWARD_LABELS.index(table.loc[row, "label"])
        table.loc[row, "label"] = AWKWARD_LABELS[right - 1]
    table.loc[1, ["id", "label", "sequence"]] = table.loc[0]
    table.loc[2, "sequence"], table.loc[3, "label"], table.loc[4, "id"] = "", "", "<b>two words"
    table["=note/s"] = AWKWARD_NOTES + [f"note {row}" for row in range(len(AWKWARD_NOTES), 200)]
    table["shift"] = np.arange(200) / 4 - 10
    path = tmp_path_factory.mktemp("input") / "parts.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def parts(source):
    return de.map_sequences(source, source.with_name("parts.zarr"), maps="isomap,laplacian")


@pytest.fixture
def editable(parts, tmp_path):
    return de.open(shutil.copytree(parts.path, tmp_path / "copy.zarr"))


@pytest.fixture(scope="session")
def genes(tmp_path_factory):
    """Rising, falling and peaked genes with no labels, on 3-D maps. The last cannot be mapped."""
    shapes = np.array([[1, 2, 4, 6, 8, 9], [9, 8, 6, 4, 2, 1], [1, 4, 9, 9, 4, 1]]).repeat(50, 0)
    values = shapes + np.random.default_rng(0).normal(0, 0.3, shapes.shape)
    values[-1] = 0
    ids = pd.Index([f"gene{row}" for row in range(150)], name="id")
    table = pd.DataFrame(values, ids, ["0h", "1h", "2h", "4h", "8h", "12h"])
    return de.map_expression(table, tmp_path_factory.mktemp("genes") / "genes.zarr", dims=3)
