"""Parse SBOL 2, the XML of synthetic biology's parts."""

import re
from xml.etree import ElementTree

import pyarrow as pa

from daskembed.errors import InputError
from daskembed.readers import files
from daskembed.readers.sequences.raw import RawSequences, filled_columns
from daskembed.readers.tables.table import TEXT

_SBOL = "{http://sbols.org/v2#}"
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_TERMS = "{http://purl.org/dc/terms/}"
_ROLES = {
    "SO:0000057": "operator",
    "SO:0000139": "ribosome entry site",
    "SO:0000141": "terminator",
    "SO:0000155": "plasmid",
    "SO:0000167": "promoter",
    "SO:0000280": "engineered gene",
    "SO:0000316": "CDS",
    "SO:0000704": "gene",
    "SO:0000804": "engineered region",
}


def read_sbol(name: str, text: str) -> RawSequences:
    """One record for each component, and for each sequence that belongs to none."""
    if "<!ENTITY" in text:
        raise InputError(f"{name}: XML that declares entities is not read; save it as plain SBOL 2")
    with files.reading(name, "XML file"):
        root = ElementTree.fromstring(text.lstrip())
    by_uri = {each.get(f"{_RDF}about"): each for each in root.iter(f"{_SBOL}Sequence")}
    if not by_uri:
        raise InputError(f"{name}: this XML file holds no SBOL 2 sequences")

    def links(element: ElementTree.Element, tag: str) -> list[str]:
        return [each.get(f"{_RDF}resource", "") for each in element.findall(_SBOL + tag)]

    pairs = [
        (part, next((by_uri[uri] for uri in links(part, "sequence") if uri in by_uri), None))
        for part in root.iter(f"{_SBOL}ComponentDefinition")
    ]
    used = {sequence for _, sequence in pairs}
    pairs += [(sequence, sequence) for sequence in by_uri.values() if sequence not in used]
    parts = [part for part, _ in pairs]
    uris = [part.get(f"{_RDF}about", "") for part in parts]
    ids = [part.findtext(f"{_SBOL}displayId") or uri for part, uri in zip(parts, uris, strict=True)]
    columns = {
        "role": [_role(links(part, "role")) for part in parts],
        "name": [part.findtext(f"{_TERMS}title", "") for part in parts],
        "description": [part.findtext(f"{_TERMS}description", "") for part in parts],
        "uri": uris,
    }
    sequences = ["" if each is None else _elements(each) for _, each in pairs]
    return RawSequences(sequences, pa.array(ids, TEXT), filled_columns(name, columns))


def _elements(sequence: ElementTree.Element) -> str:
    encoding = sequence.find(f"{_SBOL}encoding")
    is_molecule = encoding is not None and "smiles" in encoding.get(f"{_RDF}resource", "").lower()
    return "" if is_molecule else sequence.findtext(f"{_SBOL}elements", "")


def _role(uris: list[str]) -> str:
    terms = [re.split(r"[/#=]", uri)[-1] for uri in uris]
    return next((_ROLES[term] for term in terms if term in _ROLES), terms[0] if terms else "")
