"""Zarr arrays that cannot be misread: every chunk is written, checksummed and required."""

import asyncio
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import zarr
from zarr.codecs import Crc32cCodec
from zarr.core.sync import sync

from daskembed.errors import DamagedStoreError
from daskembed.parallel.blocks import BLOCK_ROWS

# What Zarr's codecs raise on a chunk that is cut short or altered.
UNREADABLE = (ValueError, RuntimeError)
# Zarr would skip a chunk that holds only the fill value, which then looks lost.
_CONFIG: Any = {"write_empty_chunks": True}


def create_array(
    root: zarr.Group,
    path: str,
    shape: tuple[int, ...],
    dtype: Any,
    chunks: tuple[int, ...] | None = None,
    **attributes: Any,
) -> zarr.Array:
    """An empty array. Its fill value, NaN or -1, is never a distance or an index."""
    kind = np.dtype(dtype).kind
    height = min(BLOCK_ROWS, max(shape[0], 1024))
    return root.create_array(
        path,
        shape=shape,
        dtype=str if kind in "OUT" else dtype,
        chunks=chunks or (height, *(max(size, 1) for size in shape[1:])),
        fill_value={"f": np.nan, "i": -1}.get(kind),
        compressors=[Crc32cCodec()],
        attributes=attributes,
        config=_CONFIG,
        overwrite=True,
    )


def open_array(root: zarr.Group, path: str) -> zarr.Array:
    try:
        array: Any = root[path]
    except (KeyError, *UNREADABLE):
        raise damage(root, f"{path}/zarr.json") from None
    return zarr.Array(zarr.AsyncArray(array.metadata, array.store_path, _CONFIG))


def damage(node: zarr.Group | zarr.Array, key: str) -> DamagedStoreError:
    place = str(node.store_path / key).removeprefix("file://")
    return DamagedStoreError(f"{place} is missing or damaged; run the command that made it again")


def chunks_exist(array: zarr.Array, positions: Iterable[tuple[int, ...]]) -> list[bool]:
    async def check() -> list[bool]:
        keys = map(array.metadata.encode_chunk_key, positions)
        return await asyncio.gather(*((array.store_path / key).exists() for key in keys))

    return sync(check())


class StoredArray:
    """The published rows of an array. Reading a missing or damaged chunk is an error."""

    def __init__(self, array: zarr.Array, length: int | None = None) -> None:
        self.array, self.chunks, self.dtype, self.ndim = (
            array,
            array.chunks,
            array.dtype,
            array.ndim,
        )
        self.shape = (array.shape[0] if length is None else length, *array.shape[1:])

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, rows: Any) -> Any:
        """Rows by a slice or an array of numbers; a tuple goes on to index the other axes."""
        if isinstance(rows, tuple):
            return self[rows[0]][(slice(None), *rows[1:])]
        if isinstance(rows, slice):
            start, stop, step = rows.indices(len(self))
            rows = slice(start, max(start, stop)) if step == 1 else np.arange(start, stop, step)
        height = self.chunks[0]
        if isinstance(rows, slice):
            touched = range(rows.start // height, -(-rows.stop // height))
        else:
            rows = np.asarray(rows, np.int64)
            touched = np.unique(rows // height).tolist()
        positions = list(product(touched, *map(range, self.array.cdata_shape[1:])))
        try:
            if all(chunks_exist(self.array, positions)):
                return self.array.oindex[rows]
        except UNREADABLE:
            pass
        broken = next(at for at in positions if read_chunk(self.array, at) is None)
        raise damage(self.array, self.array.metadata.encode_chunk_key(broken))


class StoredSequences(StoredArray):
    def __getitem__(self, rows: Any) -> list[str]:
        return super().__getitem__(rows).tolist()


def read_chunk(array: zarr.Array, position: tuple[int, ...]) -> np.ndarray | None:
    """None if the chunk is missing or damaged."""
    try:
        return np.asarray(array.blocks[position]) if chunks_exist(array, [position])[0] else None
    except UNREADABLE:
        return None
