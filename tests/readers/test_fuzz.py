"""Whatever a writer saves comes back, and whatever is damaged gets a one-line error."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from daskembed.errors import InputError
from daskembed.readers import read_expression, read_sequences

SEEDS = [
    ">a x;y;z\nACGT\nAC\n>b\nGG\n",
    "@a\nACGT\n+\nIIII\n",
    'id,type,sequence\na,"x, y",ACGT\nb,z,GGCC\n',
    "acgt\nggcc\n",
    "gene;0h;1h_R1;1h_R2\na;1,5;2;3\nb;4;NA;6\n",
    "gene,time,rep,value\na,0,1,1\na,1,1,2\nb,0,1,3\nb,1,1,4\n",
    "time\ta\tb\n0\t1\t2\n5\t3\t4\n",
    ",0h,,1h,\nid,a,b,a,b\nTIME,0,0,1,1\nx,1,2,3,4\n",
    "#1.3\n1\t2\t1\t1\nid\tname\ta\tb\ntime\tna\t0\t1\ng\tx\t1\t2\n",
    '!Series_title\t"x"\n!Sample_title\t"T1"\t"T2"\n'
    '!Sample_characteristics_ch1\t"age: 1"\t"age: 2"\n'
    "!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\na\t1\t2\n!series_matrix_table_end\n",
]
PIECES = st.sampled_from([*'\n\r\t,;"># -.:0159eAhT\0é²', "", "\n\n", "NA", "time", "id"])
CELLS = st.text("ab \"',;\t\né杭#", max_size=6).map(str.strip)
DNA = st.text("ACGT", min_size=1, max_size=200)


def read(reader, text, encoding="utf-8"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.txt")
        path.write_bytes(text.encode(encoding))
        return reader(path)


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(1, 5))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(PIECES) + text[start + draw(st.sampled_from([0, 1, 3, 12])) :]
    return text


@settings(max_examples=250)
@given(damaged())
def test_damage_gives_a_result_or_one_line(text):
    for reader in (read_sequences, read_expression):
        try:
            records = read(reader, text)
        except InputError as error:
            assert "input.txt" in str(error) and "\n" not in str(error)
        else:
            rows = records.sequences if reader is read_sequences else records.values
            assert len(records.table) == len(rows) > 0


@given(st.lists(DNA, min_size=1), st.integers(1, 80), st.sampled_from(["\n", "\r\n", "\r"]))
def test_fasta_comes_back(sequences, width, end):
    lines = [
        line
        for number, each in enumerate(sequences)
        for line in [f">s{number} a>b", *(each[i : i + width] for i in range(0, len(each), width))]
    ]
    assert read(read_sequences, end.join(lines)).sequences == sequences


@given(
    st.lists(st.tuples(CELLS, DNA), min_size=1, max_size=5),
    st.sampled_from([1, 250]),  # long tables take another path than short ones
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_tables_come_back(rows, copies, delimiter, encoding):
    rows = [(f"s{number}", *row) for number, row in enumerate(rows * copies)]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("id", "note", "seq"), *rows])
    records = read(read_sequences, text.getvalue(), encoding)
    assert (
        list(zip(records.table["id"], records.table["note"], records.sequences, strict=True))
        == rows
    )


@given(st.lists(st.floats(allow_infinity=False), min_size=3, max_size=3), st.booleans())
def test_numbers_come_back(row, decimal_comma):
    text = "gene;0h;1h;2h\na;0.5;1;2\nb;" + ";".join(map(repr, row))
    records = read(read_expression, text.replace(".", ",") if decimal_comma else text)
    np.testing.assert_array_equal(records.values[1], row)
