"""The commands that change a store."""

from pathlib import Path

import daskembed as de
from daskembed.cli.ending import Showing, finish
from daskembed.pipeline.options.commands import Add, Audit, Cluster, Embed
from daskembed.pipeline.options.declaring import Options, option
from daskembed.pipeline.options.enrichment import Enrich


class Saving(Options):
    output: str | None = option(
        help="A table to write: csv, tsv, xlsx or parquet.",
        flags=("-o", "--output"),
        metavar="TABLE",
    )


def embed(options: Embed, showing: Showing) -> None:
    """Make or replace maps, from what is stored.

    \b
    Example:
      daskembed embed parts.zarr --maps isomap --n-neighbors 15 --dims 3
    """
    finish(de.embed(**vars(options)), str(options.store), showing)


def cluster(options: Cluster, showing: Showing) -> None:
    """Cluster again, from what is stored.

    \b
    Example:
      daskembed cluster genes.zarr -k 8 --measure pcc
    """
    finish(de.cluster(**vars(options)), str(options.store), showing)


def enrich(options: Enrich, saving: Saving, showing: Showing) -> None:
    """Find the gene sets that each cluster is rich in, and name the clusters by them.

    \b
    Examples:
      daskembed enrich genes.zarr pathways.gmt -o enriched.csv
      daskembed enrich genes.zarr sgd.gaf.gz go-basic.obo -o enriched.xlsx
    """
    from daskembed.output.export.tables import suffix_of, write_frame

    if saving.output is not None:
        suffix_of(target := Path(saving.output))
        if any(target.resolve() == Path(name).resolve() for name in vars(options)["sets"]):
            raise de.InputError(f"{target} holds the sets; choose another name for the table")
    tests, store = de.enrich(**vars(options)), de.open(options.store)
    tables = [write_frame(store, tests, saving.output, "enrichment")] if saving.output else []
    finish(store, str(options.store), showing, tables)


def audit(options: Audit, showing: Showing) -> None:
    """Find the labels that are probably wrong, edits included.

    \b
    Example:
      daskembed audit parts.zarr
    """
    finish(de.audit(**vars(options)), str(options.store), showing)


def add(options: Add, showing: Showing) -> None:
    """Add records to a store. Only new pairs are computed, and old points stay put.

    \b
    Example:
      daskembed add parts.zarr new_parts.fasta
    """
    finish(de.add(**vars(options)), str(options.store), showing)
