"""Pick one rank out of a lineage such as 'Bacteria; Firmicutes; Bacilli'."""

import re

from daskembed.errors import InputError
from daskembed.wording import shown

RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")
_ENDINGS = {"order": ("ales",), "family": ("aceae", "idae")}
_PREFIXED = re.compile(r"(?:^|[;,|=\s])([dkpcofgs])(?:__|:)([^;,|]*)")  # 'f__X' or 'f:X'


def rank_name(rank: str | int) -> str | int:
    """One of RANKS, or a position from 1."""
    name = str(rank).strip().lower()
    if name.isdecimal() and int(name) > 0:
        return int(name)
    name = "domain" if name in ("kingdom", "superkingdom") else name
    if name not in RANKS:
        raise InputError(f"--label-rank {shown(rank)} is not a number or one of {', '.join(RANKS)}")
    return name


def taxon(text: str, rank: str | int) -> str:
    """The name at this rank, or "" where the lineage does not give it."""
    lineage = max(reversed(text.split("\t")), key=lambda field: ";" in field)
    if len(prefixed := _PREFIXED.findall(lineage)) > 1 or "__" in lineage[:3]:
        if isinstance(rank, int):
            return prefixed[rank - 1][1].strip() if rank <= len(prefixed) else ""
        by_letter = {letter: name.strip() for letter, name in prefixed}
        return by_letter.get(rank[0]) or by_letter.get("k" if rank == "domain" else "", "")
    if ";" not in lineage:
        return ""
    names = [name.strip().strip('"') for name in lineage.rstrip("; ").split(";")]
    if names[0].lower().endswith(("root", "cellular organisms")):
        del names[0]
    else:
        names[0] = names[0].rpartition(" ")[2]  # an ID may stand before the lineage
    if isinstance(rank, int):
        return names[rank - 1] if rank <= len(names) else ""
    return _by_convention(names, rank)


def _by_convention(names: list[str], rank: str) -> str:
    """Lineages with extra ranks shift the positions, so the endings of names come first."""
    for ending in _ENDINGS.get(rank, ()):
        for name in names:
            if name.endswith(ending) and (ending != "idae" or names[0] != "Bacteria"):
                return name
    if len(names) > len(RANKS) and rank != "domain":
        binomial = " " in names[-1]
        tail = {"genus": names[-2 if binomial else -1], "species": names[-1] if binomial else ""}
        return tail.get(rank, "")
    position = RANKS.index(rank)
    return names[position] if position < len(names) else ""
