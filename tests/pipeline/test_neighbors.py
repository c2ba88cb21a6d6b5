"""The approximate graph and the communities in a store, on a set that is taken to be large."""

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

import daskembed as de
from daskembed.cli.summary import describe
from daskembed.neighbors import costs
from daskembed.neighbors.visits import Round

JOB = {"maps": "laplacian", "landmarks": 200, "metric": "normalized_levenshtein", "k": 2}


@pytest.fixture(scope="module", autouse=True)
def costly_pairs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(costs, "_LEAF_SIZES", (64,))
        patch.setattr(costs.Costs, "prefer_exact", lambda self, *_, **__: self.always_exact)
        yield


@pytest.fixture(scope="module")
def sequences():
    return de.datasets.make_tree_sequences(3600, 50, divergence=0.6)["sequence"].unique().tolist()


@pytest.fixture(scope="module")
def store(sequences, tmp_path_factory, costly_pairs):
    return de.map_sequences(sequences[:3000], tmp_path_factory.mktemp("s") / "s", **JOB)


def distances(queries, references):
    return cdist(queries, references, scorer=Levenshtein.normalized_distance, dtype=np.float32)


def recall(store, sequences):
    true = np.sort(distances(sequences, sequences))[:, [10]]
    return np.mean(store.neighbor_graph(10).data.reshape(-1, 10) <= true)


def assert_same(store, other):
    for name in "indices", "distances":
        np.testing.assert_array_equal(*(s.array("neighbors", name)[:] for s in (store, other)))
    assert store.summary("neighbors") == other.summary("neighbors")
    np.testing.assert_array_equal(store.table()["cluster"], other.table()["cluster"])


def stop_in_second_round(command, monkeypatch):
    """Returns the tasks that the next search runs: for each, whether it is of the first round."""
    call, tasks = Round.__call__, []

    def stopping(task, rows):
        if task.effort.elections:
            raise de.Cancelled
        return call(task, rows)

    def counting(task, rows):
        tasks.append(not task.effort.elections)
        return call(task, rows)

    monkeypatch.setattr(Round, "__call__", stopping)
    with pytest.raises(de.Cancelled):
        command()
    monkeypatch.setattr(Round, "__call__", counting)
    return tasks


def test_the_recall_is_recorded_and_printed(store, sequences):
    recorded = store.summary("neighbors")["recall"]
    assert recorded["near"] == pytest.approx(recall(store, sequences[:3000]), abs=0.02)
    assert recorded["near"] > 0.98
    assert f"{recorded['near']:.1%} of the 10 nearest" in "\n".join(describe(store))


def test_exact_neighbours_on_request(sequences, tmp_path):
    store = de.map_sequences(sequences[:3000], tmp_path / "s", exact_neighbors=True, **JOB)
    assert "recall" not in store.summary("neighbors") and recall(store, sequences[:3000]) == 1


def test_a_stopped_job_and_a_stopped_add_resume(store, sequences, tmp_path, monkeypatch):
    def job():
        return de.map_sequences(sequences[:3000], tmp_path / "s", **JOB)

    with monkeypatch.context() as patch:
        first_round = stop_in_second_round(job, patch)
        torn = next(tmp_path.glob("s/neighbors/scratch/*/*/round-1-0.npz"))
        torn.write_bytes(torn.read_bytes()[:-100])
        assert_same(job(), store)
        assert sum(first_round) == 1 and not (tmp_path / "s/neighbors/scratch").exists()

    with monkeypatch.context() as patch:
        first_round = stop_in_second_round(lambda: de.add(tmp_path / "s", sequences[3000:]), patch)
        grown = de.add(tmp_path / "s", sequences[3000:])
        assert first_round and not any(first_round)
    assert recall(grown, sequences) > 0.98
    np.testing.assert_array_equal(grown.table()["cluster"][:3000], store.table()["cluster"])

    before = grown.array("neighbors", "indices")[:]
    (tmp_path / "s/neighbors/indices/c/0/0").unlink()
    np.testing.assert_array_equal(job().array("neighbors", "indices")[:], before)


def test_a_cluster_reads_from_the_store_and_agrees(store, sequences, tmp_path):
    from distributed import Client

    with Client(processes=False, n_workers=2, threads_per_worker=1, dashboard_address=None):
        assert_same(de.map_sequences(sequences[:3000], tmp_path / "s", **JOB), store)


def test_many_queries_use_the_index(store, sequences, caplog):
    with caplog.at_level("INFO", "daskembed"):
        hits = de.search(store, sequences[3000:], n=3, details=False)
    true = np.sort(distances(sequences[3000:], sequences[:3000]))[:, :3]
    assert "approximate search" in caplog.text
    assert np.mean(hits["distance"].to_numpy() == true.ravel()) > 0.97


def test_communities_are_the_families_and_resolution_splits_them(tmp_path):
    table = de.datasets.make_sequences(300, 60, 5)
    store = de.map_sequences(table, tmp_path / "s", maps="laplacian", k=2, audit=False)
    assert de.clustering_accuracy(table["family"], store.table()["cluster"]) == 1
    store = de.cluster(store, resolution=20)
    assert store.summary("communities")["k"] == store.table()["cluster"].nunique() > 5
    assert store.summary("clusters/laplacian")["k"] == 2
    assert de.cluster(store, 3).summary("communities") == store.summary("communities")
