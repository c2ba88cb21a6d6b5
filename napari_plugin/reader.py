"""napari asks this module about every folder that is opened, so it imports little until needed."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import daskembed as de

if TYPE_CHECKING:
    from .layers import LayerData


def get_reader(path: str | list[str]) -> Callable[[str], list["LayerData"]] | None:
    """Claim daskembed's stores, unfinished ones too, and no other Zarr data."""
    return read if isinstance(path, str) and _is_store(path) else None


def _is_store(path: str) -> bool:
    try:
        if "://" in path:
            return bool(de.open(path, unfinished=True))
        return b'"daskembed":' in Path(path, "zarr.json").read_bytes()
    except (OSError, de.StoreError):
        return False


def read(path: str | os.PathLike) -> list["LayerData"]:
    """The store's layers. A napari window, if there is one, opens the docks when they arrive."""
    from .layers import map_layers

    layers = map_layers(path)
    viewer = sys.modules["napari"].current_viewer() if "qtpy" in sys.modules else None
    if viewer is not None:
        from .session import Session

        Session.of(viewer)
    return layers
