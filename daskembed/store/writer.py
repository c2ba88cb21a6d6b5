"""Writing a store. A result counts only once the manifest at the root lists it."""

import logging
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import zarr
from zarr.core.sync import collect_aiterator, sync

from daskembed import __version__
from daskembed.errors import DamagedStoreError, StoreError
from daskembed.parallel.execution import spans
from daskembed.store import location
from daskembed.store.arrays import StoredArray, create_array, open_array
from daskembed.store.store import Store
from daskembed.store.tables import table_columns, write_table

log = logging.getLogger(__name__)


class StoreWriter(Store):
    """A store that this job alone may change. Get one from `start` or `update`."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.root = location.open_root(self.path, "r+")

    @classmethod
    @contextmanager
    def start(
        cls,
        path: str | os.PathLike,
        kind: str,
        fingerprint: dict[str, str],
        settings: dict[str, Any],
        overwrite: bool = False,
    ) -> Iterator["StoreWriter"]:
        """Create a store, or resume the one that has this input and these settings.

        `fingerprint` has a digest for each part of the input, so that a refusal can name it.
        """
        path = location.resolved(path)
        if location.read_manifest(path) is None and not location.is_vacant(path):
            raise StoreError(f"{path} exists and is not a daskembed store; choose another name")
        job = {"kind": kind, "fingerprint": fingerprint, "settings": settings}
        with location.locked(path):
            fresh = overwrite or location.read_manifest(path) is None
            if fresh:
                _begin(path, job)
            store = cls(path)
            for part, digest in fingerprint.items():
                if store.manifest["fingerprint"].get(part) != digest:
                    raise store.refusal(f"other {part}")
            if changes := differences(store.settings, settings):
                raise store.refusal(changes)
            if not store.inputs:
                store._clear()
            yield store

    @classmethod
    @contextmanager
    def update(cls, path: str | os.PathLike | Store) -> Iterator["StoreWriter"]:
        """Change a finished store."""
        from daskembed.store.store import open

        path = open(path).path
        with location.locked(path):
            yield cls(path)

    def refusal(self, difference: str) -> StoreError:
        return StoreError(
            f"{self.path} was made with {difference}; choose another store, or pass --overwrite"
        )

    def require_same(self, result: str, parameters: dict[str, Any]) -> None:
        """Refuse a rerun that would make this result in another way."""
        if result in self.results and (
            changes := differences(self.results[result]["parameters"], parameters)
        ):
            raise self.refusal(changes)

    def holds(self, result: str, parameters: dict[str, Any]) -> bool:
        """Whether the result is here, made with these parameters, with every chunk readable."""
        if result not in self.results or self.results[result]["parameters"] != parameters:
            return False
        return self._intact(self.results[result]["arrays"])

    def holds_batch(self, number: int) -> bool:
        return number < len(self.inputs) and self._intact(self.inputs[number]["arrays"])

    def write_batch(
        self, number: int, table: pd.DataFrame | None, arrays: Mapping[str, Any], **facts: Any
    ) -> dict[str, Any]:
        """Write one input's records, and return its entry for `inputs`, which publishes it.

        `arrays` hold `content` and, for sequences, `index`. `facts` need `records`, `items`,
        `has_ids`, `fingerprint`, `files` and `notes`.
        """
        paths = self.write_parts(f"records/{number}", {"table": table, **arrays}, per_item=())
        return {**facts, "has_table": table is not None, "arrays": paths}

    def write(
        self,
        result: str,
        parameters: dict[str, Any],
        parts: Mapping[str, np.ndarray | pd.DataFrame] | None = None,
        summary: dict[str, Any] | None = None,
        columns: Mapping[str, str] | None = None,
        per_item: tuple[str, ...] = (),
    ) -> None:
        """Write a result's arrays and tables, replacing any earlier one, and publish it.

        `per_item` names the arrays that have a row for each item. `columns` maps columns of
        `table()` to arrays, or to "table/column"; a 2-D array gives `name_1`, `name_2`...
        """
        self.withdraw(result)
        paths = self.write_parts(result, parts or {}, per_item)
        self.publish(result, parameters, paths, summary, columns)

    def create(
        self, path: str, shape: tuple[int, ...], dtype: Any, chunks: Any = None, **attributes: Any
    ) -> zarr.Array:
        """An empty array with a row for each item, for tasks to fill before `publish`.

        Text is stored as small integers, with the attribute `categories`.
        """
        return create_array(self.root, path, shape, dtype, chunks, per="item", **attributes)

    def extend(self, path: str, n_items: int) -> zarr.Array:
        """Make room for more items. Readers see none of them until `inputs` grows."""
        array = open_array(self.root, path)
        array.resize((n_items, *array.shape[1:]))
        return array

    def append(self, path: str, n_old: int, values: np.ndarray) -> None:
        """Write the rows of new items after the first `n_old`."""
        self.extend(path, n_old + len(values))
        self.overwrite(path, n_old, values)

    def overwrite(self, path: str, first: int, values: np.ndarray) -> None:
        """Write rows in place. Those that share a chunk with them must be readable, to be kept."""
        array = open_array(self.root, path)
        stop = first + len(values)
        if first % array.chunks[0]:
            StoredArray(array)[first - 1 : first]
        if stop < array.shape[0] and stop % array.chunks[0]:
            StoredArray(array)[stop : stop + 1]
        array[first:stop] = values

    def publish(
        self,
        result: str,
        parameters: dict[str, Any],
        paths: list[str],
        summary: dict[str, Any] | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> None:
        """Make a result visible, now that the arrays at `paths` are whole."""
        described: dict[str, list[Any]] = {}
        for name, part in (columns or {}).items():
            array = open_array(self.root, f"{result}/{part}")
            place = [array.path, array.attrs.get("per", "record")]
            axes = (
                {f"{name}_{a + 1}": a for a in range(array.shape[1])}
                if array.ndim > 1
                else {name: None}
            )
            described |= {column: [*place, axis] for column, axis in axes.items()}
        self.results[result] = {
            "parameters": parameters,
            "version": __version__,
            "summary": summary or {},
            "arrays": paths,
            "columns": described,
        }
        self.save()

    def withdraw(self, *results: str) -> None:
        """Unlist results, and then delete them."""
        if listed := [name for name in results if self.results.pop(name, None)]:
            self.save()
        for name in listed:
            sync(self.root.store.delete_dir(name))

    def finish(self) -> None:
        self.manifest["finished"] = True
        self.save()

    def save(self) -> None:
        """Replace the manifest in one step."""
        self.root.attrs["daskembed"] = self.manifest

    def write_parts(
        self, group: str, parts: Mapping[str, Any], per_item: tuple[str, ...]
    ) -> list[str]:
        paths: list[str] = []
        for name, part in parts.items():
            path = f"{group}/{name}"
            if isinstance(part, pd.DataFrame):
                write_table(self.root, path, part)
                paths += table_columns(self.root, path).values()
            elif part is not None:
                attributes: Any = {"per": "item"} if name in per_item else {}
                create_array(self.root, path, part.shape, part.dtype, **attributes)[:] = part
                paths.append(path)
        return paths

    def _intact(self, paths: list[str]) -> bool:
        try:
            for path in paths:
                array = open_array(self.root, path)
                stored = StoredArray(
                    array, self.n_items if array.attrs.get("per") == "item" else None
                )
                for rows in spans(len(stored), 4 * array.chunks[0]):
                    stored[rows]
        except DamagedStoreError as error:
            log.warning("Repairing: %s", str(error).rpartition(";")[0])
            return False
        return True

    def _clear(self) -> None:
        """Delete what an earlier job computed. Edits stay, and so do files that are not ours."""
        for name in set(collect_aiterator(self.root.store.list_dir(""))) & set(_COMPUTED):
            sync(self.root.store.delete_dir(name))
        self.root.require_group("edits")
        # Zarr warns of stray files in a group, but not in an array.
        if "lock" not in self.root:
            self.root.create_array("lock", shape=(0,), chunks=(1,), dtype="int8")


_COMPUTED = (
    *("records", "sequences", "distances", "profiles", "points", "neighbors"),
    *("maps", "clusters", "audit", "quality", "validation", "comparison"),
)


def _begin(path: str, job: dict[str, Any]) -> None:
    """One write turns a store, old or new, into an unfinished one with no results."""
    manifest = {"format": location.FORMAT, "version": __version__, "id": uuid.uuid4().hex, **job}
    manifest |= {"finished": False, "inputs": [], "results": {}}
    if location.read_manifest(path) is None:
        location.open_root(path, "a", attributes={"daskembed": manifest})
    else:
        StoreWriter(path).root.attrs["daskembed"] = manifest


def differences(old: dict[str, Any], new: dict[str, Any]) -> str:
    """The parameters that differ, in words."""
    changed = (name for name in old | new if old.get(name) != new.get(name))
    return ", ".join(f"{name} {old.get(name)} (not {new.get(name)})" for name in changed)
