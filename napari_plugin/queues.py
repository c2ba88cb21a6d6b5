"""What there is to review, in order. A step is one record, or all the records of a finding."""

import numpy as np

from daskembed.labels.terms import FINDINGS

from .records import Records

_BY_VERDICT = {
    "Suspects": ("suspect", "conflict"),
    "Unclear": ("unclear",),
    "Unlabelled": ("unlabelled",),
    "Reviewed": ("reviewed",),
}
# The findings that blame their records.
_TO_DECIDE = "unnamed_group", "family", "split_taxon", "conflict"


def queue_names(records: Records) -> list[str]:
    kinds = records.store.summary("audit").get("findings", {})
    return [*_BY_VERDICT, *(term.title for kind, term in FINDINGS.items() if kinds.get(kind))]


def findings_by_record(records: Records) -> dict[int, int]:
    """For each record that is blamed together with others, the largest such finding."""
    blaming = records.findings["records"][records.findings["kind"].isin(_TO_DECIDE)]
    by_size = sorted(blaming.items(), key=lambda finding: len(finding[1]))
    return {row: number for number, rows in by_size for row in rows.tolist()}


class Queue:
    def __init__(self, records: Records, name: str) -> None:
        self.records, self.name, self.place = records, name, -1
        if name in _BY_VERDICT:
            table = records.table
            scores = table["audit_score"][table["verdict"].isin(_BY_VERDICT[name])]
            self._rows = scores.sort_values(ascending=False, kind="stable").index.to_numpy()
            self._starts, self._texts = np.arange(len(self._rows) + 1), []
        else:
            kind = next(kind for kind, term in FINDINGS.items() if term.title == name)
            findings = records.findings[records.findings["kind"] == kind]
            self._rows = np.concatenate([np.empty(0, np.int64), *findings["records"]])
            self._starts = np.cumsum([0, *map(len, findings["records"])])
            self._texts = findings["text"].tolist()

    def __len__(self) -> int:
        return len(self._starts) - 1

    @property
    def rows(self) -> np.ndarray:
        return self._rows[self._starts[self.place] : self._starts[self.place + 1]]

    @property
    def text(self) -> str:
        return self._texts[self.place] if self._texts else ""

    def waiting(self) -> np.ndarray:
        """The places of the steps that have a record which nobody has reviewed."""
        if self.name == "Reviewed":
            return np.arange(len(self))
        open_rows = np.flatnonzero(self.records.table["review"].iloc[self._rows] == "")
        return np.unique(self._starts.searchsorted(open_rows, "right") - 1)

    def forward(self) -> bool:
        """To the next step that waits, and round again to those that were skipped."""
        if len(waiting := self.waiting()):
            self.place = waiting[waiting.searchsorted(self.place, "right") % len(waiting)]
        return len(waiting) > 0

    def back(self) -> bool:
        """To the step before, reviewed or not."""
        self.place = max(self.place - 1, min(self.place, 0))
        return self.place >= 0

    def move_to(self, row: int) -> bool:
        """To the first step that holds this record, if any does."""
        if len(found := np.flatnonzero(self._rows == row)):
            self.place = int(self._starts.searchsorted(found[0], "right")) - 1
        return len(found) > 0

    def is_within(self, rows: np.ndarray) -> bool:
        """Whether any of the present step is among these records."""
        return self.place >= 0 and bool(np.isin(self.rows, rows).any())
