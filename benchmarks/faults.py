"""Kill commands at random moments, and check what running them again makes of the store."""

import shutil
import subprocess
import sys
import time
from itertools import cycle

import numpy as np
from commands import scratch
from harness import command, figure, write_families

import daskembed as de

KILLS = 20


def _commands(folder):
    """Each is given the store. The first makes the store that the others change."""
    first, more = (
        write_families(folder / "a.fa", 1500),
        write_families(folder / "b.fa", 500, seed=1),
    )
    job = "sequences", first, "--label-regex", "family .*", "--no-report"
    return [
        lambda store: (*job, "-o", store),
        lambda store: ("add", store, more, "--label-regex", "family .*", "--no-report"),
        lambda store: ("embed", store, "--dims", 3, "--maps", "isomap,laplacian", "--no-report"),
        lambda store: ("cluster", store, "-k", 7, "--no-report"),
        lambda store: ("audit", store, "--no-report"),
        lambda store: (*job, "--sigma", 0.5, "--overwrite", "-o", store),
    ]


def _contents(path):
    store = de.open(path)
    arrays = (key for result in store.results.values() for key in result["arrays"])
    files = (file for key in arrays for file in (path / key).rglob("*") if file.name.isdigit())
    chunks = {file.relative_to(path): file.read_bytes() for file in files if file.is_file()}
    return store.results, chunks, store.table().to_csv()


def _run_until_it_writes(arguments, store):
    def manifest():
        return (store / "zarr.json").exists() and (store / "zarr.json").stat().st_mtime_ns

    before = manifest()
    running = subprocess.Popen([sys.executable, "-m", "daskembed", *map(str, arguments), "-q"])
    while manifest() == before and running.poll() is None:
        time.sleep(0.001)
    return running


def kills():
    rng, killed = np.random.default_rng(0), 0
    with scratch() as folder:
        commands, base, store = _commands(folder), folder / "base", folder / "store"
        command(*commands[0](base))
        de.open(base).edits.set_label([0, 1], "edited")

        def prepare(number):
            shutil.rmtree(store, ignore_errors=True)
            if number:
                shutil.copytree(base, store)

        expected = []
        for number, arguments in enumerate(commands):
            prepare(number)
            running, started = _run_until_it_writes(arguments(store), store), time.time()
            assert running.wait() == 0
            seconds_writing = (store / "zarr.json").stat().st_mtime - started
            expected.append((seconds_writing, _contents(store)))
        for number in cycle(range(len(commands))):
            prepare(number)
            running = _run_until_it_writes(commands[number](store), store)
            time.sleep(rng.uniform(0, max(expected[number][0], 0)))
            running.kill()
            killed += running.wait() != 0
            command(*commands[number](store))
            assert _contents(store) == expected[number][1], commands[number](store)
            if killed == KILLS:
                break
    figure(
        f"{killed} kills across the job, add, embed, cluster, audit and --overwrite, then reruns",
        "every chunk, figure and edit as in an undisturbed run",
    )
