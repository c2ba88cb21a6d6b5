"""An open store's table, held in memory and kept in step with its label edits."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import daskembed as de
from daskembed.output.coloring import Coloring, color_column
from daskembed.output.colors import label_colors

EDITED = ["label", "original_label", "review"]
_NOT_SEARCHED = ("original_label", "review", "suggested_label")


class Records:
    """Shared by the layers of one store. `table` has a row for each record, mapped or not."""

    def __init__(self, store: Any) -> None:
        self.store = store
        self.table: pd.DataFrame = store.table()
        if "review" not in self.table:
            self.table["original_label"], self.table["review"] = self.table["label"].copy(), ""
        self._colorings: dict[str, Coloring] = {}
        self._lowered: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self.table)

    def __deepcopy__(self, memo: Any) -> "Records":
        return self  # napari copies a layer's metadata when it duplicates or saves the layer

    @cached_property
    def background_store(self) -> Any:
        """For the thread that searches, as a Store caches its edits without a lock."""
        return de.open(self.store)

    @cached_property
    def evidence(self) -> pd.DataFrame:
        return self.store.evidence()

    @cached_property
    def label_colors(self) -> dict[str, str]:
        return label_colors(self.store)

    @cached_property
    def descriptive_columns(self) -> list[str]:
        """All but the maps' coordinates."""
        axes = {f"{name}_{axis}" for name in self.store.maps for axis in (1, 2, 3)}
        return [name for name in self.table if name not in axes]

    def default_column(self, map_name: str) -> str:
        clusters = [name for name in ("cluster", f"{map_name}_cluster") if name in self.table]
        return clusters[0] if clusters and len(self.label_colors) == 1 else "label"

    def coloring(self, column: str) -> Coloring:
        if column not in self._colorings:
            self._colorings[column] = color_column(self.table[column], self.label_colors)
        return self._colorings[column]

    def require_current(self) -> None:
        """Row numbers mean other records once a job has overwritten the store."""
        if de.open(self.store, unfinished=True).id != self.store.id:
            raise de.StoreError(f"{self.store.path} has been overwritten; open it again")

    def reread_labels(self, rows: np.ndarray) -> None:
        """Catch up with an edit of these rows."""
        edited = len(self.store.edits.current()) > 0
        fresh = self.store.table(EDITED if edited else ["label"], rows)
        fresh = fresh if edited else fresh.assign(review="")
        for name in fresh:
            self.table.loc[rows, name] = fresh[name].to_numpy()
        if not fresh["label"].isin(list(self.label_colors)).all():
            del self.label_colors
        self._lowered.pop("label", None)
        for name in EDITED:
            self._colorings.pop(name, None)

    def find(self, text: str) -> np.ndarray:
        """The rows with this ID, or these IDs; else those with this text. Case does not matter."""
        text = text.strip().lower()
        words = re.findall(r"[^\s,;]+", text)
        ids = self._lower("id")
        found = pc.is_in(ids, pa.array([text, *words], ids.type))
        if not pc.any(found).as_py():
            for name, values in self.table.items():
                if values.dtype.kind == "O" and name not in _NOT_SEARCHED:
                    found = pc.or_(found, pc.match_substring(self._lower(name), text))
        return np.flatnonzero(found.to_numpy(zero_copy_only=False))

    def as_sequence(self, text: str) -> str:
        """The letters of a pasted sequence, FASTA or numbered; "" if the text is not one."""
        if self.store.kind != "sequences":
            return ""
        letters = re.sub(r"^\s*>.*\n|[\s\d.-]", "", text).upper()
        if not re.fullmatch("[A-Z*]{4,}", letters):
            return ""
        if self.store.settings["alphabet"] != "nucleotide":
            return letters
        bases = sum(map(letters.count, "ACGTUN"))
        return letters.replace("U", "T") if bases >= 0.8 * len(letters) else ""

    def _lower(self, column: str) -> Any:
        if column not in self._lowered:
            text = pa.array(self.table[column], pa.large_string())
            self._lowered[column] = pc.utf8_lower(text.fill_null(""))
        return self._lowered[column]
