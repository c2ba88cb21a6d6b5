"""Split delimited text into cells. Nothing here gives a cell a meaning or a type."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest

import pyarrow as pa

from daskembed.errors import InputError
from daskembed.readers import limits

HEAD_ROWS = 200  # how far down the header may be


def guess_delimiter(text: str) -> str:
    """The separator that splits most rows, and most evenly."""
    head = re.sub(r'"[^"]*"', "x", text[: 2**20])
    lines = [line for line in head.split("\n", 2 * HEAD_ROWS)[: 2 * HEAD_ROWS] if line.strip()]
    lines = [line for line in lines if line[0] not in "#!"] or lines or [""]

    def score(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        return counts.total() + max(counts.values(), default=0)

    best = max("\t;,|", key=score)
    # An ID and its lineage, 'x,Bacteria;Bacillota', unlike the decimal commas of 'x;1,5;2,5'.
    if best == ";" and score(",") == score(";") and re.match(r"[^;,]*,[^\d,][^,]*$", lines[-1]):
        return ","
    if score(best) > len(lines) * 0.8:
        return best
    lines = lines[1:] or lines
    spaced = sum(" " in line.strip() for line in lines) > len(lines) * 0.8
    # Blocks of letters, as in 'ACGTACGTAC GTACGT', are one sequence.
    in_blocks = re.compile(r"(\d+ )?([A-Z *.-]+|[ACGTUNacgtun .-]+)\d*")
    if spaced and not all(in_blocks.fullmatch(line.strip()) for line in lines):
        return " "
    return "\t" if "\t" in head else best


def split(name: str, text: str) -> tuple[list[list[str]], list[pa.Array], str]:
    """The first rows as they were written, the rest as columns, and the separator."""
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text):  # a hint for Excel
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = guess_delimiter(text)
    if delimiter == " ":
        text = "\n".join(line.strip() for line in text.split("\n"))
    if '" ' in text and _well_quoted(text, delimiter) < len(text):
        text = re.sub(rf'" +(?=[{re.escape(delimiter)}\n]|$)', '"', text)
    csv.field_size_limit(2**31 - 1)
    try:
        return *_split(name, text, delimiter, csv.QUOTE_MINIMAL), delimiter
    except csv.Error as error:
        if delimiter == "\t":  # few programs quote tab-separated text, so the quote is text
            return *_split(name, text, delimiter, csv.QUOTE_NONE), delimiter
        line = text.count("\n", 0, _well_quoted(text, delimiter)) + 1
        raise InputError(f"{name}: line {line} has a quote that is not closed properly") from error


def _split(
    name: str, text: str, delimiter: str, quoting: int
) -> tuple[list[list[str]], list[pa.Array]]:
    stream = io.TextIOWrapper(io.BytesIO(data := text.encode(errors="replace")), "utf-8")
    reader = csv.reader(
        stream,
        delimiter=delimiter,
        quoting=quoting,  # type: ignore[arg-type]
        skipinitialspace=True,
        strict=True,
    )
    head = list(islice(reader, HEAD_ROWS))
    plain = delimiter != " " and ('"' not in text or _well_quoted(text, delimiter) == len(text))
    if len(head) == HEAD_ROWS and plain:
        start = 0
        for _ in range(reader.line_num):
            start = data.find(b"\n", start) + 1 or len(data)
        try:
            return head, _even_columns(pa.py_buffer(data)[start:], delimiter, len(head[-1]))
        except pa.ArrowInvalid:
            pass  # rows of several lengths, which only the slower reader takes
    return head, as_columns(name, reader)


def _well_quoted(text: str, delimiter: str) -> int:
    """How far every quote opens or closes a whole cell."""
    inner = rf"[^{re.escape(delimiter)}\n]"
    match = re.match(rf'(?:[^"]*+(?<!{inner})"(?:[^"]++|"")*+"(?!{inner}))*+[^"]*+', text)
    return match.end() if match else 0


def _even_columns(data: pa.Buffer, delimiter: str, width: int) -> list[pa.Array]:
    from pyarrow import csv as arrow_csv

    names = [str(number) for number in range(width or 1)]
    table = arrow_csv.read_csv(
        data,
        arrow_csv.ReadOptions(column_names=names, block_size=2**25, use_threads=False),
        arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    return [column.combine_chunks() for column in table.columns]


def as_columns(name: str, rows: Iterable[Sequence[str]]) -> list[pa.Array]:
    """Columns of text, with short rows padded."""
    rows = list(rows)
    cells = len(rows) * max(map(len, rows), default=0)
    limits.check(name, cells, max(limits.SHEET_CELLS, 10 * sum(map(len, rows))), "cells")
    return [pa.array(cells, pa.large_string()) for cells in zip_longest(*rows, fillvalue="")]
