import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from typer.testing import CliRunner

import daskembed as de
from daskembed.cli import app

LABELS = ["left"] * 30 + ["right"] * 30
POINTS = np.random.default_rng(0).normal(size=(60, 3)) + np.repeat([[0], [8]], 30, axis=0)
D = squareform(pdist(POINTS)).astype(np.float32)
IDS = [f"p{i}" for i in range(60)]


def test_a_matrix_of_our_own_distances_gives_the_same_map(families, tmp_path):
    x, options = list(dict.fromkeys(families(50, 60))), {"maps": "laplacian", "audit": False}
    computed = de.map_sequences(x, tmp_path / "a", metric="normalized_levenshtein", **options)
    given = de.map_sequences(x, tmp_path / "b", distances=de.pairwise_distances(x), **options)
    assert given.sequences() == x
    np.testing.assert_array_equal(given.distances(), computed.distances())
    np.testing.assert_allclose(
        given.coordinates("laplacian"), computed.coordinates("laplacian"), atol=1e-5
    )


def test_with_no_sequences_in_any_unit(tmp_path):
    labels = ["right", *LABELS[1:]]
    store = de.map_sequences(None, tmp_path / "a", distances=D, labels=labels, maps="laplacian")
    table = store.table()
    assert table["audit_score"].idxmax() == 0 and (table["status"] == "ok").all()
    assert de.clustering_accuracy(LABELS, table["laplacian_cluster"]) == 1
    larger = de.map_sequences(1024 * D, tmp_path / "b", metric="precomputed", maps="laplacian")
    np.testing.assert_allclose(
        larger.coordinates("laplacian"), store.coordinates("laplacian"), atol=1e-6
    )
    with pytest.raises(de.StoreError, match="other distances"):
        de.map_sequences(None, tmp_path / "a", distances=2 * D, labels=labels, maps="laplacian")


def test_pairs_on_the_landmark_route_outlive_their_file(tmp_path):
    pairs = pd.DataFrame(D, IDS, IDS).stack().loc[lambda distances: distances < 4]
    pairs.to_csv(tmp_path / "pairs.csv", header=False)
    pd.Series([*LABELS, "left"], [*IDS, "extra"]).to_csv(tmp_path / "labels.csv", header=False)
    command = f"sequences --distances {tmp_path}/pairs.csv --metadata {tmp_path}/labels.csv"
    options = f"-o {tmp_path}/s --landmarks 20 --maps laplacian --no-report"
    assert CliRunner().invoke(app, f"{command} {options}", catch_exceptions=False).exit_code == 0
    (tmp_path / "pairs.csv").unlink()

    store = de.open(tmp_path / "s")
    rows = pd.Index(store.table()["id"]).get_indexer(IDS)
    expected = np.where(D < 4, D, 2 * D[D < 4].max())
    np.testing.assert_allclose(store.distances(rows, rows), expected, rtol=1e-6)
    found = store.neighbor_graph(40)[rows][:, rows].tocoo()
    np.testing.assert_allclose(found.data, expected[found.coords], rtol=1e-6)
    assert (found.data < 4).sum() == (D < 4).sum() - 60 and found.nnz == 60 * 40
    assert de.search(store, "p7", n=1)["id"].item() == IDS[np.argsort(D[7])[1]]
    groups = de.group(store, max_distance=4, linkage="single").table().iloc[rows]
    assert (
        groups["label"].tolist() == LABELS and de.clustering_accuracy(LABELS, groups["group"]) == 1
    )


def test_what_needs_new_distances_is_refused(tmp_path):
    store = de.map_sequences(None, tmp_path / "s", distances=D, maps="laplacian")
    for attempt in de.add, de.search:
        with pytest.raises(de.InputError, match="none to a new sequence"):
            attempt(store, ["MKVLAAGW"])
    with pytest.raises(de.InputError, match="needs every record's sequence"):
        de.group(store, identity=0.9)
    assert de.open(tmp_path / "s").finished
    for options, message in [
        ({"distances": D, "metric": "infix"}, "takes the place of --metric"),
        ({"metric": "precomputed"}, "needs --distances"),
        ({}, "give the files"),
    ]:
        with pytest.raises(de.InputError, match=message):
            de.map_sequences(None, tmp_path / "t", **options)


def test_an_edit_follows_a_record_that_has_no_id(tmp_path):
    options = {"maps": "laplacian", "audit": False, "overwrite": True}
    de.map_sequences(None, tmp_path / "s", distances=D, **options).edits.set_label([3], "odd")
    turned = de.map_sequences(None, tmp_path / "s", distances=D[::-1, ::-1], **options)
    assert np.flatnonzero(turned.table()["label"] == "odd").tolist() == [56]
