"""The user's numbers, as distances."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from daskembed.errors import InputError
from daskembed.readers.tables.table import Table
from daskembed.wording import shown

MISSING = ("", "NA", "N/A", "-", "?", "nan", "NaN", "-nan")
NUMBER = r"(?i)^[-+]?(\d+[.,]?\d*|[.,]\d+|inf)(e[-+]?\d+)?$"


@dataclass
class GivenValues:
    """Symmetric float32 distances. A sparse matrix stores its zeros, and lacks what is `far`."""

    name: str
    ids: list[str] | None  # None if its rows are the records, in their order
    matrix: np.ndarray | sparse.csr_array
    far: float
    notes: list[str]


def far_beyond(largest: float) -> float:
    """The distance of a pair that was not given."""
    return 1.0 if largest <= 1 else 2 * float(largest)


def from_scores(scores: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """1 - score / the larger of the two records' scores with themselves."""
    return (1 - scores / np.maximum(own, other).clip(1e-30)).clip(0)


def numbers(table: Table, index: int) -> np.ndarray:
    """A column as floats, with NaN where it is blank. A decimal comma is understood."""
    cells = table.text(index)
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        cells = pc.if_else(pc.is_in(cells, pa.array(MISSING, cells.type)), "nan", cells)
    others = cells.filter(pc.invert(pc.match_substring_regex(cells, f"{NUMBER}|^nan$")))
    if len(others):
        word = shown(others[0].as_py())
        raise InputError(f"{table.name}: column {index + 1} holds {word}, which is not a number")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
