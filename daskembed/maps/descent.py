"""t-SNE's gradient descent.

The schedule is that of FIt-SNE and openTSNE: early exaggeration, a learning rate of n over the
exaggeration, momentum, and a gain for each coordinate. Each point's force is summed by one thread
in one order, so the map does not depend on the number of threads.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from daskembed import progress
from daskembed.kernels.forces import NODE_COLUMNS, attract, fit_nodes, repel
from daskembed.parallel.execution import local_threads, spans

_EXAGGERATION, _EARLY_STEPS, _STEPS = 12, 250, 750
_MOMENTUM, _LONGEST_STEP = 0.8, 5
_OPENING = np.float32(0.5)  # the square of Barnes and Hut's angle
_BUCKET = 24  # the most points in a leaf of the tree
_STEPS_PER_ORDER = 10
_POINTS_PER_THREAD = 1000  # with fewer, handing out the work costs more than it saves


def descend(affinities: sparse.csr_array, start: np.ndarray) -> np.ndarray:
    """Minimize the divergence from symmetric `affinities` that sum to 1."""
    n, dims = start.shape
    points = np.pad(start, ((0, 0), (0, 3 - dims))).astype(np.float32)
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    n_threads = int(np.clip(n // _POINTS_PER_THREAD, 1, local_threads()))
    forces = Forces(affinities, n_threads)
    with ThreadPoolExecutor(n_threads) as pool:
        for step in range(_STEPS):
            if step % _STEPS_PER_ORDER == 0:
                progress.report("t-SNE", step / _STEPS)
                points -= points.mean(axis=0, dtype=np.float64).astype(np.float32)
                forces.reorder(points[:, :dims])
            exaggeration = _EXAGGERATION if step < _EARLY_STEPS else 1
            attraction, repulsion = forces.on(points, pool)
            gradient = n * (attraction - repulsion / exaggeration)
            gains = np.where(velocity * gradient < 0, gains + 0.2, 0.8 * gains + 0.01)
            velocity = _MOMENTUM * velocity - gains * gradient
            lengths = np.sqrt(np.einsum("ij,ij->i", velocity, velocity))
            too_long = np.flatnonzero(lengths > _LONGEST_STEP)
            velocity[too_long] *= _LONGEST_STEP / lengths[too_long, None]
            points += velocity
    return points[:, :dims] - points[:, :dims].mean(axis=0)


class Forces:
    """The two halves of the gradient, in as many shares as there are threads."""

    def __init__(self, affinities: sparse.csr_array, n_shares: int) -> None:
        n = affinities.shape[0]
        self.edges = (
            affinities.indptr.astype(np.int64),
            affinities.indices.astype(np.int32, copy=False),
            affinities.data.astype(np.float32, copy=False),
        )
        self.starts = np.array([0, n])
        while np.diff(self.starts).max() > _BUCKET:  # halved as the KDTree is
            self.starts = np.union1d(self.starts, (self.starts[:-1] + self.starts[1:]) // 2)
        n_buckets = len(self.starts) - 1
        self.nodes = np.empty((2 * n_buckets, NODE_COLUMNS), np.float32)
        self.shares = [
            (buckets, np.empty((4, n), np.float32))
            for buckets in spans(n_buckets, -(-n_buckets // n_shares))
        ]
        self.order = self.places = np.arange(n)

    def reorder(self, points: np.ndarray) -> None:
        self.order = KDTree(points, _BUCKET).indices
        self.places = np.empty_like(self.order)
        self.places[self.order] = np.arange(len(points))

    def on(self, points: np.ndarray, pool: ThreadPoolExecutor) -> tuple[np.ndarray, np.ndarray]:
        """The attraction and the repulsion."""
        ordered, starts = points.take(self.order, axis=0), self.starts
        fit_nodes(ordered, starts, self.nodes)
        attraction, sums = np.empty_like(points), np.empty((len(points), 4), np.float32)

        def compute(buckets: slice, sources: np.ndarray) -> None:
            first, stop = buckets.start, buckets.stop
            repel(ordered, starts, self.nodes, first, stop, _OPENING, sources, sums)
            attract(points, *self.edges, starts[first], starts[stop], attraction)

        others = [pool.submit(compute, *share) for share in self.shares[1:]]
        compute(*self.shares[0])
        for other in others:
            other.result()
        total = np.float32(sums[:, 3].sum(dtype=np.float64))
        return attraction, sums.take(self.places, axis=0)[:, :3] / total
