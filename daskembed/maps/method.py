"""What a map declares, and what it may ask of the items that it maps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np

from daskembed import defaults
from daskembed.distances.costs import Cost, Size
from daskembed.distances.protocol import Distance
from daskembed.maps.tsne import N_GUIDES, place_by_neighbors
from daskembed.neighbors.exact import Neighbors
from daskembed.parallel.blocks import Derived

Coordinates = np.ndarray | Derived
"""A row for each item. `Derived` rows are computed by workers, and never gathered."""


class Space(Protocol):
    """The items that a map is fitted to. `rows` are item numbers, and may lie past those."""

    n_items: int
    distance: Distance

    @property
    def exact(self) -> bool:
        """Whether every item is a landmark."""

    @property
    def square(self) -> np.ndarray:
        """All distances among the landmarks, which are the first items."""

    @property
    def weights(self) -> np.ndarray:
        """How many records each landmark stands for."""

    @property
    def counts(self) -> np.ndarray:
        """How many records each item has."""

    @property
    def features(self) -> np.ndarray:
        """Each item's distances to a few hundred well-spread items."""

    def out_of_sample(
        self, place: Callable[[np.ndarray], np.ndarray], rows: slice, step: str
    ) -> list[np.ndarray]:
        """Call `place` on blocks of the distances from these items to the landmarks."""

    def neighbors(self, k: int) -> Neighbors:
        """Each item's k nearest others, or all of them if they are fewer."""

    def nearest(self, rows: slice, k: int) -> Neighbors:
        """The k nearest of this space's items, for each of some later ones."""

    def profiles(self, rows: slice | None = None) -> Any:
        """Genes' profiles, still unread; by default, those of this space's items."""


@dataclass
class Fit:
    coordinates: Coordinates
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # stored, for `place`
    summary: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class MapMethod(ABC):
    """A way to make a map. Its fields, apart from `name`, are its parameters."""

    title: ClassVar[str]
    needs: ClassVar[tuple[Literal["distances", "neighbors", "profiles"], ...]]

    name: str
    dims: int = defaults.DIMS

    @abstractmethod
    def fit(self, space: Space) -> Fit:
        """Map every item of the space."""

    def place(self, arrays: Mapping[str, Any], space: Space, rows: slice) -> Coordinates:
        """Put later items on the map of `space`, given its stored `arrays` and "coordinates".

        Without a formula of its own, a map puts each among its nearest mapped items.
        """
        embedding = arrays["coordinates"][: space.n_items]
        return place_by_neighbors(embedding, space.nearest(rows, N_GUIDES))

    def for_size(self, size: Size) -> Self:
        """With the defaults that depend on the data filled in."""
        return self

    def cost(self, size: Size) -> Cost:
        return Cost()

    def for_clustering(self, coordinates: np.ndarray) -> np.ndarray:
        """What k-means should see of the map."""
        return coordinates
