import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy.sparse.csgraph import connected_components

from daskembed.clusters import groups, linkage
from daskembed.clusters.groups import Entries, RadiusGraph, greedy_centroids
from daskembed.clusters.linkage import single_linkage
from daskembed.clusters.threshold import propose_threshold
from daskembed.distances.edit import EditDistance
from daskembed.neighbors.exact import Neighbors

LEVENSHTEIN = EditDistance("levenshtein", may_load_kernel=False)


def make_graph(seed, k, n_partitions, radius):
    """A graph that knows each item's k nearest, and the true distances between its entries."""
    rng = np.random.default_rng(seed)
    records = ["".join(rng.choice(list("ACG"), n)) for n in rng.integers(3, 9, 150)]
    items, index = np.unique(records, return_inverse=True)
    matrix = cdist(items, items, scorer=Levenshtein.distance, dtype=np.float32)
    nearest = np.argsort(matrix, kind="stable")[:, 1 : k + 1].astype(np.int32)
    neighbors = Neighbors(nearest, np.take_along_axis(matrix, nearest, 1)) if k else None
    partition, abundance = rng.integers([[n_partitions], [9]], size=(2, len(records)))
    entries = Entries.of(index, partition, abundance, np.arange(len(items)))
    true = matrix[np.ix_(entries.item, entries.item)]
    true[entries.partition[:, None] != entries.partition] = np.inf
    return RadiusGraph.of(entries, items.tolist(), LEVENSHTEIN, radius, neighbors), true


cases = st.tuples(
    st.integers(0, 2**32), st.sampled_from([0, 1, 3, 12, 200]), st.integers(1, 3), st.integers(0, 3)
)


@given(cases, st.sampled_from([16, 1024]))
def test_greedy_centroids_equal_the_plain_loop(case, batch):
    graph, true = make_graph(*case)
    centroids, expected = [], []
    for entry, row in enumerate(true):
        if not centroids or row[centroids].min() > graph.radius:
            centroids.append(entry)
        expected.append(centroids[row[centroids].argmin()])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(groups, "BATCH", batch)
        assert greedy_centroids(graph).tolist() == expected


@given(cases, st.sampled_from([0, 20_000]))
def test_single_linkage_equals_scipys_components(case, exhaustive):
    graph, true = make_graph(*case)
    labels = connected_components(true <= graph.radius)[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linkage, "BATCH", 16)
        patch.setattr(linkage, "_MAX_EXHAUSTIVE", exhaustive)
        found = single_linkage(graph)
    assert found.tolist() == (labels[:, None] == labels).argmax(axis=1).tolist()


def test_a_threshold_lies_between_two_peaks():
    rng = np.random.default_rng(0)
    edits = np.concatenate([1 + rng.poisson(1, 3000), rng.binomial(50, 0.35, 1000)])
    proposal = propose_threshold(edits / 50)
    assert proposal.in_valley and 0.12 <= proposal.threshold <= 0.22


@pytest.mark.parametrize("n", [300, 20_000])
def test_whole_numbers_of_edits_make_no_valleys(n):
    proposal = propose_threshold(np.random.default_rng(0).binomial(15, 0.3, n) / 15)
    assert not proposal.in_valley and proposal.threshold in (0.27, 0.33)
