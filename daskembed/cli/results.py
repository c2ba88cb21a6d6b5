"""The commands that read a store."""

from importlib.util import find_spec
from typing import Annotated

import typer

import daskembed as de
from daskembed.cli import options as o
from daskembed.cli.summary import describe
from daskembed.cli.terminal import aligned, plain, print_json, print_table, working


def info(store: o.StoreArgument, json: o.Json = False) -> None:
    """Show what a store holds, and how it was made."""
    opened = de.open(store, unfinished=True)
    if json:
        print_json(opened.info())
        return
    facts = [("store", opened.path), ("kind", opened.kind)]
    facts += [("input", ", ".join(batch["files"]) or "from Python") for batch in opened.inputs]
    made = {"settings": opened.settings}
    made |= {
        n: r["parameters"] for n, r in opened.results.items() if n.startswith(("maps", "clusters"))
    }
    for name, parameters in made.items():
        facts.append((name, ", ".join(f"{k}={v}" for k, v in parameters.items() if v is not None)))
    print("\n".join([*aligned(facts), *describe(opened)]))


def search(
    context: typer.Context,
    store: o.StoreArgument,
    query: Annotated[str, typer.Argument(help="An ID in the store, a file, or a sequence.")],
    n: Annotated[
        int | None, o.option("How many to list; 10 by default.", "-n", metavar="N")
    ] = None,
    id_column: o.IdColumn = None,
    sequence_column: o.SequenceColumn = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    memory_limit: o.MemoryLimit = None,
    quiet: o.Quiet = False,
    json: o.Json = False,
) -> None:
    """List the records nearest to a query.

    \b
    Examples:
      daskembed search parts.zarr BBa_B0034
      daskembed search parts.zarr AAAGAGGAGAAA -n 3
      daskembed search parts.zarr new_parts.fasta --json
    """
    with working(context) as options:
        hits = de.search(store, query, **options)
    print_table(hits, json)


def export(
    context: typer.Context,
    store: o.StoreArgument,
    output: o.OutputFile,
    label: Annotated[
        str | None, o.option("Only the records with this label.", metavar="TEXT")
    ] = None,
    cluster: Annotated[
        int | None, o.option("Only the records of this cluster.", metavar="N")
    ] = None,
    map: Annotated[
        str | None, o.option("The map to draw, or whose clusters are meant.", metavar="NAME")
    ] = None,
    color: Annotated[
        str | None, o.option("The column that colours a figure.", metavar="NAME")
    ] = None,
    n_neighbors: Annotated[
        int | None, o.option("The edges of each record in a network.", metavar="N")
    ] = None,
    quiet: o.Quiet = False,
) -> None:
    """Write a table, sequences, a network or a figure.

    The suffix picks the format: csv, tsv, parquet, xlsx, h5ad, fasta, graphml, png, svg or pdf.

    \b
    Examples:
      daskembed export parts.zarr -o parts.csv
      daskembed export parts.zarr --label RBS -o rbs.fasta
      daskembed export parts.zarr --map tsne -o figure.pdf
    """
    with working(context) as options:
        _say_written(de.export(store, output, **options), quiet)


def report(
    context: typer.Context, store: o.StoreArgument, output: o.OutputFile, quiet: o.Quiet = False
) -> None:
    """Write one HTML file that shows everything, and works offline.

    \b
    Example:
      daskembed report parts.zarr -o parts.html
    """
    with working(context):
        _say_written(de.report(store, output), quiet)


def _say_written(path: object, quiet: bool) -> None:
    if not quiet:
        print(f"Wrote {plain(path)}")


def view(store: o.StoreArgument) -> None:
    """Open a store in napari, to inspect and relabel."""
    if not find_spec("napari"):
        raise de.DaskembedError(
            'the viewer is not installed; in the checkout, run: pip install ".[napari]"'
        )
    import napari_daskembed

    napari_daskembed.view(store)
