"""How each sequence was written before cleaning, so that it can be written back.

A spelling is a few words, such as 'lower rna 60' for small letters, U for T and 60 letters a
line. A sequence that no words describe, such as one with gaps, is kept whole after '='.
"""

from collections import Counter

import numpy as np

from daskembed.distances.collection import reverse_complements
from daskembed.readers.sequences.letters import only
from daskembed.readers.sequences.raw import RawSequences

MAX_VERBATIM_LETTERS = 2**26  # past this, as in a large alignment, gaps are not kept
_PLAIN = "ABCDEFGHIJKLMNOPQRSTVWXYZ"
_BLOCK = 4096


def describe(raw: RawSequences) -> tuple[str, list[str] | None]:
    """The commonest spelling, and if there are others, each record's or "" for the commonest."""
    count = len(raw.sequences)
    words = [""] * count
    for start in range(0, count, _BLOCK):
        block = raw.sequences[start : start + _BLOCK]
        if not only("".join(block), _PLAIN):
            words[start : start + _BLOCK] = map(_letters, block)
    verbatim = {row for row, each in enumerate(words) if each == "="}
    if raw.reverse is not None:
        for row in np.flatnonzero(raw.reverse).tolist():
            words[row] += " reversed"
    if raw.spaced is not None and raw.spaced.any():
        words = [
            f"{each} spaced" if gap else each for each, gap in zip(words, raw.spaced, strict=True)
        ]
    if raw.widths is not None and raw.widths.any():
        words = [f"{each} {width}" for each, width in zip(words, _widths(raw), strict=True)]
    tidy = {each: " ".join(each.replace("=", "").split()) for each in set(words)}
    usual = tidy[Counter(words).most_common(1)[0][0]]
    if sum(len(raw.sequences[row]) for row in verbatim) > MAX_VERBATIM_LETTERS:
        verbatim = set()
    verbatim = {row for row in verbatim if raw.sequences[row]}
    if not verbatim and set(tidy.values()) == {usual}:
        return usual, None
    spellings = ["" if tidy[each] == usual else tidy[each] or "plain" for each in words]
    for row in verbatim:
        spellings[row] = f"{tidy[words[row]]}={raw.sequences[row]}"
    return usual, spellings


def _letters(sequence: str) -> str:
    letters = sequence.removesuffix("*").encode(errors="replace")
    if not sequence:
        return ""
    is_lower = letters.islower()
    uracil, thymine = b"ut" if is_lower else b"UT"
    if not letters.isalpha() or not (is_lower or letters.isupper()):
        return "="
    if uracil in letters and thymine in letters:
        return "="
    words = ["lower"] if is_lower else []
    if uracil in letters:
        words.append("rna")
    if sequence.endswith("*"):
        words.append("stop")
    return " ".join(words)


def _widths(raw: RawSequences) -> list[int]:
    """A record too short to be wrapped is taken to be wrapped as most are."""
    assert raw.widths is not None
    usual = np.bincount(raw.widths[raw.widths > 0]).argmax()
    lengths = np.fromiter(map(len, raw.sequences), np.int64, len(raw.sequences))
    return np.where((raw.widths == 0) & (lengths <= usual), usual, raw.widths).tolist()


def spelled(sequence: str, spelling: str) -> str:
    r"""A cleaned sequence as it was written.

    >>> spelled("ACGTT", "lower rna 3"), spelled("ACGT", "=AC-GT")
    ('acg\nuu', 'AC-GT')
    """
    if not spelling:
        return sequence
    description, is_verbatim, text = spelling.partition("=")
    words = description.split()
    if not is_verbatim:
        text = reverse_complements([sequence])[0] if "reversed" in words else sequence
        if "rna" in words:
            text = text.replace("T", "U")
        if "lower" in words:
            text = text.lower()
        if "stop" in words:
            text += "*"
    if words and words[-1].isdecimal() and (width := int(words[-1])):
        text = "\n".join([text[start : start + width] for start in range(0, len(text), width)])
    return f"{text}\n" if "spaced" in words else text
