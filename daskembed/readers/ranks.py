"""Find a taxonomy that is given rank by rank, in a table's columns or a header's fields."""

import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from daskembed.labels import lineages
from daskembed.labels.lineages.names import SYNONYMS
from daskembed.readers.tables.table import Table, key, sample

_FIELDS = {rank: rf'\b{rank}_name"?[=:] ?"?(?P<name>[^;"]*)' for rank in lineages.RANKS}


def rank_columns(table: Table) -> dict[str, int]:
    """Columns such as 'Genus', 'genus_name' or 'tax_genus', highest first.

    RDP's classifier writes no header, but follows each name by its rank. phyloseq's 'Rank6' is
    known by its names' prefix.
    """
    found: dict[str, int] = {}
    for index, name in enumerate(table.names):
        word = re.sub(r"^(tax|taxon|taxonomy)|name$", "", key(name))
        if word in SYNONYMS and not all(map(str.isdecimal, table.sample(index))):
            found.setdefault(SYNONYMS[word], index)
        elif re.fullmatch(r"(rank|level)\d+", word):
            prefixes = {cell[:3] for cell in table.sample(index)}
            found |= {rank: index for rank in lineages.RANKS if f"{rank[0]}__" in prefixes}
        elif index and name.startswith("column_"):
            cells = set(table.sample(index))
            if len(cells) == 1 and cells <= set(SYNONYMS):
                found.setdefault(SYNONYMS[cells.pop()], index - 1)
    return {rank: found[rank] for rank in lineages.RANKS if rank in found}


def is_taxonomy(columns: Mapping[str, int]) -> bool:
    """Other things have a domain, a class, an order or a family too."""
    is_telling = "phylum" in columns or "genus" in columns or {"order", "family"} <= set(columns)
    return len(columns) > 1 and is_telling


def rank_copied(table: Table, label: int, columns: Mapping[str, int]) -> str | None:
    """The rank that a column is, or repeats as the `label` of a store's own export does."""
    if not is_taxonomy(columns):
        return None
    same = [rank for rank, index in columns.items() if table.text(index).equals(table.text(label))]
    return next((rank for rank in same if columns[rank] == label), same[-1] if same else None)


def rank_fields(name: str, headers: pa.Array) -> Table:
    """OBITools gives each rank a field of the header: 'genus_name=Vibrio;', or so in JSON."""
    examples = " ".join(sample(headers))
    ranks = list(fields_of(examples))
    cells = [pc.extract_regex(headers, _FIELDS[rank]).field("name") for rank in ranks]
    return Table(name, ranks, cells)


def fields_of(header: str) -> dict[str, str]:
    """The name in each of a header's fields for ranks."""
    matches = {rank: re.search(pattern, header) for rank, pattern in _FIELDS.items()}
    return {rank: match["name"] for rank, match in matches.items() if match}


def with_fields(header: str, names: Mapping[str, str]) -> str:
    """A header with these names in its fields, less the taxon numbers that they make wrong."""
    old = lineages.from_columns({rank: [name] for rank, name in fields_of(header).items()})
    for rank, name in names.items():
        if old.get(rank, [""])[0] != name:
            header = _without_number(_without_number(header, rank), "taxid")
            header = _with_field(header, rank, re.sub(r'[;"]', " ", name))
    return header


def _without_number(header: str, field: str) -> str:
    in_json = rf'"{field}": ?"?-?\d+"?'
    return re.sub(rf"(?<=[ ;]){field}=-?\d+; ?|{in_json}, ?|, ?{in_json}", "", header).rstrip()


def _with_field(header: str, rank: str, name: str) -> str:
    if field := re.search(_FIELDS[rank], header):
        return header[: field.start("name")] + name + header[field.end("name") :]
    if '{"' in header:
        return header.replace('{"', f'{{"{rank}_name":"{name}","', 1)
    first = re.search(r"(?<!\S)\w+=", header)  # fields come before any free text
    place = first.start() if first else len(header)
    return f"{header[:place].rstrip()} {rank}_name={name}; {header[place:]}".strip()
