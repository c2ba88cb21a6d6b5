"""What the steps of one command share."""

from functools import cached_property
from hashlib import blake2b

import numpy as np
import pandas as pd

from daskembed.pipeline.inputs import Batch
from daskembed.pipeline.space import Space, space_of
from daskembed.store import Store
from daskembed.store.ranks import first_rank
from daskembed.store.writer import StoreWriter


class Work:
    """`batch` is the input that the command was given, if it was given one."""

    def __init__(self, store: StoreWriter, batch: Batch | None) -> None:
        self.store, self.batch = store, batch
        self.fingerprints = [entry.fingerprint for entry in store.inputs]
        if batch is not None and batch.number == len(store.inputs):
            self.fingerprints.append(batch.fingerprint)
        self._space: Space | None = None

    @property
    def n_inputs(self) -> int:
        """How many the store is to hold."""
        return len(self.fingerprints)

    def space(self, n_inputs: int | None = None) -> Space:
        """The items of the first inputs, or of all. Only one is kept, as each may hold a matrix."""
        n_inputs = n_inputs or self.n_inputs
        if self._space is None or self._space.n_inputs != n_inputs:
            self._space = space_of(self.store, n_inputs)
        return self._space

    @cached_property
    def names(self) -> pd.DataFrame:
        """The labels by rank, as edited. They are read once, so that every step sees the same."""
        return Store(self.store).edits.names()

    @property
    def labels(self) -> np.ndarray:
        """At the rank that the store was made with, so that showing another recomputes nothing."""
        return self.names[first_rank(self.store)].to_numpy(object)

    @cached_property
    def labels_digest(self) -> str:
        return _digest(self.labels)

    @cached_property
    def names_digest(self) -> str:
        return _digest(self.names.to_numpy(object).ravel())


def _digest(texts: np.ndarray) -> str:
    return blake2b("\0".join(texts).encode(), digest_size=16).hexdigest()
