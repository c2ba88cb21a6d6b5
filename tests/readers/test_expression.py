import anndata
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import zarr
from numpy.testing import assert_array_equal
from scipy import sparse

from daskembed.errors import InputError
from daskembed.readers import read_expression

CLEAN = "gene,0h,1h,2h\n007,0.5,-1.25,3\nNA,1,,1500.5\nµ-Co1,4,5,6\n"
IDS = ["007", "NA", "µ-Co1"]
VALUES = np.array([[0.5, -1.25, 3], [1, np.nan, 1500.5], [4, 5, 6]])
FRAME = pd.DataFrame(VALUES, pd.Index(IDS, name="gene"), ["0h", "1h", "2h"])
TABS = CLEAN.replace(",", "\t")
HEADER, _, BODY = TABS.partition("\n")


def assert_clean(records):
    assert records.table["id"].tolist() == IDS
    assert_array_equal(records.values[:, [group[0] for group in records.groups]], VALUES)
    assert records.times.tolist() == [0, 1, 2]


def with_columns(names):
    names = names.split(",")
    values = np.random.default_rng(0).random((3, len(names)))
    return pd.DataFrame(values, ["a", "b", "c"], names)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        TABS,
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", ",,\n") + ",,,,,\n",
        CLEAN.replace(",", ", "),
        CLEAN.replace(",,", ",N/A,").replace("-1", "\u22121"),
        CLEAN.replace(",,", ",-Inf,"),
        CLEAN.replace("1500.5", '"1,500.5"'),
        CLEAN.replace(",", ";").replace(".", ",").replace("1500", "1.500"),
        CLEAN.replace("gene,0h,1h,2h", '"X0h","X1h","X2h"'),
        CLEAN.replace("gene,0h,1h,2h", ",0,1,2"),
        CLEAN.replace("gene,0h,1h,2h", "AffyID,0,1,2"),
        CLEAN.replace(",,", ",NA,").replace(",", " "),
        "Table S1, expression,,,\nExported:,May,,\n\n" + CLEAN,
        "# made by a, b, c, d, e\n#" + CLEAN,
        "sep=,\n" + CLEAN,
        BODY,
        CLEAN.replace("\nNA", "\ngene,0h,1h,2h\nNA"),
        f"gene\ta\tb\tc\nTIME\t0\t1\t2\nEWEIGHT\t1\t1\t1\n{BODY}",
        "a,b,c,gene\n0,1,2,TIME\n0.5,-1.25,3,007\n1,,1500.5,NA\n4,5,6,µ-Co1\n",
        f"#1.2\n3\t3\n{TABS}",
        f"#1.3\n3\t3\t0\t1\nid\ta\tb\tc\ntime\t0\t1\t2\n{BODY}",
        '!Series_title\t"x"\n!Sample_title\t"a"\t"b"\t"c"\n'
        '!Sample_characteristics_ch1\t"time: 0 h"\t"time: 1 h"\t"time: 2 h"\n'
        f"!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\tGSM3\n{BODY}!series_matrix_table_end\n",
        FRAME.iloc[:, [2, 0, 1]].to_csv(),
        FRAME.T.rename_axis("time").to_csv(),
        FRAME.T.to_csv(),
        FRAME.T.rename_axis("time").to_csv() + "Total,2.25,1501.5,15\n",
        FRAME.reset_index().melt("gene", var_name="time").to_csv(index=False),
        FRAME.reset_index().melt("gene", var_name="sample").to_csv(),
        FRAME.reset_index().assign(SPOT=[1, 2, 3], Entrez=[7, 8, 9], pvalue=0.5).to_csv(),
    ],
)
def test_every_spelling_gives_the_clean_result(write, text):
    assert_clean(read_expression(write(text)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, encoding):
    assert_clean(read_expression(write(TABS, encoding=encoding)))


def test_containers(tmp_path):
    FRAME.to_excel(tmp_path / "x.xlsx", startrow=2, startcol=1)
    FRAME.to_parquet(tmp_path / "x.parquet")
    obs = pd.DataFrame({"time": [0, 1, 2]}, ["x", "y", "z"])
    data = anndata.AnnData(sparse.csr_matrix(VALUES.T), obs, pd.DataFrame(index=IDS))
    data.obs.index, data.var.index = data.obs.index.astype(object), data.var.index.astype(object)
    data.write_h5ad(tmp_path / "x.h5ad")
    for source in (FRAME, FRAME.T, data, *tmp_path.iterdir()):
        assert_clean(read_expression(source))


@pytest.mark.parametrize(
    ("names", "times", "groups"),
    [
        ("1h,10h,2h", [1, 2, 10], [[0], [2], [1]]),
        ("1d,30min,1h,0", [0, 30, 60, 1440], [[3], [1], [2], [0]]),
        ("S9_R1,S10_R1,S9_R2", [9, 10], [[0, 2], [1]]),
        ("cdc15_100,cdc15_30", [30, 100], [[1], [0]]),
        ("T2_1,T2_2,T1_1,T1_2", [1, 2], [[2, 3], [0, 1]]),
        ("T1a,T1b,T1c,T1d,T2a,T2b,T2c,T2d", [1, 2], [[0, 1, 2, 3], [4, 5, 6, 7]]),
        ("WT_0h_A,WT_0h_B,WT_0.5h_A", [0, 0.5], [[0, 1], [2]]),
        ("X0,X0.1,X10,X10.1", [0, 10], [[0, 1], [2, 3]]),
        ("0,0.1,0.2,1", [0, 0.1, 0.2, 1], [[0], [1], [2], [3]]),
        ("0h,0h,2h,2h", [0, 2], [[0, 1], [2, 3]]),
        ("day 14 rep 1,Day 2 rep 1,Day 2 rep 2", [2, 14], [[1, 2], [0]]),
        ("rep1_6hpi,rep2_6hpi,rep1_12hpi", [6, 12], [[0, 1], [2]]),
        ("-10min,0min,1h30", [-10, 0, 90], [[0], [1], [2]]),
        ("0h_1_tpm,0h_2_tpm,4h_1_tpm", [0, 4], [[0, 1], [2]]),
        ("E9,E10,E11", [9, 10, 11], [[0], [1], [2]]),
        ("E12.5,E9.5", [9.5, 12.5], [[1], [0]]),
        ("ZT04,ZT00,ZT12", [0, 4, 12], [[1], [0], [2]]),
        ("D0_1,D0_2,D3_1", [0, 3], [[0, 1], [2]]),
        ("01:00,00:30", [0.5, 1], [[1], [0]]),
        ("22:00,02:00,06:00", [22, 26, 30], [[0], [1], [2]]),
        ("6m,18m,1y", [6, 12, 18], [[0], [2], [1]]),
        ("0,2,4,4_2", [0, 2, 4], [[0], [1], [2, 3]]),
        ("T0,T2,T4,T4_2", [0, 2, 4], [[0], [1], [2, 3]]),
        ("T0,T0_2,T4,T4_2", [0, 4], [[0, 1], [2, 3]]),
        ("control_0,control_30,control_15", [0, 15, 30], [[0], [2], [1]]),
    ],
)
def test_times_in_names(names, times, groups):
    records = read_expression(with_columns(names))
    assert (records.times.tolist(), records.groups) == (times, groups)


@pytest.mark.parametrize(
    "names",
    [
        "liver,brain,heart",
        "ALL_1,ALL_2,AML_1,AML_2",
        "sample1,sample2,sample4",
        "GSM101,GSM102,GSM103",
        "rep1,rep2,rep3",
        "1uM,5uM,10uM",
        "control,1h,2h",
        "0,0_5,1,2",
        "1d,7d,1m,3m",
        "t_0,t_0_5,t_1,t_2",
        "t0,t0_5,t1,t1_5,t2",
        "t0,t0_25,t1,t2",
        "x0h,x0_5h,x1h,x2h",
        "0h_tpm,0h_count,1h_tpm,1h_count",
        "0h,0h_sd,1h,1h_sd",
        "WT_1,WT_2,WT_3",
        "dose_0,dose_10,dose_100",
        "E12,E15,P0,P7",
        "X.2h,X0h,X2h",
        "minus2h,0h,2h",
        "Day-7,Day-3,Day-1",
        "WT_0h,WT-2h,WT_4h",
        "24hpf,48hpf,1dpi",
        "day1_ZT0,day1_ZT12,day2_ZT0,day2_ZT12",
        "WT1.0h,WT1.2h,WT2.0h,WT2.2h",
        "WT_0h,WT_2h,KO_4h,KO_6h",
    ],
)
def test_doubt_stops_and_names_the_option(names):
    with pytest.raises(InputError, match="--keep-order"):
        read_expression(with_columns(names))
    assert read_expression(with_columns(names), keep_order=True).time_points == names.split(",")


def test_choosing_columns():
    records = read_expression(with_columns("WT_1h,WT_0h,KO_0h,KO_1h"), columns="wt_*")
    assert records.time_points == ["WT_0h", "WT_1h"]
    records = read_expression(with_columns("1h,control,2h"), columns="control,1h,2h")
    assert records.time_points == ["control", "1h", "2h"]
    records = read_expression(with_columns("S10_R1,S9_R1,S9_R2"), keep_replicates=True)
    assert (records.groups, records.times.tolist()) == ([[1], [2], [0]], [0, 1, 2])


@pytest.mark.parametrize(
    "sheet",
    [
        "sample,time,replicate\nw,2h,1\nx,30min,1\ny,2h,2\n",
        "Phase;Name\nearly;x\nlate;y\nlate;w\n",
        "w\t10\nx\t2\ny\t10\n",
    ],
)
def test_sample_sheets(write, sheet):
    records = read_expression(with_columns("w,x,y,z"), samples=write(sheet))
    assert [sorted(records.samples[i] for i in each) for each in records.groups] == [
        ["x"],
        ["w", "y"],
    ]
    assert any("Left out 1 sample" in note and "'z'" in note for note in records.notes)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("sample,time\nw,10h\nx,2h\ny,mock\nz,mock\n", "cannot put"),
        ("sample,a,b\nw,k,l\nx,m,n\n", "--time-column"),
    ],
)
def test_doubtful_sample_sheets(write, sheet, cause):
    with pytest.raises(InputError, match=cause):
        read_expression(with_columns("w,x,y,z"), samples=write(sheet))


def test_long_table_with_replicates(write):
    rows = [
        f"{gene},{kind},{time},{copy},{10 * time + copy}"
        for gene, kind in ("ax", "by")
        for time in (4, 2)
        for copy in (1, 2)
    ]
    records = read_expression(write("\n".join(["symbol,class,hour,rep,tpm", *rows[:-1]])))
    assert records.table["label"].tolist() == ["x", "y"]
    assert_array_equal(records.values[:, records.groups[0]], [[21, 22], [21, np.nan]])


def test_times_over_merged_cells(write):
    records = read_expression(write(",2h,,0h,\ngene,R1,R2,R1,R2\na,1,2,3,4\nb,1,2,3,5\n"))
    assert records.groups == [[2, 3], [0, 1]]


def test_rows_keep_a_status(write):
    text = "gene,0,1,2,3\nflat,0,0,0,0\n1-Mar,1,N/A,,4\nnothing,,,,\nTotal,1,0,0,4\n"
    records = read_expression(write(text))
    assert records.table["status"].tolist() == ["ok", "ok", "no values", "a row of totals"]
    assert_array_equal(records.values[1], [1, np.nan, np.nan, 4])


def test_htseq_counters_are_not_genes(write):
    text = "gene,0h,1h\na,1,2\nb,3,1\n__no_feature,900,800\n__ambiguous,9,8\n"
    assert (read_expression(write(text)).table["status"] == "ok").tolist() == [1, 1, 0, 0]


def test_a_time_with_a_doubtful_comma(write):
    with pytest.raises(InputError, match="'1,440 min' may mark decimals"):
        read_expression(write("gene\t0 min\t60 min\t1,440 min\na\t1\t2\t3\nb\t3\t1\t2\n"))


def test_doubtful_numbers(write):
    path = write("gene\t0h\t1h\na\t1,500\t2\nb\t3\t12,250\n")
    with pytest.raises(InputError, match=r"'1,500' may hold .* --decimal"):
        read_expression(path)
    assert read_expression(path, decimal=".").values[0, 0] == 1500
    assert read_expression(path, decimal=",").values[0, 0] == 1.5
    with pytest.raises(InputError, match=r"'2.251' may hold .* --decimal"):
        read_expression(write("gene\t0h\t1h\na\t768\t2.251\nb\t3\t954\n"))
    with pytest.raises(InputError, match="'low' in column '1h', row 2"):
        read_expression(write("gene,0h,1h,2h\na,1,2,3\nb,3,low,4\nc,1,2,3\n"))


@pytest.mark.parametrize(
    "text",
    [
        "5982,0.5,0.25,1\n7849,5.1,5,5\n",
        "AffyID,10,0,20\n5982,0.25,0.5,1\n7849,5,5.1,5\n",
        "locus,time,a0,a7,a14\n5982,3,0.5,0.25,1\n7849,4,5.1,5,5\n",
        "sample,5982,7849\n0h,0.5,5.1\n1h,0.25,5\n2h,1,5\n",
    ],
)
def test_numeric_ids_are_not_data(write, text):
    records = read_expression(write(text))
    assert records.table["id"].tolist() == ["5982", "7849"]
    assert records.values[0, np.ravel(records.groups)].tolist() == [0.5, 0.25, 1]


def test_genes_that_look_like_times(write):
    records = read_expression(write("time,YAL053W,YAR003W,CD3D\n0,1,2,3\n5,4,5,6\n"))
    assert records.table["id"].tolist() == ["YAL053W", "YAR003W", "CD3D"]


def test_times_for_a_bare_array():
    assert read_expression(VALUES, samples=[2, 1, 1]).groups == [[1, 2], [0]]
    with pytest.raises(InputError, match="2 rows for 3 samples"):
        read_expression(VALUES, samples=[2, 1])


def test_arrays_are_taken_as_given():
    records = read_expression(np.arange(6).reshape(2, 3))
    assert (records.table, records.groups, records.values.dtype) == (None, [[0], [1], [2]], float)
    records = read_expression(VALUES.T, genes_in="columns", ids=IDS, labels=list("xyx"))
    assert_clean(records)
    assert records.table["label"].tolist() == list("xyx")
    with pytest.raises(InputError, match="labels has 1 value for 3"):
        read_expression(VALUES, labels=["x"])


def test_large_arrays_stay_lazy(tmp_path):
    def never(block):
        raise AssertionError("the array was computed")

    lazy = da.zeros((50_000_000, 36)).map_blocks(never, meta=np.empty((0, 0)))
    stored = zarr.create_array(tmp_path / "x.zarr", shape=lazy.shape, dtype="f4")
    for source in (lazy, stored, tmp_path / "x.zarr"):
        records = read_expression(source)
        assert isinstance(records.values, da.Array)
        assert (records.values.shape, records.table) == (lazy.shape, None)
