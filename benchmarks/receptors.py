"""Receptors: TCRdist beside scirpy, and all pairs within one or two edits beside symscan.

SCIRPY_PYTHON is a Python that has scirpy; by default, this one.
"""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from harness import figure, race, ratio

import daskembed as de
from daskembed.distances.tcrdist import TCRdist
from daskembed.readers import read_sequences

VDJDB = Path(os.environ.get("DASKEMBED_DATA", ""), "sequences/vdjdb_28636592.txt.gz")


@cache
def vdjdb():
    return pd.read_csv(VDJDB, sep="\t", dtype=str).dropna(subset=["cdr3.alpha", "cdr3.beta"])


def repertoire(n, seed=0):
    """Distinct beta CDR3s: the start of one real receptor, random letters, the end of another."""
    rng, real = np.random.default_rng(seed), vdjdb()["cdr3.beta"].tolist()
    middles = "".join(rng.choice(list("".join(cdr3[4:-5] for cdr3 in real)), 12 * n))
    draws = rng.integers([0, 0, 3, 2, 5], [len(real), len(real), 6, 7, 8], (2 * n, 5)).tolist()
    made = (
        real[first][:start] + middles[6 * i : 6 * i + inserted] + real[second][-end:]
        for i, (first, second, start, inserted, end) in enumerate(draws)
    )
    return list(dict.fromkeys(made))[:n]


def tcrdist(n=60_000, cutoff=24):
    """scirpy keeps only the pairs within a cutoff, so we do too. Its compiling is left out."""
    x = repertoire(n)
    python = os.environ.get("SCIRPY_PYTHON", sys.executable)
    command = [python, Path(__file__).parent / "peers/scirpy_tcrdist.py", str(cutoff)]
    theirs, *totals = subprocess.check_output(command, input=" ".join(x), text=True).split()
    (ours,), (graph,) = race(lambda: de.radius_neighbors_graph(x, cutoff, metric="tcrdist"))
    assert [graph.nnz, graph.data.sum(dtype=float)] == list(map(int, totals))
    ratio(f"TCRdist within {cutoff}, {n:,} CDR3s", "scirpy", ours, float(theirs), 5)


def radius(n=1_000_000, edits=1, repeats=3):
    import symscan

    x = repertoire(n)
    de.radius_neighbors_graph(x[:5000], edits, metric="levenshtein")  # loads the kernel
    (ours, theirs), counts = race(
        lambda: de.radius_neighbors_graph(x, edits, metric="levenshtein").nnz // 2,
        lambda: len(symscan.get_neighbors_within(x, edits)[0]),
        repeats=repeats,
    )
    assert counts[0] == counts[1]
    work = f"{counts[0]:,} pairs within {edits} edit{'s' if edits > 1 else ''}, {n:,} CDR3s"
    ratio(work, "symscan", ours, theirs, 0.83)


def radius_two(n=1_000_000):
    radius(n, edits=2, repeats=1)


def epitopes():
    """How often a receptor's 5 nearest from other donors name its epitope."""
    records = read_sequences(VDJDB)
    distance = TCRdist().for_records(records.sequences, records.table)
    items = np.array(distance.items_of(records.sequences, records.table), object)
    table, items = records.table[items != ""], items[items != ""].tolist()
    donors, labels = (pd.factorize(table[name])[0] for name in ("meta.subject.id", "label"))
    matrix = np.where(donors[:, None] == donors, np.inf, distance.between(items, items))
    # The file is sorted by epitope, so ties in distance must not go by row.
    order = np.random.default_rng(0).permutation(len(items))
    votes = labels[order][np.argsort(matrix[:, order], kind="stable")[:, :5]]
    support = (votes[:, :, None] == votes[:, None]).sum(axis=2)
    share = np.mean(votes[np.arange(len(votes)), support.argmax(axis=1)] == labels)
    figure(f"Epitopes of {len(items):,} VDJdb receptors", f"{share:.3f}", "0.75", share >= 0.75)
