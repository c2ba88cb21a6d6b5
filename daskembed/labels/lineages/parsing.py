"""Parse the lineages of a collection into named ranks."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from daskembed.labels.lineages import notation
from daskembed.labels.lineages.names import (
    DOMAIN,
    DOMAINS,
    FAMILY,
    GENUS,
    KINGDOM,
    ORDER,
    RANKS,
    ROOTS,
    SPECIES,
    is_placeholder,
    rank_by_ending,
    stem,
)
from daskembed.labels.lineages.notation import Taxon
from daskembed.labels.lineages.ranking import rank_names

_is_blank = lru_cache(2**16)(is_placeholder)


def parse(texts: Sequence[str]) -> dict[str, list[str]]:
    """For each rank that any lineage names, highest first, every lineage's name or "".

    Give the whole collection at once: what one lineage leaves open, the others settle.

    >>> parse(["k__Fungi; g__Mucor; s__mucedo", "k__Fungi; g__unidentified; s__"])
    {'kingdom': ['Fungi', 'Fungi'], 'genus': ['Mucor', ''], 'species': ['Mucor mucedo', '']}
    """
    columns = {rank: [""] * len(texts) for rank in RANKS}
    for row, (names, ranks) in enumerate(ranked(texts)):
        for name, rank in zip(names, ranks, strict=True):
            if rank in columns:
                columns[rank][row] = name
    return _tidied(columns)


def ranked(texts: Sequence[str]) -> list[tuple[Sequence[str], Sequence[str | None]]]:
    """The names of each lineage as they stand, and their ranks."""
    lineages: list[tuple[Sequence[str], Sequence[str | None]]] = []
    unranked = {}
    for row, text in enumerate(texts):
        taxa = notation.split(text)
        names, ranks = zip(*taxa, strict=True) if taxa else ((), ())
        lineages.append((names, ranks))
        if names and not _states_ranks(ranks):
            while len(names) > 1 and not names[-1]:
                names = names[:-1]
            unranked[row] = names
    for row, ranks in zip(unranked, rank_names(list(unranked.values())), strict=True):
        lineages[row] = (unranked[row], ranks)
    return lineages


def _states_ranks(ranks: Sequence[str | None]) -> bool:
    return ranks[0] is not None or 2 * ranks.count(None) < len(ranks)


def from_columns(cells: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """As `parse`, for a table that has a column for each rank."""
    return _tidied({rank: [notation.taxon(cell).name for cell in cells[rank]] for rank in cells})


def _tidied(columns: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Blank the placeholders, put the genus before a bare epithet, and drop the empty ranks."""
    names = {
        rank: ["" if _is_blank(name) else name for name in columns[rank]]
        for rank in RANKS
        if rank in columns
    }
    if GENUS in names and SPECIES in names:
        names[SPECIES] = list(map(_binomial, names[GENUS], names[SPECIES]))
    return {rank: column for rank, column in names.items() if any(column)}


def _binomial(genus: str, species: str) -> str:
    if not (genus and species[:1].islower()):
        return species
    if species.partition(" ")[0] in ("sp", "sp.", "spp."):
        return ""
    return species if " " in species else f"{genus} {species}"


def are_lineages(texts: Iterable[str]) -> bool:
    """Whether most of these texts are lineages, and not other lists such as 'kinase; membrane'."""
    verdicts = [
        _is_lineage(notation.split(text))
        for text in texts
        if not is_placeholder(text) or notation.separator(text) in text
    ]
    return 2 * sum(verdicts) > len(verdicts)


def _is_lineage(taxa: list[Taxon]) -> bool:
    if len(taxa) < 2:
        return False
    if sum(taxon.rank in RANKS for taxon in taxa) > 1 or stem(taxa[0].name) in DOMAINS + ROOTS:
        return True
    words = [taxon.name for taxon in taxa if taxon.name[:1].isupper()]
    ranks = {rank_by_ending(word, prokaryote=False) for word in words}
    return len(words) > 2 and not ranks.isdisjoint(RANKS)


def join(names: Iterable[str]) -> str:
    """Write the names of a collection's ranks as one text. `split` reads it back.

    >>> join(["Bacteria", "", "Vibrio", ""])
    'Bacteria;;Vibrio'
    """
    return ";".join(names).rstrip(";")


def split(text: str, ranks: Sequence[str]) -> list[str]:
    """A name or "" for each of `ranks`, from what `join` wrote or a lineage in any notation."""
    taxa = notation.split(text)
    parsed = {rank: names[0] for rank, names in parse([text]).items()}
    if DOMAIN not in ranks:
        parsed.setdefault(KINGDOM, parsed.get(DOMAIN, ""))
    elif KINGDOM not in ranks:
        parsed.setdefault(DOMAIN, parsed.get(KINGDOM, ""))
    placed = dict(zip(ranks, (taxon.name for taxon in taxa), strict=False))
    misplaced = any(
        name != placed.get(rank)
        and (rank == SPECIES or rank == rank_by_ending(name, prokaryote=False))
        for rank, name in parsed.items()
        if rank in (ORDER, FAMILY, SPECIES)
    )
    has_blank = not all(taxon.name for taxon in taxa)
    if len(taxa) > len(ranks) or any(taxon.rank for taxon in taxa) or (misplaced and not has_blank):
        return [parsed.get(rank, "") for rank in ranks]
    tidied = _tidied({rank: [name] for rank, name in placed.items()})
    return [tidied[rank][0] if rank in tidied else "" for rank in ranks]


def at_position(text: str, position: int) -> str:
    """The name at this place in a lineage, counted from 1 below the root."""
    names = [taxon.name for taxon in notation.split(text) if stem(taxon.name) not in ROOTS]
    name = names[position - 1] if position <= len(names) else ""
    return "" if is_placeholder(name) else name
