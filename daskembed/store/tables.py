"""A table as a Zarr group, with one array for each column."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import zarr

from daskembed.parallel.execution import in_threads
from daskembed.store.arrays import UNREADABLE, StoredArray, create_array, damage, open_array

_MOST_CATEGORIES = 5000


def write_table(root: zarr.Group, path: str, table: pd.DataFrame) -> None:
    # A user's column name may be anything, and so cannot always name a folder.
    arrays = {
        str(name): name if re.fullmatch("[a-z][a-z0-9_]{0,40}", str(name)) else f"column-{place}"
        for place, name in enumerate(table.columns)
    }
    group = root.create_group(path, attributes={"columns": list(arrays.items())}, overwrite=True)

    def write(name: Any) -> None:
        values, attributes = _encoded(table[name])
        create_array(group, arrays[str(name)], values.shape, values.dtype, **attributes)[:] = values

    in_threads(write, table.columns)


def _encoded(column: pd.Series) -> tuple[np.ndarray, dict[str, Any]]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy(), {}
    attributes: dict[str, Any] = {}
    if column.dtype.kind in "iufM":  # nullable numbers and dates go through text, and come back
        attributes["pandas_dtype"] = str(column.dtype)
    text = column.astype(str).to_numpy(object, copy=True)
    text[column.isna().to_numpy()] = ""
    if len(set(text[: 4 * _MOST_CATEGORIES])) <= _MOST_CATEGORIES:
        codes, categories = pd.factorize(text)
        if len(categories) <= min(_MOST_CATEGORIES, len(text) // 4):
            return codes.astype(np.int16), attributes | {"categories": categories.tolist()}
    return text, attributes


def table_columns(root: zarr.Group, path: str) -> dict[str, str]:
    """Each column's name, and the path of its array."""
    try:
        columns: Any = root[path].attrs["columns"]
    except (KeyError, *UNREADABLE):
        raise damage(root, f"{path}/zarr.json") from None
    return {name: f"{path}/{array}" for name, array in columns}


def read_table(
    root: zarr.Group, path: str, columns: Collection[str] | None = None, rows: Any = slice(None)
) -> pd.DataFrame:
    wanted = {
        name: array
        for name, array in table_columns(root, path).items()
        if columns is None or name in columns
    }
    return pd.DataFrame({name: read_column(root, array, rows) for name, array in wanted.items()})


def read_column(root: zarr.Group, path: str, rows: Any) -> Any:
    array = open_array(root, path)
    values, attributes = StoredArray(array)[rows], dict[str, Any](array.attrs)
    if "categories" in attributes:
        values = np.array([*attributes["categories"], ""], object)[values]
    elif values.dtype.kind == "T":
        values = values.astype(object)
    if "pandas_dtype" in attributes:
        return pd.Series(values).replace("", None).astype(attributes["pandas_dtype"])
    return values
