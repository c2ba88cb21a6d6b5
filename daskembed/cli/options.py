"""Options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option


def option(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


StoreArgument = Annotated[str, Argument(metavar="STORE", help="A store's path or fsspec URL.")]
Files = Annotated[list[str], Argument(metavar="FILE", help="Files or folders.")]
NewStore = Annotated[
    str, option("The store to write: a path or URL.", "-o", "--output", metavar="STORE")
]
OutputFile = Annotated[str, option("The file to write.", "-o", "--output", metavar="FILE")]

IdColumn = Annotated[str | None, option("The column of IDs.", metavar="NAME")]
LabelColumn = Annotated[str | None, option("The column of labels.", metavar="NAME")]
Metadata = Annotated[
    str | None, option("A table of labels or other columns, joined by ID.", metavar="TABLE")
]
Sheet = Annotated[str | None, option("The worksheet to read.", metavar="NAME")]
SequenceColumn = Annotated[str | None, option("The column of sequences.", metavar="NAME")]
LabelRegex = Annotated[
    str | None, option("A pattern whose group finds the label in a header.", metavar="REGEX")
]
LabelRank = Annotated[
    str | None, option("Take labels from a lineage, such as: family.", metavar="RANK")
]
Alphabet = Annotated[
    str | None, option("nucleotide or protein; by default, as the letters show.", metavar="NAME")
]
Samples = Annotated[
    str | None, option("A sample sheet with times and replicates.", metavar="SHEET")
]
Columns = Annotated[
    str | None, option("The time points' columns, separated by commas.", metavar="NAMES")
]
KeepOrder = Annotated[bool | None, option("Take the columns in the order given.", "--keep-order")]
KeepReplicates = Annotated[bool | None, option("Do not average replicates.", "--keep-replicates")]
GenesIn = Annotated[str | None, option("rows or columns.", metavar="WHERE")]
TimeColumn = Annotated[
    str | None, option("The times, in a long table or a sample sheet.", metavar="NAME")
]
ValueColumn = Annotated[str | None, option("The values, in a long table.", metavar="NAME")]
Decimal = Annotated[
    str | None, option("The decimal mark, where a file is ambiguous.", metavar="MARK")
]

Maps = Annotated[
    str | None,
    option(
        "Separated by commas. Sequences: isomap, laplacian, tsne. "
        "Expression: pcaf, pcafo, pcap, pcan, tsnef, tsnen.",
        metavar="NAMES",
    ),
]
Dims = Annotated[int | None, option("2 (the default) or 3.", metavar="2|3")]
K = Annotated[int | None, option("The number of clusters; chosen if not given.", "-k", metavar="N")]
NNeighbors = Annotated[
    str | None, option("Isomap's K: a count, or a share such as 0.3 (the default).", metavar="K")
]
Sigma = Annotated[
    float | None, option("The width of Eigenmaps' kernel; 0.3 by default.", metavar="X")
]
Perplexity = Annotated[float | None, option("t-SNE's perplexity.", metavar="X")]
Measure = Annotated[
    str | None,
    option(
        "pccf (the default), pccp, pcc, euf, eup, euclidean, poissonc or transchisq.",
        metavar="NAME",
    ),
]
Log = Annotated[bool | None, option("Take log2(1 + x) first.", "--log")]
MinVariance = Annotated[float | None, option("Leave out genes that vary less.", metavar="X")]
MinFit = Annotated[
    float | None, option("Leave genes that fit worse than this unassigned.", metavar="X")
]
Audit = Annotated[
    bool | None,
    option("Audit the labels; by default, where the size allows.", "--audit/--no-audit"),
]
Report = Annotated[
    bool, option("Write the HTML report (the default), or only pictures.", "--report/--no-report")
]

Workers = Annotated[
    int | None, option("Use this many local processes, in place of threads.", metavar="N")
]
Scheduler = Annotated[
    str | None, option("Use the Dask scheduler at this address.", metavar="ADDRESS")
]
MemoryLimit = Annotated[str | None, option("The memory to plan for, such as 4GB.", metavar="SIZE")]
Seed = Annotated[int | None, Option(help="0 by default.", metavar="N", min=0, max=2**32 - 1)]
Overwrite = Annotated[bool | None, option("Start afresh. Label edits are kept.", "--overwrite")]
DryRun = Annotated[bool | None, option("Print the plan and stop.", "--dry-run")]
Quiet = Annotated[bool, option("Print only errors and warnings.", "-q", "--quiet")]
Json = Annotated[bool, option("Print the result as JSON.", "--json")]
