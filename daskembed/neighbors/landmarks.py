"""The distances to a few landmarks, from which the approximate search starts."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from daskembed.distances.collection import Block, Items, take
from daskembed.distances.landmarks import evenly
from daskembed.distances.protocol import Distance
from daskembed.parallel.execution import in_threads, run, spans

N_LANDMARKS = 128


@dataclass(frozen=True)
class Landmarks:
    """A few of the references, and every reference's distances to them."""

    items: Block
    distance: Distance
    distances: np.ndarray

    @classmethod
    def among(cls, references: Items, distance: Distance) -> Self:
        items = take(references, evenly(len(references), N_LANDMARKS))
        return cls(items, distance, _distances(references, items, distance))

    def distances_from(self, queries: Items) -> np.ndarray:
        return _distances(queries, self.items, self.distance)


def likely_bounds(to_landmarks: np.ndarray, k: int, n_references: int) -> np.ndarray:
    """For each query, a distance that its k nearest references nearly always lie within.

    Landmarks are a sample of the references, so the number of them among the k nearest is about
    Poisson. The bound is the distance to one more than are likely to be there.
    """
    expected = k * to_landmarks.shape[1] / n_references
    rank = min(1 + int(expected + 2 * np.sqrt(expected)), to_landmarks.shape[1] - 1)
    bounds = in_threads(
        lambda rows: np.partition(to_landmarks[rows], rank)[:, rank].copy(),
        spans(len(to_landmarks), 4096),
    )
    return np.nan_to_num(np.concatenate(bounds), nan=np.inf, posinf=np.inf)


def _distances(items: Items, landmarks: Block, distance: Distance) -> np.ndarray:
    blocks = spans(len(items), 2048 * (1 + len(items) // 65_536))
    return np.vstack(run(partial(_block, items, landmarks, distance), blocks, "Indexing"))


def _block(items: Items, landmarks: Block, distance: Distance, rows: slice) -> np.ndarray:
    return distance.block(items[rows], landmarks)
