"""How references write a lineage: where it stands in a header, and how it splits into names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from daskembed.labels.lineages.names import (
    BETWEEN,
    DOMAIN,
    DOMAINS,
    KINGDOMS,
    RANKS,
    ROOTS,
    SYNONYMS,
)

_BY_PREFIX = {rank[0]: rank for rank in RANKS} | {"sk": DOMAIN} | SYNONYMS
_HIGHEST = "|".join([*ROOTS, *DOMAINS, *KINGDOMS])
_RANK_WORDS = "|".join(SYNONYMS)
# A lineage starts at a rank's prefix or a highest taxon, and runs to the end of its field.
_IN_HEADER = re.compile(
    rf"""(?<![^\s|;=,:~"])(?:
        (?<=tax=)[a-z]:[^;\t]*                                      # SINTAX
      | (?:(?:sk|[dkpcofgr]|D_0)__|(?:domain|(?:super)?kingdom)[:_]|[dk]:
          | (?:{_HIGHEST.replace(" ", "[ ]")})(?:_\d+|\([\d.]+\))?(?=;|[|,][^|,\t]*[|,]))
        [^\t]*
    )""",
    re.VERBOSE,
)
_AFTER_LINEAGE = re.compile(r" \[\w+=| \w+=|;size=")
_PIECE = re.compile(
    rf"""\s*(?:D_\d+__|(?P<letter>[a-z]{{1,2}})(?:__|:)|(?P<word>{_RANK_WORDS})(?:__|[:=])|__)?
    \s*"?(?P<name>.*?)"?\s*(?:\(\d[\d.]*%?\))?\s*""",
    re.VERBOSE | re.DOTALL,
)
_MARKED = re.compile(r'[_:=("]')
_WORD_AND_TAXID = re.compile(rf"\s*(?P<word>{_RANK_WORDS})_(?P<name>.*_\d+)\s*")


class Taxon(NamedTuple):
    """One name of a lineage."""

    name: str  #: without its prefix, quotes or confidence
    rank: str | None  #: one of RANKS or BETWEEN, or None if the text does not state it


class Taxa(NamedTuple):
    """The names of a lineage, and their ranks."""

    names: tuple[str, ...]
    ranks: Sequence[str | None]


def find(header: str) -> str:
    """The part of a header that is a lineage, or "".

    >>> find("AB1.1 Bacteria;Bacillota;Bacilli"), find("x;tax=d:Bacteria,g:Vibrio;size=2")
    ('Bacteria;Bacillota;Bacilli', 'd:Bacteria,g:Vibrio')
    """
    if match := _IN_HEADER.search(header):
        text = match[0]
    else:  # an unknown highest taxon: the last field with semicolons, less the ID
        fields = [field for field in header.split("\t") if ";" in field]
        if not fields:
            return ""
        first, _, rest = fields[-1].partition(" ")
        text = rest if header.startswith(first) and ";" not in first else fields[-1]
    if "=" in text:
        text = _AFTER_LINEAGE.split(text, maxsplit=1)[0]
    if "|" in text and ";" in text:
        text = text.partition("|")[0]
    return text.strip()


def separator(text: str) -> str:
    if ";" in text.rstrip("; "):
        return ";"
    return next((each for each in "|," if each in text), ";")


def split(text: str) -> Taxa:
    """The names of a lineage, with the ranks that the text itself states."""
    mark = separator(text)
    text = text.rstrip().removesuffix(mark)
    if states_ranks_after(text):
        pieces = text.split(mark)
        ranks = [SYNONYMS.get(rank.strip(), BETWEEN) for rank in pieces[1::2]]
        return Taxa(tuple(taxon(piece).name for piece in pieces[::2])[: len(ranks)], ranks)
    above, has_parent, last = text.rpartition(mark)
    names, stated = _split_parent(above, mark) if has_parent else ((), ())
    name, rank = taxon(last)
    return Taxa((*names, name), (*stated, rank)) if text else Taxa((), ())


def states_ranks_after(text: str) -> bool:
    """RDP follows each name by its rank."""
    return ";rootrank" in text


@lru_cache(2**16)  # many species share a genus
def _split_parent(text: str, mark: str) -> tuple[tuple[str, ...], tuple[str | None, ...]]:
    taxa = list(map(taxon, text.split(mark)))
    return tuple(each.name for each in taxa), tuple(each.rank for each in taxa)


def taxon(piece: str) -> Taxon:
    """Read one name, such as 'g__Vibrio' or 'Vibrio(98)'."""
    if not _MARKED.search(piece):
        return Taxon(piece.strip(), None)
    if match := _WORD_AND_TAXID.fullmatch(piece):
        return Taxon(match["name"], SYNONYMS[match["word"]])
    match = _PIECE.fullmatch(piece)
    assert match is not None  # every part of the pattern is optional
    prefix = match["letter"] or match["word"]
    return Taxon(match["name"], _BY_PREFIX.get(prefix, BETWEEN) if prefix else None)
