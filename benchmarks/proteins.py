"""The distance `local`: its speed beside pyopal and parasail, and the relatives that it finds."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import CORES, figure, files, race, ratio, real, sample

import daskembed as de
from daskembed.distances.local import GAP_EXTEND, GAP_OPEN, local_scores
from daskembed.readers import read_sequences


def by_pyopal(queries, targets):
    """Its lanes are fullest when the database is sorted by length, and it releases the GIL."""
    import pyopal

    database, aligner = pyopal.Database(targets), pyopal.Aligner("BLOSUM62", GAP_OPEN, GAP_EXTEND)

    def row(query):
        return [hit.score for hit in aligner.align(query, database, mode="score", algorithm="sw")]

    with ThreadPoolExecutor(CORES) as pool:
        return np.array(list(pool.map(row, queries)))


def by_parasail(queries, targets):
    """Striped, with each query's profile made once, and bytes until they overflow."""
    import parasail

    def row(query):
        profile, align = (
            parasail.profile_create_sat(query, parasail.blosum62),
            parasail.sw_striped_profile_sat,
        )
        return [align(profile, target, GAP_OPEN, GAP_EXTEND).score for target in targets]

    # Threads would queue for the GIL between pairs, so it has one core, and its time is divided.
    return np.array([row(query) for query in queries])


def local(n_queries=1000):
    targets = sorted(real("SCOP"), key=len)
    queries = sample(targets, n_queries)
    few, fewer = queries[: n_queries // 5], queries[: n_queries // 25]
    expected = local_scores(few, targets, np.full(len(few), len(targets)))
    seconds, (_, opal, sail) = race(
        lambda: de.pairwise_distances(queries, targets, metric="local").compute(),
        lambda: by_pyopal(few, targets),
        lambda: by_parasail(fewer, targets),
        repeats=2,
    )
    assert np.array_equal(opal, expected) and np.array_equal(sail, expected[: len(fewer)])
    letters = [sum(map(len, part)) for part in (queries, few, fewer)]
    work = f"Smith-Waterman, {n_queries:,} by {len(targets):,} SCOP domains"
    ratio(work, f"pyopal, from {len(few)}", seconds[0], seconds[1] * letters[0] / letters[1], 3)
    theirs = seconds[2] / CORES * letters[0] / letters[2]
    ratio(work, f"parasail, from {len(fewer)}", seconds[0], theirs, 3)


def superfamilies(n_queries=None):
    """Among the domains whose superfamily has another, how often the nearest is one."""
    lookup = Path(os.environ["DASKEMBED_DATA"], "sequences/scop40.lookup")
    records = read_sequences(files("SCOP"), metadata=lookup)
    labels = records.table["label"].str.rsplit(".", n=1).str[0]
    queries = sample(np.flatnonzero(labels.duplicated(keep=False)), n_queries)
    x = records.sequences
    if n_queries is None:
        matrix = de.pairwise_distances(x, metric="local").compute()[queries]
    else:
        matrix = de.pairwise_distances([x[i] for i in queries], x, metric="local").compute()
    matrix[np.arange(len(queries)), queries] = np.inf
    share = np.mean(labels.to_numpy()[matrix.argmin(axis=1)] == labels.to_numpy()[queries])
    figure(
        f"Nearest superfamily, {len(queries):,} SCOP domains", f"{share:.4f}", "0.80", share >= 0.8
    )
