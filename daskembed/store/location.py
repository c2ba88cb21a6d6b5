"""Finding a store at a path or URL, and keeping a second job out of it."""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import fsspec
import zarr

from daskembed.errors import StoreError

FORMAT = 1
_LEASE_SECONDS = 60


def is_local(path: str) -> bool:
    return "://" not in path


def resolved(path: str | os.PathLike) -> str:
    """Absolute, because workers have their own working folders."""
    text = os.fspath(path).removeprefix("file://")
    return str(Path(text).expanduser().absolute()) if is_local(text) else text.rstrip("/")


def file_system(path: str) -> tuple[Any, str]:
    try:
        if is_local(path):
            return fsspec.filesystem("file"), path
        return fsspec.url_to_fs(path, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise StoreError(f"cannot reach {path}: {error}") from None


def read_manifest(path: str) -> dict[str, Any] | None:
    """What the store says of itself, or None if this is not a store."""
    files, root = file_system(path)
    try:
        return json.loads(files.cat_file(f"{root}/zarr.json"))["attributes"]["daskembed"]
    except (FileNotFoundError, NotADirectoryError, KeyError, TypeError, ValueError):
        return None
    except Exception as error:  # each object store has its own, such as for missing credentials
        raise StoreError(f"cannot read {path}: {error}") from None


def open_root(path: str, mode: Literal["r", "r+", "a"], **options: Any) -> zarr.Group:
    place = Path(path) if is_local(path) else path
    return zarr.open_group(place, mode=mode, zarr_format=3, use_consolidated=False, **options)


def is_vacant(path: str) -> bool:
    """Whether nothing is here but what a job leaves if it is killed in its first moment."""
    files, root = file_system(path)
    names = (Path(name).name for name in files.ls(root, detail=False)) if files.exists(root) else ()
    return all(name == "lock" or name.endswith(".partial") for name in names)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Be the only job that writes here. The hold ends with the process, however that ends."""
    busy = StoreError(f"another job is writing to {path}; wait for it to end")
    if not is_local(path):
        with _leased(path, busy):
            yield
        return
    import filelock

    Path(path, "lock").mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(Path(path, "lock", "holder")).acquire(timeout=0)
    except filelock.Timeout:
        raise busy from None
    with held:
        yield


@contextmanager
def _leased(path: str, busy: StoreError) -> Iterator[None]:
    """Object stores have no locks, so the job keeps renewing a note of who it is."""
    import psutil

    files, root = file_system(path)
    lease, host = f"{root}/lock/holder", socket.gethostname()

    def write(mode: str = "overwrite") -> None:
        note = {"host": host, "pid": os.getpid(), "until": time.time() + _LEASE_SECONDS}
        files.pipe_file(lease, json.dumps(note).encode(), mode=mode)

    def renew() -> None:
        while not finished.wait(_LEASE_SECONDS / 4):
            with suppress(OSError):
                write()

    with suppress(FileNotFoundError):
        holder = json.loads(files.cat_file(lease))
        dead = holder["host"] == host and not psutil.pid_exists(holder["pid"])
        if dead or holder["until"] < time.time():
            files.rm_file(lease)
    try:
        write("create")
    except FileExistsError:
        raise busy from None
    finished, renewing = threading.Event(), threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        finished.set()
        renewing.join()
        files.rm_file(lease)
