"""Where a search keeps what its tasks read and what they have finished."""

from collections.abc import Callable

import numpy as np

from daskembed.distances.collection import Block, Items

Arrays = tuple[np.ndarray, ...]


class Scratch:
    """This one keeps nothing. A store's lets workers read from it, and lets a search resume."""

    def share(self, name: str, rows: Block, height: int = 4096) -> Items:
        """The same rows, in a form that is cheap to send to workers, who read `height` at once."""
        return rows

    def once(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        """What `compute` returns, or returned in an earlier run. Workers call this too."""
        return compute()
