import edlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import daskembed as de
from daskembed.distances.alignment import align_inside
from daskembed.distances.collection import reverse_complements
from daskembed.distances.edit import EditDistance
from daskembed.distances.infix import InfixDistance
from daskembed.readers import read_sequences


def edits(pattern, text):
    return edlib.align(pattern, text, mode="HW")["editDistance"]


def fewest_edits(a, b):
    return min(edits(p, t) for p, t in ((a, b), (b, a)) if len(p) <= len(t))


def oracle(x, y):
    return np.array([[fewest_edits(a, b) / min(len(a), len(b)) for b in y] for a in x], np.float32)


def by_kernel(x, y, limit=1.0):
    return InfixDistance().within(x, y, np.full(len(x), limit))


def fragments(seed, length, n, letters="ACGT"):
    """Stretches of one ancestor, from 0 to 40% mutated, some of them rotated."""
    rng = np.random.default_rng(seed)
    ancestor, found = rng.choice(list(letters), length), []
    for _ in range(n):
        copy = np.roll(ancestor, rng.integers(length) * (rng.random() < 0.2)).astype("U2")
        changed = rng.random(length) < 0.4 * rng.random()
        copy[changed] = rng.choice([*letters, "", letters[:2]], changed.sum())
        start, stop = rng.integers(0, length * rng.choice([0.05, 0.5]) + 1, 2)
        found.append("".join(copy[start : length - stop]) or letters[0])
    return found


text = st.text("ACGT", min_size=1, max_size=40) | st.text("AB\0~", min_size=1, max_size=300)
texts = st.lists(text, min_size=1, max_size=8)
seeds = st.integers(0, 2**32)


@given(texts, texts)
def test_kernel_and_python_equal_edlib(x, y):
    expected = oracle(x, y)
    np.testing.assert_array_equal(by_kernel(x, y), expected)
    np.testing.assert_array_equal(InfixDistance(may_load_kernel=False).block(x, y), expected)


@given(seeds, st.integers(1, 700), st.integers(1, 12), st.floats(0, 0.5))
def test_kernel_is_exact_on_relatives_up_to_any_limit(seed, length, lanes, limit):
    x = fragments(seed, length, 6 + lanes)
    x, y = x[:6], x[6:]
    expected = oracle(x, y)
    np.testing.assert_array_equal(by_kernel(x, y), expected)
    found, near = by_kernel(x, y, limit), expected <= limit
    np.testing.assert_array_equal(found[near], expected[near])
    assert (found >= expected).all()


def test_kernel_uses_every_lane():
    y = fragments(0, 130, 1100)
    np.testing.assert_array_equal(by_kernel(y[:5], y), oracle(y[:5], y))


def test_kernel_on_empty_and_long_sequences():
    found = by_kernel(["", "ACG", "A" * 70_000], ["", "ACG", "C" * 300, "A" * 70_000 + "C"], 0.001)
    assert found[0].tolist() == [0, 1, 1, 1]
    assert found[2, [0, 2, 3]].tolist() == [1, 1, 0]


def test_matrix_neighbours_and_radius_on_both_strands():
    x = fragments(1, 60, 150)
    x[::4] = reverse_complements(x[::4])
    y = fragments(1, 60, 700)[100:]
    expected = np.minimum(oracle(x[:30], y), oracle(reverse_complements(x[:30]), y))
    options = {"metric": "infix", "both_strands": True}
    np.testing.assert_array_equal(de.pairwise_distances(x[:30], y, **options).compute(), expected)
    nearest = de.kneighbors_graph(x[:30], 7, y=y, **options)
    np.testing.assert_array_equal(nearest.data.reshape(-1, 7), np.sort(expected)[:, :7])
    near = de.radius_neighbors_graph(x[:30], 0.2, y=y, **options).tocoo()
    assert near.nnz == (expected <= np.float32(0.2)).sum()
    np.testing.assert_array_equal(near.data, expected[near.row, near.col])
    square = de.pairwise_distances([*x, x[0]], metric="infix", block_size=40).compute()
    np.testing.assert_array_equal(square, oracle([*x, x[0]], [*x, x[0]]))


def test_any_alphabet():
    found = de.pairwise_distances(["βeta", "the βéta sheet", ""], metric="infix").compute()
    assert found.tolist() == [[0, 0.25, 1], [0.25, 0, 1], [1, 1, 0]]


def test_real_genes(data):
    x = read_sequences(data / "sequences/rRNA16S.gold.fasta.gz").sequences[::200]
    x += [gene[500:750] for gene in x[:5]]
    np.testing.assert_array_equal(de.pairwise_distances(x, metric="infix").compute(), oracle(x, x))


@given(seeds, st.integers(1, 200), st.booleans())
def test_an_alignment_spells_its_sequences_with_the_fewest_edits(seed, length, reverse):
    query, target = fragments(seed, length, 2)
    query = reverse_complements([query])[0] if reverse else query
    strands = dict(zip("+-", [query, *reverse_complements([query])], strict=True))
    for found, expected in [
        (InfixDistance().alignment(query, target), fewest_edits(query, target)),
        (
            InfixDistance(may_load_kernel=False).alignment(query, target),
            fewest_edits(query, target),
        ),
        (align_inside(query, target), edits(query, target)),
        (EditDistance().alignment(query, target), edlib.align(query, target)["editDistance"]),
        (
            InfixDistance(both_strands=True).alignment(query, target),
            min(fewest_edits(strand, target) for strand in strands.values()),
        ),
    ]:
        assert found.edits == expected
        turned = strands[found.strand]
        assert found.query.replace("-", "") == turned[found.query_start : found.query_end]
        assert found.target.replace("-", "") == target[found.target_start : found.target_end]


def test_a_mismatch_at_either_end_is_shown_as_one():
    found = InfixDistance().alignment("GACGTACGTC", "TTTTACGTACGTATTT")
    assert (found.target, found.target_start, found.target_end) == ("TACGTACGTA", 3, 13)
    assert (found.identity, found.coverage) == (pytest.approx(0.8), 1)
