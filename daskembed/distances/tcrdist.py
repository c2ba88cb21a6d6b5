"""TCRdist (Dash et al. 2017) on the CDR3s of one or both chains, with a cost for the V genes.

An item is a bare CDR3, or fields joined by "|": a CDR3 and its V gene, and in a paired collection
those of the beta chain and then of the alpha. A field that is not known is empty.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from daskembed.distances.alignment import GAP, Alignment
from daskembed.distances.amino_acids import SCORES, encode
from daskembed.distances.collection import Items
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError

GAP_COST, GENE_COST = 12, 40
UNRELATED = 150  # about what one chain of two unrelated receptors costs
_LONGEST_CDR3 = 1000
_MISMATCH_COSTS = 3 * np.where(np.eye(len(SCORES)), 0, (4 - SCORES).clip(0, 4)).astype(np.uint8)
_COLUMNS = ["cdr3_beta", "v_beta", "cdr3_alpha", "v_alpha"]
_SEPARATOR = "|"


def is_receptor_table(sequences: list[str], table: pd.DataFrame) -> bool:
    """Whether most sequences are CDR3s that the table gives as a T-cell receptor's."""
    beta, _, alpha, _ = _columns(table)
    chains = zip(sequences, beta, alpha, strict=True)
    return 2 * sum(text in pair for text, *pair in chains if text) > sum(map(bool, sequences))


def gene_names(calls: Sequence[str]) -> list[str]:
    """The first gene of each call, without allele or species: "Homsap TRBV5-1*01 F" is TRBV5-1."""
    names = {}
    for call in set(calls):
        first = re.split(r"[*,;(|]", call.upper())[0]
        names[call] = re.sub(r"^.*\s(?=TC?R|IG)", "", first).strip()
    return [names[call] for call in calls]


@dataclass(frozen=True)
class _Chain:
    cdr3s: Sequence[str]
    genes: Sequence[str] | None = None

    @property
    def absent(self) -> np.ndarray:
        return ~np.fromiter(map(bool, self.cdr3s), bool, len(self.cdr3s))


@dataclass(frozen=True)
class TCRdist(Distance):
    """`paired` and `genes` say what the collection knows of its receptors, beyond one CDR3."""

    amino_acids_only = True

    name: str = "tcrdist"
    paired: bool = False
    genes: bool = False

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"paired": self.paired, "genes": self.genes}

    def restored(self, settings: Mapping[str, Any], arrays: Mapping[str, Items]) -> Self:
        return replace(self, paired=settings["paired"], genes=settings["genes"])

    def for_records(self, sequences: list[str], table: pd.DataFrame) -> Self:
        if not is_receptor_table(sequences, table):
            return self
        beta, v_beta, alpha, v_alpha = _columns(table)
        paired = any(map(all, zip(beta, alpha, strict=True)))
        return replace(self, paired=paired, genes=any(v_beta) or any(v_alpha))

    def items_of(self, sequences: list[str], table: pd.DataFrame) -> list[str]:
        if not (self.paired or self.genes):
            return sequences
        beta, v_beta, alpha, v_alpha = _columns(table)
        records = zip(sequences, beta, gene_names(v_beta), alpha, gene_names(v_alpha), strict=True)
        return [self._item(*record) for record in records]

    def queries_of(self, sequences: list[str], table: pd.DataFrame) -> list[str]:
        """A CDR3 that comes with no chain stays bare, so that it may meet either."""
        return self.items_of(sequences, table) if is_receptor_table(sequences, table) else sequences

    def _item(self, sequence: str, beta: str, v_beta: str, alpha: str, v_alpha: str) -> str:
        if not sequence:
            return ""
        if not beta and sequence == alpha:
            chains = ["", "", alpha, v_alpha] if self.paired else [alpha, v_alpha]
        else:
            chains = [sequence, v_beta, alpha, v_alpha] if self.paired else [sequence, v_beta]
        return _SEPARATOR.join(chains)

    def sequences_of(self, items: list[str]) -> list[str]:
        return [next(filter(None, item.split(_SEPARATOR)[::2]), "") for item in items]

    def between(self, rows: Sequence[str], columns: Sequence[str]) -> np.ndarray:
        if not (self.paired or self.genes):
            return _chain_distances(_Chain(rows), _Chain(columns))
        theirs = self._chains(columns)
        ours = self._chains(rows)
        out = _paired_distances(ours, theirs) if self.paired else _chain_distances(*ours, *theirs)
        bare = [row for row, item in enumerate(rows) if _SEPARATOR not in item]
        if bare:
            out[bare] = _to_nearer_chain(_Chain([rows[row] for row in bare]), theirs)
        return out

    def _chains(self, items: Sequence[str]) -> list[_Chain]:
        width = 4 if self.paired else 2
        fields = _SEPARATOR.join(items).split(_SEPARATOR)
        if len(fields) != width * len(items):  # some are bare
            fields = [f for item in items for f in [*item.split(_SEPARATOR), "", "", ""][:width]]
        return [
            _Chain(fields[first::width], fields[first + 1 :: width] if self.genes else None)
            for first in range(0, width, 2)
        ]

    def alignment(self, query: str, target: str) -> Alignment:
        """The chains that both have, with "/" between them. A bare CDR3 meets the nearer chain."""
        ours, theirs = (item.split(_SEPARATOR)[::2] for item in (query, target))
        shared = [pair for pair in zip(ours, theirs, strict=False) if all(pair)]
        if _SEPARATOR not in query or not shared:
            cdr3, chains = self.sequences_of([query]), [chain for chain in theirs if chain] or [""]
            nearer = _chain_distances(_Chain(cdr3), _Chain(chains)).argmin()
            shared = [(cdr3[0], chains[nearer])]
        top, bottom = map("/".join, zip(*(_with_gap(*pair) for pair in shared), strict=True))
        top_length, bottom_length = (len(side) - side.count(GAP) for side in (top, bottom))
        return Alignment(top, bottom, 0, 0, top_length, bottom_length)

    @property
    def bounded(self) -> bool:
        return False

    def row_work(self, sizes: np.ndarray) -> np.ndarray:
        return np.ones(len(sizes))

    def column_seconds(self, sizes: np.ndarray) -> np.ndarray:
        return np.full(len(sizes), 4e-9 if self.paired else 1.5e-9)


def _columns(table: pd.DataFrame) -> list[list[str]]:
    blank = [""] * len(table)
    return [table[name].fillna("").tolist() if name in table else blank for name in _COLUMNS]


def _chain_distances(rows: _Chain, columns: _Chain) -> np.ndarray:
    from daskembed.kernels.tcrdist import NO_GENE, fill_chain

    sides = encode(rows.cdr3s), encode(columns.cdr3s)
    longest = max(np.diff(offsets).max(initial=0) for _, offsets in sides)
    if longest > _LONGEST_CDR3:
        raise InputError(f"tcrdist compares CDR3s, but a sequence has {longest:,} letters")
    out = np.empty((len(rows.cdr3s), len(columns.cdr3s)), np.float32)
    genes, gene_cost = np.full(sum(out.shape), NO_GENE, np.int32), 0
    if rows.genes is not None and columns.genes is not None:
        numbers = pd.factorize(np.array(["", *rows.genes, *columns.genes], object))[0]
        genes, gene_cost = (numbers[1:] + NO_GENE).astype(np.int32), GENE_COST
    costs = np.pad(_MISMATCH_COSTS, ((0, 0), (0, 1)))
    row_genes, column_genes = np.split(genes, [len(out)])
    fill_chain(*sides[0], row_genes, *sides[1], column_genes, costs, GAP_COST, gene_cost, out)
    return out


def _where_present(rows: _Chain, columns: _Chain) -> np.ndarray:
    """`_chain_distances`, with NaN where either receptor lacks the chain."""
    out = _chain_distances(rows, columns)
    out[rows.absent] = out[:, columns.absent] = np.nan
    return out


def _paired_distances(rows: list[_Chain], columns: list[_Chain]) -> np.ndarray:
    """The sum over both chains. One that cannot be compared is judged by the other.

    It counts twice as much, up to `UNRELATED`. With less, receptors that lack a chain would crowd
    out the true neighbours of those that have both.
    """
    beta, alpha = map(_where_present, rows, columns)
    if not any(chain.absent.any() for chain in rows + columns):
        return np.add(beta, alpha, out=beta)
    known = np.fmin(np.fmin(beta, alpha), np.inf)
    guess = np.minimum(2 * known, UNRELATED)
    return np.where(np.isnan(beta), guess, beta) + np.where(np.isnan(alpha), guess, alpha)


def _to_nearer_chain(cdr3s: _Chain, chains: list[_Chain]) -> np.ndarray:
    return np.fmin.reduce([_where_present(cdr3s, chain) for chain in chains])


def _with_gap(first: str, second: str) -> tuple[str, str]:
    """Both CDR3s, the shorter with its gap where TCRdist puts it."""
    shorter, longer = sorted((len(first), len(second)))
    place = min(6, (shorter + 1) // 2)
    top, bottom = (s[:place] + GAP * (longer - len(s)) + s[place:] for s in (first, second))
    return top, bottom
