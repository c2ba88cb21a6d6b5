"""An input whose distances come with it."""

import os
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from daskembed.distances.given import GivenDistance
from daskembed.distances.protocol import Distance
from daskembed.errors import InputError
from daskembed.pipeline.inputs import file_names
from daskembed.pipeline.options.commands import SequenceJob
from daskembed.pipeline.sequences.input import SequenceBatch
from daskembed.readers import read_sequences
from daskembed.readers.distances.read import matched, read_distances, records_of


def brings_distances(job: SequenceJob) -> bool:
    return job.distances is not None or job.metric == GivenDistance.name


def lacks_source(job: SequenceJob) -> bool:
    return job.source is None or (isinstance(job.source, list) and not job.source)


class GivenBatch(SequenceBatch):
    """With the metric "precomputed" and no `distances`, the source is the distances."""

    distance: GivenDistance

    def __init__(self, job: SequenceJob, reading: dict[str, Any]) -> None:
        if job.metric not in ("auto", GivenDistance.name) or job.costs or job.both_strands:
            raise InputError("--distances takes the place of --metric, --costs and --both-strands")
        source, distances = None if lacks_source(job) else job.source, job.distances
        if distances is None:
            source, distances = None, source
            if isinstance(distances, list) and len(distances) == 1:  # from the command line
                distances = distances[0]
        if distances is None:
            raise InputError("the metric precomputed needs --distances")
        given = read_distances(distances)
        if source is None:
            records = records_of(given, **reading)
        else:
            records = read_sequences(source, **reading)
        found = matched(given, records.table, records.sequences)
        records.notes += given.notes
        super().__init__(records, reading)
        self.distance, self.texts = found.distance, found.items
        if isinstance(distances, str | os.PathLike):
            self.paths.append(Path(distances))
            self.files += file_names(distances)
        self.fingerprint["distances"] = found.digest
        if not self.has_ids and not any(self.sequences):
            self._contents = self._hashes_of_rows()

    def items_of(self, distance: Distance) -> list[str]:
        return self.texts

    def n_bytes(self) -> float:
        return super().n_bytes() + sum(
            np.asarray(a).nbytes for a in self.distance.arrays().values()
        )

    def _hashes_of_rows(self) -> np.ndarray:
        """With neither IDs nor sequences, a label edit knows its record by its distances."""
        rows = (np.sort(row) for row in self.distance.rows_of(self.texts))
        return np.frombuffer(b"".join(blake2b(r.data, digest_size=8).digest() for r in rows), "<i8")
