"""Keeping a second job out of a store."""

import errno
import json
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from daskembed.errors import StoreError
from daskembed.store import location

_LEASE_SECONDS = 60
_HELD = (errno.EAGAIN, errno.EACCES)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Be the only job that writes here. The hold ends with the process, however that ends."""
    if location.is_local(path):
        Path(path, "lock").mkdir(parents=True, exist_ok=True)
        with Path(path, "lock", "holder").open("a") as file:
            if _flock(file, path):
                yield
                return
    with _leased(path):
        yield


def _flock(file: IO[str], path: str) -> bool:
    """False where there is no `flock`: on Windows, and on Lustre as it is often mounted."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in _HELD:
            raise StoreError(f"another job is writing to {path}; wait for it to end") from None
        return False
    return True


@contextmanager
def _leased(path: str) -> Iterator[None]:
    """Without locks, the job keeps renewing a note of who it is."""
    files, root = location.file_system(path)
    lease = f"{root}/lock/lease"
    note = json.dumps({"host": socket.gethostname(), "pid": os.getpid()}).encode()
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(_LEASE_SECONDS / 4):
            with suppress(OSError):
                files.pipe_file(lease, note)

    with suppress(FileNotFoundError):
        age = time.time() - files.modified(lease).timestamp()
        if age > _LEASE_SECONDS or _has_died(files.cat_file(lease)):
            files.rm_file(lease)
    try:
        files.pipe_file(lease, note, mode="create")
    except FileExistsError:
        raise StoreError(
            f"another job is writing to {path}; wait for it to end, or for a minute if it has "
            "died on another machine"
        ) from None
    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        finished.set()
        renewing.join()
        files.rm_file(lease)


def _has_died(note: bytes) -> bool:
    import psutil

    try:
        holder = json.loads(note)
    except ValueError:  # it is being renewed
        return False
    return holder["host"] == socket.gethostname() and not psutil.pid_exists(holder["pid"])
