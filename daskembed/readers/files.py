"""Find files, decompress them within limits, and decode them."""

import glob
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from daskembed.errors import DaskembedError, InputError
from daskembed.readers import limits
from daskembed.wording import counted, listed

PathLike = str | os.PathLike[str]

COMPRESSIONS = {".gz", ".bgz", ".bz2", ".xz", ".zst"}
ZIP, OLD_EXCEL, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
TABLE_SIGNATURES = (ZIP, OLD_EXCEL, PARQUET)
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
# What is taken from a folder. A file that is named outright is known by its contents.
_SEQUENCE_FILE = re.compile(
    r"(?!readme|licen[cs]e|[.~]).+\.(f[anr]?a|fas|fasta|fsa|fst|ffn|frn|mp?fa|afa|pep|seq|fq|fastq"
    r"|gb[kf]?|gbff|genbank|gp|gpff|ape|embl|a[23]m|aln|clustal|clw|st[ok]|sth|stockholm|phy(lip)?"
    r"|nex(us)?|msf|pir|xml|sbol|rdf|[ct]sv|tab|txt|xls[xmb]?|ods|parquet|pq)"
    r"(\.(b?gz|bz2|xz|zst))?",
    re.IGNORECASE,
)


def stem(path: PathLike) -> str:
    """The file's name without the extensions of its format and compression."""
    path = Path(path)
    return Path(path.stem).stem if path.suffix.lower() in COMPRESSIONS else path.stem


def find_files(sources: Iterable[PathLike], notes: list[str]) -> list[Path]:
    """Expand folders and wildcards, and add to `notes` which files of a folder are not data."""
    found: dict[str, Path] = {}
    for source in sources:
        path = Path(source).expanduser()
        with reading(path, "file"):
            matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
            if not matches:
                raise InputError(f"{path}: no such file or folder")
            for match in matches:
                for file in _files_in(match, notes) if match.is_dir() else [match]:
                    found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _files_in(folder: Path, notes: list[str]) -> list[Path]:
    taken, passed = [], []
    for path in sorted(folder.rglob("*")):
        inner = path.relative_to(folder)
        if any(part.startswith(".") for part in inner.parts[:-1]) or not path.is_file():
            continue
        if _SEQUENCE_FILE.fullmatch(path.name) or _begins_like_sequences(path):
            taken.append(path)
        else:
            passed.append(inner.as_posix())
    if not taken:
        raise InputError(f"{folder}: the folder holds no sequence files")
    if passed:
        notes.append(f"{folder}: passed over {counted(len(passed), 'file')} ({listed(passed)}).")
    return taken


def _begins_like_sequences(path: Path) -> bool:
    """For a FASTA or GenBank file with an unusual extension. A backup is not taken again."""
    if re.search(r"(?i)^(readme|[.~#])|(~|\.(bak|old|orig|md|qual))$", path.name):
        return False
    with path.open("rb") as file:
        return re.match(rb">.*\n[A-Za-z-]{4}|LOCUS  ", file.read(4096)) is not None


def stream(text: str) -> io.TextIOWrapper:
    """Unlike StringIO, this takes one byte for each letter."""
    return io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8")


@contextmanager
def reading(name: object, kind: str) -> Iterator[None]:
    """Report in one line whatever a library raises on a damaged file. Each has its own errors."""
    try:
        yield
    except (DaskembedError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise InputError(f"{name}: no such file") from error
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(f"{name}: cannot be opened: {error.strerror}") from error
    except Exception as error:
        cause = ascii(" ".join(str(error).split())[:120])[1:-1]
        raise InputError(f"{name}: the {kind} may be damaged or cut short ({cause})") from error


def read_bytes(path: PathLike) -> bytes:
    from xopen import xopen

    path = Path(path).expanduser()
    buffer = io.BytesIO()
    with reading(path, "file"), path.open("rb") as raw, xopen(raw, "rb", threads=0) as stream:
        limit = limits.decompressed_bytes(path.stat().st_size)
        limit = limit if path.is_file() else limits.FILE_BYTES  # a pipe has no size
        limits.check(str(path), path.stat().st_size, limit, "bytes")
        while block := stream.read(2**22):
            buffer.write(block)
            limits.check(str(path), buffer.tell(), limit, "decompressed bytes")
    return buffer.getvalue()


def read_content(path: PathLike) -> str | bytes:
    """The text of a file with plain line ends, or its bytes if it is a workbook or Parquet."""
    import chardet

    data = read_bytes(path)
    if data.startswith(TABLE_SIGNATURES):
        return data
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    text = data.decode(found["encoding"] or "latin-1", errors="replace")
    del data
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", text[:1000])) > 2:
        raise InputError(f"{path}: this is a binary file, not text, a workbook or Parquet")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "")  # the padding of fixed-width exports
    if "```" in text[:10]:  # pasted from a chat or a README
        text = re.sub(r"(?m)^```.*\n?", "", text)
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    if re.match(r"\s*<(!doctype html|html)", text, re.IGNORECASE):
        raise InputError(f"{path}: this is a web page, not data; download the file itself")
    return text
