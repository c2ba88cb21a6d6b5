"""What a store hands over: tables, figures and the report. docs/outputs.md describes them."""

from importlib import import_module
from typing import Any

_HOMES = {"cluster_colors": "colors", "label_colors": "colors", "save_figures": "figures"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
