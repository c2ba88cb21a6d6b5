"""Real schedulers, workers, kills and object stores, all on this machine's loopback."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
import uuid

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import daskembed as de
from daskembed.store.writer import held

MAPS = {"maps": "isomap,laplacian"}
SILENT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@pytest.fixture
def scheduler(start, tmp_path):
    note = tmp_path / "scheduler.json"
    local = "--host", "127.0.0.1", "--port", 0, "--dashboard-address", "127.0.0.1:0"
    start("distributed.cli.dask_scheduler", *local, "--scheduler-file", note, **SILENT)
    wait_until(lambda: note.exists() and note.read_text().endswith("}"))
    return json.loads(note.read_text())["address"]


@pytest.fixture
def start_worker(start, scheduler):
    local = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-nanny"
    return lambda: start(
        "distributed.cli.dask_worker", scheduler, *local, "--nthreads", 1, **SILENT
    )


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    """An input whose distances take several tasks, and its undisturbed store."""
    folder = tmp_path_factory.mktemp("slow")
    de.datasets.make_sequences(1800, 900).to_csv(folder / "slow.csv", index=False)
    return folder / "slow.csv", de.map_sequences(
        folder / "slow.csv", folder / "s", audit=False, **MAPS
    )


def command(source, store, *extra):
    options = "--maps", MAPS["maps"], "--no-audit", "--no-report"
    return "daskembed", "sequences", source, "-o", store, *options, *extra


def test_workers_join_and_die(
    slow, scheduler, start, start_worker, tmp_path, assert_same, written_at
):
    doomed, path = start_worker(), tmp_path / "s"
    start_worker()
    job = start(*command(slow[0], path, "--scheduler", scheduler))
    wait_until(lambda: written_at(path))
    doomed.kill()
    start_worker()
    assert job.wait() == 0, job.stderr.read()
    assert_same(path, slow[1])


def test_an_active_client(scheduler, start_worker, parts_file, parts, tmp_path, assert_same):
    x, options = parts["sequence"], {"landmarks": 200, **MAPS}
    local = de.map_sequences(parts_file, tmp_path / "local", **options)
    distances, graph = de.pairwise_distances(x).compute(), de.kneighbors_graph(x, 3)
    start_worker()
    with Client(scheduler) as client:
        assert_same(de.map_sequences(parts_file, tmp_path / "s", **options), local)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 5
        np.testing.assert_array_equal(de.pairwise_distances(x).compute(), distances)
        np.testing.assert_array_equal(de.kneighbors_graph(x, 3).indices, graph.indices)

        with pytest.raises(de.StoreError, match="cannot see"):
            de.map_sequences(parts_file, f"memory://{uuid.uuid4().hex}", **options)
        client.run(exec, "import daskembed.parallel.cluster as e; e.__version__ = '0.0'", {})
        with pytest.raises(de.StoreError, match=r"runs daskembed 0\.0"):
            de.map_sequences(parts_file, tmp_path / "t", **options)


def test_overwrite_destroys_nothing_until_a_worker_is_there(
    clean, parts_file, scheduler, tmp_path, assert_same
):
    def give_up(step, share):
        raise de.Cancelled

    path = shutil.copytree(clean.path, tmp_path / "s")
    with de.progress.listening(give_up), pytest.raises(de.Cancelled):
        de.map_sequences(parts_file, path, overwrite=True, scheduler=scheduler)
    assert_same(path, clean)


def test_an_adaptive_cluster_scales_up_from_no_worker(parts, tmp_path):
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=0, processes=False, **local) as cluster, Client(cluster):
        cluster.adapt(minimum=0, maximum=1, interval="50ms", wait_count=1000)
        assert de.map_sequences(parts[:40], tmp_path / "s", **MAPS).finished


def test_a_scheduler_that_fails_gets_one_line(slow, start, scheduler, tmp_path):
    job = start(*command(slow[0], tmp_path / "s", "-q", "--scheduler", "tls://127.0.0.1:1"))
    assert job.wait() == 1 and job.stderr.read().count("\n") == 1

    job = start(*command(slow[0], tmp_path / "s", "--scheduler", scheduler))
    assert any("Waiting for a worker" in line for line in job.stderr)
    for process in psutil.Process().children():
        if "distributed.cli.dask_scheduler" in process.cmdline():
            process.kill()
    assert job.wait() == 1 and job.stderr.read().startswith("error: the Dask scheduler is gone")


def test_local_workers_listen_on_loopback_only(clean, parts_file, tmp_path, assert_same):
    def listeners():
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = (s for process in processes for s in process.net_connections())
        return {s.laddr for s in sockets if s.status == "LISTEN"}

    before = listeners()
    with de.computing(workers=2):
        assert {address.ip for address in listeners() - before} == {"127.0.0.1"}
        assert_same(de.map_sequences(parts_file, tmp_path / "s", **MAPS), clean)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes(slow, start, tmp_path, how, assert_same, written_at):
    path = tmp_path / "s"
    job = start(*command(slow[0], path), preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
    wait_until(lambda: written_at(path))
    job.send_signal(how)
    assert job.wait() == (130 if how == signal.SIGINT else -how)
    assert "Traceback" not in job.stderr.read()
    with pytest.raises(de.StoreError, match="unfinished"):
        de.open(path)
    before = written_at(path)
    assert_same(de.map_sequences(slow[0], path, audit=False, **MAPS), slow[1])
    assert before.items() < written_at(path).items()


def test_writes_that_fail_as_on_a_full_disk(slow, start, tmp_path, assert_same):
    def cap_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    job = start(*command(slow[0], tmp_path / "s", "--quiet"), preexec_fn=cap_files)
    assert job.wait() == 1 and job.stderr.read().count("\n") == 1
    assert_same(de.map_sequences(slow[0], tmp_path / "s", audit=False, **MAPS), slow[1])


def test_s3(clean, parts_file, monkeypatch, assert_same):
    import fsspec
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setitem(
        fsspec.config.conf, "s3", {"endpoint_url": endpoint, "key": "k", "secret": "s"}
    )
    try:
        fsspec.filesystem("s3").mkdir("bucket")
        store = de.map_sequences(parts_file, "s3://bucket/parts.zarr", **MAPS)
        assert_same(store, clean)
        with held(store.path), pytest.raises(de.StoreError, match="another job"):
            de.audit(store)
        other = de.open(store.path)
        assert other.edits.current().empty
        files = fsspec.filesystem("s3", skip_instance_cache=True)  # as another process has
        store.edits.set_label(0, "edited")
        (edit,) = files.glob("bucket/parts.zarr/edits/*/zarr.json")
        files.pipe(edit.replace("edits/0", "edits/1"), files.cat(edit).replace(b"edited", b"later"))
        assert other.edits.history()["label"].tolist() == ["edited", "later"]
    finally:
        server.stop()
