"""What the search box takes: IDs, text, a comparison such as length>1500, or a sequence."""

import operator
import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.output.coloring import quantity
from daskembed.output.columns import JUDGEMENTS

_SIGNS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_COMPARISON = re.compile(rf"(.+?)\s*({'|'.join(_SIGNS)})\s*(.+)")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_SHORTEST_PEPTIDE = 8


@dataclass(frozen=True)
class Found:
    rows: np.ndarray
    missing: list[str] = field(default_factory=list)  # of a list of IDs


class TextSearch:
    """Case does not matter. The report searches by the same rules."""

    def __init__(self, table: pd.DataFrame, columns: list[str]) -> None:
        self._table, self._columns = table, columns
        self._lowered: dict[str, pa.Array] = {}

    def forget(self, column: str) -> None:
        self._lowered.pop(column, None)

    def find(self, text: str) -> Found:
        """Whole IDs win over text."""
        text = text.strip().lower()
        if not (whole := self._by_names([text])).missing:
            return whole
        if not (listed := self._by_names(re.findall(r"[^\s,;]+", text))).missing:
            return listed
        matches = self._by_comparison(text)
        rows = np.flatnonzero(self._by_text(text) if matches is None else matches)
        return Found(rows) if len(rows) or not len(listed.rows) else listed

    def _by_names(self, names: list[str]) -> Found:
        matches, seen = np.zeros(len(self._table), bool), set()
        for column in {"id", "symbol"} & set(self._columns):
            values = self._lower(column)
            hits = pc.is_in(values, pa.array(names, values.type))
            matches |= np.asarray(hits)
            seen.update(values.filter(hits).unique().to_pylist())
        return Found(np.flatnonzero(matches), [name for name in names if name not in seen])

    def _by_comparison(self, text: str) -> np.ndarray | None:
        parts, columns = _COMPARISON.fullmatch(text), {name.lower(): name for name in self._columns}
        if not parts or parts[1] not in columns:
            return None
        column, sign, wanted = columns[parts[1]], parts[2], parts[3]
        values = self._table[column]
        numeric = values.dtype.kind in "iuf"
        numbers = values.to_numpy(float, na_value=np.nan) if numeric else quantity(values)
        if numbers is not None and _NUMBER.fullmatch(wanted):
            return _SIGNS[sign](numbers, float(wanted))
        return np.asarray(pc.equal(self._lower(column), wanted)) if sign == "=" else None

    def _by_text(self, text: str) -> np.ndarray:
        matches = np.zeros(len(self._table), bool)
        for column in set(self._columns) - set(JUDGEMENTS):
            values = self._table[column]
            if values.dtype.kind == "O":
                matches |= np.asarray(pc.match_substring(self._lower(column), text))
            elif values.dtype.kind in "iuf" and _NUMBER.fullmatch(text):
                matches |= values.to_numpy(float, na_value=np.nan) == float(text)
        return matches

    def _lower(self, column: str) -> pa.Array:
        if column not in self._lowered:
            text = pa.array(self._table[column]).cast(pa.large_string())
            self._lowered[column] = pc.utf8_lower(text.fill_null(""))
        return self._lowered[column]


def pasted_sequence(text: str, alphabet: str) -> str:
    """The letters of a pasted sequence, FASTA or numbered; "" if the text is not one."""
    letters = re.sub(r"^\s*>.*\n|[\s\d.-]", "", text)
    if not re.fullmatch("[A-Za-z*]{4,}", letters):
        return ""
    if alphabet != "nucleotide":
        # Most words could be proteins, but nobody writes a protein with one capital.
        return "" if letters.istitle() or len(letters) < _SHORTEST_PEPTIDE else letters.upper()
    letters = letters.upper()
    bases = sum(map(letters.count, "ACGTUN"))
    return letters.replace("U", "T") if bases >= 0.8 * len(letters) else ""
