"""Read gene sets: GMT files, GAF annotations, and the OBO ontology that names and joins them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from daskembed.errors import InputError
from daskembed.readers import files
from daskembed.wording import shown

GeneSetSource = files.PathLike | Sequence[files.PathLike] | Mapping[str, Iterable[str]]
_GAF_COLUMNS = 15


@dataclass
class GeneSets:
    """Named sets of genes."""

    members: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    descriptions: dict[str, str] = field(default_factory=dict)
    #: other names of the genes; one that several genes share is of no use
    aliases: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    notes: list[str] = field(default_factory=list)


@dataclass
class _Term:
    name: str = ""
    parents: list[str] = field(default_factory=list)


def read_gene_sets(source: GeneSetSource) -> GeneSets:
    """Read one file or several, each known by its contents; or a dict of lists of genes."""
    sets = GeneSets()
    if isinstance(source, Mapping):
        for name, genes in source.items():
            if isinstance(genes, str):
                raise InputError(f"the set {shown(name)} must be a list of genes, not one text")
            sets.members[str(name)].update(map(str, genes))
        return sets
    paths = [source] if isinstance(source, str | os.PathLike) else list(source)
    annotations: dict[str, set[str]] = defaultdict(set)
    ontology: dict[str, _Term] = {}
    for path in paths:
        text = files.read_content(path)
        if not isinstance(text, str):
            raise InputError(f"{path}: gene sets are read from GMT or GAF text, not a workbook")
        if re.search(r"(?m)^\[Term\]$", text[: 2**20]):
            ontology |= _terms(text)
        elif re.search(r"(?m)^!gaf-version|^([^\t\n]*\t){4}GO:\d{7}\t", text[: 2**16]):
            _read_gaf(str(path), text, annotations, sets)
        else:
            _read_gmt(str(path), text, sets)
    if ontology and not annotations:
        raise InputError("an OBO file holds no genes; give a GAF file with it")
    _add_annotations(annotations, ontology, sets)
    return sets


def _read_gmt(path: str, text: str, sets: GeneSets) -> None:
    """A line for each set: its name, a description and its genes, separated by tabs."""
    found = False
    for line in text.split("\n"):
        name, description, *genes = [cell.strip().strip('"') for cell in f"{line}\t".split("\t")]
        genes = [re.sub(r",[\d.]+$", "", gene) for gene in genes if gene]  # Enrichr adds weights
        if genes and not name.startswith("#"):
            sets.members[name].update(genes)
            sets.descriptions.setdefault(name, description)
            found = True
    if not found:
        raise InputError(
            f"{path}: this is not a GAF or GMT file; each line of a GMT file has a set's name, a "
            "description and its genes, separated by tabs"
        )


def _read_gaf(path: str, text: str, annotations: dict[str, set[str]], sets: GeneSets) -> None:
    """A line for each gene and term. NOT denies the annotation, and ND says that none is known."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("!"):
            continue
        cells = line.split("\t")
        if len(cells) < _GAF_COLUMNS:
            raise InputError(
                f"{path}: line {number} has {len(cells)} of a GAF file's {_GAF_COLUMNS} columns or "
                "more; the file may be cut short"
            )
        _, accession, symbol, qualifiers, term, _, evidence = cells[:7]
        gene = symbol or accession
        for alias in filter(None, (accession, *cells[10].split("|"))):
            sets.aliases[alias].add(gene)
        if "NOT" not in qualifiers.split("|") and evidence != "ND":
            annotations[term].add(gene)


def _terms(text: str) -> dict[str, _Term]:
    """Each term's name, and the terms that it is a kind or a part of."""
    terms = {}
    for stanza in re.findall(r"(?ms)^\[Term\]\n(.*?)(?=^\[|\Z)", text):
        names = re.findall(r"(?m)^name: *(.*)", stanza)
        parents = re.findall(r"(?m)^(?:is_a:|relationship: part_of) +(\S+)", stanza)
        for identifier in re.findall(r"(?m)^id: *(\S+)", stanza):
            terms[identifier] = _Term("".join(names[:1]), parents)
            for former in re.findall(r"(?m)^alt_id: *(\S+)", stanza):
                terms[former] = _Term(parents=[identifier])
    return terms


def _add_annotations(
    annotations: dict[str, set[str]], ontology: dict[str, _Term], sets: GeneSets
) -> None:
    """A gene of a term is a gene of all the terms above it."""
    if annotations and not ontology:
        sets.members.update(annotations)
        sets.notes.append(
            "GO terms have only their numbers and their direct annotations. Give go-basic.obo "
            "as well, for their names and the genes of the terms below them."
        )
        return

    def with_ancestors(identifier: str) -> list[str]:
        found = [identifier]
        for each in found:  # which grows
            found += [p for p in ontology.get(each, _Term()).parents if p not in found]
        return found

    for annotated, genes in annotations.items():
        for identifier in with_ancestors(annotated):
            name = ontology.get(identifier, _Term(identifier)).name
            if name:  # a former number has none
                sets.members[name].update(genes)
                sets.descriptions[name] = identifier
