"""A store's items and the distances between them, whichever kind they are."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from daskembed.distances.collection import Items
from daskembed.distances.fragments import FragmentsLast, Hosts, demoted, is_fragment
from daskembed.distances.infix import InfixDistance
from daskembed.distances.landmarks import N_FEATURES, evenly
from daskembed.distances.measures import stored_measure
from daskembed.distances.protocol import Distance
from daskembed.kernels.keys import split_keys
from daskembed.neighbors.costs import Costs
from daskembed.neighbors.exact import Neighbors, nearest_in_matrix, without_self
from daskembed.neighbors.landmarks import N_LANDMARKS, Landmarks
from daskembed.neighbors.recall import Recall
from daskembed.neighbors.scratch import Scratch
from daskembed.neighbors.search import find_nearest, find_others
from daskembed.parallel.blocks import BLOCK_ROWS, Derived
from daskembed.parallel.execution import in_threads, run, spans
from daskembed.store import Snapshot
from daskembed.store.arrays import StoredArray
from daskembed.store.distances import StoredDistances

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 1000, 30_000
_MAX_GATHERED_POINTS = 1_000_000


class Space:
    """The items of the first `n_inputs` inputs. maps/method.py says what maps may ask of it."""

    items: Items
    distance: Distance

    def __init__(self, store: Snapshot, n_inputs: int) -> None:
        self.store, self.n_inputs = store, n_inputs
        self.n_records, self.n_items = store.records_before(n_inputs), store.items_before(n_inputs)

    @property
    def lengths(self) -> np.ndarray | None:
        return None

    @property
    def index(self) -> np.ndarray:
        """Each record's item, or -1 if it has no distances."""
        return self.store.index(slice(self.n_records))

    @cached_property
    def usable(self) -> np.ndarray:
        """The items that have distances."""
        return np.arange(self.n_items)

    @cached_property
    def counts(self) -> np.ndarray:
        index = self.index
        return np.bincount(index[index >= 0], minlength=self.n_items)

    @property
    def ranking(self) -> Distance:
        """The distance by which neighbours are chosen."""
        return self.distance

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.distance.block(self.items[rows], self.items[columns])

    def neighbors(self, k: int) -> Neighbors:
        """From the stored graph, where that is of these very items and reaches so far."""
        k, stored = min(k, self.n_items - 1), self.store.results.get("neighbors")
        if stored and stored.n_inputs == self.n_inputs:
            arrays = [self.store.array("neighbors", name) for name in Neighbors._fields]
            if k <= arrays[0].shape[1]:
                return Neighbors(*(array[:, :k] for array in arrays))
        return self.search(k)[0]

    def search(
        self, k: int, known: Neighbors | None = None, scratch: Scratch | None = None
    ) -> tuple[Neighbors, Recall | None]:
        """Each item's k nearest others, and their recall if the search is approximate.

        `known` is the answer for the first items alone.
        """
        return find_others(
            self.items,
            k,
            self.ranking,
            known=known,
            costs=self.costs,
            landmarks=self._landmarks,
            scratch=scratch,
        )

    def nearest_to(self, queries: Items, k: int, distance: Distance | None = None) -> Neighbors:
        """Each query's k nearest items, by `ranking` unless a distance is given.

        The search is exact unless the queries are many.
        """
        stored = self.store.results.get("neighbors")
        graph = self._stored_indices if stored and stored.n_inputs >= self.n_inputs else None
        return find_nearest(
            queries,
            self.items,
            k,
            distance or self.ranking,
            costs=self.costs,
            graph=graph,
            landmarks=self._landmarks,
        )[0]

    @property
    def searches_exactly(self) -> bool:
        """Whether `search` finds the whole graph exactly."""
        return self.costs.prefer_exact_graph(self.n_items)

    @cached_property
    def costs(self) -> Costs:
        sizes = self.distance.sizes(self.items[:1]) if self.lengths is None else self.lengths
        always_exact = bool(self.store.manifest.settings.get("exact_neighbors"))
        return replace(Costs.of(sizes, self.distance), always_exact=always_exact)

    def _landmarks(self) -> Landmarks:
        return Landmarks.among(self.items, self.distance)

    def _stored_indices(self) -> np.ndarray:
        """The stored graph, less any later items."""
        indices = self.store.array("neighbors", "indices")[: self.n_items]
        return np.where(indices < self.n_items, indices, -1)

    @cached_property
    def features(self) -> np.ndarray:
        marks = self.items[self.usable[evenly(len(self.usable), N_FEATURES)]]
        parts = in_threads(
            lambda rows: self.distance.block(self.items[rows], marks), spans(self.n_items, 16_384)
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

    def __init__(self, store: Snapshot, n_inputs: int) -> None:
        super().__init__(store, n_inputs)
        self.distance = store.distance
        self.exact = store.manifest.settings["route"] == "exact"
        self.marker_length: int = store.manifest.settings.get("marker_length", 0)
        self.items = store.array("sequences", "text").window(slice(self.n_items))

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.store.array("sequences", "lengths")[: self.n_items]

    @cached_property
    def weights(self) -> np.ndarray:
        if self.exact:
            return self.counts.astype(np.float64)
        return self.store.array("sequences", "weights")[:]

    @property
    def n_landmarks(self) -> int:
        return self.n_items if self.exact else len(self.weights)

    @cached_property
    def has_fragments(self) -> bool:
        return bool(self.marker_length and is_fragment(self.lengths, self.marker_length).any())

    @property
    def ranking(self) -> Distance:
        if self.has_fragments and isinstance(self.distance, InfixDistance):
            return FragmentsLast(infix=self.distance, full_length=self.marker_length)
        return self.distance

    @cached_property
    def measured(self) -> np.ndarray:
        """The stored distances among the landmarks."""
        return self.store.item_distances().square(self.n_landmarks)

    @cached_property
    def hosts(self) -> Hosts:
        return Hosts.of(self.measured, self.lengths[: self.n_landmarks], self.marker_length)

    @property
    def square(self) -> np.ndarray:
        return self.hosts.square if self.has_fragments else self.measured

    def out_of_sample(
        self, place: Callable[[np.ndarray], np.ndarray], rows: slice, step: str
    ) -> list[np.ndarray]:
        if rows.start == rows.stop:
            return []
        stored = self.store.item_distances()
        on_block = partial(_on_rows, place, stored, self.n_landmarks)
        lengths = self.store.array("sequences", "lengths")
        if self.marker_length and is_fragment(lengths[: rows.stop], self.marker_length).any():
            on_block = partial(_through_hosts, place, stored, self.hosts, lengths)
        if self.exact:  # `place` may hold a whole matrix, which is too large to send to workers
            return in_threads(on_block, stored.row_blocks(rows), step)
        return run(on_block, stored.row_blocks(rows), step)

    def nearest(self, rows: slice, k: int) -> Neighbors:
        later = self.store.array("sequences", "text").window(rows)
        return self.nearest_to(later, k)

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if max(np.max(rows), np.max(columns)) < self.n_landmarks:
            return self.measured[np.ix_(rows, columns)]
        return super().between(rows, columns)

    def search(
        self, k: int, known: Neighbors | None = None, scratch: Scratch | None = None
    ) -> tuple[Neighbors, Recall | None]:
        if (listed := self.distance.listed_neighbors(self.items, k)) is not None:
            return Neighbors(*split_keys(listed)), None
        if self.exact:
            ranked = self.measured
            if self.has_fragments:
                ranked = demoted(ranked, self.lengths, self.lengths, self.marker_length)
            return without_self(nearest_in_matrix(ranked, k + 1)), None
        return super().search(k, known, scratch)

    @property
    def searches_exactly(self) -> bool:
        return self.exact or super().searches_exactly

    def _landmarks(self) -> Landmarks:
        if self.n_landmarks < N_LANDMARKS:
            return super()._landmarks()
        marks = evenly(self.n_landmarks, N_LANDMARKS)
        return Landmarks(self.items[marks], self.distance, self._distances_to(marks))

    @cached_property
    def features(self) -> np.ndarray:
        return self._distances_to(evenly(self.n_landmarks, N_FEATURES))

    def _distances_to(self, landmarks: np.ndarray) -> np.ndarray:
        pick = partial(np.take, indices=landmarks, axis=1)
        others = self.out_of_sample(
            pick, slice(self.n_landmarks, self.n_items), "Reading distances"
        )
        return np.vstack([self.square[:, landmarks], *others])

    def _sampled_columns(self) -> np.ndarray:
        return np.arange(self.n_landmarks)


def _on_rows(
    function: Callable[[np.ndarray], np.ndarray], stored: StoredDistances, width: int, rows: slice
) -> np.ndarray:
    return function(stored.rows(rows, width))


def _through_hosts(
    function: Callable[[np.ndarray], np.ndarray],
    stored: StoredDistances,
    hosts: Hosts,
    lengths: StoredArray,
    rows: slice,
) -> np.ndarray:
    return function(hosts.mended(stored.rows(rows, len(hosts.square)), lengths[rows]))


class ProfileSpace(Space):
    def __init__(self, store: Snapshot, n_inputs: int) -> None:
        super().__init__(store, n_inputs)
        self.measure = stored_measure(store.manifest.settings)
        self.distance = self.measure.between_genes

    def profiles(self, rows: slice | None = None) -> StoredArray:
        return self.store.array("profiles", "values").window(rows or slice(self.n_items))

    @cached_property
    def items(self) -> Items:  # type: ignore[override]
        points = Derived(self.profiles(), self.measure.between_genes.points)
        return points[:] if self.n_items <= _MAX_GATHERED_POINTS else points

    @cached_property
    def usable(self) -> np.ndarray:
        def defined(rows: slice) -> np.ndarray:
            return rows.start + np.flatnonzero(~np.isnan(self.items[rows][:, 0]))

        return np.concatenate(in_threads(defined, spans(self.n_items, BLOCK_ROWS)))

    @property
    def index(self) -> np.ndarray:
        index = np.full(self.n_items, -1)
        index[self.usable] = self.usable
        return index


def space_of(store: Snapshot, n_inputs: int | None = None) -> Space:
    kind = SequenceSpace if store.kind == "sequences" else ProfileSpace
    return kind(store, n_inputs or len(store.inputs))
