"""Sequences as FASTA, under their own headers or those that a classifier expects."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from xopen import xopen

from daskembed.errors import InputError
from daskembed.output.export.originals import runs, sources_of
from daskembed.output.selection import Selection, blocks
from daskembed.store import Store
from daskembed.wording import counted

log = logging.getLogger(__name__)

_BLOCK = 2**14
_ORIGINAL_COLUMNS = (
    *("id", "label", "description", "header", "spelling", "group_size", "lineage"),
    *("original_label", "original_lineage"),
)

Names = dict[str, str]  # a record's name at each rank, or ""


def write_fasta(
    store: Store, rows: Selection, path: Path, style: str, *, group_sizes: bool = False
) -> None:
    """With `group_sizes`, a header's `;size=` becomes that of the record's whole group."""
    if style == "original":
        records = _as_they_came(store, rows, group_sizes)
    else:
        records = _restyled(store, rows, style)
    with xopen(path, "wt", threads=0, encoding="utf-8", newline="\n") as file:
        has_sequences = False
        for header, text in records:
            file.write(f">{header}\n{text}\n" if text else f">{header}\n")
            has_sequences = has_sequences or bool(text)
    if not has_sequences:
        wanted = "a sequence and a label" if style in ("sintax", "dada2") else "a sequence"
        raise InputError(f"none of the records to be written has {wanted}")


def write_taxonomy(store: Store, rows: Selection, path: Path) -> None:
    """The table that QIIME 2 imports beside a FASTA file."""
    with xopen(path, "wt", threads=0, encoding="utf-8", newline="\n") as file:
        file.write("Feature ID\tTaxon\n")
        for header, _ in _restyled(store, rows, "qiime"):
            file.write(header.replace(" ", "\t", 1) + "\n")


def _as_they_came(store: Store, rows: Selection, group_sizes: bool) -> Iterator[tuple[str, str]]:
    columns = [name for name in (*_ORIGINAL_COLUMNS, *store.ranks) if name in store.columns]
    sources, n_appended = sources_of(store), 0
    for block in blocks(rows, _BLOCK):
        for source, run in runs(sources, block):
            table = store.table(columns, run)
            headers, count = source.headers(table)
            n_appended += count
            if group_sizes:
                sized = zip(headers, table["group_size"], strict=True)
                headers = [re.sub(r";size=\d+", f";size={size}", each) for each, size in sized]
            if not source.layout.has_headers:
                headers = [" ".join(header.split()) for header in headers]
            yield from zip(headers, source.sequences(table), strict=True)
    if n_appended:
        log.warning(
            "Put the correction at the end of %s that held no label. To write every record's "
            "label, choose another --style.",
            counted(n_appended, "header"),
        )


def _restyled(store: Store, rows: Selection, style: str) -> Iterator[tuple[str, str]]:
    """A flat label is written as a lineage of one rank."""
    ranks = list(store.ranks) or ["label"]
    lineage = "original_lineage" if "original_lineage" in store.columns else "lineage"
    columns = list(dict.fromkeys(["id", "label", *ranks, *([lineage] if store.ranks else [])]))
    seen: Counter[str] = Counter()
    n_unnamed = 0
    for block in blocks(rows, _BLOCK):
        table = store.table(columns, block)
        ids = table["id"].tolist() if style == "label" else _bare_ids(table, lineage)
        taxa = table[ranks].to_dict("records")
        records = zip(ids, table["label"], taxa, store.sequences(block), strict=True)
        for name, label, names, sequence in records:
            if not sequence:
                continue
            name = "_".join(name.split())  # a header's first word is the ID
            if style == "label":
                yield " ".join([name, *label.split()]), sequence
            elif style == "qiime":
                yield f"{_unique(name, seen)} {_qiime(names)}", sequence
            elif any(names.values()):
                yield (_sintax(name, names) if style == "sintax" else _dada2(names)), sequence
            else:
                n_unnamed += 1
    if n_unnamed:
        log.warning("Left out %s with no label.", counted(n_unnamed, "record"))


def _bare_ids(table: pd.DataFrame, lineage: str) -> list[str]:
    """IDs without the lineage or the size that some of them hold."""
    texts = table[lineage] if lineage in table else [""] * len(table)
    ids = []
    for row, name, text in zip(table.index, table["id"], texts, strict=True):
        name = re.sub(r";(tax|size)=.*", "", name)
        start = name.find(text.partition(" ")[0]) if text else -1
        ids.append((name[:start] if start >= 0 else name).rstrip("|;") or f"seq_{row + 1}")
    return ids


def _unique(name: str, seen: Counter[str]) -> str:
    """QIIME refuses an ID that repeats."""
    free = name
    while free in seen:
        seen[name] += 1
        free = f"{name}_{seen[name]}"
    seen[free] = 1
    return free


def _plain(name: str, space: str = " ") -> str:
    return space.join(name.replace(";", " ").split())


def _sintax(name: str, names: Names) -> str:
    pieces = [
        f"{'g' if rank == 'label' else rank[0]}:{_plain(taxon.replace(',', ' '), '_')}"
        for rank, taxon in names.items()
        if taxon
    ]
    return f"{name.replace(';', '_')};tax={','.join(pieces)};"


def _dada2(names: Names) -> str:
    """DADA2 knows a rank by its place, and has one place above the phylum."""
    taxa = [
        _plain(taxon) for rank, taxon in names.items() if rank != "kingdom" or "domain" not in names
    ]
    while taxa and not taxa[-1]:
        taxa.pop()
    parent, pieces = "", []
    for taxon in taxa:
        parent = taxon or parent
        pieces.append(taxon or f"unclassified_{parent}")
    return ";".join(pieces) + ";"


def _qiime(names: Names) -> str:
    if not any(names.values()):
        return "Unassigned"
    if "label" in names:
        return _plain(names["label"])
    return "; ".join(f"{rank[0]}__{_plain(taxon)}" for rank, taxon in names.items())
