"""Records as they came, with only the corrections applied."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from daskembed.distances.markers import turned
from daskembed.labels import lineages
from daskembed.output.selection import blocks, sample
from daskembed.readers.labelling import label_span
from daskembed.readers.layout import Layout
from daskembed.readers.ranks import fields_of, with_fields
from daskembed.readers.sequences.spelling import spelled
from daskembed.store import Store, snapshot_of
from daskembed.store.strands import was_turned


class Source:
    """The records of one input: the job's own, or those that one `add` brought."""

    def __init__(self, store: Store, layout: Layout, rows: range) -> None:
        self.store, self.layout, self.rows = store, layout, rows
        self._examples: dict[str, str] = {}  # a name from each of the input's columns of ranks

    def sequences(self, table: pd.DataFrame) -> list[str]:
        """Each with its own letters, strand and line breaks."""
        sequences = self.store.sequences(table.index.to_numpy())
        sequences = turned(sequences, was_turned(snapshot_of(self.store), table.index.to_numpy()))
        if not self.layout.is_known:  # a column named `spelling` is then the user's
            return sequences
        usual = self.layout.spelling
        if not usual and "spelling" not in table:
            return sequences
        spellings = table["spelling"].tolist() if "spelling" in table else [""] * len(table)
        return [spelled(each, own or usual) for each, own in zip(sequences, spellings, strict=True)]

    def headers(self, table: pd.DataFrame) -> tuple[list[str], int]:
        """The corrected headers, and how many had no place for their correction."""
        headers = table["id"]
        if "description" in table:
            headers = (headers + " " + table["description"]).str.rstrip()
        if "header" in table and self.layout.is_known:
            headers = table["header"].where(table["header"] != "", headers)
        corrected, n_appended = headers.tolist(), 0
        for place, record in _changed(table):
            header = (
                self._mended(corrected[place], record) if self.layout.labels_in_headers else None
            )
            if header is None:
                n_appended += 1
                note = (
                    f"lineage={self._lineage(record)}"
                    if self.store.ranks
                    else f"label={record['label']}"
                )
                header = f"{corrected[place]} {note}"
            corrected[place] = re.sub(r"[\r\n]+", " ", header)
        return corrected, n_appended

    def correct_columns(self, table: pd.DataFrame) -> None:
        """Put the corrections into the columns that the labels were read from."""
        changes: dict[str, dict[int, str]] = {}
        for place, record in _changed(table):
            for column, cell in self._mended_cells(record).items():
                changes.setdefault(column, {})[place] = cell
        for column, cells in changes.items():
            values = table[column].astype(str).to_numpy(object, copy=True)
            values[list(cells)] = list(cells.values())
            table[column] = values

    def _mended_cells(self, record: pd.Series) -> dict[str, str]:
        sources, cells = self.layout.sources, {}
        if "label" in sources:
            cells[sources["label"]] = record["label"]
        if "pattern" in sources:
            column = sources["pattern"]
            cells[column] = self._mended(record[column], record) or record[column]
        if self.layout.labels_in_headers and "description" in record:
            cells["description"] = (
                self._mended(record["description"], record) or record["description"]
            )
        if "lineage" in sources:
            cells[sources["lineage"]] = self._lineage(record)
        given = {rank: [str(record[sources[rank]])] for rank in self.store.ranks if rank in sources}
        names = lineages.from_columns(given)
        for rank in given:
            if names.get(rank, [""])[0] != record[rank]:
                cells[sources[rank]] = self._like_its_column(sources[rank], record, rank)
        return cells

    def _like_its_column(self, column: str, record: pd.Series, rank: str) -> str:
        """A name with its column's prefix, and without its genus if species have none there."""
        if column == rank or not record[rank]:
            return record[rank]
        if column not in self._examples:
            cells = self.store.table([column], sample(self.rows, 1000))[column].astype(str)
            self._examples[column] = next((c for c in cells if not lineages.is_placeholder(c)), "")
        example = self._examples[column]
        prefix = example[:3] if re.match(r"[a-z]__", example) else ""
        if rank == "species" and example.removeprefix(prefix)[:1].islower():
            return prefix + record[rank].removeprefix(f"{record.get('genus')} ")
        return prefix + record[rank]

    def _mended(self, text: str, record: pd.Series) -> str | None:
        """A text with the record's label or lineage replaced, or None if it holds none."""
        if self.store.ranks and self._has_rank_fields:
            return with_fields(text, {rank: record[rank] for rank in self.store.ranks})
        if self.store.ranks:
            old, new = record["original_lineage"], self._lineage(record)
            return text.replace(old, new, 1) if old and old in text else None
        if self.layout.label_regex is not None:
            span = label_span(re.compile(self.layout.label_regex), text)
            return span and text[: span[0]] + record["label"] + text[span[1] :]
        return None

    def _lineage(self, record: pd.Series) -> str:
        names = {rank: record[rank] for rank in self.store.ranks}
        return self._rewriter.rewrite(record["original_lineage"], names)

    @cached_property
    def _has_rank_fields(self) -> bool:
        if not self.layout.labels_in_headers or "description" not in self.store.columns:
            return False
        descriptions = self.store.table(["description"], sample(self.rows, 1000))["description"]
        return len(fields_of(" ".join(descriptions))) > 1

    @cached_property
    def _rewriter(self) -> lineages.Rewriter:
        texts: dict[str, None] = {}
        for block in blocks(self.rows):
            column = self.store.table(["original_lineage"], block)["original_lineage"]
            texts |= dict.fromkeys(column.unique())
        return lineages.Rewriter(list(texts))


def sources_of(store: Store) -> list[Source]:
    """A store from before layouts were kept has plain ones."""
    sources, start = [], 0
    for each in snapshot_of(store).inputs:
        layout = Layout(**each.attrs.get("layout", {}))
        sources.append(Source(store, layout, range(start, start + each.records)))
        start += each.records
    return sources


def runs(sources: list[Source], rows: np.ndarray) -> Iterator[tuple[Source, np.ndarray]]:
    """The rows in their order, in runs that each come from one source."""
    owners = np.searchsorted([source.rows.stop for source in sources], rows, side="right")
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    for start, run in zip(starts, np.split(rows, starts[1:]), strict=True):
        yield sources[owners[start]], run


def _changed(table: pd.DataFrame) -> Iterator[tuple[int, pd.Series]]:
    """The records whose lineage or flat label was corrected, with their places in the table."""
    column = "lineage" if "original_lineage" in table else "label"
    if f"original_{column}" in table:
        for place in np.flatnonzero(table[column] != table[f"original_{column}"]).tolist():
            yield place, table.iloc[place]
