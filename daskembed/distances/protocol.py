"""What tiles, neighbours, maps and the audit need to know of a distance."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from daskembed.distances.alignment import Alignment, align_whole
from daskembed.distances.collection import Block, Items, lengths_of
from daskembed.distances.selection import Selector
from daskembed.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

GROUP = 512  # the most lanes on any processor; tiles are cut at multiples of it
PAIR_OVERHEAD = 8  # what a pair costs apart from its cells, in letters added to each length


@dataclass(frozen=True)
class Distance(ABC):
    """A distance between items. It is a small value that travels to workers.

    A new one needs only `between`. The other members let it take options, say what it costs,
    prune a search, or compare more of a record than its sequence.
    """

    name: str
    amino_acids_only: ClassVar[bool] = False

    @abstractmethod
    def between(self, rows: Block, columns: Block) -> np.ndarray:
        """The float32 distances from each row to each column: 0 or more, or NaN if undefined."""

    def block(self, rows: Block, columns: Block, diagonal: int | None = None) -> np.ndarray:
        """`between`, for a block that may lie across the diagonal of a symmetric matrix.

        `diagonal` is then the column that holds row 0's own item, and may lie outside the block.
        Entries right of the diagonal are NaN, and need not be computed.
        """
        return lower_triangle(self.between(rows, columns), diagonal)

    def selector(self, queries: Block, k: int = 0, radius: float = np.inf) -> Selector:
        """What keeps each query's `k` nearest references, or if k is 0, those within `radius`."""
        return Selector(self.block, queries, k, radius)

    def listed_neighbors(self, items: Items, k: int) -> np.ndarray | None:
        """The keys of each item's k nearest others, if those are known without a search."""
        return None

    def alignment(self, query: str, target: str) -> Alignment:
        """What two items have in common, as this distance sees it. By default, end to end."""
        return align_whole(*self.sequences_of([query, target]))

    # Its stored form.

    @classmethod
    def named(
        cls, name: str, costs: Sequence[float] | None = None, both_strands: bool = False
    ) -> Self:
        """From the user's options, or from a store's `settings`."""
        if costs is not None or both_strands:
            raise InputError(f"{name} takes neither --costs nor --both-strands")
        return cls(name)

    def settings(self) -> dict[str, Any]:
        """What a store records, to make this distance again."""
        return {"metric": self.name, "costs": None, "both_strands": False}

    def arrays(self) -> Mapping[str, Items]:
        """What a store must keep besides, if it is too large for `settings`."""
        return {}

    def restored(self, settings: Mapping[str, Any], arrays: Mapping[str, Items]) -> Self:
        """With whatever `named` did not take from a store's `settings` and `arrays`."""
        return self

    def for_records(self, sequences: list[str], table: "pd.DataFrame") -> Self:
        """The same distance, set up for what a store's first records hold besides sequences."""
        return self

    def items_of(self, sequences: list[str], table: "pd.DataFrame") -> list[str]:
        """The text that stands for each record; "" leaves it out. Equal texts are one item."""
        return sequences

    def queries_of(self, sequences: list[str], table: "pd.DataFrame") -> list[str]:
        """`items_of`, for records that are only searched with, and never stored."""
        return self.items_of(sequences, table)

    def sequences_of(self, items: list[str]) -> list[str]:
        """The sequences that `items_of` was given."""
        return items

    def require_mappable(self) -> None:  # noqa: B027
        """Refuse options under which no map can be made."""

    @property
    def bounded(self) -> bool:
        """Whether it runs from 0 to 1. If not, maps take its scale from the collection."""
        return True

    @property
    def symmetric(self) -> bool:
        return True

    @property
    def free_ends(self) -> bool:
        """Whether a fragment is as near to a record as the stretch that it covers."""
        return False

    # Its cost, in seconds on one core. These figures plan a job and size its tiles, and no
    # distance depends on them.

    def sizes(self, items: Block) -> np.ndarray:
        """What each item's cost grows with."""
        return lengths_of(items)

    def row_work(self, sizes: np.ndarray) -> np.ndarray:
        return sizes + PAIR_OVERHEAD

    def column_seconds(self, sizes: np.ndarray) -> np.ndarray:
        """What each column of a large block takes, for each unit of `row_work`."""
        return (sizes + PAIR_OVERHEAD) * 1e-9

    def seconds(self, row_sizes: np.ndarray, column_sizes: np.ndarray) -> float:
        """The time for all pairs."""
        return float(self.row_work(row_sizes).sum() * self.column_seconds(column_sizes).sum())

    def for_job(self, row_sizes: np.ndarray, column_sizes: np.ndarray) -> Self:
        """The same distance, with the engine that suits a job of this size."""
        return self


def wanted_columns(n_rows: int, n_columns: int, diagonal: int | None) -> np.ndarray:
    """How many of the columns each row of a block is compared with."""
    if diagonal is None:
        return np.full(n_rows, n_columns)
    return (np.arange(n_rows) + diagonal).clip(0, n_columns)


def lower_triangle(block: np.ndarray, diagonal: int | None) -> np.ndarray:
    """The block with zeros on `diagonal` and NaN right of it, in place."""
    if diagonal is not None and diagonal < block.shape[1]:
        np.copyto(block, np.nan, where=~np.tri(len(block), block.shape[1], diagonal, bool))
        np.fill_diagonal(block[max(-diagonal, 0) :, max(diagonal, 0) :], 0)
    return block
