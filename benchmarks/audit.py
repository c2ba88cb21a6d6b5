"""How well the audit and cleanlab find labels that were flipped on purpose.

    DASKEMBED_DATA=FOLDER python benchmarks/audit.py [--draws 5] [--seed 1000] [--no-cleanlab]

Prints a Markdown table of average precision. The audit's weights were fitted on other draws.
"""

import argparse
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score

import daskembed as de
from daskembed.readers import read_sequences


def four_types(data: Path, rng: np.random.Generator) -> tuple[list[str], np.ndarray]:
    """The parts that Yang et al. 2017 mapped."""
    sequences, labels = [], []
    for name in "Generator", "Primer", "Protein_Domain", "RBS":
        parts = read_sequences(next(data.glob(f"biobricks/{name}(*"))).sequences[:500]
        sequences += parts
        labels += [name] * len(parts)
    return sequences, np.array(labels)


def rrna_families(data: Path, rng: np.random.Generator) -> tuple[list[str], np.ndarray]:
    """The families with 10 or more members in a sample of 2,000 genes."""
    records = read_sequences(data / "sequences/rRNA16S.gold.fasta.gz", label_rank="family")
    labels = records.table["label"].sample(2000, random_state=rng)
    labels = labels[(labels != "") & (labels.map(labels.value_counts()) >= 10)]
    return [records.sequences[row] for row in labels.index], labels.to_numpy(str)


def at_random(
    share: float, labels: np.ndarray, matrix: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    given = labels.copy()
    for row in rng.choice(len(labels), round(share * len(labels)), replace=False):
        given[row] = rng.choice(np.setdiff1d(labels, labels[row]))
    return given


def to_nearest_class(
    labels: np.ndarray, matrix: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    given = labels.copy()
    for row in rng.choice(len(labels), round(0.02 * len(labels)), replace=False):
        given[row] = labels[np.where(labels == labels[row], np.inf, matrix[row]).argmin()]
    return given


def in_families(labels: np.ndarray, matrix: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A record and its nearest in the same class, 5 to 15 in all, get one wrong label."""
    given = labels.copy()
    while np.mean(given != labels) < 0.02:
        row = rng.integers(len(labels))
        same = np.flatnonzero(labels == labels[row])
        family = same[np.argsort(matrix[row, same], kind="stable")[: rng.integers(5, 16)]]
        given[family] = rng.choice(np.setdiff1d(labels, labels[row]))
    return given


FLIPS: dict[str, Callable[..., np.ndarray]] = {
    "0.5% at random": partial(at_random, 0.005),
    "2% at random": partial(at_random, 0.02),
    "10% at random": partial(at_random, 0.1),
    "2% to the nearest other class": to_nearest_class,
    "2% in families of 5 to 15": in_families,
}


def cleanlab_scores(matrix: np.ndarray, given: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
    """Two of cleanlab's scores, on out-of-sample probabilities from two classifiers."""
    from cleanlab.rank import get_label_quality_scores

    names, codes = np.unique(given, return_inverse=True)
    nearest = np.argsort(matrix + np.diag(np.full(len(matrix), np.inf)), axis=1)[:, :10]
    forest = RandomForestClassifier(200, oob_score=True, random_state=0).fit(matrix, codes)
    probabilities = {
        "cleanlab, 10-NN": np.eye(len(names))[codes[nearest]].mean(axis=1),
        "cleanlab, forest": forest.oob_decision_function_,
    }
    return {
        (model, method): -get_label_quality_scores(codes, values, method=method)
        for model, values in probabilities.items()
        for method in ("self_confidence", "normalized_margin")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--no-cleanlab", action="store_true")
    options = parser.parse_args()
    if not (folder := os.environ.get("DASKEMBED_DATA")):
        parser.error("set DASKEMBED_DATA to the folder of data sets")

    tools = ["daskembed"] + ["cleanlab, 10-NN", "cleanlab, forest"] * (not options.no_cleanlab)
    print("| Data | Labels flipped |", " | ".join(tools), "|\n|" + "---|" * (2 + len(tools)))
    for name, load in ("Four types of part", four_types), ("16S families", rrna_families):
        sequences, labels = load(Path(folder), np.random.default_rng(options.seed))
        matrix = de.pairwise_distances(sequences).compute()
        for kind, flip in FLIPS.items():
            draws = []
            for draw in range(options.draws):
                given = flip(labels, matrix, np.random.default_rng(options.seed + draw))
                score = de.audit_labels(matrix, given, metric="precomputed")["score"].fillna(0)
                scores = {("daskembed", "score"): score}
                scores |= {} if options.no_cleanlab else cleanlab_scores(matrix, given)
                draws.append(
                    {key: average_precision_score(given != labels, s) for key, s in scores.items()}
                )
            means = pd.DataFrame(draws).mean()
            # cleanlab is credited with the better of its scores.
            cells = [max(mean for key, mean in means.items() if key[0] == tool) for tool in tools]
            print(f"| {name} | {kind} |", *(f"{cell:.2f} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
