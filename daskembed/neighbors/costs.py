"""What exact and approximate searches cost, in seconds on one core, and so which to run.

No figure here depends on the machine or on its workers, since the choice shapes the result.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from daskembed.distances.collection import Items, take
from daskembed.distances.costs import Size
from daskembed.distances.landmarks import evenly
from daskembed.distances.protocol import Distance

CHEAP_SECONDS = 20  # an exact search that takes less is never replaced

_PRUNED = 0.6  # the share of its work that is left to a search once it has a bound
_LEAST_PAIR = 4e-9  # selecting the nearest takes this long, however cheap the distance
_USUAL_VISITS = 10
_VISIT_SECONDS = 2e-5  # of distances, at the least, to repay the bookkeeping of a visit
_INDEXING_SECONDS, _QUERY_SECONDS = 3e-5, 5e-5  # for each reference, and each query
_LEAF_SIZES = (256, 512, 1024, 2048)
_SAMPLED_SIZES = 8192


@dataclass(frozen=True)
class Costs:
    pair: float  # the seconds for a typical one
    always_exact: bool = False  # as the user may ask

    @classmethod
    def of(cls, sizes: np.ndarray, distance: Distance) -> Self:
        """From what each item's cost grows with."""
        sizes = np.sort(sizes[evenly(len(sizes), _SAMPLED_SIZES)])
        return cls(max(distance.seconds(sizes, sizes) / max(len(sizes), 1) ** 2, _LEAST_PAIR))

    @classmethod
    def among(cls, items: Items, distance: Distance) -> Self:
        return cls.of(distance.sizes(take(items, evenly(len(items), _SAMPLED_SIZES))), distance)

    @property
    def leaf_size(self) -> int:
        worthwhile = (size for size in _LEAF_SIZES if size * self.pair >= _VISIT_SECONDS)
        return next(worthwhile, _LEAF_SIZES[-1])

    def exact(self, n_queries: int, n_references: int) -> float:
        return _PRUNED * self.pair * n_queries * n_references

    def approximate(self, n_queries: int, n_references: int) -> float:
        visits = self.exact(n_queries, _USUAL_VISITS * self.leaf_size)
        sample = self.exact(n_sampled(n_queries), n_references)
        return visits + sample + _INDEXING_SECONDS * n_references + _QUERY_SECONDS * n_queries

    def prefer_exact(self, n_queries: int, n_references: int, setup: float = 0) -> bool:
        """`setup` is what only the approximate search would have to do first."""
        if self.always_exact:
            return True
        approximate = setup + self.approximate(n_queries, n_references)
        return self.exact(n_queries, n_references) <= max(CHEAP_SECONDS, 2 * approximate)

    def prefer_exact_graph(self, n: int, n_old: int = 0) -> bool:
        """For n items among each other, of which `n_old` have their graph already."""
        # A new item meets an old one from both sides, and every old one takes part in the rounds.
        return self.prefer_exact(min(n, 2 * (n - n_old)), n, setup=_QUERY_SECONDS * n_old)

    def graph(self, n: int) -> float:
        """The neighbours of n items among each other, by the search that would be chosen."""
        return self.exact(n, n) if self.prefer_exact_graph(n) else self.approximate(n, n)


def graph_seconds(size: Size) -> float:
    """What a job's neighbour graph takes. On the exact route, it is read off the matrix."""
    if size.exact:
        return 0.0
    sizes = np.full(1, size.n_times) if size.lengths is None else size.lengths
    costs = replace(Costs.of(sizes, size.distance), always_exact=size.exact_neighbors)
    return costs.graph(size.n_items)


def n_sampled(n_queries: int) -> int:
    """How many queries are searched exactly too, to measure the recall."""
    return min(n_queries, int(np.clip(n_queries // 25, 32, 256)))
