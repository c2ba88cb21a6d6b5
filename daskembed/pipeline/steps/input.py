"""What the steps that write an input have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from daskembed.errors import DamagedStoreError, StoreError
from daskembed.pipeline.step import BulkyStep
from daskembed.pipeline.work import Work
from daskembed.store import Snapshot
from daskembed.store.draft import Draft


@dataclass(frozen=True, kw_only=True)
class InputStep(BulkyStep):
    """The records, and their items. Only the command that was given an input can write it."""

    @abstractmethod
    def write(self, batch: Any, draft: Draft) -> None:
        """Write one input's records, and its share of the items' arrays."""

    def make(self, work: Work, draft: Draft) -> None:
        self.extend(work, draft)

    def extend(self, work: Work, draft: Draft) -> None:
        if work.batch is None or work.batch.number != draft.result.n_inputs - 1:
            raise StoreError(f"{work.store.path} is unfinished; run the command that made it again")
        draft.begin()
        self.write(work.batch, draft)
        work.batch = None  # a million records need not outlive this step

    def mend(self, work: Work, draft: Draft) -> None:
        try:
            if work.batch is not None and work.batch.number < len(work.store.inputs):
                draft.begin()
                self.write(work.batch, draft)
            self.verify(work.store)
        except DamagedStoreError as error:
            if len(work.store.inputs) == 1:
                raise
            raise StoreError(
                f"{error.args[0]} is missing or damaged; run the commands that brought its records "
                "again, or if it held those of several, give all their files with --overwrite"
            ) from None

    def verify(self, store: Snapshot) -> None:
        super().verify(store)
        for number, entry in enumerate(store.inputs):
            store.columns_of(number)
            for key in entry.arrays:
                store.root.array(key).verify()
