import edlib
import numpy as np
import pytest
from Bio.Seq import reverse_complement
from hypothesis import given
from hypothesis import strategies as st

from daskembed.distances.edit import EditDistance
from daskembed.neighbors.containing import Pattern, holders
from daskembed.readers import read_sequences

dna = st.text("ACGT", min_size=1, max_size=60)


@given(st.lists(dna, min_size=1, max_size=3), st.lists(dna, min_size=1), st.integers(0, 12))
def test_holders_equal_edlib_on_both_strands(queries, items, most):
    items = [*items, reverse_complement(items[0] + queries[0])]
    patterns = [Pattern.of(query, True) for query in queries]
    found = holders(patterns, [most] * len(queries), items, EditDistance())
    for query, pattern, held in zip(queries, patterns, found, strict=True):
        strands = query, reverse_complement(query)
        edits = [min(edlib.align(s, item, "HW")["editDistance"] for s in strands) for item in items]
        expected = sorted((n, item) for item, n in enumerate(edits) if n <= most)
        assert list(zip(held.edits, held.items, strict=True)) == expected
        for item, n, form in zip(held.items, held.edits, held.forms, strict=True):
            assert pattern.alignment(form, items[item]).edits == n


def test_a_degenerate_primer_matches_each_of_its_bases():
    items = ["AAGTGCCAGCAGCCAA", "AAGGCGGCTGACACAA", "AAGTGYCAGCMGCCAA", "AAGTGACAGCAGCCAA"]
    primer = Pattern.of("GTGYCAGCMGCC", True)
    (held,) = holders([primer], [1], items, EditDistance())
    assert held.edits.tolist() == [0, 0, 0, 1]
    assert primer.alignment(held.forms[1], items[1]).strand == "-"


def test_the_default_allowance_finds_little_in_random_letters():
    rng = np.random.default_rng(0)
    items = ["".join(rng.choice(list("ACGT"), 500)) for _ in range(200)]
    lengths = [10, 14, 20, 28, 35, 60]
    patterns = [Pattern.of("".join(rng.choice(list("ACGT"), n)), True) for n in lengths]
    allowed = [pattern.edits_beyond_chance(100_000) for pattern in patterns]
    assert allowed[0] == 0 and allowed[2] >= 3 and allowed[-1] == 15
    assert sum(len(held.items) for held in holders(patterns, allowed, items, EditDistance())) < 6


@pytest.mark.parametrize(
    "promoter",
    [
        "TTGACGGCTAGCTCAGTCCTAGGTACAGTGCTAGC",  # J23100
        "TCCCTATCAGTGATAGAGATTGACATCCCTATCAGTGATAGAGATACTGAGCAC",  # R0040
    ],
)
def test_promoters_in_the_igem_table(data, promoter):
    parts = read_sequences(data / "sequences/igem_sysu2013_parts.tsv.gz").sequences
    strands = promoter, reverse_complement(promoter)
    expected = [row for row, part in enumerate(parts) if any(s in part for s in strands)]
    pattern = Pattern.of(promoter, True)
    allowed = pattern.edits_beyond_chance(sum(map(len, parts)))
    (held,) = holders([pattern], [allowed], parts, EditDistance())
    assert held.items[: len(expected)].tolist() == expected
    assert len(expected) > 20 and (held.edits[len(expected) :] > 0).sum() > 5
