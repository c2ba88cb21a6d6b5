"""Rank records by how likely their labels are to be wrong, with the evidence."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from daskembed.errors import InputError
from daskembed.labels.doubt import find_doubts, weighed
from daskembed.labels.entries import Entries, Space, blocks, make_entries
from daskembed.labels.evidence import nearest_in_taxon, search_own_taxon
from daskembed.labels.findings import collect_findings
from daskembed.labels.inputs import rank_columns, space_of
from daskembed.labels.islands import find_unnamed_islands
from daskembed.labels.lineages import label_rank as choose_rank
from daskembed.labels.naming import Calibration, Names, calibrate, expit, names_of
from daskembed.labels.network import fitted_networks
from daskembed.labels.support import Support, measure_support
from daskembed.labels.taxonomy import Taxonomy
from daskembed.labels.terms import FLAT, evidence_at, join_columns
from daskembed.labels.verdicts import Verdicts, decide
from daskembed.labels.voting import Voters
from daskembed.neighbors.exact import Neighbors
from daskembed.parallel.execution import in_threads

_LEFT_OUT = {"verdict": "left out", "own_record": -1, "suggested_record": -1}


class Audit(NamedTuple):
    records: pd.DataFrame  # in input order, with a suggestion and a confidence for each rank
    findings: pd.DataFrame
    support: Support
    calibration: Calibration

    def summary(self) -> dict[str, object]:
        suspects = self.records[self.records["verdict"] == "suspect"]
        by_rank = suspects["suspect_rank"].value_counts()
        return {
            "verdicts": self.records["verdict"].value_counts().to_dict(),
            "findings": self.findings["kind"].value_counts().to_dict(),
            "suspect_ranks": {r: int(by_rank[r]) for r in self.support.agreement if r in by_rank},
            "agreement": self.support.agreement,
            "caveat": self.support.caveat,
            "calibration": asdict(self.calibration),
        }


def audit_labels(
    x: ArrayLike,
    labels: ArrayLike | pd.DataFrame,
    *,
    metric: str | None = None,
    label_rank: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Score every record's label: a higher `score` is more suspect.

    Parameters
    ----------
    x
        Sequences, rows of profiles, or distances if `metric` is "precomputed".
    labels
        One for each record: names, lineages such as "Bacteria;Bacillota;Bacilli", or a table with
        a column for each rank. A missing label gets a suggestion and no score.
    metric
        By default normalized edit distance for sequences, and "pccf" for profiles.
    label_rank
        For lineages, the rank that `suggested_label` shows; by default the genus.
    seed
        Changes nothing: the audit draws no random numbers.

    Returns
    -------
    A row for each record, in input order. `suggested_label` has the type of `labels`. If the
    data cannot support an audit, `attrs["caveat"]` says why.

    Examples
    --------
    >>> sequences = ["AAAAAAAA", "AAAAAAAC", "AAAAAACA", "GGGGGGGG", "GGGGGGGT", "GGGGGGTG"]
    >>> audit_labels([*sequences, "AAAAACAA"], [*"aaaggg", ""])["suggested_label"].iloc[-1]
    'a'
    """
    columns = rank_columns(labels)
    ranks = () if list(columns) == [FLAT] else tuple(columns)
    shown = choose_rank(ranks, label_rank) if ranks else FLAT
    result = audit(columns, space_of(x, metric))
    table = evidence_at(result.records, shown)
    table.attrs["caveat"] = result.support.caveat
    return table


def audit(labels: pd.DataFrame, space: Space) -> Audit:
    """`labels` has a row for each record, and a column for each rank or the one column FLAT."""
    if len(labels) != len(space.index):
        raise InputError(
            f"expected a label for each of {len(space.index):,} records, not {len(labels):,}"
        )
    if not np.any(space.index >= 0):
        raise InputError("there are no usable records to audit")
    entries = make_entries(Taxonomy.of(labels), space)
    doubt, split_off = find_doubts(entries, fitted_networks().judge)
    doubt = weighed(entries, doubt)
    doubted = doubt.max(axis=1) > 0
    calibration = calibrate(entries, expit(doubt.max(axis=1)))
    names = _name_all(entries, calibration, doubted)
    support = measure_support(entries, names)
    islands = [] if support.caveat else find_unnamed_islands(entries, doubted)
    verdicts = decide(entries, doubt, names, islands)
    findings = collect_findings(entries, space, verdicts, islands, split_off)
    return Audit(_records(entries, space, verdicts), findings, support, calibration)


def _name_all(entries: Entries, calibration: Calibration, doubted: np.ndarray) -> Names:
    """What each entry's neighbours call it, apart from those in doubt."""

    def name(block: slice) -> Names:
        near = entries.neighbors[block]
        heard = Neighbors(np.where(doubted[near], -1, near), entries.distances[block])
        held_out_of = np.where(entries.witness[block], entries.lineage[block], -1)
        voters = Voters.of(entries, heard, entries.coverage[block], held_out_of)
        return calibration.name(entries, voters, is_new=~entries.labelled[block])

    return Names(*map(np.concatenate, zip(*in_threads(name, blocks(len(entries))), strict=True)))


def _records(entries: Entries, space: Space, verdicts: Verdicts) -> pd.DataFrame:
    taxonomy, suspect = entries.taxonomy, verdicts.verdict == "suspect"
    own = nearest_in_taxon(entries, verdicts.rank, verdicts.own_taxon(entries))
    for rank in range(len(taxonomy.ranks)):
        missing = np.flatnonzero(suspect & (verdicts.rank == rank) & (own.indices < 0))
        search_own_taxon(entries, space, rank, missing, own)
    suggested = nearest_in_taxon(entries, verdicts.rank, verdicts.suggested_taxon(entries))

    rank_names = np.array([*map(taxonomy.rank_shown, range(len(taxonomy.ranks))), ""], object)
    table = {
        "score": verdicts.score,
        "verdict": verdicts.verdict,
        "suspect_rank": rank_names[np.where(suspect, verdicts.rank, -1)],
        "reason": verdicts.reason,
    }
    for side, (nearest, distance) in ("own", own), ("suggested", suggested):
        table[f"{side}_record"] = np.append(entries.first_record, -1)[nearest]
        table[f"{side}_distance"] = distance
    names = names_of(taxonomy, verdicts.suggested)
    if not taxonomy.flat:
        table["suggested_lineage"] = join_columns(pd.DataFrame(names)).to_numpy()
    for number, rank_name in enumerate(taxonomy.ranks):
        table[f"suggested_{rank_name}"] = names[:, number]
        table[f"{rank_name}_confidence"] = verdicts.confidence[:, number]

    def by_record(name: str, column: np.ndarray) -> np.ndarray:
        left_out = _LEFT_OUT.get(name, "" if column.dtype == object else np.nan)
        return np.append(column, np.array(left_out, column.dtype))[entries.of_record]

    return pd.DataFrame({name: by_record(name, column) for name, column in table.items()})
