import os
import subprocess
import sys

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given
from hypothesis import strategies as st

import daskembed as de
from daskembed.distances.local import LocalDistance, local_scores
from daskembed.distances.tcrdist import TCRdist
from daskembed.kernels.jit import HAS_AVX512
from daskembed.readers import read_sequences

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
BLOSUM62 = substitution_matrices.load("BLOSUM62")
ALIGNER = PairwiseAligner(
    mode="local", substitution_matrix=BLOSUM62, open_gap_score=-12, extend_gap_score=-1
)


def oracle(x, y):
    return np.array([[ALIGNER.score(a, b) if a and b else 0 for b in y] for a in x])


def scores(x, y):
    return local_scores(x, y, np.full(len(x), len(y)))


def protein(rng, length):
    return "".join(rng.choice(list(AMINO_ACIDS), length))


def mutated(rng, text, rate):
    """Each letter is replaced, at this rate, by from none to three others."""
    draws = rng.random(len(text)), rng.choice([0, 1, 1, 1, 1, 1, 3], len(text))
    others = protein(rng, len(text) + 2)
    return "".join(
        others[place : place + count] if draw < rate else text[place]
        for place, (draw, count) in enumerate(zip(*draws, strict=True))
    )


texts = st.lists(
    st.text(AMINO_ACIDS + "BZX*", max_size=30) | st.text("WCG", max_size=60), min_size=1
)


@given(texts, texts)
def test_kernel_equals_biopython(x, y):
    np.testing.assert_array_equal(scores(x, y), oracle(x, y))


@given(st.integers(0, 2**32), st.integers(40, 80), st.integers(1, 70))
def test_kernel_is_exact_where_some_lanes_overflow_a_byte(seed, length, lanes):
    rng = np.random.default_rng(seed)
    root = protein(rng, length)
    x = [mutated(rng, root, 0.1) for _ in range(2)]
    y = [mutated(rng, root, rate) for rate in rng.random(lanes)]
    np.testing.assert_array_equal(scores(x, y), oracle(x, y))


def test_kernel_at_the_ceiling_of_each_type():
    # W scores 11 with itself, H 8, P 7, N 6, R 5 and A 4: these make 253 to 257, and 65,535.
    x = ["W" * 22 + end for end in ("W", "HA", "HR", "PP", "HP")] + ["W" * 5957 + "H"]
    assert scores(x, x).diagonal().tolist() == [253, 254, 255, 256, 257, 65_535]
    longer = "W" * 3000 + "GGG" + "W" * 3000
    assert scores(["W" * 6000], [longer]).item() == 66_000 - 14


def test_distance_follows_its_formula():
    rng = np.random.default_rng(0)
    root = protein(rng, 150)
    x = [root, root[:70], mutated(rng, root, 0.1), mutated(rng, root, 0.6), protein(rng, 150)]
    score, length = oracle(x, x), np.array([len(text) for text in x])
    longer, shorter = np.maximum.outer(length, length), np.minimum.outer(length, length)
    e_value = 0.041 * longer * shorter * (longer / shorter) ** 2 * np.exp(-0.267 * score)
    evidence = np.log1p(np.log1p(1 / e_value))
    expected = 1 - evidence / np.maximum.outer(evidence.diagonal(), evidence.diagonal())
    found = de.pairwise_distances(x, x[:], metric="local").compute()
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert 0 == found[0, 0] < found[0, 2] < found[0, 1] < found[0, 3] < found[0, 4] <= 1


def test_tiles_neighbours_and_odd_letters_agree():
    rng = np.random.default_rng(1)
    x = [protein(rng, n) for n in rng.integers(1, 90, 700)] + ["", "XXXX", "MKUXé"]
    whole = LocalDistance().between(x, x)
    assert not whole.diagonal().any() and whole[-3, 0] == 1
    np.testing.assert_array_equal(whole, whole.T)
    np.testing.assert_array_equal(de.pairwise_distances(x, metric="local", block_size=300), whole)
    nearest = de.kneighbors_graph(x, 3, metric="local").data.reshape(-1, 3)
    np.testing.assert_array_equal(nearest, np.sort(whole)[:, 1:4])


def test_alignment_shows_the_shared_domain():
    domain = "MKWVTFISLLHFYSRGCPW"
    found = LocalDistance().alignment("GGGG" + domain, "PP" + domain.replace("LH", "LUAH") + "DD")
    assert (found.query, found.target) == ("MKWVTFISLL--HFYSRGCPW", "MKWVTFISLLUAHFYSRGCPW")
    assert (found.query_start, found.target_start, found.target_end) == (4, 2, 23)
    assert LocalDistance().alignment("WWW", "PPP").coverage == 0


@pytest.mark.parametrize("name", ["formats/globins45.fa", "sequences/scop40.fa.gz"])
def test_real_proteins(data, name):
    x = read_sequences(data / name).sequences[:45]
    np.testing.assert_array_equal(scores(x[::5], x), oracle(x[::5], x))


ON_ANOTHER_TARGET = """
import sys
import numpy as np
import daskembed.kernels.jit as jit
jit.HAS_AVX512 = {wide}
from daskembed.distances.local import local_scores
from daskembed.distances.tcrdist import TCRdist
x = sys.stdin.read().split()
print(local_scores(x, x, np.full(len(x), len(x))).tolist(), TCRdist().between(x, x).tolist())
"""


@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx,+avx2,+fma"), ("generic", "")])
def test_other_processors(cpu, features, tmp_path):
    """The generic target is given AVX-512's 64 lanes, so that any machine tests both widths."""
    if features and not HAS_AVX512:
        pytest.skip("the other tests already use the widest vectors of this processor")
    rng = np.random.default_rng(2)
    root = protein(rng, 70)
    x = [mutated(rng, root, rate) for rate in rng.random(70)]
    target = {"CPU_NAME": cpu, "CPU_FEATURES": features, "CACHE_DIR": str(tmp_path)}
    found = subprocess.check_output(
        [sys.executable, "-c", ON_ANOTHER_TARGET.format(wide=not features)],
        env=os.environ | {f"NUMBA_{name}": value for name, value in target.items()},
        input=" ".join(x),
        text=True,
    )
    assert found == f"{oracle(x, x).astype(int).tolist()} {TCRdist().between(x, x).tolist()}\n"
