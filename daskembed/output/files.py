"""Writing an output file whole or not at all, and never in the place of the user's data."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from daskembed.errors import InputError
from daskembed.store import Store, snapshot_of


def destination(store: Store, path: str | os.PathLike) -> Path:
    if "://" in os.fspath(path):
        raise InputError(f"cannot write to {path}: give a local file")
    target = Path(path).expanduser()
    real = target.resolve()
    if real.is_relative_to(Path(store.path).resolve()):
        raise InputError(f"{target} is inside the store; write it somewhere else")
    if real.is_dir():
        raise InputError(f"{target} is a folder; give the name of a file")
    # A store knows its inputs by name only, as they may have moved since.
    inputs = {name.casefold() for batch in snapshot_of(store).inputs for name in batch.files}
    if real.exists() and inputs & {target.name.casefold(), real.name.casefold()}:
        raise InputError(f"{target} has the name of an input of this store; choose another name")
    return target


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A draft of the same name, which takes the target's place if all goes well."""
    real = target.resolve()
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".daskembed-", dir=real.parent) as folder:
            draft = Path(folder, target.name.lower())
            yield draft
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from None
