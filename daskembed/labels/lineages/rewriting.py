"""Write corrected lineages in the notation that they came in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from daskembed.labels.lineages import notation
from daskembed.labels.lineages.names import GENUS, RANKS, SPECIES
from daskembed.labels.lineages.parsing import parse, ranked

_CONFIDENCE = re.compile(r"\(\d[\d.]*%?\)\s*$")


@dataclass
class _Written:
    """A lineage as it was written."""

    text: str
    names: dict[str, str]  #: by rank, without the blank ones
    places: dict[str, int]  #: of each rank among the pieces, blank or not

    @property
    def pieces(self) -> list[str]:
        return notation.pieces(self.text)

    @property
    def style(self) -> tuple[str, bool]:
        return notation.separator(self.text), any(notation.split(self.text).ranks)

    def leading_to(self, rank: str) -> list[str]:
        """The piece of a rank, after any subclasses or placeholders just above it."""
        above = [self.places[each] for each in self.names if self.places[each] < self.places[rank]]
        return self.pieces[max(above, default=-1) + 1 : self.places[rank] + 1]


class Rewriter:
    """Rewrites lineages after the example of the others in their collection.

    >>> rewriter = Rewriter(["k__Fungi; f__Mucoraceae; g__Mucor", "k__Fungi; f__; g__"])
    >>> rewriter.rewrite("k__Fungi; f__Mucoraceae; g__Mucor", {"kingdom": "Fungi", "family": "X"})
    'k__Fungi; f__X; g__'
    """

    def __init__(self, texts: Sequence[str]) -> None:
        columns = parse(texts)
        self._written: dict[str, _Written] = {}
        self._examples: dict[tuple[str, ...], _Written] = {}  # a lineage that holds each taxon
        self._epithets = False  # whether species are written without their genus
        for row, (text, taxa) in enumerate(zip(texts, ranked(texts), strict=True)):
            names = {rank: column[row] for rank, column in columns.items() if column[row]}
            ranks = taxa.ranks[: len(taxa.names)]
            places = {rank: place for place, rank in enumerate(ranks) if rank in RANKS}
            written = self._written[text] = _Written(text, names, places)
            for rank in names:
                self._examples.setdefault(_path(names, rank), written)
            if SPECIES in names and names[SPECIES] != taxa.names[places[SPECIES]]:
                self._epithets = True

    def rewrite(self, text: str, names: Mapping[str, str]) -> str:
        """One of the collection's lineages, changed to have these names at their ranks."""
        own = self._written[text]
        names = {rank: names[rank] for rank in RANKS if names.get(rank)}
        if names == own.names:
            return text
        if not own.names:  # it has no notation of its own
            own = next(iter(self._examples.values()), own)
        pieces: list[str] = []
        for rank in names:
            example = self._examples.get(_path(names, rank))
            if _path(own.names, rank) == _path(names, rank):
                pieces += own.leading_to(rank)
            elif example is not None and example.style == own.style:
                pieces += [_CONFIDENCE.sub("", piece) for piece in example.leading_to(rank)]
            else:
                pieces += self._made(own, names, rank, pieces)
        pieces += _padding(own, after=list(names)[-1] if names else None)
        mark = notation.separator(own.text)
        is_bare_name = len(pieces) == 1 and not own.style[1]  # which would not look like a lineage
        is_ended = is_bare_name or (bool(pieces) and own.text.endswith(mark))
        return mark.join(pieces).strip() + (mark if is_ended else "")

    def _made(self, own: _Written, names: dict[str, str], rank: str, above: list[str]) -> list[str]:
        """The pieces for a taxon that no lineage has."""
        name = names[rank]
        if rank == SPECIES and self._epithets:
            name = name.removeprefix(f"{names.get(GENUS)} ")
        higher = [each for each in names if RANKS.index(each) < RANKS.index(rank)]
        blanks = _padding(own, after=higher[-1] if higher else None, before=rank)
        root = [] if above else own.pieces[: min(own.places.values(), default=0)]
        return [*root, *blanks, _piece(own, rank, name, len(above) + len(blanks))]


def _path(names: Mapping[str, str], rank: str) -> tuple[str, ...]:
    return tuple(names.get(each, "") for each in RANKS[: RANKS.index(rank) + 1])


def _padding(own: _Written, after: str | None, before: str | None = None) -> list[str]:
    """Greengenes writes 'g__' for a rank that has no name."""
    between = RANKS[
        RANKS.index(after) + 1 if after else 0 : RANKS.index(before) if before else None
    ]
    if not re.search(r"\b[a-z]__", own.text):
        return []
    return [_piece(own, rank, "", 0) for rank in between if rank in own.places]


def _piece(own: _Written, rank: str, name: str, place: int) -> str:
    """A name, with the spaces and the kind of prefix that the lineage's others have."""
    if notation.states_ranks_after(own.text):
        return f"{name};{rank}"
    model = own.pieces[own.places.get(rank, -1)] if own.pieces else ""
    if label := re.search(r" \([a-z ]+\)$", model):  # UniProt's 'Vibrio (genus)'
        return f" {name}{label[0] if rank in own.places else f' ({rank})'}"
    parts = re.match(r"(\s*)(?:(D_\d+|[a-z]+)(__|[:=]))?", model)
    assert parts is not None  # every part of the pattern is optional
    space, prefix, mark = parts.groups("")
    if prefix.startswith("D_"):
        prefix = f"D_{place}"
    elif prefix and rank not in own.places:
        prefix = rank if len(prefix) > 2 else rank[0]
    return f"{space}{prefix}{mark}{name}"
