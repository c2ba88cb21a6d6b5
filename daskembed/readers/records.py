"""The table of records that both kinds of input give: IDs, labels, statuses and metadata."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.labels import lineages
from daskembed.readers.tables.table import TEXT, Table, as_column, from_frame, key, read_table
from daskembed.wording import counted, listed, shown

OK = "ok"
LABEL_NAMES = (
    *("label", "labels", "class", "parttype", "type", "family", "phase", "antigenepitope"),
    *("epitope", "category", "group", "role"),
)
# Ours, and those that the maps, clusters and audit add later.
_RESERVED = re.compile(
    r"id|label|status|warning|cluster|fit|interpolated|audit_score|suggested_label|original_label"
    r"|review|(isomap|laplacian|tsne[fn]?|pca(f|fo|p|n))_(\d|cluster)"
)


@dataclass
class Labelling:
    """The options that say where labels come from."""

    column: str | None = None
    regex: str | None = None
    rank: str | int | None = None
    metadata: Any = None
    values: Any = None


def per_record(values: Any, count: int, option: str) -> pa.Array:
    """Text from a Python caller's `ids` or `labels`."""
    values = values if hasattr(values, "dtype") else list(values)
    if np.ndim(values) != 1 or len(values) != count:
        raise InputError(f"{option} has {counted(len(values), 'value')} for {count:,} records")
    return Table(option, [option], [as_column(values)]).text(0)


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
) -> pd.DataFrame:
    """Join the metadata, choose the labels, and add to `notes` what was understood."""
    default = others.named(LABEL_NAMES)
    if default is not None and file_labels is not None and not _is_complete(others, default):
        default = None
    if labelling.metadata is not None:
        others, from_metadata = _joined(ids, others, labelling, notes)
        default = default if from_metadata is None else from_metadata
    labels, used = _labels(ids, others, labelling, default, file_labels, notes)
    columns = {"id": ids.to_pandas(), "label": labels.to_pandas(), "status": status}
    for index, name in enumerate(others.names):
        if not (index == used and name == "label"):
            columns[_free_name(name, index, columns)] = _as_series(others.columns[index])
    if warnings:
        columns["warning"] = np.full(len(ids), "", object)
        columns["warning"][list(warnings)] = list(warnings.values())
    table = pd.DataFrame(columns, copy=False)
    table.attrs["made_ids"] = made_ids  # these move with their rows, so edits cannot go by them
    notes += _summary(table)
    return table


def _is_complete(table: Table, index: int) -> bool:
    """Whether every file has this column: it is null for the records of one that lacks it."""
    return table.columns[index].null_count == 0


def _as_series(column: pa.Array) -> pd.Series:
    if column.null_count and not pa.types.is_floating(column.type):
        column = pc.fill_null(column.cast(TEXT), "")
    return column.to_pandas().copy()


def _free_name(name: str, index: int, taken: Mapping[str, object]) -> str:
    name = name or f"column_{index + 1}"
    base = name = f"{name}_input" if _RESERVED.fullmatch(name) else name
    copy = 1
    while name in taken:
        copy += 1
        name = f"{base}_{copy}"
    return name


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


def _labels(
    ids: pa.Array,
    others: Table,
    labelling: Labelling,
    default: int | None,
    file_labels: pa.Array | None,
    notes: list[str],
) -> tuple[pa.Array, int | None]:
    """The labels, and the column that they copy."""
    if labelling.values is not None:
        values = labelling.values
        if isinstance(values, Mapping):
            values = [values.get(each) for each in ids.to_pylist()]
        return per_record(values, len(ids), "labels"), None
    index = default
    if labelling.column is not None:
        index = others.find(labelling.column, "--label-column")
    if labelling.regex is not None or labelling.rank is not None:
        (labels, origin), index = _extracted(ids, others, labelling, index), None
    elif index is not None:
        labels, origin = others.text(index), f"column {shown(others.names[index])}"
    elif file_labels is not None:
        labels, origin = file_labels, "the files' names"
    else:
        return pa.repeat(pa.scalar("", TEXT), len(ids)), None
    blank = pc.sum(pc.equal(labels, "")).as_py() or 0
    kinds = counted(len(labels.unique()) - bool(blank), "label")
    notes.append(f"{kinds} from {origin}" + (f"; none for {blank:,}." if blank else "."))
    distinct = labels.unique().to_pandas()
    if alike := sorted(distinct[distinct.str.casefold().duplicated(keep=False)], key=str.casefold):
        notes.append(f"Labels that differ only in case stay apart: {listed(alike, 4)}.")
    return labels, index


def _extracted(
    ids: pa.Array, others: Table, labelling: Labelling, index: int | None
) -> tuple[pa.Array, str]:
    """Apply the pattern or the rank to the first place where it finds something."""
    if labelling.regex is not None and labelling.rank is not None:
        raise InputError("give --label-regex or --label-rank, not both")
    if labelling.rank is not None:
        rank = lineages.rank_name(labelling.rank)
        option, what = "--label-rank", f"rank {rank}"
        if labelling.column is None and (own := others.named([str(rank)])) is not None:
            return others.text(own), f"column {shown(others.names[own])}"
    else:
        pattern = _compiled(str(labelling.regex))
        option, what = "--label-regex", shown(labelling.regex)

    def extract(text: str) -> str:
        return lineages.taxon(text, rank) if labelling.rank is not None else _match(pattern, text)

    for place, texts in _places(ids, others, labelling, index):
        encoded = texts.dictionary_encode()
        found = [extract(text) for text in encoded.dictionary.to_pylist()]
        if any(found):
            return pa.array(found, TEXT).take(encoded.indices), f"{what} in {place}"
    example = shown(texts[0].as_py())
    raise InputError(f"{others.name}: {option} finds no {what} in {place}, such as {example}")


def _places(
    ids: pa.Array, others: Table, labelling: Labelling, index: int | None
) -> list[tuple[str, pa.Array]]:
    def column(index: int | None) -> list[tuple[str, pa.Array]]:
        return (
            [] if index is None else [(f"column {shown(others.names[index])}", others.text(index))]
        )

    if labelling.column is not None:
        return column(index)
    headers = ("the IDs", ids)
    if (description := others.named(["description"])) is not None:
        joined = pc.binary_join_element_wise(ids, others.text(description), pa.scalar(" ", TEXT))
        headers = ("the headers", pc.utf8_rtrim_whitespace(joined))
    taxonomies = column(others.named(["taxonomy", "lineage", "taxon"]))
    if labelling.rank is not None:
        return [*taxonomies, *column(index), headers]
    return [headers, *column(index), *taxonomies]


def _compiled(regex: str) -> re.Pattern[str]:
    try:
        return re.compile(regex)
    except re.error as error:
        raise InputError(f"--label-regex {shown(regex)} is not a pattern: {error}") from error


def _match(pattern: re.Pattern[str], text: str) -> str:
    """The group named 'label', else the first group, else the whole match."""
    match = pattern.search(text)
    group = "label" if "label" in pattern.groupindex else min(pattern.groups, 1)
    return (match[group] or "").strip() if match else ""


def keyed_table(source: Any, keys: Sequence[str] | pa.Array, what: str) -> tuple[Table, int]:
    """Read a companion table, with or without a header, and find the column that holds `keys`."""
    keys = pa.array(keys, TEXT)
    if isinstance(source, Mapping | pd.Series):
        series = pd.Series(source)
        table = from_frame(pd.DataFrame({"id": series.index, series.name or "label": series.array}))
    else:
        table = source if isinstance(source, Table) else read_table(source)
    whole = table if table.typed else table.without_header()
    hits = [
        pc.count_distinct(whole.text(i).filter(pc.is_in(whole.text(i), keys))).as_py()
        for i in range(len(whole.names))
    ]
    if not any(hits):
        example = shown(keys[0].as_py())
        raise InputError(f"{table.name}: no column holds the {what}, such as {example}")
    index = int(np.argmax(hits))
    return (whole if _lacks_header(table, index, keys) else table), index


def _lacks_header(table: Table, index: int, keys: pa.Array) -> bool:
    """The first row is data if it holds a key, or repeats a cell of the rows below."""
    if table.typed:
        return False
    if pc.any(pc.equal(keys, table.names[index])).as_py():
        return True
    return key(table.names[index]) not in ("", "id") and any(
        name and pc.any(pc.equal(column, name)).as_py()
        for name, column in zip(table.names, table.columns, strict=True)
    )


def _joined(
    ids: pa.Array, others: Table, labelling: Labelling, notes: list[str]
) -> tuple[Table, int | None]:
    """The records' columns and the metadata's, and which of the latter is plainly the label."""
    table, id_index = keyed_table(labelling.metadata, ids, "records' IDs")
    keys = table.text(id_index)
    table = table.select([i for i in range(len(table.names)) if i != id_index])
    label = 0 if len(table.names) == 1 else table.named(LABEL_NAMES)
    chosen = label if labelling.column is None else table.named([key(labelling.column)])
    if chosen is not None:
        _refuse_conflicts(table, keys, chosen, ids)
    rows = pc.index_in(ids, keys)
    unused = len(keys) - len(rows.drop_null().unique())
    notes.append(
        f"{table.name}: matched {len(ids) - rows.null_count:,} of {counted(len(ids), 'record')}"
        + (f"; {counted(unused, 'row')} unmatched or repeated." if unused else ".")
    )
    # The metadata comes first, so that its columns win when a name is in both.
    columns = [column.take(rows) for column in table.columns] + others.columns
    joined = Table(others.name, table.names + others.names, columns)
    if label is None and (own := others.named(LABEL_NAMES)) is not None:
        label = len(table.names) + own
    return joined, label


def _refuse_conflicts(table: Table, keys: pa.Array, label: int, ids: pa.Array) -> None:
    labels = table.text(label)
    differs = pc.not_equal(labels, labels.take(pc.index_in(keys, keys)))
    if len(conflicts := keys.filter(pc.and_(differs, pc.is_in(keys, ids)))):
        raise InputError(
            f"{table.name}: {shown(conflicts[0].as_py())} has two rows that differ in "
            f"{shown(table.names[label])}; keep one"
        )
