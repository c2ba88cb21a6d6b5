"""Changing a store. A result counts only once the manifest at the root lists it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from daskembed.errors import DamagedStoreError, StoreError
from daskembed.store import location
from daskembed.store.arrays import Root
from daskembed.store.edit_log import pin_old_edits
from daskembed.store.locks import locked
from daskembed.store.manifest import Manifest, Result, Version, as_json, read_manifest
from daskembed.store.migrations import FORMAT
from daskembed.store.snapshot import Snapshot


class StoreWriter(Snapshot):
    """A store that this job alone may change, while it is `held`.

    `manifest` may run ahead of the one on disk. Readers go on seeing the last finished version
    until something of theirs must be replaced, and from then until `finish`, an unfinished store.
    """

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.root = Root(path, location.open_root(path, "r+"))
        self._on_disk = as_json(self.manifest)

    @classmethod
    def afresh(cls, path: str, manifest: Manifest) -> "StoreWriter":
        """One write turns a store, old or new, into one with no results. Its edits stay."""
        old = read_manifest(path)
        if old is not None:
            with suppress(DamagedStoreError):
                pin_old_edits(Snapshot(path))
            # Format 1 did not note what an unfinished job had begun.
            begun = ["records", *old.results, *old.claims, *manifest.recipe]
            manifest.claims = dict.fromkeys(begun, "")
        root = location.open_root(path, "a", attributes={"daskembed": as_json(manifest)})
        if old is not None:
            root.attrs["daskembed"] = as_json(manifest)
        return cls(path)

    def tidy(self) -> None:
        """Delete the folders that nothing lists, and make those that every store has."""
        for name, token in list(self.manifest.claims.items()):
            if not token and name not in self.results:
                location.remove(self.path, name)
                del self.manifest.claims[name]
        if not self.inputs:
            self.root.group.require_group("edits")
            # Zarr warns of stray files in a group, but not in an array.
            if "lock" not in self.root.group:
                self.root.group.create_array("lock", shape=(0,), chunks=(1,), dtype="int8")

    def claim(self, name: str, token: str) -> None:
        """From now on, only a task with this token may write in the result's folder."""
        self.manifest.claims[name] = token
        if self._on_disk["claims"].get(name) != token:
            self._on_disk["claims"][name] = token
            self._save()

    def withdraw(self, name: str, token: str = "") -> None:
        """Record the recipe, and unlist a result before its arrays change."""
        self.results.pop(name, None)
        self.manifest.claims[name] = token
        self._expose(finished=False)

    def publish(self, name: str, result: Result) -> None:
        self.results[name] = result
        if not self._on_disk["finished"]:
            self._expose(finished=False)

    def finish(self) -> None:
        self._expose(finished=True)

    def _expose(self, finished: bool) -> None:
        self.manifest.finished = finished
        if (manifest := as_json(self.manifest)) != self._on_disk:
            self._on_disk = manifest
            self._save()

    def _save(self) -> None:
        """Replace the manifest in one step."""
        self.root.group.attrs["daskembed"] = self._on_disk | {"format": FORMAT}

    def _version(self, result: str | None) -> Version | None:
        return None  # nobody else can change it


@contextmanager
def held(path: str, create: bool = False) -> Iterator[StoreWriter | None]:
    """Keep other jobs out, and give the store. None if it may be created and is not there yet."""
    if read_manifest(path) is None:
        if not create:
            raise StoreError(f"{path} is not a daskembed store")
        if not location.is_vacant(path):
            raise StoreError(f"{path} exists and is not a daskembed store; choose another name")
    with locked(path):
        yield StoreWriter(path) if read_manifest(path) else None
