"""How well the expression job's defaults find known classes. These are accuracies, not timings."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from harness import figure
from sklearn.metrics import adjusted_rand_score

import daskembed as de
from daskembed.readers import read_expression

# Maps, neighbours and the audit do not touch the clusters.
QUICK = {"maps": "pca", "audit": False, "overwrite": True}


def real(name):
    return Path(os.environ["DASKEMBED_DATA"], "expression", name)


def job(source, **options):
    return de.map_expression(source, "memory://biology", **QUICK, **options)


def accuracy(source, **options):
    """The adjusted Rand index over usable genes. The unclustered count as one more cluster."""
    table = job(source, **options).table().query("status == 'ok'")
    return adjusted_rand_score(table["label"], table["cluster"])


def at_least(work, measured, target):
    figure(work, f"{measured:.2f}", f"{target}", measured >= target)


def known_classes():
    sets = {
        "alpha": (real("spellman800_alpha.tsv"), 0.30),
        "cdc15": (real("spellman800_cdc15.tsv"), 0.35),
        "the paper's simulated set": (de.datasets.make_profiles(), 0.85),
    }
    for name, (source, target) in sets.items():
        at_least(f"Adjusted Rand index, {name}", accuracy(source), target)
        figure("The same, `--measure pccf`", f"{accuracy(source, measure='pccf'):.2f}")


def planted_groups(n_sets=45, seed=2024):
    rng, scores = np.random.default_rng(seed), []
    for number in range(n_sets):
        table = de.datasets.make_time_course(
            int(rng.choice([500, 1000, 2000])),
            2 + number % 15,
            int(rng.choice([4, 5, 6, 8, 12, 18, 24, 40])),
            shapes=rng.choice(["pulses", "trends", "oscillations", "random"]),
            replicates=int(rng.choice([1, 1, 2, 3])),
            unchanged=rng.choice([0, 0, 0.3, 0.7]),
            noise=rng.choice([0.2, 0.35, 0.5]),
            imbalance=rng.choice([1, 3, 10]),
            counts=rng.random() < 0.2,
            seed=int(rng.integers(2**31)),
        )
        scores.append(accuracy(table))
    at_least(f"Mean adjusted Rand index, {n_sets} simulated sets", np.mean(scores), 0.88)
    figure("Their median and worst", f"{np.median(scores):.2f}; {min(scores):.2f}")


def fission():
    from pydeseq2.preprocessing import deseq2_norm

    records = read_expression(real("fission_counts.tsv.gz"))
    counts = pd.DataFrame(records.values, columns=records.samples)
    store = job(counts)
    clusters, k = store.table()["cluster"], store.summary("clusters/profiles")["k"]
    factors = store.summary("profiles")["size_factors"]
    error = abs(factors / deseq2_norm(records.values.T)[1] - 1).max()
    figure("Size factors against PyDESeq2's", f"within {error:.0e}", "equal", error < 1e-9)
    usable, rng = store.table()["status"] == "ok", np.random.default_rng(0)
    for time in dict.fromkeys(records.time_points):
        thinned = counts.copy()
        names = [name for name in records.samples if f"_{time}_" in name]
        thinned[names] = rng.binomial(counts[names].astype(int), 1 / 3)
        found = job(thinned, k=k).table()["cluster"]
        score = adjusted_rand_score(clusters[usable], found[usable])
        at_least(f"Fission's {k} clusters, with {time} thinned to a third", score, 0.85)
