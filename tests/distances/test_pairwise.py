import os
import subprocess
import sys
from pathlib import Path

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
from daskembed.distances import lanes
from daskembed.distances.collection import lengths_of, reverse_complements, sort_sequences
from daskembed.distances.edit import EditDistance
from daskembed.distances.named import distance_named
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


@pytest.mark.parametrize("metric", ["normalized_levenshtein", "infix"])
@pytest.mark.parametrize("n", [5, 70])
def test_a_genome_among_genes_never_meets_itself(families, monkeypatch, metric, n):
    monkeypatch.setattr(lanes, "LONGEST_IN_A_LANE", 500)
    x = sort_sequences({*families(n, 60), *families(2, 900)})
    chosen, one_strand = distance_named(metric), type(distance_named(metric))._one_strand
    expected = chosen._one_strand(x, x, None)

    def watching(self, rows, columns, diagonal):
        assert not {text for text in rows if len(text) > 500} & set(columns)
        return one_strand(self, rows, columns, diagonal)

    monkeypatch.setattr(type(chosen), "_one_strand", watching)
    np.testing.assert_array_equal(chosen.block(x, x), expected)
    np.testing.assert_array_equal(np.tril(chosen.block(x, x, 0)), np.tril(expected))
    np.testing.assert_array_equal(chosen.block(x[-1:], x), expected[-1:])


def test_a_genome_among_genes_is_planned_as_one_row():
    lengths = np.array([*[300] * 99, 5_000_000])
    assert Workload(lengths, lengths, EditDistance(), lower=True).seconds() < 5


# AVX-512's 512 lanes and 5 rows, with each gate spelled out for a processor that lacks it.
WIDE_LAYOUT = """
from daskembed.kernels import jit
jit.HAS_AVX512 = True
from daskembed.kernels import bitplanes
jit.HAS_AVX512 = bitplanes.HAS_AVX512 = False
assert bitplanes.LANES == 512
"""


@pytest.mark.parametrize("target", ["the other layout", "generic"])
def test_other_processors(target, tmp_path):
    from daskembed.kernels.jit import HAS_AVX512

    settings, setup = {"NUMBA_CACHE_DIR": str(tmp_path)}, ""
    if target == "generic":
        settings |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    elif HAS_AVX512:
        settings |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    else:
        setup = WIDE_LAYOUT
    files = [__file__, str(Path(__file__).with_name("test_infix.py"))]
    # Without vectors, the two cases of 70,000 letters would take longer than all the rest.
    long_cases = "and not long_sequences" if target == "generic" else "or wrap_around"
    arguments = ["-q", *files, "-k", f"real_genes or kernel {long_cases}", "-p", "no:cacheprovider"]
    command = [sys.executable, "-c", f"{setup}import pytest; raise SystemExit(pytest.main())"]
    result = subprocess.run(
        [*command, *arguments], env=os.environ | settings, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
