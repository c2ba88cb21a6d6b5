"""Whole commands, beside the scripts that people write today, and their parts."""

import os
import shutil
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from distances import all_pairs
from harness import command, figure, files, process, race, ratio, real, shown, timed, write_families
from scipy.spatial import procrustes

import daskembed as de
from daskembed.output.figures.drawing import save_figures
from daskembed.readers import read_expression, read_sequences

HERE = Path(__file__).parent


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def step_times():
    """The seconds from the start of each step to the start of the next."""
    times, last = defaultdict(float), ["Reading", perf_counter()]

    def listener(step, share):
        times[last[0]] += perf_counter() - last[1]
        last[:] = step, perf_counter()

    with de.progress.listening(listener):
        yield times
        listener("", 1)


def biobricks():
    in_memory = all_pairs("14,382 BioBricks", real("BioBricks"), 20, 1800)
    with scratch() as folder, step_times() as times:
        de.map_sequences(files("BioBricks"), folder / "s", maps="laplacian", audit=False)
    stored = times["Distances"]
    measured = f"{shown(stored)}, {stored / in_memory:.2f}x the time in memory"
    figure("The same distances, into Zarr", measured, "1.2x", stored < 1.2 * in_memory)


def whole():
    with scratch() as folder:
        seconds, memory = command("sequences", *files("BioBricks"), "-o", folder / "s")
        # An edit makes the audit and the quality figures out of date.
        de.open(folder / "s").edits.set_label(0, "edited")
        again, _ = command("audit", folder / "s")
    measured = f"{shown(seconds)}, {memory:.1f} GB"
    figure("`daskembed sequences`, BioBricks, all three maps", measured, "8 GB", memory < 8)
    figure(
        "Its audit, quality figures and report, as a command", shown(again), "under the distances"
    )


def sequences():
    (source,) = files("16S")
    with scratch() as folder:
        options = "sequences", source, "--maps", "isomap", "--overwrite", "-o", folder / "s"
        options += "--metric", "normalized_levenshtein"
        ours = min(command(*options)[0] for _ in range(2))
        theirs, _ = process(HERE / "peers/sequences.py", source, folder)
        found = de.open(folder / "s").coordinates("isomap")
        assert procrustes(found, pd.read_csv(folder / "table.csv")[["x", "y"]])[2] < 0.01
    ratio("`daskembed sequences`, 16S, Isomap", "RapidFuzz and scikit-learn", ours, theirs, 15)


def expression():
    (source,) = files("GSE3431")
    for title, options in {"k = 3": ["-k", 3], "choosing k": []}.items():
        with scratch() as folder:
            (ours, theirs), _ = race(
                partial(command, "expression", source, *options, "--overwrite", "-o", folder / "s"),
                partial(process, HERE / "peers/expression.py", source, folder, *options[1:]),
                repeats=2,
            )
            found, expected = de.open(folder / "s").table(), pd.read_csv(folder / "table.csv")
            peers, clusters = (t["cluster"][found["changes"]] for t in (expected, found))
            assert de.clustering_accuracy(peers.astype(str), clusters) > 0.9
            assert abs(found["pca_1"].corr(expected["pca_1"])) > 0.9999
        work = f"`daskembed expression`, GSE3431, {title}"
        ratio(work, "pandas, scikit-learn and matplotlib", ours, theirs, 2)


def startup():
    figure("`daskembed --help`", shown(process("-m", "daskembed", "--help")[0]))
    with scratch() as folder:
        source = write_families(folder / "in.fa", 2000)
        options = (
            "sequences",
            source,
            "--maps",
            "isomap,laplacian",
            "--overwrite",
            "-o",
            folder / "s",
        )
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "cache")
        first, later = (command(*options)[0] for _ in range(2))
        del os.environ["NUMBA_CACHE_DIR"]
        command(*options)
        workers = command(*options, "--workers", 2)[0]
    figure("2,000 sequences: the first run after installing", shown(first))
    figure("Later runs; with two new workers", f"{shown(later)}; {shown(workers)}")


def features():
    """Every other feature at two sizes. Ten times the records should cost about ten times."""
    times = defaultdict(list)
    for n in 1000, 5000, 50_000:  # the first only loads the libraries
        with scratch() as folder:
            for work, seconds in _features(folder, n):
                times[work].append(seconds)
    for work, (_, usual, large) in times.items():
        figure(f"{work}, 5,000 and 50,000 records", f"{shown(usual)}; {shown(large)}")


def _features(folder, n):
    source, added = write_families(folder / "in.fa", n), write_families(folder / "new.fa", 100, 1)
    labels = {"label_regex": r"family \d+"}
    yield "Reading FASTA", timed(lambda: read_sequences(source, **labels))[0]
    store = de.map_sequences(
        source, folder / "s", maps="isomap", landmarks=900, audit=True, **labels
    )
    store.edits.set_label(0, "edited")
    yield "`audit`", timed(lambda: de.audit(store))[0]
    store = de.open(store)
    yield "Opening a store's table", timed(lambda: de.open(store.path).table())[0]
    yield "`search` for a sequence", timed(lambda: de.search(store, "ACGT" * 60))[0]
    yield "Figures", timed(lambda: save_figures(store, folder / "f"))[0]
    yield "`report`", timed(lambda: de.report(store, folder / "r.html"))[0]
    for suffix in "csv", "xlsx", "h5ad", "graphml":
        yield (
            f"`export` to {suffix}",
            timed(lambda s=suffix: de.export(store, folder / f"e.{s}"))[0],
        )
    yield "`add` of 100, and the new audit", timed(lambda: de.add(store, added, **labels))[0]
    shutil.rmtree(store.path)
    values = np.random.default_rng(0).gamma(2, size=(n, 18)).round(3)
    pd.DataFrame(values, columns=[f"{t}h" for t in range(18)]).rename("g{}".format).to_csv(
        folder / "x.csv"
    )
    yield "Reading an expression table", timed(lambda: read_expression(folder / "x.csv"))[0]
    yield (
        "`expression`, choosing k",
        timed(lambda: de.map_expression(folder / "x.csv", folder / "x"))[0],
    )
    yield "`compare`", timed(lambda: de.compare(folder / "x", k=6))[0]
