"""Parse FASTA and FASTQ."""

import re
from collections import deque

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.readers import files, limits
from daskembed.readers.labelling import headers_of
from daskembed.readers.sequences import letters
from daskembed.readers.sequences.raw import RawSequences, filled_columns
from daskembed.readers.tables.table import TEXT
from daskembed.wording import counted

# The rows of secondary structure and solvent access that HH-suite puts above an A3M alignment.
_ANNOTATION = re.compile(r"(ss|sa)_(pred|conf|dssp)\b")


def fasta_start(name: str, head: str) -> int | None:
    """Where the first header's text starts, if all above it is comments or a title."""
    start = re.search(r"(?m)^ *>", head)
    if start is None:
        return None
    above = head[: start.start()].split("\n")
    lines = [line.strip() for line in above if line.strip() and line[0] not in "#;!"]
    if any(re.fullmatch(r"[A-Z*-]{12,}|[acgtun-]+|[ACGTUN-]+", line) for line in lines):
        if not any(re.search(r"[,;\t]", line) for line in lines):
            raise InputError(f"{name}: the first sequence has no '>' line above it")
        return None
    is_table = len(lines) > 3 or any(re.search(r"\t|[,;]\S", line) for line in lines)
    return None if is_table else start.end()


def fasta_blocks(text: str, start: int) -> deque[str]:
    """Runs of whole records, each without its first '>'."""
    blocks: deque[str] = deque()
    while (stop := text.find("\n>", start + 2**20)) >= 0:
        blocks.append(text[start:stop])
        start = stop + 2
    blocks.append(text[start:].removesuffix("\n"))
    return blocks


def read_fasta(name: str, blocks: deque[str]) -> RawSequences:
    headers: list[pa.Array] = []
    sequences: list[str] = []
    widths, spaced, annotations = [], [], 0
    while blocks:
        block = re.sub(r"\n[;#].*", "", blocks.popleft())
        records = [record.partition("\n") for record in re.split(r"\n[ \t\ufeff]*>", block)]
        if "ss_" in block or "sa_" in block:
            kept = [record for record in records if not _ANNOTATION.match(record[0])]
            annotations, records = annotations + len(records) - len(kept), kept
        headers.append(pa.array([header for header, _, _ in records], TEXT))
        bodies = [body for _, _, body in records]
        sequences += [body.replace("\n", " " if " " in body else "") for body in bodies]
        widths.append(np.array([body.find("\n", 0, -1) for body in bodies], np.int32))
        spaced.append(np.array([body[-1:] == "\n" for body in bodies], bool))
        limits.check(name, len(sequences), limits.RECORDS, "records")
    raw = _with_headers(name, pa.concat_arrays(headers), sequences)
    raw.widths, raw.spaced = np.concatenate(widths).clip(0), np.concatenate(spaced)
    if annotations:
        raw.notes.append(f"Skipped {counted(annotations, 'row')} of structure, such as ss_pred.")
    return raw


def read_fastq(name: str, text: str) -> RawSequences:
    from Bio.SeqIO.QualityIO import FastqGeneralIterator

    headers, sequences = [], []
    with files.reading(name, "FASTQ file"):
        for header, sequence, _ in FastqGeneralIterator(files.stream(text.lstrip())):
            headers.append(header)
            sequences.append(sequence)
    return _with_headers(name, pa.array(headers, TEXT), sequences)


def alternates(head: str) -> bool:
    """Whether names and sequences take turns, as in a FASTA file that has lost its '>'."""
    lines = [line.strip() for line in head.split("\n")[:200] if line.strip()]
    names, sequences = lines[::2], lines[1::2]
    if len(sequences) < 2 or not all(map(letters.is_letters, sequences[:-1])):
        return False
    alphabet = letters.guess_alphabet(sequences)
    if not all(letters.is_sequence(each, alphabet) for each in sequences[:-1]):
        return False
    # Most words can be spelt in amino acids, so among proteins their case or length must tell.
    if alphabet == letters.PROTEIN and all(map(str.isupper, sequences)):
        names = [each for each in names if not (each.islower() or each.istitle()) or len(each) > 25]
    shortest = min(map(len, sequences[:-1]))
    return not any(
        letters.is_sequence(each, alphabet)
        and (alphabet != letters.PROTEIN or 3 * len(each) > shortest)
        for each in names
    )


def read_alternating(name: str, text: str) -> RawSequences:
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) % 2 or not all(map(letters.is_letters, lines[1::2])):
        raise InputError(f"{name}: names and sequences do not take turns; start each name with '>'")
    raw = _with_headers(name, pa.array(lines[::2], TEXT), lines[1::2])
    raw.notes.append("Took the lines as names and sequences in turn.")
    return raw


def _with_headers(name: str, headers: pa.Array, sequences: list[str]) -> RawSequences:
    """A header's first word is the ID, and the rest is the description."""
    ids, descriptions = [], []
    for start in range(0, len(headers) or 1, 2**16):
        trimmed = pc.utf8_trim_whitespace(headers[start : start + 2**16])
        padded = pc.binary_join_element_wise(trimmed, pa.scalar("", TEXT), pa.scalar(" ", TEXT))
        words = pc.ascii_split_whitespace(padded, max_splits=1)
        ids.append(pc.list_element(words, 0))
        descriptions.append(pc.utf8_rtrim_whitespace(pc.list_element(words, 1)))
    others = filled_columns(name, {"description": pa.concat_arrays(descriptions)})
    raw = RawSequences(sequences, pa.concat_arrays(ids), others, has_headers=True)
    is_plain = pc.equal(headers, headers_of(raw.ids, others))
    if len(headers) and not pc.all(is_plain).as_py():
        raw.derived["header"] = pc.if_else(is_plain, pa.scalar("", TEXT), headers)
    return raw
