"""The commands `classify` and `edit`, and what a store's summary says of the audit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

import daskembed as de
from daskembed.cli.terminal import Printing, Quiet, aligned, plain, print_json, print_table
from daskembed.pipeline.options.classifying import Classify
from daskembed.wording import counted

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 5


def classify(
    options: Classify,
    printing: Printing,
    output: Annotated[
        str | None,
        typer.Option("-o", "--output", metavar="TABLE", help="csv, tsv, parquet or xlsx."),
    ] = None,
) -> None:
    """Name sequences by their nearest labelled records. The store is only read.

    \b
    Examples:
      daskembed classify reference.zarr reads.fastq.gz -o names.tsv
      daskembed classify reference.zarr isolate.fasta
    """
    if output is None:
        table = de.classify(**vars(options))
        brief = table.filter(["id", "label", "confidence", "nearest", "distance", "lineage"])
        print_table(table if printing.json else brief, printing.json)
        return
    from daskembed.output.export.batches import write_batches

    store, counts = de.open(options.store), Counter[str]()

    def batches() -> Iterator["pd.DataFrame"]:
        for batch in de.classify_batches(**vars(replace(options, store=store))):
            counts["records"] += len(batch)
            counts.update(
                {name: int((batch[name] != "").sum()) for name in store.ranks or ["label"]}
            )
            yield batch

    path = write_batches(store, batches(), output, "classified", options.source)
    if printing.json:
        print_json({"path": str(path), "records": counts.pop("records"), "named": counts})
    elif not printing.quiet:
        total = counted(counts.pop("records"), "record")
        named = ", ".join(f"{name} {n:,}" for name, n in counts.items())
        print(f"Named, of {total}: {named}.\nWrote {plain(path)}")


def edit(
    store: Annotated[str, typer.Argument(metavar="STORE", help="A store's path or fsspec URL.")],
    printing: Quiet,
    table: Annotated[
        str | None,
        typer.Argument(metavar="[TABLE]", help="Corrections: id, and label, lineage or ranks."),
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Take the audit's suggestion. It may be repeated."),
    ] = None,
    reject: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Keep this label, as reviewed. It may be repeated."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last edit.")] = False,
) -> None:
    """Correct labels or lineages. The input stays as it is, and every edit can be undone.

    \b
    Examples:
      daskembed edit reference.zarr corrections.tsv
      daskembed edit reference.zarr --accept AB012345 --accept AB067890
      daskembed edit reference.zarr --undo
    """
    if sum(map(bool, [table, accept, reject, undo])) != 1:
        raise de.InputError("give one of a table, --accept, --reject and --undo")
    edits = de.open(store).edits
    before = len(edits.history())
    if table:
        edits.apply(_read_corrections(table))
    elif accept:
        edits.accept(accept)
    elif reject:
        edits.reject(reject)
    if undo:
        lines = [f"Took back the edit of {counted(len(edits.undo()), 'record')}."]
    else:
        lines = _describe_changes(edits.history()[before:])
    if not printing.quiet:
        print("\n".join(lines))


def _read_corrections(path: str) -> "pd.DataFrame":
    import pandas as pd

    from daskembed.readers.tables.table import read_table

    table = read_table(path)
    columns = [
        table.strings(place) if name.lower() == "id" else table.stated(place).to_pylist()
        for place, name in enumerate(table.names)
    ]
    return pd.DataFrame(zip(*columns, strict=True), columns=table.names)


def _describe_changes(changes: "pd.DataFrame") -> list[str]:
    shown = changes.filter(["id", "lineage" if "lineage" in changes else "label"]).head(_LISTED)
    lines = [f"Edited {counted(len(changes), 'record')}."]
    if len(changes):
        lines += [f"  {line}" for line in aligned(shown.to_numpy().tolist())]
    return lines


def describe_audit(store: "de.Store") -> list[str]:
    from daskembed.labels.terms import FINDINGS

    if "audit" not in store.results:
        return []
    found = store.summary("audit")
    suspects, caveat = found["verdicts"].get("suspect", 0), found.get("caveat")
    lines = [""]
    if caveat:
        lines.append(f"Audit: {plain(caveat)}")
    if suspects or not caveat:
        by_rank = ", ".join(f"{n:,} {rank}" for rank, n in found.get("suspect_ranks", {}).items())
        where = f" ({by_rank})" if by_rank else ""
        lines.append(f"Audit: {counted(suspects, 'suspect label')}{where}.")
    if suspects:
        lines += [f"  {line}" for line in aligned(_top_suspects(store))]
    others = [f"{FINDINGS[kind].title.lower()} ({n:,})" for kind, n in found["findings"].items()]
    lines.append(f"Findings: {', '.join(others) or 'none'}.")
    if store.label_rank != (made_with := store.info()["inputs"][0]["attrs"].get("label_rank")):
        lines.append(f"Labels show the {store.label_rank}; the maps are judged by the {made_with}.")
    return lines


def _top_suspects(store: "de.Store") -> list[list[object]]:
    scores = store.table(["audit_score", "verdict"])
    rows = scores["audit_score"][scores["verdict"] == "suspect"].nlargest(_LISTED).index
    if not store.ranks:
        top = store.table(["id", "label", "suggested_label", "audit_score"], rows)
        return [list(top.columns), *top.to_numpy().tolist()]
    top = store.table(
        ["id", "suspect_rank", "suggested_lineage", "audit_score", *store.ranks], rows
    )
    lines: list[list[object]] = [["id", "rank", "filed under", "suggested", "audit_score"]]
    for suspect in top.to_dict("records"):
        rank = suspect["suspect_rank"]
        below = suspect["suggested_lineage"].split(";")[store.ranks.index(rank) :]
        suggested = " > ".join(below if len(below) < 3 else [below[0], below[-1]])
        lines.append(
            [suspect["id"], rank, suspect[rank], suggested or "none", suspect["audit_score"]]
        )
    return lines
