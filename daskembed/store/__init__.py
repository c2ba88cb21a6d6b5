"""The Zarr store. docs/store.md describes its format."""

from daskembed.store.store import Store, open
from daskembed.store.writer import StoreWriter

__all__ = ["Store", "StoreWriter", "open"]
