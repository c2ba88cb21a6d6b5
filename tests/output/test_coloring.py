import numpy as np
import pandas as pd
import pytest

from daskembed.output.coloring import color_column


@pytest.mark.parametrize(
    "values",
    [
        [np.nan] * 3,
        [2.5] * 3,
        [0.0, np.inf, -1.0, np.nan],
        [True, False],
        range(0, 50_000, 7),
        pd.array([1, None, 3], "Int64"),
        pd.to_datetime(["2020-01-01", None]),
        ["a", "", "a"],
        [f"name {number}" for number in range(1500)],
    ],
)
def test_any_column_gives_every_record_one_class_and_a_colour(values):
    column = pd.Series(values, name="column")
    coloring = color_column(column, {})
    assert coloring.sizes.sum() == len(column) and coloring.sizes[-1] == is_blank(column).sum()
    assert len(set(coloring.names)) == len(coloring.names) == len(coloring.class_colors)
    assert (coloring.rgba[coloring.shades, 3] == 1).all()


def is_blank(column):
    return column.isna() | column.astype(str).isin(["", "inf"])


def test_numbers_that_were_kept_as_text_are_a_scale_and_names_are_not():
    numbers = np.arange(182) / 4
    as_text = color_column(pd.Series([f"{number:.2f}" for number in numbers], name="gc"), {})
    assert as_text.ends and len(as_text.names) == 9
    assert as_text.shades.tolist() == color_column(pd.Series(numbers), {}).shades.tolist()
    assert color_column(pd.Series(["007", "12"], name="plate"), {}).names[:2] == ["007", "12"]
