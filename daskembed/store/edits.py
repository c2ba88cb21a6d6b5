"""`store.edits`: changing labels and lineages, and seeing what was changed."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import numpy as np
import pandas as pd

from daskembed.errors import InputError
from daskembed.labels import lineages
from daskembed.labels.mending import KnownTaxa
from daskembed.labels.terms import FLAT, join_columns
from daskembed.store import location
from daskembed.store.edit_log import EditLog
from daskembed.store.ranks import first_rank, ranks_of, shown_rank, source_names
from daskembed.store.snapshot import Rows, Snapshot
from daskembed.wording import listed, shown

Review = Literal["set", "accepted", "rejected"]
Texts = str | Iterable[str | None] | None
"""One for all the records, or one for each. None and NaN are blank."""


class Edits:
    """Each method is one step of `undo`, and its change is on disk before it returns.

    An edit finds its record by what that holds, never by row, so it outlives a recomputation.
    `rows` are record numbers, IDs, a slice or a mask.
    """

    def __init__(self, store: Snapshot) -> None:
        self._store, self._log = store, EditLog(store)
        self._seen: pd.DataFrame | None = None

    @property
    def writable(self) -> bool:
        path = self._store.path
        return not location.is_local(path) or os.access(path, os.W_OK)

    def set_label(
        self, rows: Rows, label: Texts, review: Review = "set", *, rank: str | None = None
    ) -> None:
        """Give records a label.

        In a lineage, a taxon that the store knows brings the ranks above it, and ends any lower
        name that belongs elsewhere. A new name changes only its rank. A blank ends the lineage.

        Parameters
        ----------
        rows
            The records.
        label
            One label, or one for each record. None and NaN are blank. In a store of lineages,
            a text with `;` is a whole lineage.
        review
            Why: "set", or that the audit's suggestion was "accepted" or "rejected".
        rank
            By default the one that `label` shows, unless the store knows the name only at another.
        """
        if review not in get_args(Review):
            raise InputError(f"review is one of {', '.join(get_args(Review))}, not {review!r}")
        numbers = self._store.row_numbers(rows)
        labels = _one_each(label, len(numbers))
        if rank is not None or ranks_of(self._store):
            rank = rank and self._rank_named(rank)
            changes = [{rank: text} for text in labels]
            labels = self._mended(numbers, changes, keep_same=review == "rejected")
        self._log.record(numbers, labels, review)

    def set_lineage(self, rows: Rows, lineage: Texts) -> None:
        """Give records a whole lineage, such as "Bacteria;Bacillota", in any known notation."""
        numbers, ranks = self._store.row_numbers(rows), self._require_ranks()
        texts = _one_each(lineage, len(numbers))
        self._log.record(numbers, [lineages.join(lineages.split(t, ranks)) for t in texts], "set")

    def accept(self, rows: Rows) -> None:
        """Take the audit's suggestions. A suspect that no label fits loses the name in doubt."""
        numbers = self._store.row_numbers(rows)
        found = self._store.result_table("audit", "records", numbers)
        suggested = found["suggested_lineage" if ranks_of(self._store) else "suggested_label"]
        offered = ((suggested != "") | (found["verdict"] == "suspect")).to_numpy()
        self._log.record(numbers[offered], suggested[offered].tolist(), "accepted")

    def reject(self, rows: Rows) -> None:
        """Keep these labels as they stand, and count them as reviewed."""
        numbers = self._store.row_numbers(rows)
        self._log.record(numbers, self.whole_labels(numbers).tolist(), "rejected")

    def apply(self, corrections: pd.DataFrame) -> int:
        """Make all the corrections of a table, or none if one is faulty.

        Parameters
        ----------
        corrections
            A column `id`, and a column `label` or `lineage`, or columns named for ranks. An empty
            cell changes nothing, and neither does one that repeats the store's.

        Returns
        -------
        How many records changed.
        """
        ranks = ranks_of(self._store)
        offered = ["lineage", *ranks, FLAT] if ranks else [FLAT]
        table = corrections.rename(columns=lambda name: str(name).strip().lower())
        columns = [name for name in offered if name in table]
        if "id" not in table or not columns or not table.columns.is_unique:
            raise InputError(f"corrections need one column 'id', and one of {listed(offered, 12)}")
        table = table[["id", *columns]].map(_text).drop_duplicates()
        table = table[(table[columns] != "").any(axis=1)]
        if (repeated := table["id"].duplicated()).any():
            raise InputError(
                f"{shown(table['id'][repeated].iloc[0])} has two different corrections"
            )
        rows = self._store.row_numbers(table["id"].tolist())
        cells = table.set_index("id").loc[self._store.records(["id"], rows)["id"]]
        before = self.whole_labels(rows).to_numpy()
        if ranks:
            after = np.array(self._mended(rows, self._changes(rows, cells), keep_same=True), object)
        else:
            after = cells[FLAT].to_numpy()
        changed = after != before
        self._log.record(rows[changed], after[changed].tolist(), "set")
        return int(changed.sum())

    def undo(self) -> np.ndarray:
        """Take back the last edit that still stands, and return the rows that it had changed."""
        with self._store.reading():
            standing = self._log.lines().query("~undone")
        if standing.empty:
            return np.empty(0, np.int64)
        last = standing[standing["edit"] == standing["edit"].iloc[-1]]
        self._log.record_undo(last["edit"].iloc[0])
        return last["row"][last["row"] >= 0].to_numpy()

    def history(self) -> pd.DataFrame:
        """One line for each record of each edit, oldest first. `row` is -1 if none matches now."""
        self._refresh()
        return self._history.copy()

    def current(self) -> pd.DataFrame:
        """The `label`, `review` and any `lineage` of each edited record, indexed by row."""
        self._refresh()
        return self._current.copy()

    def unmatched(self) -> pd.DataFrame:
        """Edits that are set aside: their record is gone, or its source has another label now.

        They are kept, and count again if the record returns as it was.
        """
        history = self.history()
        return history[~history["undone"] & (history["row"] < 0)]

    def taxa(self, rank: str | None = None) -> list[str]:
        """The sorted names in use at a rank; by default, the labels."""
        rank = self._rank_named(rank) if rank else shown_rank(self._store)
        return sorted(set(self.names(None, [rank])[rank]) - {""})

    def names(self, rows: Rows = None, ranks: Sequence[str] | None = None) -> pd.DataFrame:
        """As edited: a column for each rank, or for flat labels the one column `label`."""
        self._refresh()
        ranks = list(ranks or self._edited_names.columns)
        numbers = None if rows is None else self._store.row_numbers(rows)
        names = source_names(self._store, ranks, numbers)
        if (edited := names.index.isin(self._edited_names.index)).any():
            names.loc[edited] = self._edited_names.loc[names.index[edited], ranks].to_numpy()
        return names

    def whole_labels(self, rows: Rows = None) -> pd.Series:
        """As edited: the lineages in one notation, or the flat labels."""
        names = self.names(rows)
        return join_columns(names) if ranks_of(self._store) else names[FLAT]

    def _require_ranks(self) -> tuple[str, ...]:
        if ranks := ranks_of(self._store):
            return ranks
        raise InputError(f"the labels of {self._store.path} are not lineages")

    def _rank_named(self, rank: str) -> str:
        ranks = self._require_ranks()
        try:
            return lineages.label_rank(ranks, rank)
        except InputError:
            raise InputError(f"the rank is one of {', '.join(ranks)}, not {shown(rank)}") from None

    def _changes(self, rows: np.ndarray, cells: pd.DataFrame) -> list[dict[str | None, str]]:
        """For each row, the cells that differ from the store's, as `_mended` takes them."""
        ranks, names = ranks_of(self._store), self.names(rows)
        names[FLAT] = names[shown_rank(self._store)]
        changes: list[dict[str | None, str]] = []
        for new, old in zip(cells.to_dict("records"), names.to_dict("records"), strict=True):
            if text := new.pop("lineage", ""):
                parsed = lineages.split(text, ranks)
                if parsed != [old[rank] for rank in ranks]:
                    changes.append({None: f"{lineages.join(parsed)};"})
                    continue
            changes.append(
                {None if k == FLAT else k: v for k, v in new.items() if v not in ("", old[k])}
            )
        return changes

    def _mended(
        self, rows: np.ndarray, changes: list[dict[str | None, str]], keep_same: bool
    ) -> list[str]:
        """Each row's lineage after its changes: names by rank, or by None for the one shown."""
        names, ranks = self.names(), ranks_of(self._store)
        known = KnownTaxa(names.drop(index=[r for r, c in zip(rows, changes, strict=True) if c]))
        texts = []
        for lineage, change in zip(names.loc[rows].to_numpy().tolist(), changes, strict=True):
            for given, text in change.items():
                rank = given or known.rank_of(text, shown_rank(self._store))
                if ";" in text:
                    lineage = lineages.split(text, ranks)
                elif not (keep_same and text == lineage[ranks.index(rank)]):
                    lineage = known.mended(lineage, rank, text)
            texts.append(lineages.join(lineage))
        return texts

    def _refresh(self) -> None:
        """Derive the history and the standing edits anew, if the log has grown."""
        if (lines := self._log.lines()) is self._seen:
            return
        history, names = lines.drop(columns="ranks"), lines[[FLAT]]
        if ranks_of(self._store):
            before, names = (self._by_rank(lines, side) for side in ("original_label", "label"))
            rank = shown_rank(self._store)
            history = history.assign(
                original_label=before[rank],
                label=names[rank],
                original_lineage=join_columns(before),
                lineage=join_columns(names),
            )
        standing = history[~history["undone"] & (history["row"] >= 0)]
        standing = standing.drop_duplicates("row", keep="last")
        current = standing.set_index("row").filter(["label", "review", "lineage"])
        self._edited_names = names.loc[standing.index].set_axis(current.index)
        self._history, self._current, self._seen = history, current, lines

    def _by_rank(self, lines: pd.DataFrame, side: str) -> pd.DataFrame:
        """One side of the log's lines, in the ranks that the store has now."""
        ranks = ranks_of(self._store)
        cells = [
            dict(zip(own, text.split(";"), strict=False)) if own else {}
            for own, text in zip(lines["ranks"], lines[side], strict=True)
        ]
        names = pd.DataFrame(
            [[c.get(rank, "") for rank in ranks] for c in cells], None, ranks, object
        )
        # An edit from before the store had ranks changes only the rank that it was made on.
        flat = lines[lines["ranks"].map(len) == 0]
        if len(matched := flat[flat["row"] >= 0]):
            source = source_names(self._store, ranks, matched["row"].to_numpy())
            names.loc[matched.index] = source.to_numpy()
        names.loc[flat.index, first_rank(self._store)] = flat[side]
        return names


def _text(cell: object) -> str:
    return "" if pd.isna(cell) else str(cell).strip()


def _one_each(texts: Texts, count: int) -> list[str]:
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        return [_text(texts)] * count
    labels = list(map(_text, texts))
    if len(labels) != count:
        raise InputError(f"give one label, or one for each of the {count:,} records")
    return labels
