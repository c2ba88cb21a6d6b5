"""How references write a lineage: where it stands in a header, and how it splits into names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from daskembed.labels.lineages.names import (
    BETWEEN,
    DOMAIN,
    DOMAINS,
    KINGDOM,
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
          | (?:{_HIGHEST.replace(" ", "[ ]")})(?:_\d+|:[a-z]+|\([\d.]+\))?(?=;|[|,][^|,\t]*[|,]))
        [^\t]*
    )""",
    re.VERBOSE,
)
_AFTER_LINEAGE = re.compile(r" \[\w+=| \w+=|;size=")
_PIECE = re.compile(
    rf"""\s*(?:D_\d+__|(?P<before>[a-z]{{1,2}}(?=__|:)|(?:{_RANK_WORDS})(?=[:=])|[a-z ]+(?=__))
          (?:__|[:=])|__)?
    \s*"?(?P<name>.*?)"?\s*(?:\(\d[\d.]*%?\)|[ ]\((?P<after>[a-z ]+)\))?\s*""",
    re.VERBOSE | re.DOTALL,
)
_MARKED = re.compile(r'[_:=("]')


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


def pieces(text: str) -> list[str]:
    """The text of each name of a lineage, as it stands."""
    mark = separator(text)
    parts = text.rstrip().removesuffix(mark).split(mark) if text else []
    if states_ranks_after(text):
        return [f"{name};{rank}" for name, rank in zip(parts[::2], parts[1::2], strict=False)]
    return parts


def split(text: str) -> Taxa:
    """The names of a lineage, with the ranks that the text itself states."""
    if states_ranks_after(text):
        pairs = [piece.split(";") for piece in pieces(text) if ";" in piece]
        ranks = [SYNONYMS.get(rank.strip(), BETWEEN) for _, rank in pairs]
        return Taxa(tuple(taxon(name).name for name, _ in pairs), ranks)
    if "superkingdom_E" in text or "domain_E" in text:  # MIDORI2's 'phylum_Chordata_7711'
        text = re.sub(r"(?<=[a-z])_(?=[A-Z])", "__", text)
    mark = separator(text)
    above, has_parent, last = text.rstrip().removesuffix(mark).rpartition(mark)
    names, stated = _split_parent(above, mark) if has_parent else ((), ())
    name, rank = taxon(last)
    return Taxa((*names, name), (*stated, rank)) if text else Taxa((), ())


def states_ranks_after(text: str) -> bool:
    """RDP follows each name by its rank."""
    return ";rootrank" in text


@lru_cache(2**16)  # many species share a genus
def _split_parent(text: str, mark: str) -> tuple[tuple[str, ...], tuple[str | None, ...]]:
    taxa = list(map(taxon, text.split(mark)))
    ranks = tuple(each.rank for each in taxa)
    if ranks[:2] == (KINGDOM, DOMAIN):  # PR2 writes its domain as k: and its supergroup as d:
        ranks = (DOMAIN, BETWEEN, *ranks[2:])
    return tuple(each.name for each in taxa), ranks


def taxon(piece: str) -> Taxon:
    """Read one name, such as 'g__Vibrio' or 'Vibrio(98)'."""
    if not _MARKED.search(piece):
        return Taxon(piece.strip(), None)
    match = _PIECE.fullmatch(piece)
    assert match is not None  # every part of the pattern is optional
    prefix = match["before"] or match["after"]
    return Taxon(match["name"], _BY_PREFIX.get(prefix, BETWEEN) if prefix else None)
