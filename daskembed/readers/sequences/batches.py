"""Read sequences a batch at a time, so that a file of any size fits in memory."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from daskembed.readers import files
from daskembed.readers.sequences import objects
from daskembed.readers.sequences.read import SequenceRecords, read_sequences

BATCH_LETTERS = 20_000_000
_LETTERS_A_RECORD = 100  # what a record costs in memory besides its sequence


def read_sequence_batches(
    source: Any, *, n_letters: int = BATCH_LETTERS, **reading: Any
) -> Iterator[SequenceRecords]:
    """The records in input order, in batches whose tables are sure to hold `id` and `status`.

    Parameters
    ----------
    source, **reading
        As for `read_sequences`. Only a large FASTA or FASTQ file is split.
    n_letters
        About how many letters a batch holds.
    """
    source = objects.as_collection(source)
    if not objects.are_paths(source):
        yield read_sequences(source, **reading)
        return
    notes: list[str] = []
    for path in files.find_files(source, notes):
        if (mark := _first_mark(path, n_letters)) in (b">", b"@"):
            batches = _streamed(path, mark == b"@", n_letters, reading.get("alphabet"))
        else:
            batches = iter([read_sequences(path, **reading)])
        for batch in batches:
            batch.notes, notes = notes + batch.notes, []
            yield batch


def _first_mark(path: Path, n_letters: int) -> bytes:
    """The first character of a file that is longer than a batch."""
    from xopen import xopen

    if not path.is_file():  # a pipe cannot be read twice
        return b""
    with files.reading(path, "file"), xopen(path, "rb", threads=0) as file:
        head = file.read(n_letters + 1)
    return head.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] if len(head) > n_letters else b""


def _streamed(
    path: Path, is_fastq: bool, n_letters: int, alphabet: str | None
) -> Iterator[SequenceRecords]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser
    from Bio.SeqIO.QualityIO import FastqGeneralIterator
    from xopen import xopen

    def batch() -> SequenceRecords:
        return read_sequences(pd.Series(sequences, pd.Index(ids, name="id")), alphabet=alphabet)

    parse = FastqGeneralIterator if is_fastq else SimpleFastaParser
    ids: list[str] = []
    sequences: list[str] = []
    size = 0
    with files.reading(path, "file"), xopen(path, "rb", threads=0) as file:
        records = parse(io.TextIOWrapper(file, "utf-8-sig", errors="replace"))
        for number, (header, sequence, *_) in enumerate(records, 1):
            ids.append(header.split(maxsplit=1)[0] if header else f"{files.stem(path)}_{number}")
            sequences.append(sequence)
            size += len(sequence) + _LETTERS_A_RECORD
            if size >= n_letters:
                yield batch()
                ids, sequences, size = [], [], 0
    if ids:
        yield batch()
