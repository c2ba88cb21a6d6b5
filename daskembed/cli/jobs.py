"""The commands that make a store."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import daskembed as de
from daskembed.cli import options as o
from daskembed.cli.summary import finish
from daskembed.cli.terminal import print_json, working


def sequences(
    context: typer.Context,
    files: o.Files,
    output: o.NewStore,
    id_column: o.IdColumn = None,
    sequence_column: o.SequenceColumn = None,
    label_column: o.LabelColumn = None,
    label_regex: o.LabelRegex = None,
    label_rank: o.LabelRank = None,
    metadata: o.Metadata = None,
    sheet: o.Sheet = None,
    alphabet: o.Alphabet = None,
    maps: o.Maps = None,
    dims: o.Dims = None,
    k: o.K = None,
    n_neighbors: o.NNeighbors = None,
    sigma: o.Sigma = None,
    perplexity: o.Perplexity = None,
    metric: Annotated[
        str | None,
        o.option(
            "normalized_levenshtein (the default), normalized_indel, normalized_osa, "
            "normalized_hamming or jaro_winkler.",
            metavar="NAME",
        ),
    ] = None,
    costs: Annotated[
        str | None, o.option("Of an insertion, a deletion and a substitution.", metavar="I,D,S")
    ] = None,
    both_strands: Annotated[
        bool | None, o.option("Compare reverse complements too.", "--both-strands")
    ] = None,
    route: Annotated[
        str | None,
        o.option("exact or landmark; by default, as size and memory allow.", metavar="NAME"),
    ] = None,
    landmarks: Annotated[
        int | None, o.option("Take the landmark route with this many.", metavar="N")
    ] = None,
    audit: o.Audit = None,
    report: o.Report = True,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    memory_limit: o.MemoryLimit = None,
    seed: o.Seed = None,
    overwrite: o.Overwrite = None,
    dry_run: o.DryRun = None,
    quiet: o.Quiet = False,
    json: o.Json = False,
) -> None:
    """Map, cluster and audit sequences by edit distance.

    With several files and no labels, a record's label is its file's name. Running a command again
    resumes it.

    \b
    Examples:
      daskembed sequences parts/*.xlsx -o parts.zarr
      daskembed sequences 16S.fasta.gz --label-rank family -o 16S.zarr
      daskembed sequences tcr.tsv --sequence-column cdr3 --workers 8 -o tcr.zarr
    """
    with working(context) as options:
        result = de.map_sequences([Path(name) for name in files], output, **options)
    _end(context, result, output)


def expression(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table, h5ad or Zarr array.")],
    output: o.NewStore,
    id_column: o.IdColumn = None,
    label_column: o.LabelColumn = None,
    metadata: o.Metadata = None,
    samples: o.Samples = None,
    columns: o.Columns = None,
    keep_order: o.KeepOrder = None,
    keep_replicates: o.KeepReplicates = None,
    genes_in: o.GenesIn = None,
    time_column: o.TimeColumn = None,
    value_column: o.ValueColumn = None,
    decimal: o.Decimal = None,
    sheet: o.Sheet = None,
    log: o.Log = None,
    min_variance: o.MinVariance = None,
    measure: o.Measure = None,
    k: o.K = None,
    min_fit: o.MinFit = None,
    maps: o.Maps = None,
    dims: o.Dims = None,
    perplexity: o.Perplexity = None,
    audit: o.Audit = None,
    report: o.Report = True,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    memory_limit: o.MemoryLimit = None,
    seed: o.Seed = None,
    overwrite: o.Overwrite = None,
    dry_run: o.DryRun = None,
    quiet: o.Quiet = False,
    json: o.Json = False,
) -> None:
    """Cluster and map a time course of expression.

    \b
    Examples:
      daskembed expression GSE3431_series_matrix.txt.gz -o yeast.zarr
      daskembed expression embryo.tsv --samples sheet.tsv -k 6 -o embryo.zarr
      daskembed expression cycle.tsv --measure pcc --maps pcan,tsnen -o cycle.zarr
    """
    with working(context) as options:
        result = de.map_expression(file, output, **options)
    _end(context, result, output)


def _end(context: typer.Context, result: Any, output: str) -> None:
    if not context.params["dry_run"]:
        finish(context, result, output)
    elif context.params["json"]:
        print_json(asdict(result))


def demo(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="Where to put the files.")] = Path(
        "daskembed-demo"
    ),
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    memory_limit: o.MemoryLimit = None,
    seed: o.Seed = None,
    overwrite: o.Overwrite = None,
    quiet: o.Quiet = False,
    json: o.Json = False,
) -> None:
    """Run both jobs on generated data. No network is needed.

    The sequences are six families, with 2% of the labels wrong. The profiles are the simulated
    data of Jia et al. 2017.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for name, table, job in (
        ("sequences", de.datasets.make_sequences(mislabelled=0.02), de.map_sequences),
        ("expression", de.datasets.make_profiles(), de.map_expression),
    ):
        source, store = folder / f"demo_{name}.csv", str(folder / f"{name}.zarr")
        table.to_csv(source, index=False)
        with working(context) as options:
            result = job(source, store, **options)
        finish(context, result, store)
