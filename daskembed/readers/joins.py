"""Join a companion table, such as metadata or a sample sheet, on the column that holds the keys."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.readers.tables.table import TEXT, Table, TableSource, key, read_table
from daskembed.wording import listed, shown

# What programs put round an ID. Each pattern's group is the ID; they are removed in this order.
_DECORATIONS = (
    r"^>?(\S+)",  # the rest of a FASTA header
    r"^([^;]+);\w+=",  # ;size=12
    r"^(?:gi\|\d+\|)?(?:sp|tr|gb|emb|dbj|ref|lcl|pdb|gnl\|\w+)\|([^|]+)",  # sp|P69905|HBA_HUMAN
    r"^(?:UniRef\d+|RS|GB)_([A-Z]\w+(?:\.\d+)?)$",  # the prefixes of UniRef and GTDB
    r"^(.+)/\d+-\d+$",  # the range that Pfam adds
    r"[/\\]([^/\\]*[A-Za-z][^/\\]*\.[A-Za-z]\w+)$",  # a file's folder
    r"(?i)^(.+?)(?:[._]?Aligned)?(?:[._](?:sorted\w*|sort|dedup|markdup|out))*"
    r"\.(?:[bs]am|cram|cel|f(?:ast)?[aq]|fna|gbk?|counts?|txt|sf)(?:\.gz)?$",  # its extensions
    r"^([A-Z]{1,6}_?\d{5,}|[A-Z]{2}_[A-Z]+\d{5,})(?:\.\d+)+$",  # a version, or SILVA's range
    r"^0*(\d+)(?:\.0)?$",  # a number that has been through a spreadsheet, or a column of floats
)
_MOST_FIELDS = 6
_KEY_NAME = re.compile(
    r"(|seq|sequence|record|feature|otu|asv|sample|library|gene|probe|part)(id|ids|name|names)"
    r"|samples?|accession|acc|entry|identifier|header|otu|asv|gene|run|library|file(name)?"
)
_HEADING = re.compile(r"labels?|class|type|family|group|taxon(omy)?|lineage|time|condition")


@dataclass(eq=False)
class Join:
    """A companion table, matched to keys."""

    table: Table
    column: int  #: the one that holds the keys
    rows: pa.Array  #: for each key, the first row that has it, or null
    cells: pa.Array  #: the column, as it was compared

    @property
    def matched(self) -> int:
        return len(self.rows) - self.rows.null_count


def join(
    source: TableSource | Table,
    keys: Sequence[str] | pa.Array,
    what: str,
    *,
    headers: pa.Array | None = None,
    mark_quoted: bool = False,
) -> Join:
    """Read a table, with or without a header, and find the row of each key.

    `what` names the keys in messages. `headers` are the whole headers that the keys begin.
    """
    keys, table = pa.array(keys, TEXT), _read(source, mark_quoted)
    whole = table if table.typed else table.without_header()
    for spellings in _ways_to_spell(keys, headers):
        found = [each for i in range(len(whole.names)) if (each := _matched(whole, i, spellings))]
        if found:
            break
    else:
        example = shown(keys[0].as_py())
        raise InputError(f"{table.name}: no column holds the {what}, such as {example}")
    if not table.typed and not _lacks_header(table, max(found, key=lambda each: each.matched)):
        found = [each for old in found if (each := _matched(table, old.column, spellings))] or found
    return _chosen(found, what)


def _read(source: TableSource | Table, mark_quoted: bool) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, Mapping | pd.Series):
        series = pd.Series(source)
        source = pd.DataFrame({"id": series.index, series.name or "label": series.array})
    table = read_table(source, mark_quoted=mark_quoted)
    if not table.typed and len(table) and table.text(0)[0].as_py().startswith("#q2:"):
        return table.rows(np.arange(1, len(table)))  # QIIME's row of types
    return table


class _Spellings:
    """The keys as they are, as whole headers, and with each decoration removed in turn."""

    def __init__(self, keys: pa.Array, headers: pa.Array | None) -> None:
        self.exact, self.headers = keys, headers
        self._bare = [keys]

    def bare(self, steps: int) -> pa.Array:
        while len(self._bare) <= steps:
            self._bare.append(_undecorated(self._bare[-1], len(self._bare) - 1))
        return self._bare[steps]


def _ways_to_spell(keys: pa.Array, headers: pa.Array | None) -> Iterator[_Spellings]:
    """As they are; else with spaces for underscores; else by one field of 'ENA|AB1|AB1.1'."""
    yield _Spellings(keys, headers)
    unbroken = None if headers is None else pc.replace_substring(headers, " ", "_")
    yield _Spellings(pc.replace_substring(keys, "_", " "), unbroken)
    for place in range(pc.max(pc.count_substring(keys[:100], "|")).as_py() + 1)[:_MOST_FIELDS]:
        fields = pc.extract_regex(keys, rf"^(?:[^|]*\|){{{place}}}(?P<id>[^|]+)").field("id")
        if len(fields.unique()) == len(keys.unique()):  # a species or a marker is no ID
            yield _Spellings(fields, None)


def _undecorated(texts: pa.Array, step: int) -> pa.Array:
    if step == len(_DECORATIONS):  # last of all, the letters' case
        return pc.utf8_lower(texts)
    pattern = re.sub(r"\((?!\?)", "(?P<id>", _DECORATIONS[step], count=1)
    matches = pc.extract_regex(texts, pattern)
    if matches.null_count == len(texts):
        return texts
    return pc.if_else(matches.is_valid(), matches.field("id"), texts)


def _matched(table: Table, index: int, keys: _Spellings) -> Join | None:
    """Match exactly where that can be done, and the rest through decorations."""
    cells = table.text(index)
    rows = pc.index_in(keys.exact, cells)
    if keys.headers is not None:
        rows = pc.coalesce(pc.index_in(keys.headers, cells), rows)
    bare = cells
    for step in range(len(_DECORATIONS) + 1):
        if rows.null_count == 0 or len(rows.drop_null().unique()) == len(cells):
            break
        before, bare = bare, _undecorated(bare, step)
        own = keys.bare(step + 1)
        if not (bare.equals(before) and own.equals(keys.bare(step))):
            free = _free_cells(cells, bare, rows)
            rows = pc.coalesce(
                rows, pc.index_in(_unambiguous(keys.exact, own), free, skip_nulls=True)
            )
    return Join(table, index, rows, cells) if rows.null_count < len(rows) else None


def _free_cells(cells: pa.Array, bare: pa.Array, rows: pa.Array) -> pa.Array:
    """Null for the rows that a key has taken, so that 'x.2' never gets the row of 'x.1'."""
    taken = pc.is_in(cells, cells.take(rows.drop_null()))
    return pc.if_else(taken, None, _unambiguous(cells, bare))


def _unambiguous(texts: pa.Array, bare: pa.Array) -> pa.Array:
    """Null where texts that differ have the same bare form."""
    differs = pc.not_equal(texts, texts.take(pc.index_in(bare, bare)))
    return pc.if_else(pc.is_in(bare, bare.filter(differs)), None, bare)


def _lacks_header(table: Table, found: Join) -> bool:
    """The first row is data if it holds a key, or is in every way like the rows below."""
    if pc.any(pc.equal(found.rows, 0)).as_py():
        return True
    first = table.names[found.column]
    if not first or _KEY_NAME.fullmatch(key(first)):
        return False
    if any(_HEADING.fullmatch(key(name)) for name in table.names):
        return False
    shapes = {_shape(cell) for cell in table.sample(found.column)}
    if any(map(str.isdigit, first)) and _shape(first) in shapes:
        return True
    return _shape(first) in shapes and any(
        name and pc.any(pc.equal(table.text(index), name)).as_py()
        for index, name in enumerate(table.names)
    )


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text))[:2]


def _chosen(found: list[Join], what: str) -> Join:
    """The column that is the key. Two that match the records differently stop the run."""
    named = [each for each in found if _KEY_NAME.fullmatch(key(each.table.names[each.column]))]
    real = [each for each in found if not _counts_rows(each) or each in named]
    if not real and _are_in_sequence(found[0].cells):
        _refuse_row_numbers(found[0].table, what)
    most = max(each.matched for each in real or found)
    rivals = [each for each in real or found if 2 * each.matched > most]
    rivals = [each for each in rivals if each in named] or rivals
    rivals = [each for each in rivals if len(each.cells.unique()) == len(each.cells)] or rivals
    best = max(rivals, key=lambda each: each.matched)
    for other in rivals:
        if pc.any(pc.not_equal(best.rows, other.rows)).as_py():
            columns = listed([best.table.names[each.column] for each in (best, other)])
            raise InputError(
                f"{best.table.name}: columns {columns} both hold the {what}, in different rows; "
                "name the right one 'id', and the other something else"
            )
    return best


def _are_in_sequence(numbers: pa.Array) -> bool:
    return bool((np.diff(numbers.cast(pa.float64()).to_numpy()) == 1).all())


def _refuse_row_numbers(table: Table, what: str) -> None:
    """They are no key where another column says that it is."""
    for name in table.names:
        if _KEY_NAME.fullmatch(key(name)):
            raise InputError(
                f"{table.name}: {shown(name)} holds none of the {what}, and only the row numbers "
                "do; name those 'id' if they are the key"
            )


def _counts_rows(found: Join) -> bool:
    """Whether the column is the row numbers that R and pandas write, under no name."""
    name = key(found.table.names[found.column])
    if name in ("", "x", "unnamed0", "index"):
        return bool(pc.all(pc.utf8_is_decimal(found.cells)).as_py())
    return False
