"""What every command does around its work: logging, progress, where it runs, and printing."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

import daskembed as de

# Options that say how a command runs or prints, and not what it computes.
_HANDLED = {"workers", "scheduler", "memory_limit", "quiet", "json", "report"}
_PATHS = {"files", "file", "store", "output", "folder", "query"}


def plain(text: Any) -> str:
    """Users' text on one line, with nothing that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        prefix = "\x1b[K" * sys.stderr.isatty() + prefix  # over the progress bar
        for line in record.getMessage().split("\n"):
            print(prefix + plain(line), file=sys.stderr, flush=True)


@contextmanager
def working(context: typer.Context) -> Iterator[dict[str, Any]]:
    """Set up a command's work, and give the options that the user passed for the library."""
    given = {name: value for name, value in context.params.items() if value is not None}
    log = logging.getLogger("daskembed")
    log.handlers[:], log.propagate = [_Notes()], False
    log.setLevel(logging.WARNING if given.get("quiet") else logging.INFO)
    options = {name: value for name, value in given.items() if name not in _HANDLED | _PATHS}
    if "n_neighbors" in options:
        (options["n_neighbors"],) = _numbers(options["n_neighbors"], "--n-neighbors", 1)
    if "costs" in options:
        options["costs"] = _numbers(options["costs"], "--costs", 3)
    with ExitStack() as stack:
        where = {
            name: given[name] for name in ("workers", "scheduler", "memory_limit") if name in given
        }
        if where:
            stack.enter_context(de.computing(**where))
        silent = de.progress.listening(lambda step, share: None)
        stack.enter_context(silent if given.get("quiet") else de.progress.shown(in_logs=True))
        try:
            yield options
        except KeyboardInterrupt:
            print("\nStopped. Run the same command again to resume.", file=sys.stderr)
            raise typer.Exit(130) from None


def _numbers(text: Any, option: str, count: int) -> list[float]:
    try:
        numbers = [
            int(part) if part.strip().isdigit() else float(part) for part in str(text).split(",")
        ]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise typer.BadParameter(f"expected {count} number(s), not {text!r}", param_hint=option)
    return numbers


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
