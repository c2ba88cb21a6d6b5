"""Reaching a store's files, at a path or an fsspec URL."""

import os
import posixpath
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import fsspec
import zarr
from zarr.abc.buffer import Buffer
from zarr.storage import LocalStore

from daskembed.errors import StoreError


def is_local(path: str) -> bool:
    return "://" not in path


def resolved(path: str | os.PathLike) -> str:
    """Absolute, because workers have their own working folders."""
    text = os.fspath(path).removeprefix("file://")
    if is_local(text):
        return str(Path(text).expanduser().absolute())
    return text.rstrip("/")


def file_system(path: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system, and the store's name in it. Listings are never cached: others write too."""
    if is_local(path):
        return fsspec.filesystem("file"), path
    try:
        return fsspec.url_to_fs(path, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise StoreError(f"cannot reach {path}: {error}") from None


def names_in(path: str, folder: str = "") -> list[str]:
    """The sorted names in a folder of the store; none if it is absent."""
    files, root = file_system(path)
    try:
        found = files.ls(posixpath.join(root, folder), detail=False)
    except FileNotFoundError:
        return []
    return sorted({Path(name).name for name in found})


def read_file(path: str, key: str) -> bytes:
    files, root = file_system(path)
    return files.cat_file(f"{root}/{key}")


def write_durably(path: str, key: str, content: bytes) -> None:
    """Write a file whole or not at all, so that it outlives a power cut."""
    if not is_local(path):
        files, root = file_system(path)
        files.pipe_file(f"{root}/{key}", content)
        return
    target = Path(path, key)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_suffix(f".{uuid.uuid4().hex}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(target)
    for folder in target.parent, target.parent.parent:
        with suppress(OSError):  # Windows, and some network file systems, cannot sync a folder
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def remove(path: str, key: str) -> None:
    """Delete a file or a folder, if it is there."""
    files, root = file_system(path)
    with suppress(FileNotFoundError):
        files.rm(f"{root}/{key}", recursive=True)


def is_vacant(path: str) -> bool:
    """Whether nothing is here but what a job leaves if it is killed in its first moment."""
    return all(name == "lock" or name.endswith(".partial") for name in names_in(path))


class _Folder(LocalStore):
    async def set_if_not_exists(self, key: str, value: Buffer) -> None:
        # Zarr would use a hard link, which exFAT and SMB lack. A store has one writer anyway.
        if not await self.exists(key):
            await self.set(key, value)


def open_root(path: str, mode: Literal["r", "r+", "a"], **options: Any) -> zarr.Group:
    place = _Folder(path, read_only=mode == "r") if is_local(path) else path
    return zarr.open_group(place, mode=mode, zarr_format=3, use_consolidated=False, **options)
