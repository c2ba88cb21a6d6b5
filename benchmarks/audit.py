"""How well the audit finds wrong labels, and how far its confidences can be trusted.

    DASKEMBED_DATA=FOLDER python benchmarks/audit.py [flips] [sativa] [moves] [calibration]

Prints Markdown tables. The audit's networks were fitted on other draws, and never on LTP.
"""

import argparse
from collections.abc import Iterable

import label_cases as cases
import numpy as np
import pandas as pd
from harness import row
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, f1_score

from daskembed.labels.audit import audit
from daskembed.readers import read_sequences

BANDS = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 1)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def audited(case: cases.Labelled, given: np.ndarray) -> pd.DataFrame:
    return audit(case.frame(given), case.space).records.fillna({"score": 0})


def generators(options: argparse.Namespace) -> Iterable[np.random.Generator]:
    return (np.random.default_rng(options.seed + draw) for draw in range(options.draws))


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


def flips(options: argparse.Namespace) -> None:
    """Average precision for flat labels that were flipped on purpose."""
    tools = ["daskembed"]
    if not options.no_cleanlab:
        tools += ["cleanlab, 10-NN", "cleanlab, forest"]
    header("Data", "Labels flipped", *tools)
    collections = {
        "Four types of part": cases.four_types(),
        "16S families": cases.rrna_families(options.seed),
    }
    for name, case in collections.items():
        for kind, flip in cases.FLIPS.items():
            draws = []
            for rng in generators(options):
                given = flip(case, rng)
                scores = {("daskembed", "score"): audited(case, given)["score"]}
                if not options.no_cleanlab:
                    scores |= cleanlab_scores(case.matrix, given)
                wrong = given != case.labels
                draws.append({key: average_precision_score(wrong, s) for key, s in scores.items()})
            means = pd.DataFrame(draws).mean()
            # cleanlab is credited with the better of its scores.
            cells = [max(mean for key, mean in means.items() if key[0] == tool) for tool in tools]
            row(name, kind, *(f"{cell:.2f}" for cell in cells))


def sativa_ranks() -> np.ndarray:
    """For each record of LTP, the rank at which SATIVA calls it mislabelled, or ""."""
    listed = pd.read_csv(cases.data("taxonomy/ltp123.sativa.tsv"), sep="\t", index_col="SeqID")
    ids = read_sequences(cases.data(cases.LTP)).table["id"]
    return ids.map(listed["MislabeledLevel"]).fillna("").to_numpy()


def sativa(options: argparse.Namespace) -> None:
    """Agreement with the mislabels that SATIVA published for LTP."""
    ltp, ranks = cases.taxonomy("ltp"), sativa_ranks()
    records = audited(ltp, ltp.labels)
    kinds = {
        "SATIVA's": ranks != "",
        "wrong phyla": ranks == "Phylum",
        "wrong at order or above": np.isin(ranks, ["Phylum", "Class", "Order"]),
    }
    header("LTP", "Records", *(f"Of {marks.sum()} {kind}" for kind, marks in kinds.items()))
    place = records["score"].rank(ascending=False, method="first")
    lists = {"Suspects": records["verdict"] == "suspect", "The highest scores": place <= 450}
    for name, listed in lists.items():
        row(name, listed.sum(), *(listed[marks].sum() for marks in kinds.values()))
    print(f"\nAverage precision: {average_precision_score(ranks != '', records['score']):.3f}")


def moves(options: argparse.Namespace) -> None:
    """Lineages of LTP moved at random ranks. SATIVA's records count neither way."""
    ltp, counted = cases.taxonomy("ltp"), sativa_ranks() == ""
    header("Lineages moved", "F1 of the suspects", "Found at the right rank")
    for share in 0.01, 0.05:
        scores = []
        for rng in generators(options):
            given = cases.moved(share, ltp, rng)
            changed, records = (given != ltp.labels)[counted], audited(ltp, given)[counted]
            wrong, suspect = changed.any(axis=1), records["verdict"] == "suspect"
            named = records["suspect_rank"] == np.array(ltp.ranks)[changed.argmax(axis=1)]
            scores.append([f1_score(wrong, suspect), named[wrong & suspect].mean()])
        row(f"{share:.0%}", *(f"{mean:.3f}" for mean in np.mean(scores, axis=0)))


def calibration(options: argparse.Namespace) -> None:
    """Each fifth of the labels is blanked in turn, and its suggestions are checked."""
    header("Data", "Confidence", "Suggestions", "Stated", "Right")
    gold = cases.taxonomy("gold")
    genera = cases.Labelled(gold.labels[:, -1], gold.matrix, lengths=gold.lengths)
    collections = {"16S lineages": gold, "16S genera": genera, "Receptors": cases.receptors()}
    for name, case in collections.items():
        folds = np.random.default_rng(options.seed).integers(5, size=len(case.labels))
        rank, parts = case.ranks[-1], []
        truth = case.frame(case.labels)[rank]
        for fold in range(5):
            given = case.labels.copy()
            given[folds == fold] = ""
            records = audited(case, given)
            right = records[f"suggested_{rank}"] == truth
            part = pd.DataFrame({"stated": records[f"{rank}_confidence"], "right": right})
            parts.append(part[(folds == fold) & (truth != "")])
        held_out = pd.concat(parts)
        for band, group in held_out.groupby(pd.cut(held_out["stated"], BANDS), observed=True):
            means = (f"{mean:.2f}" for mean in group.mean())
            row(name, f"{band.left:g} to {band.right:g}", len(group), *means)


def main() -> None:
    parts = {part.__name__: part for part in (flips, sativa, moves, calibration)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--no-cleanlab", action="store_true")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
