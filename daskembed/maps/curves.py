"""The D1 and D2 curves of Jia et al.: how well a map keeps near genes near, and far ones far."""

from typing import Any

import numpy as np

from daskembed.distances.measures import MEASURES
from daskembed.kernels.heaps import offer_block
from daskembed.kernels.keys import empty_heaps, split_keys
from daskembed.parallel.execution import in_threads, spans

NEIGHBORHOODS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50)
_PAIRS = 9_000_000  # the first genes are judged, each against all, up to this many pairs


def d_curves(profiles: np.ndarray, maps: dict[str, np.ndarray]) -> tuple[dict[str, Any], bool]:
    """D1 and D2 of each map, and whether only some of the genes' neighbourhoods were looked at.

    Flat genes, which have no Pearson correlation, are left out. A ratio of nothing is None.
    """
    units = MEASURES["pcc"].points(profiles)
    defined = ~np.isnan(units[:, 0])
    units, n = units[defined], int(defined.sum())
    sizes = np.array([b for b in NEIGHBORHOODS if b < n], int)
    if not len(sizes):
        return {name: {"b": [], "d1": [], "d2": []} for name in maps}, False
    places = [np.ascontiguousarray(points[defined].T, np.float32) for points in maps.values()]

    def summed(genes: slice) -> list[Any]:
        correlations = units[genes] @ units.T
        orders = [2 - correlations, *(_squared_gaps(axes, genes) for axes in places)]
        ends = (_extremes(order, genes, sizes[-1]) for order in orders)
        return [
            [np.take_along_axis(correlations, e, 1).sum(0, float) for e in both] for both in ends
        ]

    n_judged = min(n, _PAIRS // n)
    best, *sums = np.sum(in_threads(summed, spans(n_judged, 64)), axis=0).cumsum(-1)[..., sizes - 1]
    curves = {}
    for name, found in zip(maps, sums, strict=True):
        d1, d2 = (
            [float(a / b) if abs(b) > 1e-9 else None for a, b in zip(*pair, strict=True)]
            for pair in zip(found, best, strict=True)
        )
        curves[name] = {"b": sizes.tolist(), "d1": d1, "d2": d2}
    return curves, n_judged < n


def _squared_gaps(axes: np.ndarray, genes: slice) -> Any:
    return sum(np.square(axis[genes, None] - axis) for axis in axes)


def _extremes(distances: np.ndarray, genes: slice, count: int) -> list[np.ndarray]:
    """The nearest and the farthest other genes of each of `genes`, the most extreme first."""
    own = np.arange(len(distances)), np.arange(genes.start, genes.stop)
    found = []
    for order in (distances, distances.max() - distances):
        order[own], heaps = np.inf, empty_heaps(len(order), count)
        offer_block(heaps, order, 0)
        found.append(split_keys(np.sort(heaps))[0])
    return found
