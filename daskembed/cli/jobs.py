"""The commands that make a store."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import daskembed as de
from daskembed.cli.ending import Showing, finish, remove_stale_files
from daskembed.cli.terminal import Printing, print_json
from daskembed.pipeline.options.commands import ExpressionJob, Job, SequenceJob, Starting


def sequences(job: SequenceJob, showing: Showing) -> None:
    """Map, cluster and audit sequences.

    With several files and no labels, a record's label is its file's name. Running a command again
    resumes it.

    \b
    Examples:
      daskembed sequences parts/*.xlsx -o parts.zarr
      daskembed sequences 16S.fasta.gz --label-rank family -o 16S.zarr
      daskembed sequences tcr.tsv --sequence-column cdr3 --workers 8 -o tcr.zarr
    """
    _end(de.map_sequences(**vars(job)), job, showing)


def expression(job: ExpressionJob, showing: Showing) -> None:
    """Cluster and map a time course of expression.

    \b
    Examples:
      daskembed expression GSE3431_series_matrix.txt.gz -o yeast.zarr
      daskembed expression embryo.tsv --samples sheet.tsv -k 6 -o embryo.zarr
      daskembed expression cycle.tsv --measure pcc --maps pcan,tsnen -o cycle.zarr
    """
    _end(de.map_expression(**vars(job)), job, showing)


def _end(result: "de.Store | de.Plan", job: Job, showing: Showing) -> None:
    if isinstance(result, de.Store):
        if job.overwrite:
            remove_stale_files(str(job.store))
        finish(result, str(job.store), showing)
    elif showing.json:
        print_json(asdict(result) | {"maps": result.maps})


def demo(
    options: Starting,
    printing: Printing,
    folder: Annotated[Path, typer.Argument(help="Where to put the files.")] = Path(
        "daskembed-demo"
    ),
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
        job(source, store, **vars(options))
        finish(de.open(store), store, Showing(**vars(printing)))
