import numpy as np
from Bio.Seq import reverse_complement
from hypothesis import given
from hypothesis import strategies as st

from daskembed.labels.flanks import same_cores


def holds(sequence, core, both_strands):
    strands = [sequence, reverse_complement(sequence)] if both_strands else [sequence]
    spare = len(sequence) - len(core)
    starts = range(max(spare - 30, 0), min(spare, 30) + 1)
    return (
        len(core) >= 20
        and spare > 0
        and any(strand.startswith(core, start) for strand in strands for start in starts)
    )


@given(st.integers(0, 2**32), st.sampled_from([70, 100, 140, 300, 330, 900]), st.booleans())
def test_groups_equal_a_search_of_all_pairs(seed, length, both_strands):
    rng = np.random.default_rng(seed)
    whole = "".join(rng.choice(list("ACGT"), length))
    cut = [whole[a : length - b] for a, b in rng.choice([0, 1, 7, 29, 30, 31, 34], (14, 2))]
    x = sorted({reverse_complement(s) if rng.random() < 0.3 else s for s in cut})
    expected = [
        {core} | {i for i in range(len(x)) if holds(x[i], x[core], both_strands)}
        for core in range(len(x))
    ]
    found = same_cores(x, both_strands)
    assert all(set(group.items) == expected[group.items[0]] for group in found)
    groups = [set(group.items) for group in found]
    assert all(any(each <= group for group in groups) for each in expected if len(each) > 1)
    assert not any(a < b for a in groups for b in groups)


def test_a_part_with_its_cloning_sites_but_not_a_device_that_holds_it():
    promoter = "TTGACGGCTAGCTCAGTCCTAGGTACAGTGCTAGC"
    flanked = f"GAATTCGCGGCCGCTTCTAGAG{promoter}TACTAGTAGCGGCCGCTGCAG"
    (group,) = same_cores([flanked, promoter, promoter + "ATGCGTAAAGGAGAA" * 9], True)
    assert group.items.tolist() == [1, 0]
    assert "share 35 letters, and have up to 43 more" in group.phrase
