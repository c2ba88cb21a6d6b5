import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

from daskembed.errors import InputError
from daskembed.readers.distances.read import matched, read_distances

IDS = ["a", "b-1", "7c", "d"]
D = squareform([0.1, 0.5, 0.75, 0.4, 0.0, 0.2]).astype(np.float32)
FRAME = pd.DataFrame(D.astype(float).round(2), IDS, IDS)


def between(source, ids=IDS):
    table = pd.DataFrame({"id": ids})
    found = matched(read_distances(source), table, [""] * len(ids))
    items = [item for item in found.items if item]
    return found.distance.between(items, items)


def lines(*rows):
    return "\n".join(rows) + "\n"


def pairs(form, keep=lambda i, j: True):
    cells = [(i, j) for i in range(4) for j in range(4) if keep(i, j)]
    return lines(*(form(IDS[i], IDS[j], round(float(D[i, j]), 2)) for i, j in cells))


def blast(a, b, d):
    return f"{a}\t{b}\t90.0\t100\t10\t0\t1\t100\t1\t100\t1e-20\t{200 * (1 - d):.1f}"


FILES = {
    "labelled": FRAME.to_csv(),
    "columns in another order": FRAME[IDS[::-1]].to_csv(sep="\t"),
    "R's write.table": FRAME.set_axis(["a", "b.1", "X7c", "d"], axis=1).to_csv(
        sep=" ", index_label=False
    ),
    "decimal commas": FRAME.to_csv(sep=";", decimal=","),
    "heading only": FRAME.to_csv(index=False),
    "row names only": FRAME.to_csv(header=False),
    "bare": FRAME.to_csv(sep=" ", header=False, index=False),
    "pandas' numbers": pd.DataFrame(D).to_csv(),
    "pandas' numbered heading": pd.DataFrame(D).to_csv(index=False),
    "blank upper half": FRAME.where(np.tri(4, k=-1, dtype=bool)).to_csv(),
    "zero lower half": (FRAME * np.tri(4).T).to_csv(),
    "similarities": (1 - FRAME).to_csv(),
    "Clustal": "#\n#  Percent Identity  Matrix\n#\n\n"
    + lines(
        *(
            f"     {i + 1}: {IDS[i]:<9}" + "".join(f"{100 - 100 * d:8.2f}" for d in D[i])
            for i in range(4)
        )
    ),
    "PHYLIP": "    4\n" + FRAME.to_csv(sep=" ", header=False),
    "PHYLIP, lower": lines("4", "a", "b-1\t0.1", "7c\t0.5\t0.4", "d\t0.75\t0\t0.2"),
    "PHYLIP, upper": lines("4", "a .1 .5 .75", "b-1 .4 0", "7c .2", "d"),
    "PHYLIP, wrapped": lines(
        " 4",
        *(f"{n:<10}{d[0]:f} {d[1]:f}\n {d[2]:f} {d[3]:f}" for n, d in zip(IDS, D, strict=True)),
    ),
    "BLAST": pairs(blast) + blast("a", "d", 0.9) + "\n",
    "BLAST with comments": "# BLASTP 2.12.0+\n# Query: a\n" + pairs(blast) + "# BLAST processed\n",
    "BLAST, 12 lines": pairs(blast, lambda i, j: i <= j or (j == 0 and i < 3)),
    "vsearch": pairs(
        lambda a, b, d: f"{a}\t{b}\t{100 - 100 * d}\t9\t0\t0\t1\t9\t1\t9\t-1\t0", int.__lt__
    ),
    "Mash": pairs(lambda a, b, d: f"{a}\t{b}\t{d}\t0\t456/1000"),
    "three columns": pairs("{} {} {}".format, int.__lt__),
    "scores": pairs(lambda a, b, d: f"{a},{b},{50 - 50 * d}"),
    "E-values": pairs(lambda a, b, d: f"{a}\t{b}\t{10 ** (100 * d - 100)}"),
    "a header": "query\ttarget\tevalue\tfident\n"
    + pairs(lambda a, b, d: f"{a}\t{b}\t0.001\t{1 - d}", int.__gt__),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_distances(form, tmp_path):
    path = tmp_path / "distances.txt.gz"
    path.write_bytes(gzip.compress(FILES[form].encode()))
    np.testing.assert_allclose(between(path), D, atol=1e-6)


def test_arrays_and_frames(tmp_path):
    np.save(tmp_path / "d.npy", D)
    FRAME.to_excel(tmp_path / "d.xlsx")
    long = FRAME.stack().reset_index(name="distance")
    shuffled = FRAME.iloc[[2, 0, 3, 1]]
    for source in (
        D,
        D.tolist(),
        squareform(D),
        pd.DataFrame(D),
        shuffled,
        long,
        *tmp_path.iterdir(),
    ):
        np.testing.assert_array_equal(between(source), D)


def test_pairs_that_are_not_given_lie_far_apart():
    graph = sparse.csr_array(([0.0, 30.0], ([0, 2], [1, 1])), (4, 4))
    assert between(graph).tolist() == [
        [0, 0, 60, 60],
        [0, 0, 30, 60],
        [60, 30, 0, 60],
        [60, 60, 60, 0],
    ]
    gaps = FRAME.copy()
    gaps.iloc[0, 1] = gaps.iloc[1, 0] = gaps.iloc[2, 3] = np.nan
    assert between(gaps)[[0, 2], [1, 3]].tolist() == [1, D[2, 3]]


def test_records_are_matched_by_id():
    names = ["P69905", "Q9Y6K9", "O15111", "P01308"]
    frame = pd.DataFrame(D, names, names)
    table = pd.DataFrame({"id": ["sp|O15111|IKKA_HUMAN", "other", "sp|P69905|HBA_HUMAN"]})
    given = read_distances(frame)
    found = matched(given, table, ["MK", "MKV", "M"])
    assert table["status"].tolist() == ["ok", "not in the distances", "ok"]
    assert found.distance.sequences_of(found.items) == ["MK", "", "M"]
    assert found.distance.between(found.items[:1], found.items[2:]) == D[2, 0]
    assert "Skipped 2 IDs" in given.notes[-1]


def test_phylips_names_of_ten_characters(tmp_path):
    path = tmp_path / "outfile"
    path.write_text(lines("3", "E. coli K1", "Salmonella0.1000", "Vibrio     0.5000 0.4000"))
    np.testing.assert_array_equal(
        between(path, ["E. coli K12", "Salmonella_2", "Vibrio"]), D[:3, :3]
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (D[:3], "must be square"),
        (D[:3, :3], "3 rows and no IDs, but there are 4 records"),
        (np.where(np.isclose(D, 0.1), -2, D), "none can be below 0"),
        (D + 0.05, "the diagonal is neither 0"),
        (FRAME.rename(columns={"d": "e"}), "'d' is not both a row and a column"),
        (
            FRAME.rename(index="x{}x".format, columns="x{}x".format),
            "no column holds the records' IDs",
        ),
        ([["x"]], "a square matrix of numbers"),
        (FRAME.to_csv().replace("0.75", "far"), "holds 'far', which is not a number"),
        (lines("4", "a", "b 0.1", "c 0.5", "d 1 2 3"), "neither a square nor a triangle"),
        (lines("5", "a", "b 0.1"), "says 5 records, but 2 follow"),
        (pairs(lambda a, b, d: f"{a} {b} 90 {d}"), "add a header"),
        (">a\nACGT\n>b\nACGG\n", "neither a square matrix nor a list of pairs"),
    ],
)
def test_what_cannot_be_read_is_refused(source, message, tmp_path):
    if isinstance(source, str):
        (tmp_path / "d.txt").write_text(source)
        source = tmp_path / "d.txt"
    with pytest.raises(InputError, match=message):
        between(source)
