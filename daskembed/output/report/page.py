"""The report: one HTML file that needs no network. Its tables are HTML, its plots plotly.js."""

import json
import os
import platform
from importlib import metadata, resources, util
from pathlib import Path
from typing import Any

import jinja2

from daskembed.errors import InputError
from daskembed.output.coloring import MAP_TITLES, shortened
from daskembed.output.colors import label_colors
from daskembed.output.files import destination, replacing
from daskembed.output.report.audit import read_audit
from daskembed.output.report.data import page_data
from daskembed.output.selection import blocks
from daskembed.store.store import Store
from daskembed.store.store import open as open_store

_LIBRARIES = ("numpy", "scipy", "numba", "dask", "zarr", "scikit-learn", "rapidfuzz", "openTSNE")


def report(store: Store | str | os.PathLike, path: str | os.PathLike) -> Path:
    """Write a store's maps, suspects, clusters, quality and methods as one HTML file."""
    store = open_store(store)
    target = destination(store, path)
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report is a web page; end {target} in .html")
    colors, audit = label_colors(store), read_audit(store)
    data = page_data(store, audit, colors)
    summaries = {name: result["summary"] for name, result in store.results.items()}
    page = _template().render(
        store=store,
        title=Path(store.path).name.removesuffix(".zarr"),
        noun="genes" if store.kind == "expression" else "records",
        audit=audit,
        colors=colors,
        data=data,
        n_labels=_count_labels(store, colors),
        summaries=summaries,
        edited=len(store.edits.current()),
        map_titles=MAP_TITLES,
        versions={"Python": platform.python_version()}
        | {n: metadata.version(n) for n in _LIBRARIES},
        # With no "<" in it, no text can end the element that holds it.
        json=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c"),
        style=_asset("report.css"),
        scripts=[_plotly(), _asset("map.js"), _asset("charts.js")],
    )
    with replacing(target) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    return target


def _count_labels(store: Store, colors: dict[str, str]) -> int:
    if not len(store.edits.history()):
        return len(colors.keys() - {""})
    parts = (store.table(["label"], block)["label"] for block in blocks(range(store.n_records)))
    return len({label for part in parts for label in part.unique()} - {""})


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "many": "{:,}".format,
        "share": lambda value: _figure(value, ".0%"),
        "fixed": lambda value, digits=2: _figure(value, f".{digits}f"),
        "short": shortened,
        "plain": _plain,
    }
    return environment.from_string(_asset("report.html"))


def _figure(value: Any, form: str) -> str:
    return format(value, form) if isinstance(value, int | float) and value == value else "n/a"


def _plain(value: Any) -> str:
    """A parameter as a methods section would give it."""
    if isinstance(value, dict):
        return ", ".join(f"{name} = {_plain(v)}" for name, v in value.items() if v is not None)
    if isinstance(value, list):
        return f"({', '.join(map(_plain, value))})"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _asset(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")


def _plotly() -> str:
    """The copy of plotly.js that the plotly package ships, found without importing that."""
    package: Any = util.find_spec("plotly")
    return (
        Path(package.origin).with_name("package_data").joinpath("plotly.min.js").read_text("utf-8")
    )
