"""The commands that redo or add one step of a store."""

from pathlib import Path
from typing import Annotated

import typer

import daskembed as de
from daskembed.cli import options as o
from daskembed.cli.summary import finish
from daskembed.cli.terminal import print_table, working


def embed(
    context: typer.Context,
    store: o.StoreArgument,
    maps: o.Maps = None,
    dims: o.Dims = None,
    n_neighbors: o.NNeighbors = None,
    sigma: o.Sigma = None,
    perplexity: o.Perplexity = None,
    report: o.Report = True,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    memory_limit: o.MemoryLimit = None,
    seed: o.Seed = None,
    quiet: o.Quiet = False,
    json: o.Json = False,
) -> None:
    """Make or replace maps, from what is stored.

    \b
    Example:
      daskembed embed parts.zarr --maps isomap --n-neighbors 15 --dims 3
    """
    with working(context) as options:
        result = de.embed(store, **options)
    finish(context, result, store)


def cluster(
    context: typer.Context,
    store: o.StoreArgument,
    k: o.K = None,
    maps: o.Maps = None,
    measure: o.Measure = None,
    min_fit: o.MinFit = None,
    report: o.Report = True,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    memory_limit: o.MemoryLimit = None,
    seed: o.Seed = None,
    quiet: o.Quiet = False,
    json: o.Json = False,
) -> None:
    """Cluster again, from what is stored.

    \b
    Example:
      daskembed cluster genes.zarr -k 8 --measure pcc
    """
    with working(context) as options:
        result = de.cluster(store, **options)
    finish(context, result, store)


def audit(
    context: typer.Context,
    store: o.StoreArgument,
    report: o.Report = True,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    memory_limit: o.MemoryLimit = None,
    seed: o.Seed = None,
    quiet: o.Quiet = False,
    json: o.Json = False,
) -> None:
    """Find the labels that are probably wrong, edits included.

    \b
    Example:
      daskembed audit parts.zarr
    """
    with working(context) as options:
        result = de.audit(store, **options)
    finish(context, result, store)


def add(
    context: typer.Context,
    store: o.StoreArgument,
    files: o.Files,
    id_column: o.IdColumn = None,
    label_column: o.LabelColumn = None,
    metadata: o.Metadata = None,
    sheet: o.Sheet = None,
    sequence_column: o.SequenceColumn = None,
    label_regex: o.LabelRegex = None,
    label_rank: o.LabelRank = None,
    samples: o.Samples = None,
    columns: o.Columns = None,
    keep_order: o.KeepOrder = None,
    keep_replicates: o.KeepReplicates = None,
    genes_in: o.GenesIn = None,
    time_column: o.TimeColumn = None,
    value_column: o.ValueColumn = None,
    decimal: o.Decimal = None,
    report: o.Report = True,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    memory_limit: o.MemoryLimit = None,
    quiet: o.Quiet = False,
    json: o.Json = False,
) -> None:
    """Add records to a store. Only new pairs are computed, and old points stay put.

    \b
    Example:
      daskembed add parts.zarr new_parts.fasta
    """
    with working(context) as options:
        result = de.add(store, [Path(name) for name in files], **options)
    finish(context, result, store)


def compare(
    context: typer.Context,
    store: Annotated[str, typer.Argument(metavar="STORE", help="An expression store, or a file.")],
    measures: Annotated[
        str | None, o.option("Separated by commas; all by default.", metavar="NAMES")
    ] = None,
    k: o.K = None,
    id_column: o.IdColumn = None,
    label_column: o.LabelColumn = None,
    metadata: o.Metadata = None,
    samples: o.Samples = None,
    columns: o.Columns = None,
    keep_order: o.KeepOrder = None,
    keep_replicates: o.KeepReplicates = None,
    log: o.Log = None,
    min_variance: o.MinVariance = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    memory_limit: o.MemoryLimit = None,
    seed: o.Seed = None,
    quiet: o.Quiet = False,
    json: o.Json = False,
) -> None:
    """Put the expression measures side by side.

    \b
    Example:
      daskembed compare genes.zarr -k 5
    """
    with working(context) as options:
        table = de.compare(store, **options)
    print_table(table, json)
