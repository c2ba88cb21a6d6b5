"""The t-SNE maps: of sequences, and of the F- and N-points of profiles."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from daskembed import defaults
from daskembed.distances.costs import Cost, Size
from daskembed.distances.measures import MEASURES, Measure
from daskembed.maps.method import Fit, MapMethod, Space
from daskembed.maps.tsne import MOST_FITTED, N_GUIDES, check_perplexity, place_by_neighbors, tsne
from daskembed.neighbors.costs import graph_seconds
from daskembed.neighbors.search import find_nearest, find_others

_MAX_DEFAULT_PERPLEXITY = 100
_SECONDS_TO_FIT, _SECONDS_TO_PLACE = 4e-4, 1e-5  # an item


def _cost(n_items: int, perplexity: float) -> Cost:
    fitted = min(n_items, MOST_FITTED)
    seconds = _SECONDS_TO_FIT * fitted + _SECONDS_TO_PLACE * n_items
    return Cost(perplexity * (24 * n_items + 130 * fitted), local_seconds=seconds)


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
        return _cost(size.n_items, self.perplexity)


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
        neighbors, _ = find_others(points, min(int(3 * perplexity), len(points) - 1), self.measure)
        coordinates = np.full((len(profiles), self.dims), np.nan, np.float32)
        coordinates[usable] = tsne(neighbors, points, self.dims, perplexity, self.seed)
        return Fit(coordinates)

    def place(self, arrays: Mapping[str, Any], space: Space, rows: slice) -> np.ndarray:
        old, new = (self.measure.points(p[:]) for p in (space.profiles(), space.profiles(rows)))
        embedding = arrays["coordinates"][: len(old)]
        placed = place_by_neighbors(embedding, find_nearest(new, old, N_GUIDES, self.measure)[0])
        return np.where(np.isnan(new[:, :1]), np.nan, placed)

    def cost(self, size: Size) -> Cost:
        perplexity = self._perplexity(size.n_times)
        cost = _cost(size.n_items, perplexity)
        searching = size.n_items * (1000 + 8 * size.n_times + 24 * perplexity)
        return replace(cost, memory=cost.memory + searching, shared_seconds=graph_seconds(size))

    def _perplexity(self, n_times: int) -> float:
        return self.perplexity or float(min(self.values_a_time * n_times, _MAX_DEFAULT_PERPLEXITY))


class TsneF(ProfileTsne):
    title, measure, values_a_time = "t-SNE-F", MEASURES["euf"], 2


class TsneN(ProfileTsne):
    title, measure, values_a_time = "t-SNE-N", MEASURES["euclidean"], 1
