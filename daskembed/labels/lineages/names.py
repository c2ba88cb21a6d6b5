"""What the name of a taxon says by itself: its rank, or that it stands in for no name."""

import re
from collections.abc import Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.wording import shown

RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
DOMAIN, KINGDOM, PHYLUM, CLASS, ORDER, FAMILY, GENUS, SPECIES = RANKS
BETWEEN = "between"  # a subclass, tribe or clade, which has no column
SYNONYMS = {"superkingdom": DOMAIN, "division": PHYLUM} | {rank: rank for rank in RANKS}

ROOTS = ("Root", "root", "cellular organisms")
PROKARYOTES = ("Bacteria", "Archaea")
DOMAINS = (*PROKARYOTES, "Eukaryota", "Eukarya", "Viruses")
KINGDOMS = ("Metazoa", "Animalia", "Fungi", "Viridiplantae", "Plantae", "Chromista", "Protozoa")

# Zoology gives its higher ranks no endings, so the commonest are known by name.
_ANIMAL_PHYLA = (
    "Acanthocephala|Annelida|Arthropoda|Brachiopoda|Bryozoa|Chaetognatha|Chordata|Cnidaria"
    "|Ctenophora|Echinodermata|Gastrotricha|Hemichordata|Mollusca|Nematoda|Nemertea|Onychophora"
    "|Platyhelminthes|Porifera|Rotifera|Tardigrada"
)
_ANIMAL_CLASSES = (
    "Actinopterygii|Amphibia|Anthozoa|Arachnida|Aves|Bivalvia|Cephalopoda|Chondrichthyes"
    "|Collembola|Gastropoda|Hydrozoa|Insecta|Malacostraca|Mammalia|Polychaeta"
)
# The endings that the codes of nomenclature prescribe. The first that fits a name decides.
_PROKARYOTE_ENDINGS = {
    KINGDOM: r"\w+ati",
    PHYLUM: r"(Candidatus )?\w+ota",
    CLASS: r"\w+iia",
    ORDER: r"(Candidatus )?[\w-]+ales",
    FAMILY: r"(Candidatus )?\w+aceae",
    BETWEEN: r"\w+idae|\w+(?<!l)ineae|.* (group|complex|subdivisions|cluster)",
}
_OTHER_ENDINGS = {
    KINGDOM: "|".join([*KINGDOMS, r"\w+virae"]),
    PHYLUM: rf"\w+(mycota|phyta|viricota)|{_ANIMAL_PHYLA}",
    CLASS: rf"\w+(mycetes|phyceae|viricetes)|\w+(?<!Saur)opsida|{_ANIMAL_CLASSES}",
    ORDER: r"\w+(ales|iformes)|\w+(?<!Neo)(?<!neo)(?<!aeo)ptera",
    FAMILY: r"\w+(aceae|(?<!mycet)(?<!phyc)idae)",
    GENUS: r"\w+virus",
    BETWEEN: r"\w+(idae|eae|inae|ini|oidea|mycotina|phytina|viria)|.* (group|complex|clade)",
}
_PLACEHOLDER = (
    r"(?i)(^|[ _])(un(classified|cultured|identified|known|assigned|named|determined)|metagenome)"
    r"([^a-z]|$)"
    r"|incertae[ _]sedis$"  # with a number after it, it names one of RDP's groups
    r"|^(n/?a|nan|none|null|other|ambiguous_taxa|environmental samples|no blast hit|[-_.?#]*)$"
    r"|[ _](spp?|bacterium|archaeon)\d{0,3}([^a-z\d]|$)"  # but GTDB's 'sp001234567' is a name
    r"|^(phylum|class|order|family|genus)_"  # the child's name repeated, in MIDORI2
    r"|(?-i:_(X+|ph|cl|or|fa|ge)$)"  # the parent's name repeated, in PR2 and mothur
)


@lru_cache(2**16)
def is_placeholder(name: str) -> bool:
    """Whether this stands where a name is lacking, as 'uncultured' and 'Bacillus sp.' do."""
    return re.search(_PLACEHOLDER, name) is not None


def without_placeholders(names: Sequence[str]) -> list[str]:
    distinct = pa.array(set(names), pa.large_string())
    blank = set(distinct.filter(pc.match_substring_regex(distinct, _PLACEHOLDER)).to_pylist())
    return ["" if name in blank else name for name in names]


def stem(name: str) -> str:
    """Without the suffix that MIDORI, RDP, GTDB and PR2 add, and Greengenes' brackets."""
    return re.sub(r"([_ ](\d+|[A-Z])|:[a-z]+)$", "", name).strip("[]")


def rank_by_ending(name: str, *, prokaryote: bool) -> str | None:
    """The rank that a name's ending gives, BETWEEN, or None if it gives none."""
    endings = _PROKARYOTE_ENDINGS if prokaryote else _OTHER_ENDINGS
    name = stem(name)
    return next((rank for rank, ending in endings.items() if re.fullmatch(ending, name)), None)


def rank_name(rank: str | int) -> str | int:
    """One of RANKS, or a position from 1."""
    name = str(rank).strip().lower()
    if name.isdecimal() and int(name) > 0:
        return int(name)
    if name not in SYNONYMS:
        raise InputError(f"--label-rank {shown(rank)} is not a number or one of {', '.join(RANKS)}")
    return SYNONYMS[name]


def label_rank(ranks: Sequence[str], wanted: str | None = None) -> str:
    """The rank that labels show: the one wanted, or else the deepest above the species.

    >>> label_rank(["kingdom", "family", "species"]), label_rank(["kingdom", "genus"], "domain")
    ('family', 'kingdom')
    """
    if wanted is None:
        return next((rank for rank in reversed(ranks) if rank != SPECIES), SPECIES)
    rank = rank_name(wanted)
    if rank not in ranks:  # references disagree on what to call the highest rank
        rank = {DOMAIN: KINGDOM, KINGDOM: DOMAIN}.get(str(rank), rank)
    if rank not in ranks:
        raise InputError(f"--label-rank {shown(wanted)}: the lineages give {', '.join(ranks)}")
    return str(rank)
