"""Choose the records' labels: a lineage, a column, a pattern's match or the files' names."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.labels import lineages
from daskembed.readers.ranks import is_taxonomy, rank_columns, rank_copied, rank_fields
from daskembed.readers.tables.table import TEXT, Table, TableSource, key, per_record, sample
from daskembed.wording import counted, listed, shown

LABEL_NAMES = (
    *("label", "labels", "class", "parttype", "type", "family", "phase", "antigenepitope"),
    *("epitope", "epitopepeptide", "epitopename", "category", "group", "role"),
)
_LINEAGE_NAMES = ("lineage", "taxonomy", "taxon")


@dataclass
class Labelling:
    """The options that say where labels come from."""

    column: str | None = None
    regex: str | None = None
    rank: str | int | None = None
    metadata: TableSource | None = None
    values: Iterable[object] | None = None
    keep_na: bool = False  #: whether a bare NA is a name
    lineages: bool = False  #: whether to look for them


@dataclass
class Candidates:
    """Where labels may be."""

    ids: pa.Array
    table: Table  #: the records' other columns, and the metadata's
    column: int | None = None  #: the one that is plainly the label
    files: pa.Array | None = None  #: the name of each record's file, if there are several

    def headers(self) -> pa.Array:
        return headers_of(self.ids, self.table)


@dataclass
class Labels:
    """Each record's label, and its lineage if it has one."""

    values: pa.Array
    origin: str = ""  #: where they came from, in words
    #: the input's columns that were read for "label", "pattern", "lineage" or a rank
    sources: dict[str, int] = field(default_factory=dict)
    ranks: dict[str, pa.Array] = field(default_factory=dict)
    lineage: pa.Array | None = None
    rank: str | None = None  #: the one that `values` shows
    in_headers: bool = False


def headers_of(ids: pa.Array, others: Table) -> pa.Array:
    """Each ID with its description after it."""
    index = others.named(["description"])
    if index is None:
        return ids
    joined = pc.binary_join_element_wise(ids, others.text(index), pa.scalar(" ", TEXT))
    return pc.utf8_rtrim_whitespace(joined)


def choose_labels(found: Candidates, options: Labelling, notes: list[str]) -> Labels:
    """Find the labels, and add to `notes` what they are."""
    if options.regex is not None and options.rank is not None:
        raise InputError("give --label-regex or --label-rank, not both")
    rank = None if options.rank is None else lineages.rank_name(options.rank)
    if options.column is not None:
        found.column = found.table.find(options.column, "--label-column")
    if options.values is not None:
        labels = _given(found, options, rank)
    elif options.regex is not None:
        labels = _by_pattern(found, options)
    elif isinstance(rank, int):
        labels = _by_position(found, options, rank)
    elif options.lineages:
        labels = _by_lineage(found, options, rank) or _flat(found, options)
    else:
        labels = _flat(found, options)
    if not pc.all(pc.string_is_ascii(labels.values)).as_py():  # macOS writes é as two characters
        labels.values = pc.utf8_normalize(labels.values, "NFC")
    if labels.origin:
        notes += _described(labels, found.table, options)
    return labels


def _given(found: Candidates, options: Labelling, rank: str | int | None) -> Labels:
    values = options.values
    if isinstance(values, Mapping):
        values = [values.get(each) for each in found.ids.to_pylist()]
    texts = per_record(values, len(found.ids), "labels")
    if options.lineages and lineages.are_lineages(sample(texts)):
        return _parsed(texts, "the labels given", rank) or Labels(texts)
    return Labels(texts)


def _flat(found: Candidates, options: Labelling) -> Labels:
    if found.column is not None:
        values = found.table.stated(found.column, options.keep_na)
        return Labels(values, _column_name(found, found.column), {"label": found.column})
    if found.files is not None:
        return Labels(found.files, "the files' names")
    return Labels(pa.repeat(pa.scalar("", TEXT), len(found.ids)))


def _column_name(found: Candidates, index: int) -> str:
    return f"column {shown(found.table.names[index])}"


def _by_lineage(found: Candidates, options: Labelling, rank: str | None) -> Labels | None:
    """The first lineage that is found, or None if the labels are flat."""
    columns = rank_columns(found.table)
    if found.column is not None and not _holds_lineages(found):
        # A column of labels that is also a rank chooses that rank. Any other is flat.
        own = rank_copied(found.table, found.column, columns)
        if rank is None and own is None:
            return None
        if options.column is not None and own is None:
            columns = {}
        elif found.column not in columns.values() or options.column is not None:
            rank = rank or own
    elif options.column is not None:
        columns = {}
    if is_taxonomy(columns):
        return _from_columns(found.table, columns, options, rank)
    if rank in columns:
        found.column = columns[rank]
        return None
    return _from_fields(found, options, rank) or _from_texts(found, options, rank)


def _from_fields(found: Candidates, options: Labelling, rank: str | None) -> Labels | None:
    if options.column is not None:
        return None
    fields = rank_fields(found.table.name, found.headers())
    columns = rank_columns(fields)
    labels = _from_columns(fields, columns, options, rank) if is_taxonomy(columns) else None
    if labels is None:
        return None
    return replace(labels, origin=f"the {labels.rank} in the headers", sources={}, in_headers=True)


def _from_texts(found: Candidates, options: Labelling, rank: str | None) -> Labels | None:
    for index, place, texts in _lineage_places(found, options, asked=rank is not None):
        if rank is None and not lineages.are_lineages(sample(texts)):
            continue
        if labels := _parsed(texts, place, rank):
            labels.sources = {} if index is None else {"lineage": index}
            labels.in_headers = index is None
            return labels
    if rank is not None:
        raise _nothing_found(found, options, "--label-rank", f"rank {rank}")
    return None


def _holds_lineages(found: Candidates) -> bool:
    return found.column is not None and lineages.are_lineages(found.table.sample(found.column))


def _from_columns(
    table: Table, columns: dict[str, int], options: Labelling, rank: str | None
) -> Labels | None:
    texts = [table.stated(index, options.keep_na) for index in columns.values()]
    joined = pc.binary_join_element_wise(*texts, pa.scalar(";", TEXT))
    encoded = joined.dictionary_encode()
    first_rows = pc.index_in(encoded.dictionary, joined)
    cells = {
        name: each.take(first_rows).to_pylist() for name, each in zip(columns, texts, strict=True)
    }
    origin = f"columns {listed([table.names[index] for index in columns.values()], 3)}"
    labels = _ranked(lineages.from_columns(cells), encoded.indices, origin, rank)
    if labels is not None:
        whole = table.named(["lineage"])
        if whole is not None and lineages.are_lineages(table.sample(whole)):
            labels.lineage, labels.sources = table.text(whole), columns | {"lineage": whole}
        else:
            labels.lineage, labels.sources = pc.utf8_rtrim(joined, ";"), columns
    return labels


def _lineage_places(
    found: Candidates, options: Labelling, asked: bool
) -> Iterator[tuple[int | None, str, pa.Array]]:
    """The texts that may be lineages, likeliest first, with their column and its description."""
    table = found.table
    if options.column is not None or _holds_lineages(found):
        indices = [found.column]
    else:
        indices = [i for i in range(len(table.names)) if key(table.names[i]) in _LINEAGE_NAMES]
        # Files that were sorted by hand say more than the taxonomy that GenBank always has.
        is_sorted = found.files is not None and len(found.files.unique()) < len(found.files)
        if is_sorted and not asked and table.named(["organism"]) is not None:
            return
        description = table.named(["description"])
        others = [i for i in range(len(table.names)) if i not in indices and i != description]
        unnamed = [i for i in others if lineages.are_lineages(table.sample(i, 20))]
        # A classifier writes every guess with its confidence, and then the guesses that passed.
        indices += sorted(unnamed, key=lambda index: table.sample(index, 1)[0].endswith(")"))
    for index in indices:
        assert index is not None
        yield index, _column_name(found, index), table.text(index)
    if options.column is None:
        headers = found.headers()
        if asked or lineages.are_lineages(map(lineages.find, sample(headers))):
            yield None, "the headers", pa.array(map(lineages.find, headers.to_pylist()), TEXT)


def _parsed(texts: pa.Array, place: str, rank: str | int | None) -> Labels | None:
    encoded = texts.dictionary_encode()
    labels = _ranked(lineages.parse(encoded.dictionary.to_pylist()), encoded.indices, place, rank)
    if labels is not None:
        labels.lineage = texts
    return labels


def _ranked(
    distinct: Mapping[str, list[str]], rows: pa.Array, place: str, rank: str | int | None
) -> Labels | None:
    if not distinct:
        return None
    ranks = {name: pa.array(names, TEXT).take(rows) for name, names in distinct.items()}
    rank = lineages.label_rank(list(ranks), None if rank is None else str(rank))
    return Labels(ranks[rank], f"the {rank} of the lineages in {place}", ranks=ranks, rank=rank)


def _by_position(found: Candidates, options: Labelling, position: int) -> Labels:
    for _, place, texts in _lineage_places(found, options, asked=True):
        encoded = texts.dictionary_encode()
        names = [lineages.at_position(text, position) for text in encoded.dictionary.to_pylist()]
        if any(names):
            return Labels(
                pa.array(names, TEXT).take(encoded.indices), f"rank {position} in {place}"
            )
    raise _nothing_found(found, options, "--label-rank", f"rank {position}")


def _by_pattern(found: Candidates, options: Labelling) -> Labels:
    """Apply the pattern to the first place where it finds something."""
    try:
        pattern = re.compile(str(options.regex))
    except re.error as error:
        regex = shown(options.regex)
        raise InputError(f"--label-regex {regex} is not a pattern: {error}") from error
    places = [found.column]
    if options.column is None:
        columns = (found.column, found.table.named(_LINEAGE_NAMES))
        places = [None, *(index for index in columns if index is not None)]
    for index in places:
        encoded = (
            found.headers() if index is None else found.table.text(index)
        ).dictionary_encode()
        matches = [_match(pattern, text) for text in encoded.dictionary.to_pylist()]
        if any(matches):
            values = pa.array(matches, TEXT).take(encoded.indices)
            if index is None:
                return Labels(values, f"{shown(options.regex)} in the headers", in_headers=True)
            origin = f"{shown(options.regex)} in {_column_name(found, index)}"
            return Labels(values, origin, {"pattern": index})
    raise _nothing_found(found, options, "--label-regex", shown(options.regex))


def _match(pattern: re.Pattern[str], text: str) -> str:
    span = label_span(pattern, text)
    return text[slice(*span)].strip() if span else ""


def label_span(pattern: re.Pattern[str], text: str) -> tuple[int, int] | None:
    """Where the group named 'label' is, else the first group, else the whole match."""
    match = pattern.search(text)
    group = "label" if "label" in pattern.groupindex else min(pattern.groups, 1)
    return match.span(group) if match and match[group] is not None else None


def _nothing_found(found: Candidates, options: Labelling, option: str, what: str) -> InputError:
    place, texts = "the headers", found.headers()
    if options.column is not None and found.column is not None:
        place, texts = _column_name(found, found.column), found.table.text(found.column)
    example = shown(texts[0].as_py())
    return InputError(f"{found.table.name}: {option} finds no {what} in {place}, such as {example}")


def _described(labels: Labels, table: Table, options: Labelling) -> list[str]:
    distinct = labels.values.unique().to_pandas()
    blank = pc.sum(pc.equal(labels.values, "")).as_py() or 0
    note = f"{counted(len(distinct) - bool(blank), 'label')} from {labels.origin}"
    notes = [f"{note}; none for {blank:,}." if blank else f"{note}."]
    source = labels.sources.get(labels.rank or "label")
    if source is not None and not options.keep_na and (absent := table.count_bare_na(source)):
        notes.append(f"Took 'NA' as no label in {counted(absent, 'row')}; see --keep-na.")
    if alike := sorted(distinct[distinct.str.casefold().duplicated(keep=False)], key=str.casefold):
        notes.append(f"Labels that differ only in case stay apart: {listed(alike, 4)}.")
    return notes
