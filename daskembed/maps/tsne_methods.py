"""The t-SNE maps: of sequences, and of the F- and N-points of profiles."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from daskembed import defaults
from daskembed.distances.costs import Cost, Size
from daskembed.distances.measures import MEASURES, Measure
from daskembed.maps.method import Fit, MapMethod, Space, place_by_neighbors
from daskembed.maps.tsne import check_perplexity, tsne
from daskembed.neighbors.exact import nearest, nearest_others

_MAX_DEFAULT_PERPLEXITY = 100
_SECONDS_AN_ITEM = 5e-3


@dataclass(frozen=True)
class TsneMethod(MapMethod):
    title = "t-SNE"
    needs = ("distances", "neighbors")

    perplexity: float = defaults.PERPLEXITY
    seed: int = defaults.SEED

    def __post_init__(self) -> None:
        check_perplexity(self.perplexity)

    def fit(self, space: Space) -> Fit:
        neighbors = space.neighbors(int(3 * self.perplexity))
        return Fit(tsne(neighbors, space.features, self.dims, self.perplexity, self.seed))

    def cost(self, size: Size) -> Cost:
        return Cost(
            180 * self.perplexity * size.n_items, local_seconds=_SECONDS_AN_ITEM * size.n_items
        )


@dataclass(frozen=True)
class ProfileTsne(MapMethod):
    """The paper's perplexity is the points' dimension."""

    needs = ("profiles",)
    measure: ClassVar[Measure]
    values_a_time: ClassVar[int]

    perplexity: float | None = None
    seed: int = defaults.SEED

    def __post_init__(self) -> None:
        if self.perplexity is not None:
            check_perplexity(self.perplexity)

    def for_size(self, size: Size) -> Self:
        return replace(self, perplexity=self._perplexity(size.n_times))

    def fit(self, space: Space) -> Fit:
        profiles = space.profiles()[:]
        usable, perplexity = ~np.isnan(profiles[:, 0]), self._perplexity(profiles.shape[1])
        points = self.measure.points(profiles[usable])
        neighbors = nearest_others(points, min(int(3 * perplexity), len(points) - 1), self.measure)
        coordinates = np.full((len(profiles), self.dims), np.nan, np.float32)
        coordinates[usable] = tsne(neighbors, points, self.dims, perplexity, self.seed)
        return Fit(coordinates)

    def place(self, arrays: Mapping[str, Any], space: Space, rows: slice) -> np.ndarray:
        old, new = (self.measure.points(p[:]) for p in (space.profiles(), space.profiles(rows)))
        embedding = arrays["coordinates"][: len(old)]
        placed = place_by_neighbors(embedding, nearest(new, old, 3, self.measure))
        return np.where(np.isnan(new[:, :1]), np.nan, placed)

    def cost(self, size: Size) -> Cost:
        return Cost(
            memory=size.n_items * (8 * size.n_times + 180 * self._perplexity(size.n_times)),
            local_seconds=_SECONDS_AN_ITEM * size.n_items,
            shared_seconds=size.search_seconds(),
        )

    def _perplexity(self, n_times: int) -> float:
        return self.perplexity or float(min(self.values_a_time * n_times, _MAX_DEFAULT_PERPLEXITY))


class TsneF(ProfileTsne):
    title, measure, values_a_time = "t-SNE-F", MEASURES["euf"], 2


class TsneN(ProfileTsne):
    title, measure, values_a_time = "t-SNE-N", MEASURES["euclidean"], 1
