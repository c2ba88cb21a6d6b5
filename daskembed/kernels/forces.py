"""The forces of t-SNE, on points that have three coordinates: a flat map leaves the last at 0.

Repulsion is Barnes and Hut's, on a complete binary tree over `order`: node 1 is the root, node i
has children 2i and 2i + 1, and bucket b, the points `order[starts[b] : starts[b + 1]]`, is node
`n_buckets + b`. Any order is right, and one that keeps near points together is fast.
"""

import numpy as np

from daskembed.kernels.jit import kernel, reducing_kernel

_ZERO, _ONE = np.float32(0), np.float32(1)
LOW, HIGH, CENTRE, MASS, SPAN = 0, 3, 6, 9, 10  # the columns of a node
NODE_COLUMNS = 11


@kernel
def fit_nodes(points: np.ndarray, starts: np.ndarray, nodes: np.ndarray) -> None:
    """Each node's box, centre of mass, mass and squared diagonal, from `points` in tree order."""
    n_buckets = len(starts) - 1
    for number in range(2 * n_buckets - 1, 0, -1):
        span = _ZERO
        for axis in range(3):
            if number >= n_buckets:
                first, stop = starts[number - n_buckets], starts[number - n_buckets + 1]
                low = high = points[first, axis]
                mass, total = np.float32(stop - first), _ZERO
                for point in range(first, stop):
                    value = points[point, axis]
                    low, high, total = min(low, value), max(high, value), total + value
            else:
                left, right = 2 * number, 2 * number + 1
                low = min(nodes[left, LOW + axis], nodes[right, LOW + axis])
                high = max(nodes[left, HIGH + axis], nodes[right, HIGH + axis])
                mass = nodes[left, MASS] + nodes[right, MASS]
                total = nodes[left, MASS] * nodes[left, CENTRE + axis]
                total += nodes[right, MASS] * nodes[right, CENTRE + axis]
            nodes[number, LOW + axis], nodes[number, HIGH + axis] = low, high
            nodes[number, CENTRE + axis], nodes[number, MASS] = total / mass, mass
            span += (high - low) * (high - low)
        nodes[number, SPAN] = span


@reducing_kernel
def repel(
    points: np.ndarray,
    starts: np.ndarray,
    nodes: np.ndarray,
    first_bucket: int,
    stop_bucket: int,
    opening: np.float32,
    sources: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each point of some buckets, its repulsion and then its sum of similarities.

    A bucket's points share one list of `sources`: x, y, z and mass. A node stands for its points
    if its squared diagonal is under `opening` times the kernel's denominator there.
    """
    n_buckets = len(starts) - 1
    xs, ys, zs, masses = sources[0], sources[1], sources[2], sources[3]
    for bucket in range(first_bucket, stop_bucket):
        own, count, node = n_buckets + bucket, 0, 1
        while node:
            denominator = _ONE
            for axis in range(3):
                centre = nodes[node, CENTRE + axis]
                gap = max(nodes[own, LOW + axis] - centre, centre - nodes[own, HIGH + axis], _ZERO)
                denominator += gap * gap
            if nodes[node, SPAN] < opening * denominator:
                xs[count], ys[count] = nodes[node, CENTRE], nodes[node, CENTRE + 1]
                zs[count], masses[count] = nodes[node, CENTRE + 2], nodes[node, MASS]
                count += 1
            elif node < n_buckets:
                node *= 2
                continue
            else:
                for point in range(starts[node - n_buckets], starts[node - n_buckets + 1]):
                    xs[count], ys[count] = points[point, 0], points[point, 1]
                    zs[count], masses[count] = points[point, 2], _ONE
                    count += 1
            while node & 1:  # climb out of finished subtrees; out of the root, to 0
                node >>= 1
            if node:
                node += 1

        for point in range(starts[bucket], starts[bucket + 1]):
            x, y, z = points[point, 0], points[point, 1], points[point, 2]
            along_x = along_y = along_z = total = _ZERO
            for source in range(count):
                dx, dy, dz = x - xs[source], y - ys[source], z - zs[source]
                similarity = _ONE / (_ONE + dx * dx + dy * dy + dz * dz)
                weighted = masses[source] * similarity
                total += weighted
                weighted *= similarity
                along_x += weighted * dx
                along_y += weighted * dy
                along_z += weighted * dz
            out[point, 0], out[point, 1], out[point, 2] = along_x, along_y, along_z
            out[point, 3] = total - _ONE  # less the point's similarity to itself


@reducing_kernel
def attract(
    points: np.ndarray,
    row_starts: np.ndarray,
    columns: np.ndarray,
    affinities: np.ndarray,
    first: int,
    stop: int,
    out: np.ndarray,
) -> None:
    """The attraction of some points to their neighbours, which a CSR matrix holds."""
    for point in range(first, stop):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        along_x = along_y = along_z = _ZERO
        for edge in range(np.uint64(row_starts[point]), np.uint64(row_starts[point + 1])):
            other = np.uint32(columns[edge])  # unsigned, so that Numba does not test its sign
            dx, dy, dz = x - points[other, 0], y - points[other, 1], z - points[other, 2]
            weight = affinities[edge] / (_ONE + dx * dx + dy * dy + dz * dz)
            along_x += weight * dx
            along_y += weight * dy
            along_z += weight * dz
        out[point, 0], out[point, 1], out[point, 2] = along_x, along_y, along_z
