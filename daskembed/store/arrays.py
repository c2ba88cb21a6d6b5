"""Zarr arrays that cannot be misread: every chunk is written, checksummed and required."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import zarr
from zarr.codecs import Crc32cCodec

from daskembed.errors import DamagedStoreError
from daskembed.parallel.blocks import BLOCK_ROWS
from daskembed.parallel.execution import in_threads, spans
from daskembed.store import location
from daskembed.store.manifest import Version, unchanged

Position = tuple[int, ...]

# What Zarr's codecs raise on a chunk that is cut short or altered.
UNREADABLE = (ValueError, RuntimeError)
# Zarr would skip a chunk that holds only the fill value, which then looks lost.
_CONFIG: Any = {"write_empty_chunks": True}


@dataclass(frozen=True)
class Root:
    """A store's group, with its path or URL."""

    path: str
    group: zarr.Group
    opened: dict[str, zarr.Array] = field(default_factory=dict)  # only a reader keeps them

    def damage(self, key: str) -> DamagedStoreError:
        return DamagedStoreError(f"{self.path}/{key}")

    def create(
        self,
        key: str,
        shape: tuple[int, ...],
        dtype: npt.DTypeLike,
        chunks: tuple[int, ...] | None = None,
        **attributes: Any,
    ) -> zarr.Array:
        """An array whose fill value, NaN or -1, is never a distance or an index.

        Chunks that lie there already stay, so that lost metadata can be mended.
        """
        location.remove(self.path, f"{key}/zarr.json")
        kind = np.dtype(dtype).kind
        height = min(BLOCK_ROWS, max(shape[0], 1024))
        return self.group.create_array(
            key,
            shape=shape,
            dtype=str if kind in "OUT" else np.dtype(dtype),
            chunks=chunks or (height, *(max(size, 1) for size in shape[1:])),
            fill_value={"f": np.nan, "i": -1}.get(kind),
            compressors=[Crc32cCodec()],
            attributes=attributes,
            config=_CONFIG,
        )

    def node(self, key: str) -> Any:
        try:
            return self.group[key]
        except (KeyError, *UNREADABLE):
            raise self.damage(f"{key}/zarr.json") from None

    def array(self, key: str) -> "StoredArray":
        array = self.opened.get(key)
        if array is None:
            array = self.node(key).with_config(_CONFIG)
            if self.group.read_only:
                self.opened[key] = array
        return StoredArray(self.path, array, range(array.shape[0]))


@dataclass(frozen=True)
class StoredArray:
    """Some rows of an array, read by slicing. A missing or damaged chunk is an error."""

    path: str  # of the store
    array: zarr.Array
    rows: range
    version: Version | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.rows), *self.array.shape[1:]

    @property
    def chunks(self) -> tuple[int, ...]:
        return self.array.chunks

    @property
    def dtype(self) -> np.dtype:
        return self.array.dtype

    @property
    def ndim(self) -> int:
        return self.array.ndim

    def __len__(self) -> int:
        return len(self.rows)

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, rows: Any) -> Any:
        """Rows by a number, a slice or an array; a tuple goes on to index the other axes."""
        if isinstance(rows, tuple):
            found = self[rows[0]]
            return found[rows[1:]] if found.ndim < self.ndim else found[:, *rows[1:]]
        if isinstance(rows, int | np.integer):
            return self[[self.rows[rows] - self.rows.start]][0]
        with unchanged(self.version):
            return self._read(self._in_array(rows))

    def window(self, rows: slice) -> Self:
        """Consecutive rows, still unread."""
        return replace(self, rows=self.rows[rows])

    def verify(self) -> None:
        """Read every chunk."""
        for rows in spans(len(self), 4 * self.chunks[0]):
            self[rows]

    def positions(self, rows: slice | np.ndarray) -> list[Position]:
        """The chunks that hold these rows of the whole array."""
        height = self.chunks[0]
        touched: Iterable[int]
        if isinstance(rows, slice):
            empty = rows.stop <= rows.start
            touched = () if empty else range(rows.start // height, -(-rows.stop // height))
        else:
            touched = np.unique(rows // height).tolist()
        return list(product(touched, *map(range, self.array.cdata_shape[1:])))

    def chunk_key(self, position: Position) -> str:
        return f"{self.array.path}/{self.array.metadata.encode_chunk_key(position)}"

    def chunk(self, position: Position) -> np.ndarray | None:
        """None if the chunk is missing or damaged."""
        try:
            return np.asarray(self.array.blocks[position]) if self._exists(position) else None
        except UNREADABLE:
            return None

    def damage(self, position: Position) -> DamagedStoreError:
        return DamagedStoreError(f"{self.path}/{self.chunk_key(position)}")

    def _in_array(self, rows: Any) -> slice | np.ndarray:
        if isinstance(rows, slice):
            chosen = self.rows[rows]
            if chosen.step == 1:
                return slice(chosen.start, max(chosen.start, chosen.stop))
            return np.array(chosen, np.int64)
        numbers = np.asarray(rows)
        if numbers.dtype == bool:
            numbers = np.flatnonzero(numbers)
        numbers = np.where(numbers < 0, numbers + len(self), numbers).astype(np.int64)
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < len(self):
            raise IndexError(f"{self.array.path} has {len(self):,} rows")
        return numbers + self.rows.start

    def _read(self, rows: slice | np.ndarray) -> Any:
        positions = self.positions(rows)
        ask = map if location.is_local(self.path) else in_threads  # an object store is slow to ask
        if all(ask(self._exists, positions)):
            try:
                return self.array.oindex[rows]
            except UNREADABLE:
                pass
        raise self.damage(next((at for at in positions if self.chunk(at) is None), positions[0]))

    def _exists(self, position: Position) -> bool:
        files, root = location.file_system(self.path)
        return files.exists(f"{root}/{self.chunk_key(position)}")


class StoredSequences(StoredArray):
    """Text, which distances take as a list."""

    def _read(self, rows: slice | np.ndarray) -> list[str]:
        return super()._read(rows).tolist()
