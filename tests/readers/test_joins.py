"""Companion tables of a known design give the right labels, or stop."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daskembed.errors import InputError
from daskembed.readers.joins import join
from daskembed.readers.tables.table import parse_table

DECORATIONS = ["{}", "{};size=12;", "sp|{}|ABC_HUMAN", "{}/5-120", "runs/{}.sorted.bam"]


@settings(max_examples=100)
@given(
    st.permutations(range(1, 6)),
    st.sampled_from(["{}", "seq{}", "ZZ00000{}"]),
    st.sampled_from(DECORATIONS),
    st.booleans(),
    st.sampled_from(["id", "Feature ID", "strain", None]),
    st.booleans(),
)
def test_each_key_gets_its_own_row(order, name, decoration, in_table, heading, numbered):
    plain = [name.format(number) for number in order]
    decorated = [decoration.format(each) for each in plain]
    keys, cells = (plain, decorated) if in_table else (decorated, plain)
    frame = pd.DataFrame({heading: cells, "Group": ["Group", "Outgroup", *"xyz"]}, range(1, 6))
    text = frame.to_csv(sep="\t", index=numbered and bool(heading), header=bool(heading))
    found = join(parse_table("meta", text), sorted(keys), "IDs")
    assert [keys[row] for row in found.rows.to_pylist()] == sorted(keys)


def test_two_keys_that_disagree_stop():
    table = parse_table("meta", "old,new,label\na,b,x\nb,a,y\n")
    with pytest.raises(InputError, match="'old', 'new' both hold"):
        join(table, ["a", "b"], "IDs")


def test_row_numbers_do_not_stand_in_for_a_key_that_fails():
    with pytest.raises(InputError, match="only the row numbers"):
        join(parse_table("meta", ",id,label\n1,a,x\n2,b,y\n"), ["1", "2"], "IDs")


def test_a_named_key_wins_over_another_column_of_ids():
    table = parse_table("meta", "nearest,id,label\na,b,x\nb,a,y\n")
    assert join(table, ["a", "b"], "IDs").rows.to_pylist() == [1, 0]


def test_versions_of_one_accession_stay_apart():
    table = parse_table("meta", "id,label\nZZ000001.1,x\nZZ000002,y\n")
    keys = ["ZZ000001.1", "ZZ000001.2", "ZZ000002.3"]
    assert join(table, keys, "IDs").rows.to_pylist() == [0, None, 1]


def test_letter_case_is_ignored_only_where_one_row_fits():
    table = parse_table("meta", "id,label\nSEQ1,x\nSEQ2,y\nSeq2,z\nSEQ3,w\n")
    keys = ["seq1", "seq2", "seq3", "SEQ3"]
    assert join(table, keys, "IDs").rows.to_pylist() == [0, None, None, 3]
