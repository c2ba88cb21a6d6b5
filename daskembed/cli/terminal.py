"""What every command does around its work: logging, progress and printing."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

import daskembed as de
from daskembed.pipeline.options.declaring import Options, option


class Quiet(Options):
    quiet: bool = option(False, help="Print only errors and warnings.", flags=("--quiet", "-q"))


class Printing(Quiet):
    json: bool = option(False, help="Print the result as JSON.")


def plain(text: Any) -> str:
    """Users' text on one line, with nothing that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        if sys.stderr.isatty():
            prefix = f"\r\x1b[K{prefix}"  # over the progress bar
        for line in record.getMessage().split("\n"):
            print(prefix + plain(line), file=sys.stderr, flush=True)


@contextmanager
def working(quiet: bool) -> Iterator[None]:
    """Show a command's notes and progress, and end it cleanly on Ctrl-C."""
    log = logging.getLogger("daskembed")
    log.handlers[:], log.propagate = [_Notes()], False
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    with (
        de.progress.listening(lambda step, share: None)
        if quiet
        else de.progress.shown(in_logs=True)
    ):
        try:
            yield
        except KeyboardInterrupt:
            print("\nStopped. Run the same command again to resume.", file=sys.stderr)
            raise typer.Exit(130) from None


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(table: Any, as_json: bool) -> None:
    if as_json:
        print(table.to_json(orient="records", indent=2))
    else:
        print("\n".join(aligned([list(table.columns), *table.itertuples(index=False)])))


def aligned(rows: list[Any]) -> list[str]:
    cells = [[cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def cell(value: Any) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:.3f}" if "float" in type(value).__name__ else plain(value)
