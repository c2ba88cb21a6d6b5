"""A store's items and the distances between them, whichever kind they are."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from daskembed.distances.edit import EditDistance
from daskembed.distances.landmarks import N_FEATURES, evenly
from daskembed.distances.measures import MEASURES, Measure
from daskembed.neighbors.exact import Neighbors, nearest_in_matrix, nearest_others, without_self
from daskembed.parallel.execution import in_threads, run, spans
from daskembed.store import Store

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 1000, 30_000


class Space:
    """`items` slices into what `distance.block` compares."""

    def __init__(self, store: Store, items: Any, distance: EditDistance | Measure) -> None:
        self.store, self.items, self.distance = store, items, distance

    @property
    def lengths(self) -> np.ndarray | None:
        return None

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.distance.block(self.items[rows], self.items[columns])

    def neighbors(self, k: int, known: Neighbors | None = None) -> Neighbors:
        return nearest_others(self.items, k, self.distance, known)

    @cached_property
    def usable(self) -> np.ndarray:
        """The items that have distances."""
        return np.arange(len(self.items))

    @cached_property
    def features(self) -> np.ndarray:
        """Each item's distances to a few well-spread items."""
        marks, items = self.items[self.usable[evenly(len(self.usable), N_FEATURES)]], self.items
        parts = in_threads(
            lambda rows: self.distance.block(items[rows], marks), spans(len(items), 16_384)
        )
        return np.vstack(parts)

    @cached_property
    def sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """True distances to judge maps by: a block, the items of its rows, and of its columns."""
        columns = self._sampled_columns()
        rows = columns[evenly(len(columns), _SAMPLED_ROWS)]
        return self.between(rows, columns), rows, columns

    def _sampled_columns(self) -> np.ndarray:
        return self.usable[evenly(len(self.usable), _SAMPLED_COLUMNS)]


class SequenceSpace(Space):
    """Uses the stored distances wherever they reach."""

    def __init__(self, store: Store) -> None:
        settings = store.settings
        metric = EditDistance.named(settings["metric"], settings["costs"], settings["both_strands"])
        super().__init__(store, store.array("sequences", "text"), metric)

    @property
    def exact(self) -> bool:
        return self.store.summary("distances")["route"] == "exact"

    @cached_property
    def square(self) -> np.ndarray:
        """All distances among the landmarks."""
        stored = self.store.item_distances()
        return stored.square(stored.shape[1])

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.store.array("sequences", "lengths")[:]

    def weights(self, batches: int) -> np.ndarray:
        """How many records each fitted item stands for, in a map of the first `batches` inputs."""
        if self.exact:
            return self.counts(batches).astype(np.float64)
        return self.store.array("sequences", "weights")[:]

    def counts(self, batches: int, n_items: int = 0) -> np.ndarray:
        """The copies of each item among the records of the first `batches` inputs."""
        index = self.store.index(slice(sum(b["records"] for b in self.store.inputs[:batches])))
        return np.bincount(index[index >= 0], minlength=n_items)

    def beyond(
        self, n_fitted: int, function: Any, step: str, first: int | None = None, here: bool = False
    ) -> list[Any]:
        """Call `function` on blocks of the distances from later items to the first `n_fitted`."""
        stored = self.store.item_distances()
        blocks = stored.row_blocks(n_fitted if first is None else first)
        return (in_threads if here else run)(
            partial(_on_rows, function, stored, n_fitted), blocks, step
        )

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if max(np.max(rows), np.max(columns)) < len(self.square):
            return self.square[np.ix_(rows, columns)]
        return super().between(rows, columns)

    def neighbors(self, k: int, known: Neighbors | None = None) -> Neighbors:
        if self.exact:
            return without_self(nearest_in_matrix(self.square, k + 1))
        return super().neighbors(k, known)

    @cached_property
    def features(self) -> np.ndarray:
        marks = evenly(len(self.square), N_FEATURES)
        rest = self.beyond(
            len(self.square), partial(np.take, indices=marks, axis=1), "Reading distances"
        )
        return np.vstack([self.square[:, marks], *rest])

    def _sampled_columns(self) -> np.ndarray:
        return np.arange(len(self.square))


def _on_rows(function: Any, stored: Any, n_columns: int, rows: slice) -> Any:
    return function(stored.rows(rows, n_columns))


class _Points:
    """Stored profiles, read as the points of a measure."""

    def __init__(self, profiles: Any, measure: Measure) -> None:
        self.profiles, self.measure = profiles, measure

    def __len__(self) -> int:
        return len(self.profiles)

    def __getitem__(self, rows: Any) -> np.ndarray:
        return self.measure.points(self.profiles[rows])


class ProfileSpace(Space):
    def __init__(self, store: Store) -> None:
        measure = MEASURES[store.settings["measure"]].between_genes
        points: Any = _Points(store.array("profiles", "values"), measure)
        super().__init__(store, points[:] if len(points) <= 1_000_000 else points, measure)

    @cached_property
    def usable(self) -> np.ndarray:
        """The defined profiles, or an even sample of them where there are millions."""
        blocks, step = spans(len(self.items), 65_536), -(-len(self.items) // 1_000_000)
        blocks = [blocks[i] for i in evenly(len(blocks), max(64, len(blocks) // step))]
        return np.concatenate(
            in_threads(lambda b: b.start + np.flatnonzero(~np.isnan(self.items[b][:, 0])), blocks)
        )


def space_of(store: Store) -> Space:
    return SequenceSpace(store) if store.kind == "sequences" else ProfileSpace(store)
