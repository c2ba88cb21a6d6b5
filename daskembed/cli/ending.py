"""What a command that changed a store leaves beside it, and prints."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import daskembed as de
from daskembed.cli.summary import describe
from daskembed.cli.terminal import Printing, plain, print_json
from daskembed.pipeline.options.declaring import option
from daskembed.registry import MAPS

_CLUSTER_FIGURES = ("profiles", "heatmap")


class Showing(Printing):
    report: bool = option(True, help="Write the HTML report (the default), or only pictures.")


def finish(store: "de.Store", given_as: str, showing: Showing, tables: Sequence[Path] = ()) -> None:
    """Draw the pictures and the report beside the store, and print its summary."""
    prefix = _prefix(given_as)
    files = [str(path) for path in (*tables, *de.output.save_figures(store, prefix))]
    if store.kind == "expression":  # `cluster` may have found no clusters this time
        for stale in {Path(f"{prefix}.{n}.png") for n in _CLUSTER_FIGURES} - set(map(Path, files)):
            stale.unlink(missing_ok=True)
    if showing.report:
        files.append(str(de.report(store, f"{prefix}.report.html")))
    if showing.json:
        print_json(store.info() | {"files": files})
    elif not showing.quiet:
        name, table = shlex.quote(given_as), shlex.quote(f"{prefix}.table.csv")
        suggestions = [f"view {name}  # inspect and relabel", f"export {name} -o {table}"]
        if store.kind == "expression":
            suggestions.append(f"compare {name}  # the measures side by side")
        written = ["", "Wrote:", *(f"  {plain(path)}" for path in [given_as, *files])]
        to_do = ["Next:", *(f"  daskembed {plain(command)}" for command in suggestions)]
        print("\n".join([*describe(store), *written, *to_do]), flush=True)


def remove_stale_files(given_as: str) -> None:
    """The pictures and the report of a store that was overwritten."""
    pictures = [*MAPS["sequences"], *MAPS["expression"], *_CLUSTER_FIGURES]
    for ending in "report.html", *(f"{name}.png" for name in pictures):
        Path(f"{_prefix(given_as)}.{ending}").unlink(missing_ok=True)


def _prefix(given_as: str) -> str:
    beside = Path(Path(given_as).name) if "://" in given_as else Path(given_as.rstrip("/\\"))
    if beside.name in ("", ".."):
        beside = beside.resolve()
    return str(beside).removesuffix(".zarr")
