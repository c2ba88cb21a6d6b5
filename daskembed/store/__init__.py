"""The Zarr store. docs/store.md describes its format.

`Store` is what users see. The rest of daskembed may also use its `Snapshot`.
"""

from daskembed.store.snapshot import Rows, Snapshot
from daskembed.store.store import Store, StoreLike, open, snapshot_of

__all__ = ["Rows", "Snapshot", "Store", "StoreLike", "open", "snapshot_of"]
