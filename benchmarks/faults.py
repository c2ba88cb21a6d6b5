"""Kill runs at random moments, and check what a rerun makes of them."""

import subprocess
import sys
import time

import numpy as np
from commands import scratch
from harness import command, figure, write_families

import daskembed as de


def _chunks(store, under=""):
    found = (path for path in (store / under).rglob("*") if path.name.isdigit() and path.is_file())
    return {path.relative_to(store): path for path in found}


def kills():
    rng, interrupted = np.random.default_rng(0), 0
    with scratch() as folder:
        source = write_families(folder / "in.fa", 3000)
        job = "sequences", source, "--maps", "isomap,laplacian", "--no-report", "-o"
        command(*job, folder / "warm")
        seconds, _ = command(*job, folder / "clean")
        expected = {name: path.read_bytes() for name, path in _chunks(folder / "clean").items()}
        attempt = 0
        while interrupted < 20:
            store, attempt = folder / f"killed{attempt}", attempt + 1
            running = subprocess.Popen(
                [sys.executable, "-m", "daskembed", *map(str, job), store, "-q"]
            )
            while not store.exists():  # before that there is nothing to damage
                time.sleep(0.001)
            time.sleep(rng.uniform(0, seconds / 2))
            running.kill()
            interrupted += running.wait() != 0
            kept = {path: path.stat().st_mtime_ns for path in _chunks(store, "distances").values()}
            de.map_sequences(source, store, maps="isomap,laplacian")
            assert {name: path.read_bytes() for name, path in _chunks(store).items()} == expected
            assert all(path.stat().st_mtime_ns == stamp for path, stamp in kept.items())
    figure(
        f"{interrupted} runs killed at random, then rerun",
        "every chunk as in a clean run; no stored tile recomputed",
    )
