"""The report: one HTML file that needs no network. Its prose is HTML, and scripts draw the rest."""

import os
import platform
from base64 import b64encode
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from daskembed.errors import InputError
from daskembed.labels.terms import VERDICTS
from daskembed.maps.cautions import cautions
from daskembed.output.coloring import shortened
from daskembed.output.columns import MEANINGS
from daskembed.output.files import destination, replacing
from daskembed.output.report.data import page_data, read_held
from daskembed.output.report.packing import packed
from daskembed.output.selection import blocks
from daskembed.store.store import Store
from daskembed.store.store import open as open_store

_LIBRARIES = (
    "numpy", "scipy", "numba", "dask", "zarr", "scikit-learn", "rapidfuzz", "graspologic-native",
)  # fmt: skip


def report(store: Store | str | os.PathLike, path: str | os.PathLike) -> Path:
    """Write a store's maps, suspects, clusters, quality and methods as one HTML file.

    Parameters
    ----------
    store
        A store, or its path.
    path
        The file to write, which ends in ".html".

    Returns
    -------
    The path of the file.
    """
    store = open_store(store)
    target = destination(store, path)
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report is a web page; end {target} in .html")
    held, info = read_held(store), store.info()
    data = page_data(store, held)
    page = _template().render(
        store=store,
        info=info,
        title=Path(store.path).name.removesuffix(".zarr"),
        noun=f"{data['noun']}s",
        held=held,
        data=data,
        n_labels=_count_labels(store, held.table),
        summaries={name: result["summary"] for name, result in info["results"].items()},
        verdict_meanings=VERDICTS,
        cautions=cautions,
        column_meanings=MEANINGS,
        map_titles={name: store.summary(f"maps/{name}")["title"] for name in store.maps},
        versions={"Python": platform.python_version()}
        | {name: metadata.version(name) for name in _LIBRARIES},
        packed=packed(data),
        modules=_modules(),
    )
    with replacing(target) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    return target


def _count_labels(store: Store, held: pd.DataFrame) -> int:
    if len(held) == store.n_records:
        return len(set(held["label"].unique()) - {""})
    parts = (store.table(["label"], block)["label"] for block in blocks(range(store.n_records)))
    return len({label for part in parts for label in part.unique()} - {""})


def _modules() -> dict[str, str]:
    """An import map, by which the scripts find each other inside the one file."""
    modules = {}
    for script in (resources.files(__package__) / "scripts").iterdir():
        name = f"report/{script.name.removesuffix('.js')}"
        source = script.read_bytes() + f"//# sourceURL={name}".encode()
        modules[name] = f"data:text/javascript;base64,{b64encode(source).decode()}"
    return modules


def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader(__package__)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "many": "{:,}".format,
        "share": lambda value: _figure(value, ".0%"),
        "fixed": lambda value, digits=2: _figure(value, f".{digits}f"),
        "short": shortened,
        "plain": _plain,
    }
    return environment.get_template("report.html")


def _figure(value: Any, form: str) -> str:
    return format(value, form) if isinstance(value, int | float) and value == value else "n/a"


def _plain(value: Any) -> str:
    """A parameter as a methods section would give it."""
    if isinstance(value, dict):
        return ", ".join(f"{name} = {_plain(v)}" for name, v in value.items() if v is not None)
    if isinstance(value, list):
        return f"({', '.join(map(_plain, value))})"
    return f"{value:g}" if isinstance(value, float) else str(value)
