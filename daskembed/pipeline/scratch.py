"""A neighbour search's work in progress, kept in the store until its result is whole."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from daskembed.distances.collection import Block, Items
from daskembed.neighbors.scratch import Arrays, Scratch
from daskembed.parallel.execution import active_client
from daskembed.store import location
from daskembed.store.arrays import Root, StoredSequences
from daskembed.store.draft import Draft


@dataclass(frozen=True)
class StoredScratch(Scratch):
    root: Root
    folder: str

    @classmethod
    def of(cls, draft: Draft, stage: int) -> Self:
        return cls(draft.store.root, f"{draft.scratch_folder()}/{stage}")

    def share(self, name: str, rows: Block, height: int = 4096) -> Items:
        if not active_client():  # local threads see the rows as they are
            return rows
        key, is_text = f"{self.folder}/{name}", isinstance(rows, list)
        values = np.array(rows, object) if is_text else rows
        self.root.create(key, values.shape, values.dtype, (height, *values.shape[1:]))[:] = values
        stored = self.root.array(key)
        return StoredSequences(stored.path, stored.array, stored.rows) if is_text else stored

    def once(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        key = f"{self.folder}/{name}.npz"
        with suppress(FileNotFoundError, BadZipFile):  # the archive has checksums
            archive = NpzFile(io.BytesIO(location.read_file(self.root.path, key)))
            return tuple(archive.values())
        arrays, content = compute(), io.BytesIO()
        np.savez(content, *arrays)
        location.write_durably(self.root.path, key, content.getvalue())
        return arrays
