"""A table as a Zarr group, with one array for each column."""

import re
from typing import Any

import numpy as np
import pandas as pd

from daskembed.parallel.execution import in_threads
from daskembed.store import location
from daskembed.store.arrays import Root

_MAX_CATEGORIES = 5000


def write_table(root: Root, key: str, table: pd.DataFrame) -> list[str]:
    """Replace the table there, and return its arrays' keys."""
    # A user's column name may be anything, and so cannot always name a folder.
    arrays = {
        str(name): name if re.fullmatch("[a-z][a-z0-9_]{0,40}", str(name)) else f"column-{place}"
        for place, name in enumerate(table.columns)
    }
    location.remove(root.path, key)
    root.group.create_group(key, attributes={"columns": list(arrays.items())})

    def write(name: str) -> str:
        values, attributes = _encoded(table[name])
        array = root.create(f"{key}/{arrays[str(name)]}", values.shape, values.dtype, **attributes)
        array[:] = values
        return array.path

    return in_threads(write, table.columns)


def _encoded(column: pd.Series) -> tuple[np.ndarray, dict[str, Any]]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy(), {}
    attributes: dict[str, Any] = {}
    if column.dtype.kind in "iufM":  # nullable numbers and dates go through text, and come back
        attributes["pandas_dtype"] = str(column.dtype)
    text = column.astype(str).to_numpy(object, copy=True)
    text[column.isna().to_numpy()] = ""
    if len(set(text[: 4 * _MAX_CATEGORIES])) <= _MAX_CATEGORIES:
        codes, categories = pd.factorize(text)
        if len(categories) <= min(_MAX_CATEGORIES, len(text) // 4):
            return codes.astype(np.int16), attributes | {"categories": categories.tolist()}
    return text, attributes


def table_columns(root: Root, key: str) -> dict[str, str]:
    """Each column's name, and the key of its array."""
    return {name: f"{key}/{array}" for name, array in root.node(key).attrs["columns"]}


def read_column(root: Root, key: str, rows: slice | np.ndarray) -> Any:
    stored = root.array(key)
    values, attributes = stored[as_slice(rows)], dict[str, Any](stored.array.attrs)
    if "categories" in attributes:
        values = np.array([*attributes["categories"], ""], object)[values]
    elif values.dtype.kind == "T":
        values = values.astype(object)
    if "pandas_dtype" in attributes:
        return pd.Series(values).replace("", None).astype(attributes["pandas_dtype"]).array
    return values


def as_slice(rows: slice | np.ndarray) -> slice | np.ndarray:
    """Consecutive numbers as a slice, which Zarr reads many times faster."""
    if isinstance(rows, slice):
        return rows
    if not len(rows):
        return slice(0, 0)
    if rows[0] >= 0 and rows[-1] - rows[0] + 1 == len(rows) and (np.diff(rows) == 1).all():
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return rows
