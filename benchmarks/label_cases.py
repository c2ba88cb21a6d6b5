"""Labelled collections, and ways to plant mistakes in them, for fitting and testing the audit.

Distance matrices are kept in the folder DASKEMBED_CACHE, if that is set.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import daskembed as de
from daskembed.labels.entries import Space
from daskembed.labels.inputs import matrix_space, space_of
from daskembed.readers import read_sequences

GOLD, LTP = "sequences/rRNA16S.gold.fasta.gz", "taxonomy/ltp123.fasta.gz"


@dataclass
class Labelled:
    """Labels are a vector, or for lineages a column for each rank."""

    labels: np.ndarray
    matrix: np.ndarray
    ranks: tuple[str, ...] = ("label",)
    lengths: np.ndarray | None = None  # under infix distance, which is 0 for more than copies
    brood: np.ndarray | None = None  # the record that each is a variant of, or -1
    dubious: np.ndarray | None = None  # labels that are plainly wrong already

    @cached_property
    def space(self) -> Space:
        if self.lengths is None:
            return space_of(self.matrix, "precomputed")
        return replace(matrix_space(np.arange(len(self.matrix)), self.matrix), lengths=self.lengths)

    def frame(self, labels: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(labels.reshape(len(labels), -1), columns=self.ranks, dtype=object)


def data(name: str = "") -> Path:
    return Path(os.environ["DASKEMBED_DATA"], name)


def matrix_of(name: str, x, metric: str = "normalized_levenshtein", y=None) -> np.ndarray:
    folder = os.environ.get("DASKEMBED_CACHE")
    if folder and Path(folder, f"{name}.npy").exists():
        return np.load(Path(folder, f"{name}.npy"))
    matrix = de.pairwise_distances(x, y, metric=metric).compute()
    if folder:
        np.save(Path(folder, f"{name}.npy"), matrix)
    return matrix


def four_types() -> Labelled:
    """The parts that Yang et al. 2017 mapped."""
    sequences, labels = [], []
    for name in "Generator", "Primer", "Protein_Domain", "RBS":
        parts = read_sequences(next(data().glob(f"biobricks/{name}(*"))).sequences[:500]
        sequences += parts
        labels += [name] * len(parts)
    too_long = np.isin(labels, ["Primer", "RBS"]) & (np.char.str_len(sequences) > 200)
    return Labelled(np.array(labels), matrix_of("four_types", sequences), dubious=too_long)


def rrna_families(seed: int) -> Labelled:
    """The families with 10 or more members in a sample of 2,000 genes of the gold set."""
    records = read_sequences(data(GOLD), label_rank="family")
    labels = records.table["label"].sample(2000, random_state=np.random.default_rng(seed))
    labels = labels[(labels != "") & (labels.map(labels.value_counts()) >= 10)]
    sequences = [records.sequences[row] for row in labels.index]
    return Labelled(labels.to_numpy(str), matrix_of(f"families_{seed}", sequences))


def taxonomy(name: str) -> Labelled:
    """The 16S genes of "gold" or "ltp", with their lineages."""
    records = read_sequences(data({"gold": GOLD, "ltp": LTP}[name]))
    return Labelled(
        records.table[list(records.ranks)].to_numpy(object),
        matrix_of(f"{name}_infix", records.sequences, "infix"),
        records.ranks,
        np.array([len(sequence) for sequence in records.sequences]),
    )


def with_fragments(gold: Labelled, seed: int) -> Labelled:
    """A tenth of the gold set, cut to stretches of 80 to 900 letters."""
    rng, sequences = np.random.default_rng(seed), read_sequences(data(GOLD)).sequences
    rows = rng.choice(len(sequences), len(sequences) // 10, replace=False)
    lengths = np.array([len(sequence) for sequence in sequences])
    for row in rows:
        size = round(np.exp(rng.uniform(np.log(80), np.log(900))))
        start = rng.integers(lengths[row] - size)
        sequences[row], lengths[row] = sequences[row][start : start + size], size
    matrix = gold.matrix.copy()
    matrix[rows] = matrix_of(f"cut_{seed}", [sequences[row] for row in rows], "infix", sequences)
    matrix[:, rows] = matrix[rows].T
    return replace(gold, matrix=matrix, lengths=lengths)


def registry_parts() -> Labelled:
    records = read_sequences(data("sequences/igem_sysu2013_parts.tsv.gz"))
    kept = records.table[records.table["status"] == "ok"]
    matrix = matrix_of("registry", [records.sequences[row] for row in kept.index])
    return Labelled(kept["label"].to_numpy(str), matrix)


def receptors() -> Labelled:
    table = pd.read_csv(data("sequences/vdjdb_28636592.txt.gz"), sep="\t")
    matrix = matrix_of("receptors", table["cdr3.beta"].tolist())
    return Labelled(table["antigen.epitope"].to_numpy(str), matrix)


def cell_cycle(experiment: str) -> Labelled:
    table = pd.read_csv(data(f"expression/spellman800_{experiment}.tsv"), sep="\t").dropna()
    matrix = matrix_of(experiment, table.iloc[:, 2:].to_numpy(), "pcc")
    return Labelled(table["phase"].to_numpy(str), matrix)


def clouds(rng: np.random.Generator) -> Labelled:
    """Gaussian classes, apart or overlapping, each of several clumps. Some clumps are strays.

    A few records have a *brood*: close variants, such as one team makes of a part.
    """
    n, dimensions = rng.choice([60, 150, 500, 1200]), rng.choice([3, 8, 30, 100])
    n_classes = min(rng.choice([2, 3, 6, 20, 100]), n // 5)
    labels = rng.choice(n_classes, n, p=rng.dirichlet(np.full(n_classes, 2.0)))
    labels[:2] = 0, 1
    clump = 8 * labels + rng.choice(8, n, p=rng.dirichlet(np.full(8, 0.7)))
    spread = np.exp(rng.uniform(np.log(0.1), np.log(1.2)))
    is_stray = rng.random(8 * n_classes) < rng.choice([0, 0.15])
    offsets = np.where(is_stray, 1.2, spread * rng.random())[:, None]
    points = rng.normal(size=(n_classes, dimensions))[labels]
    points += (offsets * rng.normal(size=(8 * n_classes, dimensions)))[clump]
    points += (
        spread * rng.uniform(rng.choice([0.5, 1]), 1, (n, 1)) * rng.normal(size=(n, dimensions))
    )
    brood = np.full(n, -1)
    for parent in rng.choice(np.flatnonzero(~is_stray[clump]), n // 150 + 1):
        size = rng.integers(2, min(40, n // 4))
        scatter = spread * rng.uniform(0.1, 0.9) * rng.normal(size=(size, dimensions))
        points = np.vstack([points, points[parent] + scatter])
        labels = np.append(labels, [labels[parent]] * size)
        brood = np.append(brood, [parent] * size)
    return Labelled(labels.astype(str), cdist(points, points).astype(np.float32), brood=brood)


def nested_clouds(rng: np.random.Generator) -> Labelled:
    """A tidy taxonomy, in which each taxon is a step away from its parent."""
    ranks, points, names = ("phylum", "family", "genus"), np.zeros((1, 50)), np.empty((1, 0), str)
    for step in np.sort(rng.uniform(0.3, 1, len(ranks)))[::-1]:
        parent = np.arange(len(points)).repeat(rng.integers(2, 6, len(points)))
        points = points[parent] + step * rng.normal(size=(len(parent), 50))
        names = np.column_stack([names[parent], np.arange(len(parent)).astype(str)])
    parent = np.arange(len(points)).repeat(rng.geometric(0.15, len(points)))
    points = points[parent] + step * rng.uniform(0.2, 1.5) * rng.normal(size=(len(parent), 50))
    # Squared, Euclidean steps add up along the tree, as edits do.
    matrix = cdist(points, points, "sqeuclidean").astype(np.float32)
    return Labelled(names[parent].astype(object), matrix, ranks)


def at_random(share: float, case: Labelled, rng: np.random.Generator) -> np.ndarray:
    labels, given = case.labels, case.labels.copy()
    classes = np.unique(labels)
    for row in rng.choice(len(labels), round(share * len(labels)), replace=False):
        given[row] = rng.choice(classes[classes != labels[row]])
    return given


def to_nearest_class(case: Labelled, rng: np.random.Generator) -> np.ndarray:
    labels, given = case.labels, case.labels.copy()
    for row in rng.choice(len(labels), round(0.02 * len(labels)), replace=False):
        given[row] = labels[np.where(labels == labels[row], np.inf, case.matrix[row]).argmin()]
    return given


def in_families(
    case: Labelled, rng: np.random.Generator, sizes: tuple[int, int] = (5, 15)
) -> np.ndarray:
    """A record and its nearest in the same class, 5 to 15 in all, get one wrong label."""
    labels, given = case.labels, case.labels.copy()
    while np.mean(given != labels) < 0.02:
        row = rng.integers(len(labels))
        same = np.flatnonzero(labels == labels[row])
        nearest = same[np.argsort(case.matrix[row, same], kind="stable")]
        family = nearest[: rng.integers(sizes[0], sizes[1] + 1)]
        given[family] = rng.choice(np.setdiff1d(labels, labels[row]))
    return given


def one_brood(case: Labelled, rng: np.random.Generator) -> np.ndarray:
    """The variants of one record get one wrong label, and the record keeps its own."""
    parent, given = rng.choice(case.brood[case.brood >= 0]), case.labels.copy()
    given[case.brood == parent] = rng.choice(np.setdiff1d(case.labels, case.labels[parent]))
    return given


FLIPS: dict[str, Callable[[Labelled, np.random.Generator], np.ndarray]] = {
    "0.5% at random": partial(at_random, 0.005),
    "2% at random": partial(at_random, 0.02),
    "10% at random": partial(at_random, 0.1),
    "2% to the nearest other class": to_nearest_class,
    "2% in families of 5 to 15": in_families,
}


def moved(share: float, case: Labelled, rng: np.random.Generator, together: int = 1) -> np.ndarray:
    """Give records the lineage of another that parts from theirs at a rank from phylum to genus.

    Up to `together` neighbours of one genus move at a time.
    """
    labels, given = case.labels, case.labels.copy()
    codes = np.column_stack([pd.factorize(column)[0] for column in labels.T])
    first, last = case.ranks.index("phylum"), case.ranks.index("genus")
    is_moved = np.zeros(len(labels), bool)
    while is_moved.mean() < share:
        row, rank = rng.integers(len(labels)), rng.integers(first, last + 1)
        siblings = (codes[:, :rank] == codes[row, :rank]).all(axis=1)
        siblings &= (codes[:, rank] != codes[row, rank]) & (labels[:, rank] != "")
        if labels[row, rank] == "" or not siblings.any():
            continue
        same = np.flatnonzero(codes[:, last] == codes[row, last])
        rows = same[np.lexsort((same != row, case.matrix[row, same]))]
        rows = rows[: rng.integers(1, together + 1)]
        given[rows] = labels[rng.choice(np.flatnonzero(siblings))]
        given[rows, last + 1 :] = ""  # a species is rarely the same twice
        is_moved[rows] = True
    return given


def moved_nearby(share: float, case: Labelled, rng: np.random.Generator) -> np.ndarray:
    """Give records the lineage of their nearest record outside their taxon at a random rank."""
    labels, given = case.labels, case.labels.copy()
    codes = np.column_stack([pd.factorize(column)[0] for column in labels.T])
    first, last = case.ranks.index("phylum"), case.ranks.index("genus")
    for row in rng.choice(len(labels), round(share * len(labels)), replace=False):
        rank = rng.integers(first, last + 1)
        outside = (codes[:, rank] != codes[row, rank]) & (labels[:, rank] != "")
        given[row] = labels[np.where(outside, case.matrix[row], np.inf).argmin()]
        given[row, last + 1 :] = ""
    return given
