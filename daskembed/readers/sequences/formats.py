"""Parse FASTA, FASTQ, GenBank, EMBL, SBOL 2, alignments and Biopython records."""

import io
import re
import warnings
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from daskembed.errors import InputError
from daskembed.readers import files, limits
from daskembed.readers.labelling import joined_header
from daskembed.readers.tables.table import TEXT, Table

# Biopython's name for each format, and how its files begin.
_ALIGNMENTS = {
    "clustal": r"CLUSTAL|(MUSCLE|PROBCONS|MSAPROBS|Kalign).* alignment",
    "stockholm": r"# STOCKHOLM",
    "msf": r"PileUp|!![AN]A_MULTIPLE_ALIGNMENT",
    "nexus": r"(?i:#NEXUS)",
    "pir": r">(P1|F1|[DR][LC]|N[13]|XX);[^=\n]*\n(?!>).*\n[^>*]*\*",  # not FASTA's `>P1;size=2`
}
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


@dataclass
class RawSequences:
    """One source's records before cleaning."""

    sequences: list[str]
    ids: pa.Array | None
    others: Table
    notes: list[str] = field(default_factory=list)
    tabular: bool = False  # so perhaps cut short by a spreadsheet
    derived: dict[str, pa.Array] = field(default_factory=dict)  # columns of the reader's own


def parse_file(path: files.PathLike) -> RawSequences | str | bytes:
    """The records of a file in one of the sequence formats, or else its content."""
    name, content = str(path), files.read_content(path)
    if isinstance(content, bytes):
        return content
    head = content[:20_000]
    if re.match(r"\s*@.*\n[A-Za-z.\s*-]*(\n\+|\Z)", head):
        return _fastq(name, content)
    for kind, opening in _ALIGNMENTS.items():
        if re.match(rf"\s*(?:{opening})", content):
            return _by_biopython(name, content, kind)
    if head.lstrip().upper().startswith("#MEGA"):
        raise InputError(f"{name}: MEGA's own format is not read; export the alignment as FASTA")
    if shape := re.match(r"\s*[1-9]\d*[ \t]+([1-9]\d*)[ \t]*\n\s*\S.*[A-Za-z?-]\s*\n", head):
        return _phylip(name, content, int(shape[1]))
    if (start := re.search(r"(?m)^ *>", head)) and _is_preamble(name, head[: start.start()]):
        blocks = _fasta_blocks(content, start.end())
        del content  # so that memory never holds both the whole text and all its sequences
        return _fasta(name, blocks)
    if re.search(r"(?m)^LOCUS  ", head):
        return _flat_file(name, content, "genbank")
    if re.match(r"\s*ID   .*\n(XX|AC)", head):
        return _flat_file(name, content, "swiss" if re.match(r".* AA\.\n", head) else "embl")
    if re.match(r"\s*<(\?xml|rdf:)", head):
        return _sbol(name, content)
    return content


def _is_preamble(name: str, text: str) -> bool:
    """Whether what stands before the first '>' is comments or a title, and not a table."""
    lines = [line for line in text.split("\n") if line.strip() and line[0] not in "#;!"]
    if any(re.fullmatch(r"[A-Z*-]{12,}|[acgtun-]+|[ACGTUN-]+", line.strip()) for line in lines):
        if not any(re.search(r"[,;\t]", line) for line in lines):
            raise InputError(f"{name}: the first sequence has no '>' line above it")
        return False
    return len(lines) < 4 and not any(re.search(r"\t|[,;]\S", line) for line in lines)


def _fasta_blocks(text: str, start: int) -> deque[str]:
    """Runs of whole records, each without its first '>'."""
    blocks: deque[str] = deque()
    while (stop := text.find("\n>", start + 2**20)) >= 0:
        blocks.append(text[start:stop])
        start = stop + 2
    blocks.append(text[start:])
    return blocks


def _fasta(name: str, blocks: deque[str]) -> RawSequences:
    headers: list[pa.Array] = []
    sequences: list[str] = []
    while blocks:
        block = re.sub(r"\n[;#].*", "", blocks.popleft())
        records = [record.partition("\n") for record in re.split(r"\n[ \t\ufeff]*>", block)]
        headers.append(pa.array([header for header, _, _ in records], TEXT))
        sequences += [body.replace("\n", " " if " " in body else "") for _, _, body in records]
        limits.check(name, len(sequences), limits.RECORDS, "records")
    return _with_headers(name, pa.concat_arrays(headers), sequences)


def _fastq(name: str, text: str) -> RawSequences:
    from Bio.SeqIO.QualityIO import FastqGeneralIterator

    headers, sequences = [], []
    with files.reading(name, "FASTQ file"):
        for header, sequence, _ in FastqGeneralIterator(_stream(text.lstrip())):
            headers.append(header)
            sequences.append(sequence)
    return _with_headers(name, pa.array(headers, TEXT), sequences)


def _stream(text: str) -> io.TextIOWrapper:
    """Unlike StringIO, this takes one byte for each letter."""
    return io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8")


def _with_headers(name: str, headers: pa.Array, sequences: list[str]) -> RawSequences:
    """A header's first word is the ID, and the rest is the description."""
    parts = pc.extract_regex(pc.utf8_trim_whitespace(headers), r"(?P<id>\S*)\s*(?P<rest>.*)")
    others = _filled_columns(name, {"description": parts.field("rest")})
    raw = RawSequences(sequences, parts.field("id").cast(TEXT), others)
    plain = pc.equal(headers, joined_header(raw.ids, parts.field("rest")))
    if not pc.all(plain).as_py():
        raw.derived["header"] = pc.if_else(plain, pa.scalar("", TEXT), headers)
    return raw


def _filled_columns(name: str, columns: dict[str, Any]) -> Table:
    table = Table(name, list(columns), [pa.array(cells, TEXT) for cells in columns.values()])
    return table.select([i for i in range(len(columns)) if table.sample(i)])


def _flat_file(name: str, text: str, kind: str) -> RawSequences:
    if not text.rstrip().endswith("//"):
        raise InputError(f"{name}: the file is cut short: its last record does not end with '//'")
    return _by_biopython(name, text, kind)


def _phylip(name: str, text: str, width: int) -> RawSequences:
    """The file does not say which dialect it is, but only one gives rows of its stated width."""
    for dialect in "phylip-relaxed", "phylip", "phylip-sequential":
        with suppress(InputError):
            found = _by_biopython(name, text, dialect)
            if set(map(len, found.sequences)) == {width}:
                return found
    raise InputError(f"{name}: this looks like PHYLIP, but its rows are not {width} letters long")


def _by_biopython(name: str, text: str, kind: str) -> RawSequences:
    from Bio import BiopythonParserWarning, SeqIO

    with files.reading(name, "file"), warnings.catch_warnings():
        # Editors write loose LOCUS lines and features, neither of which is used here.
        warnings.simplefilter("ignore", BiopythonParserWarning)
        return from_biopython(name, SeqIO.parse(_stream(text.lstrip()), kind))


def from_biopython(name: str, records: Iterable[Any]) -> RawSequences:
    sequences, ids = [], []
    columns: dict[str, list[str]] = {"description": [], "organism": [], "taxonomy": []}
    for record in records:
        sequences.append(str(record.seq) if record.seq is not None and record.seq.defined else "")
        known = [each for each in (record.id, record.name) if each and each[0] not in "<."]
        ids.append(known[0] if known else "")
        description = record.description.removeprefix("<unknown description>")
        columns["description"].append(f"{description} ".removeprefix(f"{record.id} ").strip())
        columns["organism"].append(record.annotations.get("organism", "").strip("."))
        columns["taxonomy"].append("; ".join(record.annotations.get("taxonomy", [])))
    return RawSequences(sequences, pa.array(ids, TEXT), _filled_columns(name, columns))


def _sbol(name: str, text: str) -> RawSequences:
    """One record for each component, and for each sequence that belongs to none."""
    from xml.etree import ElementTree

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
    return RawSequences(sequences, pa.array(ids, TEXT), _filled_columns(name, columns))


def _elements(sequence: Any) -> str:
    encoding = sequence.find(f"{_SBOL}encoding")
    is_molecule = encoding is not None and "smiles" in encoding.get(f"{_RDF}resource", "").lower()
    return "" if is_molecule else sequence.findtext(f"{_SBOL}elements", "")


def _role(uris: list[str]) -> str:
    terms = [re.split(r"[/#=]", uri)[-1] for uri in uris]
    return next((_ROLES[term] for term in terms if term in _ROLES), terms[0] if terms else "")
