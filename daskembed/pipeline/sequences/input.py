"""One input of sequences: its records, and the distinct items that it brings."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np

from daskembed.distances.collection import Collection, lengths_of, sort_sequences
from daskembed.distances.costs import Cost, Size
from daskembed.distances.landmarks import choose_landmarks
from daskembed.distances.markers import turned
from daskembed.distances.protocol import Distance
from daskembed.pipeline.inputs import Batch, file_names, fingerprint
from daskembed.pipeline.steps.input import InputStep
from daskembed.readers import SequenceRecords, read_sequences
from daskembed.store.draft import Draft, chunk_blocks
from daskembed.wording import counted


class SequenceBatch(Batch):
    def __init__(self, source: Any, reading: dict[str, Any]) -> None:
        is_read = isinstance(source, SequenceRecords)
        records = source if is_read else read_sequences(source, **reading)
        files = file_names(*records.paths, reading.get("metadata"))
        super().__init__(records.table, files, records.notes, reading)
        self.sequences, self.alphabet, self.paths = (
            records.sequences,
            records.alphabet,
            records.paths,
        )
        self._contents = _hashes(records.sequences)
        self.fingerprint = fingerprint("sequences", self._contents, records.table)
        records.table["length"] = lengths_of(records.sequences)

    def contents(self) -> np.ndarray:
        return self._contents

    def keep(self, rows: np.ndarray) -> None:
        super().keep(rows)
        self.sequences = [self.sequences[row] for row in rows.tolist()]
        self._contents = self._contents[rows]

    def turn(self, reverse: np.ndarray) -> None:
        """Replace the flagged sequences by their reverse complements, and record each strand."""
        assert self.table is not None
        self.sequences = turned(self.sequences, reverse)
        self.table["strand"] = np.where(reverse, "-", "+").astype(object)
        self.table.attrs["strands"] = True
        if reverse.any():
            self.tell(
                f"Turned {counted(int(reverse.sum()), 'reversed record')} round to match the "
                "others; the column `strand` says which."
            )

    def find_items(self, distance: Distance, old: list[str]) -> None:
        """Set `texts`, which stand for the records, and `new_items`, which are not among `old`."""
        self.distance, self.texts, self.old_items = distance, self.items_of(distance), old
        self.new_items = sort_sequences(set(self.texts).difference(old, [""]))

    def items_of(self, distance: Distance) -> list[str]:
        assert self.table is not None
        return distance.items_of(self.sequences, self.table)

    def index(self, items: list[str]) -> np.ndarray:
        """Each record's place among `items`; -1 for one that was left out."""
        return Collection.of(self.texts, ["", *items]).index - 1

    def n_bytes(self) -> float:
        return 2.5 * sum(map(len, self.new_items)) + 600 * len(self.sequences)


def _hashes(sequences: Iterable[str]) -> np.ndarray:
    """Label edits find their records by these, so they must never change."""
    digests = (blake2b(text.encode(), digest_size=8).digest() for text in sequences)
    return np.frombuffer(b"".join(digests), "<i8")


@dataclass(frozen=True, kw_only=True)
class SequencesStep(InputStep):
    tag = "sequences"
    settings = ("metric", "landmarks")

    def cost(self, size: Size) -> Cost:
        letters = 0 if size.lengths is None else size.lengths.sum()
        return Cost(disk=letters + 150 * size.n_records, local_seconds=2e-5 * size.n_records)

    def write(self, batch: SequenceBatch, draft: Draft) -> None:
        store, new, first = draft.store, batch.new_items, len(batch.old_items)
        if batch.number == 0:
            n_landmarks = store.manifest.settings["landmarks"] or len(new)
            new, weights = _landmarks_first(new, batch.index(new), n_landmarks)
            draft.write("weights", weights)
            _write_arrays(batch.distance, draft)
        arrays = {"content": batch.contents(), "index": batch.index(batch.old_items + new)}
        for name, values in arrays.items():
            store.root.create(f"records/{batch.number}/{name}", values.shape, np.int64)[:] = values
        batch.write_records(draft, len(batch.sequences), len(new), *arrays)

        chunks = (1024 if store.items_before(1) < 100_000 else 4096,)  # tiles want them small
        text = draft.items_array("text", (store.n_items,), object, chunks)
        lengths = draft.items_array("lengths", (store.n_items,), np.int64)
        for array, values in (text, np.array(new, object)), (lengths, store.distance.sizes(new)):
            for rows in chunk_blocks(array.stored, slice(first, first + len(new))):
                array[rows] = values[rows.start - first : rows.stop - first]


def _write_arrays(distance: Distance, draft: Draft) -> None:
    """In chunks of a few whole rows, since a search reads one."""
    for name, array in distance.arrays().items():
        values = array[:]
        height = max(1, 2**18 // values[0].size)
        draft.write(f"distance/{name}", values, (height, *values.shape[1:]))


def _landmarks_first(
    items: list[str], index: np.ndarray, n_landmarks: int
) -> tuple[list[str], np.ndarray]:
    chosen, weights = choose_landmarks(np.bincount(index[index >= 0]), n_landmarks)
    order = np.concatenate([chosen, np.delete(np.arange(len(items)), chosen)])
    return [items[i] for i in order.tolist()], weights
