"""The table of records that both kinds of input give: IDs, labels, statuses and metadata."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.readers.joins import Join, join
from daskembed.readers.labelling import LABEL_NAMES, Candidates, Labelling, Labels, choose_labels
from daskembed.readers.layout import Layout
from daskembed.readers.tables.table import TEXT, Table, TableSource, key
from daskembed.wording import counted, listed, shown

OK = "ok"
# Ours, and those that the maps, clusters and audit add later.
_RESERVED = re.compile(
    r"id|label|status|warning|cluster|fit|interpolated|audit_score|verdict|suggested_label"
    r"|original_label|review|(isomap|laplacian|tsne[fn]?|pca(f|fo|p|n)?)_(\d|cluster)"
)


def lacks_ids(given: pa.Array | None) -> bool:
    return given is None or bool(pc.any(pc.equal(given, "")).as_py())


def filled_ids(given: pa.Array | None, count: int, prefix: str) -> pa.Array:
    """The given IDs, and 'prefix_7' for the seventh record where it has none."""
    if not lacks_ids(given):
        return given
    numbers = pa.array(np.arange(1, count + 1)).cast(TEXT)
    made = pc.binary_join_element_wise(pa.scalar(prefix, TEXT), numbers, pa.scalar("_", TEXT))
    return made if given is None else pc.if_else(pc.equal(given, ""), made, given)


def record_table(
    ids: pa.Array,
    status: np.ndarray,
    others: Table,
    labelling: Labelling,
    notes: list[str],
    *,
    made_ids: bool,
    file_labels: pa.Array | None = None,
    warnings: Mapping[int, str] | None = None,
    derived: Mapping[str, pa.Array] | None = None,
    reserved: Collection[str] = (),
    layout: Layout | None = None,
) -> pd.DataFrame:
    """Join the metadata, choose the labels, and add to `notes` what was understood.

    `derived` are the reader's own columns, and `reserved` the names of those to be added later.
    `layout` is told what became of the input's columns.
    """
    found = Candidates(ids, others, others.named(LABEL_NAMES), file_labels)
    if found.column is not None and file_labels is not None:
        found.column = found.column if _is_complete(others, found.column) else None
    if labelling.metadata is not None:
        _join_metadata(found, labelling.metadata, labelling.column, notes)
    labels = choose_labels(found, labelling, notes)
    own = {"label": labels.values, **labels.ranks}
    if labels.lineage is not None:
        own["lineage"] = labels.lineage
    own |= derived or {}
    columns = {"id": ids.to_pandas(), "label": labels.values.to_pandas(), "status": status}
    columns |= {name: column.to_pandas() for name, column in own.items() if name != "label"}
    names = _kept_names(found.table, own, labels, reserved)
    for index, name in enumerate(names):
        if name not in columns:
            columns[name] = _as_series(found.table, index)
    if layout is not None:
        pairs = [list[str | None](pair) for pair in zip(found.table.names, names, strict=True)]
        n_joined = len(pairs) - len(others.names)
        layout.columns = pairs[n_joined:] + pairs[:n_joined]
        layout.labels_in_headers = labels.in_headers
        layout.sources = {what: names[index] for what, index in labels.sources.items()}
    if warnings:
        columns["warning"] = np.full(len(ids), "", object)
        columns["warning"][list(warnings)] = list(warnings.values())
    table = pd.DataFrame(columns, copy=False)
    table.attrs["made_ids"] = made_ids  # these move with their rows, so edits cannot go by them
    table.attrs["ranks"], table.attrs["label_rank"] = list(labels.ranks), labels.rank
    notes += _summary(table)
    return table


def _is_complete(table: Table, index: int) -> bool:
    """Whether every file has this column: it is null for the records of one that lacks it."""
    return table.columns[index].null_count == 0


def _as_series(table: Table, index: int) -> pd.Series:
    column = table.columns[index]
    if column.type == TEXT or (column.null_count and not pa.types.is_floating(column.type)):
        column = table.text(index)
    return column.to_pandas().copy()


def _kept_names(
    table: Table, own: Mapping[str, pa.Array], labels: Labels, reserved: Collection[str]
) -> list[str]:
    """What each input column is called. One that only repeats ours is not kept a second time."""
    names: dict[str, None] = {}
    for index, name in enumerate(table.names):
        name = name or f"column_{index + 1}"
        is_ours = name in own or name in reserved or _RESERVED.fullmatch(name)
        repeats = name in own and table.text(index).equals(own[name].cast(TEXT))
        if is_ours and not repeats and (name != "label" or labels.sources.get(name) != index):
            name = f"{name}_input"
        base, copy = name, 1
        while name in names or (name != table.names[index] and name in table.names):
            copy += 1
            name = f"{base}_{copy}"
        names[name] = None
    return list(names)


def _summary(table: pd.DataFrame) -> list[str]:
    notes = []
    for column, verb in (("status", "Left out"), ("warning", "Check")):
        if column in table:
            flagged = table.loc[~table[column].isin([OK, ""]), ["id", column]]
            for reason, ids in list(flagged.groupby(column, sort=False)["id"])[:4]:
                examples = listed(ids.tolist(), 3)
                notes.append(f"{verb} {counted(len(ids), 'record')}: {reason} ({examples}).")
    repeated = table["id"][table["id"].duplicated()].unique().tolist()
    if repeated:
        count = counted(len(repeated), "repeated ID")
        notes.append(f"Kept every record of {count} ({listed(repeated, 3)}).")
    return notes


def _join_metadata(
    found: Candidates, source: TableSource, label_column: str | None, notes: list[str]
) -> None:
    """Put the metadata's columns first, so that they win when a name is in both."""
    joined = join(source, found.ids, "records' IDs", headers=found.headers(), mark_quoted=True)
    table, rows = joined.table, joined.rows
    table = table.select([i for i in range(len(table.names)) if i != joined.column])
    named = [index for index, name in enumerate(table.names) if name]  # not R's row numbers
    label = named[0] if len(named) == 1 else table.named(LABEL_NAMES)
    chosen = label if label_column is None else table.named([key(label_column)])
    if chosen is not None:
        _refuse_conflicts(table, joined, chosen)
    unused = len(table) - len(rows.drop_null().unique())
    notes.append(
        f"{table.name}: matched {joined.matched:,} of {counted(len(rows), 'record')}"
        + (f"; {counted(unused, 'row')} unmatched or repeated." if unused else ".")
    )
    if label is None and found.column is not None:
        label = len(table.names) + found.column
    columns = [column.take(rows) for column in table.columns] + found.table.columns
    found.table = Table(found.table.name, table.names + found.table.names, columns)
    found.column = label


def _refuse_conflicts(table: Table, joined: Join, label: int) -> None:
    labels, keys = table.text(label), joined.cells
    differs = pc.not_equal(labels, labels.take(pc.index_in(keys, keys)))
    used = pc.is_in(keys, keys.take(joined.rows.drop_null()))
    if len(conflicts := keys.filter(pc.and_(differs, used))):
        raise InputError(
            f"{table.name}: {shown(conflicts[0].as_py())} has two rows that differ in "
            f"{shown(table.names[label])}; keep one"
        )
