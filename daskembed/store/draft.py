"""A result while it is being written."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from daskembed.errors import DamagedStoreError, StoreError
from daskembed.parallel.blocks import BLOCK_ROWS, Derived
from daskembed.parallel.execution import run, spans
from daskembed.store import location
from daskembed.store.arrays import StoredArray
from daskembed.store.manifest import Column, Result, as_json, read_manifest
from daskembed.store.tables import write_table
from daskembed.store.writer import StoreWriter

_SCRATCH = "scratch"


@dataclass(frozen=True)
class ClaimedArray:
    """An array that tasks write to. One that outlives its job cannot write into another's."""

    stored: StoredArray
    result: str
    token: str

    def __setitem__(self, place: slice | tuple[slice, slice], values: np.ndarray) -> None:
        if not self._is_claimed():
            raise StoreError(f"another job has taken over {self.stored.path}")
        self.stored.array[place] = values
        if not self._is_claimed():  # in the meantime: a lost chunk is noticed, and a wrong one not
            for position in self.stored.positions(place if isinstance(place, slice) else place[0]):
                location.remove(self.stored.path, self.stored.chunk_key(position))

    def _is_claimed(self) -> bool:
        manifest = read_manifest(self.stored.path)
        return manifest is not None and manifest.claims.get(self.result) == self.token


class Draft:
    """The arrays and figures of a result. Nothing in the store changes until its first write.

    `token` names what is being written. A draft that goes on from a published result writes
    `in_place`: it leaves the published rows as they are, so readers need not know.
    """

    def __init__(
        self, store: StoreWriter, name: str, result: Result, token: str, in_place: bool = False
    ) -> None:
        self.store, self.name, self.token, self.in_place = store, name, token, in_place
        self.result = result
        if in_place:
            self.result = replace(copy.deepcopy(store.result(name)), n_inputs=result.n_inputs)
        self.summary = self.result.summary
        self._begun = False

    @property
    def new_items(self) -> slice:
        """The items of the last input that this draft covers."""
        n_inputs = self.result.n_inputs
        return slice(self.store.items_before(n_inputs - 1), self.store.items_before(n_inputs))

    @property
    def has_earlier(self) -> bool:
        """Whether the store still lists this same result, for fewer inputs."""
        earlier = self.store.results.get(self.name)
        return earlier is not None and earlier.key == self.result.key

    def begin(self, resume: bool = False, clear: Callable[[], None] | None = None) -> bool:
        """Take the result's folder, and say whether a stopped run of this same draft left it.

        Its files are deleted, unless the draft is `in_place` or will `resume` from them.
        `clear` removes what another draft left in place.
        """
        if self._begun:
            return False
        self._begun = True
        store, name = self.store, self.name
        resumed = resume and store.manifest.claims.get(name) == self.token
        # Files that will be resumed from get their token only once no others lie among them.
        token = "" if resume and not resumed else self.token
        if self.in_place:
            store.claim(name, token)
        else:
            store.withdraw(name, token)
        if not resumed:
            if not self.in_place:
                location.remove(store.path, name)
            elif clear is not None:
                clear()
            store.claim(name, self.token)
        return resumed

    def write(
        self, name: str, values: np.ndarray | pd.DataFrame, chunks: tuple[int, ...] | None = None
    ) -> None:
        """An array or a table, whole."""
        self.begin()
        key = f"{self.name}/{name}"
        if isinstance(values, pd.DataFrame):
            self._list(*write_table(self.store.root, key, values))
        else:
            self.store.root.create(key, values.shape, values.dtype, chunks)[:] = values
            self._list(key)

    def items_array(
        self,
        name: str,
        shape: tuple[int, ...],
        dtype: npt.DTypeLike,
        chunks: tuple[int, ...] | None = None,
        **attributes: Any,
    ) -> ClaimedArray:
        """An array with a row for each item, for tasks to fill: made, or grown to this shape.

        Text may be stored as small integers, with the attribute `categories`.
        """
        self.begin()
        key = f"{self.name}/{name}"
        try:
            array = self.store.root.array(key).array
        except DamagedStoreError:
            # Chunks follow the first input's size, whatever was added since.
            first = self.store.items_before(1), *shape[1:]
            array = self.store.root.create(key, first, dtype, chunks, per="item", **attributes)
        if array.shape != shape:
            array.resize(shape)
        self._list(key)
        return ClaimedArray(
            StoredArray(self.store.path, array, range(shape[0])), self.name, self.token
        )

    def claimed(self, key: str) -> ClaimedArray:
        """Any array of the store, for this draft's tasks to write."""
        return ClaimedArray(self.store.root.array(key), self.name, self.token)

    def write_items(
        self, name: str, values: np.ndarray | Derived, first: int = 0, step: str | None = None
    ) -> None:
        """The rows of the items from `first` on. Tasks compute `Derived` rows as they write."""
        array = self.items_array(name, (first + len(values), *values.shape[1:]), values.dtype)
        blocks = chunk_blocks(array.stored, slice(first, first + len(values)))
        write = partial(_write_block, array, values, first)
        if isinstance(values, Derived):
            run(write, blocks, step)
        else:
            for rows in blocks:
                write(rows)

    def scratch_folder(self) -> str:
        """For work in progress. It outlives a kill, and goes when the result is whole.

        It bears the draft's token, so a task that outlives its job misleads no other.
        """
        self.begin(resume=True)
        return f"{self.name}/{_SCRATCH}/{self.token}"

    def column(self, name: str, array: str) -> None:
        """Show an array in the store's table. A 2-D one gives `name_1`, `name_2`..."""
        stored = self.store.root.array(f"{self.name}/{array}")
        per: Any = stored.array.attrs.get("per", "record")
        if stored.ndim == 1:
            self.result.columns[name] = Column(stored.array.path, per, None)
            return
        for axis in range(stored.shape[1]):
            self.result.columns[f"{name}_{axis + 1}"] = Column(stored.array.path, per, axis)

    def publish(self) -> None:
        """Make the result visible, now that its arrays are whole."""
        self.begin()
        self.result.summary = as_json(self.summary)
        location.remove(self.store.path, f"{self.name}/{_SCRATCH}")
        self.store.publish(self.name, self.result)

    def _list(self, *keys: str) -> None:
        self.result.arrays[:] = dict.fromkeys([*self.result.arrays, *keys])


def chunk_blocks(stored: StoredArray, rows: slice) -> list[slice]:
    """Rows cut at chunks' edges, so that one task writes each chunk.

    Other rows of the outer chunks must be readable, to be kept.
    """
    height = stored.chunks[0]
    if rows.start % height:
        stored[rows.start - 1 : rows.start]
    if rows.stop % height:
        stored[rows.stop : rows.stop + 1]
    step = max(BLOCK_ROWS // height, 1) * height
    blocks = spans(rows.stop, step, rows.start - rows.start % step)
    return [slice(max(b.start, rows.start), b.stop) for b in blocks if b.stop > rows.start]


def _write_block(
    array: ClaimedArray, values: np.ndarray | Derived, first: int, rows: slice
) -> None:
    array[rows] = values[rows.start - first : rows.stop - first]
