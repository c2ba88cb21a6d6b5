"""Clean sequences, so that the same molecule is always the same string."""

import re
import string
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.wording import shown

NUCLEOTIDE, PROTEIN = "nucleotide", "protein"
IUPAC = "ACGTURYSWKMBDHVNXI"  # with X for masked bases and I for inosine

_GAPS = "-.~?" + string.whitespace
_CAPITALS = string.ascii_uppercase.encode()
_TO_CAPITALS = bytes.maketrans(string.ascii_lowercase.encode(), _CAPITALS)
# Primers' ends, the positions in a pasted GenBank record, gaps and invisible characters.
_DECORATION = re.compile(
    r"^\s*5['\u2019\u2032]|3['\u2019\u2032]\s*$|(?<!\S)\d+(?!\S)|[-.~?\s\u200b\ufeff\u2013]"
)
_FOREIGN = re.compile(r"[^A-Za-z*]")
_LONGEST_PEPTIDE_OF_BASES = 19
_BLOCK = 4096
_ABSENT = ("None", "NaN", "nan", "null", "NULL", "N/A", "#N/A")  # as programs write "no value"
_LONGEST_WORD = 20


def clean_sequences(sequences: Iterable[str], alphabet: str | None = None) -> list[str]:
    """Capitals without spaces or gaps, and T for U in nucleotides.

    `alphabet` is "nucleotide" or "protein". Without it, the sequences decide together.

    >>> clean_sequences(["ac-gu", "AC GT"])
    ['ACGT', 'ACGT']
    """
    cleaned = [str(sequence) for sequence in sequences]
    _, foreign = clean_in_place(cleaned, alphabet)
    for row, character in foreign.items():
        raise InputError(f"sequence {row + 1} holds {shown(character)}, which is not a letter")
    return cleaned


def clean_in_place(sequences: list[str], alphabet: str | None) -> tuple[str, dict[int, str]]:
    """Return the alphabet, and the offending character of each row that was emptied for one."""
    if alphabet not in (None, NUCLEOTIDE, PROTEIN):
        raise InputError(f"--alphabet is {NUCLEOTIDE} or {PROTEIN}, not {shown(alphabet)}")
    foreign = {}
    for start in range(0, len(sequences), _BLOCK):
        block = sequences[start : start + _BLOCK]
        joined = "\0".join(block).encode(errors="replace")
        if len(joined.translate(None, _CAPITALS)) == len(block) - 1:
            continue
        joined = joined.translate(_TO_CAPITALS, _GAPS.encode())
        if len(joined.translate(None, _CAPITALS)) == len(block) - 1:
            sequences[start : start + _BLOCK] = joined.decode().split("\0")
            continue
        for row, sequence in enumerate(block, start):
            letters = bare(sequence)
            if character := _FOREIGN.search(letters):
                foreign[row], letters = character[0], ""
            sequences[row] = letters.upper()
    alphabet = alphabet or guess_alphabet(sequences[:: len(sequences) // 2000 + 1])
    for row in [row for row, sequence in enumerate(sequences) if "U" in sequence]:
        if _is_rna(sequences[row], alphabet):
            sequences[row] = sequences[row].replace("U", "T")
    return alphabet, foreign


def bare(sequence: str) -> str:
    """Without spaces, gaps, position numbers or a protein's final stop."""
    if sequence.isascii() and sequence.encode().isalpha():
        return sequence
    return _DECORATION.sub("", sequence).rstrip("*")


def is_letters(text: str) -> bool:
    letters = bare(text)
    return bool(letters) and not _FOREIGN.search(letters)


def only(letters: str, alphabet: str) -> bool:
    return not letters.encode(errors="replace").translate(None, alphabet.encode())


def is_nucleotide(text: str) -> bool:
    """Nothing but IUPAC codes, and at least half of them plain bases."""
    letters = bare(text).upper()
    return only(letters, IUPAC) and 2 * sum(map(letters.count, "ACGTUN")) >= len(letters) > 0


def is_sequence(text: str, alphabet: str) -> bool:
    """Whether typed text can be a sequence of this alphabet, and is not a word or a name.

    >>> [is_sequence(text, NUCLEOTIDE) for text in ("GGWACWGG", "gattaca", "Escherichia", "mantis")]
    [True, True, False, False]
    """
    letters = bare(text)
    is_wordlike = len(letters) <= _LONGEST_WORD and not letters.isupper()
    if alphabet == NUCLEOTIDE:
        others = sum(letter not in "ACGTUN" for letter in letters.upper()) if is_wordlike else 0
        return is_nucleotide(letters) and 5 * others <= len(letters)
    is_phrase = len(text.split()) > 1 and not letters.isupper() and not letters.islower()
    return is_letters(letters) and not (is_wordlike and letters.istitle()) and not is_phrase


def present(cells: pa.Array) -> pa.Array:
    """A table's cells, blank where a word such as None stands for no sequence."""
    is_absent = pc.is_in(cells, pa.array(_ABSENT, cells.type))
    return pc.if_else(is_absent, "", cells).cast(cells.type) if pc.any(is_absent).as_py() else cells


def guess_alphabet(sequences: list[str]) -> str:
    votes = [is_nucleotide(sequence[:1000]) for sequence in sequences if sequence]
    return NUCLEOTIDE if 2 * sum(votes) > len(votes) or not votes else PROTEIN


def _is_rna(sequence: str, alphabet: str) -> bool:
    """The collection decides, except for a record that plainly is of the other kind."""
    if alphabet == NUCLEOTIDE:
        return only(sequence, IUPAC)
    return len(sequence) > _LONGEST_PEPTIDE_OF_BASES and only(sequence, "ACGTUN")


def not_bases(sequences: list[str]) -> list[int]:
    """The rows that hold anything but IUPAC codes."""
    rows = []
    for start in range(0, len(sequences), _BLOCK):
        block = sequences[start : start + _BLOCK]
        if not only("".join(block), IUPAC):
            rows += [row for row, each in enumerate(block, start) if not only(each, IUPAC)]
    return rows
