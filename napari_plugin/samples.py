"""File > Open Sample. The stores lie in the user's cache, so edits to them are kept."""

import pooch

import daskembed as de

from .layers import LayerData
from .reader import read


def sequences() -> list[LayerData]:
    table = de.datasets.make_sequences(mislabelled=0.02)
    path = pooch.os_cache("daskembed") / "sample-sequences.zarr"
    return read(de.map_sequences(table, path, label_column="label", overwrite=True).path)


def expression() -> list[LayerData]:
    table = de.datasets.make_profiles()
    path = pooch.os_cache("daskembed") / "sample-expression.zarr"
    return read(de.map_expression(table, path, label_column="label", k=14, overwrite=True).path)
