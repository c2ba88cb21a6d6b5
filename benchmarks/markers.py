"""Infix distance on 16S genes: its time, and its accuracy on whole genes and on fragments.

DASKEMBED_DATA=FOLDER python benchmarks/markers.py [speed|search|whole|fragments] [WORK_FOLDER]

Stores are kept in WORK_FOLDER, and are used again. `fragments` needs vsearch.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement
from harness import command, figure, files, race, real, sample, shown
from scipy.spatial import KDTree

import daskembed as de
from daskembed.distances.alignment import align_inside
from daskembed.readers import read_sequences

LTP = Path(os.environ["DASKEMBED_DATA"], "taxonomy/ltp123.fasta.gz")
# The sites of the primers 515F and 341F, and of 806R on the forward strand.
FORWARD = {"V4": "GTGCCAGCAGCCGCGGTAA", "V3-V4": "CCTACGGGAGGCAGCAG"}
REVERSE = "ATTAGATACCCTGGTAGTCC"


def speed(_=None, n=5181):
    x = sample(real("16S"), n)
    for metric in "infix", "normalized_levenshtein":
        de.pairwise_distances(x[:200], metric=metric).compute()  # loads the kernel
    (infix, whole), _ = race(
        lambda: de.pairwise_distances(x, metric="infix").compute(),
        lambda: de.pairwise_distances(x).compute(),
        repeats=1,
    )
    measured = f"{shown(infix)}, {infix / whole:.2f}x end to end"
    figure(f"Infix, all pairs of {n:,} 16S genes", measured, "2x at most", infix <= 2 * whole)


def ltp_store(folder):
    """Its distances take some minutes."""
    return de.map_sequences(LTP, folder / "ltp.zarr", maps="laplacian", audit=False)


def search(folder):
    store = ltp_store(folder)
    gene = real("16S")[0]
    queries = {
        "an ID": [store.table(["id"])["id"][0]],
        "a gene": [gene],
        "a V4 read": [amplicon(gene, "V4")],
        "a primer, --contains": [FORWARD["V4"], "--contains", "-n", 10],
    }
    for name, query in queries.items():
        seconds = min(command("search", folder / "ltp.zarr", *query)[0] for _ in range(3))
        figure(f"`search` on LTP for {name}", shown(seconds), "1 s", seconds <= 1)


def same_genus(store):
    """Whether each record's nearest has its genus. NaN where no other record has."""
    genus = store.table(["genus"])["genus"]
    hits = de.search(store, rows=np.arange(len(genus)), n=1, details=False)
    return scored(genus, genus[hits["row"]].to_numpy())


def scored(genus, found):
    judged = (genus != "") & (genus.map(genus.value_counts()) > 1)
    return (genus == found).where(judged).astype(float)


def whole(folder):
    share = same_genus(ltp_store(folder)).mean()
    figure("LTP: the nearest record has the same genus", f"{share:.3f}", "0.945", share >= 0.945)


def amplicon(gene, region):
    return gene[
        align_inside(FORWARD[region], gene).target_end : align_inside(REVERSE, gene).target_start
    ]


def cut_and_reversed(seed=0):
    """The gold set with a tenth cut to V4 or V3-V4, and 2% of all records reversed."""
    records, rng = read_sequences(files("16S")), np.random.default_rng(seed)
    table = records.table[["id", "lineage"]].assign(sequence=records.sequences, kind="whole")
    for turn, row in enumerate(rng.permutation(len(table))[: len(table) // 10]):
        region = list(FORWARD)[turn % 2]
        if len(read := amplicon(records.sequences[row], region)) > 200:
            table.loc[row, ["sequence", "kind"]] = read, "fragment"
    reverse = rng.random(len(table)) < 0.02
    table.loc[reverse, "sequence"] = table["sequence"][reverse].map(reverse_complement)
    return table, reverse


def vsearch_top_hits(sequences, queries, folder):
    """The row of each query's top hit among the other sequences; its own if there is none."""
    paths = folder / "all.fasta", folder / "queries.fasta", folder / "hits.tsv"
    for path, rows in zip(paths, [range(len(sequences)), queries], strict=False):
        path.write_text("".join(f">{row}\n{sequences[row]}\n" for row in rows))
    options = "--id 0.7 --strand both --self --maxaccepts 10 --maxhits 1 --userfields query+target"
    arguments = ["--usearch_global", paths[1], "--db", paths[0], "--userout", paths[2], "--quiet"]
    subprocess.run(["vsearch", *arguments, *options.split()], check=True)
    return pd.read_csv(paths[2], sep="\t", header=None, index_col=0)[1]


def fragments(folder):
    given, reverse = cut_and_reversed()
    store = de.map_sequences(given.drop(columns="kind"), folder / "fragments.zarr")
    table, fragment = store.table(), (given["kind"] == "fragment").to_numpy()
    figure("Strands that are right", f"{np.mean((table['strand'] == '-') == reverse):.4f}")

    hits = vsearch_top_hits(given["sequence"], np.flatnonzero(fragment | reverse), folder)
    theirs = scored(table["genus"], hits.map(table["genus"]).reindex(table.index))
    ours, accused = same_genus(store), store.evidence()["verdict"] == "suspect"
    others = ~fragment & ~reverse
    for name, rows in ("Fragments", fragment), ("Reversed records", reverse):
        mine, peer = ours[rows].mean(), theirs[rows].mean()
        measured = f"{mine:.3f}; vsearch {peer:.3f}"
        figure(f"{name}: the nearest has the genus", measured, "within 0.03", mine >= peer - 0.03)
        mine, usual = accused[rows].mean(), accused[others].mean()
        figure(f"{name}: suspects", f"{mine:.2%}; others {usual:.2%}", "no more", mine <= usual)
    figure("Other records: the nearest has the genus", f"{ours[others].mean():.3f}")

    for name in store.maps:
        points = table[[f"{name}_1", f"{name}_2"]].to_numpy()
        near = KDTree(points).query(points, 11)[1][:, 1:]
        family = table["family"].to_numpy()
        same = (family[near] == family[:, None]).mean(axis=1)
        figure(
            f"{name}: of the 10 nearest points, those of the same family",
            f"{same[fragment].mean():.2f} for fragments, {same[others].mean():.2f} for others",
        )
        figure(f"{name}: fragments among a fragment's", f"{fragment[near][fragment].mean():.2f}")


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (speed, search, whole, fragments)}
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(sys.argv[2] if len(sys.argv) > 2 else temporary)
        for chosen in sys.argv[1:2] or benchmarks:
            benchmarks[chosen](work)
