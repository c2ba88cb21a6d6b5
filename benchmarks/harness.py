"""What every benchmark shares: the data, timing, and the rows of the table."""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np

import daskembed as de
from daskembed.readers import read_sequences

CORES = len(os.sched_getaffinity(0))
FILES = {
    "BioBricks": "biobricks/*.xlsx",
    "16S": "sequences/rRNA16S.gold.fasta.gz",
    "SCOP": "sequences/scop40.fa.gz",
    "GSE3431": "expression/GSE3431_series_matrix.txt.gz",
}
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def files(name):
    return sorted(Path(os.environ["DASKEMBED_DATA"]).resolve().glob(FILES[name]))


@cache
def real(name):
    return read_sequences(files(name)).sequences


def sample(sequences, n, seed=0):
    return [sequences[i] for i in np.random.default_rng(seed).permutation(len(sequences))[:n]]


def unrelated(n, shortest, longest, letters, seed=0):
    rng = np.random.default_rng(seed)
    table = rng.choice(np.frombuffer(letters.encode(), np.uint8), (n, longest))
    lengths = rng.integers(shortest, longest + 1, n)
    return [row[:length].tobytes().decode() for row, length in zip(table, lengths, strict=True)]


def write_families(path, n, seed=0):
    table = de.datasets.make_sequences(n, 250, 50, mislabelled=0.01, seed=seed)
    with path.open("w") as out:
        out.writelines(f">{r.id} {r.label}\n{r.sequence}\n" for r in table.itertuples())
    return path


def timed(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def race(*functions, repeats=3):
    """Each function's best time and last result. They take turns, so they share any noise."""
    best, results = [np.inf] * len(functions), [None] * len(functions)
    for _ in range(repeats):
        for place, function in enumerate(functions):
            results[place] = None
            seconds, results[place] = timed(function)
            best[place] = min(best[place], seconds)
    return best, results


def process(*arguments):
    """Run Python to its end. Returns the seconds, and the peak memory in GB."""
    # A child starts with its parent's peak, so a small process stands between.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, *map(str, arguments)]
    seconds, kibibytes = subprocess.check_output(command).split()
    return float(seconds), int(kibibytes) * 1024 / 1e9


def command(*arguments):
    return process("-m", "daskembed", *arguments, "--quiet")


def shown(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:,.{int(seconds < 100)}f} s"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def ratio(work, peer, ours, theirs, target=None):
    goal = "" if target is None else f"{target}x" + ("" if theirs / ours >= target else ", missed")
    row(work, shown(ours), f"{peer}: {shown(theirs)}", f"{theirs / ours:.1f}x", goal)


def figure(work, measured, target="", met=True):
    row(work, measured, "", "", target + ("" if met else ", missed"))
