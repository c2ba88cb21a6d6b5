"""Records reduced to their distinct sequences, so that no pair is computed twice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from daskembed.errors import InputError

_COMPLEMENT = str.maketrans("ACGTURYKMBDHVacgturykmbdhv", "TGCAAYRMKVHDBtgcaayrmkvhdb")

Block = Any
"""Some items, in a form that only their distance knows: a list of strings, or rows of points."""


class Items(Protocol):
    """Items in memory or in a store. A slice, or an array of numbers, gives a block of them."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> Block: ...


def take(items: Items, rows: np.ndarray) -> Block:
    """The items with these numbers, from a block or from a store."""
    if isinstance(items, list):
        return [items[row] for row in rows.tolist()]
    return items[rows]


def as_strings(sequences: Iterable[Any]) -> list[str]:
    """A list of str, exactly as given, from a list, array, Series or Biopython records."""
    if isinstance(sequences, str | bytes) or not isinstance(sequences, Iterable):
        raise InputError(f"expected a collection of sequences, not one {type(sequences).__name__}")
    if hasattr(sequences, "shape"):
        array = np.asarray(sequences)
        if array.ndim != 1 and array.shape[1:] != (1,):
            raise InputError(f"expected one column of sequences, not the shape {array.shape}")
        sequences = array.ravel().tolist()
    strings = list(sequences.values() if isinstance(sequences, dict) else sequences)
    if set(map(type, strings)) <= {str}:
        return strings
    return [_as_string(value, position) for position, value in enumerate(strings)]


def _as_string(value: Any, position: int) -> str:
    value = getattr(value, "seq", value)
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if isinstance(value, str) or hasattr(value, "reverse_complement"):
        return str(value)
    raise InputError(f"sequence {position} is not text but {value!r:.40}")


def lengths_of(sequences: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(len, sequences), np.int64, len(sequences))


def pack(sequences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The kernels' form of some ASCII sequences: their letters, and where each starts."""
    letters = np.frombuffer("".join(sequences).encode("ascii"), np.uint8)
    return letters, np.concatenate([[0], lengths_of(sequences).cumsum()])


def reverse_complements(sequences: Sequence[str]) -> list[str]:
    return [sequence.translate(_COMPLEMENT)[::-1] for sequence in sequences]


def sort_sequences(sequences: Iterable[str]) -> list[str]:
    """Shortest first, then alphabetical: the order that fills lanes best and breaks every tie."""
    return sorted(sorted(sequences), key=len)


@dataclass(frozen=True)
class Collection:
    """`items` are the distinct sequences, and `items[index[i]]` is record i."""

    items: Any
    index: np.ndarray

    @classmethod
    def of(cls, sequences: Sequence[str], items: list[str] | None = None) -> "Collection":
        """Index records by `items`: by default, the distinct sequences ordered by content."""
        items = sort_sequences(set(sequences)) if items is None else items
        position = dict(zip(items, range(len(items)), strict=True))
        return cls(items, np.fromiter(map(position.get, sequences), np.int64, len(sequences)))

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.index, minlength=len(self.items))
