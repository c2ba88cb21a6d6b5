"""The `daskembed` command. Nothing heavy is imported until a command runs."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from daskembed import DaskembedError, __version__
from daskembed.cli import curation, grouping, jobs, results, steps
from daskembed.cli.generating import command
from daskembed.cli.terminal import plain

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for function in (
    *(jobs.demo, jobs.sequences, jobs.expression),
    *(
        steps.embed,
        steps.cluster,
        steps.enrich,
        grouping.group,
        steps.audit,
        steps.add,
        results.compare,
    ),
    *(curation.edit, curation.classify),
    *(results.info, results.search, results.export, results.report, results.view),
):
    app.command()(command(function))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"daskembed {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn a collection of sequences or expression profiles into a map to inspect and correct.

    \b
    Examples:
      daskembed demo
      daskembed sequences parts.fasta -o parts.zarr
      daskembed expression timecourse.tsv -o genes.zarr
      daskembed view parts.zarr
    """


def main() -> None:
    """Exit with 0, or 1 for a failure, 2 for a wrong command line and 130 for Ctrl-C."""
    gc.set_threshold(200_000)  # by default, collecting takes a tenth of a short command
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # Dask logs its own tracebacks for what `main` then says in one line.
    logging.getLogger("distributed.client").disabled = True
    try:
        app(prog_name="daskembed")
    except (DaskembedError, OSError) as error:
        sys.exit(f"error: {plain(error)}")
    except MemoryError:
        sys.exit("error: out of memory; run again with --memory-limit set to what is free")
