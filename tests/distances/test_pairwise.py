import os
import subprocess
import sys

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz import distance
from rapidfuzz.process import cdist

import daskembed as de
from daskembed.distances.collection import lengths_of, reverse_complements
from daskembed.distances.edit import EditDistance
from daskembed.distances.tiles import Tile, Workload
from daskembed.errors import InputError
from daskembed.readers import read_sequences


def oracle(x, y=None, scorer=distance.Levenshtein.normalized_distance):
    return cdist(x, x if y is None else y, scorer=scorer, dtype=np.float32)


def by_kernel(x, y, name="normalized_levenshtein"):
    return EditDistance(name)._by_kernel(x, y, None)


texts = st.lists(st.text("ACGT", max_size=40) | st.text("AB\0~", max_size=300), min_size=1)


@given(texts, texts)
def test_kernel_equals_rapidfuzz(x, y):
    np.testing.assert_array_equal(by_kernel(x, y), oracle(x, y))
    expected = oracle(x, y, distance.Levenshtein.distance)
    np.testing.assert_array_equal(by_kernel(x, y, "levenshtein"), expected)


@given(st.integers(0, 2**32), st.integers(1, 700), st.integers(1, 12))
def test_kernel_is_exact_where_alignments_stray_from_the_band(seed, length, lanes):
    rng = np.random.default_rng(seed)
    base = "".join(rng.choice(list("ACGT"), length))
    shifts = rng.integers(0, length, lanes + 6) * (rng.random(lanes + 6) < 0.4)
    rotated = [(base[s:] + base[:s])[: rng.integers(length * 0.8, length + 1)] for s in shifts]
    x, y = rotated[:6], rotated[6:]
    np.testing.assert_array_equal(by_kernel(x, y), oracle(x, y))


@given(st.integers(0, 2**32), st.sampled_from(["ACGT", "AC", "ACGTN", "AAAACGT"]), st.floats(4, 9))
def test_kernel_is_exact_for_far_longer_queries(seed, letters, ratio):
    rng = np.random.default_rng(seed)
    x = ["".join(rng.choice(list("ACGT"), int(200 * ratio * r))) for r in (1, 1.1, 1.3)]
    y = ["".join(rng.choice(list(letters), n)) for n in rng.integers(120, 201, 5)]
    np.testing.assert_array_equal(by_kernel(x, y), oracle(x, y))


@given(st.lists(st.text(max_size=12), max_size=30), st.none() | st.integers(3, 20))
def test_any_alphabet_and_block_size(x, block_size):
    found = de.pairwise_distances(x + x[:3], block_size=block_size).compute()
    np.testing.assert_array_equal(found, oracle(x + x[:3]))


@pytest.mark.parametrize("block_size", [None, 300])
def test_square_and_rectangle_with_copies(families, block_size):
    x = families(1300, 90) + families(200, 400) + ["", "é" * 50]
    x += x[::7]
    lazy = de.pairwise_distances(x, block_size=block_size)
    assert isinstance(lazy, da.Array)
    expected = oracle(x)
    np.testing.assert_array_equal(lazy.compute(), expected)
    np.testing.assert_array_equal(dask.compute(lazy[40:, ::3])[0], expected[40:, ::3])
    for rows, columns in (slice(70), slice(None)), (slice(None), slice(3)):
        found = de.pairwise_distances(x[rows], x[columns], block_size=block_size).compute()
        np.testing.assert_array_equal(found, expected[rows, columns])


def test_no_wrap_around_and_empty_sequences():
    x, y = ["A" * 300, "A" * 70_000, "A", ""], ["C" * 300, "C", "AC", "ACG", "", "C" * 70_000]
    counts = oracle(x, y, distance.Levenshtein.distance)
    assert counts[0, 0] == 300 and counts[1, 1] == 70_000
    np.testing.assert_array_equal(by_kernel(x, y, "levenshtein"), counts)
    for found in by_kernel(x[2:], y[2:5]), de.pairwise_distances(x[2:], y[2:5]).compute():
        assert (found[0, 0], found[1, 1], found[1, 2]) == (0.5, 1, 0)


@pytest.mark.parametrize("n", [46_341, 65_537])
def test_indices_past_32_bits(n):
    x = [np.base_repr(i, 4) for i in range(n)]
    corner = de.pairwise_distances(x)[-3:, -5:].compute()
    np.testing.assert_array_equal(corner, oracle(x[-3:], x[-5:]))


def test_each_distinct_pair_is_computed_once(families, monkeypatch):
    distinct, computed, block = sorted(set(families(50, 300))), [], EditDistance.block

    def counting(*arguments):
        out = block(*arguments)
        computed.append((out > 0).sum())
        return out

    monkeypatch.setattr(EditDistance, "block", counting)
    de.pairwise_distances(distinct + distinct[:1] * 2000).compute()
    assert sum(computed) == len(distinct) * (len(distinct) - 1) // 2


def test_tiles_hold_equal_work_and_cover_the_triangle():
    lengths = np.sort(np.random.default_rng(0).lognormal(6, 1, 4000).astype(int))
    workload = Workload(lengths, lengths, EditDistance(), lower=True)
    tiles = list(workload.split(Tile(slice(0, 4000), slice(0, 4000)), workload.task_seconds()))
    covered = np.zeros((4000, 4000), np.int8)
    for tile in tiles:
        covered[tile] += 1
    assert (np.tril(covered) == np.tri(4000)).all()
    assert max(map(workload.seconds, tiles)) < workload.seconds() / 30


@pytest.mark.parametrize(
    ("metric", "scorer"),
    [
        ("indel", distance.Indel.distance),
        ("normalized_hamming", distance.Hamming.normalized_distance),
        ("osa", distance.OSA.distance),
        ("jaro_winkler", distance.JaroWinkler.distance),
    ],
)
def test_other_metrics(families, metric, scorer):
    x = families(300, 80)
    found = de.pairwise_distances(x, metric=metric).compute()
    np.testing.assert_array_equal(found, oracle(x, scorer=scorer))


def test_fractional_and_unequal_costs(families):
    x = families(60, 40)
    doubled = cdist(
        x, x, scorer=distance.Levenshtein.distance, scorer_kwargs={"weights": (1, 4, 3)}
    )
    expected = doubled / 2 / np.maximum.outer(lengths_of(x), lengths_of(x))
    found = de.pairwise_distances(x, costs=(0.5, 2, 1.5)).compute()
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("n", [2, 400])
def test_both_strands(families, n):
    x = families(n, 60)
    x.append(str(Seq(x[0]).reverse_complement()))
    found = de.pairwise_distances(x, both_strands=True).compute()
    assert found[0, -1] == 0
    np.testing.assert_array_equal(found, np.minimum(oracle(x), oracle(reverse_complements(x), x)))


def test_python_containers():
    x = ["ACGT", "acgt", "AC"]
    for given_as in np.array(x), pd.Series(x, [5, 3, 1]), [SeqRecord(Seq(s)) for s in x], iter(x):
        np.testing.assert_array_equal(de.pairwise_distances(given_as).compute(), oracle(x))
    for bad in "ACGT", ["A", None], [1.5]:
        with pytest.raises(InputError):
            de.pairwise_distances(bad)


@pytest.mark.parametrize(
    ("pattern", "step"),
    [("biobricks/*.xlsx", 80), ("sequences/rRNA16S*", 40), ("sequences/scop40.fa.gz", 15)],
)
def test_real_sequences(data, pattern, step):
    x = read_sequences(sorted(data.glob(pattern))).sequences[::step]
    np.testing.assert_array_equal(by_kernel(x, x), oracle(x))


@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx,+avx2,+fma"), ("generic", "")])
def test_other_processors(cpu, features, tmp_path):
    from llvmlite.binding import get_host_cpu_features

    if features and not get_host_cpu_features().get("avx2"):
        pytest.skip("this processor cannot run AVX2")
    target = {
        "NUMBA_CPU_NAME": cpu,
        "NUMBA_CPU_FEATURES": features,
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    tests = [__file__, "-k", "kernel or wrap_around or real_sequences", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", "-q", *tests]
    result = subprocess.run(command, env=os.environ | target, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
