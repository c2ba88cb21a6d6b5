"""Tell the formats of sequence files apart, and read those that Biopython knows."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import pyarrow as pa

from daskembed.errors import InputError
from daskembed.readers import files
from daskembed.readers.sequences import fasta
from daskembed.readers.sequences.raw import RawSequences, filled_columns
from daskembed.readers.sequences.sbol import read_sbol
from daskembed.readers.tables.table import TEXT

if TYPE_CHECKING:
    from Bio.SeqRecord import SeqRecord

# Biopython's name for each format, and how its files begin.
_ALIGNMENTS = {
    "clustal": r"CLUSTAL|(MUSCLE|PROBCONS|MSAPROBS|Kalign).* alignment",
    "stockholm": r"# STOCKHOLM",
    "msf": r"PileUp|!![AN]A_MULTIPLE_ALIGNMENT",
    "nexus": r"(?i:#NEXUS)",
    "pir": r">(P1|F1|[DR][LC]|N[13]|XX);[^=\n]*\n(?!>).*\n[^>*]*\*",  # not FASTA's `>P1;size=2`
}
_NOT_READ = {
    r"\A\s*(?i:#MEGA)": "MEGA's own format is not read; export the alignment as FASTA",
    r"[<\"]http://sbols\.org/v3#": "SBOL 3 is not read; convert it to SBOL 2, GenBank or FASTA",
    r"\A@(HD|SQ)\t": "SAM is not read; convert it with `samtools fasta`",
}
_LOCUS = re.compile(r"(?m)^LOCUS +(?P<name>.*?) *(?P<size>\d+) +(?P<unit>bp|aa)\b.*")
# What editors call a molecule that has been given no name.
_NAMELESS = re.compile(r"exported( file)?|untitled\d*|new_dna|unknown|unnamed|\.?", re.IGNORECASE)


def parse_file(path: files.PathLike) -> RawSequences | str | bytes:
    """The records of a file in one of the sequence formats, or else its content."""
    name, content = str(path), files.read_content(path)
    if isinstance(content, bytes):
        return content
    head = content[:20_000]
    for sign, advice in _NOT_READ.items():
        if re.search(sign, head):
            raise InputError(f"{name}: {advice}")
    if re.match(r"\s*@.*\n[A-Za-z.\s*-]*(\n\+|\Z)", head):
        return fasta.read_fastq(name, content)
    for kind, opening in _ALIGNMENTS.items():
        if re.match(rf"\s*(?:{opening})", content):
            return _by_biopython(name, content, kind)
    if shape := re.match(r"\s*[1-9]\d*[ \t]+([1-9]\d*)[ \t]*\n\s*\S.*[A-Za-z?-]\s*\n", head):
        return _phylip(name, content, int(shape[1]))
    if (start := fasta.fasta_start(name, head)) is not None:
        blocks = fasta.fasta_blocks(content, start)
        del content  # so that memory never holds both the whole text and all its sequences
        return fasta.read_fasta(name, blocks)
    if re.search(r"(?m)^LOCUS  ", head):
        return _genbank(name, content)
    if re.match(r"\s*ID   .*\n(XX|AC)", head):
        return _flat_file(name, content, "swiss" if re.match(r".* AA\.\n", head) else "embl")
    if re.match(r"\s*<(\?xml|rdf:)", head):
        return read_sbol(name, content)
    if fasta.alternates(head):
        return fasta.read_alternating(name, content)
    return content


def _genbank(name: str, text: str) -> RawSequences:
    """Editors and annotators write LOCUS lines that Biopython refuses, so each is set in order."""
    loci: list[re.Match[str]] = []

    def standard(locus: re.Match[str]) -> str:
        loci.append(locus)
        size, unit = locus["size"][-9:], locus["unit"]
        kind = "DNA" if unit == "bp" else "   "
        return f"LOCUS       {'.':<16} {size:>11} {unit}    {kind}     linear   UNK 01-JAN-1980"

    raw = _flat_file(name, _LOCUS.sub(standard, text), "genbank")
    if len(loci) == len(raw.sequences) and raw.ids is not None:
        names = map(_locus_name, loci, raw.sequences)
        ids = [given or own for given, own in zip(raw.ids.to_pylist(), names, strict=True)]
        ids = ["" if _NAMELESS.fullmatch(each) else each for each in ids]
        raw.ids = pa.array([files.stem(name)] if ids == [""] else ids, TEXT)
    return raw


def _locus_name(locus: re.Match[str], sequence: str) -> str:
    """A long name runs into the length that follows it."""
    if locus.end("name") < locus.start("size"):
        return locus["name"]
    return (locus["name"] + locus["size"]).removesuffix(str(len(sequence)))


def _flat_file(name: str, text: str, kind: str) -> RawSequences:
    if not text.rstrip().endswith("//"):
        raise InputError(f"{name}: the file is cut short: its last record does not end with '//'")
    raw = _by_biopython(name, text, kind)
    if len(raw.sequences) < (ends := len(re.findall(r"(?m)^// *$", text))):
        raise InputError(f"{name}: only {len(raw.sequences):,} of its {ends:,} records can be read")
    return raw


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
        return from_biopython(name, SeqIO.parse(files.stream(text.lstrip()), kind))


def from_biopython(name: str, records: Iterable["SeqRecord"]) -> RawSequences:
    sequences, ids = [], []
    columns: dict[str, list[str]] = {"description": [], "organism": [], "taxonomy": []}
    for record in records:
        sequences.append(str(record.seq) if record.seq is not None and record.seq.defined else "")
        known = [each for each in (record.id, record.name) if each and each[0] not in "<."]
        ids.append(known[0] if known else "")
        description = record.description.removeprefix("<unknown description>")
        columns["description"].append(f"{description} ".removeprefix(f"{record.id} ").strip())
        columns["organism"].append(str(record.annotations.get("organism", "")).strip("."))
        taxa: object = record.annotations.get("taxonomy", [])
        columns["taxonomy"].append("; ".join(taxa) if isinstance(taxa, list) else str(taxa))
    others = filled_columns(name, columns)
    return RawSequences(sequences, pa.array(ids, TEXT), others, has_headers=True)
