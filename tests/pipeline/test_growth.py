import numpy as np
import pandas as pd
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

import daskembed as de
from daskembed.distances.collection import reverse_complements
from daskembed.distances.edit import EditDistance

MAPS = {"maps": "isomap,laplacian", "audit": False}


def oracle(x, y):
    return cdist(list(x), list(y), scorer=Levenshtein.normalized_distance)


@pytest.fixture
def usable(parts):
    return parts.drop(index=7).reset_index(drop=True)


@pytest.mark.parametrize(("landmarks", "total"), [(None, None), (None, 920), (300, None)])
def test_add_places_new_records_and_moves_no_old_one(
    usable, tmp_path, landmarks, total, monkeypatch
):
    usable = usable[:total]  # a few new records do without the paths between the old ones
    old, new = usable[:900], usable[900:].assign(note="late")
    before = de.map_sequences(old, tmp_path / "s", landmarks=landmarks, **MAPS)
    table, n_old, computed, block = before.table(), before.info()["items"], [], EditDistance.block

    def counting(metric, rows, columns, diagonal=None):
        out = block(metric, rows, columns, diagonal)
        computed.append(0 if diagonal is None else (out > 0).sum())
        return out

    monkeypatch.setattr(EditDistance, "block", counting)
    store = de.add(before, new)
    n = store.info()["items"]
    assert sum(computed) == ((n - n_old) * 300 if landmarks else sum(range(n_old, n)))
    pd.testing.assert_frame_equal(store.table(table.columns, slice(900)), table, check_exact=True)
    assert store.table(["note"], [900, 0])["note"].tolist() == ["late", ""]
    for name, estimator in ("isomap", de.Isomap), ("laplacian", de.LaplacianEigenmaps):
        model = estimator(n_landmarks=landmarks).fit(old["sequence"])
        expected = np.vstack([model.embedding_, model.transform(new["sequence"])])
        np.testing.assert_allclose(
            store.coordinates(name), expected, atol=1e-4 * abs(expected).max()
        )
    np.testing.assert_array_equal(store.distances().compute(), oracle(*[usable["sequence"]] * 2))
    assert de.add(store, new).n_records == len(usable)
    assert de.map_sequences(old, tmp_path / "s", **MAPS).table().equals(store.table())


@pytest.mark.parametrize(("n_old", "both_strands"), [(12, False), (700, False), (700, True)])
def test_add_extends_the_neighbors_without_comparing_old_pairs(
    tmp_path, n_old, both_strands, monkeypatch
):
    rng = np.random.default_rng(0)  # short sequences, so that many distances tie
    x = list(dict.fromkeys("".join(rng.choice(list("ACGT"), n)) for n in rng.integers(8, 15, 900)))
    options = {"maps": "laplacian", "landmarks": 8, "both_strands": both_strands}
    before, searched = de.map_sequences(x[:n_old], tmp_path / "s", **options), []
    serves = EditDistance.kernel_serves

    def watching(metric, rows, columns, diagonal=None):
        searched.append((set(rows), set(columns)))
        return serves(metric, rows, columns, diagonal)

    with monkeypatch.context() as patch:
        patch.setattr(EditDistance, "kernel_serves", watching)
        patch.setattr("daskembed.pipeline.steps.quality.QualityStep.make", lambda *_: None)
        store = de.add(before, x[n_old:])
    old = set(x[:n_old])
    assert searched and not any(rows & old and columns & old for rows, columns in searched)

    items = store.array("sequences", "text")[:]
    expected = oracle(items, items)
    if both_strands:
        expected = np.minimum(expected, oracle(reverse_complements(items), items))
    np.fill_diagonal(expected, np.inf)
    order = np.argsort(expected, kind="stable")[:, :90]
    np.testing.assert_array_equal(store.array("neighbors", "indices")[:], order)
    np.testing.assert_array_equal(
        store.array("neighbors", "distances")[:], np.sort(expected)[:, :90]
    )


def test_an_abandoned_add_leaves_no_trace(usable, tmp_path):
    store = de.map_sequences(usable[:300], tmp_path / "s", **MAPS)

    def cancel(step, share):
        if step.startswith("Placing on laplacian"):
            raise de.Cancelled

    with de.progress.listening(cancel), pytest.raises(de.Cancelled):
        de.add(store, usable[300:])
    assert de.open(store).table().equals(store.table())
    kept = pd.concat([usable[:300], usable[1000:1100]])["sequence"]
    found = de.add(store, usable[1000:1100]).distances().compute()
    np.testing.assert_array_equal(found, oracle(kept, kept))


def test_tsne_and_its_added_points(tmp_path):
    table = de.datasets.make_sequences(260, 80, 4)
    store = de.add(de.map_sequences(table[:200], tmp_path / "s", maps="tsne"), table[200:])
    assert de.clustering_accuracy(table["label"], store.table()["tsne_cluster"]) == 1


def test_embed_and_cluster_redo_one_step(usable, tmp_path, written_at):
    store = de.map_sequences(usable[:200]["sequence"], tmp_path / "s", **MAPS)
    assert store.summary("clusters/laplacian")["k_from"] == "the best silhouette"
    before, laplacian = written_at(store.path), store.coordinates("laplacian")
    store = de.cluster(de.embed(store, "isomap", n_neighbors=12, dims=3), 7, maps="isomap")
    expected = de.Isomap(12, 3).fit_transform(usable[:200]["sequence"])
    np.testing.assert_allclose(store.coordinates("isomap"), expected, atol=1e-5)
    assert store.table()["isomap_cluster"].nunique() == 7
    assert (store.coordinates("laplacian") == laplacian).all() and written_at(store.path) == before


def test_search_by_id_sequence_and_file(clean, parts, tmp_path):
    query = parts["sequence"][10]
    expected = np.sort(np.delete(oracle([query], parts["sequence"])[0], 7))
    by_id, typed = de.search(clean, "seq11", 5), de.search(clean, query.lower(), 200)
    assert "seq11" not in by_id["id"].tolist() and typed["id"][0] == "seq11"
    np.testing.assert_array_equal(by_id["distance"], expected[1:6])
    np.testing.assert_array_equal(typed["distance"], expected[:200])
    (tmp_path / "q.fa").write_text(f">a\n{query}\n>b\nACGT\n")
    assert de.search(clean, str(tmp_path / "q.fa"), 2)["query"].tolist() == ["a", "a", "b", "b"]
    for bad in "seq0", "seq8", "absent.fasta":
        with pytest.raises(de.InputError):
            de.search(clean, bad)


def test_search_reports_the_strand(families, tmp_path):
    x = families(30, 60)
    store = de.map_sequences(x, tmp_path / "s", both_strands=True, **MAPS)
    hits = de.search(store, [x[4], *reverse_complements(x[4:5])], 1)
    assert hits[["row", "distance", "strand"]].values.tolist() == [[4, 0, "+"], [4, 0, "-"]]


def test_the_plan_follows_size_and_memory(families, tmp_path):
    x, path = families(12_000, 60), tmp_path / "s"
    assert de.map_sequences(x, path, dry_run=True).route == "exact"
    with de.computing(memory_limit="1GB"):
        assert de.map_sequences(x, path, dry_run=True).route == "landmark"
        with pytest.raises(de.InputError, match="--route landmark"):
            de.map_sequences(x, path, route="exact")
    assert not path.exists()
