"""Turn users' files and Python objects into sequences or expression profiles."""

from daskembed.readers.expression.read import ExpressionRecords, read_expression
from daskembed.readers.sequences.batches import read_sequence_batches
from daskembed.readers.sequences.letters import clean_sequences, is_sequence
from daskembed.readers.sequences.read import SequenceRecords, read_sequences

__all__ = [
    "ExpressionRecords",
    "SequenceRecords",
    "clean_sequences",
    "is_sequence",
    "read_expression",
    "read_sequence_batches",
    "read_sequences",
]
