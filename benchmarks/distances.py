"""Distances and neighbours, beside RapidFuzz and StringZillas."""

import numpy as np
from harness import AMINO_ACIDS, CORES, figure, race, ratio, real, sample, shown, timed, unrelated
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

import daskembed as de


def rapidfuzz(x, y=None):
    y = x if y is None else y
    return cdist(x, y, scorer=Levenshtein.normalized_distance, workers=CORES)


def all_pairs(work, x, target, peer_records=None, repeats=1):
    """With `peer_records`, RapidFuzz runs on that many, twice, and is scaled by cells."""
    chosen = np.random.default_rng(0).permutation(len(x))[:peer_records]
    part = [x[i] for i in chosen]
    de.pairwise_distances(unrelated(600, 200, 200, "ACGT")).compute()  # loads the kernel
    before = timed(lambda: rapidfuzz(part))[0] if peer_records else None
    ours = de.pairwise_distances
    (mine, theirs), (found, expected) = race(
        lambda: ours(x).compute(), lambda: rapidfuzz(part), repeats=repeats
    )
    assert np.array_equal(found[np.ix_(chosen, chosen)], expected)
    if peer_records:
        theirs = (before + theirs) / 2 * (sum(map(len, x)) / sum(map(len, part))) ** 2
    peer = f"RapidFuzz, from {peer_records:,}" if peer_records else "RapidFuzz"
    ratio(f"All pairs, {work}", peer, mine, theirs, target)
    return mine


def pairs():
    all_pairs("5,000 BioBricks", sample(real("BioBricks"), 5000, 7), 7, 1800)
    all_pairs("5,181 16S genes", real("16S"), 20, 1400)
    all_pairs("11,206 SCOP domains", real("SCOP"), 7, repeats=2)
    all_pairs(
        "20,000 peptides of 10 to 20 letters", unrelated(20_000, 10, 20, AMINO_ACIDS), 4, repeats=3
    )
    all_pairs(
        "4,000 unrelated sequences of 1,000 bp", unrelated(4000, 1000, 1000, "ACGT"), 12, 2000
    )


def small():
    peptides, reads = unrelated(100_000, 10, 20, AMINO_ACIDS), unrelated(100_000, 240, 260, "ACGT")
    cases = [(f"{n:,} peptides", peptides[:n], None) for n in (10, 100, 300, 1000, 3000)]
    cases += [
        (f"{n} BioBricks", sample(real("BioBricks"), n), None) for n in (10, 30, 60, 100, 180, 300)
    ]
    cases += [(f"{n} long proteins", unrelated(n, 1500, 2000, AMINO_ACIDS), None) for n in (64, 90)]
    cases += [(f"{n} 16S genes", sample(real("16S"), n), None) for n in (10, 30, 100, 300)]
    cases += [
        ("1 x 100,000 peptides", peptides[:1], peptides),
        ("1 x 100,000 reads", reads[:1], reads),
    ]
    results = []
    for work, x, y in cases:
        (ours, theirs), found = race(
            lambda x=x, y=y: de.pairwise_distances(x, y).compute(), lambda x=x, y=y: rapidfuzz(x, y)
        )
        assert np.array_equal(*found)
        results.append((ours / (1.2 * theirs + 0.02), work, ours, theirs))
    for share, work, ours, theirs in sorted(results)[-2:]:
        measured = f"{shown(ours)}, to RapidFuzz's {shown(theirs)}"
        figure(
            f"Among the worst of {len(cases)} small jobs: {work}",
            measured,
            "1.2x + 20 ms",
            share <= 1,
        )


def stringzillas():
    import stringzilla
    import stringzillas

    x = sample(real("16S"), 700)
    scope = stringzillas.DeviceScope(cpu_cores=CORES)
    engine, strings = stringzillas.LevenshteinDistances(capabilities=scope), stringzilla.Strs(x)
    (ours, theirs), found = race(
        lambda: de.pairwise_distances(x, metric="levenshtein").compute(),
        lambda: engine(strings, device=scope),
        repeats=1,
    )
    assert np.array_equal(*found)
    ratio("All pairs, 700 16S genes", "StringZillas", ours, theirs, 2)


def neighbors():
    cores = unrelated(100_000, 5, 12, AMINO_ACIDS)
    rng = np.random.default_rng(0)
    starts = rng.choice(["CASS", "CASS", "CASR", "CSAR", "CAWS"], len(cores))
    ends = rng.choice(["EQYF", "TQYF", "EAFF", "EQFF", "GYTF", "PQHF"], len(cores))
    receptors = list(map("".join, zip(starts, cores, ends, strict=True)))
    for work, x, n_rows in (
        ("100,000 receptor-like peptides", receptors, 10_000),
        ("16S", real("16S"), 300),
    ):

        def peer(x=x, n_rows=n_rows):
            for first in range(0, n_rows, 1000):
                block = rapidfuzz(x[first : min(first + 1000, n_rows)], x)
                nearest = np.take_along_axis(block, np.argpartition(block, 15)[:, :16], 1)
                yield np.sort(nearest)[:, 1:]

        (ours, theirs), (graph, expected) = race(
            lambda x=x: de.kneighbors_graph(x, 15), lambda: np.vstack(list(peer())), repeats=2
        )
        assert np.array_equal(graph.data.reshape(-1, 15)[:n_rows], expected)
        name = f"`cdist` and `argpartition`, from {n_rows:,} rows"
        ratio(f"15 nearest, {work}", name, ours, theirs * len(x) / n_rows, 15)
