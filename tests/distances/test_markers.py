import numpy as np
import pytest
from Bio.Seq import reverse_complement

from daskembed.distances.collection import sort_sequences
from daskembed.distances.markers import (
    marker_sample,
    reversed_against,
    reversed_in_collection,
    turned,
)
from daskembed.readers import read_sequences


def dna(rng, length):
    return "".join(rng.choice(list("ACGT"), length))


def mutated(rng, sequence, share):
    letters = np.array(list(sequence), "U2")
    changed = rng.random(len(letters)) < share
    letters[changed] = rng.choice([*"ACGTACGT", "", "AC"], changed.sum())
    return "".join(letters)


def gene(rng):
    ancestor = dna(rng, 700)
    return [mutated(rng, ancestor, 0.12)[rng.integers(60) :] for _ in range(100)]


def gene_with_reads(rng):
    genes = gene(rng)
    return genes[:20] + [g[start : start + 150] for g in genes[20:] for start in (50, 400)]


def spacer(rng):
    core = dna(rng, 160)
    flanks = rng.integers(150, 250, (100, 2))
    return [dna(rng, a) + mutated(rng, core, 0.03) + dna(rng, b) for a, b in flanks]


def composite_parts(rng):
    terminator = dna(rng, 130)
    return [dna(rng, length) + terminator for length in rng.integers(200, 3000, 100)]


def two_genes(rng):
    return gene(rng) + gene(rng)


def short_variants(rng):
    return [mutated(rng, "TTGACGGCTAGCTCAGTCCTAGGTACAGTGCTAGC", 0.1) for _ in range(100)]


@pytest.mark.parametrize("make", [gene, gene_with_reads, spacer])
@pytest.mark.parametrize("share", [0, 0.02, 0.4])
def test_reversed_records_of_a_marker_are_found(make, share):
    rng = np.random.default_rng(0)
    forward = [*make(rng), dna(rng, 500), "ACGT", "N" * 300, ""]
    reverse = rng.random(len(forward)) < share
    reverse[-4:] = False
    given = [reverse_complement(s) if r else s for s, r in zip(forward, reverse, strict=True)]
    marker = marker_sample(sort_sequences(set(given) - {""}))
    np.testing.assert_array_equal(reversed_in_collection(given, marker), reverse)
    np.testing.assert_array_equal(reversed_against(given, np.array(forward[:20], object)), reverse)
    assert turned(given, reverse) == forward


@pytest.mark.parametrize("make", [composite_parts, two_genes, short_variants])
def test_mixed_parts_are_no_marker(make):
    assert marker_sample(sort_sequences(make(np.random.default_rng(0)))) == []


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("formats/ls_orchid.fasta", True),
        ("formats/dada2_sam1F.fastq.gz", True),
        ("sequences/rRNA16S.gold.fasta.gz", True),
        ("biobricks/Reporter*", False),
        ("biobricks/Measurement*", False),
        ("sequences/igem_sysu2013_parts.tsv.gz", False),
    ],
)
def test_real_collections(data, pattern, expected):
    sequences = read_sequences(sorted(data.glob(pattern))).sequences
    assert bool(marker_sample(sort_sequences(set(sequences) - {""}))) == expected
