"""What a table holds: the records, the suspects, the findings or the log of changes."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from daskembed.errors import InputError
from daskembed.output.export.genes import profile_blocks
from daskembed.output.export.originals import Source, runs, sources_of
from daskembed.output.selection import Selection, blocks, listed
from daskembed.readers.layout import BOOKKEEPING
from daskembed.store import Store

log = logging.getLogger(__name__)

TABLES = ("records", "suspects", "findings", "changes", "profiles")
_BLOCK = 2**14  # of records with their sequences


@dataclass
class Contents:
    """A table, block by block. There is always one block, which may be empty."""

    title: str
    n_rows: int
    blocks: Iterable[pd.DataFrame]
    letters: tuple[str, ...] = ()  #: the columns of sequences, which may begin with a gap


def contents(
    store: Store, rows: Selection, table: str, style: str, longest_text: int | None = None
) -> Contents:
    """`longest_text` is the most that a cell can hold."""
    if table == "records":
        if style == "original" and store.kind == "sequences":
            return _as_they_came(store, rows, longest_text)
        columns = [name for name in store.columns if name not in bookkeeping(store)]
        return Contents(table, len(rows), (store.table(columns, block) for block in blocks(rows)))
    if table == "profiles":
        if store.kind != "expression":
            raise InputError(f"{store.path} holds sequences, which have no profiles")
        return Contents(table, len(rows), profile_blocks(store, rows))
    if table != "changes" and "audit" not in store.results:
        raise InputError(f"{store.path} holds no audit; run `daskembed audit`")
    frame = {"suspects": _suspects, "findings": _findings, "changes": _changes}[table](store, rows)
    return Contents(table, len(frame), [frame])


def bookkeeping(store: Store) -> tuple[str, ...]:
    """In a store that has no layout, a column of such a name is the user's."""
    is_kept = any(source.layout.is_known for source in sources_of(store))
    return BOOKKEEPING if is_kept else ()


def _as_they_came(store: Store, rows: Selection, longest_text: int | None) -> Contents:
    sources = sources_of(store)
    names = _names(store, sources)
    for own in ("label", "status"):
        if names[own] == f"{own}_daskembed":
            log.warning("The column %r is yours, so daskembed's is %r.", own, names[own])
    if longest_text is not None and None in names and _longest(store, rows) > longest_text:
        log.warning("Left out the sequences, as a cell holds only %s letters.", f"{longest_text:,}")
        del names[None]

    def tables() -> Iterator[pd.DataFrame]:
        for block in blocks(rows, _BLOCK):
            for source, run in runs(sources, block):
                table = store.table(rows=run)
                source.correct_columns(table)
                columns = {
                    name: table[own] if own else _one_line(source, table)
                    for own, name in names.items()
                }
                columns.setdefault("id", table["id"])  # also where the input calls it otherwise
                yield pd.DataFrame(columns, copy=False)

    # AIRR's alignments, besides the sequences themselves.
    letters = [
        name for own, name in names.items() if own in (None, "sequence") or "_alignment" in name
    ]
    return Contents("records", len(rows), tables(), tuple(letters))


def _one_line(source: Source, table: pd.DataFrame) -> pd.Series:
    sequences = pd.Series(source.sequences(table), table.index, dtype=object)
    return sequences.str.replace("\n", "") if source.layout.has_headers else sequences


def _names(store: Store, sources: list[Source]) -> dict[str | None, str]:
    """What to call each of the store's columns, in order. None stands for the sequences."""
    known, theirs = store.columns, dict[str | None, str]()
    # Where the input was itself an export, its results must not pass for this store's.
    was_export = any(f"{name}_1_input" in known for name in store.maps)
    for source in sources:
        for name, own in source.layout.columns:
            if own not in theirs and (own is None or own in known) and name not in theirs.values():
                theirs[own] = own if was_export and own and own.endswith("_input") else name or ""
    ours: list[str | None] = [name for name in known if name not in bookkeeping(store)]
    is_table = None in theirs or "cdr3_beta" in known
    if not is_table:
        ours.append(None)
    names = dict(theirs) if is_table else {}
    for own in ours:
        name = theirs.get(own, own or "sequence")
        while own not in theirs and (name in theirs.values() or name in names.values()):
            name += "_daskembed"
        names[own] = name
    return names


def _longest(store: Store, rows: Selection) -> int:
    return max(store.table(["length"], block)["length"].max() for block in blocks(rows))


def _suspects(store: Store, rows: Selection) -> pd.DataFrame:
    """The most doubtful first, with IDs for the records that the evidence points to."""
    parts = [store.evidence(block).query("verdict == 'suspect'") for block in blocks(rows)]
    evidence = pd.concat(parts).sort_values("score", ascending=False, kind="stable")
    numbers = evidence.index.to_numpy()
    for column in ("own_record", "suggested_record"):
        evidence[column] = _ids(store, evidence[column].to_numpy())
    table = store.table(["id", "label", *(["lineage"] if store.ranks else [])], numbers)
    table.insert(1, "row", numbers)
    return table.join(evidence[evidence.columns.difference(table.columns, sort=False)])


def _findings(store: Store, rows: Selection) -> pd.DataFrame:
    """A line for each record of each finding."""
    findings = store.findings().reset_index(drop=True)
    findings.insert(0, "finding", findings.index + 1)
    table = findings.explode("records", ignore_index=True)
    numbers = pd.to_numeric(table.pop("records")).fillna(-1).to_numpy(np.int64)
    return _selected(table.assign(id=_ids(store, numbers), row=numbers), store, rows)


def _changes(store: Store, rows: Selection) -> pd.DataFrame:
    return _selected(store.edits.history(), store, rows)


def _selected(table: pd.DataFrame, store: Store, rows: Selection) -> pd.DataFrame:
    return table if len(rows) == store.n_records else table[table["row"].isin(listed(rows))]


def _ids(store: Store, rows: np.ndarray) -> np.ndarray:
    """Blank for the row -1."""
    ids = store.table(["id"], rows.clip(0))["id"].to_numpy(object)
    return np.where(rows >= 0, ids, "")
