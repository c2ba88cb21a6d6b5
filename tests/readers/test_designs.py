"""Conditions, times and layouts that could be taken for something else."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daskembed.errors import InputError
from daskembed.readers import read_expression

INPUTS = Path(__file__).parent / "inputs"


def read(name, samples=None, **options):
    return read_expression(INPUTS / name, samples=samples and INPUTS / samples, **options)


def course(records):
    """The first usable gene's mean at each time, by condition."""
    gene = records.values[(records.table["status"] == "ok").idxmax()]
    found = {}
    for condition, time, group in zip(
        records.conditions, records.times, records.groups, strict=True
    ):
        found.setdefault(condition, {})[time] = gene[group].mean()
    return found


def named(names):
    names = names.split(",")
    return pd.DataFrame([np.arange(len(names)) + 0.5] * 2, ["a", "b"], names)


@pytest.mark.parametrize(
    ("name", "sheet", "flat", "rising"),
    [
        ("two_arms.tsv", "sheet_treat.csv", "WT", "KO"),
        ("two_arms.tsv", "sheet_masigpro.tsv", "Control", "Cold"),
        ("two_arms.tsv", "sheet_header_repeats.csv", "Control", "Treatment"),
        ("two_arms_named.tsv", "sheet_names_only.csv", "WT", "KO"),
        ("two_arms_named.tsv", None, "WT", "KO"),
        ("geo_two_arms.txt", None, "mock", "infected"),
        ("letters_c_d.tsv", None, "C", "D"),
    ],
)
def test_arms_stay_apart(name, sheet, flat, rising):
    records = read(name, sheet)
    assert course(records) == {flat: {0: 10, 6: 10, 24: 10}, rising: {0: 10, 6: 50, 24: 90}}
    assert records.conditions == [flat] * 3 + [rising] * 3


def test_arms_in_a_row_above_the_times():
    assert course(read("two_header_rows.csv")) == {
        "Control": {0: 50, 1: 49, 2: 48},
        "Treated": {0: 50, 1: 51, 2: 52},
    }


@pytest.mark.parametrize("column", ["Trt", "Sex", "infection_status", "donor sex", "xyzzy"])
@pytest.mark.parametrize("levels", [("a", "b"), (0, 1), (0.1, 10), ("", "drug"), ("+", "-")])
def test_any_column_that_splits_is_a_condition(column, levels):
    sheet = pd.read_csv(INPUTS / "sheet_treat.csv").drop(columns="Treat")
    sheet[column] = np.repeat(levels, 3)
    records = read_expression(INPUTS / "two_arms.tsv", samples=sheet)
    assert [list(each.values()) for each in course(records).values()] == [[10] * 3, [10, 50, 90]]


@pytest.mark.parametrize(
    ("mice", "conditions"),
    [("1,2,3,4", {""}), ("WT1,WT2,KO1,KO2", {"WT", "KO"}), ("WT,WT,KO,KO", {"WT", "KO"})],
)
def test_individuals_are_replicates_of_their_kind(mice, conditions):
    sheet = pd.DataFrame({"sample": list("abcdefgh"), "time": [0] * 4 + [1] * 4})
    sheet["mouse"] = mice.split(",") * 2
    assert set(read_expression(named("a,b,c,d,e,f,g,h"), samples=sheet).conditions) == conditions


def test_the_option_chooses_the_conditions():
    records = read("two_arms.tsv", "sheet_treat.csv", condition_column="none")
    assert course(records) == {"": {0: 10, 6: 30, 24: 50}}
    sheet = pd.read_csv(INPUTS / "sheet_treat.csv").assign(batch=list("xxxyyy"), Treat="WT")
    assert set(read_expression(INPUTS / "two_arms.tsv", samples=sheet).conditions) == {""}
    records = read_expression(INPUTS / "two_arms.tsv", samples=sheet, condition_column="batch")
    assert list(course(records)) == ["x", "y"]
    with pytest.raises(InputError, match="--condition-column 'diet' is not among"):
        read("two_arms.tsv", "sheet_treat.csv", condition_column="diet")


def test_groups_that_never_recur_stop():
    sheet = pd.DataFrame({"sample": list("abcdefgh"), "time": [0] * 4 + [1] * 4})
    sheet["set"] = np.repeat(["oak", "ash", "elm", "fir"], 2)
    with pytest.raises(InputError, match=r"of 'set' are conditions.*--condition-column"):
        read_expression(named("a,b,c,d,e,f,g,h"), samples=sheet)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("WT_0h,KO_0h,WT_1h,KO_1h", {"WT": [[0], [2]], "KO": [[1], [3]]}),
        ("10uM_0h,10uM_1h,20uM_0h,20uM_1h", {"10uM": [[0], [1]], "20uM": [[2], [3]]}),
        ("cdc15_10,cdc15_30,cdc28_10,cdc28_30", {"cdc15": [[0], [1]], "cdc28": [[2], [3]]}),
        ("WT1_0h,WT2_0h,WT1_2h,WT2_2h", {"": [[0, 1], [2, 3]]}),
        ("sh1_0h,sh2_0h,sh1_2h,sh2_2h", {"sh1": [[0], [2]], "sh2": [[1], [3]]}),
        ("0h_dose_1,0h_dose_2,2h_dose_1,2h_dose_2", {"dose_1": [[0], [2]], "dose_2": [[1], [3]]}),
        ("A_0h,B_0h,A_2h,B_2h", {"A": [[0], [2]], "B": [[1], [3]]}),
        ("+/+_0h,-/-_0h,+/+_2h,-/-_2h", {"+/+": [[0], [2]], "-/-": [[1], [3]]}),
        ("WT_0h,KO_1h,WT_2h,KO_3h", {"WT": [[0], [2]], "KO": [[1], [3]]}),
        ("0h_S1,0h_S2,2h_S3,2h_S4", {"": [[0, 1], [2, 3]]}),
        ("mock_0h,LPS_2h,LPS_4h", {"": [[0], [1], [2]]}),
        ("8wk_0h,8wk_6h,8wk_1d", {"": [[0], [1], [2]]}),
        ("T47D_0h,T47D_2h,MCF7_0h,MCF7_2h", {"T47D": [[0], [1]], "MCF7": [[2], [3]]}),
        ("c_0h,x_1h,x_2h,y_1h,y_2h", {"c": [[0]], "x": [[1], [2]], "y": [[3], [4]]}),
    ],
)
def test_conditions_in_names(names, expected):
    records, found = read_expression(named(names)), {}
    for condition, group in zip(records.conditions, records.groups, strict=True):
        found.setdefault(condition, []).append(group)
    assert found == expected


def test_replicates_apart_keep_their_conditions():
    frame = named("a_0h_r1,a_0h_r2,a_1h_r1,b_0h_r1,b_1h_r1")
    records = read_expression(frame, keep_replicates=True)
    assert (records.conditions, records.times.tolist()) == (list("aaabb"), [0, 1, 2, 0, 1])


@pytest.mark.parametrize(
    ("name", "options", "unit", "times", "values"),
    [
        ("rep_hyphen.tsv", {}, "h", [0, 2, 8], [11, 21, 81]),
        ("dot_replicates.tsv", {}, "h", [2, 6, 10], [10, 20, 40]),
        ("negative_zt.tsv", {}, "h", [-4, -2, 0, 2, 4], [10, 20, 30, 40, 50]),
        ("numeric_header_blocks.tsv", {}, "", [0, 4, 8, 12], [11, 21, 31, 41]),
        ("star_counters.tsv", {}, "h", [0, 2, 8, 24], [10, 20, 30, 40]),
        ("featurecounts.tsv", {"samples": "sheet_fc.csv"}, "", [0, 6, 24], [66.5, 51.5, 47.5]),
        ("pert_time.gct", {}, "", [3, 6, 24, 48], [0.466, 0.555, 0.258, 0.025]),
        ("geo_units.txt", {}, "min", [30, 120, 360, 1440], [4.213, 2.079, 3.184, 3.408]),
        (
            "six_libs.tsv",
            {"samples": "sheet_time_unit.csv"},
            "min",
            [0, 15, 30, 60, 240, 1440],
            [10, 20, 30, 40, 50, 60],
        ),
        (
            "six_libs.tsv",
            {"samples": "sheet_day_hour.csv", "time_column": "day,hour"},
            "h",
            [0, 8, 16, 24, 32, 40],
            [10, 20, 30, 40, 50, 60],
        ),
    ],
)
def test_time_axes(name, options, unit, times, values):
    records = read(name, **options)
    assert course(records) == {"": dict(zip(times, values, strict=True))}
    assert (records.time_unit, records.times.tolist()) == (unit, times)


@pytest.mark.parametrize(
    ("name", "times", "replicates", "genes"),
    [
        ("geo_age.txt", [0, 2, 6, 24], 3, None),
        ("durations.xlsx", [0, 6, 12, 24, 30, 36, 48], 1, None),
        ("hidden_sheet.xlsx", [0, 1, 2, 3], 1, None),
        ("long_unknown_id.tsv", [24, 48, 72], 2, 8),
        ("long_library_column.tsv", [24, 48, 72], 2, 8),
        ("numeric_header_blocks.tsv", [0, 4, 8, 12], 2, 8),
    ],
)
def test_shapes(name, times, replicates, genes):
    records = read(name)
    assert records.times.tolist() == times
    assert {len(group) for group in records.groups} == {replicates}
    assert genes in (None, len(records.table))


def test_pandas_durations():
    frame = pd.DataFrame([[1.0, 2.0, 3.0]], columns=pd.to_timedelta([30, 0, 6], unit="h"))
    for records in (read_expression(frame), read_expression(frame.T.rename_axis("time"))):
        assert (records.times.tolist(), records.groups) == ([0, 6, 30], [[1], [2], [0]])


@pytest.mark.parametrize(
    ("name", "sheet", "message"),
    [
        ("six_libs.tsv", "sheet_day_hour.csv", "give different times.*--time-column"),
        ("pre_post_birth.tsv", None, "count from different events.*--keep-order"),
        ("day_hour_names.tsv", None, "may be part of its time.*--samples"),
        ("library_ids.tsv", None, "do not name times.*--samples"),
        ("long_stage_abc.tsv", None, "cannot put 'adult'.*--samples"),
        ("baseline_ones.tsv", None, "whether 'untreated' is a time point.*--columns"),
        ("null_666.gct", None, "'A03' has no 'time'.*--columns"),
        ("maxquant.tsv", None, "different quantities.*--columns"),
    ],
)
def test_two_readings_stop(name, sheet, message):
    with pytest.raises(InputError, match=message):
        read(name, sheet)


def test_a_sheet_orders_the_stages_of_a_long_table():
    stages = {"embryo": 0, "larva": 1, "pupa": 2, "adult": 3}
    records = read_expression(INPUTS / "long_stage_abc.tsv", samples=stages)
    assert course(records) == {"": {0: 10, 1: 20, 2: 30, 3: 40}}


def test_a_sheet_must_agree_with_the_names():
    frame, sheet = named("0h,2h,8h"), pd.DataFrame({"sample": ["0h", "2h", "8h"]})
    for times in ([0, 120, 480], [1, 2, 3]):
        records = read_expression(frame, samples=sheet.assign(time=times))
        assert (records.times.tolist(), records.time_unit) == ([0, 2, 8], "h")
    for times in ([8, 2, 0], [0, 2, 2], ["0d", "2d", "8d"], [10, 12, 18]):
        with pytest.raises(InputError, match="give different times"):
            read_expression(frame, samples=sheet.assign(time=times))
    records = read_expression(frame, samples=sheet.assign(time=[8, 2, 0]), time_column="time")
    assert records.groups == [[2], [1], [0]]


def test_gct_blanks():
    records = read("null_666.gct", columns="A01,A02,A04")
    assert records.times.tolist() == [6, 24, 48]
    assert set(records.table["label"]) == {"a", "b", ""}


def test_rows_that_are_not_genes(write):
    assert (read("star_counters.tsv").table["status"] == "ok").tolist() == [0] * 4 + [1] * 8
    text = "gene,a,b\nx,1,2\nN_unmapped,9,9\nTIME,5,0\n__no_feature,8,8\ny,3,4\nsex,M,M\n"
    records = read_expression(write(text))
    assert records.table.query("status == 'ok'")["id"].tolist() == ["x", "y"]
    assert records.groups == [[1], [0]]


def test_maxquant():
    records = read("maxquant.tsv", columns="LFQ*")
    np.testing.assert_array_equal(records.values[0], [8e5, np.nan, 8e5, 8e5, np.nan, np.nan])
    assert records.table["status"].tolist() == ["ok"] * 7 + ["a decoy or contaminant"] * 2
    assert (records.table["id"][0], records.table["symbol"][0]) == ("Z00001", "aaa")


def test_ids_tell_genes_apart():
    assert read("constant_text_id.tsv").table["id"].tolist()[:2] == ["alanine", "serine"]


def test_few_genes_in_very_many_samples_stop():
    frame = pd.read_table(INPUTS / "long_unknown_id.tsv").drop(columns=["mirna_id", "count"])
    with pytest.raises(InputError, match=r"only 2 genes in 48 samples.*--id-column"):
        read_expression(frame)


def test_numbers_that_describe_samples_are_not_averaged():
    wide = pd.DataFrame({"time": [0, 1, 0, 1], "uM": [0, 0, 5, 5], "g": [1, 2, 3, 4.5]})
    wide["h"] = [7, 5, 9, 8]
    for frame in (wide, wide.melt(["time", "uM"], var_name="gene")):
        assert course(read_expression(frame)) == {"uM 0": {0: 1, 1: 2}, "uM 5": {0: 3, 1: 4.5}}


def test_fission_is_two_strains(data):
    folder = data / "expression"
    for sheet in (None, folder / "fission_samples.tsv"):
        records = read_expression(folder / "fission_counts.tsv.gz", samples=sheet)
        assert records.conditions == ["wt"] * 6 + ["mut"] * 6
        assert (records.times.tolist(), records.time_unit) == ([0, 15, 30, 60, 120, 180] * 2, "min")
        assert records.groups == np.arange(36).reshape(12, 3).tolist()
        assert records.table["symbol"][0] == "tlh1"


def test_symbols_from_metadata(data):
    folder = data / "expression"
    records = read_expression(
        folder / "fang2010_embryo.tsv.gz",
        samples=folder / "fang2010_sampleinfo.tsv",
        metadata=folder / "fang2010_geneinfo.tsv.gz",
    )
    assert records.time_points == [f"S{stage}" for stage in range(9, 15)]
    assert records.table["symbol"][:2].tolist() == ["RFC2", "PAX8"]
