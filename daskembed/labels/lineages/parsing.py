"""Parse the lineages of a collection into named ranks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from daskembed.labels.lineages import notation
from daskembed.labels.lineages.names import (
    DOMAIN,
    DOMAINS,
    FAMILY,
    GENUS,
    KINGDOM,
    KINGDOMS,
    ORDER,
    RANKS,
    ROOTS,
    SPECIES,
    is_placeholder,
    rank_by_ending,
    stem,
    without_placeholders,
)
from daskembed.labels.lineages.notation import Taxa
from daskembed.labels.lineages.ranking import rank_names

_PADDING = ("", "None", "NA")


def parse(texts: Sequence[str]) -> dict[str, list[str]]:
    """For each rank that any lineage names, highest first, every lineage's name or "".

    Give the whole collection at once: what one lineage leaves open, the others settle.

    >>> parse(["k__Fungi; g__Mucor; s__mucedo", "k__Fungi; g__unidentified; s__"])
    {'kingdom': ['Fungi', 'Fungi'], 'genus': ['Mucor', ''], 'species': ['Mucor mucedo', '']}
    """
    columns = {rank: [""] * len(texts) for rank in RANKS}
    for row, (names, ranks) in enumerate(ranked(texts)):
        for name, rank in zip(names, ranks, strict=False):
            if rank in columns:
                columns[rank][row] = name
    return _tidied(columns)


def ranked(texts: Sequence[str]) -> Iterator[Taxa]:
    """The names of each lineage as they stand, and their ranks."""
    stated, unranked = {}, []
    for row, text in enumerate(texts):
        names, ranks = taxa = notation.split(text)
        if (
            not names
            or ranks[0] is not None
            or 2 * ranks.count(None) < len(ranks)
            or _is_remark(names)
        ):
            stated[row] = taxa
            continue
        while len(names) > 1 and names[-1] in _PADDING:
            names = names[:-1]
        unranked.append(names)
    found = map(Taxa, unranked, rank_names(unranked))
    return (stated[row] if row in stated else next(found) for row in range(len(texts)))


def _is_remark(names: Sequence[str]) -> bool:
    """One name that is no highest taxon, such as 'No hit'."""
    return len(names) == 1 and stem(names[0]) not in DOMAINS + KINGDOMS


def from_columns(cells: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """As `parse`, for a table that has a column for each rank."""
    return _tidied({rank: [notation.taxon(cell).name for cell in cells[rank]] for rank in cells})


def _tidied(columns: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Blank the placeholders, put the genus before a bare epithet, and drop the empty ranks."""
    names = {rank: without_placeholders(columns[rank]) for rank in RANKS if rank in columns}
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
    lineages = [notation.split(text) for text in texts]
    named = [taxa for taxa in lineages if not all(map(is_placeholder, taxa.names))]
    return 2 * sum(map(_is_lineage, named)) > len(named)


def _is_lineage(taxa: Taxa) -> bool:
    if len(taxa.names) < 2:
        return False
    if sum(rank in RANKS for rank in taxa.ranks) > 1 or stem(taxa.names[0]) in DOMAINS + ROOTS:
        return True
    words = [name for name in taxa.names if name[:1].isupper()]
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
    placed = dict(zip(ranks, taxa.names, strict=False))
    misplaced = any(
        name != placed.get(rank)
        and (rank == SPECIES or rank == rank_by_ending(name, prokaryote=False))
        for rank, name in parsed.items()
        if rank in (ORDER, FAMILY, SPECIES)
    )
    has_blank = not all(taxa.names)
    if len(taxa.names) > len(ranks) or any(taxa.ranks) or (misplaced and not has_blank):
        return [parsed.get(rank, "") for rank in ranks]
    tidied = _tidied({rank: [name] for rank, name in placed.items()})
    return [tidied[rank][0] if rank in tidied else "" for rank in ranks]


def at_position(text: str, position: int) -> str:
    """The name at this place in a lineage, counted from 1 below the root."""
    names = [name for name in notation.split(text).names if stem(name) not in ROOTS]
    name = names[position - 1] if position <= len(names) else ""
    return "" if is_placeholder(name) else name
