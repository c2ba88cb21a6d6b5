"""Approximate neighbours beside vsearch, and t-SNE beside openTSNE.

GREENGENES names a folder with 97_otus.fasta and 97_otu_taxonomy.txt of Greengenes 13_8.
"""

import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from commands import scratch
from harness import CORES, command, figure, files, ratio, real, sample, shown, timed
from receptors import repertoire

import daskembed as de
from daskembed.distances.collection import sort_sequences, take
from daskembed.distances.named import distance_named
from daskembed.maps.quality import classification_accuracy
from daskembed.maps.tsne import tsne as our_tsne
from daskembed.neighbors.exact import nearest
from daskembed.neighbors.landmarks import Landmarks
from daskembed.neighbors.recall import Recall
from daskembed.neighbors.search import find_others
from daskembed.readers import read_sequences

EDIT = distance_named("normalized_levenshtein")


def greengenes_file(name):
    return Path(os.environ["GREENGENES"], name)


def checked_recall(items, distances, distance, n=500):
    """On other items than those by which the search judged itself."""
    rows = np.sort(np.random.default_rng(1).choice(len(items), n, replace=False))
    true = nearest(take(items, rows), items, distances.shape[1] + 1, distance).distances[:, 1:]
    return Recall.of(distances[rows], true)


@cache
def vsearch_seconds(n_queries=1500):
    """The set against itself: its index, and all the queries scaled from a sample."""
    fasta = greengenes_file("97_otus.fasta")
    sequences = read_sequences(fasta).sequences

    def vsearch(*arguments):
        arguments = ["vsearch", *map(str, arguments), "--threads", str(CORES), "--quiet"]
        return timed(lambda: subprocess.run(arguments, check=True))[0]

    with scratch() as folder:
        indexing, searching = vsearch("--makeudb_usearch", fasta, "--output", folder / "db"), []
        for count in 1, 1 + n_queries:
            (folder / "q.fa").write_text("".join(f">q\n{s}\n" for s in sample(sequences, count)))
            options = "--db", folder / "db", "--id", 0.8, "--maxaccepts", 10
            output = "--blast6out", folder / "hits"
            searching.append(vsearch("--usearch_global", folder / "q.fa", *options, *output))
    return indexing + (searching[1] - searching[0]) * len(sequences) / n_queries


def greengenes():
    items = sort_sequences(set(read_sequences(greengenes_file("97_otus.fasta")).sequences))
    de.kneighbors_graph(de.datasets.make_tree_sequences(50_000)["sequence"], 5, exact=False)
    sketching, landmarks = timed(lambda: Landmarks.among(items, EDIT))
    searching, (found, _) = timed(lambda: find_others(items, 90, EDIT, landmarks=lambda: landmarks))
    recall = checked_recall(items, found.distances, EDIT)
    met = recall.near >= 0.98 and recall.overall >= 0.93
    figure("Recall on Greengenes", recall, "0.98 and 0.93", met)
    peer = vsearch_seconds()
    ratio("Its 90 nearest, from scratch", "vsearch", sketching + searching, peer, 8)
    ratio("The same, in a job that has the landmark distances", "vsearch", searching, peer, 8)


def greengenes_command(*options):
    with scratch() as folder:
        labels = "--metadata", greengenes_file("97_otu_taxonomy.txt"), "--label-rank", "family"
        source = greengenes_file("97_otus.fasta")
        seconds, memory = command("sequences", source, *labels, *options, "-o", folder / "s")
        store = de.open(folder / "s")
        accuracy = store.summary("quality")["tsne"]["classification_accuracy"]
        recall, table = Recall(**store.summary("neighbors")["recall"]), store.table()
    share = seconds / vsearch_seconds()
    measured = f"{shown(seconds)}, {memory:.1f} GB: {share:.0%} of vsearch's search; {recall}"
    figure(f"The command on Greengenes, {store.settings['metric']}", measured, "40%", share < 0.4)
    figure("Its t-SNE's kNN accuracy for families", f"{accuracy:.3f}", "0.85", accuracy >= 0.85)
    matched = de.clustering_accuracy(table["label"], table["cluster"])
    figure("Its communities' accuracy for families", f"{matched:.3f}")


def mutants(sequences, n, rate):
    """A real set made larger: its members, with up to `rate` of their letters replaced."""
    rng, made = np.random.default_rng(0), []
    for number in rng.integers(0, len(sequences), n):
        letters = np.frombuffer(sequences[number].encode(), np.uint8).copy()
        hit = rng.random(len(letters)) < rng.uniform(0, rate)
        letters[hit] = rng.choice(letters, hit.sum())
        made.append(letters.tobytes().decode())
    return made


def kinds(scale=1.0):
    parts = [part for part in real("BioBricks") if 0 < len(part) <= 1000]
    for name, sequences in {
        "mutants of BioBricks of up to 1,000 bp": mutants(parts, int(60_000 * scale), 0.1),
        "mutants of SCOP domains": mutants(real("SCOP"), int(100_000 * scale), 0.3),
        "recombined receptors": repertoire(int(400_000 * scale)),
    }.items():
        items = sort_sequences(set(sequences))
        seconds, (found, approximate) = timed(lambda items=items: find_others(items, 90, EDIT))
        recall = checked_recall(items, found.distances, EDIT) if approximate else "exact"
        figure(f"The 90 nearest of {len(items):,} {name}", f"{shown(seconds)}: {recall}")


def race_tsne(name, sequences, labels):
    from openTSNE import TSNE, affinity, initialization, nearest_neighbors

    label_of = dict(zip(sequences, labels, strict=True))
    items = sort_sequences(label_of)
    labels, landmarks = [label_of[item] for item in items], Landmarks.among(items, EDIT)
    graph, _ = find_others(items, 90, EDIT, landmarks=lambda: landmarks)

    def peer():
        known = nearest_neighbors.PrecomputedNeighbors(
            graph.indices.astype(np.int64), graph.distances.astype(np.float64)
        )
        affinities = affinity.PerplexityBasedNN(perplexity=30, knn_index=known, n_jobs=CORES)
        start = initialization.pca(landmarks.distances.astype(np.float64), random_state=0)
        model = TSNE(n_jobs=CORES, random_state=0)
        return np.array(model.fit(affinities=affinities, initialization=start))

    our_tsne(graph, landmarks.distances, 2, 30, 0, most_fitted=100)  # compiles
    ours, found = timed(lambda: our_tsne(graph, landmarks.distances, 2, 30, 0))
    theirs, expected = timed(peer)
    ratio(f"t-SNE of {len(items):,} {name}", "openTSNE", ours, theirs, 2)
    mine, peers = (classification_accuracy(labels, points) for points in (found, expected))
    measured = f"{mine:.4f}; openTSNE {peers:.4f}"
    figure("Its kNN accuracy", measured, "within 0.005", mine >= peers - 0.005)


def tsne():
    records = read_sequences(files("16S"), label_rank="family")
    race_tsne("16S genes", records.sequences, records.table["label"])


def tsne_large(n=105_000):
    """About 100,000 are distinct."""
    table = de.datasets.make_tree_sequences(n)
    race_tsne("generated genes", table["sequence"], table["lineage"])
