"""The commands that read a store."""

from importlib.util import find_spec
from typing import Annotated

import typer

import daskembed as de
from daskembed.cli.summary import describe
from daskembed.cli.terminal import Printing, Quiet, aligned, plain, print_json, print_table
from daskembed.pipeline.options.declaring import Options, option
from daskembed.pipeline.options.reading_commands import Compare, Search

StoreArgument = Annotated[
    str, typer.Argument(metavar="STORE", help="A store's path or fsspec URL.")
]
OutputFile = Annotated[
    str, typer.Option("-o", "--output", metavar="FILE", help="The file to write.")
]


class Exporting(Options):
    label: str | None = option(help="Only the records with this label.", metavar="TEXT")
    cluster: int | None = option(help="Only the records of this cluster.", metavar="N")
    representatives: bool = option(False, help="Only the record that stands for each group.")
    style: str | None = option(
        help="original: headers and columns as they came, corrected. sintax, dada2, qiime: "
        "a reference for that classifier. label: '>ID label', or the store's own table."
    )
    table: str = option(
        "records", help="What a table lists: records, suspects, findings, changes or profiles."
    )
    symbols: bool = option(False, help="In a txt or gmt file, genes' symbols and not their IDs.")
    map: str | None = option(
        help="The map to draw, or whose clusters are meant; or profiles or heatmap."
    )
    color: str | None = option(help="The column that colours a figure.")
    n_neighbors: int | None = option(help="The edges of each record in a network.", metavar="N")


def info(store: StoreArgument, printing: Printing) -> None:
    """Show what a store holds, and how it was made."""
    opened = de.open(store, unfinished=True)
    if printing.json:
        print_json(opened.info())
        return
    facts = [("store", opened.path), ("kind", opened.kind)]
    facts += [
        ("input", ", ".join(batch["files"]) or "from Python") for batch in opened.info()["inputs"]
    ]
    made = {"settings": opened.settings}
    made |= {
        n: r["parameters"] for n, r in opened.results.items() if n.startswith(("maps", "clusters"))
    }
    for name, parameters in made.items():
        facts.append((name, ", ".join(f"{k}={v}" for k, v in parameters.items() if v is not None)))
    print("\n".join([*aligned(facts), *describe(opened)]))


def search(options: Search, printing: Printing) -> None:
    """List the records that are nearest to a query, or that contain it.

    \b
    Examples:
      daskembed search parts.zarr BBa_B0034 BBa_J23100 -n 3
      daskembed search parts.zarr AAAGAGGAGAAA --contains
      daskembed search parts.zarr new_parts.fasta --json
    """
    query = options.query[0] if len(options.query) == 1 else options.query
    hits = de.search(**vars(options) | {"query": query})
    if not printing.json:
        hits["description"] = hits["description"].map(_shortened)
        hits = hits.drop(columns=[name for name in ("label", "description") if not any(hits[name])])
    print_table(hits, printing.json)


def _shortened(description: str, width: int = 60) -> str:
    """The start of a sentence, or the end of a lineage."""
    if len(description) <= width:
        return description
    return (
        f"...{description[3 - width :]}" if ";" in description else f"{description[: width - 3]}..."
    )


def compare(options: Compare, printing: Printing) -> None:
    """Put the expression measures side by side.

    \b
    Example:
      daskembed compare genes.zarr -k 5
    """
    print_table(de.compare(**vars(options)), printing.json)


def export(store: StoreArgument, output: OutputFile, options: Exporting, printing: Quiet) -> None:
    """Write a table, sequences, a network or a figure.

    The suffix picks the format: csv, tsv, parquet, xlsx, h5ad, fasta, graphml, txt, gmt, png, svg
    or pdf.

    \b
    Examples:
      daskembed export parts.zarr -o parts.csv
      daskembed export parts.zarr --label RBS -o rbs.fasta
      daskembed export parts.zarr --table suspects -o suspects.xlsx
      daskembed export 16S.zarr --style sintax -o reference.fasta
      daskembed export parts.zarr --map tsne -o figure.pdf
    """
    _say_written(de.export(store, output, **vars(options)), printing.quiet)


def report(store: StoreArgument, output: OutputFile, printing: Quiet) -> None:
    """Write one HTML file that shows everything, and works offline.

    \b
    Example:
      daskembed report parts.zarr -o parts.html
    """
    _say_written(de.report(store, output), printing.quiet)


def _say_written(path: object, quiet: bool) -> None:
    if not quiet:
        print(f"Wrote {plain(path)}")


def view(store: StoreArgument) -> None:
    """Open a store in napari, to inspect and relabel."""
    if not find_spec("napari"):
        raise de.DaskembedError(
            'the viewer is not installed; in the checkout, run: pip install ".[napari]"'
        )
    import napari_daskembed

    napari_daskembed.view(store)
