"""File systems, schedulers, terminals and sizes that differ from a laptop's."""

import errno
import fcntl
import inspect
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import numpy as np
import pytest
from dask.diagnostics import Profiler

import daskembed as de
from daskembed.kernels import jit
from daskembed.store.writer import held

QUICK = {"maps": "laplacian", "audit": False}


@pytest.fixture(scope="module")
def records():
    return de.datasets.make_sequences(40, 30, 2)


def test_a_file_system_with_no_hard_links_and_no_flock(records, tmp_path, monkeypatch):
    def unsupported(*_, **__):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(os, "link", unsupported)
    monkeypatch.setattr(fcntl, "flock", unsupported)
    store = de.map_sequences(records, tmp_path / "s", **QUICK)
    with held(store.path), pytest.raises(de.StoreError, match="another job"):
        de.cluster(store)

    lease = tmp_path / "s/lock/lease"  # as a job that died on another node leaves it
    lease.write_text(json.dumps({"host": "elsewhere", "pid": 1}))
    with pytest.raises(de.StoreError, match="for a minute if it has died"):
        de.cluster(store)
    os.utime(lease, (0, time.time() - 90))
    assert de.cluster(store, 3).summary("clusters/laplacian")["k"] == 3


def test_kernels_are_cached_by_processor_and_by_their_helpers_source(tmp_path, monkeypatch):
    def folder(version, helper):
        (tmp_path / version).mkdir(exist_ok=True)
        (tmp_path / version / "helper.py").write_text(helper)
        (tmp_path / version / "main.py").write_text("from daskembed.kernels.helper import x\n")
        return jit.cache_folder(tmp_path / version / "main.py")

    first = folder("a", "x = 1")
    assert first == folder("b", "x = 1") != folder("c", "x = 2")
    monkeypatch.setattr(jit, "_FEATURES", "+other")
    assert folder("a", "x = 1").parent != first.parent


def test_a_label_that_the_terminal_cannot_encode(records, tmp_path):
    de.map_sequences(records.assign(label="TGF-β"), tmp_path / "s", **QUICK)
    command = [sys.executable, "-m", "daskembed", "search", tmp_path / "s", "seq1"]
    result = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert result.returncode == 0 and rb"TGF-\u03b2" in result.stdout


def test_commands_keep_to_the_memory_limit(records, tmp_path):
    store = de.map_sequences(records, tmp_path / "s", **QUICK)
    with pytest.raises(de.InputError, match="limit is 200 MB"):
        de.embed(store, dims=3, memory_limit="200MB")
    wide = np.random.default_rng(0).random((100, 5000))
    assert de.map_expression(wide, tmp_path / "t", memory_limit="1GB", dry_run=True).memory < 1e9
    with pytest.raises(de.InputError, match=r"limit is 1\.0 GB"):
        de.map_expression(np.tile(wide, (30, 1)), tmp_path / "t", memory_limit="1GB")


def test_labels_that_are_nearly_all_distinct_do_not_set_k(tmp_path):
    records = de.datasets.make_sequences(1100, 20, 3)
    store = de.map_sequences(records.assign(label=records["id"]), tmp_path / "s", **QUICK)
    assert store.summary("clusters/laplacian")["k"] <= 12


def test_the_configured_scheduler_runs_the_work(records, tmp_path, assert_same):
    submitted = []

    class Counting(ThreadPoolExecutor):
        def submit(self, *task, **options):
            submitted.append(task)
            return super().submit(*task, **options)

    with Profiler() as profiler:
        expected = de.map_sequences(records, tmp_path / "threads", **QUICK)
    assert any(task.key[0].startswith("distances") for task in profiler.results)
    with Counting(2) as executor:
        for name, scheduler in {"sync": "synchronous", "own": executor}.items():
            with dask.config.set(scheduler=scheduler):
                assert_same(de.map_sequences(records, tmp_path / name, **QUICK), expected)
    assert submitted


@pytest.mark.parametrize("n", [5, 1200])
def test_equal_calls_give_equal_graph_names(families, n):
    x = families(n, 60)
    name = de.pairwise_distances(x).name
    assert name == de.pairwise_distances(list(x)).name
    others = de.pairwise_distances(x[::-1]), de.pairwise_distances(x, metric="levenshtein")
    assert name not in [other.name for other in others]


def test_a_stores_distances_are_named_by_their_version(records, tmp_path):
    store = de.map_sequences(records, tmp_path / "s", **QUICK)
    name = store.distances().name
    assert name == de.open(store).distances().name != store.distances([0]).name
    other = de.map_sequences(records, store.path, costs=(1, 1, 2), overwrite=True, **QUICK)
    assert other.distances().name != name


def test_public_functions_name_and_document_their_options():
    for function in de.map_sequences, de.map_expression, de.embed, de.cluster, de.audit, de.add:
        signature = inspect.signature(function)
        assert (
            signature.return_annotation is not signature.empty and "workers" in signature.parameters
        )
        for parameter in signature.parameters.values():
            assert parameter.kind is not parameter.VAR_KEYWORD
            assert f"\n{parameter.name}\n    " in function.__doc__
