"""Options that several commands share."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from daskembed import defaults
from daskembed.pipeline.options.declaring import About, Options, option
from daskembed.registry import MAPS

MEASURES = ("pccf", "pccp", "pcc", "euf", "eup", "euclidean", "poissonc", "transchisq")
SEEDS = (0, 2**32 - 1)

Table = str | os.PathLike | Any
"""A file, or a DataFrame."""


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def lower_case(text: str) -> str:
    return text.strip().lower()


def number(text: str) -> int | float:
    return int(text) if text.strip().isdigit() else float(text)


def numbers(text: str) -> list[float]:
    return [float(part) for part in names(text)]


def assignments(text: str) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in (part.split("=") for part in names(text))}


class Computing(Options):
    workers: int | None = option(
        help="Use this many local processes, in place of threads.",
        metavar="N",
        between=(1, math.inf),
    )
    scheduler: str | None = option(
        help="Use the Dask scheduler at this address.", metavar="ADDRESS"
    )
    memory_limit: str | int | None = option(
        help="The memory to plan for, such as 4GB.", metavar="SIZE"
    )


class Seeded(Options):
    seed: int = option(
        defaults.SEED, help="For whatever is drawn at random.", metavar="N", between=SEEDS
    )


class Reading(Options):
    """For both kinds of input."""

    id_column: str | None = option(help="The column of IDs.")
    label_column: str | None = option(help="The column of labels.")
    metadata: Table = option(
        help="A table of labels or other columns, joined by ID.", metavar="TABLE"
    )
    sheet: str | int | None = option(help="The worksheet to read.")
    ids: Sequence[str] | None = option(help="An ID for each record.", python_only=True)
    labels: Sequence[str] | Mapping[str, str] | None = option(
        help="A label for each record, or for each ID.", python_only=True
    )


class SequenceReading(Options):
    sequence_column: str | None = option(help="The column of sequences.")
    label_regex: str | None = option(
        help="A pattern whose group finds the label in a header.", metavar="REGEX"
    )
    label_rank: str | int | None = option(
        help="The rank of a lineage that labels show; by default the genus.", metavar="RANK"
    )
    keep_na: bool = option(False, help="Take a bare NA in a table as a name, not as missing.")
    alphabet: str | None = option(help="nucleotide or protein; by default, as the letters show.")


class ExpressionReading(Options):
    samples: Table = option(help="A sample sheet with times and replicates.", metavar="SHEET")
    columns: str | Sequence[str] | None = option(
        help="The time points' columns, separated by commas.", metavar="NAMES"
    )
    keep_order: bool = option(False, help="Take the columns in the order given.")
    keep_replicates: bool = option(False, help="Do not average replicates.")
    genes_in: str | None = option(
        help="Where the genes are.", metavar="WHERE", choices=("rows", "columns")
    )
    time_column: str | None = option(help="The times, in a long table or a sample sheet.")
    condition_column: str | None = option(
        help="The columns of the sample sheet that mark conditions, separated by commas; or none, "
        "to average all the samples of a time.",
        metavar="NAMES",
    )
    value_column: str | None = option(help="The values, in a long table.")
    decimal: str | None = option(
        help="The decimal mark, where a file is ambiguous.", metavar="MARK"
    )


class Preparing(Options):
    """From samples to profiles."""

    normalize: bool | None = option(
        help="Divide each sample by its size factor; by default, for counts under pcc."
    )
    log: bool | None = option(
        help="Take log2(1 + x); by default, for counts and intensities under pcc."
    )
    control: str | None = option(help="Cluster the differences from this condition.")
    min_variance: float | None = option(
        help="Leave out genes that vary less.", metavar="X", between=(0, math.inf)
    )


class MapChoice(Options):
    maps: str | Sequence[str] | None = option(
        help="Separated by commas. "
        + " ".join(f"For {kind}: {', '.join(table)}." for kind, table in MAPS.items()),
        metavar="NAMES",
        parse=names,
    )


class MapParameters(Options):
    """Each goes to the maps that have a parameter of its name."""

    dims: int | None = option(
        help=f"The maps' dimensions; {defaults.DIMS} by default.",
        title="Dimensions",
        metavar="2|3",
        choices=(2, 3),
    )
    perplexity: float | None = option(
        help=f"t-SNE's perplexity; for sequences, {defaults.PERPLEXITY:g} by default.",
        metavar="X",
        between=(1, math.inf),
    )
    map_options: str | Mapping[str, Any] | None = option(
        help="Any other parameters of the maps.", metavar="NAME=VALUE,...", parse=assignments
    )


class SequenceMapParameters(Options):
    n_neighbors: int | float | None = option(
        help=f"Isomap's K: a count, or a share of the records; {defaults.ISOMAP_NEIGHBORS} by "
        "default.",
        metavar="K",
        parse=number,
    )
    sigma: float | None = option(
        help=f"The width of Eigenmaps' kernel; {defaults.SIGMA} by default.", metavar="X"
    )


class Communities(Options):
    resolution: float | None = option(
        help="A higher one splits sequences into more communities; "
        f"{defaults.RESOLUTION:g} by default.",
        metavar="X",
        between=(0.001, 1000),
    )


class ProfileClustering(Options):
    measure: str | None = option(
        help="What genes are compared by; in a new store, pcc (Pearson) by default. pccf is the "
        "method of Jia et al.",
        choices=MEASURES,
        parse=lower_case,
    )
    min_fit: float | None = option(
        help="Leave genes that fit their cluster worse than this unassigned.",
        metavar="X",
        between=(-1, 1),
    )
    coarse: bool = option(False, help="Under pcc, choose the coarse number of clusters.")
    all_genes: bool | None = option(
        help="Cluster the genes that do not change, too; by default, under any measure but pcc."
    )
    fdr: float | None = option(
        help=f"The false discovery rate at which a gene changes; {defaults.FDR} by default.",
        title="False discovery rate",
        metavar="X",
        between=(0, 1),
    )
    min_change: float | None = option(
        help="The least range of a gene that changes; by default 1 (twofold) for logged counts.",
        metavar="X",
        between=(0, math.inf),
    )


K = About(
    "The number of clusters; chosen if not given.", "N", "Clusters", ("-k",), between=(1, math.inf)
)
