"""The user's own distances, looked up and never computed.

An item is its row of the matrix, then "|", then its sequence if it has one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from daskembed.distances.collection import Items, lengths_of
from daskembed.distances.protocol import Distance
from daskembed.distances.selection import merged
from daskembed.errors import InputError
from daskembed.kernels.keys import empty_heaps, make_keys
from daskembed.parallel.execution import spans

if TYPE_CHECKING:
    from scipy import sparse

_SEPARATOR = "|"


def given_item(row: int, sequence: str) -> str:
    return f"{row:09}{_SEPARATOR}{sequence}"


@dataclass(frozen=True)
class GivenDistance(Distance):
    """`stored` is a `matrix`, or the `starts`, `columns` and `values` of the pairs in each row.

    A pair that is not among those lies `far` apart.
    """

    name: str = "precomputed"
    far: float = 1.0
    stored: Mapping[str, Items] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, matrix: "np.ndarray | sparse.csr_array", far: float) -> Self:
        if isinstance(matrix, np.ndarray):
            return cls(far=far, stored={"matrix": matrix})
        starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        return cls(far=far, stored={"starts": starts, "columns": columns, "values": matrix.data})

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"far": self.far}

    def arrays(self) -> Mapping[str, Items]:
        return self.stored

    def restored(self, settings: Mapping[str, Any], arrays: Mapping[str, Items]) -> Self:
        return replace(self, far=settings["far"], stored=arrays)

    def items_of(self, sequences: list[str], table: object) -> list[str]:
        raise InputError(
            "this store's distances came from --distances, so it has none to a new sequence; "
            "search by ID, or make a store from distances that include it"
        )

    def sequences_of(self, items: list[str]) -> list[str]:
        return [item.partition(_SEPARATOR)[2] for item in items]

    def between(self, rows: Sequence[str], columns: Sequence[str]) -> np.ndarray:
        if not self.stored:
            raise InputError("the metric precomputed needs --distances")
        if len(columns) < len(rows):  # whole rows are read, so take the fewer
            return np.ascontiguousarray(self.between(columns, rows).T)
        row_numbers, column_numbers = (_numbers(items) for items in (rows, columns))
        if "matrix" in self.stored:
            return self.stored["matrix"][row_numbers].take(column_numbers, axis=1)
        return self._from_pairs(row_numbers, column_numbers)

    def rows_of(self, items: Sequence[str]) -> Iterator[np.ndarray]:
        """The distances that were given for each item."""
        for row in _numbers(items):
            if "matrix" in self.stored:
                yield self.stored["matrix"][row]
            else:
                yield self.stored["values"][slice(*self.stored["starts"][row : row + 2])]

    def listed_neighbors(self, items: Items, k: int) -> np.ndarray | None:
        """The given pairs, nearest first, and then others at random.

        All others are equally far. Were the same few to fill every list, they would be hubs.
        """
        if "matrix" in self.stored:
            return None
        rows = _numbers(items[:])
        n, item_of_row = len(rows), np.argsort(rows)
        steps = 1 + np.random.default_rng(0).choice(n - 1, k, replace=False)
        found = np.empty((n, k), np.int64)
        for block in spans(n, 8192):
            owners, columns, values = self._pairs(rows[block])
            others = (rows[block, None] + steps) % n
            keys = make_keys(np.full(others.shape, self.far, np.float32), item_of_row[others])
            apart = columns != rows[block][owners]
            given = make_keys(values[apart], item_of_row[columns[apart]])
            found[block] = merged([_least_of_each(owners[apart], given, keys.shape), keys], k)
        return found

    def _pairs(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pair of these rows: its row's place among them, its column and its value."""
        starts, stops = self.stored["starts"][np.append(rows, rows + 1)].reshape(2, -1)
        counts = stops - starts
        entries = np.arange(counts.sum()) + np.repeat(stops - counts.cumsum(), counts)
        owners = np.arange(len(rows)).repeat(counts)
        return owners, self.stored["columns"][entries], self.stored["values"][entries]

    def _from_pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        owners, given, values = self._pairs(rows)
        wanted, order = np.unique(columns, return_inverse=True)
        kept = np.isin(given, wanted)
        out = np.full((len(rows), len(wanted)), self.far, np.float32)
        out[owners[kept], wanted.searchsorted(given[kept])] = values[kept]
        return out.take(order, axis=1)

    @property
    def bounded(self) -> bool:
        return False

    def sizes(self, items: Sequence[str]) -> np.ndarray:
        return lengths_of(items) - len(given_item(0, ""))

    def row_work(self, sizes: np.ndarray) -> np.ndarray:
        return np.ones(len(sizes))

    def column_seconds(self, sizes: np.ndarray) -> np.ndarray:
        return np.full(len(sizes), 1e-8)


def _numbers(items: Sequence[str]) -> np.ndarray:
    """A record that was left out has "", and callers mask its distances."""
    return np.array([int(item.partition(_SEPARATOR)[0] or 0) for item in items], np.int64)


def _least_of_each(owners: np.ndarray, keys: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A row of the least keys of each owner. `owners` are sorted."""
    keys = keys[np.lexsort((keys, owners))]
    ranks = np.arange(len(keys)) - owners.searchsorted(owners)
    out, kept = empty_heaps(*shape), ranks < shape[1]
    out[owners[kept], ranks[kept]] = keys[kept]
    return out
